//! A job's buffers, read through their layouts and saved.

use std::convert::Infallible;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use serde::{Serialize, Serializer, ser};

use super::Bound;
use super::image::{Pixels, readable};
use super::load::Addressed;
use super::names::Target;
use crate::files::{Destination, Format};
use crate::image::ImageFormat;
use crate::value::{Shape, Typed, convert, npy_descr, write_npy};
use crate::{Buffer, Element, Error, Job, Result, ValueError};

/// A block, a member or an image's first level in a job's buffer. Each method reads what the buffer holds at the time.
///
/// It serializes as nested lists and records; a block with one member, as that member.
#[derive(Clone, Debug)]
pub struct Output {
    name: String,
    buffer: Buffer,
    offset: u64,
    shape: Shape,
    /// What is saved as raw bytes.
    raw: Range<usize>,
    /// An image's texels, and the format in which `shape` describes them.
    texels: Option<(Pixels, ImageFormat)>,
    written: bool,
}

impl Output {
    pub(super) fn new(
        name: String,
        target: Target<'_>,
        &Bound { ref buffer, ref image, written, .. }: &Bound,
    ) -> Result<Self> {
        let size = buffer.size();
        if let Some(image) = image {
            let (shape, format) = readable(image).map_err(|cause| cause.of(&name))?;
            let texels = Some((Pixels::of_image(image), format));
            return Ok(Self { name, buffer: buffer.clone(), offset: 0, shape, raw: 0..size as usize, texels, written });
        }
        // The buffer may have been filled through a smaller block that aliases this one.
        Target { member: None, ..target }.shape().fitted_to_bytes(size).map_err(|cause| cause.of(&name))?;
        let typed = Target { member: target.member.or(target.only_member()), ..target };
        let offset = typed.offset();
        let shape = typed.shape().fitted_to_bytes(size - offset).map_err(|cause| cause.of(&name))?;
        let raw = if target.member.is_some() { offset..size.min(offset + shape.size()) } else { 0..size };
        Ok(Self {
            name,
            buffer: buffer.clone(),
            offset,
            shape,
            raw: raw.start as usize..raw.end as usize,
            texels: None,
            written,
        })
    }

    pub(super) fn addressed(name: &str, Addressed { buffer, shape, .. }: &Addressed) -> Self {
        Self {
            name: name.to_owned(),
            buffer: buffer.clone(),
            offset: 0,
            shape: shape.clone(),
            raw: 0..buffer.size() as usize,
            texels: None,
            written: true,
        }
    }

    /// The name that it was asked for by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the shader may write to it.
    pub fn is_written(&self) -> bool {
        self.written
    }

    /// The whole buffer that it lies in, which another job can take as an input.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// The lengths of its nested lists, outermost first. An image's end with its channels.
    pub fn dimensions(&self) -> Vec<u64> {
        self.shape.dimensions().0
    }

    /// The type of what those lists hold, without padding, as a `.npy` header spells it.
    pub fn numpy_descr(&self) -> Result<String> {
        npy_descr(&self.shape).map_err(|cause| ValueError::from(cause).of(&self.name))
    }

    /// Where its numbers lie in the buffer, if they are of one type and have no padding between them.
    pub fn packed_range(&self) -> Option<Range<u64>> {
        let is_stored = self.texels.is_none_or(|(pixels, format)| pixels.format() == format);
        let start = self.offset.min(self.buffer.size());
        (is_stored && self.shape.packed().is_some()).then(|| start..start + self.shape.extent())
    }

    /// Its bytes without padding.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.typed(|Typed { shape, bytes }| {
            let mut packed = vec![];
            let Ok(()) = shape.for_each_run::<Infallible>(0, &mut |range, _| {
                packed.extend_from_slice(&bytes[range]);
                Ok(())
            });
            packed
        })
    }

    /// Its numbers in C order, without padding. It is an error if one would change beyond float rounding.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        let mut numbers = vec![T::zeroed(); self.shape.numbers() as usize];
        let mut done = 0;
        let converted = self.typed(|typed| {
            typed.shape.for_each_run(0, &mut |range, scalar| {
                let (first, count) = (done, range.len() / scalar.size() as usize);
                done += count;
                let places = bytemuck::cast_slice_mut(&mut numbers[first..done]);
                convert(scalar, &typed.bytes[range], T::SCALAR, places, first as u64)
            })
        })?;
        converted.map(|()| numbers).map_err(|cause| cause.of(&self.name))
    }

    /// Its value on one line, with the middle of very long lists left out.
    pub fn summary(&self) -> Result<String> {
        self.typed(|typed| typed.to_string())
    }

    fn typed<T>(&self, look: impl FnOnce(Typed<'_>) -> T) -> Result<T> {
        self.buffer.with_bytes(|bytes| match self.texels.filter(|(pixels, format)| pixels.format() != *format) {
            Some((pixels, format)) => {
                let bytes = &pixels.converted(bytes, format).map_err(|cause| cause.of(&self.name))?;
                Ok(look(Typed { shape: &self.shape, bytes }))
            }
            None => Ok(look(Typed { shape: &self.shape, bytes: &bytes[self.offset as usize..] })),
        })?
    }

    fn pixels(&self, sizes: &[[u32; 2]]) -> Result<Pixels> {
        let of_numbers =
            || Pixels::of_numbers(&self.shape, sizes.iter().copied()).map_err(|cause| cause.of(&self.name));
        self.texels.map_or_else(of_numbers, |(pixels, _)| Ok(pixels))
    }

    fn write(&self, format: Format, pixels: Option<Pixels>, out: &mut dyn Write) -> io::Result<()> {
        let written = match (format, pixels) {
            (_, Some(pixels)) if self.texels.is_some() => {
                self.buffer.with_bytes(|bytes| pixels.write(format, bytes, out))
            }
            (_, Some(pixels)) => self.to_bytes().map(|bytes| pixels.write(format, &bytes, out)),
            (Format::Npy, _) => self.typed(|typed| write_npy(typed.shape, typed.bytes, out)),
            (Format::Json, _) => self.typed(|typed| {
                serde_json::to_writer(&mut *out, &typed).map_err(io::Error::from).and_then(|()| writeln!(out))
            }),
            _ => self.buffer.with_bytes(|bytes| out.write_all(&bytes[self.raw.clone()])),
        };
        written.map_err(|cause| io::Error::other(cause.to_string()))?
    }
}

impl Serialize for Output {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.typed(|typed| typed.serialize(serializer)).map_err(ser::Error::custom)?
    }
}

/// Outputs and the files to save them to, checked before the run so that none is wasted.
#[derive(Debug)]
pub struct OutputFiles(Vec<(Output, Destination, Option<Pixels>)>);

impl Job {
    /// Pairs names with files, and writes nothing yet. `.npy` and `.json` are typed by the layout, and `.png` and
    /// `.jpg` are pictures; any other file gets raw bytes.
    pub fn output_files(
        &self,
        files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<Path>)>,
    ) -> Result<OutputFiles> {
        let mut checked: Vec<(Output, Destination, _)> = vec![];
        for (name, path) in files {
            let (output, path) = (self.output(name.as_ref())?, path.as_ref());
            let is_picture = matches!(Format::of(path), Format::Png | Format::Jpeg);
            let pixels = is_picture.then(|| output.pixels(&self.picture_sizes)).transpose()?;
            let destination = Destination::new(path)?;
            if let Some((other, ..)) =
                checked.iter().find(|(_, it, _)| it.replaces.is_some() && it.replaces == destination.replaces)
            {
                let cause =
                    io::Error::other(format!("both `{}` and `{}` would be saved there", other.name, output.name));
                return Err(Error::Write { path: path.to_owned(), cause });
            }
            checked.push((output, destination, pixels));
        }
        Ok(OutputFiles(checked))
    }
}

impl OutputFiles {
    /// Saves what the buffers hold now. No file is replaced until all have been written in full.
    pub fn save(&self) -> Result<()> {
        let staged = self
            .0
            .iter()
            .map(|(output, file, pixels)| file.stage(|out| output.write(Format::of(&file.path), *pixels, out)));
        staged.collect::<Result<Vec<_>>>()?.into_iter().try_for_each(|file| file.commit())
    }
}
