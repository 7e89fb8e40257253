//! Decides, before anything is compiled, whether a device has all that a script needs.

use lanecraft_amber::{Requirement, RequirementKind, Script};
use lanecraft_gpu::DeviceInfo;

use super::file::Stop;
use crate::Device;

/// The members of Vulkan's feature structures that the CPU devices have, apart from the families in [`cpu_has`].
const CPU_FEATURES: &str = "
    robustBufferAccess robustBufferAccess2 maintenance4 shaderInt8 shaderInt16 shaderInt64 shaderFloat16 shaderFloat64
    storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8
    storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16
    variablePointers variablePointersStorageBuffer bufferDeviceAddress scalarBlockLayout uniformBufferStandardLayout
    shaderUniformBufferArrayDynamicIndexing shaderStorageBufferArrayDynamicIndexing descriptorIndexing
    shaderUniformBufferArrayNonUniformIndexing shaderStorageBufferArrayNonUniformIndexing runtimeDescriptorArray
    shaderBufferInt64Atomics shaderSharedInt64Atomics shaderIntegerDotProduct
    vulkanMemoryModel vulkanMemoryModelDeviceScope vulkanMemoryModelAvailabilityVisibilityChains
    subgroupSizeControl computeFullSubgroups shaderSubgroupExtendedTypes subgroupBroadcastDynamicId
    shaderSubgroupRotate shaderSubgroupRotateClustered shaderSubgroupUniformControlFlow shaderMaximalReconvergence
    shaderZeroInitializeWorkgroupMemory workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout
    workgroupMemoryExplicitLayout8BitAccess workgroupMemoryExplicitLayout16BitAccess
    shaderExpectAssume shaderFloatControls2 shaderQuadControl shaderRelaxedExtendedInstruction
    shaderReplicatedComposites robustImageAccess robustImageAccess2 imageCubeArray samplerMirrorClampToEdge
    shaderImageGatherExtended shaderResourceMinLod shaderStorageImageExtendedFormats shaderImageInt64Atomics
    shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat
    shaderImageFloat32Atomics shaderImageFloat32AtomicAdd shaderImageFloat32AtomicMinMax
    shaderSampledImageArrayDynamicIndexing shaderSampledImageArrayNonUniformIndexing
    shaderStorageImageArrayDynamicIndexing shaderStorageImageArrayNonUniformIndexing
    shaderUniformTexelBufferArrayDynamicIndexing shaderUniformTexelBufferArrayNonUniformIndexing
    shaderStorageTexelBufferArrayDynamicIndexing shaderStorageTexelBufferArrayNonUniformIndexing";

const CPU_EXTENSIONS: &str = "
    VK_KHR_8bit_storage VK_KHR_16bit_storage VK_KHR_shader_float16_int8 VK_KHR_shader_float_controls
    VK_KHR_storage_buffer_storage_class VK_KHR_variable_pointers VK_KHR_buffer_device_address VK_KHR_spirv_1_4
    VK_KHR_relaxed_block_layout VK_KHR_uniform_buffer_standard_layout VK_EXT_scalar_block_layout
    VK_KHR_maintenance1 VK_KHR_maintenance2 VK_KHR_maintenance3 VK_KHR_maintenance4
    VK_EXT_robustness2 VK_KHR_robustness2 VK_KHR_shader_expect_assume VK_KHR_shader_float_controls2
    VK_KHR_shader_quad_control VK_KHR_shader_relaxed_extended_instruction VK_EXT_shader_replicated_composites
    VK_EXT_descriptor_indexing VK_KHR_shader_integer_dot_product VK_KHR_shader_non_semantic_info
    VK_KHR_shader_atomic_int64 VK_EXT_shader_atomic_float VK_EXT_shader_atomic_float2 VK_KHR_vulkan_memory_model
    VK_EXT_subgroup_size_control VK_EXT_shader_subgroup_ballot VK_EXT_shader_subgroup_vote
    VK_KHR_shader_subgroup_extended_types VK_KHR_shader_subgroup_rotate VK_KHR_shader_subgroup_uniform_control_flow
    VK_KHR_shader_maximal_reconvergence VK_KHR_zero_initialize_workgroup_memory VK_KHR_workgroup_memory_explicit_layout
    VK_EXT_image_robustness VK_EXT_shader_image_atomic_int64 VK_KHR_sampler_mirror_clamp_to_edge
    VK_KHR_format_feature_flags2 VK_GOOGLE_decorate_string VK_GOOGLE_hlsl_functionality1 VK_GOOGLE_user_type";

const CPU_SUBGROUP_OPERATIONS: &str = "basic vote arithmetic ballot shuffle shuffleRelative clustered quad rotate";

/// Skips a script that needs what `device` lacks.
pub(super) fn check(script: &Script, device: &Device) -> Result<(), Stop> {
    let lacking = script.requirements.iter().filter(|requirement| !is_met(requirement, device));
    let names: Vec<_> = lacking.map(|requirement| requirement.name.as_str()).collect();
    if names.is_empty() { Ok(()) } else { Err(Stop::Skipped(format!("{} lacks {}", device.name(), names.join(", ")))) }
}

/// A feature or a property goes by its last part: the members of Vulkan's structures all have different names.
fn is_met(Requirement { kind, name, .. }: &Requirement, device: &Device) -> bool {
    let (group, member) = name.rsplit_once('.').unwrap_or(("", name));
    match (group, device.vulkan_info()) {
        ("SubgroupSupportedStages", _) => member == "compute",
        ("SubgroupSupportedOperations", Some(info)) => info.has_property(&format!("VK_SUBGROUP_FEATURE_{member}_BIT")),
        ("SubgroupSupportedOperations", None) => lists(CPU_SUBGROUP_OPERATIONS, member),
        (_, Some(info)) => vulkan_has(info, *kind, member),
        (_, None) => cpu_has(*kind, member),
    }
}

fn vulkan_has(info: &DeviceInfo, kind: RequirementKind, name: &str) -> bool {
    match kind {
        RequirementKind::Feature => info.has_feature(name),
        RequirementKind::Property => info.has_property(name),
        RequirementKind::Extension => info.has_extension(name),
        RequirementKind::InstanceExtension => info.has_instance_extension(name),
    }
}

fn cpu_has(kind: RequirementKind, name: &str) -> bool {
    // Whether the name is `shader{first}Float{width}{last}`.
    let in_family = |firsts: &str, lasts: &[&str]| {
        let Some((first, rest)) = name.strip_prefix("shader").and_then(|rest| rest.split_once("Float")) else {
            return false;
        };
        lists(firsts, first)
            && rest.split_at_checked(2).is_some_and(|(width, last)| lists("16 32 64", width) && lasts.contains(&last))
    };
    match kind {
        RequirementKind::Feature => {
            lists(CPU_FEATURES, name) || in_family("Buffer Shared", &["Atomics", "AtomicAdd", "AtomicMinMax"])
        }
        RequirementKind::Property => in_family(
            "SignedZeroInfNanPreserve DenormPreserve DenormFlushToZero RoundingModeRTE RoundingModeRTZ",
            &[""],
        ),
        RequirementKind::Extension => lists(CPU_EXTENSIONS, name),
        RequirementKind::InstanceExtension => name == "VK_KHR_get_physical_device_properties2",
    }
}

fn lists(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}
