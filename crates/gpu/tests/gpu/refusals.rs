//! What would be invalid use of Vulkan is an error, and never reaches the driver.

use lanecraft_gpu::{Binding, Device, Dispatch, Error, PipelineOptions};

use crate::{STEP, bind, device, pipeline, pipeline_with};

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, message: &str) {
    let error = result.map(drop).unwrap_err().to_string();
    assert!(error.contains(message), "{error}");
}

#[test]
fn an_unknown_device_lists_the_others() {
    let Some(device) = device() else { return };
    assert_refused(Device::open(99), &format!("vulkan:{} ({})", device.info().index, device.info().name));
}

#[test]
fn features_go_by_their_vulkan_names() {
    let Some(device) = device() else { return };
    let info = device.info();
    assert!(info.has_feature("robustBufferAccess") && info.has_feature("uniformBufferStandardLayout"));
    assert!(info.has_property("VK_SUBGROUP_FEATURE_BASIC_BIT"));
    assert!(!info.has_feature("geometryShader") && !info.has_extension("VK_KHR_no_such_thing"));
}

#[test]
fn pipelines_beyond_the_device_are_unsupported() {
    let Some(device) = device() else { return };
    let limits = &device.info().limits;
    let output = "layout(binding = 0) buffer Out { uint result; };";
    let array = |bytes: u32| format!("uint big[{}];", bytes / 4 + 1);
    for (glsl, message) in [
        (
            "layout(local_size_x = 1024, local_size_y = 4) in; void main() {}".to_owned(),
            "maxComputeWorkGroupInvocations",
        ),
        (
            format!("shared {} void main() {{ result = big[result]; }}", array(limits.shared_bytes)),
            "maxComputeSharedMemorySize",
        ),
        (
            format!(
                "layout(push_constant) uniform P {{ {} }}; void main() {{ result = big[0]; }}",
                array(limits.push_constant_bytes)
            ),
            "maxPushConstantsSize",
        ),
        (
            "layout(set = 62, binding = 0) buffer B { uint b; }; void main() { b = 1; }".to_owned(),
            "maxBoundDescriptorSets",
        ),
        (
            "layout(binding = 1) uniform usampler2DMS i; void main() { result = texelFetch(i, ivec2(0), 0).x; }"
                .to_owned(),
            "0:1 is a multisampled image",
        ),
    ] {
        let error = pipeline(&device, &format!("{output} {glsl}")).unwrap_err();
        assert!(error.is_unsupported() && error.to_string().contains(message), "{error}");
    }
}

#[test]
fn a_capability_needs_its_feature() {
    let Some(device) = device() else { return };
    let glsl = "#extension GL_KHR_shader_subgroup_clustered : require
        layout(binding = 0) buffer B { uint b; }; void main() { b = subgroupClusteredAdd(b, 2); }";
    let result = pipeline(&device, glsl);
    if device.info().has_property("VK_SUBGROUP_FEATURE_CLUSTERED_BIT") {
        result.unwrap();
    } else {
        assert_refused(result, "lacks VK_SUBGROUP_FEATURE_CLUSTERED_BIT");
    }
}

#[test]
fn subgroups_that_the_device_cannot_form_are_refused() {
    let Some(device) = device() else { return };
    let with = |options| pipeline_with(&device, "layout(local_size_x = 3) in; void main() {}", &[].into(), options);
    let offers = format!("no subgroup size 256; it offers {}", device.info().subgroup_sizes[0]);
    assert_refused(with(PipelineOptions { subgroup_size: Some(256), ..Default::default() }), &offers);
    assert_refused(with(PipelineOptions { full_subgroups: true, ..Default::default() }), "not 3");
}

#[test]
fn dispatches_are_checked_against_their_pipeline() {
    let Some(device) = device() else { return };
    let (step, data) = (pipeline(&device, STEP).unwrap(), device.buffer(16).unwrap());
    let run = |dispatch| device.dispatch(&step, &dispatch, None);
    let bindings = [bind(0, 0, &[&data])];
    let sound = Dispatch { groups: [1; 3], bindings: &bindings, push_constants: &[0; 4] };
    assert_refused(run(Dispatch { bindings: &[], ..sound }), "binding 0:0, but nothing is bound");
    assert_refused(run(Dispatch { push_constants: &[0; 3], ..sound }), "4 bytes of push constants");
    assert_refused(run(Dispatch { groups: [1, u32::MAX, 1], ..sound }), "maxComputeWorkGroupCount");
    let two = [bind(0, 0, &[&data, &data])];
    assert_refused(run(Dispatch { bindings: &two, ..sound }), "but 2 are given");
    let odd = [Binding { set: 0, binding: 0, views: vec![data.slice(1..16).unwrap()] }];
    assert_refused(run(Dispatch { bindings: &odd, ..sound }), "starts at byte 1");
    let foreign = [bind(0, 0, &[&crate::device().unwrap().buffer(16).unwrap()])];
    assert_refused(run(Dispatch { bindings: &foreign, ..sound }), "another device");
    run(sound).unwrap();
}

#[test]
fn transfers_stay_within_their_buffers() {
    let Some(device) = device() else { return };
    let data = device.buffer(16).unwrap();
    let part = |range| data.slice(range).unwrap();
    assert_refused(device.buffer(u64::MAX), "maxMemoryAllocationSize");
    assert_refused(data.write(15, &[0; 2]), "2 bytes at offset 15");
    assert_refused(data.read(u64::MAX, &mut [0]), "do not fit");
    assert_refused(data.slice(8..17), "buffer of 16 bytes");
    assert_refused(device.batch().copy(part(0..8), part(4..12)), "overlap");
    assert_refused(device.batch().copy(part(0..4), part(8..16)), "4 bytes cannot fill 8");
    assert_refused(device.batch().fill(part(0..6), 0), "multiples of 4");
}
