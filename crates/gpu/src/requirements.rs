//! What a module requires of a device, after the appendix "Vulkan Environment for SPIR-V" of the specification.

use lanecraft_spirv::{Capability, Interface, Module};

use crate::image_use::{atomic_features, indexing_features};
use crate::words::execution_modes;
use crate::{DeviceInfo, Error};

/// SPIR-V extensions that are part of Vulkan 1.2.
const CORE_EXTENSIONS: &[&str] = &[
    "SPV_EXT_descriptor_indexing",
    "SPV_KHR_16bit_storage",
    "SPV_KHR_8bit_storage",
    "SPV_KHR_device_group",
    "SPV_KHR_float_controls",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_physical_storage_buffer",
    "SPV_KHR_storage_buffer_storage_class",
    "SPV_KHR_variable_pointers",
    "SPV_KHR_vulkan_memory_model",
    // Compilers still emit this name for what became the KHR extension, and drivers take it as that.
    "SPV_EXT_physical_storage_buffer",
];

/// Other SPIR-V extensions, each with the Vulkan extension that allows it and whether Vulkan 1.3 does as well.
/// A device is opened with all of these that it offers.
pub(crate) const EXTENSIONS: &[(&str, &str, bool)] = &[
    ("SPV_AMD_gcn_shader", "VK_AMD_gcn_shader", false),
    ("SPV_AMD_shader_ballot", "VK_AMD_shader_ballot", false),
    ("SPV_AMD_shader_trinary_minmax", "VK_AMD_shader_trinary_minmax", false),
    ("SPV_EXT_shader_atomic_float16_add", "VK_EXT_shader_atomic_float2", false),
    ("SPV_EXT_shader_atomic_float_add", "VK_EXT_shader_atomic_float", false),
    ("SPV_EXT_shader_atomic_float_min_max", "VK_EXT_shader_atomic_float2", false),
    ("SPV_EXT_shader_image_int64", "VK_EXT_shader_image_atomic_int64", false),
    ("SPV_GOOGLE_decorate_string", "VK_GOOGLE_decorate_string", false),
    ("SPV_GOOGLE_hlsl_functionality1", "VK_GOOGLE_hlsl_functionality1", false),
    ("SPV_GOOGLE_user_type", "VK_GOOGLE_user_type", false),
    ("SPV_KHR_cooperative_matrix", "VK_KHR_cooperative_matrix", false),
    ("SPV_KHR_expect_assume", "VK_KHR_shader_expect_assume", false),
    ("SPV_KHR_float_controls2", "VK_KHR_shader_float_controls2", false),
    ("SPV_KHR_integer_dot_product", "VK_KHR_shader_integer_dot_product", true),
    ("SPV_KHR_maximal_reconvergence", "VK_KHR_shader_maximal_reconvergence", false),
    ("SPV_KHR_non_semantic_info", "VK_KHR_shader_non_semantic_info", true),
    ("SPV_KHR_quad_control", "VK_KHR_shader_quad_control", false),
    ("SPV_KHR_shader_ballot", "VK_EXT_shader_subgroup_ballot", false),
    ("SPV_KHR_shader_clock", "VK_KHR_shader_clock", false),
    ("SPV_KHR_subgroup_rotate", "VK_KHR_shader_subgroup_rotate", false),
    ("SPV_KHR_subgroup_uniform_control_flow", "VK_KHR_shader_subgroup_uniform_control_flow", true),
    ("SPV_KHR_subgroup_vote", "VK_EXT_shader_subgroup_vote", false),
    ("SPV_KHR_terminate_invocation", "VK_KHR_shader_terminate_invocation", true),
    ("SPV_KHR_workgroup_memory_explicit_layout", "VK_KHR_workgroup_memory_explicit_layout", false),
    ("SPV_NV_shader_sm_builtins", "VK_NV_shader_sm_builtins", false),
    ("SPV_NV_shader_subgroup_partitioned", "VK_NV_shader_subgroup_partitioned", false),
];

/// Checks that the device can take the module at all.
pub(crate) fn check(info: &DeviceInfo, module: &Module, interface: &Interface) -> Result<(), Error> {
    let (major, minor) = module.version();
    if (major, minor) > info.spirv_version() {
        return Err(info.lacks(format!("SPIR-V {major}.{minor}; compile for an older target environment")));
    }
    for &capability in &interface.capabilities {
        let Some(names) = enablers(capability) else {
            return Err(info.lacks(format!("the capability {capability:?}")));
        };
        let has = |name: &&str| info.has_feature(name) || info.has_property(name) || info.has_extension(name);
        if !names.is_empty() && !names.iter().any(has) {
            return Err(info.lacks(format!("{}, which the capability {capability:?} needs", names.join(" or "))));
        }
    }
    for name in module.extensions().iter().filter(|name| !CORE_EXTENSIONS.contains(&name.as_str())) {
        match EXTENSIONS.iter().find(|(spirv, ..)| spirv == name) {
            Some(&(_, vulkan, promoted)) if info.has_extension(vulkan) || promoted && info.version >= (1, 3, 0) => {}
            Some((_, vulkan, _)) => return Err(info.lacks(format!("{vulkan}, which {name} needs"))),
            None => return Err(info.lacks(name)),
        }
    }
    if let Some(feature) = atomic_features(module).into_iter().find(|feature| !info.has_feature(feature)) {
        return Err(info.lacks(format!("{feature}, which an atomic on an image of floats needs")));
    }
    if let Some(feature) = indexing_features(module, interface).into_iter().find(|it| !info.has_feature(it)) {
        return Err(info.lacks(format!("{feature}, which an index that is not constant needs")));
    }
    check_modes(info, execution_modes(module, &interface.entry))
}

/// The features, properties or extensions of which a capability needs one. `None` if no device is opened with it.
fn enablers(capability: Capability) -> Option<&'static [&'static str]> {
    use Capability::*;
    Some(match capability {
        Matrix | Shader | DeviceGroup | ShaderNonUniform | UniformDecoration => &[],
        Sampled1D | Image1D | SampledBuffer | ImageBuffer | ImageQuery | StorageImageExtendedFormats => &[],
        InputAttachment | DerivativeControl => &[],
        // These are granted width by width, so their execution modes are checked instead.
        DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve | RoundingModeRTE | RoundingModeRTZ => &[],
        Int8 => &["shaderInt8"],
        Int16 => &["shaderInt16"],
        Int64 => &["shaderInt64"],
        Float16 => &["shaderFloat16"],
        Float64 => &["shaderFloat64"],
        StorageBuffer8BitAccess => &["storageBuffer8BitAccess"],
        UniformAndStorageBuffer8BitAccess => &["uniformAndStorageBuffer8BitAccess"],
        StoragePushConstant8 => &["storagePushConstant8"],
        StorageBuffer16BitAccess => &["storageBuffer16BitAccess"],
        UniformAndStorageBuffer16BitAccess => &["uniformAndStorageBuffer16BitAccess"],
        StoragePushConstant16 => &["storagePushConstant16"],
        StorageInputOutput16 => &["storageInputOutput16"],
        Int64Atomics => &["shaderBufferInt64Atomics", "shaderSharedInt64Atomics", "shaderImageInt64Atomics"],
        AtomicFloat16AddEXT => &["shaderBufferFloat16AtomicAdd", "shaderSharedFloat16AtomicAdd"],
        AtomicFloat32AddEXT => {
            &["shaderBufferFloat32AtomicAdd", "shaderSharedFloat32AtomicAdd", "shaderImageFloat32AtomicAdd"]
        }
        AtomicFloat64AddEXT => &["shaderBufferFloat64AtomicAdd", "shaderSharedFloat64AtomicAdd"],
        AtomicFloat16MinMaxEXT => &["shaderBufferFloat16AtomicMinMax", "shaderSharedFloat16AtomicMinMax"],
        AtomicFloat32MinMaxEXT => {
            &["shaderBufferFloat32AtomicMinMax", "shaderSharedFloat32AtomicMinMax", "shaderImageFloat32AtomicMinMax"]
        }
        AtomicFloat64MinMaxEXT => &["shaderBufferFloat64AtomicMinMax", "shaderSharedFloat64AtomicMinMax"],
        UniformBufferArrayDynamicIndexing => &["shaderUniformBufferArrayDynamicIndexing"],
        StorageBufferArrayDynamicIndexing => &["shaderStorageBufferArrayDynamicIndexing"],
        UniformBufferArrayNonUniformIndexing => &["shaderUniformBufferArrayNonUniformIndexing"],
        StorageBufferArrayNonUniformIndexing => &["shaderStorageBufferArrayNonUniformIndexing"],
        SampledImageArrayDynamicIndexing => &["shaderSampledImageArrayDynamicIndexing"],
        StorageImageArrayDynamicIndexing => &["shaderStorageImageArrayDynamicIndexing"],
        UniformTexelBufferArrayDynamicIndexing => &["shaderUniformTexelBufferArrayDynamicIndexing"],
        StorageTexelBufferArrayDynamicIndexing => &["shaderStorageTexelBufferArrayDynamicIndexing"],
        SampledImageArrayNonUniformIndexing => &["shaderSampledImageArrayNonUniformIndexing"],
        StorageImageArrayNonUniformIndexing => &["shaderStorageImageArrayNonUniformIndexing"],
        UniformTexelBufferArrayNonUniformIndexing => &["shaderUniformTexelBufferArrayNonUniformIndexing"],
        StorageTexelBufferArrayNonUniformIndexing => &["shaderStorageTexelBufferArrayNonUniformIndexing"],
        ImageCubeArray | SampledCubeArray => &["imageCubeArray"],
        ImageGatherExtended => &["shaderImageGatherExtended"],
        MinLod => &["shaderResourceMinLod"],
        Int64ImageEXT => &["shaderImageInt64Atomics"],
        StorageImageReadWithoutFormat => &["shaderStorageImageReadWithoutFormat", "VkFormatProperties3"],
        StorageImageWriteWithoutFormat => &["shaderStorageImageWriteWithoutFormat", "VkFormatProperties3"],
        RuntimeDescriptorArray => &["runtimeDescriptorArray"],
        VariablePointersStorageBuffer => &["variablePointersStorageBuffer"],
        VariablePointers => &["variablePointers"],
        PhysicalStorageBufferAddresses => &["bufferDeviceAddress"],
        VulkanMemoryModel => &["vulkanMemoryModel"],
        VulkanMemoryModelDeviceScope => &["vulkanMemoryModelDeviceScope"],
        WorkgroupMemoryExplicitLayoutKHR => &["workgroupMemoryExplicitLayout"],
        WorkgroupMemoryExplicitLayout8BitAccessKHR => &["workgroupMemoryExplicitLayout8BitAccess"],
        WorkgroupMemoryExplicitLayout16BitAccessKHR => &["workgroupMemoryExplicitLayout16BitAccess"],
        DotProduct | DotProductInputAll | DotProductInput4x8Bit | DotProductInput4x8BitPacked => {
            &["shaderIntegerDotProduct"]
        }
        GroupNonUniform => &["VK_SUBGROUP_FEATURE_BASIC_BIT"],
        GroupNonUniformVote => &["VK_SUBGROUP_FEATURE_VOTE_BIT"],
        GroupNonUniformArithmetic => &["VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"],
        GroupNonUniformBallot => &["VK_SUBGROUP_FEATURE_BALLOT_BIT"],
        GroupNonUniformShuffle => &["VK_SUBGROUP_FEATURE_SHUFFLE_BIT"],
        GroupNonUniformShuffleRelative => &["VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT"],
        GroupNonUniformClustered => &["VK_SUBGROUP_FEATURE_CLUSTERED_BIT"],
        GroupNonUniformQuad => &["VK_SUBGROUP_FEATURE_QUAD_BIT"],
        GroupNonUniformPartitionedEXT => &["VK_NV_shader_subgroup_partitioned"],
        GroupNonUniformRotateKHR => &["shaderSubgroupRotate"],
        Groups => &["VK_AMD_shader_ballot"],
        SubgroupBallotKHR => &["VK_EXT_shader_subgroup_ballot"],
        SubgroupVoteKHR => &["VK_EXT_shader_subgroup_vote"],
        QuadControlKHR => &["shaderQuadControl"],
        FloatControls2 => &["shaderFloatControls2"],
        ExpectAssumeKHR => &["shaderExpectAssume"],
        ShaderClockKHR => &["VK_KHR_shader_clock"],
        ShaderSMBuiltinsNV => &["shaderSMBuiltins"],
        CooperativeMatrixKHR => &["cooperativeMatrix"],
        _ => return None,
    })
}

fn check_modes(info: &DeviceInfo, modes: impl Iterator<Item = (spirv::ExecutionMode, u32)>) -> Result<(), Error> {
    use spirv::ExecutionMode::*;
    for (mode, width) in modes {
        let name = match mode {
            DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve | RoundingModeRTE | RoundingModeRTZ => {
                format!("shader{mode:?}Float{width}")
            }
            SubgroupUniformControlFlowKHR => "shaderSubgroupUniformControlFlow".to_owned(),
            MaximallyReconvergesKHR => "shaderMaximalReconvergence".to_owned(),
            LocalSizeId => "maintenance4".to_owned(),
            _ => continue,
        };
        if !info.has_property(&name) && !info.has_feature(&name) {
            return Err(info.lacks(format!("{name}, which the execution mode {mode:?} needs")));
        }
    }
    Ok(())
}
