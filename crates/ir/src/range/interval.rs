//! Interval arithmetic on integers that wrap.

use crate::{Op, Type};

/// The integers from `low` to `high`, modulo the type's range. So one interval serves both ways of reading the bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    ty: Type,
    low: i128,
    high: i128,
}

impl Interval {
    /// Any value. Of a float nothing else is known, unless it is a constant.
    pub fn full(ty: Type) -> Self {
        Self { ty, low: 0, high: ty.ones().into() }
    }

    /// One value.
    pub fn exactly(ty: Type, bits: u64) -> Self {
        Self::new(ty, bits.into(), bits.into())
    }

    /// The ends may lie outside the type.
    pub fn new(ty: Type, low: i128, high: i128) -> Self {
        let Some(width) = high.checked_sub(low).filter(|&width| (0..ty.ones().into()).contains(&width)) else {
            return Self::full(ty);
        };
        // Starting near zero keeps products small.
        let low = i128::from(ty.signed(low as u64 & ty.ones()));
        if ty.is_float() && width > 0 { Self::full(ty) } else { Self { ty, low, high: low + width } }
    }

    /// The least and the most, read as signed or as unsigned.
    pub fn ends(self, signed: bool) -> (i128, i128) {
        let (count, least) = (i128::from(self.ty.ones()) + 1, if signed { -i128::from(self.ty.sign_bit()) } else { 0 });
        let low = (self.low - least).rem_euclid(count) + least;
        let high = low + (self.high - self.low);
        if high < least + count { (low, high) } else { (least, least + count - 1) }
    }

    /// The most, read as unsigned.
    pub fn maximum(self) -> u64 {
        self.ends(false).1 as u64
    }

    /// Whether the sign bit is never set.
    pub fn is_non_negative(self) -> bool {
        self.maximum() < self.ty.sign_bit()
    }

    /// The bits, if there is only one value.
    pub fn constant(self) -> Option<u64> {
        (self.low == self.high).then(|| self.low as u64 & self.ty.ones())
    }

    /// The narrower of the two ways to cover both.
    fn union(self, other: Self) -> Self {
        let cover = |signed| {
            let (a, b) = (self.ends(signed), other.ends(signed));
            Self::new(self.ty, a.0.min(b.0), a.1.max(b.1))
        };
        std::cmp::min_by_key(cover(false), cover(true), |it| it.high - it.low)
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self::new(self.ty, self.low + other.low, self.high + other.high)
    }

    fn times(self, other: Self) -> Option<Self> {
        let [a, b] = [self.low, self.high].map(|end| [other.low, other.high].map(|factor| end.checked_mul(factor)));
        let corners = [a[0]?, a[1]?, b[0]?, b[1]?];
        Some(Self::new(self.ty, *corners.iter().min()?, *corners.iter().max()?))
    }

    /// What [`Op::evaluate`] can give, as a value of type `ty`.
    pub fn of_result(op: Op, ty: Type, operands: &[Self]) -> Self {
        let found = match *operands {
            _ if ty.is_float() && op != Op::Select => None,
            [x] => x.unary(op, ty),
            [a, b] if a.ty.is_float() || b.ty.is_float() => None,
            [a, b] => a.arithmetic(op, b).or_else(|| a.bitwise(op, b)).or_else(|| a.comparison(op, b)),
            [condition, a, b] if op == Op::Select => {
                Some(condition.constant().map_or_else(|| a.union(b), |truth| if truth != 0 { a } else { b }))
            }
            _ => None,
        };
        found.unwrap_or(Self::full(ty))
    }

    /// The operand that a minimum or a maximum always gives.
    pub fn chosen(op: Op, a: Self, b: Self) -> Option<usize> {
        let (signed, least) = (matches!(op, Op::SMin | Op::SMax), matches!(op, Op::UMin | Op::SMin));
        let (a, b) = (signed || least || op == Op::UMax).then(|| (a.ends(signed), b.ends(signed)))?;
        (a.1 <= b.0 || b.1 <= a.0).then_some(usize::from((a.1 <= b.0) != least))
    }

    fn unary(self, op: Op, ty: Type) -> Option<Self> {
        let (low, high) = match op {
            Op::UResize | Op::SResize if ty.bits() < self.ty.bits() => (self.low, self.high),
            Op::UResize | Op::SResize => self.ends(op == Op::SResize),
            Op::BitCount | Op::LeadingZeros | Op::TrailingZeros => (0, self.ty.bits().into()),
            Op::SAbs => Some(self.ends(true)).map(|(low, high)| (low.max(-high).max(0), high.max(-low)))?,
            _ => return None,
        };
        Some(Self::new(ty, low, high))
    }

    fn arithmetic(self, op: Op, other: Self) -> Option<Self> {
        let signed = matches!(op, Op::SMin | Op::SMax | Op::SDiv | Op::SRem | Op::SMod);
        let (a, b) = (self.ends(signed), other.ends(signed));
        let (low, high) = match op {
            Op::IAdd => return Some(self.plus(other)),
            Op::IMul => return self.times(other),
            Op::ISub => (self.low - other.high, self.high - other.low),
            Op::UMin | Op::SMin => (a.0.min(b.0), a.1.min(b.1)),
            Op::UMax | Op::SMax => (a.0.max(b.0), a.1.max(b.1)),
            // Dividing by zero is as dividing by one.
            Op::UDiv => (a.0 / b.1.max(1), a.1 / b.0.max(1)),
            Op::URem if b.0 == b.1 && b.0 > 0 && a.0 / b.0 == a.1 / b.0 => (a.0 % b.0, a.1 % b.0),
            Op::URem => (0, a.1.min((b.1 - 1).max(0))),
            Op::SDiv if b.0 > 0 => ((a.0 / b.0).min(a.0 / b.1), (a.1 / b.0).max(a.1 / b.1)),
            Op::SRem if b.0 > 0 => (a.0.clamp(1 - b.1, 0), a.1.clamp(0, b.1 - 1)),
            Op::SMod if b.0 > 0 => (0, b.1 - 1),
            _ => return None,
        };
        Some(Self::new(self.ty, low, high))
    }

    fn bitwise(self, op: Op, other: Self) -> Option<Self> {
        let (a, b) = (self.ends(op == Op::AShr), other.ends(false));
        let shift = other.constant().map(|amount| amount % u64::from(self.ty.bits()));
        // The bits in which the values of an interval can differ: all from the highest in which its ends do.
        let loose = |(low, high): (i128, i128)| u64::MAX.unbounded_shr(((low ^ high) as u64).leading_zeros()) as i128;
        let [(sure_a, may_a), (sure_b, may_b)] = [a, b].map(|ends| (ends.0 & !loose(ends), ends.0 | loose(ends)));
        let (low, high) = match op {
            Op::Shl => return self.times(Self::exactly(self.ty, 1 << shift?)),
            Op::LShr | Op::AShr => shift.map_or((a.0.min(0), a.1.max(0)), |by| (a.0 >> by, a.1 >> by)),
            Op::And => (sure_a & sure_b, (may_a & may_b).min(a.1).min(b.1)),
            Op::Or => ((sure_a | sure_b).max(a.0).max(b.0), (may_a | may_b).min(a.1 + b.1)),
            Op::Xor => Some(loose(a) | loose(b)).map(|loose| ((a.0 ^ b.0) & !loose, (a.0 ^ b.0) | loose))?,
            _ => return None,
        };
        Some(Self::new(self.ty, low, high))
    }

    fn comparison(self, op: Op, other: Self) -> Option<Self> {
        let signed = matches!(op, Op::SLt | Op::SLe);
        let (a, b) = (self.ends(signed), other.ends(signed));
        let (apart, same) = (a.1 < b.0 || b.1 < a.0, self == other && a.0 == a.1);
        let (always, never) = match op {
            Op::ULt | Op::SLt => (a.1 < b.0, a.0 >= b.1),
            Op::ULe | Op::SLe => (a.1 <= b.0, a.0 > b.1),
            Op::Eq => (same, apart),
            Op::Ne => (apart, same),
            _ => return None,
        };
        (always || never).then(|| Self::exactly(Type::Bool, always.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Operands, Signature};

    #[test]
    fn holds_whatever_the_evaluator_gives() {
        use Op::*;
        const TYPES: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];
        let unary = [UResize, SResize, BitCount, LeadingZeros, TrailingZeros, SAbs];
        let arithmetic = [IAdd, ISub, IMul, UMin, UMax, SMin, SMax, UDiv, URem, SDiv, SRem, SMod, Shl, LShr, AShr];
        let logical = [And, Or, Xor, Eq, Ne, Select];
        let ops = [&unary[..], &arithmetic, &logical, &[ULt, ULe, SLt, SLe]].concat();
        let (mut random, mut narrowed) = (fastrand::Rng::with_seed(7), 0);
        for _ in 0..400_000 {
            let op = ops[random.usize(..ops.len())];
            let ty = if logical.contains(&op) && random.u8(..4) == 0 { Type::Bool } else { TYPES[random.usize(..4)] };
            let (types, result) = match op.signature() {
                Signature::Select => (vec![Type::Bool, ty, ty], ty),
                Signature::Compare(_) => (vec![ty; 2], Type::Bool),
                Signature::Convert(..) => (vec![ty], TYPES[random.usize(..4)]),
                _ => (vec![ty; if unary.contains(&op) { 1 } else { 2 }], ty),
            };
            let mut bits = [0; 4];
            let mut operand = |(place, &ty): (usize, &Type)| {
                let mut size = || i128::from(random.u64(..).unbounded_shr(random.u32(64 - ty.bits()..=64)));
                let (offset, width) = (size() - size(), size());
                let low = offset + [0, 0, i128::from(ty.sign_bit())][random.usize(..3)];
                bits[place] = [low, low + width, random.i128(low..=low + width)][random.usize(..3)] as u64 & ty.ones();
                Interval::new(ty, low, low + width)
            };
            let operands: Vec<_> = types.iter().enumerate().map(&mut operand).collect();
            let (found, value) =
                (Interval::of_result(op, result, &operands), op.evaluate(&Operands { ty: types[0], result, bits }));
            for (signed, number) in [(false, i128::from(value)), (true, result.signed(value).into())] {
                let (low, high) = found.ends(signed);
                assert!(
                    (low..=high).contains(&number),
                    "{op} of {operands:?} gave {found:?}, but {bits:?} give {value}"
                );
            }
            narrowed += usize::from(found != Interval::full(result));
        }
        assert!(narrowed > 200_000, "only {narrowed} results say anything");
    }
}
