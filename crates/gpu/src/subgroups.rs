//! Tells a driver how to form a pipeline's subgroups.

use ash::vk;
use lanecraft_spirv::{Interface, Module};

use crate::error::within;
use crate::pipeline::invocations;
use crate::{DeviceInfo, Error, PipelineOptions};

/// The stage's flags, and the subgroup size to require of it.
pub(crate) fn control(
    info: &DeviceInfo,
    module: &Module,
    interface: &Interface,
    options: &PipelineOptions,
) -> Result<(vk::PipelineShaderStageCreateFlags, Option<u32>), Error> {
    let need =
        |feature| info.has_feature(feature).then_some(()).ok_or_else(|| info.lacks(format!("the feature {feature}")));
    let mut flags = vk::PipelineShaderStageCreateFlags::empty();
    let mut required = None;
    let mut subgroup_size = info.subgroup_size;
    if let Some(requested) = options.subgroup_size.or_else(|| size_to_pin(info, module, interface, options)) {
        let offered = &info.subgroup_sizes;
        if !offered.contains(&requested) {
            return Err(Error::SubgroupSize { device: info.name.clone(), requested, offered: offered.clone() });
        }
        subgroup_size = requested;
        // Requiring a device's only size would gain nothing, and bring in a limit.
        if offered.len() > 1 {
            let subgroups = invocations(interface).div_ceil(requested.into());
            let limit = info.limits.workgroup_subgroups;
            within("the number of subgroups in a workgroup", subgroups, limit, "maxComputeWorkgroupSubgroups")?;
            required = Some(requested);
        }
    } else if options.varying_subgroup_size {
        need("subgroupSizeControl")?;
        flags |= vk::PipelineShaderStageCreateFlags::ALLOW_VARYING_SUBGROUP_SIZE;
        subgroup_size = info.largest_subgroup_size;
    }
    if options.full_subgroups {
        need("computeFullSubgroups")?;
        let width = interface.workgroup_size[0];
        if !width.is_multiple_of(subgroup_size) {
            return Err(Error::PartialSubgroup { width, subgroup_size });
        }
        flags |= vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
    }
    Ok((flags, required))
}

/// From SPIR-V 1.6 on, a driver may vary the subgroup size unasked. So the device's own is required, where it can be
/// and the shader could tell.
fn size_to_pin(info: &DeviceInfo, module: &Module, interface: &Interface, options: &PipelineOptions) -> Option<u32> {
    let size = info.subgroup_size;
    let could_vary = module.version() >= (1, 6) && interface.has_subgroups();
    let can_require = info.subgroup_sizes.contains(&size)
        && invocations(interface).div_ceil(size.into()) <= info.limits.workgroup_subgroups.into();
    (could_vary && can_require && !options.varying_subgroup_size).then_some(size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_devices_own_size_is_required_where_a_driver_could_vary_it() {
        let Some(device) = lanecraft_testing::require("a Vulkan device", crate::Device::open(0)) else { return };
        let mut info = DeviceInfo { subgroup_size: 16, subgroup_sizes: vec![8, 16, 32], ..device.info().clone() };
        info.limits.workgroup_subgroups = 4;
        for (target_env, width, value, required) in [
            ("spv1.6", 64, "gl_SubgroupSize", Some(16)),
            ("spv1.5", 64, "gl_SubgroupSize", None),
            ("spv1.6", 128, "gl_SubgroupSize", None),
            ("spv1.6", 64, "1", None),
        ] {
            let text = format!(
                "#extension GL_KHR_shader_subgroup_basic : require
                layout(local_size_x = {width}) in; shared uint size; void main() {{ size = {value}; }}"
            );
            let source = lanecraft_report::Source::new("test.comp", text);
            let options = lanecraft_glsl::Options { target_env: target_env.parse().ok(), ..Default::default() };
            let compiled = lanecraft_glsl::compile(&source, &options, &lanecraft_cache::Cache::off()).unwrap();
            let module = Module::from_words(compiled.words).unwrap();
            let interface = module.interface(None, &Default::default()).unwrap();
            assert_eq!(control(&info, &module, &interface, &Default::default()).unwrap().1, required);
        }
    }
}
