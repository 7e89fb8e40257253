//! Expands what engines need not implement: library rows, half precision arithmetic and `bool`s in memory.

mod exponential;
mod trigonometric;

use cranelift_entity::EntitySet;

use super::replace::replace;
use crate::{Builder, Kind, Op, Program, Statement, SubgroupOp, Term, Type, Values};

pub(super) fn expand(program: Program) -> Program {
    // The words whose bytes are known to be below 128, as unpacked weights of four bits are.
    let mut small = EntitySet::new();
    replace(program, &mut |builder, statement| {
        let operands: Vec<_> = statement.operands.iter().map(|&operand| builder.term(operand)).collect();
        let ty = builder.ty(*statement.accessed().first()?);
        let result = match statement.kind {
            Kind::Compute { op: Op::And, .. } if operands[1].constant().is_some_and(|mask| mask & 0x8080_8080 == 0) => {
                small.insert(statement.results[0]);
                return None;
            }
            Kind::Compute { op: Op::BytesDot, .. } if operands.iter().any(|operand| small.contains(operand.value)) => {
                let first = usize::from(!small.contains(operands[0].value));
                operands[first].binary(Op::PairsDot, operands[1 - first]).binary(Op::HalvesDot, 0x1_0001)
            }
            Kind::Compute { op, .. } if ty == Type::F16 || operands[0].ty() == Type::F16 => half(op, &operands, ty)?,
            Kind::Compute { op, .. } => library(op, &operands)?,
            Kind::Subgroup(SubgroupOp::Reduce(..) | SubgroupOp::InclusiveScan(_) | SubgroupOp::ExclusiveScan(_))
                if ty == Type::F16 =>
            {
                let wide = builder.push(statement.kind.clone(), &[widen(operands[0]).value], [Type::F32]);
                builder.term(wide[0]).convert(Op::FResize, ty)
            }
            Kind::Load(..) | Kind::Store(..) if ty == Type::Bool => return Some(as_bytes(builder, statement)),
            _ => return None,
        };
        Some([result.value][..].into())
    })
}

fn as_bytes(builder: &Builder, access: &Statement) -> Values {
    let bytes: Values =
        access.operands.iter().map(|&truth| builder.term(truth).convert(Op::UResize, Type::I8).value).collect();
    let loaded = builder.push(access.kind.clone(), &bytes, access.results.iter().map(|_| Type::I8));
    loaded.iter().map(|&byte| builder.term(byte).binary(Op::Ne, 0).value).collect()
}

fn widen(x: Term<'_>) -> Term<'_> {
    if x.ty() == Type::F16 { x.convert(Op::FResize, Type::F32) } else { x }
}

/// Works in `f32`, which leaves engines only the conversions between it and `f16`.
fn half<'b>(op: Op, operands: &[Term<'b>], ty: Type) -> Option<Term<'b>> {
    let x = operands[0];
    let wide = match op {
        Op::Select | Op::Bitcast | Op::Copy => return None,
        Op::FResize if x.ty() == Type::F32 || ty == Type::F32 => return None,
        Op::FNeg => return Some((x.to_bits() ^ 0x8000).cast(ty)),
        Op::FAbs => return Some((x.to_bits() & 0x7fff).cast(ty)),
        Op::FResize if x.ty() == Type::F64 => narrow_to_odd(x),
        _ => {
            let operands: Vec<_> = operands.iter().copied().map(widen).collect();
            let values: Values = operands.iter().map(|operand| operand.value).collect();
            library(op, &operands)
                .unwrap_or_else(|| x.builder().compute(op, &values, if ty == Type::F16 { Type::F32 } else { ty }))
        }
    };
    Some(if ty == Type::F16 { wide.convert(Op::FResize, ty) } else { wide })
}

/// Sets the last bit of an inexact result, so that rounding it again to `f16` equals rounding once.
fn narrow_to_odd(x: Term<'_>) -> Term<'_> {
    let nearest = x.convert(Op::FResize, Type::F32);
    let back = nearest.convert(Op::FResize, Type::F64);
    let odd = (nearest.step_towards_zero(back.abs().above(x.abs())).to_bits() | 1).cast(Type::F32);
    back.equals(x).select(nearest, odd)
}

fn library<'b>(op: Op, operands: &[Term<'b>]) -> Option<Term<'b>> {
    Some(match (op, operands) {
        (Op::SMod, &[x, y]) => {
            let remainder = x.binary(Op::SRem, y);
            remainder.unless(!remainder.equals(0) & (remainder ^ y).is_negative(), remainder + y)
        }
        (Op::BytesDot, &[x, y]) => {
            let [x, y] = [x, y].map(|word| [word << 8, word].map(|bytes| bytes.unary(Op::HighBytes)));
            x[0].binary(Op::HalvesDot, y[0]) + x[1].binary(Op::HalvesDot, y[1])
        }
        (Op::UClamp, &[x, low, high]) => x.binary(Op::UMax, low).binary(Op::UMin, high),
        (Op::SClamp, &[x, low, high]) => x.binary(Op::SMax, low).binary(Op::SMin, high),
        (Op::FClamp, &[x, low, high]) => high.binary(Op::FMin, low.binary(Op::FMax, x)),
        (Op::NClamp, &[x, low, high]) => x.binary(Op::NMax, low).binary(Op::NMin, high),
        (Op::UExtract, &[x, offset, count]) => (x >> offset) & count.low_bits(),
        (Op::SExtract, &[x, offset, count]) => {
            let mask = count.low_bits();
            let sign = mask ^ (mask >> 1);
            (((x >> offset) & mask) ^ sign) - sign
        }
        (Op::Insert, &[x, bits, offset, count]) => {
            let mask = count.low_bits() << offset;
            (x & !mask) | ((bits << offset) & mask)
        }
        (Op::FRem, &[x, y]) => (x / y).unary(Op::Trunc).mul_add(-y, x),
        (Op::FMod, &[x, y]) => (x / y).unary(Op::Floor).mul_add(-y, x),
        (Op::InverseSqrt, &[x]) => x.like(1.0) / x.sqrt(),
        (Op::SmoothStep, &[low, high, x]) => {
            let t = ((x - low) / (high - low)).binary(Op::FMax, 0.0).binary(Op::FMin, 1.0);
            t * t * t.mul_add(-2.0, 3.0)
        }
        (Op::Ldexp, &[x, exponent]) => exponential::ldexp(x, exponent),
        (Op::Exp, &[x]) => exponential::exp(x),
        (Op::Exp2, &[x]) => exponential::exp2(x),
        (Op::Log, &[x]) => exponential::log(x),
        (Op::Log2, &[x]) => exponential::log2(x),
        (Op::Pow, &[x, y]) => exponential::pow(x, y),
        (Op::Sinh, &[x]) => exponential::sinh(x),
        (Op::Cosh, &[x]) => exponential::cosh(x),
        (Op::Tanh, &[x]) => exponential::tanh(x),
        (Op::Asinh, &[x]) => exponential::asinh(x),
        (Op::Acosh, &[x]) => exponential::acosh(x),
        (Op::Atanh, &[x]) => exponential::atanh(x),
        (Op::Sin, &[x]) => trigonometric::sin(x),
        (Op::Cos, &[x]) => trigonometric::cos(x),
        (Op::Tan, &[x]) => trigonometric::tan(x),
        (Op::Asin, &[x]) => trigonometric::atan2(x, trigonometric::other_leg(x)),
        (Op::Acos, &[x]) => trigonometric::atan2(trigonometric::other_leg(x), x),
        (Op::Atan, &[x]) => trigonometric::atan2(x, x.like(1.0)),
        (Op::Atan2, &[y, x]) => trigonometric::atan2(y, x),
        _ => return None,
    })
}

/// Horner's rule, with the coefficients from the constant term up.
fn polynomial<'b>(x: Term<'b>, coefficients: &[f64]) -> Term<'b> {
    let terms = coefficients.iter().rev().map(|&coefficient| x.like(coefficient));
    terms.reduce(|sum, coefficient| sum.mul_add(x, coefficient)).unwrap_or(x)
}

/// `x + x³ P(x²)`, the form of every odd function here.
fn odd_polynomial<'b>(x: Term<'b>, coefficients: &[f64]) -> Term<'b> {
    let square = x * x;
    x.mul_add(polynomial(square, coefficients) * square, x)
}

/// Adding this to an `f32` below 2²² rounds it to a whole number, which then stands in the sum's low bits.
const ROUNDER: f64 = 12_582_912.0;
