//! The loader, an instance, and the devices that it lists.

use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use ash::vk;

use super::features::Features;
use super::properties::{describe, text};
use super::{CREATION, lock, validation};
use crate::{DeviceInfo, Error};

pub(crate) struct Instance {
    pub(super) raw: ash::Instance,
    extensions: BTreeSet<String>,
}

/// A device that is not open yet.
pub(crate) struct Adapter {
    pub(crate) info: DeviceInfo,
    pub(super) raw: vk::PhysicalDevice,
    pub(super) features: Features,
    pub(super) nanoseconds_per_tick: f64,
}

/// The loader stays loaded: drivers leave threads and exit handlers behind.
fn loader() -> Result<&'static ash::Entry, Error> {
    static LOADER: OnceLock<Result<ash::Entry, Error>> = OnceLock::new();
    // SAFETY: this opens the system's Vulkan loader by its standard name, and never closes it.
    let load = || unsafe { ash::Entry::load() }.map_err(|error| Error::NoLoader(error.to_string()));
    LOADER.get_or_init(load).as_ref().map_err(Error::clone)
}

fn names(extensions: Vec<vk::ExtensionProperties>) -> BTreeSet<String> {
    extensions.iter().map(|extension| text(extension.extension_name_as_c_str())).collect()
}

impl Instance {
    pub(crate) fn new() -> Result<Self, Error> {
        let loader = loader()?;
        let _alone = lock(&CREATION);
        // SAFETY: the command has no preconditions.
        let offered = unsafe { loader.enumerate_instance_extension_properties(None) };
        let extensions = names(offered.map_err(Error::of("vkEnumerateInstanceExtensionProperties"))?);
        let application = vk::ApplicationInfo::default().engine_name(c"lanecraft").api_version(vk::API_VERSION_1_3);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        // Without this the loader hides drivers that are layered on another API, such as MoltenVK.
        let portability = [ash::khr::portability_enumeration::NAME.as_ptr()];
        if extensions.contains("VK_KHR_portability_enumeration") {
            info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR).enabled_extension_names(&portability);
        }
        // SAFETY: all that `info` points to outlives the call.
        let raw = unsafe { loader.create_instance(&info, None) }.map_err(Error::of("vkCreateInstance"))?;
        Ok(Self { raw, extensions })
    }

    pub(crate) fn adapters(&self) -> Result<Vec<Adapter>, Error> {
        let _alone = lock(&CREATION);
        // SAFETY: the instance is alive.
        let listed = match unsafe { self.raw.enumerate_physical_devices() } {
            // The loader's answer when drivers are installed, but none finds its hardware.
            Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Vec::new(),
            listed => listed.map_err(Error::of("vkEnumeratePhysicalDevices"))?,
        };
        let adapter = |(index, raw)| {
            // SAFETY: this instance listed the device.
            let offered = unsafe { self.raw.enumerate_device_extension_properties(raw) };
            let mut extensions = names(offered.map_err(Error::of("vkEnumerateDeviceExtensionProperties"))?);
            // SAFETY: as above. The loader answers with the layers that are active, by whatever means.
            let layers = unsafe { self.raw.enumerate_device_layer_properties(raw) };
            validation::drop_unknown(&mut extensions, &layers.unwrap_or_default());
            Ok(describe(&self.raw, raw, index, extensions, self.extensions.clone()))
        };
        listed.into_iter().enumerate().map(adapter).collect()
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // The loader unloads its drivers with the last instance. Loading them again is slow, and some survive it
        // only so many times, so one instance stays.
        static ONE_IS_KEPT: AtomicBool = AtomicBool::new(false);
        if !ONE_IS_KEPT.swap(true, Ordering::Relaxed) {
            return;
        }
        let _alone = lock(&CREATION);
        // SAFETY: a context owns its instance, and drops it only after destroying its device.
        unsafe { self.raw.destroy_instance(None) };
    }
}
