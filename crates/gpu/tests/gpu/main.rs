//! Tests on the first GPU, or where there is none on the first Vulkan device.
#![allow(clippy::unwrap_used, reason = "the helpers of tests")]

mod refusals;
mod running;

use lanecraft_gpu::{Binding, Buffer, Device, Error, Pipeline, PipelineOptions};
use lanecraft_spirv::{Module, Specialization};

fn device() -> Option<Device> {
    lanecraft_testing::require("a Vulkan device", Device::open_gpu().or_else(|_| Device::open(0)))
}

fn pipeline_with(
    device: &Device,
    glsl: &str,
    constants: &Specialization,
    options: PipelineOptions,
) -> Result<Pipeline, Error> {
    let source = lanecraft_report::Source::new("test.comp", format!("#version 450\n{glsl}"));
    let target = lanecraft_glsl::Options { target_env: "vulkan1.2".parse().ok(), ..Default::default() };
    let compiled = lanecraft_glsl::compile(&source, &target, &lanecraft_cache::Cache::off()).unwrap();
    let module = Module::from_words(compiled.words).unwrap();
    device.pipeline(&module, &module.interface(None, constants).unwrap(), constants, &options)
}

fn pipeline(device: &Device, glsl: &str) -> Result<Pipeline, Error> {
    pipeline_with(device, glsl, &Specialization::new(), PipelineOptions::default())
}

fn buffer(device: &Device, words: &[u32]) -> Buffer {
    device.buffer_from(bytemuck::cast_slice(words)).unwrap()
}

fn words(buffer: &Buffer) -> Vec<u32> {
    buffer.to_vec().unwrap().chunks(4).map(bytemuck::pod_read_unaligned).collect()
}

fn bind(set: u32, binding: u32, buffers: &[&Buffer]) -> Binding {
    Binding { set, binding, views: buffers.iter().map(|buffer| buffer.view()).collect() }
}

/// Multiplies each element by three and adds a push constant.
const STEP: &str = "layout(local_size_x = 4) in;
    layout(binding = 0) buffer Data { uint data[]; };
    layout(push_constant) uniform Push { uint add; };
    void main() { data[gl_GlobalInvocationID.x] = data[gl_GlobalInvocationID.x] * 3 + add; }";
