//! `VkPhysicalDevice`: what the driver says of itself.

pub mod extensions;
pub mod features;
pub mod formats;
pub mod limits;
pub mod properties;

use std::ops::RangeInclusive;
use std::sync::Arc;

use ash::vk;
use extensions::Extension;
use lanecraft_cpu::DEFAULT_SUBGROUP_SIZE;

use crate::Settings;
use crate::error::{Error, Result};
use crate::ffi::LoaderData;
use crate::memory::Heap;

/// The version of the registry that the driver is written against.
pub const API_VERSION: [u32; 3] = [1, 3, vk::HEADER_VERSION];

pub fn api_version() -> u32 {
    vk::make_api_version(0, API_VERSION[0], API_VERSION[1], API_VERSION[2])
}

#[repr(C)]
pub struct PhysicalDevice {
    loader: LoaderData,
    pub settings: &'static Settings,
    pub heap: Arc<Heap>,
    /// wgpu hides a device whose conformance version is 0, and only a change to the program turns that off. We claim
    /// no other, so wgpu gets Vulkan 1.1, which has no such version, and the later features as extensions.
    predates_conformance_versions: bool,
}

impl PhysicalDevice {
    pub fn new(engine: &str) -> Result<Self> {
        let settings =
            Settings::of_process().map_err(|cause| Error::new(vk::Result::ERROR_INITIALIZATION_FAILED, cause))?;
        Ok(Self {
            loader: LoaderData::default(),
            settings,
            heap: Heap::new().into(),
            predates_conformance_versions: engine == "wgpu-hal",
        })
    }

    pub fn api_version(&self) -> u32 {
        if self.predates_conformance_versions { vk::API_VERSION_1_1 } else { api_version() }
    }

    pub fn extensions(&self) -> impl Iterator<Item = &'static Extension> + use<> {
        let left_out = self.predates_conformance_versions.then_some(ash::khr::driver_properties::NAME);
        extensions::DEVICE.iter().filter(move |extension| Some(extension.name) != left_out)
    }

    /// The size of a pipeline that requires none.
    pub fn subgroup_size(&self) -> u32 {
        self.settings.subgroup_size.unwrap_or(DEFAULT_SUBGROUP_SIZE)
    }

    /// A size that the user chose is the only one, or a program could pick another and the test would show nothing.
    pub fn subgroup_sizes(&self) -> RangeInclusive<u32> {
        self.settings.subgroup_size.map_or(4..=128, |size| size..=size)
    }
}

/// Some programs refuse a device with no graphics queue, even if they only compute.
pub fn queue_family() -> vk::QueueFamilyProperties {
    vk::QueueFamilyProperties {
        queue_flags: vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER,
        queue_count: 4,
        timestamp_valid_bits: 64,
        min_image_transfer_granularity: vk::Extent3D { width: 1, height: 1, depth: 1 },
    }
}
