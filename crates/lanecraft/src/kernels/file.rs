//! Arrays from and to files.

use std::io::{self, Read};
use std::path::Path;

use super::Array;
use crate::files::{self, Destination, Format};
use crate::value::{read_npy_numbers, write_npy_numbers};
use crate::{Buffer, Device, Error, Result, Scalar};

impl Array {
    /// Reads a `.npy` file of numbers or booleans, under any name, in either byte order and either axis order.
    pub fn open(device: &Device, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = files::open(path, u64::MAX)?;
        let (scalar, array) = read_npy_numbers(file).map_err(|cause| cause.of(&path.to_string_lossy()))?;
        Self::new(&read_buffer(device, path, array.size(), array.data)?, scalar, &array.dimensions)
    }

    /// Reads any file as one dimension of `u8`.
    pub fn open_raw(device: &Device, path: impl AsRef<Path>) -> Result<Self> {
        let file = files::open(path.as_ref(), u64::MAX)?;
        let size = file.limit();
        Self::new(&read_buffer(device, path.as_ref(), size, file)?, Scalar::U8, &[size])
    }

    /// Reads a file whose name ends in `.npy` as [`Array::open`] does, and any other as [`Array::open_raw`].
    pub fn open_by_extension(device: &Device, path: impl AsRef<Path>) -> Result<Self> {
        if Format::of(path.as_ref()) == Format::Npy { Self::open(device, path) } else { Self::open_raw(device, path) }
    }
}

fn read_buffer(device: &Device, path: &Path, size: u64, mut data: impl Read) -> Result<Buffer> {
    device.buffer_with(size, |bytes| data.read_exact(bytes).map_err(|cause| Error::Read { path: path.into(), cause }))
}

/// A file that was found fit to save an array to, before any work is spent on that array.
#[derive(Debug)]
pub struct ArrayFile {
    destination: Destination,
    npy: bool,
}

impl ArrayFile {
    /// A file in NumPy's format, under any name. Nothing is written yet.
    pub fn npy(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { destination: Destination::new(path.as_ref())?, npy: true })
    }

    /// A file in NumPy's format if its name ends in `.npy`, and else of raw bytes. Nothing is written yet.
    pub fn by_extension(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { npy: Format::of(path.as_ref()) == Format::Npy, ..Self::npy(path)? })
    }

    /// Replaces the file, once the whole array has been written.
    pub fn save(&self, array: &Array) -> Result<()> {
        let staged = self.destination.stage(|out| {
            let written = array.buffer().with_bytes(|bytes| {
                if self.npy {
                    write_npy_numbers(array.scalar(), array.shape(), bytes, out)
                } else {
                    out.write_all(bytes)
                }
            });
            written.map_err(|cause| io::Error::other(cause.to_string()))?
        });
        staged?.commit()
    }
}
