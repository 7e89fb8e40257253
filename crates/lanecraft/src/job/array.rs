//! Arrays that the caller holds in buffers, which a job uses where they lie if it can.

use std::io::{self, Read};

use crate::value::{self, Shape};
use crate::{Buffer, Layout, ValueError};

/// Numbers or records in C order, such as a NumPy array's.
#[derive(Clone, Debug)]
pub struct ArrayInput {
    /// Its bytes, on any device.
    pub buffer: Buffer,
    /// The type of one item.
    pub item: Layout,
    /// The bytes from one item to the next.
    pub item_size: u64,
    /// The dimensions, outermost first.
    pub shape: Vec<u64>,
}

/// An [`ArrayInput`] whose resource the shader may write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WrittenArray {
    /// The name that it was given under.
    pub name: String,
    /// Whether the shader writes the array itself. Otherwise [`Job::output`](crate::Job::output) has the result.
    pub in_place: bool,
    /// Whether it fills an image, whose texels may be on another scale than the array's numbers.
    pub is_image: bool,
}

impl ArrayInput {
    pub(super) fn open(&self) -> Result<value::Array<'_>, ValueError> {
        let (item, item_size, dimensions) = (Shape::of(&self.item), self.item_size, self.shape.clone());
        let array = value::Array { item, item_size, dimensions, data: Box::new(Reader(&self.buffer, 0)) };
        let (given, needed) = (self.buffer.size(), array.size());
        match array.item.extent() {
            extent if extent > item_size => Err(ValueError::TooShort { given: item_size, needed: extent }),
            _ if given != needed => Err(ValueError::ImageBytes { given, needed }),
            _ => Ok(array),
        }
    }
}

/// A buffer, and how much of it has been read.
struct Reader<'a>(&'a Buffer, u64);

impl Read for Reader<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = (self.0.size() - self.1).min(bytes.len() as u64);
        self.0.read(self.1, &mut bytes[..count as usize]).map_err(|cause| io::Error::other(cause.to_string()))?;
        self.1 += count;
        Ok(count as usize)
    }
}
