//! Finding and opening devices.

use std::sync::Arc;
use std::time::Duration;

use lanecraft_spirv::{Interface, Module, Specialization};

use crate::vulkan::{Context, Instance};
use crate::{Batch, Buffer, DeviceInfo, Dispatch, Error, Pipeline, PipelineOptions};

/// Every Vulkan device, in the loader's order.
pub fn devices() -> Result<Vec<DeviceInfo>, Error> {
    Ok(Instance::new()?.adapters()?.into_iter().map(|adapter| adapter.info).collect())
}

/// An open device, with robust buffer access and every feature of use to a compute shader turned on.
///
/// Clones share one queue. Devices that were opened separately share nothing, so a shader that hangs on one
/// does not hold up the others.
#[derive(Clone)]
pub struct Device {
    context: Arc<Context>,
}

impl Device {
    /// Opens the device at `index` in [`devices`]. It needs Vulkan 1.2.
    pub fn open(index: usize) -> Result<Self, Error> {
        Self::open_first(|info| info.index == index, |names| Error::NoSuchDevice { index, names })
    }

    /// Opens the first device that is a real GPU.
    pub fn open_gpu() -> Result<Self, Error> {
        Self::open_first(|info| info.kind.is_gpu(), |names| Error::NoGpu { names })
    }

    fn open_first(wanted: impl Fn(&DeviceInfo) -> bool, missing: impl Fn(Vec<String>) -> Error) -> Result<Self, Error> {
        let instance = Instance::new()?;
        let adapters = instance.adapters()?;
        let names = adapters.iter().map(|adapter| adapter.info.name.clone()).collect();
        let adapter = adapters.into_iter().find(|adapter| wanted(&adapter.info)).ok_or_else(|| missing(names))?;
        Ok(Self { context: Arc::new(Context::new(instance, adapter)?) })
    }

    /// What the device is, and what it can do.
    pub fn info(&self) -> &DeviceInfo {
        &self.context.info
    }

    /// Whether it still takes work: it does not after a timeout, or once it is lost.
    pub fn is_usable(&self) -> bool {
        self.context.usable().is_ok()
    }

    /// Whether the buffer is on this device.
    pub fn owns(&self, buffer: &Buffer) -> bool {
        Arc::ptr_eq(&self.context, buffer.view().span.memory.context())
    }

    /// A buffer of `size` zero bytes in the device's own memory.
    pub fn buffer(&self, size: u64) -> Result<Buffer, Error> {
        Buffer::new(&self.context, size, &[])
    }

    /// A buffer in the device's own memory that holds a copy of `bytes`.
    pub fn buffer_from(&self, bytes: &[u8]) -> Result<Buffer, Error> {
        Buffer::new(&self.context, bytes.len() as u64, bytes)
    }

    /// Compiles an entry point. `interface` is what `module` gives for it with these `constants`.
    pub fn pipeline(
        &self,
        module: &Module,
        interface: &Interface,
        constants: &Specialization,
        options: &PipelineOptions,
    ) -> Result<Pipeline, Error> {
        Pipeline::new(&self.context, module, interface, constants, options)
    }

    /// An empty list of commands for one submission.
    pub fn batch(&self) -> Batch {
        Batch::new(&self.context)
    }

    /// Runs one dispatch, as [`Batch::submit`] does.
    pub fn dispatch(
        &self,
        pipeline: &Pipeline,
        dispatch: &Dispatch<'_>,
        timeout: Option<Duration>,
    ) -> Result<Duration, Error> {
        self.batch().dispatch(pipeline, dispatch)?.submit(timeout)
    }
}

impl std::fmt::Debug for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Device").field(&self.info().name).finish()
    }
}
