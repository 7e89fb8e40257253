//! Identities that hold for every operand, defined or not. A commutative operation has its constant on the right.

use smallvec::SmallVec;

use super::Simplifier;
use crate::{Interval, Op, Signature, Type, Value, Values};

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

    pub(super) fn interval(&self, value: Value) -> Interval {
        self.ranges.get(&self.builder.program(), value)
    }

    fn maximum(&self, value: Value) -> u64 {
        self.interval(value).maximum()
    }

    fn is_non_negative(&self, value: Value) -> bool {
        self.interval(value).is_non_negative()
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
        if let Some(simpler) = self.by_intervals(op, operands, ty) {
            return Some(simpler);
        }
        if let Some(simpler) = self.on_both_choices(op, operands, ty) {
            return Some(simpler);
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

    fn by_intervals(&mut self, op: Op, operands: &[Value], ty: Type) -> Option<Value> {
        let intervals: SmallVec<[_; 4]> = operands.iter().map(|&operand| self.interval(operand)).collect();
        if let Some(bits) = Interval::of_result(op, ty, &intervals).constant() {
            return Some(self.builder.constant(ty, bits).value);
        }
        let &[x, y] = operands else { return None };
        if let Some(place) = Interval::chosen(op, intervals[0], intervals[1]) {
            return Some(operands[place]);
        }
        // Below the divisor a subtraction wraps to something larger, so the least difference is the remainder.
        let divisor = self
            .builder
            .bits(y)
            .filter(|&bits| op == Op::URem && bits > 0 && bits <= ty.sign_bit() / 2 && !bits.is_power_of_two())?;
        let (low, high) = intervals[0].ends(false);
        let [least, most] = [low, high].map(|end| end as u64 / divisor);
        let multiples = (most - least <= 2).then_some(least..=most)?;
        let differences: Values = multiples.map(|times| self.with_constant(Op::ISub, x, divisor * times)).collect();
        differences.into_iter().reduce(|least, next| self.make(Op::UMin, &[least, next]))
    }

    /// Compares a choice between two constants with a third, which leaves only the condition.
    fn on_both_choices(&mut self, op: Op, operands: &[Value], ty: Type) -> Option<Value> {
        let place =
            (0..operands.len()).find(|&place| ty == Type::Bool && self.builder.bits(operands[place]).is_none())?;
        let (_, choice) = self.definitions[operands[place]].clone().filter(|(op, _)| *op == Op::Select)?;
        let outcome = |value: Value| {
            let mut operands = Values::from(operands);
            operands[place] = value;
            Some(self.builder.constant(ty, op.evaluate(&self.builder.constant_operands(op, &operands, ty)?)).value)
        };
        let (then, otherwise) = (outcome(choice[1])?, outcome(choice[2])?);
        Some(self.make(Op::Select, &[choice[0], then, otherwise]))
    }

    fn conversion(&mut self, op: Op, operand: Value, ty: Type) -> Option<Value> {
        let middle = self.builder.ty(operand);
        if middle == ty && matches!(op, Op::Copy | Op::UResize | Op::SResize | Op::FResize | Op::Bitcast) {
            return Some(operand);
        }
        // Processors convert whole words, and signed ones.
        if matches!(op, Op::UToF | Op::SToF) && middle.bits() < 32 {
            let extend = if op == Op::UToF { Op::UResize } else { Op::SResize };
            let word = self.compute(extend, false, [operand][..].into(), Type::I32);
            return Some(self.compute(Op::SToF, false, [word][..].into(), ty));
        }
        if op == Op::UToF && self.is_non_negative(operand) {
            return Some(self.compute(Op::SToF, false, [operand][..].into(), ty));
        }
        let (inner, sources) = self.definitions[operand].clone()?;
        let widened = self.builder.ty(sources[0]).bits() < middle.bits();
        // Vectors change their lanes' width by shuffles, so a part of a word is best taken where it lies.
        if matches!(inner, Op::UResize | Op::SResize) && self.builder.ty(sources[0]) == ty && !widened {
            let unused = u64::from(ty.bits() - middle.bits());
            if op == Op::UResize {
                return Some(self.with_constant(Op::And, sources[0], middle.ones()));
            } else if op == Op::SResize {
                let raised = self.with_constant(Op::Shl, sources[0], unused);
                return Some(self.with_constant(Op::AShr, raised, unused));
            }
        }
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
            (Op::And, _) if bits & set_bits == set_bits => x,
            (Op::URem, _) if maximum < bits => x,
            (Op::And, _)
                if bits < ty.ones()
                    && (bits + 1).is_power_of_two()
                    && self.definitions[x].as_ref().is_some_and(|it| it.0 == Op::IAdd) =>
            {
                self.digits(x, bits.count_ones())?.1
            }
            (Op::LShr, _) => self.digits(x, (bits % u64::from(ty.bits())) as u32)?.0,
            (Op::ISub, _) => self.with_constant(Op::IAdd, x, bits.wrapping_neg()),
            (Op::UDiv, _) if bits.is_power_of_two() => self.with_constant(Op::LShr, x, bits.ilog2().into()),
            (Op::URem, _) if bits.is_power_of_two() => self.with_constant(Op::And, x, bits - 1),
            (Op::SMod, _) if bits.is_power_of_two() && bits < ty.sign_bit() => self.with_constant(Op::And, x, bits - 1),
            (Op::Eq | Op::Ne, _) if ty == Type::Bool => self.with_constant(Op::Xor, x, bits ^ u64::from(op == Op::Eq)),
            (Op::IMul, _) if self.split(x, Op::IAdd).is_some() => {
                let (inner, term) = self.split(x, Op::IAdd)?;
                let product = self.with_constant(Op::IMul, inner, bits);
                self.with_constant(Op::IAdd, product, term.wrapping_mul(bits))
            }
            (Op::IAdd | Op::IMul | Op::And | Op::Or | Op::Xor, _) => {
                let (inner, first) = self.split(x, op)?;
                self.with_constant(op, inner, op.evaluate(&crate::Operands::pair(ty, first, bits)))
            }
            _ => return None,
        })
    }

    /// `x`, if the two are `x / c * c` and `x % c`.
    fn rejoined(&self, product: Value, remainder: Value) -> Option<Value> {
        let (quotient, factor) = self.split(product, Op::IMul)?;
        let shifted =
            self.split(quotient, Op::LShr).map(|(x, by)| (x, 1 << (by % u64::from(self.builder.ty(x).bits()))));
        let masked = self.split(remainder, Op::And).map(|(x, mask)| (x, mask.wrapping_add(1)));
        let (x, divisor) = shifted.or(self.split(quotient, Op::UDiv))?;
        let matching = if shifted.is_some() { masked } else { self.split(remainder, Op::URem) };
        (divisor == factor && divisor > 0 && matching == Some((x, divisor))).then_some(x)
    }

    /// `x` and `y`, if the value is `x * 2^bits + y` without overflow, and `y` is below `2^bits`.
    fn digits(&mut self, value: Value, bits: u32) -> Option<(Value, Value)> {
        let (_, terms) = self.definitions[value].clone().filter(|(op, _)| *op == Op::IAdd)?;
        let ones = self.builder.ty(value).ones();
        let (high, factor, low) = [[0, 1], [1, 0]].into_iter().find_map(|[first, second]| {
            let (high, factor) = self.split(terms[first], Op::IMul)?;
            let fits = self.maximum(high).checked_mul(factor).is_some_and(|most| most <= ones);
            (fits && factor.trailing_zeros() >= bits && self.maximum(terms[second]) >> bits == 0).then_some((
                high,
                factor,
                terms[second],
            ))
        })?;
        Some((self.with_constant(Op::IMul, high, factor >> bits), low))
    }

    fn of_variables(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        if let Some(whole) =
            self.rejoined(left, right).or_else(|| self.rejoined(right, left)).filter(|_| op == Op::IAdd)
        {
            return Some(whole);
        }
        // Adding constants last lets the copies of an unrolled loop share the rest of the sum.
        let parts = |a, b| self.split(a, Op::IAdd).map(|(inner, bits)| (inner, b, bits));
        let (inner, other, bits) = parts(left, right).or_else(|| parts(right, left)).filter(|_| op == Op::IAdd)?;
        let sum = self.make(Op::IAdd, &[inner, other]);
        Some(self.with_constant(Op::IAdd, sum, bits))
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
