//! The lower layer: devices, buffers, pipelines and dispatches, the same on every device.

mod batch;
mod buffer;
mod bytes;
mod dispatch;
mod host;
mod image;
mod list;
mod name;
mod pipeline;

use std::ops::DerefMut;
use std::sync::Arc;

use bytemuck::NoUninit;
use lanecraft_cpu::Engine;
use lanecraft_report::Diagnostic;

pub(crate) use batch::{Batch, Step};
pub use buffer::{Buffer, View};
pub use dispatch::{Binding, Dispatch, Message, Run};
pub use lanecraft_ir::image::ImageError;
pub use list::{DeviceDescription, devices};
pub use name::DeviceName;
pub use pipeline::{Pipeline, PipelineOptions};

use crate::{CheckOptions, Error, Finding, Result, Shader};
use buffer::Storage;
use host::Host;

/// A place to run shaders. Clones are the same device, and share its buffers.
#[derive(Clone, Debug)]
pub struct Device {
    name: DeviceName,
    backend: Backend,
    note: Option<Arc<Diagnostic>>,
}

#[derive(Clone, Debug)]
enum Backend {
    Host(Arc<Host>),
    Vulkan(lanecraft_gpu::Device),
}

impl Device {
    /// Opens a device. With no libLLVM, `cpu` opens the interpreter, and [`Device::note`] says so.
    pub fn open(name: DeviceName) -> Result<Self> {
        let backend = match name {
            DeviceName::Cpu => return Ok(Self::cpu()),
            DeviceName::Interpreter => return Ok(Self::interpreter()),
            DeviceName::Gpu => lanecraft_gpu::Device::open_gpu()?,
            DeviceName::Vulkan(index) => lanecraft_gpu::Device::open(index)?,
        };
        Ok(Self { name, backend: Backend::Vulkan(backend), note: None })
    }

    /// The SIMD JIT on all cores, or the interpreter if there is no libLLVM.
    pub fn cpu() -> Self {
        match lanecraft_cpu::jit_info() {
            Ok(_) => Self { name: DeviceName::Cpu, backend: Backend::Host(Host::new(Engine::Jit, None)), note: None },
            Err(reason) => {
                let note = Diagnostic::note(format!("running on the slower interpreter: {reason}"));
                Self { note: Some(Arc::new(note)), ..Self::interpreter() }
            }
        }
    }

    /// The interpreter.
    pub fn interpreter() -> Self {
        Self { name: DeviceName::Interpreter, backend: Backend::Host(Host::new(Engine::Interpreter, None)), note: None }
    }

    /// An interpreter that runs every dispatch under the checker, so that code which makes its own dispatches can be
    /// checked unchanged. [`Device::take_findings`] gives what it found.
    pub fn checking(options: CheckOptions) -> Self {
        Self { backend: Backend::Host(Host::new(Engine::Interpreter, Some(options))), ..Self::interpreter() }
    }

    /// What a [checking](Device::checking) device has found since the last call.
    pub fn take_findings(&self) -> Vec<Finding> {
        match &self.backend {
            Backend::Host(host) => std::mem::take(&mut host.findings()),
            Backend::Vulkan(_) => vec![],
        }
    }

    /// The device that really runs the shaders.
    pub fn name(&self) -> DeviceName {
        self.name
    }

    /// Why this is not the device that was asked for. Show it to the user.
    pub fn note(&self) -> Option<&Diagnostic> {
        self.note.as_deref()
    }

    /// Its features and limits, if it is a Vulkan device.
    pub fn vulkan_info(&self) -> Option<&lanecraft_gpu::DeviceInfo> {
        match &self.backend {
            Backend::Host(_) => None,
            Backend::Vulkan(device) => Some(device.info()),
        }
    }

    /// The subgroup size of a pipeline that asks for none.
    pub fn subgroup_size(&self) -> u32 {
        self.vulkan_info().map_or(lanecraft_cpu::DEFAULT_SUBGROUP_SIZE, |info| info.subgroup_size)
    }

    /// The subgroup sizes that a pipeline may ask for, in ascending order.
    pub fn subgroup_sizes(&self) -> &[u32] {
        self.vulkan_info().map_or(&lanecraft_cpu::SUBGROUP_SIZES, |info| &info.subgroup_sizes)
    }

    /// The most bytes that one descriptor reaches. A buffer may be larger, and be bound in slices.
    pub fn max_binding_bytes(&self) -> u64 {
        self.vulkan_info().map_or(lanecraft_cpu::MAX_BUFFER_BYTES as u64, |info| info.limits.storage_range.into())
    }

    /// Whether it still takes work. A Vulkan device does not after a fault: open it again.
    pub fn is_usable(&self) -> bool {
        match &self.backend {
            Backend::Host(_) => true,
            Backend::Vulkan(device) => device.is_usable(),
        }
    }

    /// A buffer of `size` zero bytes.
    pub fn buffer(&self, size: u64) -> Result<Buffer> {
        Ok(Buffer(match &self.backend {
            Backend::Host(host) => Storage::Host(host.adopt(bytes::Bytes::zeroed(size)?)),
            Backend::Vulkan(device) => Storage::Vulkan(device.buffer(size)?),
        }))
    }

    /// A buffer that is the caller's own memory, without a copy. It is dropped with the buffer.
    pub fn buffer_over(&self, memory: impl DerefMut<Target = [u8]> + Send + 'static) -> Result<Buffer> {
        let Backend::Host(host) = &self.backend else { return Err(Error::NeedsCpu) };
        Ok(Buffer(Storage::Host(host.adopt(bytes::Bytes::Lent(Box::new(memory))))))
    }

    /// Whether the buffer is on this device.
    pub fn owns(&self, buffer: &Buffer) -> bool {
        match (&self.backend, &buffer.0) {
            (Backend::Host(host), Storage::Host(memory)) => host.owns(memory),
            (Backend::Vulkan(device), Storage::Vulkan(buffer)) => device.owns(buffer),
            _ => false,
        }
    }

    /// A buffer that holds a copy of `values`.
    pub fn buffer_from<T: NoUninit>(&self, values: &[T]) -> Result<Buffer> {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        let buffer = self.buffer(bytes.len() as u64)?;
        buffer.write(0, bytes)?;
        Ok(buffer)
    }

    /// A buffer of `size` bytes that `fill` writes over zeros. On the CPU it writes the buffer itself, not a copy.
    pub fn buffer_with(&self, size: u64, fill: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<Buffer> {
        let buffer = self.buffer(size)?;
        match &buffer.0 {
            Storage::Host(memory) => fill(&mut memory.lock())?,
            Storage::Vulkan(target) => {
                let mut bytes = bytes::Bytes::zeroed(size)?;
                fill(&mut bytes)?;
                target.write(0, &bytes)?;
            }
        }
        Ok(buffer)
    }

    /// Copies between two buffers of one size without leaving the device. Both are locked at once, so one of them
    /// must be the caller's alone.
    pub(crate) fn copy(&self, from: &Buffer, to: &Buffer) -> Result<()> {
        Batch::new(self, vec![Step::Copy { from: from.view(), to: to.view() }])?.run().map(drop)
    }

    /// Compiles a shader for this device.
    pub fn pipeline(&self, shader: &Shader, options: &PipelineOptions) -> Result<Pipeline> {
        Pipeline::new(self, shader, options)
    }
}
