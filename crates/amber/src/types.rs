//! Numbers, and the types of a buffer's elements.

use std::fmt;

use crate::keywords::Keyword;
use crate::{Encoding, Scalar};

/// A number as it was written. The type of the buffer decides its bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// Decimal or hexadecimal digits, within 64 bits either side of zero.
    Int(i128),
    /// A number with a point or an exponent, `inf` or `nan`.
    Float(f64),
}

impl Number {
    pub(crate) fn parse(word: &str) -> Option<Self> {
        let (sign, digits) = word.strip_prefix('-').map_or((1, word), |digits| (-1, digits));
        let magnitude = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
            Some(hex) => u64::from_str_radix(hex, 16),
            None => digits.parse(),
        };
        magnitude.map(|it| Self::Int(sign * i128::from(it))).ok().or_else(|| word.parse().ok().map(Self::Float))
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) if value.is_nan() => f.write_str("nan"),
            // Amber knows a float by its point.
            Self::Float(value) => match format!("{value:?}") {
                text if text.contains('.') => f.write_str(&text),
                text => f.write_str(&text.replace('e', ".0e")),
            },
        }
    }
}

/// The type of a buffer's elements, or of a structure's member.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataType {
    /// The type without its `[]`.
    pub element: Element,
    /// Whether it ends in `[]`, which pads it as an element of an array.
    pub array: bool,
}

/// A type that is not an array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Element {
    /// A scalar, `vecN<t>` or `matCxR<t>`.
    Numbers {
        /// The type of each number.
        scalar: Scalar,
        /// 1 unless it is a matrix.
        columns: u8,
        /// 1 for a scalar.
        rows: u8,
    },
    /// A texel.
    Format(Format),
    /// The [`Struct`](crate::Struct) of this name.
    Struct(String),
}

/// A Vulkan format such as `R32G32_SFLOAT` or `A2B10G10R10_UNORM_PACK32`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Format {
    /// Its name, without `VK_FORMAT_`.
    pub name: String,
    /// In the order of the name: that of memory, or from the highest bits down if it is packed.
    pub components: Vec<Component>,
    /// The width of the one integer that holds all components, if it is packed.
    pub packed_bits: Option<u8>,
}

/// One part of a [`Format`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Component {
    /// One of `RGBADSX`, or `E` for a shared exponent.
    pub channel: char,
    /// Its width.
    pub bits: u8,
    /// What its bits mean.
    pub encoding: Encoding,
}

impl From<Scalar> for DataType {
    fn from(scalar: Scalar) -> Self {
        Self { element: Element::Numbers { scalar, columns: 1, rows: 1 }, array: false }
    }
}

impl Element {
    /// Reads any type but a structure.
    pub(crate) fn parse(word: &str) -> Option<Self> {
        let Some((shape, inner)) = word.strip_suffix('>').and_then(|word| word.split_once('<')) else {
            let scalar = Scalar::from_word(word).map(|scalar| DataType::from(scalar).element);
            return scalar.or_else(|| Format::parse(word).map(Self::Format));
        };
        let (columns, rows) = match *shape.as_bytes() {
            [b'v', b'e', b'c', rows @ b'2'..=b'4'] => (b'1', rows),
            [b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => (columns, rows),
            _ => return None,
        };
        Some(Self::Numbers { scalar: Scalar::from_word(inner)?, columns: columns - b'0', rows: rows - b'0' })
    }
}

impl Format {
    /// Reads a name without `VK_FORMAT_`.
    pub fn parse(name: &str) -> Option<Self> {
        let (body, packed_bits) = match name.split_once("_PACK") {
            Some((body, bits)) => (body, Some(bits.parse().ok()?)),
            None => (name, None),
        };
        // An encoding holds for all the channels since the last one, as in `D24_UNORM_S8_UINT`.
        let (mut components, mut pending) = (Vec::new(), Vec::new());
        for part in body.split('_') {
            match Encoding::from_word(part) {
                Some(_) if pending.is_empty() => return None,
                Some(encoding) => {
                    components.extend(pending.drain(..).map(|(channel, bits)| Component { channel, bits, encoding }));
                }
                None => pending.extend(channels(part)?),
            }
        }
        let total: u32 = components.iter().map(|component| u32::from(component.bits)).sum();
        let whole = |it: &Component| match it.encoding {
            Encoding::Sfloat => [16, 32, 64].contains(&it.bits),
            Encoding::Ufloat => false,
            _ => [8, 16, 24, 32, 64].contains(&it.bits),
        };
        let sound = match packed_bits {
            Some(bits) => [8, 16, 32].contains(&bits) && total == u32::from(bits),
            None => components.iter().all(whole),
        };
        (sound && pending.is_empty() && components.len() <= 4).then(|| Self {
            name: name.to_owned(),
            components,
            packed_bits,
        })
    }
}

/// Splits `R10G11` into its letters and widths.
fn channels(mut part: &str) -> Option<Vec<(char, u8)>> {
    let mut channels = Vec::new();
    while channels.is_empty() || !part.is_empty() {
        let channel = part.chars().next().filter(|&letter| "RGBADSXE".contains(letter))?;
        let rest = part[1..].trim_start_matches(|digit: char| digit.is_ascii_digit());
        channels.push((channel, part[1..part.len() - rest.len()].parse().ok().filter(|&bits| bits > 0)?));
        part = rest;
    }
    Some(channels)
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.element {
            Element::Numbers { scalar, columns: 1, rows: 1 } => write!(f, "{scalar}"),
            Element::Numbers { scalar, columns: 1, rows } => write!(f, "vec{rows}<{scalar}>"),
            Element::Numbers { scalar, columns, rows } => write!(f, "mat{columns}x{rows}<{scalar}>"),
            Element::Format(Format { name, .. }) | Element::Struct(name) => f.write_str(name),
        }?;
        f.write_str(if self.array { "[]" } else { "" })
    }
}
