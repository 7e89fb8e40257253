//! Why a value does not suit its place.

use std::io;

use lanecraft_ir::image::ImageFormat;
use lanecraft_spirv::Scalar;

use super::number::type_name;
use crate::Error;

/// Why a value does not suit a resource or a constant.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ValueError {
    /// Says in which file, member or element the cause lies.
    #[error("{place}: {cause}")]
    Within { place: String, cause: Box<ValueError> },
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("invalid JSON: {0}{hint}", hint = json_hint(.0))]
    Json(serde_json::Error),
    #[error("invalid .npy file: {0}")]
    Npy(String),
    #[error("not a readable PNG or JPEG picture: {0}")]
    Picture(String),
    #[error("a picture of {width}x{height} is over the limit of {side} along a side, and {pixels} pixels")]
    PictureSize { width: u32, height: u32, side: u32, pixels: u64 },
    #[error(
        "its {0} numbers make no picture: that takes one to four floats, uint8_t or uint16_t, or one packed uint, for \
        each pixel of an input picture or each invocation"
    )]
    NoPicture(u64),
    #[error("it is an image, so say how large it is, as in {0}:{1}")]
    NeedsSize(&'static str, &'static str),
    #[error("{given} bytes are given, but its size takes {needed}")]
    ImageBytes { given: u64, needed: u64 },
    #[error("{given} channels are given, but {format} has only {}", .format.channels())]
    Channels { given: usize, format: ImageFormat },
    #[error("element {index} is {value}, but {format} holds numbers from {low} to 1; give pixels as uint8 or uint16")]
    Normalized { index: usize, value: f32, format: ImageFormat, low: f32 },
    #[error("NumPy's type {0} has no counterpart in a shader")]
    NpyType(String),
    #[error("expected {expected}, found {found}")]
    Expected { expected: &'static str, found: String },
    #[error("{value} cannot be stored as {}", type_name(*.to))]
    Unrepresentable { value: String, to: Scalar },
    #[error("cannot convert {} to {}: element {index} is {value}", type_name(*.from), type_name(*.to))]
    Conversion { from: Scalar, to: Scalar, index: u64, value: String },
    #[error("{given} numbers are given, but the layout takes {}", amount(*.fixed, *.each))]
    Count { given: u64, fixed: u64, each: u64 },
    #[error("there are more values than the layout holds")]
    TooMany,
    #[error("there are fewer values than the layout holds")]
    TooFew,
    #[error("member `{0}` is left out")]
    MissingMember(String),
    #[error("there is no member `{name}`; the members are {}", .valid.join(", "))]
    UnknownMember { name: String, valid: Vec<String> },
    #[error("{given} bytes are too short: the layout needs {needed}")]
    TooShort { given: u64, needed: u64 },
    #[error("{given} bytes are too long for a member of {size}")]
    TooLong { given: u64, size: u64 },
    #[error("{size} bytes are above the limit of {limit} for one binding")]
    TooLarge { size: u64, limit: u64 },
    #[error("it ends in a runtime array, so say how many elements it has, as in {0}:1024")]
    NeedsCount(&'static str),
    #[error("it has no runtime array to give {0} elements; leave the count out")]
    NeedsNoCount(u64),
    #[error("no {} lies in {low}..{high}, or not all of that range fits the type", type_name(*.scalar))]
    Range { low: f64, high: f64, scalar: Scalar },
}

impl ValueError {
    pub(crate) fn within(self, place: impl ToString) -> Self {
        Self::Within { place: place.to_string(), cause: Box::new(self) }
    }

    /// Blames the resource or constant that the user called `name`.
    pub(crate) fn of(self, name: &str) -> Error {
        Error::Value { name: name.to_owned(), cause: self }
    }
}

/// Python writes a bare `NaN`, and a shell eats the quotes around names.
fn json_hint(cause: &serde_json::Error) -> &'static str {
    if cause.is_syntax() { r#" (names, "nan" and "inf" go in double quotes)"# } else { "" }
}

fn amount(fixed: u64, each: u64) -> String {
    match (fixed, each) {
        (_, 0) => fixed.to_string(),
        (0, _) => format!("a multiple of {each}"),
        _ => format!("{fixed}, then {each} for each element of its runtime array"),
    }
}
