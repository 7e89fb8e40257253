//! `VkDeviceMemory`, and the buffers and images that are bound to it. All of it is the host's ordinary memory.

mod addresses;
mod buffer;
mod image;
mod region;
mod view;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

pub use addresses::Addresses;
use ash::vk;
pub use buffer::Buffer;
pub use image::{Image, pitches};
pub use region::Region;
pub use view::TexelView;

use crate::error::{Error, Result};
use crate::ffi::{Reply, Valid};
use crate::physical::limits::ALIGNMENT;

pub struct Heap {
    pub size: u64,
    used: AtomicU64,
}

impl Heap {
    pub fn new() -> Self {
        let system = rustix::system::sysinfo();
        Self { size: system.totalram * u64::from(system.mem_unit), used: 0.into() }
    }

    pub fn properties(&self) -> vk::PhysicalDeviceMemoryProperties {
        use vk::MemoryPropertyFlags as Flags;
        let flags = Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED;
        vk::PhysicalDeviceMemoryProperties::default()
            .memory_types(&[vk::MemoryType { property_flags: flags, heap_index: 0 }])
            .memory_heaps(&[vk::MemoryHeap { size: self.size, flags: vk::MemoryHeapFlags::DEVICE_LOCAL }])
    }

    pub fn describe(&self, reply: &mut Reply) {
        reply.set(vk::PhysicalDeviceMemoryProperties2::default().memory_properties(self.properties()));
        let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
        (budget.heap_budget[0], budget.heap_usage[0]) = (self.size, self.used.load(Relaxed));
        reply.set(budget);
    }
}

pub struct DeviceMemory {
    heap: Arc<Heap>,
    whole: Region,
}

impl DeviceMemory {
    pub fn new(heap: &Arc<Heap>, info: &Valid<vk::MemoryAllocateInfo<'_>>) -> Result<Self> {
        let size = info.allocation_size;
        let whole = Region::zeroed(size, vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
        // The system promises more than it has, and would kill the program when it came to use it.
        let fits = |used: u64| used.checked_add(size).filter(|&total| total <= heap.size);
        heap.used.fetch_update(Relaxed, Relaxed, fits).map_err(|used| {
            let cause = format!("{size} bytes do not fit in a heap of {}, with {used} in use", heap.size);
            Error::new(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, cause)
        })?;
        Ok(Self { heap: heap.clone(), whole })
    }

    pub fn size(&self) -> u64 {
        self.whole.len()
    }

    pub fn part(&self, offset: u64, size: u64) -> Result<Region> {
        self.whole.part(offset, size)
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        // Stale descriptor sets and command buffers may hold on to the addresses for long.
        self.whole.release_pages();
        self.heap.used.fetch_sub(self.size(), Relaxed);
    }
}

/// The memory of a buffer or an image, once it has some.
#[derive(Default)]
struct Backing(OnceLock<Region>);

impl Backing {
    fn bind(&self, memory: &DeviceMemory, offset: u64, size: u64) -> Result<()> {
        self.0.set(memory.part(offset, size)?).map_err(|_| Error::misuse("the resource already has memory"))
    }

    fn get(&self) -> Result<&Region> {
        self.0.get().ok_or_else(|| Error::misuse("the resource has no memory bound to it"))
    }
}

pub fn requirements(size: u64) -> vk::MemoryRequirements {
    vk::MemoryRequirements { size, alignment: ALIGNMENT, memory_type_bits: 1 }
}

pub fn require(size: u64, mut reply: Reply) {
    reply.set(vk::MemoryRequirements2::default().memory_requirements(requirements(size)));
    reply.set(vk::MemoryDedicatedRequirements::default());
}
