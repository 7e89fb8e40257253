//! PNG and JPEG files.

use std::io::{self, Cursor, Write};

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::{ColorType, DynamicImage, ImageDecoder, ImageEncoder, ImageReader};
use lanecraft_spirv::Scalar;

use super::{Array, Shape, ValueError};
use crate::files::Format;

const MAX_SIDE: u32 = 1 << 15;
const MAX_PIXELS: u64 = 1 << 28;
const JPEG_START: &[u8] = &[0xff, 0xd8];
const JPEG_QUALITY: u8 = 95;

/// A picture the right way up, with its palette looked up.
pub(crate) struct Picture(DynamicImage);

impl Picture {
    /// Goes by the bytes, whatever the file is called.
    pub fn decode(bytes: &[u8]) -> Result<Self, ValueError> {
        let invalid = |cause: image::ImageError| ValueError::Picture(cause.to_string());
        let mut decoder =
            ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder().map_err(invalid)?;
        let (width, height) = decoder.dimensions();
        if width.max(height) > MAX_SIDE || u64::from(width) * u64::from(height) > MAX_PIXELS {
            return Err(ValueError::PictureSize { width, height, side: MAX_SIDE, pixels: MAX_PIXELS });
        }
        if bytes.starts_with(JPEG_START) && !reaches_jpeg_end(bytes) {
            return Err(ValueError::Picture("it is cut short".into()));
        }
        if has_partial_palette(bytes) {
            return Err(ValueError::Picture("its palette ends within a colour".into()));
        }
        let orientation = decoder.orientation().map_err(invalid)?;
        let mut picture = DynamicImage::from_decoder(decoder).map_err(invalid)?;
        picture.apply_orientation(orientation);
        Ok(Self(picture))
    }

    pub fn size(&self) -> [u32; 2] {
        [self.0.width(), self.0.height()]
    }

    /// Height × width × channels, of `U8`, of `U16`, or of `F32` from 0 to 1. By default both are the file's own.
    pub fn into_array(self, channels: Option<u64>, scalar: Option<Scalar>) -> Array<'static> {
        let (color, [width, height]) = (self.0.color(), self.size());
        let channels = channels.unwrap_or(color.channel_count().into());
        let own = if color.bytes_per_pixel() > color.channel_count() { Scalar::U16 } else { Scalar::U8 };
        let scalar = scalar.unwrap_or(own);
        let bytes = match (scalar, channels) {
            (Scalar::U8, 1) => self.0.into_luma8().into_raw(),
            (Scalar::U8, 2) => self.0.into_luma_alpha8().into_raw(),
            (Scalar::U8, 3) => self.0.into_rgb8().into_raw(),
            (Scalar::U8, _) => self.0.into_rgba8().into_raw(),
            (_, 1) => wide(&self.0.into_luma16(), scalar),
            (_, 2) => wide(&self.0.into_luma_alpha16(), scalar),
            (_, 3) => wide(&self.0.into_rgb16(), scalar),
            _ => wide(&self.0.into_rgba16(), scalar),
        };
        let dimensions = vec![height.into(), width.into(), channels];
        Array {
            item: Shape::Number(scalar),
            item_size: scalar.size().into(),
            dimensions,
            data: Box::new(Cursor::new(bytes)),
        }
    }
}

/// The decoder would panic on it.
fn has_partial_palette(bytes: &[u8]) -> bool {
    let reader = png::Decoder::new(Cursor::new(bytes)).read_info();
    reader.is_ok_and(|reader| reader.info().palette.as_ref().is_some_and(|palette| !palette.len().is_multiple_of(3)))
}

/// The decoder would paint the missing part grey. Segments are skipped whole, since a thumbnail has an end of its own.
fn reaches_jpeg_end(mut bytes: &[u8]) -> bool {
    loop {
        let skipped = match *bytes {
            [] => return false,
            [0xff, 0xd9, ..] => return true,
            [0xff, 0xc0..=0xcf | 0xda..=0xfe, high, low, ..] => 2 + usize::from(u16::from_be_bytes([high, low])),
            _ => 1,
        };
        bytes = bytes.get(skipped..).unwrap_or_default();
    }
}

fn wide(numbers: &[u16], scalar: Scalar) -> Vec<u8> {
    match scalar {
        Scalar::F32 => numbers.iter().flat_map(|&number| (f32::from(number) / 65535.0).to_le_bytes()).collect(),
        _ => bytemuck::cast_slice(numbers).to_vec(),
    }
}

/// The channels, and the bits of each, with which a file holds pixels that have these.
pub(crate) fn picture_pixel(format: Format, channels: usize, bits: u32) -> (usize, u32) {
    match (format, if channels == 2 { 3 } else { channels }) {
        (Format::Jpeg, channels) => (channels.min(3), 8),
        (_, channels) => (channels, if bits > 8 { 16 } else { 8 }),
    }
}

/// Writes rows of pixels, as [`picture_pixel`] describes them.
pub(crate) fn write_picture(
    format: Format,
    pixel: (usize, u32),
    [width, height]: [u32; 2],
    bytes: &[u8],
    out: &mut dyn Write,
) -> io::Result<()> {
    let color = match pixel {
        (1, 8) => ColorType::L8,
        (3, 8) => ColorType::Rgb8,
        (_, 8) => ColorType::Rgba8,
        (1, _) => ColorType::L16,
        (3, _) => ColorType::Rgb16,
        _ => ColorType::Rgba16,
    };
    let written = match format {
        Format::Jpeg => {
            JpegEncoder::new_with_quality(out, JPEG_QUALITY).write_image(bytes, width, height, color.into())
        }
        _ => PngEncoder::new(out).write_image(bytes, width, height, color.into()),
    };
    written.map_err(io::Error::other)
}
