//! The extensions on offer. Those that have joined the core are here too, since programs look for them by name.

use std::borrow::Cow;
use std::ffi::CStr;

use ash::{ext, google, khr, vk};

use crate::error::{Error, Result};

pub struct Extension {
    pub name: &'static CStr,
    version: u32,
    commands: &'static [&'static str],
}

impl Extension {
    pub fn has(&self, command: &str) -> bool {
        command.strip_prefix("vk").is_some_and(|command| self.commands.contains(&command))
    }
}

macro_rules! extensions {
    ($($vendor:ident::$name:ident $([$($command:ident)*])?),* $(,)?) => {
        &[$(Extension {
            name: $vendor::$name::NAME,
            version: $vendor::$name::SPEC_VERSION,
            commands: &[$($(stringify!($command)),*)?],
        }),*]
    };
}

pub const INSTANCE: &[Extension] = extensions! {
    khr::device_group_creation [EnumeratePhysicalDeviceGroupsKHR],
    khr::external_fence_capabilities [GetPhysicalDeviceExternalFencePropertiesKHR],
    khr::external_memory_capabilities [GetPhysicalDeviceExternalBufferPropertiesKHR],
    khr::external_semaphore_capabilities [GetPhysicalDeviceExternalSemaphorePropertiesKHR],
    khr::get_physical_device_properties2 [
        GetPhysicalDeviceFeatures2KHR GetPhysicalDeviceProperties2KHR GetPhysicalDeviceFormatProperties2KHR
        GetPhysicalDeviceImageFormatProperties2KHR GetPhysicalDeviceQueueFamilyProperties2KHR
        GetPhysicalDeviceMemoryProperties2KHR GetPhysicalDeviceSparseImageFormatProperties2KHR
    ],
    // Some programs demand these and swapchains, even if they only compute. No surface is ever supported.
    khr::surface [
        DestroySurfaceKHR GetPhysicalDeviceSurfaceSupportKHR GetPhysicalDeviceSurfaceCapabilitiesKHR
        GetPhysicalDeviceSurfaceFormatsKHR GetPhysicalDeviceSurfacePresentModesKHR
    ],
    khr::wayland_surface [GetPhysicalDeviceWaylandPresentationSupportKHR],
    khr::xcb_surface [GetPhysicalDeviceXcbPresentationSupportKHR],
    khr::xlib_surface [GetPhysicalDeviceXlibPresentationSupportKHR],
};

pub const DEVICE: &[Extension] = extensions! {
    khr::_16bit_storage,
    khr::_8bit_storage,
    khr::bind_memory2 [BindBufferMemory2KHR BindImageMemory2KHR],
    khr::buffer_device_address [
        GetBufferDeviceAddressKHR GetBufferOpaqueCaptureAddressKHR GetDeviceMemoryOpaqueCaptureAddressKHR
    ],
    khr::dedicated_allocation,
    khr::descriptor_update_template [
        CreateDescriptorUpdateTemplateKHR DestroyDescriptorUpdateTemplateKHR UpdateDescriptorSetWithTemplateKHR
    ],
    khr::device_group [GetDeviceGroupPeerMemoryFeaturesKHR CmdSetDeviceMaskKHR CmdDispatchBaseKHR],
    khr::copy_commands2 [
        CmdCopyBuffer2KHR CmdCopyImage2KHR CmdCopyBufferToImage2KHR CmdCopyImageToBuffer2KHR CmdBlitImage2KHR
        CmdResolveImage2KHR
    ],
    khr::driver_properties,
    khr::external_fence,
    khr::external_memory,
    khr::external_semaphore,
    khr::format_feature_flags2,
    khr::get_memory_requirements2 [
        GetBufferMemoryRequirements2KHR GetImageMemoryRequirements2KHR GetImageSparseMemoryRequirements2KHR
    ],
    khr::image_format_list,
    khr::maintenance1 [TrimCommandPoolKHR],
    khr::maintenance2,
    khr::maintenance3 [GetDescriptorSetLayoutSupportKHR],
    khr::maintenance4 [
        GetDeviceBufferMemoryRequirementsKHR GetDeviceImageMemoryRequirementsKHR
        GetDeviceImageSparseMemoryRequirementsKHR
    ],
    khr::push_descriptor [CmdPushDescriptorSetKHR CmdPushDescriptorSetWithTemplateKHR],
    khr::relaxed_block_layout,
    khr::sampler_mirror_clamp_to_edge,
    khr::shader_atomic_int64,
    khr::shader_expect_assume,
    khr::shader_float16_int8,
    khr::shader_float_controls,
    khr::shader_float_controls2,
    khr::shader_integer_dot_product,
    khr::shader_maximal_reconvergence,
    khr::shader_non_semantic_info,
    khr::shader_quad_control,
    khr::shader_subgroup_extended_types,
    khr::shader_subgroup_rotate,
    khr::shader_subgroup_uniform_control_flow,
    khr::spirv_1_4,
    khr::storage_buffer_storage_class,
    khr::swapchain [
        CreateSwapchainKHR DestroySwapchainKHR GetSwapchainImagesKHR AcquireNextImageKHR AcquireNextImage2KHR
        QueuePresentKHR GetDeviceGroupPresentCapabilitiesKHR GetDeviceGroupSurfacePresentModesKHR
        GetPhysicalDevicePresentRectanglesKHR
    ],
    khr::synchronization2 [
        CmdSetEvent2KHR CmdResetEvent2KHR CmdWaitEvents2KHR CmdPipelineBarrier2KHR CmdWriteTimestamp2KHR QueueSubmit2KHR
    ],
    khr::timeline_semaphore [GetSemaphoreCounterValueKHR WaitSemaphoresKHR SignalSemaphoreKHR],
    khr::uniform_buffer_standard_layout,
    khr::variable_pointers,
    khr::vulkan_memory_model,
    khr::workgroup_memory_explicit_layout,
    khr::zero_initialize_workgroup_memory,
    ext::descriptor_indexing,
    ext::host_query_reset [ResetQueryPoolEXT],
    ext::image_robustness,
    ext::inline_uniform_block,
    ext::memory_budget,
    ext::pipeline_creation_cache_control,
    ext::pipeline_creation_feedback,
    ext::private_data [CreatePrivateDataSlotEXT DestroyPrivateDataSlotEXT SetPrivateDataEXT GetPrivateDataEXT],
    ext::robustness2,
    ext::scalar_block_layout,
    ext::shader_atomic_float,
    ext::shader_atomic_float2,
    ext::shader_image_atomic_int64,
    ext::shader_subgroup_ballot,
    ext::shader_subgroup_vote,
    ext::subgroup_size_control,
    ext::tooling_info [GetPhysicalDeviceToolPropertiesEXT],
    google::decorate_string,
    google::hlsl_functionality1,
    google::user_type,
};

/// The driver has no layers, so `layer` must be empty.
pub fn list(
    offered: impl Iterator<Item = &'static Extension>,
    layer: &str,
) -> Result<impl Iterator<Item = vk::ExtensionProperties>> {
    let describe = |it: &Extension| vk::ExtensionProperties::default().spec_version(it.version).extension_name(it.name);
    if layer.is_empty() { Ok(offered.flat_map(describe)) } else { Err(vk::Result::ERROR_LAYER_NOT_PRESENT.into()) }
}

pub fn enable(offered: &'static [Extension], names: &[Cow<'_, str>]) -> Result<Vec<&'static Extension>> {
    let find = |name: &Cow<'_, str>| {
        let lacking = || Error::new(vk::Result::ERROR_EXTENSION_NOT_PRESENT, format!("{name} is not supported"));
        offered.iter().find(|it| it.name.to_bytes() == name.as_bytes()).ok_or_else(lacking)
    };
    names.iter().map(find).collect()
}
