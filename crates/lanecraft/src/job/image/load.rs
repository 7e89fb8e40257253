//! Reads inputs into images.

use std::collections::BTreeMap;
use std::io::Cursor;

use lanecraft_ir::image::{Blit, Dimension, Encoding, Filter, ImageFormat, ImageLayout, ImageType, ImageView, Numeric};
use lanecraft_spirv::Scalar;
use serde_json::Value;

use super::{Image, ImageOptions, convert, plain, rank, stored_scalar};
use crate::files::{self, Format};
use crate::job::load::{Loader, blame, seed};
use crate::job::plan::Entry;
use crate::value::{self, Array, Content, Shape};
use crate::{ArrayInput, Buffer, Input, Layout, NameError, Result, ValueError};

pub(in crate::job) struct ImageLoader<'a> {
    pub loader: &'a Loader<'a>,
    pub entry: Entry<'a>,
    pub ty: ImageType,
    pub options: ImageOptions,
    /// The image whose size one without its own takes.
    pub model: Option<Image>,
}

/// An image, and what writes its first level.
type Filling<'a> = (Image, Content<'a>);

impl<'a> ImageLoader<'a> {
    /// `lent` is an array that may be bound where it lies. Also returns whether it was.
    pub fn load(&self, lent: Option<&ArrayInput>) -> Result<(Buffer, Image, bool)> {
        let (sides, input) = match self.entry.input {
            Input::Image { size, fill } => (Some(size.iter().map(|&side| side.into()).collect()), &**fill),
            input @ (&Input::Zeros(count) | &Input::Random { count, .. }) => (count.map(|it| vec![it]), input),
            input => (None, input),
        };
        let blame = |cause| blame(&self.entry, cause);
        if let Input::Buffer(buffer) = input {
            return Ok((buffer.clone(), self.over_bytes(sides, buffer.size()).map_err(blame)?, false));
        }
        let (mut image, content) = self.filling(sides, input)?.map_err(blame)?;
        if self.options.mipmaps && self.ty.dimension != Dimension::Buffer {
            image.layout.levels = image.layout.most_levels();
        }
        self.check_size(&image.layout).map_err(blame)?;
        let format = image.layout.format;
        let stored = format.plain_bits().map(|bits| Layout::Scalar(stored_scalar(bits, format.encoding())));
        if let Some(array) =
            lent.filter(|it| Some(&it.item) == stored.as_ref() && it.buffer.size() == image.layout.bytes())
        {
            return Ok((array.buffer.clone(), image, true));
        }
        let buffer = self.loader.device.buffer_with(image.layout.bytes(), |bytes| {
            (content.write)(&mut bytes[image.first_level()])
                .and_then(|()| fill_levels(image.layout, bytes))
                .map_err(blame)
        })?;
        Ok((buffer, image, false))
    }

    fn check_size(&self, layout: &ImageLayout) -> Result<(), ValueError> {
        let (size, limit) = (layout.bytes(), self.loader.device.max_binding_bytes());
        if size > limit { Err(ValueError::TooLarge { size, limit }) } else { Ok(()) }
    }

    /// Fails outright if a file cannot be read, and inside if the value does not suit the image.
    fn filling(&self, sides: Option<Vec<u64>>, input: &'a Input<'a>) -> Result<Result<Filling<'a>, ValueError>> {
        let raw = |sides, content: Content<'a>| Ok((self.over_bytes(sides, content.size)?, content));
        let shaped = |array| self.of_array(array, sides.as_deref(), false);
        Ok(match input {
            Input::File(path) => match Format::of(path) {
                Format::Png | Format::Jpeg => self.loader.picture(path)?.and_then(|it| self.of_picture(it)),
                Format::Json => self.loader.json_file(path)?.and_then(|json| self.json_array(&json)).and_then(shaped),
                Format::Npy => self.loader.npy(path)?.and_then(shaped),
                _ => {
                    let file = files::open(path, self.loader.device.max_binding_bytes())?;
                    raw(sides, Content::raw(file.limit(), file))
                }
            },
            Input::Json(json) => self.json_array(json).and_then(shaped),
            Input::Numbers(scalar, bytes) => shaped(Array::of_numbers(*scalar, bytes)),
            Input::Array(array) => array.open().and_then(shaped),
            Input::Bytes(bytes) => raw(sides, Content::raw(bytes.len() as u64, *bytes)),
            Input::OwnedBytes(bytes) => raw(sides, Content::raw(bytes.len() as u64, &**bytes)),
            Input::Zeros(_) => self.empty(sides, "zeros").map(|image| (image, Content::new(0, |_| Ok(())))),
            Input::Random { range, .. } => {
                self.empty(sides, "random").and_then(|image| self.random(image, range.clone()))
            }
            _ => return Err(NameError::CannotShare(self.entry.name.to_owned()).into()),
        })
    }

    fn wanted(&self) -> Option<ImageFormat> {
        self.options.format.or(self.ty.format)
    }

    fn numeric(&self) -> Numeric {
        self.wanted().map_or(self.ty.numeric, ImageFormat::numeric)
    }

    fn empty(&self, sides: Option<Vec<u64>>, keyword: &'static str) -> Result<Image, ValueError> {
        let format = self.wanted().map_or_else(|| plain(4, 32, self.numeric().encoding()), Ok)?;
        let model = self.model.filter(|_| sides.is_none());
        let like_model = model.map(|model| model.sides().into_iter().map(u64::from).collect());
        let sides = sides.or(like_model).ok_or(ValueError::NeedsSize(keyword, super::size_pattern(self.ty)))?;
        Ok(Image { is_bare: model.is_some_and(|it| it.is_bare), ..Image::new(self.ty, format, &sides)? })
    }

    /// Bytes say nothing of their format, and give a size only to a single row.
    pub fn over_bytes(&self, sides: Option<Vec<u64>>, given: u64) -> Result<Image, ValueError> {
        let expected = "a picture, a .npy file or JSON, since the image's size or format is not known";
        let unknown = || ValueError::Expected { expected, found: "raw bytes".into() };
        let format = self.wanted().ok_or_else(unknown)?;
        let row = (rank(self.ty) == 1).then(|| vec![given.div_ceil(format.bytes().into())]);
        let image = Image::new(self.ty, format, &sides.or(row).ok_or_else(unknown)?)?;
        let needed = image.layout.bytes();
        if given == needed { Ok(image) } else { Err(ValueError::ImageBytes { given, needed }) }
    }

    fn random(&self, image: Image, range: Option<std::ops::Range<f64>>) -> Result<Filling<'a>, ValueError> {
        self.check_size(&image.layout)?;
        let (format, sides) = (image.layout.format, image.sides().into_iter().map(u64::from).collect::<Vec<_>>());
        let bits = format.plain_bits().filter(|_| self.numeric() != Numeric::Float).unwrap_or(32);
        let dimensions: Vec<_> = sides.iter().rev().copied().chain([format.channels() as u64]).collect();
        let numbers = |shape| value::random(shape, None, range, seed(&self.entry));
        self.of_array(generated(stored_scalar(bits, self.numeric().encoding()), dimensions, numbers)?, None, false)
    }

    /// The lengths of the first list at each depth are its dimensions.
    fn json_array(&self, json: &Value) -> Result<Array<'static>, ValueError> {
        let lists = std::iter::successors(json.as_array(), |list| list.first()?.as_array());
        let dimensions: Vec<_> = lists.map(|list| list.len() as u64).collect();
        let bits = self.wanted().map_or(32, |format| format.widest_bits().max(32));
        let numbers = |shape| value::from_json(json, shape, &BTreeMap::new());
        generated(stored_scalar(bits, self.numeric().encoding()), dimensions, numbers)
    }

    /// A cube's faces lie one below the other.
    fn of_picture(&self, picture: value::Picture) -> Result<Filling<'a>, ValueError> {
        let [width, height] = picture.size().map(u64::from);
        let sides = match (self.ty.dimension, rank(self.ty)) {
            (_, 1) => vec![width * height],
            (Dimension::Cube, _) if height.is_multiple_of(6 * width) => vec![width, width, height / width],
            (Dimension::Cube, _) => {
                let (expected, found) = ("six square faces, one below the other", format!("{width}x{height}"));
                return Err(ValueError::Expected { expected, found });
            }
            _ => vec![width, height],
        };
        let image = Image::new(self.ty, self.wanted().unwrap_or(ImageFormat::rgba8(self.numeric())), &sides)?;
        self.check_size(&image.layout)?;
        self.of_array(picture.into_array(Some(4), None), Some(&sides), true)
    }

    /// The sides, from x outwards, and the channels if the array has an axis for them.
    fn split(&self, dimensions: &[u64], sides: Option<&[u64]>) -> Result<(Vec<u64>, Option<u64>), ValueError> {
        let (numbers, rank) = (dimensions.iter().fold(1u64, |all, &it| all.saturating_mul(it)), rank(self.ty));
        let channels = self.wanted().map_or(1, ImageFormat::channels) as u64;
        let outwards = |dimensions: &[u64]| dimensions.iter().rev().copied().collect();
        let split = match sides {
            Some(sides) => {
                let texels = sides.iter().fold(1u64, |all, &it| all.saturating_mul(it)).max(1);
                numbers.is_multiple_of(texels).then(|| (sides.into(), Some(numbers / texels)))
            }
            None if rank == 1 && dimensions.len() == 1 && channels > 1 => {
                numbers.is_multiple_of(channels).then(|| (vec![numbers / channels], Some(channels)))
            }
            None if dimensions.len() == rank => Some((outwards(dimensions), None)),
            None => (dimensions.len() == rank + 1).then(|| (outwards(&dimensions[..rank]), Some(dimensions[rank]))),
        };
        let expected = [
            "an array of texels × channels",
            "an array of height × width × channels",
            "an array of depth or layers × height × width × channels",
        ];
        let misshapen =
            || ValueError::Expected { expected: expected[rank.min(3) - 1], found: format!("the shape {dimensions:?}") };
        split.filter(|(_, channels)| (1..=4).contains(&channels.unwrap_or(1))).ok_or_else(misshapen)
    }

    /// The bits and the encoding that an array's numbers are taken as. Those of 8 and 16 bits are pixels.
    fn reading(&self, scalar: Scalar, channels: usize) -> (u32, Encoding) {
        let (bits, wanted) = (8 * scalar.size(), self.wanted().map(|it| (it.plain_bits(), it.encoding())));
        match (self.numeric(), scalar, wanted) {
            (Numeric::Float, Scalar::U8, Some((_, Encoding::Srgb))) => (bits, Encoding::Srgb),
            (Numeric::Float, Scalar::U8 | Scalar::U16, _) => (bits, Encoding::Unorm),
            (Numeric::Float, Scalar::I8 | Scalar::I16, Some((_, Encoding::Snorm))) => (bits, Encoding::Snorm),
            (Numeric::Float, Scalar::F16, None) | (Numeric::Float, _, Some((Some(16), Encoding::Sfloat))) => {
                (16, Encoding::Sfloat)
            }
            (Numeric::Float, ..) => (32, Encoding::Sfloat),
            (_, _, None) => (bits.min(32), self.numeric().encoding()),
            (_, _, Some((bits, encoding))) => (bits.filter(|&bits| bits < 64 || channels == 1).unwrap_or(32), encoding),
        }
    }

    /// Only a picture may have more channels than the image keeps.
    fn of_array(&self, array: Array<'a>, sides: Option<&[u64]>, is_picture: bool) -> Result<Filling<'a>, ValueError> {
        let Shape::Number(scalar) = array.item else {
            return Err(ValueError::Expected { expected: "numbers", found: "an array with named fields".into() });
        };
        let (sides, axis) = self.split(&array.dimensions, sides)?;
        let channels = axis.unwrap_or(1) as usize;
        let (bits, encoding) = self.reading(scalar, channels);
        // GPUs seldom have formats of three channels.
        let format =
            self.wanted().map_or_else(|| plain(if channels == 3 { 4 } else { channels }, bits, encoding), Ok)?;
        if channels > format.channels() && !is_picture {
            return Err(ValueError::Channels { given: channels, format });
        }
        let image = Image { is_bare: axis.is_none(), ..Image::new(self.ty, format, &sides)? };
        let (number, count) = (stored_scalar(bits, encoding), array.shape().numbers());
        let content = array.place(Shape::list(Shape::Number(number), number.size().into(), count))?;
        let is_grey = channels == 1 && format.channels() >= 3;
        let given = plain(if is_grey { 3 } else { channels }, bits, encoding)?;
        if given == format && !is_grey {
            return Ok((image, content));
        }
        let write = move |target: &mut [u8]| {
            let mut bytes = content.into_bytes()?;
            if number == Scalar::F32 {
                check_range(&bytes, format)?;
            }
            if is_grey {
                bytes = bytes.chunks(number.size() as usize).flat_map(|grey| [grey; 3]).flatten().copied().collect();
            }
            convert((&mut bytes, given), (target, format))
        };
        Ok((image, Content::new(0, write)))
    }
}

fn generated(
    scalar: Scalar,
    dimensions: Vec<u64>,
    fill: impl FnOnce(Shape) -> Result<Content<'static>, ValueError>,
) -> Result<Array<'static>, ValueError> {
    let array = Array { dimensions, ..Array::of_numbers(scalar, &[]) };
    Ok(Array { data: Box::new(Cursor::new(fill(array.shape())?.into_bytes()?)), ..array })
}

/// Floats from 0 to 255 would otherwise all become white.
fn check_range(floats: &[u8], format: ImageFormat) -> Result<(), ValueError> {
    let (low, high) = match format.encoding() {
        Encoding::Unorm | Encoding::Srgb => (0.0, 1.0),
        Encoding::Snorm => (-1.0, 1.0),
        _ => return Ok(()),
    };
    let mut numbers = floats.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).enumerate();
    let outside = numbers.find(|(_, number)| !(low..=high).contains(number));
    outside.map_or(Ok(()), |(index, value)| Err(ValueError::Normalized { index, value, format, low }))
}

fn fill_levels(layout: ImageLayout, bytes: &mut [u8]) -> Result<(), ValueError> {
    let bytes = lanecraft_cpu::View::new(bytes);
    for (level, layer) in (1..layout.levels).flat_map(|level| (0..layout.layers).map(move |layer| (level, layer))) {
        let view = |level| (bytes, ImageView { levels: level..level + 1, layers: layer..layer + 1, ..layout.into() });
        let whole = |level| [[0; 3], layout.level_size(level).map(|side| side as i32)];
        let blit = Blit { source: whole(level - 1), target: whole(level) };
        lanecraft_cpu::blit(view(level - 1), view(level), &blit, Filter::Linear).map_err(std::io::Error::other)?;
    }
    Ok(())
}
