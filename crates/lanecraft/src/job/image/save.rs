//! Shows images as arrays, and writes pictures.

use std::io::{self, Write};

use lanecraft_ir::image::{Encoding, ImageFormat, Numeric};
use lanecraft_spirv::Scalar;

use super::{Image, convert, plain, stored_scalar};
use crate::ValueError;
use crate::files::Format;
use crate::value::{self, Shape};

/// Rows of pixels.
#[derive(Clone, Copy, Debug)]
pub(in crate::job) struct Pixels {
    format: ImageFormat,
    size: [u32; 2],
}

/// An image's first level as an array: its shape, and its texels' format, which is the image's own unless that is packed.
pub(in crate::job) fn readable(image: &Image) -> Result<(Shape, ImageFormat), ValueError> {
    let format = image.layout.format;
    let (bits, encoding) =
        format.plain_bits().map_or((32, format.numeric().encoding()), |bits| (bits, format.encoding()));
    let channels = Some(format.channels() as u32).filter(|&channels| channels > 1 || !image.is_bare);
    let wrap = |inner: Shape, length: u32| Shape::list(inner.clone(), inner.size(), length.into());
    let shape = channels.into_iter().chain(image.sides()).fold(Shape::Number(stored_scalar(bits, encoding)), wrap);
    Ok((shape, plain(format.channels(), bits, encoding)?))
}

impl Pixels {
    /// Layers and slices lie one below the other.
    pub fn of_image(image: &Image) -> Self {
        let [width, height, depth] = image.layout.size;
        Self { format: image.layout.format, size: [width, height * depth * image.layout.layers] }
    }

    /// A block's numbers, as the first of `sizes` at which each pixel gets from one to four of them. A lone `uint` holds
    /// four bytes.
    pub fn of_numbers(shape: &Shape, sizes: impl IntoIterator<Item = [u32; 2]>) -> Result<Self, ValueError> {
        let ((dimensions, item), numbers) = (shape.dimensions(), shape.numbers());
        let own = match dimensions[..] {
            [height, width, ..] if width > 4 => {
                u32::try_from(width).ok().zip(u32::try_from(height).ok()).map(Into::into)
            }
            _ => None,
        };
        let fitting = |size: [u32; 2]| {
            let pixels =
                Some(u64::from(size[0]) * u64::from(size[1])).filter(|&it| it > 0 && numbers.is_multiple_of(it))?;
            let format = match (item, (numbers / pixels) as usize) {
                (Shape::Number(Scalar::U32), 1) => Some(ImageFormat::rgba8(Numeric::Float)),
                (Shape::Number(Scalar::U8), channels) => ImageFormat::plain(channels, 8, Encoding::Unorm),
                (Shape::Number(Scalar::U16), channels) => ImageFormat::plain(channels, 16, Encoding::Unorm),
                (Shape::Number(Scalar::F16), channels) => ImageFormat::plain(channels, 16, Encoding::Sfloat),
                (Shape::Number(Scalar::F32), channels) => ImageFormat::plain(channels, 32, Encoding::Sfloat),
                _ => None,
            };
            Some(Self { format: format?, size })
        };
        own.into_iter().chain(sizes).find_map(fitting).ok_or(ValueError::NoPicture(numbers))
    }

    /// The texels in another format. `bytes` may go on after them.
    pub fn converted(&self, bytes: &[u8], format: ImageFormat) -> Result<Vec<u8>, ValueError> {
        let count = self.size[0] as usize * self.size[1] as usize;
        let mut source = bytes[..count * self.format.bytes() as usize].to_vec();
        if format == self.format {
            return Ok(source);
        }
        let mut target = vec![0; count * format.bytes() as usize];
        convert((&mut source, self.format), (&mut target, format)).map(|()| target)
    }

    pub fn format(&self) -> ImageFormat {
        self.format
    }

    /// Floats from 0 to 1 become 8 bits. Integers stay as they are, as far as they fit 16 bits.
    pub fn write(&self, file: Format, bytes: &[u8], out: &mut dyn Write) -> io::Result<()> {
        let (bits, encoding) = match self.format.encoding() {
            Encoding::Sfloat | Encoding::Ufloat => (8, Encoding::Unorm),
            Encoding::Srgb => (8, Encoding::Srgb),
            Encoding::Uint | Encoding::Sint => (self.format.widest_bits(), Encoding::Uint),
            _ => (self.format.widest_bits(), Encoding::Unorm),
        };
        let pixel @ (channels, bits) = value::picture_pixel(file, self.format.channels(), bits);
        let pixels = plain(channels, bits, encoding).and_then(|format| self.converted(bytes, format));
        value::write_picture(file, pixel, self.size, &pixels.map_err(io::Error::other)?, out)
    }
}
