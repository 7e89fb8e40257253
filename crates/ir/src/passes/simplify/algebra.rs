//! Identities that hold for every operand, defined or not. A commutative operation has its constant on the right.

use super::Simplifier;
use crate::{Op, Signature, Type, Value};

impl Simplifier<'_> {
    /// An operation whose result has the type of its last operand, or is a comparison.
    pub(super) fn make(&mut self, op: Op, operands: &[Value]) -> Value {
        let compares = matches!(op.signature(), Signature::Compare(_));
        let ty = if compares { Type::Bool } else { self.builder.ty(operands[operands.len() - 1]) };
        self.compute(op, false, operands.into(), ty)
    }

    fn with_constant(&mut self, op: Op, value: Value, bits: u64) -> Value {
        let constant = self.builder.constant(self.builder.ty(value), bits).value;
        self.make(op, &[value, constant])
    }

    fn maximum(&self, value: Value) -> u64 {
        self.ranges.maximum(&self.builder.program(), value)
    }

    fn is_non_negative(&self, value: Value) -> bool {
        self.ranges.is_non_negative(&self.builder.program(), value)
    }

    /// `x` and `c`, if `value` is `x op c` for a constant `c`.
    fn split(&self, value: Value, op: Op) -> Option<(Value, u64)> {
        let (_, operands) = self.definitions[value].as_ref().filter(|(found, _)| *found == op)?;
        Some((operands[0], self.builder.bits(operands[1])?))
    }

    /// `x`, if the `bool` is `!x`.
    pub(super) fn negated(&self, condition: Value) -> Option<Value> {
        self.split(condition, Op::Xor).map(|(inner, _)| inner)
    }

    pub(super) fn rewrite(&mut self, op: Op, operands: &[Value], ty: Type) -> Option<Value> {
        if let Some(unsigned) =
            unsigned_twin(op).filter(|_| operands.iter().all(|&operand| self.is_non_negative(operand)))
        {
            return Some(self.compute(unsigned, false, operands.into(), ty));
        }
        match *operands {
            [operand] => self.conversion(op, operand, ty),
            [left, right] if left == right => self.with_itself(op, left, ty),
            [left, right] => match self.builder.bits(right) {
                Some(bits) => self.by_constant(op, left, bits),
                None => self.of_variables(op, left, right),
            },
            [condition, then, otherwise] if op == Op::Select => self.selection(condition, then, otherwise),
            _ => None,
        }
    }

    fn conversion(&mut self, op: Op, operand: Value, ty: Type) -> Option<Value> {
        let middle = self.builder.ty(operand);
        if middle == ty && matches!(op, Op::Copy | Op::UResize | Op::SResize | Op::FResize | Op::Bitcast) {
            return Some(operand);
        }
        // Signed conversion is the one that processors have.
        if op == Op::UToF && self.is_non_negative(operand) {
            return Some(self.compute(Op::SToF, false, [operand][..].into(), ty));
        }
        let (inner, sources) = self.definitions[operand].clone()?;
        let widened = self.builder.ty(sources[0]).bits() < middle.bits();
        let direct = match (inner, op) {
            (Op::Bitcast, Op::Bitcast) => true,
            (Op::FResize, Op::FResize) => widened,
            (Op::UResize | Op::SResize, Op::UResize | Op::SResize) => {
                ty.bits() < middle.bits() || (widened && inner == op)
            }
            (Op::FNeg, Op::FNeg) => return Some(sources[0]),
            _ => false,
        };
        direct.then(|| self.compute(inner, false, sources, ty))
    }

    fn with_itself(&mut self, op: Op, operand: Value, ty: Type) -> Option<Value> {
        match op {
            Op::And | Op::Or | Op::UMin | Op::UMax | Op::SMin | Op::SMax => Some(operand),
            Op::ISub | Op::Xor | Op::Ne | Op::ULt | Op::SLt => Some(self.builder.constant(ty, 0).value),
            Op::Eq | Op::ULe | Op::SLe => Some(self.builder.boolean(true).value),
            _ => None,
        }
    }

    fn by_constant(&mut self, op: Op, x: Value, bits: u64) -> Option<Value> {
        let builder = self.builder;
        let (ty, maximum) = (builder.ty(x), self.maximum(x));
        let constant = |bits| builder.constant(ty, bits).value;
        let set_bits = u64::MAX.checked_shr(maximum.leading_zeros()).unwrap_or(0);
        Some(match (op, bits) {
            (Op::IAdd | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr | Op::UMax, 0)
            | (Op::IMul | Op::UDiv | Op::SDiv, 1) => x,
            (Op::FMul | Op::FDiv, _) if ty.decode(bits) == 1.0 => x,
            (Op::FDiv, _) if has_exact_reciprocal(ty, bits) => {
                self.compute(Op::FMul, true, [x, constant(ty.encode(ty.decode(bits).recip()))][..].into(), ty)
            }
            (Op::IMul, 0) => constant(0),
            (Op::And, _) if bits & set_bits == 0 => constant(0),
            (Op::And, _) if bits & set_bits == set_bits => x,
            (Op::Or, _) if bits == ty.ones() => constant(bits),
            (Op::UMin, _) if maximum <= bits => x,
            (Op::UMax, _) if maximum <= bits => constant(bits),
            (Op::URem, _) if maximum < bits => x,
            (Op::UDiv, _) if maximum < bits => constant(0),
            (Op::LShr, _) if maximum >> (bits % u64::from(ty.bits())) == 0 => constant(0),
            (Op::ULt | Op::Ne, _) if maximum < bits => builder.boolean(true).value,
            (Op::ULe, _) if maximum <= bits => builder.boolean(true).value,
            (Op::Eq, _) if maximum < bits => builder.boolean(false).value,
            (Op::ULt, 0) => builder.boolean(false).value,
            (Op::ISub, _) => self.with_constant(Op::IAdd, x, bits.wrapping_neg()),
            (Op::UDiv, _) if bits.is_power_of_two() => self.with_constant(Op::LShr, x, bits.ilog2().into()),
            (Op::URem, _) if bits.is_power_of_two() => self.with_constant(Op::And, x, bits - 1),
            (Op::SMod, _) if bits.is_power_of_two() && bits < ty.sign_bit() => self.with_constant(Op::And, x, bits - 1),
            (Op::Eq | Op::Ne, _) if ty == Type::Bool => self.with_constant(Op::Xor, x, bits ^ u64::from(op == Op::Eq)),
            (Op::IAdd | Op::IMul | Op::And | Op::Or | Op::Xor, _) => {
                let (inner, first) = self.split(x, op)?;
                self.with_constant(op, inner, op.evaluate(&crate::Operands::pair(ty, first, bits)))
            }
            _ => return None,
        })
    }

    fn of_variables(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        match (op, self.builder.bits(left)) {
            (Op::ULt, Some(bits)) if self.maximum(right) <= bits => Some(self.builder.boolean(false).value),
            (Op::ULe, Some(bits)) if self.maximum(right) < bits => Some(self.builder.boolean(false).value),
            (Op::ULe, Some(0)) => Some(self.builder.boolean(true).value),
            // Adding constants last lets the copies of an unrolled loop share the rest of the sum.
            (Op::IAdd, _) => {
                let parts = |a, b| self.split(a, Op::IAdd).map(|(inner, bits)| (inner, b, bits));
                let (inner, other, bits) = parts(left, right).or_else(|| parts(right, left))?;
                let sum = self.make(Op::IAdd, &[inner, other]);
                Some(self.with_constant(Op::IAdd, sum, bits))
            }
            _ => None,
        }
    }

    fn selection(&mut self, condition: Value, then: Value, otherwise: Value) -> Option<Value> {
        let builder = self.builder;
        if let Some(truth) = builder.bits(condition) {
            return Some(if truth != 0 { then } else { otherwise });
        } else if then == otherwise || builder.program().is_undefined(otherwise) {
            return Some(then);
        } else if builder.program().is_undefined(then) {
            return Some(otherwise);
        } else if let Some(negated) = self.negated(condition) {
            return Some(self.make(Op::Select, &[negated, otherwise, then]));
        } else if builder.ty(then) != Type::Bool {
            return None;
        }
        // `&&` and `||` arrive as a choice between the condition itself and the other operand.
        let fixed = |value, own| if value == condition { Some(own) } else { builder.bits(value) };
        let (op, negate, other) = match (fixed(then, 1), fixed(otherwise, 0)) {
            (Some(1), _) => (Op::Or, 0, otherwise),
            (_, Some(0)) => (Op::And, 0, then),
            (Some(_), _) => (Op::And, 1, otherwise),
            (_, Some(_)) => (Op::Or, 1, then),
            (None, None) => return None,
        };
        let test = self.with_constant(Op::Xor, condition, negate);
        Some(self.make(op, &[test, other]))
    }
}

/// The operation that gives the same result when no operand is negative.
fn unsigned_twin(op: Op) -> Option<Op> {
    Some(match op {
        Op::SDiv => Op::UDiv,
        Op::SRem | Op::SMod => Op::URem,
        Op::AShr => Op::LShr,
        Op::SResize => Op::UResize,
        Op::SLt => Op::ULt,
        Op::SLe => Op::ULe,
        Op::SMin => Op::UMin,
        Op::SMax => Op::UMax,
        _ => return None,
    })
}

/// Whether the float is a power of two whose reciprocal is normal too.
fn has_exact_reciprocal(ty: Type, bits: u64) -> bool {
    let exponent = ((bits & !ty.sign_bit()) >> ty.fraction_bits()) as i64 - ty.exponent_bias();
    bits.trailing_zeros() >= ty.fraction_bits() && exponent.abs() < ty.exponent_bias()
}
