//! Values by layout: turns numbers from anywhere into the bytes that a shader expects, and back.

mod array;
mod error;
mod generate;
mod json;
mod npy;
mod npy_header;
mod number;
mod picture;
mod print;
mod shape;

pub(crate) use array::Array;
pub use error::ValueError;
pub(crate) use generate::{random, zeros};
pub(crate) use json::{addressed_files, from_json, parse_json};
pub(crate) use npy::{npy_descr, read_npy, read_npy_numbers, write_npy, write_npy_numbers};
pub use number::Element;
pub(crate) use number::{Number, convert, type_name};
pub(crate) use picture::{Picture, picture_pixel, write_picture};
pub(crate) use print::Typed;
pub(crate) use shape::Shape;

type Write<'a> = Box<dyn FnOnce(&mut [u8]) -> Result<(), ValueError> + 'a>;

/// Bytes whose size is known before they are made, so that they can be made in the buffer itself.
pub(crate) struct Content<'a> {
    pub size: u64,
    /// Takes exactly `size` bytes, and leaves padding as it finds it.
    pub write: Write<'a>,
}

impl<'a> Content<'a> {
    pub fn new(size: u64, write: impl FnOnce(&mut [u8]) -> Result<(), ValueError> + 'a) -> Self {
        Self { size, write: Box::new(write) }
    }

    pub fn into_bytes(self) -> Result<Vec<u8>, ValueError> {
        let mut bytes = bytemuck::try_zeroed_vec(self.size as usize)
            .map_err(|()| std::io::Error::from(std::io::ErrorKind::OutOfMemory))?;
        (self.write)(&mut bytes).map(|()| bytes)
    }

    /// `size` bytes just as `reader` gives them.
    pub fn raw(size: u64, mut reader: impl std::io::Read + 'a) -> Self {
        Self::new(size, move |bytes| Ok(reader.read_exact(bytes)?))
    }
}
