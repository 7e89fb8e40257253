//! What the driver says of itself, held against Khronos's registry.

use std::ffi::{CStr, CString};

use ash::vk::{self, Handle};
use lanecraft_testing::require;

use crate::gpu::{Gpu, instance};
use crate::{finish, lanecraft, on_driver, run_case};

fn registry() -> Option<String> {
    require("the Vulkan registry (libvulkan-dev)", std::fs::read_to_string("/usr/share/vulkan/registry/vk.xml"))
}

/// The commands of a version or an extension. Those that need a further one are left out.
fn commands_of(registry: &str, tag: &str, name: &str) -> Vec<CString> {
    let (open, close, name) = (format!("<{tag} "), format!("</{tag}>"), format!(" name=\"{name}\""));
    let has_name = |rest: &&str| format!(" {}", rest.split('>').next().unwrap()).contains(&name);
    let element = registry.split(&open).find(has_name).map_or("", |rest| rest.split(&close).next().unwrap());
    let is_unconditional = |block: &&str| block.starts_with('>') || block.starts_with(" comment=");
    let blocks = element.split("<require").filter(is_unconditional);
    let commands = blocks.flat_map(|block| block.split("<command name=\"").skip(1));
    commands.map(|rest| CString::new(rest.split('"').next().unwrap()).unwrap()).collect()
}

/// The loader has stubs of its own for all that it knows, so only the driver's own door shows what is missing.
fn driver_has(command: &CStr) -> bool {
    let manifest = std::path::PathBuf::from(std::env::var_os("VK_DRIVER_FILES").unwrap());
    unsafe {
        let library = libloading::Library::new(manifest.with_file_name("liblanecraft_driver.so")).unwrap();
        let find = library.get::<vk::PFN_vkGetInstanceProcAddr>(b"vk_icdGetInstanceProcAddr").unwrap();
        find(vk::Instance::null(), command.as_ptr()).is_some()
    }
}

#[test]
fn every_command_of_the_core_and_of_each_extension_is_found() {
    let Some(registry) = registry() else { return };
    on_driver(|gpu| unsafe {
        let core =
            [0, 1, 2, 3].map(|minor| commands_of(&registry, "feature", &format!("VK_VERSION_1_{minor}"))).concat();
        assert_eq!(core.len(), 215);
        let extensions = gpu.instance.enumerate_device_extension_properties(gpu.physical).unwrap();
        let names = extensions.iter().map(|it| it.extension_name_as_c_str().unwrap().to_str().unwrap());
        let further: Vec<_> = names.flat_map(|name| commands_of(&registry, "extension", name)).collect();
        assert!(further.len() > 40, "{further:?}");
        assert_eq!(Vec::from_iter(core.iter().chain(&further).filter(|name| !driver_has(name))), [&c""; 0]);
        assert!(!driver_has(c"vkCmdTraceRaysKHR") && !driver_has(c"vkCmdDispatchKHR"));

        let on_device = |name: &CStr| gpu.instance.get_device_proc_addr(gpu.handle(), name.as_ptr()).is_some();
        assert!(core.iter().filter(|name| name.to_bytes().starts_with(b"vkCmd")).all(|name| on_device(name)));
        assert!(on_device(c"vkCmdPushDescriptorSetKHR") && !on_device(c"vkQueueSubmit2KHR"), "only one is enabled");
    });
}

#[test]
fn it_claims_no_conformance_and_gives_wgpu_a_version_without_any() {
    on_driver(|gpu| unsafe {
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        driver.conformance_version.major = 9;
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
        gpu.instance.get_physical_device_properties2(gpu.physical, &mut properties);
        let vk::ConformanceVersion { major, minor, subminor, patch } = driver.conformance_version;
        assert_eq!(([major, minor, subminor, patch], driver.driver_name_as_c_str()), ([0; 4], Ok(c"lanecraft")));

        for (engine, version, has_driver_properties) in [(c"other", 3, true), (c"wgpu-hal", 1, false)] {
            let (instance, physical) = instance(&gpu.entry, engine);
            assert_eq!(vk::api_version_minor(instance.get_physical_device_properties(physical).api_version), version);
            let extensions = instance.enumerate_device_extension_properties(physical).unwrap();
            let found =
                extensions.iter().any(|it| it.extension_name_as_c_str() == Ok(ash::khr::driver_properties::NAME));
            assert_eq!(found, has_driver_properties);
        }
    });
}

#[test]
fn the_user_chooses_the_device_type() {
    use vk::PhysicalDeviceType as Type;
    let cases = [
        ("", Type::CPU),
        ("--device-type discrete", Type::DISCRETE_GPU),
        ("--device-type INTEGRATED_GPU", Type::INTEGRATED_GPU),
    ];
    for (options, expected) in cases {
        let program = |gpu: &Gpu| {
            assert_eq!(unsafe { gpu.instance.get_physical_device_properties(gpu.physical) }.device_type, expected);
        };
        run_case(options, options, program).map(|finished| finished.expect(0, &[]));
    }
}

#[test]
fn the_loaders_names_and_labels_do_no_harm() {
    on_driver(|gpu| unsafe {
        let (utils, buffer) = (ash::ext::debug_utils::Device::new(&gpu.instance, gpu), gpu.buffer(&[0]));
        let name = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(buffer.raw).object_name(c"result");
        utils.set_debug_utils_object_name(&name).unwrap();
        gpu.run(|cmd| {
            utils.cmd_begin_debug_utils_label(cmd, &vk::DebugUtilsLabelEXT::default().label_name(c"fill"));
            gpu.cmd_fill_buffer(cmd, buffer.raw, 0, 4, 1);
            utils.cmd_end_debug_utils_label(cmd);
        });
        assert_eq!(buffer.read(), [1]);
    });
}

#[test]
fn private_data_ends_with_its_object() {
    on_driver(|gpu| unsafe {
        let slots = [(); 2].map(|()| gpu.create_private_data_slot(&Default::default(), None).unwrap());
        let mut handles = std::collections::BTreeSet::new();
        for _ in 0..100 {
            let fence = gpu.create_fence(&Default::default(), None).unwrap();
            assert_eq!(gpu.get_private_data(fence, slots[0]), 0);
            gpu.set_private_data(fence, slots[0], 7).unwrap();
            assert_eq!(slots.map(|slot| gpu.get_private_data(fence, slot)), [7, 0]);
            gpu.destroy_fence(fence, None);
            handles.insert(fence.as_raw());
        }
        assert!(handles.len() < 100, "no handle came again, so this shows nothing");
    });
}

#[test]
fn conformance_scripts_pass_with_the_validation_layer_silent() {
    let Some(layer) = crate::validation_layer() else { return };
    let Some(root) = lanecraft_testing::shared("amber/buffers") else { return };
    let mut command = lanecraft("exec --");
    command.args([env!("CARGO_BIN_EXE_lanecraft"), "test", "--device", "vulkan:0"]).arg(&root);
    let finished = finish(command.env("VK_INSTANCE_LAYERS", layer)).expect(0, &[]);
    let scripts = lanecraft::script::find(&[root]).unwrap().len();
    let others: Vec<_> =
        finished.stdout.lines().filter(|line| !line.starts_with("PASS ") && !line.contains(" took ")).collect();
    assert_eq!((others, &*finished.stderr), (vec![&*format!("{scripts} passed, 0 failed, 0 skipped")], ""));
}
