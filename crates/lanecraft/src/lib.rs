//! Runs, tests and checks GLSL and SPIR-V compute shaders on any CPU or GPU.
//!
//! A [`Shader`] is compiled for a [`Device`] into a [`Pipeline`]. A [`Job`] then fills its resources by name, and
//! places each value by the shader's own layout:
//!
//! ```
//! use lanecraft::{CompileOptions, Device, PipelineOptions, Shader, Source, json};
//!
//! let source = Source::new("scale.comp", "#version 450
//!     layout(local_size_x = 64) in;
//!     layout(push_constant) uniform Arguments { float factor; };
//!     layout(binding = 0) buffer Values { float values[]; };
//!     void main() {
//!         uint i = gl_GlobalInvocationID.x;
//!         if (i < values.length()) values[i] *= factor;
//!     }");
//! let shader = Shader::from_glsl(&source, &CompileOptions::default())?;
//! let pipeline = Device::cpu().pipeline(&shader, &PipelineOptions::default())?;
//!
//! let job = pipeline.job().invocations([3, 1, 1]).input("values", &[1, 2, 3]).input("factor", json!(0.5)).build()?;
//! job.run()?;
//! assert_eq!(job.output("values")?.to_vec::<f32>()?, [0.5, 1.0, 1.5]);
//! # Ok::<(), lanecraft::Error>(())
//! ```
//!
//! Below jobs, [`Pipeline::dispatch`] takes [`Buffer`]s by set and binding, and push constants as bytes.
//!
//! [`kernels`] has tuned shaders for common jobs.
//!
//! Nothing here prints: show [`Shader::notes`] and [`Device::note`] to your users.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/running.md")]
#[doc = include_str!("../../../docs/checking.md")]
#[doc = include_str!("../../../docs/images.md")]
struct ExamplesInTheManual;

mod check;
mod device;
mod error;
mod files;
pub mod image;
mod inspect;
mod job;
pub mod kernels;
pub mod script;
mod shader;
mod value;

pub use half::f16;
pub use lanecraft_cpu::{Stage, interrupt, resume};
pub use lanecraft_glsl::{Options as CompileOptions, TargetEnv};
pub use lanecraft_gpu::DeviceInfo as VulkanInfo;
pub use lanecraft_report::{Diagnostic, Location, Severity, Source, Style, one_line, printable, write_json};
pub use lanecraft_spirv::{
    Block, Descriptors, Interface, Layout, Member, Module, Resource, ResourceKind, Scalar, SpecConstant, Specialization,
};
pub use serde_json::json;

pub use check::{CheckOptions, Finding, FindingKind, Progress, TracedLine};
pub use device::{
    Binding, Buffer, Device, DeviceDescription, DeviceName, Dispatch, Message, Pipeline, PipelineOptions, Run, View,
    devices,
};
pub use error::{Error, Fault, Result};
pub use inspect::{Constant, Explanation};
pub use job::{
    ArrayInput, BenchOptions, Input, Job, JobBuilder, NameError, Output, OutputFiles, Timings, WrittenArray,
};
pub use shader::Shader;
pub use value::{Element, ValueError};
