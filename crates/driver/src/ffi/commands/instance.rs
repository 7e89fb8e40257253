//! The commands of instances and physical devices.

use ash::vk;

use super::refused::no_surfaces;
use crate::device::Device;
use crate::ffi::Reply;
use crate::ffi::entry::commands;
use crate::ffi::handle::{create, destroy, lend, object};
use crate::ffi::input::{one, text};
use crate::ffi::output::{enumerate, enumerate_tagged};
use crate::instance::Instance;
use crate::physical::{self, extensions, features, formats, properties};

commands! {
    find;
    PFN_vkGetInstanceProcAddr(_, name) => super::of_instance(&text(name));
    PFN_vkEnumerateInstanceVersion(out) => out.write(physical::api_version());
    PFN_vkEnumerateInstanceLayerProperties(count, out) => enumerate(count, out, []);
    PFN_vkEnumerateInstanceExtensionProperties(layer, count, out) =>
        enumerate(count, out, extensions::list(extensions::INSTANCE.iter(), &text(layer))?);
    PFN_vkCreateInstance(info, _, out) => create(out, Instance::new(one(info)))?;
    PFN_vkDestroyInstance(instance, _) => destroy(instance);
    PFN_vkEnumeratePhysicalDevices(instance, count, out) => enumerate(count, out, [lend(&object(instance)?.physical)]);
    PFN_vkEnumeratePhysicalDeviceGroups(instance, count, out) => {
        let mut group = vk::PhysicalDeviceGroupProperties { physical_device_count: 1, ..Default::default() };
        group.physical_devices[0] = lend(&object(instance)?.physical);
        enumerate_tagged(count, out, [group])
    };

    PFN_vkEnumerateDeviceLayerProperties(_, count, out) => enumerate(count, out, []);
    PFN_vkEnumerateDeviceExtensionProperties(physical, layer, count, out) =>
        enumerate(count, out, extensions::list(object(physical)?.extensions(), &text(layer))?);
    PFN_vkCreateDevice(physical, info, _, out) => create(out, Device::new(object(physical)?, one(info)))?;
    PFN_vkGetPhysicalDeviceFeatures(_, out) => out.write(features::core());
    PFN_vkGetPhysicalDeviceFeatures2(_, out) => features::describe(&mut Reply::new(out));
    PFN_vkGetPhysicalDeviceProperties(physical, out) => out.write(properties::core(&*object(physical)?));
    PFN_vkGetPhysicalDeviceProperties2(physical, out) =>
        properties::describe(&*object(physical)?, &mut Reply::new(out));
    PFN_vkGetPhysicalDeviceMemoryProperties(physical, out) => out.write(object(physical)?.heap.properties());
    PFN_vkGetPhysicalDeviceMemoryProperties2(physical, out) => object(physical)?.heap.describe(&mut Reply::new(out));
    PFN_vkGetPhysicalDeviceQueueFamilyProperties(_, count, out) =>
        _ = enumerate(count, out, [physical::queue_family()]);
    PFN_vkGetPhysicalDeviceQueueFamilyProperties2(_, count, out) => {
        let family = vk::QueueFamilyProperties2::default().queue_family_properties(physical::queue_family());
        _ = enumerate_tagged(count, out, [family]);
    };
    PFN_vkGetPhysicalDeviceToolProperties(_, count, _) => count.write(0);

    PFN_vkGetPhysicalDeviceFormatProperties(_, format, out) => out.write(formats::properties(format));
    PFN_vkGetPhysicalDeviceFormatProperties2(_, format, out) => formats::describe(format, &mut Reply::new(out));
    PFN_vkGetPhysicalDeviceImageFormatProperties(_, format, kind, _, usage, flags, out) => {
        out.write(Default::default());
        out.write(formats::image_properties(format, kind, usage, flags)?)
    };
    PFN_vkGetPhysicalDeviceImageFormatProperties2(_, info, out) =>
        formats::describe_image(one(info), &mut Reply::new(out))?;
    PFN_vkGetPhysicalDeviceSparseImageFormatProperties(_, _, _, _, _, _, count, _) => count.write(0);
    PFN_vkGetPhysicalDeviceSparseImageFormatProperties2(_, _, count, _) => count.write(0);

    // No kind of handle can be imported or exported.
    PFN_vkGetPhysicalDeviceExternalBufferProperties(_, info, out) => {
        let memory = vk::ExternalMemoryProperties::default().compatible_handle_types((*info).handle_type);
        Reply::new(out).set(vk::ExternalBufferProperties::default().external_memory_properties(memory))
    };
    PFN_vkGetPhysicalDeviceExternalFenceProperties(_, _, out) =>
        Reply::new(out).set(vk::ExternalFenceProperties::default());
    PFN_vkGetPhysicalDeviceExternalSemaphoreProperties(_, _, out) =>
        Reply::new(out).set(vk::ExternalSemaphoreProperties::default());

    PFN_vkDestroySurfaceKHR(_, _, _) => ();
    PFN_vkGetPhysicalDeviceSurfaceSupportKHR(_, _, _, out) => out.write(vk::FALSE);
    PFN_vkGetPhysicalDeviceWaylandPresentationSupportKHR(_, _, _) => vk::FALSE;
    PFN_vkGetPhysicalDeviceXcbPresentationSupportKHR(_, _, _, _) => vk::FALSE;
    PFN_vkGetPhysicalDeviceXlibPresentationSupportKHR(_, _, _, _) => vk::FALSE;
    PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR(_, _, _) => no_surfaces()?;
    PFN_vkGetPhysicalDeviceSurfaceFormatsKHR(_, _, _, _) => no_surfaces()?;
    PFN_vkGetPhysicalDeviceSurfacePresentModesKHR(_, _, _, _) => no_surfaces()?;
    PFN_vkGetPhysicalDevicePresentRectanglesKHR(_, _, count, _) => count.write(0);
}
