//! Bytes read through a layout, as JSON and as text.

use std::fmt;

use lanecraft_spirv::Scalar;
use serde::{Serialize, Serializer};

use super::shape::Field;
use super::{Number, Shape};

/// In text, a list of more numbers than this shows only its ends.
const LONGEST_LIST: u64 = 1024;
const NUMBERS_AT_EACH_END: u64 = 16;

/// A value: `bytes` hold at least the extent of `shape`.
#[derive(Clone, Copy)]
pub(crate) struct Typed<'a> {
    pub shape: &'a Shape,
    pub bytes: &'a [u8],
}

impl<'a> Typed<'a> {
    /// An empty runtime array may start beyond the bytes.
    pub fn at(self, offset: u64, shape: &'a Shape) -> Self {
        Self { shape, bytes: self.bytes.get(offset as usize..).unwrap_or_default() }
    }

    fn field(self, field: &'a Field) -> (&'a str, Self) {
        (&field.name, self.at(field.offset, &field.shape))
    }
}

/// JSON has no NaN or infinity, so those are the strings `"NaN"`, `"inf"` and `"-inf"`, which read back.
impl Serialize for Typed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.shape {
            Shape::Number(scalar) => match Number::load(*scalar, self.bytes) {
                Number::Int(value) if *scalar == Scalar::Bool => serializer.serialize_bool(value != 0),
                Number::Int(value) => serializer.serialize_i128(value),
                Number::Float(value) if !value.is_finite() => serializer.collect_str(&value),
                Number::Float(value) if *scalar == Scalar::F64 => serializer.serialize_f64(value),
                Number::Float(value) => serializer.serialize_f32(value as f32),
            },
            Shape::List { element, stride, length } => {
                serializer.collect_seq((0..length.unwrap_or(0)).map(|index| self.at(index * stride, element)))
            }
            Shape::Record(fields) => serializer.collect_map(fields.iter().map(|field| self.field(field))),
        }
    }
}

impl fmt::Display for Typed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = |index: u64| if index == 0 { "" } else { ", " };
        match self.shape {
            Shape::Number(scalar) => match Number::load(*scalar, self.bytes) {
                Number::Float(value) if *scalar != Scalar::F64 => write!(f, "{:?}", value as f32),
                number => write!(f, "{number}"),
            },
            Shape::List { element, stride, length } => {
                let length = length.unwrap_or(0);
                let long = length > 2 && self.shape.numbers() > LONGEST_LIST;
                let kept = if long { NUMBERS_AT_EACH_END.div_ceil(element.numbers()) } else { length };
                let resume = (length - kept).max(kept);
                f.write_str("[")?;
                for index in (0..kept).chain(resume..length) {
                    if index == resume && resume > kept {
                        write!(f, ", ... {} more ...", resume - kept)?;
                    }
                    write!(f, "{}{}", separator(index), self.at(index * stride, element))?;
                }
                f.write_str("]")
            }
            Shape::Record(fields) => {
                f.write_str("{")?;
                for (index, (name, value)) in (0..).zip(fields.iter().map(|field| self.field(field))) {
                    write!(f, "{}{name}: {value}", separator(index))?;
                }
                f.write_str("}")
            }
        }
    }
}
