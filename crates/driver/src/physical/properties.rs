//! The device's name, versions and further limits.

use std::ffi::c_char;

use ash::vk::{self, *};

use super::PhysicalDevice;
use super::limits::{self, BUFFER_BYTES, DESCRIPTORS, INLINE_BLOCK_BYTES, INVOCATIONS};
use crate::DeviceType;
use crate::ffi::Reply;

/// Khronos has given us no vendor's number, and another's would have programs take that vendor's paths.
pub const VENDOR: u32 = 0;

pub fn uuid() -> [u8; UUID_SIZE] {
    std::array::from_fn(|index| lanecraft_cache::Key::new("driver", &[]).as_bytes()[index])
}

fn c_text<const N: usize>(text: &str) -> [c_char; N] {
    std::array::from_fn(|index| text.as_bytes().get(index).filter(|_| index + 1 < N).map_or(0, |&byte| byte as c_char))
}

pub fn core(device: &PhysicalDevice) -> PhysicalDeviceProperties {
    let version = [env!("CARGO_PKG_VERSION_MAJOR"), env!("CARGO_PKG_VERSION_MINOR"), env!("CARGO_PKG_VERSION_PATCH")];
    let [major, minor, patch] = version.map(|part| part.parse().unwrap_or(0));
    PhysicalDeviceProperties {
        api_version: device.api_version(),
        driver_version: make_api_version(0, major, minor, patch),
        vendor_id: VENDOR,
        device_type: match device.settings.device_type {
            DeviceType::Cpu => PhysicalDeviceType::CPU,
            DeviceType::Discrete => PhysicalDeviceType::DISCRETE_GPU,
            DeviceType::Integrated => PhysicalDeviceType::INTEGRATED_GPU,
            DeviceType::Virtual => PhysicalDeviceType::VIRTUAL_GPU,
            DeviceType::Other => PhysicalDeviceType::OTHER,
        },
        device_name: c_text(&format!("lanecraft (subgroup size {})", device.subgroup_size())),
        pipeline_cache_uuid: uuid(),
        limits: limits::core(),
        ..Default::default()
    }
}

/// Fills a version's structure, and those that joined the core with it, whose members have the same names there.
macro_rules! describe {
    ($reply:ident, $version:ident { $($own:tt)* } $($structure:ident { $($value:expr => $($member:ident)*;)* })*) => {
        $($reply.set($structure { $($($member: $value,)*)* ..Default::default() });)*
        $reply.set($version { $($($($member: $value,)*)*)* $($own)* ..Default::default() });
    };
}

pub fn describe(device: &PhysicalDevice, reply: &mut Reply) {
    reply.set(PhysicalDeviceProperties2::default().properties(core(device)));
    vulkan_1_1(device, reply);
    vulkan_1_2(reply);
    vulkan_1_3(device, reply);
    reply.set(PhysicalDevicePushDescriptorPropertiesKHR::default().max_push_descriptors(32));
    reply.set(PhysicalDeviceRobustness2PropertiesEXT {
        robust_storage_buffer_access_size_alignment: 1,
        robust_uniform_buffer_access_size_alignment: 1,
        ..Default::default()
    });
}

fn vulkan_1_1(device: &PhysicalDevice, reply: &mut Reply) {
    use SubgroupFeatureFlags as Op;
    let quads = if *device.subgroup_sizes().start() >= 4 { Op::QUAD } else { Op::empty() };
    let moves = Op::SHUFFLE | Op::SHUFFLE_RELATIVE | Op::ROTATE_KHR | Op::ROTATE_CLUSTERED_KHR | quads;
    let subgroups = PhysicalDeviceSubgroupProperties::default()
        .subgroup_size(device.subgroup_size())
        .supported_stages(ShaderStageFlags::COMPUTE)
        .supported_operations(Op::BASIC | Op::VOTE | Op::ARITHMETIC | Op::BALLOT | Op::CLUSTERED | moves);
    reply.set(subgroups);
    describe! {
        reply,
        PhysicalDeviceVulkan11Properties {
            subgroup_size: subgroups.subgroup_size,
            subgroup_supported_stages: subgroups.supported_stages,
            subgroup_supported_operations: subgroups.supported_operations,
        }
        PhysicalDeviceIDProperties {
            *b"lanecraft device" => device_uuid;
            uuid() => driver_uuid;
        }
        PhysicalDeviceMaintenance3Properties {
            DESCRIPTORS => max_per_set_descriptors;
            device.heap.size => max_memory_allocation_size;
        }
        PhysicalDevicePointClippingProperties {}
        PhysicalDeviceMultiviewProperties {}
        PhysicalDeviceProtectedMemoryProperties {}
    }
}

fn vulkan_1_2(reply: &mut Reply) {
    describe! {
        reply,
        PhysicalDeviceVulkan12Properties { framebuffer_integer_color_sample_counts: SampleCountFlags::TYPE_1, }
        // The driver's id and its conformance version stay zero: it has neither.
        PhysicalDeviceDriverProperties {
            c_text("lanecraft") => driver_name;
            c_text(env!("CARGO_PKG_VERSION")) => driver_info;
        }
        PhysicalDeviceFloatControlsProperties {
            ShaderFloatControlsIndependence::ALL => denorm_behavior_independence rounding_mode_independence;
            vk::TRUE =>
                shader_signed_zero_inf_nan_preserve_float16 shader_signed_zero_inf_nan_preserve_float32
                shader_signed_zero_inf_nan_preserve_float64
                shader_denorm_preserve_float16 shader_denorm_preserve_float32 shader_denorm_preserve_float64
                shader_denorm_flush_to_zero_float16 shader_denorm_flush_to_zero_float32
                shader_denorm_flush_to_zero_float64
                shader_rounding_mode_rte_float16 shader_rounding_mode_rte_float32 shader_rounding_mode_rte_float64
                shader_rounding_mode_rtz_float16 shader_rounding_mode_rtz_float32 shader_rounding_mode_rtz_float64;
        }
        PhysicalDeviceDescriptorIndexingProperties {
            u32::MAX => max_update_after_bind_descriptors_in_all_pools;
            vk::TRUE => robust_buffer_access_update_after_bind;
            DESCRIPTORS =>
                max_per_stage_update_after_bind_resources max_per_stage_descriptor_update_after_bind_samplers
                max_per_stage_descriptor_update_after_bind_uniform_buffers
                max_per_stage_descriptor_update_after_bind_storage_buffers
                max_per_stage_descriptor_update_after_bind_sampled_images
                max_per_stage_descriptor_update_after_bind_storage_images
                max_per_stage_descriptor_update_after_bind_input_attachments
                max_descriptor_set_update_after_bind_samplers max_descriptor_set_update_after_bind_uniform_buffers
                max_descriptor_set_update_after_bind_storage_buffers
                max_descriptor_set_update_after_bind_sampled_images
                max_descriptor_set_update_after_bind_storage_images
                max_descriptor_set_update_after_bind_input_attachments;
            limits::core().max_descriptor_set_storage_buffers_dynamic =>
                max_descriptor_set_update_after_bind_uniform_buffers_dynamic
                max_descriptor_set_update_after_bind_storage_buffers_dynamic;
        }
        PhysicalDeviceTimelineSemaphoreProperties { u64::MAX => max_timeline_semaphore_value_difference; }
        PhysicalDeviceDepthStencilResolveProperties {
            ResolveModeFlags::SAMPLE_ZERO => supported_depth_resolve_modes supported_stencil_resolve_modes;
        }
        PhysicalDeviceSamplerFilterMinmaxProperties {}
    }
}

fn vulkan_1_3(device: &PhysicalDevice, reply: &mut Reply) {
    describe! {
        reply,
        PhysicalDeviceVulkan13Properties { max_inline_uniform_total_size: 16 * INLINE_BLOCK_BYTES, }
        PhysicalDeviceSubgroupSizeControlProperties {
            *device.subgroup_sizes().start() => min_subgroup_size;
            *device.subgroup_sizes().end() => max_subgroup_size;
            INVOCATIONS => max_compute_workgroup_subgroups;
            ShaderStageFlags::COMPUTE => required_subgroup_size_stages;
        }
        PhysicalDeviceInlineUniformBlockProperties {
            INLINE_BLOCK_BYTES => max_inline_uniform_block_size;
            16 =>
                max_per_stage_descriptor_inline_uniform_blocks max_descriptor_set_inline_uniform_blocks
                max_per_stage_descriptor_update_after_bind_inline_uniform_blocks
                max_descriptor_set_update_after_bind_inline_uniform_blocks;
        }
        PhysicalDeviceShaderIntegerDotProductProperties {
            vk::TRUE =>
                integer_dot_product4x8_bit_packed_unsigned_accelerated
                integer_dot_product4x8_bit_packed_signed_accelerated
                integer_dot_product4x8_bit_packed_mixed_signedness_accelerated;
        }
        PhysicalDeviceTexelBufferAlignmentProperties {
            limits::core().min_texel_buffer_offset_alignment =>
                storage_texel_buffer_offset_alignment_bytes uniform_texel_buffer_offset_alignment_bytes;
        }
        PhysicalDeviceMaintenance4Properties { BUFFER_BYTES => max_buffer_size; }
    }
}
