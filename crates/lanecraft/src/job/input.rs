//! What a resource is filled with.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use lanecraft_spirv::Scalar;
use serde_json::Value;

use crate::value::{Number, parse_json};
use crate::{ArrayInput, Buffer, Element, ValueError};

/// What a resource is filled with. Slices, JSON values, paths and buffers convert to it, and it parses from the
/// SOURCE of `--in NAME=SOURCE`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Input<'a> {
    /// A `.npy`, `.json`, `.png` or `.jpg` file, placed by the layout; any other file as raw bytes.
    File(PathBuf),
    /// Placed by the layout. A string may be a number, `nan`, `inf`, or `&FILE`: the address of a buffer read from FILE.
    Json(Value),
    /// Numbers of one type, placed by the layout.
    Numbers(Scalar, &'a [u8]),
    /// Placed by the layout. It is bound where it lies if that is on the device, and already as the layout has it.
    Array(ArrayInput),
    /// An image of a given size.
    Image {
        /// Its width, and then whichever of height, depth and layers it has.
        size: Vec<u32>,
        /// Its texels: zeros, random numbers, a list of numbers, raw bytes or a buffer.
        fill: Box<Input<'a>>,
    },
    /// Raw bytes, padding included.
    Bytes(&'a [u8]),
    /// The same, owned.
    OwnedBytes(std::sync::Arc<[u8]>),
    /// Zeros, with this many elements in the runtime array.
    Zeros(Option<u64>),
    /// Finite numbers that are the same on every run and device.
    Random {
        /// Elements in the runtime array.
        count: Option<u64>,
        /// By default, all of an integer type, and 0..1 for floats.
        range: Option<Range<f64>>,
    },
    /// The same buffer as the resource of this name.
    SameAs(String),
    /// A buffer that is already on the device, bound whole.
    Buffer(Buffer),
}

impl<'a> Input<'a> {
    /// An image of this width, and then whichever of height, depth and layers it has.
    pub fn image(size: &[u32], fill: impl Into<Self>) -> Self {
        Self::Image { size: size.into(), fill: Box::new(fill.into()) }
    }

    pub(super) fn lacks_size(&self) -> bool {
        matches!(self, Self::Zeros(None) | Self::Random { count: None, .. })
    }

    /// Zeros, with `count` elements in the runtime array.
    pub fn zeros(count: u64) -> Self {
        Self::Zeros(Some(count))
    }
}

impl FromStr for Input<'_> {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let expected = |expected| ValueError::Expected { expected, found: format!("`{text}`") };
        let sized = |size: &str, make: &dyn Fn(Option<u64>) -> Self| match size {
            "" => Some(make(None)),
            _ if size.contains(['x', 'X']) => {
                let sides: Option<Vec<_>> = size.split(['x', 'X']).map(|side| side.parse().ok()).collect();
                Some(Self::image(&sides?, make(None)))
            }
            _ => Some(make(Some(size.parse().ok()?))),
        };
        let (keyword, arguments) = text.split_once(':').unwrap_or((text, ""));
        match keyword {
            "zeros" => sized(arguments, &Self::Zeros).ok_or_else(|| expected("zeros[:N] or zeros:WxH")),
            "random" => {
                let (size, bounds) =
                    arguments.split_once(':').map_or((arguments, None), |(n, bounds)| (n, Some(bounds)));
                let range = bounds.map_or(Some(None), |bounds| parse_range(bounds).map(Some));
                let random = range.and_then(|range| sized(size, &|count| Self::Random { count, range: range.clone() }));
                random.ok_or_else(|| expected("random[:N[:LOW..HIGH]] with LOW below HIGH"))
            }
            _ if text.is_empty() => Err(expected("a file, JSON, zeros, random or @NAME")),
            _ if text.starts_with('@') => Ok(Self::SameAs(text[1..].to_owned())),
            _ if text.starts_with('&') || text.parse::<Number>().is_ok() => Ok(Self::Json(text.into())),
            _ if text.trim_start().starts_with(['[', '{', '"']) => parse_json(text.as_bytes()).map(Self::Json),
            _ => Ok(Self::File(text.into())),
        }
    }
}

fn parse_range(text: &str) -> Option<Range<f64>> {
    let (low, high) = text.split_once("..")?;
    let end = |text: &str| text.parse::<Number>().ok().map(Number::approximate);
    Some(end(low)?..end(high)?).filter(|range| !range.is_empty())
}

impl<'a, T: Element> From<&'a [T]> for Input<'a> {
    fn from(numbers: &'a [T]) -> Self {
        Self::Numbers(T::SCALAR, bytemuck::cast_slice(numbers))
    }
}

impl<'a, T: Element> From<&'a Vec<T>> for Input<'a> {
    fn from(numbers: &'a Vec<T>) -> Self {
        numbers.as_slice().into()
    }
}

impl<'a, T: Element, const N: usize> From<&'a [T; N]> for Input<'a> {
    fn from(numbers: &'a [T; N]) -> Self {
        numbers.as_slice().into()
    }
}

impl From<Value> for Input<'_> {
    fn from(value: Value) -> Self {
        Self::Json(value)
    }
}

impl From<&Path> for Input<'_> {
    fn from(path: &Path) -> Self {
        Self::File(path.to_owned())
    }
}

impl From<&Buffer> for Input<'_> {
    fn from(buffer: &Buffer) -> Self {
        Self::Buffer(buffer.clone())
    }
}
