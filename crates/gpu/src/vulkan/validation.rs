//! The validation layer reports what is newer than itself as the program's error, so under it such things stay off.

use std::collections::BTreeSet;

use ash::vk;

/// The later extensions that we turn on, each with the patch version of Vulkan that brought it.
const INTRODUCED: [(&str, u32); 6] = [
    ("VK_KHR_cooperative_matrix", 255),
    ("VK_KHR_shader_expect_assume", 276),
    ("VK_KHR_shader_float_controls2", 276),
    ("VK_KHR_shader_maximal_reconvergence", 276),
    ("VK_KHR_shader_quad_control", 276),
    ("VK_KHR_shader_subgroup_rotate", 276),
];

/// Other layers pass on what they do not know, and old ones are often active unasked.
pub(super) fn drop_unknown(extensions: &mut BTreeSet<String>, active: &[vk::LayerProperties]) {
    for layer in active.iter().filter(|layer| layer.layer_name_as_c_str() == Ok(c"VK_LAYER_KHRONOS_validation")) {
        let known = vk::api_version_patch(layer.spec_version);
        extensions.retain(|name| !INTRODUCED.iter().any(|&(later, patch)| later == name && patch > known));
    }
}
