//! Tests the engines against plain references and against each other, through GLSL.
//!
//! `LANECRAFT_TEST_DEVICE=gpu` adds a Vulkan device, and `LANECRAFT_TEST_PROGRAMS` sets how many programs are generated.
#![allow(clippy::panic, clippy::print_stderr, clippy::unwrap_used)]

mod compiling;
mod damaged;
mod generated;
mod generator;
mod specializing;
mod subgroups;
mod targets;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use lanecraft::{Binding, CompileOptions, Device, Dispatch, PipelineOptions, Shader, Source};
use lanecraft_cpu::{Bounds, Engine, Kernel, Options, View};
use lanecraft_ir::Program;

fn compile(glsl: &str) -> Shader {
    Shader::from_glsl(&Source::new("test.comp", glsl), &CompileOptions::default())
        .unwrap_or_else(|error| panic!("{error}\n{glsl}"))
}

fn import(shader: &Shader) -> Program {
    shader.module().import(None, &Default::default(), &Default::default()).unwrap()
}

fn has_jit() -> bool {
    lanecraft_testing::require("libLLVM", lanecraft_cpu::jit_info()).is_some()
}

fn vulkan_device() -> Option<Device> {
    std::env::var("LANECRAFT_TEST_DEVICE").ok().map(|name| Device::open(name.parse().unwrap()).unwrap())
}

/// `LANECRAFT_TEST_PROGRAMS` is a count, or a range such as `17..18`.
fn seed_range() -> std::ops::Range<usize> {
    let wanted = std::env::var("LANECRAFT_TEST_PROGRAMS").unwrap_or("200".into());
    let (start, end) = wanted.split_once("..").unwrap_or(("0", &wanted));
    start.parse().unwrap()..end.parse().unwrap()
}

fn options(engine: Engine, subgroup_size: u32, gang_width: Option<u32>) -> Options {
    Options { engine, subgroup_size, gang_width, bounds: Bounds::Robust, ..Options::default() }
}

const TIMEOUT: Option<Duration> = Some(Duration::from_secs(120));

/// Binds the buffers in order, and returns what they hold afterwards.
fn run_on_cpu(
    program: &Program,
    options: &Options,
    groups: [u32; 3],
    buffers: &[Vec<u64>],
) -> Result<Vec<Vec<u64>>, String> {
    let mut buffers = buffers.to_vec();
    let views = buffers.iter_mut().map(|words| vec![View::new(bytemuck::cast_slice_mut(words))]);
    let bindings: Vec<_> =
        (0..).zip(views).map(|(binding, views)| lanecraft_cpu::Binding { set: 0, binding, views }).collect();
    let kernel = Kernel::new(program, options).map_err(|error| error.to_string())?;
    let dispatch = lanecraft_cpu::Dispatch { groups, bindings: &bindings, timeout: TIMEOUT, ..Default::default() };
    kernel.dispatch(&dispatch).result.map_err(|error| error.to_string())?;
    Ok(buffers)
}

fn run_on_device(
    device: &Device,
    shader: &Shader,
    groups: [u32; 3],
    buffers: &[Vec<u64>],
) -> Result<Vec<Vec<u64>>, String> {
    let run = || -> lanecraft::Result<_> {
        let options = PipelineOptions { subgroup_size: Some(device.subgroup_size()), ..Default::default() };
        let buffers = buffers.iter().map(|words| device.buffer_from(words)).collect::<Result<Vec<_>, _>>()?;
        let bindings: Vec<_> = (0..).zip(&buffers).map(|(binding, buffer)| Binding::new(0, binding, buffer)).collect();
        device.pipeline(shader, &options)?.dispatch(&Dispatch {
            groups,
            bindings: &bindings,
            timeout: TIMEOUT,
            ..Default::default()
        })?;
        buffers.iter().map(|buffer| buffer.to_vec()).collect()
    };
    run().map_err(|error| error.to_string())
}

/// Calls `case` with each number below `count`, on all cores.
fn in_parallel(count: usize, case: impl Fn(usize) + Sync) {
    let next = AtomicUsize::new(0);
    let work = || {
        std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&index| index < count)
            .for_each(&case)
    };
    std::thread::scope(|scope| (0..lanecraft_cpu::threads()).for_each(|_| drop(scope.spawn(work))));
}
