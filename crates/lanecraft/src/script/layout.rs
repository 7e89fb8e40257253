//! Where the numbers of a script's buffer lie, by the std140 and std430 rules, and what their bits are.

use std::cmp::Ordering;
use std::fmt;

use half::f16;
use lanecraft_amber::{
    Component, DataType, Element, Encoding, Format, Member, Number, Packing, Scalar, Script, Struct,
};

/// Nested structures multiply, so a few lines could describe more numbers than memory holds.
const MAX_FIELDS: usize = 1 << 16;
const MAX_NESTING: usize = 64;

/// Why a type has no layout, or a number no bits.
#[derive(Debug, thiserror::Error)]
pub(super) enum LayoutError {
    #[error("structure `{0}` nests over {MAX_NESTING} deep or holds over {MAX_FIELDS} numbers")]
    TooLarge(String),
    #[error("member `{member}` has OFFSET {offset}, but the members before it end at byte {end}")]
    Overlap { member: String, offset: u64, end: u64 },
    #[error("`{name}` has a stride of {stride}, but takes {size} bytes")]
    Stride { name: String, stride: u64, size: u64 },
    #[error("{0} is not a whole number, and the type holds integers")]
    Fraction(Number),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Signed,
    Unsigned,
    Float,
}

/// One number within an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Field {
    pub offset: u64,
    pub bytes: u8,
    pub class: Class,
}

/// The value of a field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Value {
    Int(i128),
    /// An f16 or an f32.
    Single(f32),
    Double(f64),
}

/// One element of a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Layout {
    /// In order of offset; never empty.
    pub fields: Vec<Field>,
    /// With the padding that follows it.
    pub stride: u64,
    /// Up to where the next member of a structure may start.
    size: u64,
    alignment: u64,
}

impl Layout {
    pub fn new(script: &Script, data_type: &DataType, packing: Packing) -> Result<Self, LayoutError> {
        Rules { script, packing }.of(data_type, None, 0)
    }

    /// The fields of one element after another, without end.
    pub fn repeated(&self, first_element: u64) -> impl Iterator<Item = Field> {
        (first_element..).flat_map(move |index| self.fields.iter().map(move |field| field.moved(index * self.stride)))
    }

    /// Fields side by side, aligned as a vector of them is.
    fn vector(fields: impl Iterator<Item = Field>) -> Self {
        let mut size = 0;
        let place = |field: Field| {
            size += u64::from(field.bytes);
            field.moved(size - u64::from(field.bytes))
        };
        let fields: Vec<_> = fields.map(place).collect();
        let stride = if fields.len() == 3 { size + u64::from(fields[2].bytes) } else { size };
        Self { fields, stride, size, alignment: stride }
    }

    fn with_stride(self, stride: Option<u32>, name: &str) -> Result<Self, LayoutError> {
        let stride = stride.map_or(self.stride, u64::from);
        let size = self.fields.last().map_or(0, |field| field.end());
        if stride < size {
            return Err(LayoutError::Stride { name: name.to_owned(), stride, size });
        }
        Ok(Self { stride, size: stride, ..self })
    }
}

struct Rules<'a> {
    script: &'a Script,
    packing: Packing,
}

impl Rules<'_> {
    fn of(&self, data_type: &DataType, member: Option<&Member>, depth: usize) -> Result<Layout, LayoutError> {
        let name = member.map_or("", |member| &member.name);
        let layout = match &data_type.element {
            &Element::Numbers { scalar, columns, rows } => {
                let column = Layout::vector(std::iter::repeat_n(scalar.into(), rows.into()));
                if columns == 1 {
                    column
                } else {
                    let column = self.aggregate(column).with_stride(member.and_then(|it| it.matrix_stride), name)?;
                    let fields = column.repeated(0).take(usize::from(columns * rows)).collect();
                    let size = column.stride * u64::from(columns);
                    Layout { fields, stride: size, size, ..column }
                }
            }
            Element::Format(Format { packed_bits: Some(bits), .. }) => {
                Layout::vector([Field { offset: 0, bytes: bits / 8, class: Class::Unsigned }].into_iter())
            }
            Element::Format(format) => Layout::vector(format.components.iter().map(|&component| component.into())),
            Element::Struct(name) => {
                let structure = self.script.structure(name).filter(|_| depth < MAX_NESTING);
                self.structure(structure.ok_or_else(|| LayoutError::TooLarge(name.clone()))?, depth)?
            }
        };
        if data_type.array {
            self.aggregate(layout).with_stride(member.and_then(|it| it.array_stride), name)
        } else {
            Ok(layout)
        }
    }

    /// Pads a structure, an element of an array or a column of a matrix. std140 aligns those like a `vec4`.
    fn aggregate(&self, layout: Layout) -> Layout {
        let alignment = layout.alignment.next_multiple_of(if self.packing == Packing::Std140 { 16 } else { 1 });
        Layout { stride: layout.size.next_multiple_of(alignment), alignment, ..layout }
    }

    fn structure(&self, structure: &Struct, depth: usize) -> Result<Layout, LayoutError> {
        let mut whole = Layout { fields: Vec::new(), stride: 0, size: 0, alignment: 1 };
        for member in &structure.members {
            let part = self.of(&member.data_type, Some(member), depth + 1)?;
            let offset = member.offset.map_or(whole.size.next_multiple_of(part.alignment), u64::from);
            let end = whole.fields.last().map_or(0, |field| field.end());
            if offset < end {
                return Err(LayoutError::Overlap { member: member.name.clone(), offset, end });
            }
            whole.fields.extend(part.fields.iter().map(|field| field.moved(offset)));
            if whole.fields.len() > MAX_FIELDS {
                return Err(LayoutError::TooLarge(structure.name.clone()));
            }
            whole.size = offset + part.size;
            whole.alignment = whole.alignment.max(part.alignment);
        }
        self.aggregate(whole).with_stride(structure.stride, &structure.name)
    }
}

impl From<Scalar> for Field {
    fn from(scalar: Scalar) -> Self {
        use Scalar::*;
        let class = match scalar {
            I8 | I16 | I32 | I64 => Class::Signed,
            U8 | U16 | U32 | U64 => Class::Unsigned,
            F16 | F32 | F64 => Class::Float,
        };
        let bytes = match scalar {
            I8 | U8 => 1,
            I16 | U16 | F16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
        };
        Self { offset: 0, bytes, class }
    }
}

impl From<Component> for Field {
    fn from(component: Component) -> Self {
        let class = match component.encoding {
            Encoding::Snorm | Encoding::Sscaled | Encoding::Sint => Class::Signed,
            Encoding::Unorm | Encoding::Uscaled | Encoding::Uint | Encoding::Srgb => Class::Unsigned,
            Encoding::Sfloat | Encoding::Ufloat => Class::Float,
        };
        Self { offset: 0, bytes: component.bits / 8, class }
    }
}

impl Field {
    fn moved(self, by: u64) -> Self {
        Self { offset: self.offset + by, ..self }
    }

    pub fn end(self) -> u64 {
        self.offset + u64::from(self.bytes)
    }

    /// The bits that stand for `number`. Integers wrap, so `-1` and `0xffffffff` are one value, signed or not.
    pub fn encode(self, number: Number) -> Result<u64, LayoutError> {
        let bits = match (self.class, self.bytes, number) {
            (Class::Float, 2, _) => half_toward_zero(number.to_f64() as f32).into(),
            (Class::Float, 4, _) => (number.to_f64() as f32).to_bits().into(),
            (Class::Float, ..) => number.to_f64().to_bits(),
            (.., Number::Int(value)) => value as u64,
            (.., Number::Float(value)) if value.fract() == 0.0 => value as i128 as u64,
            _ => return Err(LayoutError::Fraction(number)),
        };
        Ok(bits & u64::MAX >> self.unused_bits())
    }

    pub fn decode(self, bits: u64) -> Value {
        match (self.class, self.bytes) {
            (Class::Float, 2) => Value::Single(f16::from_bits(bits as u16).into()),
            (Class::Float, 4) => Value::Single(f32::from_bits(bits as u32)),
            (Class::Float, _) => Value::Double(f64::from_bits(bits)),
            (Class::Signed, _) => Value::Int(((bits << self.unused_bits()) as i64 >> self.unused_bits()).into()),
            (Class::Unsigned, _) => Value::Int(bits.into()),
        }
    }

    /// The value that `EXPECT` compares with. Amber compares an f16 with the f32 that is nearest to the number.
    pub fn expected(self, number: Number) -> Result<Value, LayoutError> {
        let field = if self.class == Class::Float { Self { bytes: self.bytes.max(4), ..self } } else { self };
        Ok(field.decode(field.encode(number)?))
    }

    /// Its bits in `buffer`, which holds it.
    pub fn bits(self, buffer: &[u8]) -> u64 {
        let mut bytes = [0; 8];
        bytes[..self.bytes.into()].copy_from_slice(&buffer[self.offset as usize..self.end() as usize]);
        u64::from_le_bytes(bytes)
    }

    pub fn read(self, buffer: &[u8]) -> Value {
        self.decode(self.bits(buffer))
    }

    pub fn write(self, buffer: &mut [u8], number: Number) -> Result<(), LayoutError> {
        let bytes = self.encode(number)?.to_le_bytes();
        buffer[self.offset as usize..self.end() as usize].copy_from_slice(&bytes[..self.bytes.into()]);
        Ok(())
    }

    fn unused_bits(self) -> u32 {
        64 - 8 * u32::from(self.bytes)
    }
}

/// Amber drops the low bits of an f32 instead of rounding, and scripts' expected values follow from that.
fn half_toward_zero(value: f32) -> u16 {
    let nearest = f16::from_f32(value);
    nearest.to_bits() - u16::from(nearest.to_f32().abs() > value.abs())
}

impl Value {
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Single(value) => value.into(),
            Self::Double(value) => value,
        }
    }

    /// `self - other`, without the error of rounding two large integers first.
    pub fn minus(self, other: Self) -> f64 {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => (a - b) as f64,
            _ if self.order(other) == Some(Ordering::Equal) => 0.0,
            _ => self.to_f64() - other.to_f64(),
        }
    }

    pub fn order(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Some(a.cmp(&b)),
            _ => self.to_f64().partial_cmp(&other.to_f64()),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => write!(f, "{value}"),
            Self::Single(value) => write!(f, "{value:?}"),
            Self::Double(value) => write!(f, "{value:?}"),
        }
    }
}
