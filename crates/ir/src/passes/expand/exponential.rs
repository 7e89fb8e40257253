//! Exponentials, logarithms and hyperbolic functions in `f32`, without branches.
//!
//! The coefficients are minimax fits for relative error over the reduced range.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::{ROUNDER, odd_polynomial, polynomial};
use crate::{Op, Term, Type};

const EXP2: [f64; 7] = [1.0, LN_2, 0.240226477, 0.0555033237, 0.00961843692, 0.0013398875, 0.000153533605];
const EXP: [f64; 7] = [1.0, 1.0, 0.49999994, 0.166664317, 0.0416680016, 0.00837416109, 0.00138436444];
const LOG: [f64; 8] =
    [-0.499999911, 0.333339512, -0.250017554, 0.199620724, -0.165705159, 0.149179861, -0.143074691, 0.0873474106];
const SINH: [f64; 3] = [0.166667178, 0.00833021104, 0.000203774049];
const TANH: [f64; 5] = [-0.333332837, 0.133314908, -0.0537434965, 0.0206505824, -0.00571704051];

/// What `ln 2` loses when rounded to `f32`.
const LN_2_REST: f64 = LN_2 - LN_2 as f32 as f64;

/// 2 to the power of an `i32` in the type's range. The exponent just below the range gives zero.
fn power_of_two(exponent: Term<'_>, ty: Type) -> Term<'_> {
    ((exponent + ty.exponent_bias()).convert(Op::UResize, ty.as_integer()) << i64::from(ty.fraction_bits())).cast(ty)
}

/// Scales by the whole number in `rounded`, within ±254, in two steps so that denormals and overflow come out right.
fn scale<'b>(x: Term<'b>, rounded: Term<'b>) -> Term<'b> {
    let exponent = rounded.to_bits() - rounded.like(ROUNDER).to_bits();
    let half = exponent.binary(Op::AShr, 1);
    x * power_of_two(half, Type::F32) * power_of_two(exponent - half, Type::F32)
}

/// Keeps NaN.
fn limit(x: Term<'_>, bound: f64) -> Term<'_> {
    x.binary(Op::FMax, -bound).binary(Op::FMin, bound)
}

pub(super) fn ldexp<'b>(x: Term<'b>, exponent: Term<'b>) -> Term<'b> {
    let reach = 3 * (x.ty().exponent_bias() - 3);
    let exponent = exponent.binary(Op::SMax, -reach).binary(Op::SMin, reach);
    let third = exponent.binary(Op::SDiv, 3);
    let step = power_of_two(third, x.ty());
    x * step * step * power_of_two(exponent - third * 2, x.ty())
}

pub(super) fn exp2(x: Term<'_>) -> Term<'_> {
    let x = limit(x, 254.0);
    let rounded = x + ROUNDER;
    scale(polynomial(x - (rounded - ROUNDER), &EXP2), rounded)
}

pub(super) fn exp(x: Term<'_>) -> Term<'_> {
    let x = limit(x, 176.0);
    let rounded = x.mul_add(LOG2_E, ROUNDER);
    let whole = rounded - ROUNDER;
    scale(polynomial(whole.mul_add(-LN_2_REST, whole.mul_add(-LN_2, x)), &EXP), rounded)
}

/// Splits `x` into `m * 2^e` with `m` between √½ and √2, and lets `combine` join `ln m` and `e`.
fn logarithm<'b>(x: Term<'b>, combine: impl FnOnce(Term<'b>, Term<'b>) -> Term<'b>) -> Term<'b> {
    let denormal = x.below(f64::from(f32::MIN_POSITIVE));
    let bits = x.unless(denormal, x * 8_388_608.0).to_bits();
    let exponent = (bits - x.like(FRAC_1_SQRT_2).to_bits()).binary(Op::AShr, 23);
    let f = (bits - (exponent << 23)).cast(Type::F32) - 1.0;
    let exponent = exponent.unless(denormal, exponent - 23).convert(Op::SToF, Type::F32);
    let regular = combine((f * f).mul_add(polynomial(f, &LOG), f), exponent);
    let irregular = x.unless(x.below(0.0), f64::NAN).unless(x.equals(0.0), f64::NEG_INFINITY);
    (x.above(0.0) & x.below(f64::INFINITY)).select(regular, irregular)
}

pub(super) fn log(x: Term<'_>) -> Term<'_> {
    logarithm(x, |log, exponent| exponent.mul_add(LN_2, exponent.mul_add(LN_2_REST, log)))
}

pub(super) fn log2(x: Term<'_>) -> Term<'_> {
    logarithm(x, |log, exponent| log.mul_add(LOG2_E, exponent))
}

pub(super) fn pow<'b>(x: Term<'b>, y: Term<'b>) -> Term<'b> {
    match y.constant().map(|bits| y.ty().decode(bits)) {
        Some(1.0) => x,
        Some(2.0) => x * x,
        _ => exp2(y * log2(x)).unless(x.equals(1.0) | y.equals(0.0), 1.0),
    }
}

/// `e^|x| / 2` and `e^-|x| / 2`, from the square root of the first, which overflows no sooner than the result.
fn half_exponentials(x: Term<'_>) -> (Term<'_>, Term<'_>) {
    let root = exp(x.abs() * 0.5);
    let rising = root * 0.5 * root;
    (rising, x.like(0.25) / rising)
}

pub(super) fn sinh(x: Term<'_>) -> Term<'_> {
    let (rising, falling) = half_exponentials(x);
    x.abs().below(1.0).select(odd_polynomial(x, &SINH), (rising - falling).times_sign_of(x))
}

pub(super) fn cosh(x: Term<'_>) -> Term<'_> {
    let (rising, falling) = half_exponentials(x);
    rising + falling
}

pub(super) fn tanh(x: Term<'_>) -> Term<'_> {
    let size = x.abs();
    let large = x.like(1.0) - x.like(2.0) / (exp(size * 2.0) + 1.0);
    size.below(0.625).select(odd_polynomial(size, &TANH), large).times_sign_of(x)
}

/// `ln(1 + t)`, which adds back what rounding the sum loses; or `ln 2x` where `x` is so large that `t` overflows.
fn log_one_plus<'b>(t: Term<'b>, x: Term<'b>) -> Term<'b> {
    let (sum, large) = (t + 1.0, x.above(65536.0));
    let correction = sum.below(f64::INFINITY).select((t - (sum - 1.0)) / sum, 0.0);
    log(large.select(x, sum)) + correction.unless(large, LN_2)
}

pub(super) fn asinh(x: Term<'_>) -> Term<'_> {
    let size = x.abs();
    log_one_plus(size + size * size / (size.mul_add(size, 1.0).sqrt() + 1.0), size).times_sign_of(x)
}

pub(super) fn acosh(x: Term<'_>) -> Term<'_> {
    log_one_plus(x - 1.0 + ((x - 1.0) * (x + 1.0)).sqrt(), x).unless(x.below(1.0), f64::NAN)
}

pub(super) fn atanh(x: Term<'_>) -> Term<'_> {
    let size = x.abs();
    (log_one_plus(size * 2.0 / (x.like(1.0) - size), x.like(0.0)) * 0.5).times_sign_of(x)
}
