//! The operation table: each row names an operation, types it, evaluates it and says when it is undefined.

use std::fmt;

use crate::Type;

/// The operand and result types that an operation takes. `T` stands for one type throughout a signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    /// This many `T`s give a `T`.
    Same(Class, usize),
    /// Two `T`s give a `bool`.
    Compare(Class),
    /// A value of the first class gives one of the second.
    Convert(Class, Class),
    /// A `bool` and two `T`s give a `T`.
    Select,
    /// A float `T` and an `i32` give a `T`.
    Scale,
}

/// A set of types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// The integer types.
    Int,
    /// The integer types and `bool`.
    Bits,
    /// `i32`.
    Word,
    /// The float types.
    Float,
    /// `f16` and `f32`.
    Short,
    /// The integer and float types.
    Number,
    /// Every type.
    Any,
}

impl Class {
    fn contains(self, ty: Type) -> bool {
        match self {
            Self::Int => ty.is_integer(),
            Self::Bits => !ty.is_float(),
            Self::Word => ty == Type::I32,
            Self::Float => ty.is_float(),
            Self::Short => matches!(ty, Type::F16 | Type::F32),
            Self::Number => ty != Type::Bool,
            Self::Any => true,
        }
    }
}

/// An operation's operands, as bits, with the types by which to read them.
#[derive(Clone, Copy, Debug)]
pub struct Operands {
    /// The type of the first operand.
    pub ty: Type,
    /// The type of the result.
    pub result: Type,
    /// The operands, zero-extended. Unused places are ignored.
    pub bits: [u64; 4],
}

impl Operands {
    /// Two operands of the result's type.
    pub fn pair(ty: Type, left: u64, right: u64) -> Self {
        Self { ty, result: ty, bits: [left, right, 0, 0] }
    }

    #[inline]
    fn u(&self, index: usize) -> u64 {
        self.bits[index]
    }

    #[inline]
    fn s(&self, index: usize) -> i64 {
        self.ty.signed(self.bits[index])
    }

    #[inline]
    fn f(&self, index: usize) -> f64 {
        self.ty.decode(self.bits[index])
    }

    #[inline]
    fn width(&self) -> u64 {
        self.ty.bits().into()
    }

    #[inline]
    fn shift(&self) -> u64 {
        self.u(1) % self.width()
    }

    fn bytes_dot(&self) -> i64 {
        let [a, b] = [0, 1].map(|place| (self.u(place) as u32).to_le_bytes().map(|byte| byte as i8));
        a.into_iter().zip(b).map(|(a, b)| i64::from(a) * i64::from(b)).sum()
    }

    fn pair_dot(&self, half: u32) -> u32 {
        let product =
            |byte: u32| i16::from((self.u(0) >> (8 * byte)) as u8) * i16::from((self.u(1) >> (8 * byte)) as i8);
        (product(2 * half).saturating_add(product(2 * half + 1)) as u16).into()
    }

    fn half(&self, place: usize, half: u32) -> i64 {
        ((self.u(place) >> (16 * half)) as i16).into()
    }

    /// The divisor, or 1 where dividing would trap.
    fn signed_divisor(&self) -> i64 {
        if self.bad_signed_division() { 1 } else { self.s(1) }
    }

    fn bad_signed_division(&self) -> bool {
        self.u(1) == 0 || (self.u(0) == self.ty.sign_bit() && self.s(1) == -1)
    }

    fn bad_field(&self, offset: usize) -> bool {
        self.u(offset).saturating_add(self.u(offset + 1)) > self.width()
    }

    /// The low bits that the count at `index` asks for.
    fn field_mask(&self, index: usize) -> u64 {
        if self.u(index) >= self.width() { self.ty.ones() } else { (1 << self.u(index)) - 1 }
    }

    fn field(&self) -> u64 {
        (self.u(0) >> self.shift()) & self.field_mask(2)
    }

    fn signed_field(&self) -> u64 {
        let sign = self.field_mask(2) ^ (self.field_mask(2) >> 1);
        (self.field() ^ sign).wrapping_sub(sign)
    }

    fn inserted_field(&self) -> u64 {
        let offset = self.u(2) % self.width();
        let mask = self.field_mask(3) << offset;
        (self.u(0) & !mask) | ((self.u(1) << offset) & mask)
    }

    fn signed_limits(&self) -> (i64, i64) {
        (self.result.signed(self.result.sign_bit()), (self.result.ones() >> 1) as i64)
    }

    fn saturate(&self, number: i64) -> i64 {
        number.clamp(self.signed_limits().0, self.signed_limits().1)
    }

    /// Whether the operand, without its fraction, lies outside `low..high`.
    fn outside(&self, low: f64, high: f64) -> bool {
        !(low..high).contains(&self.f(0).trunc())
    }

    /// Half precision works in `f32` and rounds again, as hardware without half arithmetic does.
    #[inline]
    fn fma(&self) -> f64 {
        match self.ty {
            Type::F64 => self.f(0).mul_add(self.f(1), self.f(2)),
            _ => (self.f(0) as f32).mul_add(self.f(1) as f32, self.f(2) as f32).into(),
        }
    }

    /// A 64-bit integer must be rounded straight to the result's type, not by way of `f64`.
    fn rounded(&self, single: f32, double: f64) -> f64 {
        if self.result == Type::F64 { double } else { single.into() }
    }

    fn remainder(&self, whole: fn(f64) -> f64) -> f64 {
        let quotient = self.ty.decode(self.ty.encode(self.f(0) / self.f(1)));
        whole(quotient).mul_add(-self.f(1), self.f(0))
    }

    fn scaled(&self) -> f64 {
        let exponent = (self.u(1) as i32).clamp(-2200, 2200);
        let third = exponent / 3;
        self.f(0) * 2f64.powi(third) * 2f64.powi(third) * 2f64.powi(exponent - 2 * third)
    }
}

/// What a row may compute its result as.
trait Outcome {
    fn bits(self, ty: Type) -> u64;
}

impl Outcome for u64 {
    #[inline]
    fn bits(self, ty: Type) -> u64 {
        self & ty.ones()
    }
}

impl Outcome for i64 {
    #[inline]
    fn bits(self, ty: Type) -> u64 {
        self as u64 & ty.ones()
    }
}

impl Outcome for u32 {
    #[inline]
    fn bits(self, _: Type) -> u64 {
        self.into()
    }
}

impl Outcome for bool {
    #[inline]
    fn bits(self, _: Type) -> u64 {
        self.into()
    }
}

/// `f64` has over twice the precision of `f32`, so rounding its sum, product, quotient or root again is exact.
impl Outcome for f64 {
    #[inline]
    fn bits(self, ty: Type) -> u64 {
        ty.encode(self)
    }
}

fn min(a: f64, b: f64) -> f64 {
    if b < a { b } else { a }
}

fn max(a: f64, b: f64) -> f64 {
    if a < b { b } else { a }
}

fn min_number(a: f64, b: f64) -> f64 {
    if a.is_nan() { b } else { min(a, b) }
}

fn max_number(a: f64, b: f64) -> f64 {
    if a.is_nan() { b } else { max(a, b) }
}

fn floored_remainder(dividend: i64, divisor: i64) -> i64 {
    let remainder = dividend % divisor;
    if remainder != 0 && (remainder ^ divisor) < 0 { remainder + divisor } else { remainder }
}

fn smooth_step(low: f64, high: f64, x: f64) -> f64 {
    let t = min(max((x - low) / (high - low), 0.0), 1.0);
    t * t * (3.0 - 2.0 * t)
}

const COMMUTATIVE: u8 = 1;
const LIBRARY: u8 = 2;
const APPROXIMATE: u8 = 4 | LIBRARY;

macro_rules! operations {
    ($x:ident; $($(#[$doc:meta])* $op:ident: $signature:expr, [$($flag:ident)*] => $result:expr $(, undefined if $undefined:expr)?;)*) => {
        /// A pure function of scalars.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(missing_docs)]
        pub enum Op {
            $($(#[$doc])* $op,)*
        }

        impl Op {
            /// Every row of the table.
            pub const ALL: &[Self] = &[$(Self::$op,)*];

            /// The types that it takes and gives.
            pub fn signature(self) -> Signature {
                use {Class::*, Signature::*};
                match self {
                    $(Self::$op => $signature,)*
                }
            }

            fn flags(self) -> u8 {
                match self {
                    $(Self::$op => 0 $(| $flag)*,)*
                }
            }

            /// The result's bits. Where Vulkan leaves it undefined, this is the value that both engines give.
            #[inline]
            pub fn evaluate(self, $x: &Operands) -> u64 {
                match self {
                    $(Self::$op => Outcome::bits($result, $x.result),)*
                }
            }

            /// [`Op::evaluate`] for each of some lanes, with the choice of row outside the loop.
            #[inline(always)]
            pub fn evaluate_each(self, lanes: impl Iterator<Item = Operands>, results: &mut [u64]) {
                match self {
                    $(Self::$op => lanes.zip(results).for_each(|($x, bits)| *bits = Outcome::bits($result, $x.result)),)*
                }
            }

            /// [`Op::is_undefined`] for any of some lanes.
            #[inline]
            pub fn is_any_undefined(self, mut lanes: impl Iterator<Item = Operands>) -> bool {
                match self {
                    $(Self::$op => false $(|| lanes.any(|$x| $undefined))?,)*
                }
            }

            /// Whether Vulkan leaves the result undefined for these operands.
            pub fn is_undefined(self, $x: &Operands) -> bool {
                self.is_any_undefined(std::iter::once(*$x))
            }
        }
    };
}

operations! { x;
    IAdd: Same(Int, 2), [COMMUTATIVE] => x.u(0).wrapping_add(x.u(1));
    ISub: Same(Int, 2), [] => x.u(0).wrapping_sub(x.u(1));
    IMul: Same(Int, 2), [COMMUTATIVE] => x.u(0).wrapping_mul(x.u(1));
    UMulHigh: Same(Int, 2), [COMMUTATIVE] => ((u128::from(x.u(0)) * u128::from(x.u(1))) >> x.width()) as u64;
    SMulHigh: Same(Int, 2), [COMMUTATIVE] => ((i128::from(x.s(0)) * i128::from(x.s(1))) >> x.width()) as i64;
    UAddSat: Same(Int, 2), [COMMUTATIVE] => x.u(0).saturating_add(x.u(1)).min(x.ty.ones());
    SAddSat: Same(Int, 2), [COMMUTATIVE] => x.saturate(x.s(0).saturating_add(x.s(1)));
    /// A word is four signed bytes.
    BytesDot: Same(Word, 2), [COMMUTATIVE LIBRARY] => x.bytes_dot();
    /// In each half, the saturated sum of two unsigned bytes times two signed ones.
    PairsDot: Same(Word, 2), [] => x.pair_dot(1) << 16 | x.pair_dot(0);
    // A word is two signed halves: the sum of their products, and each one's high byte, sign-extended.
    HalvesDot: Same(Word, 2), [COMMUTATIVE] => x.half(0, 0) * x.half(1, 0) + x.half(0, 1) * x.half(1, 1);
    HighBytes: Same(Word, 1), [] => ((x.half(0, 1) >> 8) << 16) | ((x.half(0, 0) >> 8) & 0xffff);
    UDiv: Same(Int, 2), [] => x.u(0) / x.u(1).max(1), undefined if x.u(1) == 0;
    URem: Same(Int, 2), [] => x.u(0) % x.u(1).max(1), undefined if x.u(1) == 0;
    SDiv: Same(Int, 2), [] => x.s(0) / x.signed_divisor(), undefined if x.bad_signed_division();
    /// The remainder with the dividend's sign.
    SRem: Same(Int, 2), [] => x.s(0) % x.signed_divisor(), undefined if x.bad_signed_division();
    /// The remainder with the divisor's sign.
    SMod: Same(Int, 2), [LIBRARY] => floored_remainder(x.s(0), x.signed_divisor()), undefined if x.bad_signed_division();
    SAbs: Same(Int, 1), [] => x.s(0).wrapping_abs();
    UMin: Same(Int, 2), [COMMUTATIVE] => x.u(0).min(x.u(1));
    UMax: Same(Int, 2), [COMMUTATIVE] => x.u(0).max(x.u(1));
    SMin: Same(Int, 2), [COMMUTATIVE] => x.s(0).min(x.s(1));
    SMax: Same(Int, 2), [COMMUTATIVE] => x.s(0).max(x.s(1));
    UClamp: Same(Int, 3), [LIBRARY] => x.u(0).max(x.u(1)).min(x.u(2)), undefined if x.u(1) > x.u(2);
    SClamp: Same(Int, 3), [LIBRARY] => x.s(0).max(x.s(1)).min(x.s(2)), undefined if x.s(1) > x.s(2);

    And: Same(Bits, 2), [COMMUTATIVE] => x.u(0) & x.u(1);
    Or: Same(Bits, 2), [COMMUTATIVE] => x.u(0) | x.u(1);
    Xor: Same(Bits, 2), [COMMUTATIVE] => x.u(0) ^ x.u(1);
    Shl: Same(Int, 2), [] => x.u(0) << x.shift(), undefined if x.u(1) >= x.width();
    LShr: Same(Int, 2), [] => x.u(0) >> x.shift(), undefined if x.u(1) >= x.width();
    AShr: Same(Int, 2), [] => x.s(0) >> x.shift(), undefined if x.u(1) >= x.width();
    BitCount: Same(Int, 1), [] => x.u(0).count_ones();
    BitReverse: Same(Int, 1), [] => x.u(0).reverse_bits() >> (64 - x.width());
    LeadingZeros: Same(Int, 1), [] => x.u(0).leading_zeros() - (64 - x.ty.bits());
    TrailingZeros: Same(Int, 1), [] => x.u(0).trailing_zeros().min(x.ty.bits());
    /// Takes a base, an offset and a count.
    UExtract: Same(Int, 3), [LIBRARY] => x.field(), undefined if x.bad_field(1);
    SExtract: Same(Int, 3), [LIBRARY] => x.signed_field(), undefined if x.bad_field(1);
    /// Takes a base, the bits to insert, an offset and a count.
    Insert: Same(Int, 4), [LIBRARY] => x.inserted_field(), undefined if x.bad_field(2);

    Eq: Compare(Bits), [COMMUTATIVE] => x.u(0) == x.u(1);
    Ne: Compare(Bits), [COMMUTATIVE] => x.u(0) != x.u(1);
    ULt: Compare(Int), [] => x.u(0) < x.u(1);
    ULe: Compare(Int), [] => x.u(0) <= x.u(1);
    SLt: Compare(Int), [] => x.s(0) < x.s(1);
    SLe: Compare(Int), [] => x.s(0) <= x.s(1);
    /// False if either is NaN, as `FLt` and `FLe` are.
    FEq: Compare(Float), [COMMUTATIVE] => x.f(0) == x.f(1);
    FLt: Compare(Float), [] => x.f(0) < x.f(1);
    FLe: Compare(Float), [] => x.f(0) <= x.f(1);
    /// Marks where a promoted variable is read, for the checker.
    Copy: Same(Any, 1), [] => x.u(0);
    Select: Select, [] => if x.u(0) != 0 { x.u(1) } else { x.u(2) };

    FAdd: Same(Float, 2), [COMMUTATIVE] => x.f(0) + x.f(1);
    FSub: Same(Float, 2), [] => x.f(0) - x.f(1);
    FMul: Same(Float, 2), [COMMUTATIVE] => x.f(0) * x.f(1);
    FDiv: Same(Float, 2), [] => x.f(0) / x.f(1);
    Fma: Same(Float, 3), [] => x.fma();
    FNeg: Same(Float, 1), [] => x.u(0) ^ x.ty.sign_bit();
    FAbs: Same(Float, 1), [] => x.u(0) & !x.ty.sign_bit();
    /// The first operand unless the second is less; `FMax` mirrors it.
    FMin: Same(Float, 2), [] => min(x.f(0), x.f(1));
    FMax: Same(Float, 2), [] => max(x.f(0), x.f(1));
    /// As `FMin`, but a number wins over a NaN.
    NMin: Same(Float, 2), [] => min_number(x.f(0), x.f(1));
    NMax: Same(Float, 2), [] => max_number(x.f(0), x.f(1));
    Floor: Same(Float, 1), [] => x.f(0).floor();
    Ceil: Same(Float, 1), [] => x.f(0).ceil();
    Trunc: Same(Float, 1), [] => x.f(0).trunc();
    RoundEven: Same(Float, 1), [] => x.f(0).round_ties_even();
    Sqrt: Same(Float, 1), [] => x.f(0).sqrt(), undefined if x.f(0) < 0.0;
    /// Clamps NaN to the lower bound, as GPUs do.
    FClamp: Same(Float, 3), [LIBRARY] => min(x.f(2), max(x.f(1), x.f(0))), undefined if x.f(1) > x.f(2);
    NClamp: Same(Float, 3), [LIBRARY] => min_number(max_number(x.f(0), x.f(1)), x.f(2)), undefined if x.f(1) > x.f(2);

    FRem: Same(Float, 2), [APPROXIMATE] => x.remainder(f64::trunc), undefined if x.f(1) == 0.0;
    FMod: Same(Float, 2), [APPROXIMATE] => x.remainder(f64::floor), undefined if x.f(1) == 0.0;
    InverseSqrt: Same(Float, 1), [APPROXIMATE] => x.f(0).sqrt().recip(), undefined if x.f(0) <= 0.0;
    SmoothStep: Same(Float, 3), [APPROXIMATE] => smooth_step(x.f(0), x.f(1), x.f(2)), undefined if x.f(0) >= x.f(1);
    Ldexp: Scale, [APPROXIMATE] => x.scaled(), undefined if i64::from(x.u(1) as i32) > x.ty.exponent_bias() + 1;
    Exp: Same(Short, 1), [APPROXIMATE] => x.f(0).exp();
    Exp2: Same(Short, 1), [APPROXIMATE] => x.f(0).exp2();
    Log: Same(Short, 1), [APPROXIMATE] => x.f(0).ln(), undefined if x.f(0) <= 0.0;
    Log2: Same(Short, 1), [APPROXIMATE] => x.f(0).log2(), undefined if x.f(0) <= 0.0;
    Pow: Same(Short, 2), [APPROXIMATE] => x.f(0).powf(x.f(1)), undefined if x.f(0) < 0.0 || (x.f(0) == 0.0 && x.f(1) <= 0.0);
    Sin: Same(Short, 1), [APPROXIMATE] => x.f(0).sin();
    Cos: Same(Short, 1), [APPROXIMATE] => x.f(0).cos();
    Tan: Same(Short, 1), [APPROXIMATE] => x.f(0).tan();
    Asin: Same(Short, 1), [APPROXIMATE] => x.f(0).asin(), undefined if x.f(0).abs() > 1.0;
    Acos: Same(Short, 1), [APPROXIMATE] => x.f(0).acos(), undefined if x.f(0).abs() > 1.0;
    Atan: Same(Short, 1), [APPROXIMATE] => x.f(0).atan();
    Atan2: Same(Short, 2), [APPROXIMATE] => x.f(0).atan2(x.f(1)), undefined if x.f(0) == 0.0 && x.f(1) == 0.0;
    Sinh: Same(Short, 1), [APPROXIMATE] => x.f(0).sinh();
    Cosh: Same(Short, 1), [APPROXIMATE] => x.f(0).cosh();
    Tanh: Same(Short, 1), [APPROXIMATE] => x.f(0).tanh();
    Asinh: Same(Short, 1), [APPROXIMATE] => x.f(0).asinh();
    Acosh: Same(Short, 1), [APPROXIMATE] => x.f(0).acosh(), undefined if x.f(0) < 1.0;
    Atanh: Same(Short, 1), [APPROXIMATE] => x.f(0).atanh(), undefined if x.f(0).abs() >= 1.0;

    /// Zero-extends or truncates.
    UResize: Convert(Bits, Int), [] => x.u(0);
    /// Sign-extends or truncates.
    SResize: Convert(Int, Int), [] => x.s(0);
    FResize: Convert(Float, Float), [] => x.f(0);
    UToF: Convert(Int, Float), [] => x.rounded(x.u(0) as f32, x.u(0) as f64);
    SToF: Convert(Int, Float), [] => x.rounded(x.s(0) as f32, x.s(0) as f64);
    /// Saturates, and gives zero for NaN, as GPUs do.
    FToU: Convert(Float, Int), [] => (x.f(0) as u64).min(x.result.ones()), undefined if x.outside(0.0, 2.0 * x.result.sign_bit() as f64);
    FToS: Convert(Float, Int), [] => x.saturate(x.f(0) as i64), undefined if x.outside(-(x.result.sign_bit() as f64), x.result.sign_bit() as f64);
    /// Between two types of one width.
    Bitcast: Convert(Number, Number), [] => x.u(0);
}

impl Op {
    /// Whether its first two operands may be swapped.
    pub fn is_commutative(self) -> bool {
        self.flags() & COMMUTATIVE != 0
    }

    /// Whether lowering expands it into other rows, so that engines need not implement it.
    pub fn is_library(self) -> bool {
        self.flags() & LIBRARY != 0
    }

    /// Whether its expansion may differ from [`Op::evaluate`], within Vulkan's tolerance.
    pub fn is_approximate(self) -> bool {
        self.flags() & APPROXIMATE == APPROXIMATE
    }

    /// Whether it takes operands of these types and gives that result.
    pub fn accepts(self, operands: &[Type], result: Type) -> bool {
        match (self.signature(), operands) {
            (Signature::Same(class, count), _) => {
                operands.len() == count && class.contains(result) && operands.iter().all(|&ty| ty == result)
            }
            (Signature::Compare(class), &[left, right]) => {
                class.contains(left) && left == right && result == Type::Bool
            }
            (Signature::Convert(from, to), &[ty]) => {
                from.contains(ty) && to.contains(result) && (self != Self::Bitcast || ty.bits() == result.bits())
            }
            (Signature::Select, _) => operands == [Type::Bool, result, result],
            (Signature::Scale, _) => result.is_float() && operands == [result, Type::I32],
            _ => false,
        }
    }

    /// The operand that leaves the other unchanged, for the operations by which subgroups combine values.
    pub fn identity(self, ty: Type) -> Option<u64> {
        Some(match self {
            Self::IAdd | Self::FAdd | Self::Or | Self::Xor | Self::UMax => 0,
            Self::IMul => 1,
            Self::FMul => ty.encode(1.0),
            Self::And | Self::UMin => ty.ones(),
            Self::SMin => ty.ones() >> 1,
            Self::SMax => ty.sign_bit(),
            Self::NMin => ty.encode(f64::INFINITY),
            Self::NMax => ty.encode(f64::NEG_INFINITY),
            _ => return None,
        })
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
