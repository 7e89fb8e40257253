//! Circular functions in `f32`. The coefficients are minimax fits for relative error over the reduced range.

use std::f64::consts::{FRAC_1_PI, FRAC_PI_2, PI, TAU};

use super::{ROUNDER, odd_polynomial};
use crate::{Kind, Op, Term, Type};

const SIN: [f64; 4] = [-0.166666582, 0.00833304599, -0.000198080117, 2.60210322e-6];
const ATAN: [f64; 8] =
    [-0.333331525, 0.199937731, -0.142110527, 0.106659941, -0.0755219236, 0.0432116091, -0.0163677745, 0.00292065414];

/// π as a sum of `f32`s (Cody and Waite's reduction).
const PI_PARTS: [f64; 3] = [PI, -8.742277657347586e-8, -3.4302490200117637e-15];

/// 1/2π as a sum of parts of 29 bits, whose products with an `f32` are exact in `f64`, and a remainder.
const TURNS_PER_RADIAN: [f64; 5] =
    [0.15915494272485375, 3.6704158115630214e-10, 5.690025167992954e-19, 1.4703036846932608e-27, 2.586717176154868e-36];

/// Beyond this, `f32` cannot tell which half turn an angle lies in closely enough.
const LARGE_ANGLE: f64 = 131_072.0;

/// Takes whole turns off a large angle (Payne and Hanek's reduction), behind a branch since it is rare.
fn moderate(x: Term<'_>) -> Term<'_> {
    let builder = x.builder();
    let fraction = |turns: Term<'_>| (turns - turns.unary(Op::RoundEven)).value;
    let large = builder.region(|| {
        let wide = x.convert(Op::FResize, Type::F64);
        let turns =
            TURNS_PER_RADIAN.iter().fold(wide.like(0.0), |sum, &part| sum + builder.term(fraction(wide * part)));
        [(builder.term(fraction(turns)) * TAU).convert(Op::FResize, Type::F32).value][..].into()
    });
    let arms = Box::new([large, builder.region(|| [x.value][..].into())]);
    builder.term(builder.push(Kind::If(arms), &[x.abs().above(LARGE_ANGLE).value], [Type::F32])[0])
}

/// `sin(x + shift * π)`, for a shift of 0 or ½.
fn shifted_sine(x: Term<'_>, shift: f64) -> Term<'_> {
    let rounded = x.mul_add(FRAC_1_PI, shift) + ROUNDER;
    let half_turns = rounded - ROUNDER - shift;
    let rest = PI_PARTS.iter().fold(x, |rest, &part| half_turns.mul_add(-part, rest));
    let sine = odd_polynomial(rest, &SIN).binary(Op::FMin, 1.0).binary(Op::FMax, -1.0);
    (sine.to_bits() ^ (rounded.to_bits() << 31)).cast(Type::F32)
}

pub(super) fn sin(x: Term<'_>) -> Term<'_> {
    shifted_sine(moderate(x.abs()), 0.0).times_sign_of(x)
}

pub(super) fn cos(x: Term<'_>) -> Term<'_> {
    shifted_sine(moderate(x.abs()), 0.5)
}

pub(super) fn tan(x: Term<'_>) -> Term<'_> {
    let angle = moderate(x.abs());
    (shifted_sine(angle, 0.0) / shifted_sine(angle, 0.5)).times_sign_of(x)
}

/// `sqrt(1 - x²)`, without cancellation near ±1.
pub(super) fn other_leg(x: Term<'_>) -> Term<'_> {
    (-x).mul_add(x, 1.0).sqrt()
}

pub(super) fn atan2<'b>(y: Term<'b>, x: Term<'b>) -> Term<'b> {
    let (rise, run) = (y.abs(), x.abs());
    let steep = rise.above(run);
    let slope = steep.select(run, rise) / steep.select(rise, run);
    let slope = slope.unless(rise.equals(run), rise.equals(0.0).select(rise, 1.0));
    let angle = odd_polynomial(slope, &ATAN);
    let angle = angle.unless(steep, x.like(FRAC_PI_2) - angle);
    angle.unless(x.to_bits().is_negative(), x.like(PI) - angle).times_sign_of(y)
}
