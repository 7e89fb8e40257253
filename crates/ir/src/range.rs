//! The largest that each integer can be, read as unsigned.

use cranelift_entity::SecondaryMap;

use crate::{Builtin, Kind, Op, Program, Statement, Value};

/// Upper bounds that follow from arithmetic alone, and so hold whether or not a lane is active.
#[derive(Clone, Debug)]
pub struct Ranges(SecondaryMap<Value, u64>);

impl Default for Ranges {
    fn default() -> Self {
        Self(SecondaryMap::with_default(u64::MAX))
    }
}

impl Ranges {
    /// The bounds of every value, where `LocalIndex` stays below `invocations`.
    pub fn of(program: &Program, invocations: u32) -> Self {
        let mut ranges = Self::default();
        program.body.walk(&mut |statement| ranges.record(program, statement, invocations));
        ranges
    }

    /// The largest that `value` can be.
    pub fn maximum(&self, program: &Program, value: Value) -> u64 {
        program.constant(value).unwrap_or(self.0[value].min(program.ty(value).ones()))
    }

    /// Whether `value` is never negative, read as signed.
    pub fn is_non_negative(&self, program: &Program, value: Value) -> bool {
        self.maximum(program, value) < program.ty(value).sign_bit()
    }

    pub(crate) fn record(&mut self, program: &Program, statement: &Statement, invocations: u32) {
        let bound = match statement.kind {
            Kind::Builtin(Builtin::LocalIndex) => Some(u64::from(invocations) - 1),
            Kind::Compute { op, .. } => self.computed(program, op, &statement.operands),
            _ => None,
        };
        if let Some(bound) = bound {
            self.0[statement.results[0]] = bound;
        }
    }

    /// A bound beyond the result's type means that it may wrap, and `maximum` then gives the type's own.
    fn computed(&self, program: &Program, op: Op, operands: &[Value]) -> Option<u64> {
        let maximum = |place: usize| self.maximum(program, operands[place]);
        let constant = |place: usize| program.constant(operands[place]);
        let non_negative = |place: usize| self.is_non_negative(program, operands[place]);
        let bits = u64::from(program.ty(operands[0]).bits());
        match op {
            Op::IAdd => maximum(0).checked_add(maximum(1)),
            Op::IMul => maximum(0).checked_mul(maximum(1)),
            Op::Shl => maximum(0).checked_mul(1 << (constant(1)? % bits)),
            Op::LShr => Some(maximum(0) >> (constant(1).unwrap_or(0) % bits)),
            Op::UDiv => Some(maximum(0) / constant(1).unwrap_or(1).max(1)),
            Op::URem => Some(maximum(0).min(maximum(1).saturating_sub(1))),
            Op::And | Op::UMin => Some(maximum(0).min(maximum(1))),
            Op::Or | Op::Xor => Some(u64::MAX.checked_shr((maximum(0) | maximum(1)).leading_zeros()).unwrap_or(0)),
            Op::UMax => Some(maximum(0).max(maximum(1))),
            Op::SMin if non_negative(0) && non_negative(1) => Some(maximum(0).min(maximum(1))),
            Op::SMax if non_negative(0) || non_negative(1) => {
                Some(maximum(0).max(maximum(1)).min((1 << (bits - 1)) - 1))
            }
            Op::Select => Some(maximum(1).max(maximum(2))),
            Op::UResize => Some(maximum(0)),
            Op::BitCount | Op::LeadingZeros | Op::TrailingZeros => Some(bits),
            _ => None,
        }
    }
}
