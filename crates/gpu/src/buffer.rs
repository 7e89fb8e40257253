//! Buffers in a device's memory, and transfers to and from them.

use std::ops::Range;
use std::sync::Arc;

use gpu_allocator::MemoryLocation;
use lanecraft_ir::image::Descriptor;

use crate::Error;
use crate::error::within;
use crate::vulkan::{Command, Context, Memory, Span};

/// Robust access may round a descriptor's range up by as much as this, so every buffer ends in zeros up to it.
const PADDING: u64 = 256;
/// The most that a transfer moves in one submission.
const STAGING_BYTES: usize = 16 << 20;

/// Bytes on a device. Clones refer to the same bytes.
#[derive(Clone)]
pub struct Buffer {
    memory: Arc<Memory>,
    size: u64,
    /// Whether transfers pass through other memory, which the host can reach.
    staged: bool,
}

/// A part of a [`Buffer`].
#[derive(Clone)]
pub struct View {
    pub(crate) span: Span,
    pub(crate) descriptor: Descriptor,
}

impl View {
    fn new(span: Span) -> Self {
        Self { span, descriptor: Descriptor::default() }
    }

    /// Its bytes as an image or a texel buffer, or it as a sampler, for the bindings that need one.
    #[must_use]
    pub fn with_descriptor(self, descriptor: Descriptor) -> Self {
        Self { descriptor, ..self }
    }
}

impl Buffer {
    /// A buffer of `size` bytes that starts with `head` and goes on with zeros.
    pub(crate) fn new(context: &Arc<Context>, size: u64, head: &[u8]) -> Result<Self, Error> {
        let limit = context.info.limits.buffer_bytes / PADDING * PADDING;
        within("a buffer's size in bytes", size, limit, "maxMemoryAllocationSize")?;
        let padded = size.max(1).next_multiple_of(PADDING);
        let memory = Memory::new(context, padded, MemoryLocation::GpuOnly)?;
        let zeros_start = head.len() as u64 / 4 * 4;
        if zeros_start < padded {
            context.submit(&[Command::Fill(memory.span(zeros_start, padded - zeros_start), 0)], None)?;
        }
        let buffer = Self { staged: !memory.is_host_memory(), memory, size };
        buffer.write(0, head)?;
        Ok(buffer)
    }

    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The address by which a shader reaches it. Keep the buffer alive while a shader may use the address:
    /// a GPU does not check such accesses.
    pub fn address(&self) -> Result<u64, Error> {
        self.memory.address().ok_or_else(|| self.memory.context().info.lacks("the feature bufferDeviceAddress"))
    }

    /// All of it.
    pub fn view(&self) -> View {
        View::new(self.memory.span(0, self.size))
    }

    /// The bytes in `range`.
    pub fn slice(&self, range: Range<u64>) -> Result<View, Error> {
        self.span(range.start, range.end.wrapping_sub(range.start)).map(View::new)
    }

    /// Copies `bytes` into it, from `offset` on.
    pub fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), Error> {
        self.span(offset, bytes.len() as u64)?;
        let Some(staging) = self.staging(bytes.len())? else { return self.memory.write(offset, bytes) };
        for (chunk, offset) in bytes.chunks(STAGING_BYTES).zip((offset..).step_by(STAGING_BYTES)) {
            let length = chunk.len() as u64;
            staging.write(0, chunk)?;
            self.copy(staging.span(0, length), self.memory.span(offset, length))?;
        }
        Ok(())
    }

    /// Fills `bytes` with what it holds from `offset` on.
    pub fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<(), Error> {
        self.span(offset, bytes.len() as u64)?;
        let Some(staging) = self.staging(bytes.len())? else { return self.memory.read(offset, bytes) };
        for (chunk, offset) in bytes.chunks_mut(STAGING_BYTES).zip((offset..).step_by(STAGING_BYTES)) {
            let length = chunk.len() as u64;
            self.copy(self.memory.span(offset, length), staging.span(0, length))?;
            staging.read(0, chunk)?;
        }
        Ok(())
    }

    /// A copy of all of it.
    pub fn to_vec(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = vec![0; self.size as usize];
        self.read(0, &mut bytes)?;
        Ok(bytes)
    }

    fn span(&self, offset: u64, length: u64) -> Result<Span, Error> {
        match offset.checked_add(length) {
            Some(end) if end <= self.size => Ok(self.memory.span(offset, length)),
            _ => Err(Error::OutOfRange { offset, length, size: self.size }),
        }
    }

    /// Host memory for a transfer of `length` bytes to pass through, unless it can go straight.
    fn staging(&self, length: usize) -> Result<Option<Arc<Memory>>, Error> {
        if length == 0 || !self.staged {
            return Ok(None);
        }
        Memory::new(self.memory.context(), length.min(STAGING_BYTES) as u64, MemoryLocation::GpuToCpu).map(Some)
    }

    fn copy(&self, from: Span, to: Span) -> Result<(), Error> {
        self.memory.context().submit(&[Command::Copy { from, to }], None).map(drop)
    }
}

impl std::fmt::Debug for Buffer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Buffer").field("size", &self.size).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Device;

    /// A device in software needs no staging, so this forces the path that a discrete GPU takes.
    #[test]
    fn staged_transfers_of_several_chunks_land_at_their_offset() {
        let Some(device) = lanecraft_testing::require("a Vulkan device", Device::open(0)) else { return };
        let bytes: Vec<u8> = (0..2 * STAGING_BYTES + 3).map(|index| (index % 251) as u8).collect();
        let direct = device.buffer(bytes.len() as u64 + 6).unwrap();
        let staged = Buffer { staged: true, ..direct.clone() };
        staged.write(5, &bytes).unwrap();
        assert!(direct.to_vec().unwrap() == [&[0; 5], &bytes[..], &[0]].concat());
        let mut read = vec![0; bytes.len() - 2];
        staged.read(7, &mut read).unwrap();
        assert!(read == bytes[2..]);
    }
}
