//! Pipelines: their caches, their constants and their subgroups.

use ash::vk;

use crate::gpu::{Gpu, with_arguments};
use crate::{on_driver, run_case};

/// Sums ones over a subgroup.
const COUNT: &str = "layout(local_size_x = 128) in;
    void main() { uint lanes = subgroupAdd(1u); if (ID == 0) { a[0] = lanes; a[1] = gl_SubgroupSize; } }";

fn results(gpu: &Gpu, pipeline: vk::Pipeline, count: usize) -> Vec<u32> {
    let buffer = gpu.buffer(&vec![0; count]);
    gpu.run(|cmd| gpu.dispatch(cmd, pipeline, &[&buffer], 0, 1));
    buffer.read()
}

/// Sets constants of every width, at odd offsets, and checks what the shader makes of them.
pub fn run_with_every_constant(gpu: &Gpu) {
    let shader = "layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const bool ON = false; layout(constant_id = 2) const int8_t C = int8_t(0);
        layout(constant_id = 3) const int16_t S = 0s; layout(constant_id = 4) const float16_t H = 0.0hf;
        layout(constant_id = 5) const float F = 0; layout(constant_id = 6) const int64_t L = 0;
        layout(constant_id = 7) const double D = 0; layout(constant_id = 8) const uint KEPT = 17;
        void main() {
            if (ID != 2) return;
            a[0] = gl_WorkGroupSize.x; a[1] = uint(ON); a[2] = int(C); a[3] = int(S); a[4] = int(float(H) * 2);
            a[5] = int(F * 2); a[6] = int(L >> 32); a[7] = int(D * 4); a[8] = KEPT;
        }";
    let values: [(u32, &[u8]); 9] = [
        (2, &(-5i8).to_ne_bytes()),
        (0, &3u32.to_ne_bytes()),
        (1, &vk::TRUE.to_ne_bytes()),
        (3, &(-300i16).to_ne_bytes()),
        (4, &0xbe00u16.to_ne_bytes()),
        (5, &2.5f32.to_ne_bytes()),
        (6, &(-7i64 << 32).to_ne_bytes()),
        (7, &(-2.25f64).to_ne_bytes()),
        (99, &[1; 4]),
    ];
    let mut data = Vec::new();
    let entries = values.map(|(constant_id, bytes)| {
        data.extend(bytes);
        vk::SpecializationMapEntry { constant_id, offset: (data.len() - bytes.len()) as u32, size: bytes.len() }
    });
    let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
    let stage = vk::PipelineShaderStageCreateInfo::default().specialization_info(&constants);
    let pipeline = gpu.pipeline(&with_arguments(shader), vk::ComputePipelineCreateInfo::default().stage(stage));
    assert_eq!(results(gpu, pipeline, 9), [3, 1, -5, -300, -3, 5, -7, -9, 17].map(i32::cast_unsigned));
}

#[test]
fn constants_of_every_width_are_specialized() {
    on_driver(run_with_every_constant);
}

#[test]
fn a_pipeline_may_require_a_subgroup_size() {
    on_driver(|gpu| {
        for size in [4, 16, 128] {
            let mut required =
                vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default().required_subgroup_size(size);
            let full = vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
            let stage = vk::PipelineShaderStageCreateInfo::default().flags(full).push_next(&mut required);
            let pipeline = gpu.pipeline(&with_arguments(COUNT), vk::ComputePipelineCreateInfo::default().stage(stage));
            assert_eq!(results(gpu, pipeline, 2), [size; 2]);
        }
    });
}

#[test]
fn the_users_subgroup_size_is_the_only_one() {
    let cases = [("", [32, 4, 128]), ("--subgroup-size 1", [1; 3]), ("--subgroup-size 64", [64; 3])];
    for (options, sizes) in cases {
        let program = |gpu: &Gpu| {
            let mut v11 = vk::PhysicalDeviceVulkan11Properties::default();
            let mut v13 = vk::PhysicalDeviceVulkan13Properties::default();
            let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut v11).push_next(&mut v13);
            unsafe { gpu.instance.get_physical_device_properties2(gpu.physical, &mut properties) };
            assert_eq!([v11.subgroup_size, v13.min_subgroup_size, v13.max_subgroup_size], sizes);
            assert_eq!(results(gpu, gpu.pipeline(&with_arguments(COUNT), Default::default()), 2), [sizes[0]; 2]);
        };
        run_case(options, options, program).map(|finished| finished.expect(0, &[]));
    }
}

#[test]
fn a_cache_spares_compiling_and_can_be_merged_and_saved() {
    on_driver(|gpu| unsafe {
        let [first, second] = [(); 2].map(|()| gpu.create_pipeline_cache(&Default::default(), None).unwrap());
        let [code, other] = [7, 8].map(|value| with_arguments(&format!("void main() {{ a[0] = {value}; }}")));
        let cached_only = vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED;
        let cached_only = vk::ComputePipelineCreateInfo::default().flags(cached_only);
        let compiled = gpu.try_pipeline(&code, first, Default::default()).unwrap();
        assert_eq!(gpu.try_pipeline(&code, second, cached_only), Err(vk::Result::PIPELINE_COMPILE_REQUIRED));
        gpu.merge_pipeline_caches(second, &[first]).unwrap();
        assert_eq!(gpu.try_pipeline(&other, second, cached_only), Err(vk::Result::PIPELINE_COMPILE_REQUIRED));

        let mut feedback = vk::PipelineCreationFeedback::default();
        let mut asked = vk::PipelineCreationFeedbackCreateInfo::default().pipeline_creation_feedback(&mut feedback);
        let found = gpu.try_pipeline(&code, second, cached_only.push_next(&mut asked)).unwrap();
        assert!(feedback.flags.contains(vk::PipelineCreationFeedbackFlags::APPLICATION_PIPELINE_CACHE_HIT));
        assert_ne!(found, compiled, "private data needs a handle for each object");
        let mut asked = vk::PipelineCreationFeedbackCreateInfo::default().pipeline_creation_feedback(&mut feedback);
        assert!(gpu.try_pipeline(&other, second, cached_only.push_next(&mut asked)).is_err());
        assert!(feedback.flags.is_empty(), "feedback on no pipeline is not valid");

        let data = gpu.get_pipeline_cache_data(second).unwrap();
        assert_eq!(data[16..], gpu.instance.get_physical_device_properties(gpu.physical).pipeline_cache_uuid);
        for data in [&data[..], b"not a cache"] {
            assert!(
                gpu.create_pipeline_cache(&vk::PipelineCacheCreateInfo::default().initial_data(data), None).is_ok()
            );
        }
        gpu.destroy_pipeline(compiled, None);
        [first, second].into_iter().for_each(|cache| gpu.destroy_pipeline_cache(cache, None));
        assert_eq!(results(gpu, found, 1), [7]);
    });
}

#[test]
fn narrow_types_and_wide_atomics_work() {
    let shader = "#extension GL_EXT_shader_atomic_int64 : require
        #extension GL_EXT_shader_atomic_float : require
        layout(local_size_x = 4) in;
        layout(binding = 0) buffer N { uint8_t bytes[4]; uint16_t halves[2]; uint64_t wide; float sum; };
        void main() {
            bytes[ID] = uint8_t(ID + 1); if (ID < 2) halves[ID] = uint16_t(ID + 5);
            atomicAdd(wide, 1ul << 31); atomicAdd(sum, 0.5);
        }";
    on_driver(|gpu| {
        let pipeline = gpu.pipeline(&crate::gpu::spirv(shader), Default::default());
        assert_eq!(results(gpu, pipeline, 5), [0x0403_0201, 0x0006_0005, 0, 2, 2f32.to_bits()]);
    });
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_programs_flush_to_zero_does_not_reach_shaders() {
    const FLUSHING: u32 = 0x9fc0;
    on_driver(|gpu| unsafe {
        // Threads inherit the mode, so it is set before the driver has any.
        std::arch::asm!("ldmxcsr [{}]", in(reg) &FLUSHING);
        let pipeline = gpu.kernel("a[ID] = floatBitsToUint(uintBitsToFloat(a[ID]) * 0.5);");
        // With no timeout this thread runs the batch, and with one the queue's does.
        for timeout in [u64::MAX, 60_000_000_000] {
            let buffer = gpu.buffer(&vec![8; 50_000]);
            let cmd = gpu.record(|cmd| gpu.dispatch(cmd, pipeline, &[&buffer], 0, 50_000));
            gpu.wait(gpu.submit(0, &[], cmd, &[]), timeout).unwrap();
            assert!(buffer.read().iter().all(|&bits| bits == 4));
        }
        let mut mode = 0u32;
        std::arch::asm!("stmxcsr [{}]", in(reg) &mut mode);
        assert_eq!(mode & !0x3f, FLUSHING);
    });
}
