//! Spells out rounding towards zero and the flushing of denormals, since operations round to nearest and keep them.

use rustc_hash::FxHashMap;

use super::replace::replace;
use crate::{Kind, Op, Program, Term, Type, Value, Values};

/// How a shader wants its floats treated, where that differs from IEEE 754's defaults.
#[derive(Clone, Debug, Default)]
pub struct FloatControls {
    /// The types whose denormal operands and results count as zero.
    pub flushed: Vec<Type>,
    /// The types whose sums, products and conversions round towards zero.
    pub truncated: Vec<Type>,
    /// Conversions with a rounding mode of their own, by result: whether it is towards zero.
    pub conversions: FxHashMap<Value, bool>,
}

impl FloatControls {
    /// Rewrites the float operations of `program` to follow these controls.
    pub fn apply(&self, program: Program) -> Program {
        if self.flushed.is_empty() && self.truncated.is_empty() && self.conversions.is_empty() {
            return program;
        }
        replace(program, &mut |builder, statement| {
            let Kind::Compute { op, precise } = statement.kind else { return None };
            if matches!(op, Op::Select | Op::Bitcast) {
                return None;
            }
            let (result, ty) = (statement.results[0], builder.ty(statement.results[0]));
            let operands: Vec<_> =
                statement.operands.iter().map(|&operand| self.flush(builder.term(operand))).collect();
            let truncates = self.conversions.get(&result).copied().unwrap_or(self.truncated.contains(&ty));
            builder.set_precise(precise || truncates);
            let rounded = truncates.then(|| towards_zero(op, &operands, ty)).flatten();
            let values: Values = operands.iter().map(|operand| operand.value).collect();
            Some([self.flush(rounded.unwrap_or_else(|| builder.compute(op, &values, ty))).value][..].into())
        })
    }

    fn flush<'b>(&self, x: Term<'b>) -> Term<'b> {
        if self.flushed.contains(&x.ty()) { flush_denormal(x) } else { x }
    }
}

/// A zero of the same sign in place of a denormal.
pub fn flush_denormal(x: Term<'_>) -> Term<'_> {
    let (bits, sign) = (x.to_bits(), x.ty().sign_bit() as i64);
    bits.unless((bits & !sign).below(1 << x.ty().fraction_bits()), bits & sign).cast(x.ty())
}

/// Rounds to nearest, finds the exact error, and steps back if that went away from zero.
fn towards_zero<'b>(op: Op, operands: &[Term<'b>], ty: Type) -> Option<Term<'b>> {
    Some(match (op, operands) {
        (Op::FAdd, &[a, b]) => sum(a, b),
        (Op::FSub, &[a, b]) => sum(a, -b),
        (Op::FMul, &[a, b]) => product(a, b),
        (Op::Fma, &[a, b, c]) => sum(product(a, b), c),
        (Op::FResize, &[x]) if ty.bits() < x.ty().bits() => {
            let nearest = x.convert(op, ty);
            nearest.step_towards_zero(nearest.convert(op, x.ty()).abs().above(x.abs()))
        }
        (Op::UToF, &[x]) => from_unsigned(x, ty),
        (Op::SToF, &[x]) => {
            let magnitude = from_unsigned(x.unary(Op::SAbs), ty);
            magnitude.unless(x.is_negative(), -magnitude)
        }
        _ => return None,
    })
}

/// The error comes from Dekker's Fast2Sum, which cannot overflow where the sum does not.
fn sum<'b>(a: Term<'b>, b: Term<'b>) -> Term<'b> {
    let swap = a.abs().below(b.abs());
    let (large, small) = (swap.select(b, a), swap.select(a, b));
    let nearest = large + small;
    let error = small - (nearest - large);
    nearest.step_towards_zero(error.times_sign_of(nearest).below(0.0))
}

/// An error that underflows still keeps its sign.
fn product<'b>(a: Term<'b>, b: Term<'b>) -> Term<'b> {
    let nearest = a * b;
    let error = a.abs().mul_add(b.abs(), -nearest.abs());
    nearest.step_towards_zero(error.to_bits().is_negative() & !error.is_nan())
}

fn from_unsigned(x: Term<'_>, ty: Type) -> Term<'_> {
    let nearest = x.convert(Op::UToF, ty);
    let beyond = !nearest.below(2f64.powi(x.ty().bits() as i32));
    nearest.step_towards_zero(beyond | nearest.convert(Op::FToU, x.ty()).above(x))
}
