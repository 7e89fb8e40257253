//! Reads a device's properties into a [`DeviceInfo`].

use std::collections::BTreeSet;
use std::ffi::{CStr, FromBytesUntilNulError};

use ash::vk;

use super::features::Features;
use super::instance::Adapter;
use crate::info::Names;
use crate::{DeviceInfo, DeviceKind, Limits};

pub(super) fn text(name: Result<&CStr, FromBytesUntilNulError>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}

/// Describes `raw`, which `instance` listed.
pub(super) fn describe(
    instance: &ash::Instance,
    raw: vk::PhysicalDevice,
    index: usize,
    extensions: BTreeSet<String>,
    instance_extensions: BTreeSet<String>,
) -> Adapter {
    // SAFETY: the instance listed the device.
    let core = unsafe { instance.get_physical_device_properties(raw) };
    let api = core.api_version;
    let version = (vk::api_version_major(api), vk::api_version_minor(api), vk::api_version_patch(api));
    let has = |extension: &str| version >= (1, 3, 0) || extensions.contains(extension);

    let mut v11 = vk::PhysicalDeviceVulkan11Properties::default();
    let mut v12 = vk::PhysicalDeviceVulkan12Properties::default();
    let mut sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
    let mut maintenance4 = vk::PhysicalDeviceMaintenance4Properties::default().max_buffer_size(u64::MAX);
    let mut features = Features::default();
    if version >= (1, 2, 0) {
        let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut v11).push_next(&mut v12);
        if has("VK_EXT_subgroup_size_control") {
            chain = chain.push_next(&mut sizes);
        }
        if has("VK_KHR_maintenance4") {
            chain = chain.push_next(&mut maintenance4);
        }
        // SAFETY: the device knows every structure in the chain.
        unsafe { instance.get_physical_device_properties2(raw, &mut chain) };
        features = Features::query(instance, raw, version, &extensions);
    }

    let feature_names = features.names();
    let can_choose = feature_names.contains("subgroupSizeControl")
        && sizes.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE);
    let range = if can_choose {
        sizes.min_subgroup_size..=sizes.max_subgroup_size
    } else {
        v11.subgroup_size..=v11.subgroup_size
    };
    let mut properties = holding(&v11, &v12);
    properties.insert_if(feature_names.contains("shaderSubgroupRotate"), "VK_SUBGROUP_FEATURE_ROTATE_BIT");
    // From Vulkan 1.3 on, each format says whether a shader must declare it.
    properties.insert_if(version >= (1, 3, 0), "VkFormatProperties3");
    let info = DeviceInfo {
        index,
        name: text(core.device_name_as_c_str()),
        kind: kind(core.device_type),
        driver: format!("{} {}", text(v12.driver_name_as_c_str()), text(v12.driver_info_as_c_str())).trim().to_owned(),
        version,
        subgroup_size: v11.subgroup_size,
        subgroup_sizes: (0..8).map(|power| 1 << power).filter(|size| range.contains(size)).collect(),
        largest_subgroup_size: sizes.max_subgroup_size.max(v11.subgroup_size),
        limits: limits(&core.limits, &sizes, v11.max_memory_allocation_size.min(maintenance4.max_buffer_size)),
        features: feature_names,
        properties,
        extensions,
        instance_extensions,
    };
    Adapter { info, raw, features, nanoseconds_per_tick: core.limits.timestamp_period.into() }
}

fn kind(device_type: vk::PhysicalDeviceType) -> DeviceKind {
    match device_type {
        vk::PhysicalDeviceType::DISCRETE_GPU => DeviceKind::Discrete,
        vk::PhysicalDeviceType::INTEGRATED_GPU => DeviceKind::Integrated,
        vk::PhysicalDeviceType::VIRTUAL_GPU => DeviceKind::Virtual,
        vk::PhysicalDeviceType::CPU => DeviceKind::Cpu,
        _ => DeviceKind::Other,
    }
}

fn limits(
    core: &vk::PhysicalDeviceLimits,
    sizes: &vk::PhysicalDeviceSubgroupSizeControlProperties<'_>,
    buffer_bytes: u64,
) -> Limits {
    Limits {
        groups: core.max_compute_work_group_count,
        workgroup_size: core.max_compute_work_group_size,
        workgroup_invocations: core.max_compute_work_group_invocations,
        workgroup_subgroups: sizes.max_compute_workgroup_subgroups,
        shared_bytes: core.max_compute_shared_memory_size,
        push_constant_bytes: core.max_push_constants_size,
        sets: core.max_bound_descriptor_sets,
        descriptors: core.max_per_stage_resources,
        storage_buffers: core.max_per_stage_descriptor_storage_buffers.min(core.max_descriptor_set_storage_buffers),
        uniform_buffers: core.max_per_stage_descriptor_uniform_buffers.min(core.max_descriptor_set_uniform_buffers),
        sampled_images: core.max_per_stage_descriptor_sampled_images.min(core.max_descriptor_set_sampled_images),
        storage_images: core.max_per_stage_descriptor_storage_images.min(core.max_descriptor_set_storage_images),
        samplers: (core.max_per_stage_descriptor_samplers.min(core.max_descriptor_set_samplers))
            .min(core.max_sampler_allocation_count),
        lod_bias: core.max_sampler_lod_bias as u32,
        texels: core.max_texel_buffer_elements,
        texel_alignment: core.min_texel_buffer_offset_alignment,
        storage_range: core.max_storage_buffer_range,
        uniform_range: core.max_uniform_buffer_range,
        storage_alignment: core.min_storage_buffer_offset_alignment,
        uniform_alignment: core.min_uniform_buffer_offset_alignment,
        buffer_bytes,
    }
}

/// The float controls and subgroup operations that the device has.
fn holding(v11: &vk::PhysicalDeviceVulkan11Properties<'_>, v12: &vk::PhysicalDeviceVulkan12Properties<'_>) -> Names {
    let mut names = Names::default();
    macro_rules! float_controls {
        ($($field:ident)*) => { $(names.insert_if(v12.$field == vk::TRUE, stringify!($field));)* };
    }
    float_controls! {
        shader_signed_zero_inf_nan_preserve_float16 shader_signed_zero_inf_nan_preserve_float32
        shader_signed_zero_inf_nan_preserve_float64
        shader_denorm_preserve_float16 shader_denorm_preserve_float32 shader_denorm_preserve_float64
        shader_denorm_flush_to_zero_float16 shader_denorm_flush_to_zero_float32 shader_denorm_flush_to_zero_float64
        shader_rounding_mode_rte_float16 shader_rounding_mode_rte_float32 shader_rounding_mode_rte_float64
        shader_rounding_mode_rtz_float16 shader_rounding_mode_rtz_float32 shader_rounding_mode_rtz_float64
    }
    macro_rules! operations {
        ($($flag:ident)*) => { $(names.insert_if(
            v11.subgroup_supported_operations.contains(vk::SubgroupFeatureFlags::$flag),
            concat!("VK_SUBGROUP_FEATURE_", stringify!($flag), "_BIT"),
        );)* };
    }
    operations!(BASIC VOTE ARITHMETIC BALLOT SHUFFLE SHUFFLE_RELATIVE CLUSTERED QUAD);
    names
}
