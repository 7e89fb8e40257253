//! The features on offer: only what works, since programs enable all that they find.

use std::fmt::Debug;

use ash::vk::{self, *};

use crate::error::{Error, Result};
use crate::ffi::{Reply, Valid};

macro_rules! with {
    ($structure:ident: $($member:ident)*) => {
        $structure { $($member: vk::TRUE,)* ..Default::default() }
    };
}

pub fn core() -> PhysicalDeviceFeatures {
    with!(PhysicalDeviceFeatures:
        robust_buffer_access shader_float64 shader_int64 shader_int16
        shader_uniform_buffer_array_dynamic_indexing shader_storage_buffer_array_dynamic_indexing
        shader_sampled_image_array_dynamic_indexing shader_storage_image_array_dynamic_indexing
        image_cube_array shader_image_gather_extended shader_resource_min_lod shader_storage_image_extended_formats
        shader_storage_image_read_without_format shader_storage_image_write_without_format)
}

/// Each version's structure has the members of those that joined the core with it, and some of its own. A structure
/// with none must be listed too, so that it is cleared.
macro_rules! features {
    ($($($version:ident [$($own:ident)*])? { $($structure:ident [$($member:ident)*])* })*) => {
        fn each(visitor: &mut impl Visitor) {
            $(
                $(visitor.visit(with!($structure: $($member)*));)*
                features!(@version visitor $($version [$($own)*])? $($($member)*)*);
            )*
        }
    };
    (@version $visitor:ident $version:ident [$($own:ident)*] $($member:ident)*) => {
        $visitor.visit(with!($version: $($own)* $($member)*))
    };
    (@version $visitor:ident $($member:ident)*) => {};
}

features! {
    PhysicalDeviceVulkan11Features [] {
        PhysicalDevice16BitStorageFeatures [
            storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access storage_push_constant16
        ]
        PhysicalDeviceVariablePointersFeatures [variable_pointers_storage_buffer variable_pointers]
        PhysicalDeviceMultiviewFeatures []
        PhysicalDeviceProtectedMemoryFeatures []
        PhysicalDeviceSamplerYcbcrConversionFeatures []
        PhysicalDeviceShaderDrawParametersFeatures []
    }
    PhysicalDeviceVulkan12Features [subgroup_broadcast_dynamic_id sampler_mirror_clamp_to_edge descriptor_indexing] {
        PhysicalDevice8BitStorageFeatures [
            storage_buffer8_bit_access uniform_and_storage_buffer8_bit_access storage_push_constant8
        ]
        PhysicalDeviceShaderAtomicInt64Features [shader_buffer_int64_atomics shader_shared_int64_atomics]
        PhysicalDeviceShaderFloat16Int8Features [shader_float16 shader_int8]
        PhysicalDeviceDescriptorIndexingFeatures [
            shader_uniform_buffer_array_non_uniform_indexing shader_storage_buffer_array_non_uniform_indexing
            descriptor_binding_uniform_buffer_update_after_bind descriptor_binding_storage_buffer_update_after_bind
            shader_sampled_image_array_non_uniform_indexing shader_storage_image_array_non_uniform_indexing
            descriptor_binding_sampled_image_update_after_bind descriptor_binding_storage_image_update_after_bind
            shader_uniform_texel_buffer_array_dynamic_indexing shader_storage_texel_buffer_array_dynamic_indexing
            shader_uniform_texel_buffer_array_non_uniform_indexing
            shader_storage_texel_buffer_array_non_uniform_indexing
            descriptor_binding_uniform_texel_buffer_update_after_bind
            descriptor_binding_storage_texel_buffer_update_after_bind
            descriptor_binding_update_unused_while_pending descriptor_binding_partially_bound
            descriptor_binding_variable_descriptor_count runtime_descriptor_array
        ]
        PhysicalDeviceScalarBlockLayoutFeatures [scalar_block_layout]
        PhysicalDeviceUniformBufferStandardLayoutFeatures [uniform_buffer_standard_layout]
        PhysicalDeviceShaderSubgroupExtendedTypesFeatures [shader_subgroup_extended_types]
        PhysicalDeviceHostQueryResetFeatures [host_query_reset]
        PhysicalDeviceTimelineSemaphoreFeatures [timeline_semaphore]
        PhysicalDeviceBufferDeviceAddressFeatures [buffer_device_address]
        PhysicalDeviceVulkanMemoryModelFeatures [
            vulkan_memory_model vulkan_memory_model_device_scope vulkan_memory_model_availability_visibility_chains
        ]
        PhysicalDeviceImagelessFramebufferFeatures []
        PhysicalDeviceSeparateDepthStencilLayoutsFeatures []
    }
    PhysicalDeviceVulkan13Features [] {
        PhysicalDeviceInlineUniformBlockFeatures [
            inline_uniform_block descriptor_binding_inline_uniform_block_update_after_bind
        ]
        PhysicalDevicePipelineCreationCacheControlFeatures [pipeline_creation_cache_control]
        PhysicalDevicePrivateDataFeatures [private_data]
        PhysicalDeviceSubgroupSizeControlFeatures [subgroup_size_control compute_full_subgroups]
        PhysicalDeviceSynchronization2Features [synchronization2]
        PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures [shader_zero_initialize_workgroup_memory]
        PhysicalDeviceShaderIntegerDotProductFeatures [shader_integer_dot_product]
        PhysicalDeviceMaintenance4Features [maintenance4]
        PhysicalDeviceImageRobustnessFeatures [robust_image_access]
        PhysicalDeviceShaderDemoteToHelperInvocationFeatures []
        PhysicalDeviceShaderTerminateInvocationFeatures []
        PhysicalDeviceTextureCompressionASTCHDRFeatures []
        PhysicalDeviceDynamicRenderingFeatures []
    }
    {
        PhysicalDeviceRobustness2FeaturesEXT [robust_buffer_access2 robust_image_access2 null_descriptor]
        PhysicalDeviceShaderImageAtomicInt64FeaturesEXT [shader_image_int64_atomics]
        PhysicalDeviceShaderAtomicFloatFeaturesEXT [
            shader_buffer_float32_atomics shader_buffer_float32_atomic_add
            shader_buffer_float64_atomics shader_buffer_float64_atomic_add
            shader_shared_float32_atomics shader_shared_float32_atomic_add
            shader_shared_float64_atomics shader_shared_float64_atomic_add
            shader_image_float32_atomics shader_image_float32_atomic_add
        ]
        PhysicalDeviceShaderAtomicFloat2FeaturesEXT [
            shader_buffer_float16_atomics shader_buffer_float16_atomic_add shader_buffer_float16_atomic_min_max
            shader_buffer_float32_atomic_min_max shader_buffer_float64_atomic_min_max
            shader_shared_float16_atomics shader_shared_float16_atomic_add shader_shared_float16_atomic_min_max
            shader_shared_float32_atomic_min_max shader_shared_float64_atomic_min_max
            shader_image_float32_atomic_min_max
        ]
        PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR [
            workgroup_memory_explicit_layout workgroup_memory_explicit_layout_scalar_block_layout
            workgroup_memory_explicit_layout8_bit_access workgroup_memory_explicit_layout16_bit_access
        ]
        PhysicalDeviceShaderSubgroupRotateFeaturesKHR [shader_subgroup_rotate shader_subgroup_rotate_clustered]
        PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR [shader_maximal_reconvergence]
        PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR [shader_subgroup_uniform_control_flow]
        PhysicalDeviceShaderQuadControlFeaturesKHR [shader_quad_control]
        PhysicalDeviceShaderFloatControls2FeaturesKHR [shader_float_controls2]
        PhysicalDeviceShaderExpectAssumeFeaturesKHR [shader_expect_assume]
    }
}

trait Visitor {
    fn visit<S: TaggedStructure + Debug>(&mut self, offered: S);
}

impl Visitor for Reply {
    fn visit<S: TaggedStructure>(&mut self, offered: S) {
        self.set(offered);
    }
}

pub fn describe(reply: &mut Reply) {
    reply.set(PhysicalDeviceFeatures2::default().features(core()));
    each(reply);
}

/// The features that a program asks for, and that are not on offer.
struct Lacking<'a> {
    info: &'a Valid<DeviceCreateInfo<'a>>,
    names: Vec<String>,
}

impl Lacking<'_> {
    /// Only a structure's debug text names its members.
    fn compare<S: Debug>(&mut self, asked: &S, offered: &S) {
        let [asked, offered] = [asked, offered].map(|features| format!("{features:#?}"));
        let lacking = asked.lines().zip(offered.lines()).filter(|(asked, offered)| asked != offered);
        self.names.extend(lacking.filter_map(|(_, offered)| offered.trim().strip_suffix(": 0,")).map(str::to_owned));
    }
}

impl Visitor for Lacking<'_> {
    fn visit<S: TaggedStructure + Debug>(&mut self, offered: S) {
        self.info.next::<S>().inspect(|asked| self.compare::<S>(asked, &offered));
    }
}

pub fn check(info: &Valid<DeviceCreateInfo<'_>>) -> Result<()> {
    let mut lacking = Lacking { info, names: Vec::new() };
    info.features().inspect(|asked| lacking.compare(&***asked, &core()));
    lacking.visit(PhysicalDeviceFeatures2::default().features(core()));
    each(&mut lacking);
    if lacking.names.is_empty() {
        Ok(())
    } else {
        Err(Error::unsupported(format!("the features {}", lacking.names.join(", "))))
    }
}
