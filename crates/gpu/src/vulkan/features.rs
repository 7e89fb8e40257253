//! The features that a device is opened with: all that it has of those that a compute shader can use.

use std::collections::BTreeSet;

use ash::vk;

use crate::info::Names;

/// What makes a feature structure known to a device.
enum Provider {
    Vulkan12,
    /// An extension that became part of Vulkan 1.3.
    Promoted(&'static str),
    Extension(&'static str),
}

use Provider::{Extension, Promoted, Vulkan12};

impl Provider {
    fn is_on(&self, version: (u32, u32, u32), extensions: &BTreeSet<String>) -> bool {
        match *self {
            Vulkan12 => true,
            Promoted(name) => version >= (1, 3, 0) || extensions.contains(name),
            Extension(name) => extensions.contains(name),
        }
    }

    fn extension(&self) -> Option<&'static str> {
        match *self {
            Vulkan12 => None,
            Promoted(name) | Extension(name) => Some(name),
        }
    }
}

macro_rules! features {
    (core { $($core:ident)* } $($group:ident: $structure:ident, $provider:expr, { $($field:ident)* })*) => {
        /// The structures that the device knows, with only the listed members on. None is linked to another.
        #[derive(Clone, Default)]
        pub(super) struct Features {
            core: vk::PhysicalDeviceFeatures,
            $($group: Option<vk::$structure<'static>>,)*
        }

        impl Features {
            /// Asks a device of Vulkan 1.2 or later, which `instance` listed.
            pub(super) fn query(
                instance: &ash::Instance,
                device: vk::PhysicalDevice,
                version: (u32, u32, u32),
                extensions: &BTreeSet<String>,
            ) -> Self {
                let mut offered = Self {
                    core: Default::default(),
                    $($group: $provider.is_on(version, extensions).then(Default::default),)*
                };
                let mut chain = offered.chain();
                // SAFETY: the device knows every structure in the chain.
                unsafe { instance.get_physical_device_features2(device, &mut chain) };
                let core = chain.features;
                Self {
                    core: vk::PhysicalDeviceFeatures { $($core: core.$core,)* ..Default::default() },
                    $($group: offered.$group.map(|it| vk::$structure { $($field: it.$field,)* ..Default::default() }),)*
                }
            }

            /// Links the structures. That leaves pointers in them, so do it once, and do not move them meanwhile.
            pub(super) fn chain(&mut self) -> vk::PhysicalDeviceFeatures2<'_> {
                let mut chain = vk::PhysicalDeviceFeatures2::default().features(self.core);
                $(if let Some(structure) = &mut self.$group {
                    chain = chain.push_next(structure);
                })*
                chain
            }

            pub(super) fn names(&self) -> Names {
                let mut names = Names::default();
                $(names.insert_if(self.core.$core == vk::TRUE, stringify!($core));)*
                $($(names.insert_if(self.$group.is_some_and(|it| it.$field == vk::TRUE), stringify!($field));)*)*
                names
            }

            /// Every extension that provides one of the structures.
            pub(super) fn extensions() -> impl Iterator<Item = &'static str> {
                [$($provider),*].into_iter().filter_map(|provider| provider.extension())
            }
        }
    };
}

features! {
    core {
        robust_buffer_access shader_int16 shader_int64 shader_float64
        shader_uniform_buffer_array_dynamic_indexing shader_storage_buffer_array_dynamic_indexing
        shader_sampled_image_array_dynamic_indexing shader_storage_image_array_dynamic_indexing
        image_cube_array shader_image_gather_extended shader_resource_min_lod shader_storage_image_extended_formats
        shader_storage_image_read_without_format shader_storage_image_write_without_format
    }
    v11: PhysicalDeviceVulkan11Features, Vulkan12, {
        storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access storage_push_constant16
        storage_input_output16 variable_pointers_storage_buffer variable_pointers
    }
    v12: PhysicalDeviceVulkan12Features, Vulkan12, {
        storage_buffer8_bit_access uniform_and_storage_buffer8_bit_access storage_push_constant8
        shader_int8 shader_float16 shader_buffer_int64_atomics shader_shared_int64_atomics
        descriptor_indexing runtime_descriptor_array descriptor_binding_partially_bound
        descriptor_binding_variable_descriptor_count
        shader_uniform_buffer_array_non_uniform_indexing shader_storage_buffer_array_non_uniform_indexing
        shader_sampled_image_array_non_uniform_indexing shader_storage_image_array_non_uniform_indexing
        shader_uniform_texel_buffer_array_dynamic_indexing shader_uniform_texel_buffer_array_non_uniform_indexing
        shader_storage_texel_buffer_array_dynamic_indexing shader_storage_texel_buffer_array_non_uniform_indexing
        sampler_mirror_clamp_to_edge scalar_block_layout uniform_buffer_standard_layout buffer_device_address
        shader_subgroup_extended_types subgroup_broadcast_dynamic_id
        vulkan_memory_model vulkan_memory_model_device_scope vulkan_memory_model_availability_visibility_chains
    }
    size_control: PhysicalDeviceSubgroupSizeControlFeatures, Promoted("VK_EXT_subgroup_size_control"), {
        subgroup_size_control compute_full_subgroups
    }
    zero_initialize: PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures,
        Promoted("VK_KHR_zero_initialize_workgroup_memory"), { shader_zero_initialize_workgroup_memory }
    dot_product: PhysicalDeviceShaderIntegerDotProductFeatures, Promoted("VK_KHR_shader_integer_dot_product"), {
        shader_integer_dot_product
    }
    maintenance4: PhysicalDeviceMaintenance4Features, Promoted("VK_KHR_maintenance4"), { maintenance4 }
    robustness2: PhysicalDeviceRobustness2FeaturesEXT, Extension("VK_EXT_robustness2"), {
        robust_buffer_access2 robust_image_access2 null_descriptor
    }
    image_robustness: PhysicalDeviceImageRobustnessFeatures, Promoted("VK_EXT_image_robustness"), {
        robust_image_access
    }
    image_int64: PhysicalDeviceShaderImageAtomicInt64FeaturesEXT, Extension("VK_EXT_shader_image_atomic_int64"), {
        shader_image_int64_atomics
    }
    atomic_float: PhysicalDeviceShaderAtomicFloatFeaturesEXT, Extension("VK_EXT_shader_atomic_float"), {
        shader_buffer_float32_atomics shader_buffer_float32_atomic_add
        shader_buffer_float64_atomics shader_buffer_float64_atomic_add
        shader_shared_float32_atomics shader_shared_float32_atomic_add
        shader_shared_float64_atomics shader_shared_float64_atomic_add
        shader_image_float32_atomics shader_image_float32_atomic_add
    }
    atomic_float2: PhysicalDeviceShaderAtomicFloat2FeaturesEXT, Extension("VK_EXT_shader_atomic_float2"), {
        shader_buffer_float16_atomics shader_buffer_float16_atomic_add shader_buffer_float16_atomic_min_max
        shader_shared_float16_atomics shader_shared_float16_atomic_add shader_shared_float16_atomic_min_max
        shader_buffer_float32_atomic_min_max shader_buffer_float64_atomic_min_max
        shader_shared_float32_atomic_min_max shader_shared_float64_atomic_min_max
        shader_image_float32_atomic_min_max
    }
    explicit_layout: PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR,
        Extension("VK_KHR_workgroup_memory_explicit_layout"), {
        workgroup_memory_explicit_layout workgroup_memory_explicit_layout_scalar_block_layout
        workgroup_memory_explicit_layout8_bit_access workgroup_memory_explicit_layout16_bit_access
    }
    rotate: PhysicalDeviceShaderSubgroupRotateFeaturesKHR, Extension("VK_KHR_shader_subgroup_rotate"), {
        shader_subgroup_rotate shader_subgroup_rotate_clustered
    }
    reconvergence: PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR,
        Extension("VK_KHR_shader_maximal_reconvergence"), { shader_maximal_reconvergence }
    uniform_control_flow: PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR,
        Extension("VK_KHR_shader_subgroup_uniform_control_flow"), { shader_subgroup_uniform_control_flow }
    quad_control: PhysicalDeviceShaderQuadControlFeaturesKHR, Extension("VK_KHR_shader_quad_control"), {
        shader_quad_control
    }
    float_controls2: PhysicalDeviceShaderFloatControls2FeaturesKHR, Extension("VK_KHR_shader_float_controls2"), {
        shader_float_controls2
    }
    expect_assume: PhysicalDeviceShaderExpectAssumeFeaturesKHR, Extension("VK_KHR_shader_expect_assume"), {
        shader_expect_assume
    }
    clock: PhysicalDeviceShaderClockFeaturesKHR, Extension("VK_KHR_shader_clock"), {
        shader_subgroup_clock shader_device_clock
    }
    cooperative_matrix: PhysicalDeviceCooperativeMatrixFeaturesKHR, Extension("VK_KHR_cooperative_matrix"), {
        cooperative_matrix cooperative_matrix_robust_buffer_access
    }
    sm_builtins: PhysicalDeviceShaderSMBuiltinsFeaturesNV, Extension("VK_NV_shader_sm_builtins"), { shader_sm_builtins }
}
