//! Runs SPIR-V compute shaders on a Vulkan device.
//!
//! Open a [`Device`], make [`Buffer`]s and a [`Pipeline`] on it, and run a [`Dispatch`], alone or in a [`Batch`].
//! Every call returns once the device has finished. All types may be shared between threads: pipelines compile
//! side by side, and submissions to one device take turns.
//!
//! An image is a buffer too, and [`View::with_descriptor`] says how its texels lie. A dispatch copies it to a
//! `VkImage`, and back if the shader writes it.
//!
//! The Vulkan loader is opened at run time. Drivers do not check their input, so this crate checks limits,
//! alignments and a module's requirements before it calls one. It does not validate the SPIR-V itself.

mod batch;
mod buffer;
mod device;
mod error;
mod image_use;
mod images;
mod info;
mod pipeline;
mod quirks;
mod requirements;
mod sampler;
mod subgroups;
#[allow(unsafe_code)]
mod vulkan;
mod words;

pub use batch::{Batch, Binding, Dispatch};
pub use buffer::{Buffer, View};
pub use device::{Device, devices};
pub use error::Error;
pub use info::{DeviceInfo, DeviceKind, Limits};
pub use pipeline::{Pipeline, PipelineOptions};
