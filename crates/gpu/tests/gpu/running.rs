//! What a device does with sound requests.

use std::process::Command;
use std::time::Duration;

use lanecraft_gpu::{Binding, Dispatch, Error, PipelineOptions};
use lanecraft_testing::require;

use crate::{STEP, bind, buffer, device, pipeline, pipeline_with, words};

fn one_group(bindings: &[Binding]) -> Dispatch<'_> {
    Dispatch { groups: [1; 3], bindings, push_constants: &[] }
}

#[test]
fn buffers_start_as_zeros_and_keep_what_is_written() {
    let Some(device) = device() else { return };
    // Longer than one staged transfer, and no multiple of four.
    let bytes: Vec<u8> = (0..(17 << 20) + 3).map(|index: u32| (index % 251) as u8).collect();
    assert!(device.buffer_from(&bytes).unwrap().to_vec().unwrap() == bytes);
    let buffer = device.buffer(7).unwrap();
    buffer.write(3, &[1, 2]).unwrap();
    assert_eq!(buffer.to_vec().unwrap(), [0, 0, 0, 1, 2, 0, 0]);
    assert_eq!(device.buffer(0).unwrap().to_vec().unwrap(), [0u8; 0]);
}

#[test]
fn each_command_of_a_batch_sees_the_last_ones_writes() {
    let Some(device) = device() else { return };
    let (step, data, copy) =
        (pipeline(&device, STEP).unwrap(), device.buffer(1024).unwrap(), device.buffer(1024).unwrap());
    let bindings = [bind(0, 0, &[&data])];
    let mut batch = device.batch();
    batch.fill(data.view(), 5).unwrap();
    for add in 0..100u32 {
        batch
            .dispatch(&step, &Dispatch { groups: [64, 1, 1], bindings: &bindings, push_constants: &add.to_ne_bytes() })
            .unwrap();
    }
    batch.copy(data.view(), copy.view()).unwrap();
    let expected = (0..100).fold(5u32, |value, add| value.wrapping_mul(3).wrapping_add(add));
    for _ in 0..2 {
        assert!(batch.submit(None).unwrap() > Duration::ZERO);
        assert_eq!(words(&copy), [expected; 256]);
    }
}

#[test]
fn a_batch_that_is_timed_behind_work_runs_once() {
    let Some(device) = device() else { return };
    let glsl = "layout(local_size_x = 1) in; layout(binding = 0) buffer Data { uint runs; }; void main() { runs++; }";
    let pipeline = pipeline_with(&device, glsl, &Default::default(), PipelineOptions::default()).unwrap();
    let (runs, mut batch) = (buffer(&device, &[0]), device.batch());
    batch.submit_behind_work(None).unwrap();
    batch.dispatch(&pipeline, &one_group(&[bind(0, 0, &[&runs])])).unwrap();
    assert!(batch.submit_behind_work(None).unwrap() > Duration::ZERO);
    assert_eq!(words(&runs), [1]);
}

#[test]
fn sets_arrays_ranges_and_constants_reach_the_shader() {
    let Some(device) = device() else { return };
    let glsl = "layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const bool NEGATE = false;
        layout(set = 0, binding = 7) uniform Scale { uint scale; };
        layout(set = 0, binding = 1) buffer Unused { uint unused; };
        layout(set = 2, binding = 0) readonly buffer In { uint values[]; } inputs[2];
        layout(set = 3, binding = 1) buffer Out { uint results[]; };
        void main() {
            uint i = gl_LocalInvocationID.x, sum = inputs[0].values[i] * scale + inputs[1].values.length();
            results[i] = NEGATE ? -sum : sum;
        }";
    let pipeline = pipeline_with(&device, glsl, &[(0, 3), (1, 1), (9, 9)].into(), PipelineOptions::default()).unwrap();
    let (input, results) = (buffer(&device, &Vec::from_iter(0..200)), device.buffer(16).unwrap());
    let views = vec![input.slice(256..512).unwrap(), input.slice(512..532).unwrap()];
    let bindings =
        [bind(0, 7, &[&buffer(&device, &[10])]), Binding { set: 2, binding: 0, views }, bind(3, 1, &[&results])];
    device.dispatch(&pipeline, &one_group(&bindings), None).unwrap();
    assert_eq!(words(&results), [-645, -655, -665, 0].map(i32::cast_unsigned));
}

#[test]
fn an_unbounded_array_takes_its_length_from_each_dispatch() {
    let Some(device) = device() else { return };
    let glsl = "#extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) buffer Each { uint value; } each[];
        void main() { each[gl_WorkGroupID.x].value += gl_NumWorkGroups.x; }";
    let pipeline = match pipeline(&device, glsl) {
        Err(error) => return assert!(!device.info().has_feature("runtimeDescriptorArray") && error.is_unsupported()),
        Ok(pipeline) => pipeline,
    };
    let buffers = [0, 10, 20].map(|value| buffer(&device, &[value]));
    for count in [3, 2] {
        let bindings = [bind(0, 0, &buffers.each_ref()[..count])];
        device.dispatch(&pipeline, &Dispatch { groups: [count as u32, 1, 1], ..one_group(&bindings) }, None).unwrap();
    }
    assert_eq!(buffers.each_ref().map(|buffer| words(buffer)[0]), [5, 15, 23]);
}

#[test]
fn access_out_of_bounds_reads_zero_and_writes_nothing() {
    let Some(device) = device() else { return };
    let glsl = "layout(binding = 0) buffer Part { uint part[]; };
        layout(binding = 1) buffer Empty { uint empty[]; };
        void main() { part[0] = part[70] + empty[0] + empty.length() + 1; part[100] = 1; empty[0] = 1; }";
    let data = buffer(&device, &[7; 128]);
    let part = Binding { set: 0, binding: 0, views: vec![data.slice(0..256).unwrap()] };
    let bindings = [part, bind(0, 1, &[&device.buffer(0).unwrap()])];
    device.dispatch(&pipeline(&device, glsl).unwrap(), &one_group(&bindings), None).unwrap();
    let data = words(&data);
    assert_eq!((data[0], &data[1..]), (1, &[7; 127][..]));
}

#[test]
fn a_shader_follows_device_addresses() {
    let Some(device) = device() else { return };
    let glsl = "#extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Words { uint at[]; };
        layout(push_constant) uniform Push { Words words; };
        void main() { words.at[1] = words.at[0] + 1; }";
    let data = buffer(&device, &[41, 0]);
    let dispatch = Dispatch { push_constants: &data.address().unwrap().to_ne_bytes(), ..one_group(&[]) };
    device.dispatch(&pipeline(&device, glsl).unwrap(), &dispatch, None).unwrap();
    assert_eq!(words(&data), [41, 42]);
}

#[test]
fn a_shader_sees_each_subgroup_size_on_offer() {
    let Some(device) = device() else { return };
    let glsl = "#extension GL_KHR_shader_subgroup_arithmetic : require
        layout(local_size_x = 128) in;
        layout(binding = 0) buffer Out { uint size, lanes; };
        void main() {
            uint sum = subgroupAdd(1);
            if (gl_LocalInvocationID.x == 127) { size = gl_SubgroupSize; lanes = sum; }
        }";
    assert!(device.info().subgroup_sizes.contains(&device.info().subgroup_size));
    for &size in &device.info().subgroup_sizes {
        let options = PipelineOptions { subgroup_size: Some(size), full_subgroups: true, ..Default::default() };
        let (pipeline, out) = (pipeline_with(&device, glsl, &[].into(), options).unwrap(), device.buffer(8).unwrap());
        device.dispatch(&pipeline, &one_group(&[bind(0, 0, &[&out])]), None).unwrap();
        assert_eq!(words(&out), [size, size]);
    }
}

#[test]
fn threads_share_a_device() {
    let Some(device) = device() else { return };
    let step = pipeline(&device, STEP).unwrap();
    std::thread::scope(|scope| {
        for add in 0..4u32 {
            let (device, step) = (&device, &step);
            scope.spawn(move || {
                for start in 0..50 {
                    let data = buffer(device, &[start; 4]);
                    let bindings = [bind(0, 0, &[&data])];
                    device
                        .dispatch(step, &Dispatch { push_constants: &add.to_ne_bytes(), ..one_group(&bindings) }, None)
                        .unwrap();
                    assert_eq!(words(&data), [start * 3 + add; 4]);
                }
            });
        }
    });
}

#[test]
fn a_timeout_gives_up_that_device_and_no_other() {
    let Some(slow) = device() else { return };
    let glsl = "layout(binding = 0) coherent buffer Data { uint value; };
        void main() { for (uint i = 0; i < 20000; ++i) atomicAdd(value, atomicOr(value, i)); }";
    let data = buffer(&slow, &[1]);
    let bindings = [bind(0, 0, &[&data])];
    let dispatch = Dispatch { groups: [200, 1, 1], ..one_group(&bindings) };
    let result = slow.dispatch(&pipeline(&slow, glsl).unwrap(), &dispatch, Some(Duration::ZERO));
    assert!(matches!(result, Err(Error::Timeout(_))), "{result:?}");
    assert!(!slow.is_usable() && matches!(data.to_vec(), Err(Error::Stuck)));
    assert_eq!(words(&buffer(&device().unwrap(), &[2])), [2]);
}

/// Runs all the other tests again in a process that has the layer on.
#[test]
fn the_validation_layer_finds_nothing() {
    let Some(_) = device() else { return };
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--skip", "validation_layer", "--nocapture"])
        .env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
        .env("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT")
        .env("VK_LOADER_DEBUG", "layer")
        .output()
        .unwrap();
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let inserted = stderr.lines().find(|line| line.contains("Insert") && line.contains("VK_LAYER_KHRONOS_validation"));
    let Some(_) = require("the Khronos validation layer", inserted.ok_or("the loader did not insert it")) else {
        return;
    };
    // A layer that is older than the driver does not know all the features that the driver offers.
    let is_finding = |line: &str| line.contains("Validation ") && !line.contains("unknown VkStructureType");
    assert!(output.status.success() && !stdout.lines().any(is_finding), "{stdout}");
}
