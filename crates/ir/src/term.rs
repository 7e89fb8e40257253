//! Values with operators, so that code which builds arithmetic reads like that arithmetic.

use std::ops;

use crate::{Builder, Kind, Op, Type, Value};

/// A value and its builder. Each operator appends the statement that suits the value's type.
#[derive(Clone, Copy, Debug)]
pub struct Term<'b> {
    pub(crate) builder: &'b Builder,
    /// The value.
    pub value: Value,
}

/// A term, or a number that takes the type of the term beside it.
pub trait Operand: Copy {
    /// The operand as a value, of `other`'s type if it has none of its own.
    fn beside(self, other: Term<'_>) -> Value;
}

impl Operand for Term<'_> {
    fn beside(self, _: Term<'_>) -> Value {
        self.value
    }
}

impl Operand for f64 {
    fn beside(self, other: Term<'_>) -> Value {
        other.builder.constant(other.ty(), other.ty().encode(self)).value
    }
}

impl Operand for i64 {
    fn beside(self, other: Term<'_>) -> Value {
        other.builder.constant(other.ty(), self as u64).value
    }
}

impl<'b> Term<'b> {
    /// Its builder.
    pub fn builder(self) -> &'b Builder {
        self.builder
    }

    /// Its type.
    pub fn ty(self) -> Type {
        self.builder.ty(self.value)
    }

    /// Its bits, if it is a constant.
    pub fn constant(self) -> Option<u64> {
        self.builder.bits(self.value)
    }

    /// A constant of the same type.
    pub fn like(self, number: impl Operand) -> Self {
        self.builder.term(number.beside(self))
    }

    /// Applies an operation of one operand.
    pub fn unary(self, op: Op) -> Self {
        self.builder.apply(op, &[self.value])
    }

    /// Applies an operation of two operands.
    pub fn binary(self, op: Op, other: impl Operand) -> Self {
        self.builder.apply(op, &[self.value, other.beside(self)])
    }

    /// Applies a conversion. Converting to its own type appends nothing.
    pub fn convert(self, op: Op, ty: Type) -> Self {
        let unchanged = self.ty() == ty && matches!(op, Op::UResize | Op::SResize | Op::FResize | Op::Bitcast);
        if unchanged { self } else { self.builder.compute(op, &[self.value], ty) }
    }

    /// The same bits as another type.
    pub fn cast(self, ty: Type) -> Self {
        self.convert(Op::Bitcast, ty)
    }

    /// A float's bits as an integer.
    pub fn to_bits(self) -> Self {
        self.cast(self.ty().as_integer())
    }

    /// `self * factor + addend`, rounded once.
    pub fn mul_add(self, factor: impl Operand, addend: impl Operand) -> Self {
        self.builder.apply(Op::Fma, &[self.value, factor.beside(self), addend.beside(self)])
    }

    /// A float's magnitude.
    pub fn abs(self) -> Self {
        self.unary(Op::FAbs)
    }

    /// The nearest float from `low` to `high`, and `low` for NaN.
    pub fn clamp(self, low: f64, high: f64) -> Self {
        self.builder.apply(Op::FClamp, &[self.value, low.beside(self), high.beside(self)])
    }

    /// A float's square root.
    pub fn sqrt(self) -> Self {
        self.unary(Op::Sqrt)
    }

    /// This float, negated if `other` has its sign bit set.
    pub fn times_sign_of(self, other: Self) -> Self {
        (self.to_bits() ^ (other.to_bits() & self.ty().sign_bit() as i64)).cast(self.ty())
    }

    /// Compares floats, or the bits of other types.
    pub fn equals(self, other: impl Operand) -> Self {
        self.binary(self.pick(Op::FEq, Op::Eq), other)
    }

    /// Compares floats, or unsigned integers.
    pub fn below(self, other: impl Operand) -> Self {
        self.binary(self.pick(Op::FLt, Op::ULt), other)
    }

    /// Compares floats, or unsigned integers.
    pub fn above(self, other: impl Operand) -> Self {
        self.like(other).below(self)
    }

    /// Whether a float is NaN.
    pub fn is_nan(self) -> Self {
        !self.equals(self)
    }

    /// An integer with this many of its low bits set.
    pub fn low_bits(self) -> Self {
        self.below(i64::from(self.ty().bits())).select((self.like(1) << self) - 1, -1)
    }

    /// Whether a signed integer is below zero.
    pub fn is_negative(self) -> Self {
        self.binary(Op::SLt, 0)
    }

    /// `then` where this `bool` is true, and `otherwise` elsewhere.
    pub fn select(self, then: Self, otherwise: impl Operand) -> Self {
        self.builder.apply(Op::Select, &[self.value, then.value, otherwise.beside(then)])
    }

    /// What `then` builds where this `bool` is true, and what `otherwise` builds elsewhere.
    pub fn branch(self, then: impl FnOnce() -> Vec<Self>, otherwise: impl FnOnce() -> Vec<Self>) -> Vec<Self> {
        let (builder, values) = (self.builder, |terms: Vec<Self>| terms.iter().map(|term| term.value).collect());
        let arms = [builder.region(|| values(then())), builder.region(|| values(otherwise()))];
        let types: Vec<_> = arms[0].outputs.iter().map(|&output| builder.ty(output)).collect();
        builder.terms(Kind::If(arms.into()), &[self.value], types)
    }

    /// `replacement` where `condition` is true, and this value elsewhere.
    pub fn unless(self, condition: Self, replacement: impl Operand) -> Self {
        condition.select(self.like(replacement), self)
    }

    /// The next float towards zero where `overshot` is true, and this one elsewhere.
    pub fn step_towards_zero(self, overshot: Self) -> Self {
        let bits = self.to_bits();
        (bits - overshot.convert(Op::UResize, bits.ty())).cast(self.ty())
    }

    fn pick(self, float: Op, integer: Op) -> Op {
        if self.ty().is_float() { float } else { integer }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $float:ident $integer:ident;)*) => {$(
        impl<T: Operand> ops::$trait<T> for Term<'_> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(self.pick(Op::$float, Op::$integer), other)
            }
        }
    )*};
}

operators! {
    Add add FAdd IAdd;
    Sub sub FSub ISub;
    Mul mul FMul IMul;
    Div div FDiv UDiv;
    Rem rem FRem URem;
    BitAnd bitand And And;
    BitOr bitor Or Or;
    BitXor bitxor Xor Xor;
    Shl shl Shl Shl;
    Shr shr LShr LShr;
}

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        if self.ty().is_float() { self.unary(Op::FNeg) } else { self.like(0).binary(Op::ISub, self) }
    }
}

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.binary(Op::Xor, -1)
    }
}
