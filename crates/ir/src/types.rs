//! The scalar types, and how their values are held in 64 bits.

use std::fmt;

use half::f16;

/// The type of a value. Integers have no sign: operations say how they read them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
#[allow(missing_docs)]
pub enum Type {
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
}

impl Type {
    /// Every type.
    pub const ALL: [Self; 8] = [Self::Bool, Self::I8, Self::I16, Self::I32, Self::I64, Self::F16, Self::F32, Self::F64];

    /// The integer type of this many bits.
    pub fn integer(bits: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|ty| ty.is_integer() && ty.bits() == bits)
    }

    /// The float type of this many bits.
    pub fn float(bits: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|ty| ty.is_float() && ty.bits() == bits)
    }

    /// How many bits a value has.
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
        }
    }

    /// How many bytes a value takes in memory.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The value with every bit set.
    #[inline]
    pub const fn ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The value with only the top bit set.
    #[inline]
    pub const fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// Whether this is one of the four integer types.
    pub const fn is_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether this is one of the three float types.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// The integer type of a float's width; any other type is itself.
    pub const fn as_integer(self) -> Self {
        match self {
            Self::F16 => Self::I16,
            Self::F32 => Self::I32,
            Self::F64 => Self::I64,
            other => other,
        }
    }

    /// How many bits of a float's significand are stored.
    #[inline]
    pub const fn fraction_bits(self) -> u32 {
        match self {
            Self::F16 => 10,
            Self::F32 => 23,
            _ => 52,
        }
    }

    /// The bias of a float's exponent, which is also its largest exponent.
    pub const fn exponent_bias(self) -> i64 {
        match self {
            Self::F16 => 15,
            Self::F32 => 127,
            _ => 1023,
        }
    }

    /// Reads `bits` as a signed integer of this type.
    #[inline]
    pub const fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        ((bits << unused) as i64) >> unused
    }

    /// Reads `bits` as a float of this type.
    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f16::from_bits(bits as u16).to_f64(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of the nearest float of this type, ties to even.
    #[inline]
    pub fn encode(self, number: f64) -> u64 {
        match self {
            Self::F16 => f16::from_f32(narrow_to_odd(number)).to_bits().into(),
            Self::F32 => (number as f32).to_bits().into(),
            _ => number.to_bits(),
        }
    }
}

/// Rounds an inexact number to the neighbour whose last bit is set, so that rounding it again to a narrower
/// type equals rounding once (Boldo and Melquiond, "When double rounding is odd").
fn narrow_to_odd(number: f64) -> f32 {
    let nearest = number as f32;
    if f64::from(nearest) == number || number.is_nan() {
        return nearest;
    }
    let overshot = f64::from(nearest).abs() > number.abs();
    f32::from_bits((nearest.to_bits() - u32::from(overshot)) | 1)
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            _ => write!(f, "{}{}", if self.is_float() { 'f' } else { 'i' }, self.bits()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_double_just_above_a_tie_rounds_up_to_half_precision() {
        let tie = 1.0 + 2f64.powi(-11);
        assert_eq!(Type::F16.encode(tie), 0x3c00);
        assert_eq!(Type::F16.encode(tie + 2f64.powi(-50)), 0x3c01);
        assert_eq!(Type::F16.encode(1e300), 0x7c00);
    }
}
