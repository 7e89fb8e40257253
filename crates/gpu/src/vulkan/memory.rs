//! A `VkBuffer` with its memory.

use std::sync::{Arc, Mutex};

use ash::vk;
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};

use super::{Context, lock};
use crate::Error;

pub(crate) struct Memory {
    context: Arc<Context>,
    pub(super) buffer: vk::Buffer,
    allocation: Mutex<Allocation>,
    address: Option<u64>,
}

/// Bytes that lie within a [`Memory`].
#[derive(Clone)]
pub(crate) struct Span {
    pub(crate) memory: Arc<Memory>,
    pub(crate) offset: u64,
    pub(crate) length: u64,
}

impl Span {
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.memory, &other.memory)
            && self.offset.max(other.offset) < (self.offset + self.length).min(other.offset + other.length)
    }
}

impl Memory {
    /// `size` is not zero. The contents are undefined.
    pub(crate) fn new(context: &Arc<Context>, size: u64, location: MemoryLocation) -> Result<Arc<Self>, Error> {
        use vk::BufferUsageFlags as Usage;
        context.usable()?;
        let device = &context.device;
        let addressable = context.info.has_feature("bufferDeviceAddress");
        let mut usage = Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        // For the sake of the aliases that texel buffers make.
        usage |= Usage::UNIFORM_TEXEL_BUFFER | Usage::STORAGE_TEXEL_BUFFER;
        if addressable {
            usage |= Usage::SHADER_DEVICE_ADDRESS;
        }
        // SAFETY: the size is within the device's limit, and the usage needs no feature that is off.
        let created = unsafe { device.create_buffer(&vk::BufferCreateInfo::default().size(size).usage(usage), None) };
        let buffer = created.map_err(Error::of("vkCreateBuffer"))?;
        let mut memory = Self { context: context.clone(), buffer, allocation: Mutex::default(), address: None };

        // SAFETY: the buffer is alive.
        let mut requirements = unsafe { device.get_buffer_memory_requirements(buffer) };
        // A shader may take an address to be as aligned as its widest type, whatever the driver needs.
        requirements.alignment = requirements.alignment.max(256);
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let request = AllocationCreateDesc { name: "", requirements, location, linear: true, allocation_scheme };
        let allocated = lock(context.allocator.as_ref().ok_or(Error::Lost)?).allocate(&request);
        let allocation = allocated.map_err(|error| Error::OutOfMemory { size, cause: error.to_string() })?;
        memory.allocation = Mutex::new(allocation);
        // SAFETY: the buffer is new, and the allocation is freed only after it is destroyed.
        unsafe { memory.bind(buffer) }?;
        if addressable {
            let info = vk::BufferDeviceAddressInfo::default().buffer(buffer);
            // SAFETY: the buffer is bound, and was made for this use.
            memory.address = Some(unsafe { device.get_buffer_device_address(&info) });
        }
        Ok(Arc::new(memory))
    }

    /// # Safety
    ///
    /// `buffer` is not yet bound, has no usage that this one lacks, and is destroyed first.
    pub(super) unsafe fn bind(&self, buffer: vk::Buffer) -> Result<(), Error> {
        let allocation = lock(&self.allocation);
        // SAFETY: the buffer is alive.
        let needs = unsafe { self.context.device.get_buffer_memory_requirements(buffer) };
        // Vulkan promises that fewer usages allow the same types of memory, but not the same size or alignment.
        if needs.size > allocation.size() || !allocation.offset().is_multiple_of(needs.alignment) {
            return Err(self.context.info.lacks("texel buffers that share a buffer's memory"));
        }
        // SAFETY: the caller's promise, and the allocation meets the requirements.
        unsafe { self.context.device.bind_buffer_memory(buffer, allocation.memory(), allocation.offset()) }
            .map_err(Error::of("vkBindBufferMemory"))
    }

    pub(crate) fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub(crate) fn address(&self) -> Option<u64> {
        self.address
    }

    pub(crate) fn span(self: &Arc<Self>, offset: u64, length: u64) -> Span {
        Span { memory: self.clone(), offset, length }
    }

    /// Whether the host reaches it as fast as its own memory, as on a CPU or an integrated GPU.
    pub(crate) fn is_host_memory(&self) -> bool {
        use vk::MemoryPropertyFlags as Flags;
        let allocation = lock(&self.allocation);
        allocation.mapped_ptr().is_some()
            && allocation.memory_properties().contains(Flags::HOST_COHERENT | Flags::HOST_CACHED)
    }

    /// Writes through the mapping, which staging memory and host memory have.
    pub(crate) fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), Error> {
        self.with_mapped(offset, bytes.len(), |mapped| mapped.copy_from_slice(bytes))
    }

    /// Reads through the mapping, which staging memory and host memory have.
    pub(crate) fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<(), Error> {
        self.with_mapped(offset, bytes.len(), |mapped| bytes.copy_from_slice(mapped))
    }

    fn with_mapped(&self, offset: u64, length: usize, access: impl FnOnce(&mut [u8])) -> Result<(), Error> {
        if length == 0 {
            return Ok(());
        }
        let _idle = self.context.idle()?;
        let mut allocation = lock(&self.allocation);
        let mapped = allocation.mapped_slice_mut().and_then(|all| all.get_mut(offset as usize..)?.get_mut(..length));
        mapped.map(access).ok_or_else(|| Error::of("vkMapMemory")(vk::Result::ERROR_MEMORY_MAP_FAILED))
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.context.is_stuck() {
            return;
        }
        // SAFETY: a command keeps its memory alive until its submission has ended.
        unsafe { self.context.device.destroy_buffer(self.buffer, None) };
        if let Some(allocator) = &self.context.allocator {
            // It fails only for an allocation that is not its own.
            let _ = lock(allocator).free(std::mem::take(&mut lock(&self.allocation)));
        }
    }
}
