//! The Rust API, end to end.
#![allow(clippy::unwrap_used, clippy::panic)]

mod addresses;
mod dispatch;
mod jobs;
mod names;
mod npy;
mod printing;
mod reference;
mod subgroups;
mod values;

use lanecraft::{CompileOptions, Device, DeviceName, Input, Job, Pipeline, PipelineOptions, Result, Shader, Source};
use lanecraft_testing::require;

/// The JIT and the interpreter.
fn host_devices() -> Vec<Device> {
    let cpu = Device::cpu();
    let jit = require("libLLVM", cpu.note().cloned().map_or(Ok(cpu), Err));
    jit.into_iter().chain([Device::interpreter()]).collect()
}

/// Those, and `vulkan:0`.
fn all_devices() -> Vec<Device> {
    host_devices().into_iter().chain(require("lavapipe", Device::open(DeviceName::Vulkan(0)))).collect()
}

/// `body` starts on line 6.
fn shader(body: &str) -> Shader {
    let extensions =
        ["shader_explicit_arithmetic_types", "buffer_reference_uvec2", "nonuniform_qualifier", "debug_printf"];
    let head: String = extensions.map(|name| format!("#extension GL_EXT_{name} : enable\n")).concat();
    let source = Source::new("test.comp", format!("#version 450\n{head}{body}"));
    Shader::from_glsl(&source, &CompileOptions::default()).unwrap()
}

fn compile(device: &Device, body: &str) -> Pipeline {
    device.pipeline(&shader(body), &PipelineOptions::default()).unwrap()
}

fn at_size(device: &Device, shader: &Shader, subgroup_size: u32) -> Pipeline {
    device
        .pipeline(shader, &PipelineOptions { subgroup_size: Some(subgroup_size), ..PipelineOptions::default() })
        .unwrap()
}

/// A job from inputs as `--in` takes them.
fn job(pipeline: &Pipeline, inputs: &[&str]) -> Result<Job> {
    let pairs = inputs.iter().map(|input| input.split_once('=').unwrap());
    pairs.fold(pipeline.job(), |job, (name, source)| job.input(name, source.parse::<Input>().unwrap())).build()
}

/// A pipeline that only declares `block` as `B`, for tests of how it is filled.
fn declaring(block: &str) -> Pipeline {
    let body =
        format!("struct P {{ vec3 at; uint8_t id; }};\nlayout(binding = 0) buffer B {{ {block} }};\nvoid main() {{}}");
    compile(&Device::interpreter(), &body)
}

fn read<T: lanecraft::Element>(job: &Job, name: &str) -> Vec<T> {
    job.output(name).unwrap().to_vec().unwrap()
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, words: &[&str]) {
    let text = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| text.contains(word)), "expected all of {words:?} in: {text}");
}
