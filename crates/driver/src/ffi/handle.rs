//! A handle is the address of an `Arc`'s contents, so whatever uses an object can keep it alive.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use ash::vk;

use super::Valid;
use crate::error::{Error, Result};
use crate::private_data::PrivateData;
use crate::{commands, descriptors, device, instance, memory, physical, pipeline, queue};

/// The first field of each dispatchable object, where the loader keeps its table.
#[repr(transparent)]
pub struct LoaderData(AtomicUsize);

impl Default for LoaderData {
    fn default() -> Self {
        const ICD_LOADER_MAGIC: usize = 0x01CD_C0DE;
        Self(ICD_LOADER_MAGIC.into())
    }
}

pub trait Handle: vk::Handle + Copy {
    type Object: Send + Sync;
}

macro_rules! handles {
    ($($handle:ident: $object:ty,)*) => {$(
        impl Handle for vk::$handle {
            type Object = $object;
        }
    )*};
}

handles! {
    Instance: instance::Instance,
    PhysicalDevice: physical::PhysicalDevice,
    Device: device::Device,
    Queue: queue::Queue,
    Fence: queue::Counter,
    Semaphore: queue::Counter,
    Event: queue::Counter,
    QueryPool: queue::QueryPool,
    DeviceMemory: memory::DeviceMemory,
    Buffer: memory::Buffer,
    Image: memory::Image,
    BufferView: memory::TexelView,
    ImageView: memory::TexelView,
    Sampler: lanecraft_ir::image::Sampler,
    DescriptorSetLayout: descriptors::SetLayout,
    DescriptorPool: descriptors::DescriptorPool,
    DescriptorSet: descriptors::DescriptorSet,
    DescriptorUpdateTemplate: descriptors::Template,
    ShaderModule: pipeline::Shader,
    PipelineLayout: pipeline::PipelineLayout,
    PipelineCache: pipeline::PipelineCache,
    // Pipelines from a cache share their code, but each needs a handle of its own.
    Pipeline: Arc<pipeline::Pipeline>,
    CommandPool: commands::CommandPool,
    CommandBuffer: commands::CommandBuffer,
    PrivateDataSlot: PrivateData,
}

impl<H: Handle> Valid<H> {
    pub fn optional(&self) -> Option<Arc<H::Object>> {
        let address = std::ptr::with_exposed_provenance::<H::Object>(self.as_raw() as usize);
        // SAFETY: a valid handle is null, or came from `lend` with an `Arc` that is still alive.
        (!address.is_null()).then(|| unsafe {
            Arc::increment_strong_count(address);
            Arc::from_raw(address)
        })
    }

    pub fn get(&self) -> Result<Arc<H::Object>> {
        self.optional().ok_or_else(|| Error::misuse(format!("a handle of type {:?} is null", H::TYPE)))
    }
}

/// The handle of an object that another one owns.
pub fn lend<H: Handle>(object: &Arc<H::Object>) -> H {
    H::from_raw(Arc::as_ptr(object).expose_provenance() as u64)
}

/// The handles of new objects that a pool owns.
pub fn lend_new<H: Handle>(objects: Vec<Arc<H::Object>>) -> impl Iterator<Item = H> {
    objects.into_iter().map(|object| lend::<H>(&object)).inspect(|handle| PrivateData::forget(handle.as_raw()))
}

/// # Safety
/// The handle is valid.
pub unsafe fn object<H: Handle>(handle: H) -> Result<Arc<H::Object>> {
    // SAFETY: the caller's promise.
    unsafe { Valid::new(handle) }.get()
}

/// Gives the program a handle that owns the object, or a null one with the error.
///
/// # Safety
/// `out` can be written.
pub unsafe fn create<H: Handle>(out: *mut H, object: Result<impl Into<Arc<H::Object>>>) -> Result<()> {
    let address = object.map(|object| Arc::into_raw(object.into()).expose_provenance() as u64);
    // SAFETY: the caller's promise.
    unsafe { out.write(H::from_raw(*address.as_ref().unwrap_or(&0))) };
    address.map(PrivateData::forget)
}

/// # Safety
/// The handle is null or came from [`create`], and is not used again.
pub unsafe fn destroy<H: Handle>(handle: H) {
    if !handle.is_null() {
        // SAFETY: the caller's promise.
        drop(unsafe { Arc::from_raw(std::ptr::with_exposed_provenance::<H::Object>(handle.as_raw() as usize)) });
    }
}
