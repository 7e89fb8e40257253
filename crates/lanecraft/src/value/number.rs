//! One number, and the one rule for converting it: nothing may change beyond float rounding.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use half::f16;
use lanecraft_spirv::Scalar;

use super::ValueError;

/// A Rust type that shaders have too.
pub trait Element: bytemuck::Pod {
    /// The shader's type.
    const SCALAR: Scalar;
}

macro_rules! elements {
    ($($rust:ty: $scalar:ident),*) => {
        $(impl Element for $rust { const SCALAR: Scalar = Scalar::$scalar; })*
    };
}
elements!(i8: I8, i16: I16, i32: I32, i64: I64, u8: U8, u16: U16, u32: U32, u64: U64, f16: F16, f32: F32, f64: F64);

/// Holds a value of any scalar type exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Int(i128),
    Float(f64),
}

impl Number {
    /// Reads a `scalar` from the start of `bytes`, in little-endian order.
    #[inline]
    pub fn load(scalar: Scalar, bytes: &[u8]) -> Self {
        // Copies of a fixed size are single instructions.
        let bits = match scalar.size() {
            1 => bytes[0].into(),
            2 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
            4 => u32::from_le(bytemuck::pod_read_unaligned(&bytes[..4])).into(),
            _ => u64::from_le(bytemuck::pod_read_unaligned(&bytes[..8])),
        };
        let unused = 64 - 8 * scalar.size();
        match scalar {
            Scalar::F16 => Self::Float(f16::from_bits(bits as u16).into()),
            Scalar::F32 => Self::Float(f32::from_bits(bits as u32).into()),
            Scalar::F64 => Self::Float(f64::from_bits(bits)),
            Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => {
                Self::Int(((bits << unused) as i64 >> unused).into())
            }
            _ => Self::Int(bits.into()),
        }
    }

    /// Its bits as a `scalar`, zero-extended.
    #[inline]
    pub fn to_bits(self, scalar: Scalar) -> Result<u64, ValueError> {
        let bits = match integers(scalar) {
            Some(range) => {
                self.whole().filter(|it| range.contains(it)).map(|it| it as u64 & u64::MAX >> (64 - 8 * scalar.size()))
            }
            None => rounded(self.approximate(), scalar),
        };
        bits.ok_or_else(|| ValueError::Unrepresentable { value: self.to_string(), to: scalar })
    }

    /// Writes it as a `scalar` at the start of `bytes`, in little-endian order.
    #[inline]
    pub fn store(self, scalar: Scalar, bytes: &mut [u8]) -> Result<(), ValueError> {
        let bits = self.to_bits(scalar)?.to_le_bytes();
        match scalar.size() {
            1 => bytes[0] = bits[0],
            2 => bytes[..2].copy_from_slice(&bits[..2]),
            4 => bytes[..4].copy_from_slice(&bits[..4]),
            _ => bytes[..8].copy_from_slice(&bits),
        }
        Ok(())
    }

    pub fn approximate(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    fn whole(self) -> Option<i128> {
        match self {
            Self::Int(value) => Some(value),
            Self::Float(value) => (value.fract() == 0.0).then_some(value as i128),
        }
    }
}

/// Converts adjacent numbers. `first` is the index of the first of them, for errors.
pub(crate) fn convert(
    from: Scalar,
    source: &[u8],
    to: Scalar,
    target: &mut [u8],
    first: u64,
) -> Result<(), ValueError> {
    if from == to {
        target.copy_from_slice(source);
        return Ok(());
    }
    let pairs = source.chunks_exact(from.size() as usize).zip(target.chunks_exact_mut(to.size() as usize));
    for (index, (bytes, place)) in (first..).zip(pairs) {
        let number = Number::load(from, bytes);
        number.store(to, place).map_err(|_| ValueError::Conversion { from, to, index, value: number.to_string() })?;
    }
    Ok(())
}

/// `None` if a finite value would become infinite.
fn rounded(value: f64, scalar: Scalar) -> Option<u64> {
    let (bits, finite) = match scalar {
        Scalar::F16 => (f16::from_f64(value).to_bits().into(), f16::from_f64(value).is_finite()),
        Scalar::F32 => ((value as f32).to_bits().into(), (value as f32).is_finite()),
        _ => (value.to_bits(), true),
    };
    (finite || !value.is_finite()).then_some(bits)
}

/// The values of a type that is not a float.
pub(super) fn integers(scalar: Scalar) -> Option<RangeInclusive<i128>> {
    let count = 1 << (8 * scalar.size());
    match scalar {
        Scalar::F16 | Scalar::F32 | Scalar::F64 => None,
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => Some(-count / 2..=count / 2 - 1),
        Scalar::Bool => Some(0..=1),
        _ => Some(0..=count - 1),
    }
}

/// NumPy's word for the kind of number, whose first letter is also its code in a `.npy` header.
pub(super) fn family(scalar: Scalar) -> &'static str {
    integers(scalar).map_or("float", |range| if *range.start() < 0 { "int" } else { "uint" })
}

/// A type by its names in NumPy and in GLSL, such as `float64 (double)`.
pub(crate) fn type_name(scalar: Scalar) -> String {
    if scalar == Scalar::Bool {
        scalar.to_string()
    } else {
        format!("{}{} ({scalar})", family(scalar), 8 * scalar.size())
    }
}

/// Decimal, `0x` hexadecimal, `true`, `false`, `nan` or `inf`.
impl FromStr for Number {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let truth = || text.parse::<bool>().ok().map(i128::from);
        let hexadecimal = || i128::from_str_radix(text.strip_prefix("0x")?, 16).ok();
        // Rust reads 1e999 as infinity.
        let float =
            || text.parse::<f64>().ok().filter(|it| it.is_finite() || !text.contains(|c: char| c.is_ascii_digit()));
        let number =
            text.parse().ok().or_else(truth).or_else(hexadecimal).map(Self::Int).or_else(|| float().map(Self::Float));
        number.ok_or_else(|| ValueError::Expected { expected: "a number", found: format!("`{text}`") })
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}
