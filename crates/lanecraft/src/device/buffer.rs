//! Bytes that stay on a device between dispatches.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use lanecraft_ir::image::Descriptor;

use super::bytes::Bytes;
use super::host::Memory;
use crate::{Error, Result};

/// Bytes on a device. Clones refer to the same bytes.
///
/// On the CPU they start on a 64-byte boundary, unless they are [lent](crate::Device::buffer_over), and
/// dispatches that share a buffer take turns.
#[derive(Clone, Debug)]
pub struct Buffer(pub(super) Storage);

#[derive(Clone, Debug)]
pub(super) enum Storage {
    Host(Arc<Memory>),
    Vulkan(lanecraft_gpu::Buffer),
}

/// What one descriptor holds: part of a [`Buffer`], which may be [an image](View::into_image).
#[derive(Clone, Debug)]
pub struct View {
    pub(super) buffer: Buffer,
    pub(super) range: Range<u64>,
    pub(super) descriptor: Descriptor,
}

impl Buffer {
    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        match &self.0 {
            Storage::Host(memory) => memory.size,
            Storage::Vulkan(buffer) => buffer.size(),
        }
    }

    /// The address by which a shader on its device reaches it, for as long as the buffer lives.
    pub fn address(&self) -> Result<u64> {
        match &self.0 {
            Storage::Host(memory) => Ok(memory.address()),
            Storage::Vulkan(buffer) => Ok(buffer.address()?),
        }
    }

    /// Where its bytes lie on the CPU, for as long as it lives. Any run that binds it may change them.
    pub fn host_pointer(&self) -> Option<*mut u8> {
        if let Storage::Host(memory) = &self.0 { Some(memory.lock().as_mut_ptr()) } else { None }
    }

    /// All of it, to bind.
    pub fn view(&self) -> View {
        View { buffer: self.clone(), range: 0..self.size(), descriptor: Descriptor::default() }
    }

    /// The bytes in `range`, to bind.
    pub fn slice(&self, range: Range<u64>) -> Result<View> {
        self.check(range.start, range.end)?;
        Ok(View { range, ..self.view() })
    }

    /// Copies `bytes` into it, from `offset` on.
    pub fn write(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        let range = self.check(offset, offset.saturating_add(bytes.len() as u64))?;
        match &self.0 {
            Storage::Host(memory) => memory.lock()[range].copy_from_slice(bytes),
            Storage::Vulkan(buffer) => buffer.write(offset, bytes)?,
        }
        Ok(())
    }

    /// Fills `bytes` with what it holds from `offset` on.
    pub fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        let range = self.check(offset, offset.saturating_add(bytes.len() as u64))?;
        match &self.0 {
            Storage::Host(memory) => bytes.copy_from_slice(&memory.lock()[range]),
            Storage::Vulkan(buffer) => buffer.read(offset, bytes)?,
        }
        Ok(())
    }

    /// A copy of all of it, padding included, as elements of type `T`.
    pub fn to_vec<T: Pod>(&self) -> Result<Vec<T>> {
        let (size, element) = (self.size(), size_of::<T>());
        if element == 0 || !size.is_multiple_of(element as u64) {
            return Err(Error::ElementSize { size, element });
        }
        let mut values = bytemuck::try_zeroed_vec(size as usize / element).map_err(|()| Error::OutOfMemory(size))?;
        self.read(0, bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }

    /// Lends its bytes to `look`, without a copy on the CPU. `look` must not use the buffer.
    pub fn with_bytes<T>(&self, look: impl FnOnce(&[u8]) -> T) -> Result<T> {
        match &self.0 {
            Storage::Host(memory) => Ok(look(&memory.lock())),
            Storage::Vulkan(buffer) => {
                let mut bytes = Bytes::zeroed(buffer.size())?;
                buffer.read(0, &mut bytes)?;
                Ok(look(&bytes))
            }
        }
    }

    fn check(&self, start: u64, end: u64) -> Result<Range<usize>> {
        let size = self.size();
        if start <= end && end <= size {
            Ok(start as usize..end as usize)
        } else {
            Err(Error::OutOfRange { start, end, size })
        }
    }
}

impl View {
    pub(super) fn on_host<T>(&self, access: impl FnOnce(&mut [u8]) -> T) -> Result<T> {
        match &self.buffer.0 {
            Storage::Host(memory) => Ok(access(&mut memory.lock()[self.range.start as usize..self.range.end as usize])),
            Storage::Vulkan(_) => Err(Error::OtherDevice),
        }
    }

    pub(super) fn on_vulkan(&self) -> Result<lanecraft_gpu::View> {
        match &self.buffer.0 {
            Storage::Vulkan(buffer) => Ok(buffer.slice(self.range.clone())?.with_descriptor(self.descriptor.clone())),
            Storage::Host(_) => Err(Error::OtherDevice),
        }
    }
}
