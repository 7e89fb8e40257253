//! What a device is, and what it can do.

use std::collections::BTreeSet;
use std::fmt;

use crate::Error;

/// A description of one Vulkan device.
#[derive(Clone, Debug)]
pub struct DeviceInfo {
    /// Its place in the loader's list: the N of `vulkan:N`.
    pub index: usize,
    /// The name that its driver gives it.
    pub name: String,
    /// What sort of hardware it is.
    pub kind: DeviceKind,
    /// The driver's name and version.
    pub driver: String,
    /// The major, minor and patch version of Vulkan that it implements.
    pub version: (u32, u32, u32),
    /// The subgroup size of a pipeline that asks for none.
    pub subgroup_size: u32,
    /// The subgroup sizes that a pipeline may ask for, in ascending order.
    pub subgroup_sizes: Vec<u32>,
    /// Its limits.
    pub limits: Limits,
    pub(crate) largest_subgroup_size: u32,
    pub(crate) features: Names,
    pub(crate) properties: Names,
    pub(crate) extensions: BTreeSet<String>,
    pub(crate) instance_extensions: BTreeSet<String>,
}

/// Vulkan's `VkPhysicalDeviceType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum DeviceKind {
    Discrete,
    Integrated,
    Virtual,
    Cpu,
    Other,
}

impl DeviceKind {
    /// Whether it is a real GPU, as opposed to a driver in software.
    pub fn is_gpu(self) -> bool {
        matches!(self, Self::Discrete | Self::Integrated | Self::Virtual)
    }
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Discrete => "discrete GPU",
            Self::Integrated => "integrated GPU",
            Self::Virtual => "virtual GPU",
            Self::Cpu => "CPU",
            Self::Other => "other",
        })
    }
}

/// The limits that bear on compute shaders.
#[derive(Clone, Debug)]
pub struct Limits {
    /// Workgroups in a dispatch, along each axis.
    pub groups: [u32; 3],
    /// Invocations in a workgroup, along each axis.
    pub workgroup_size: [u32; 3],
    /// Invocations in a workgroup.
    pub workgroup_invocations: u32,
    /// Subgroups in a workgroup whose pipeline chose among several sizes.
    pub workgroup_subgroups: u32,
    /// Bytes of shared memory.
    pub shared_bytes: u32,
    /// Bytes of push constants.
    pub push_constant_bytes: u32,
    /// Descriptor sets.
    pub sets: u32,
    /// Descriptors of all types in a pipeline.
    pub descriptors: u32,
    /// Storage buffer descriptors in a pipeline.
    pub storage_buffers: u32,
    /// Uniform buffer descriptors in a pipeline.
    pub uniform_buffers: u32,
    /// Sampled images and uniform texel buffers in a pipeline.
    pub sampled_images: u32,
    /// Storage images and storage texel buffers in a pipeline.
    pub storage_images: u32,
    /// Samplers in a pipeline.
    pub samplers: u32,
    /// Whole levels by which a sampler may bias the level of detail.
    pub lod_bias: u32,
    /// Texels in a texel buffer.
    pub texels: u32,
    /// The offset of a texel buffer is a multiple of this.
    pub texel_alignment: u64,
    /// Bytes that one storage buffer descriptor reaches.
    pub storage_range: u32,
    /// Bytes that one uniform buffer descriptor reaches.
    pub uniform_range: u32,
    /// The offset of a storage buffer descriptor is a multiple of this.
    pub storage_alignment: u64,
    /// The offset of a uniform buffer descriptor is a multiple of this.
    pub uniform_alignment: u64,
    /// Bytes in one buffer.
    pub buffer_bytes: u64,
}

impl DeviceInfo {
    /// Whether an opened device has the feature on. `name` is a member of a Vulkan feature structure, such as
    /// `shaderInt64`. Features that no compute shader can use are off.
    pub fn has_feature(&self, name: &str) -> bool {
        self.features.contains(name)
    }

    /// Whether a property holds. `name` is a float control such as `shaderDenormPreserveFloat32`, or a flag such
    /// as `VK_SUBGROUP_FEATURE_QUAD_BIT`.
    pub fn has_property(&self, name: &str) -> bool {
        self.properties.contains(name)
    }

    /// Whether the device offers the extension.
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.contains(name)
    }

    /// Whether the loader or a driver offers the instance extension.
    pub fn has_instance_extension(&self, name: &str) -> bool {
        self.instance_extensions.contains(name)
    }

    /// The major and minor version of the newest SPIR-V that it is given.
    pub fn spirv_version(&self) -> (u8, u8) {
        if self.version >= (1, 3, 0) { (1, 6) } else { (1, 5) }
    }

    pub(crate) fn lacks(&self, what: impl Into<String>) -> Error {
        Error::Lacks { device: self.name.clone(), what: what.into() }
    }
}

/// A set of names that ignores case and underscores, so that ash's `shader_int64` is Vulkan's `shaderInt64`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names(BTreeSet<String>);

impl Names {
    pub(crate) fn insert_if(&mut self, holds: bool, name: &str) {
        if holds {
            self.0.insert(Self::key(name));
        }
    }

    pub(crate) fn contains(&self, name: &str) -> bool {
        self.0.contains(&Self::key(name))
    }

    fn key(name: &str) -> String {
        name.replace('_', "").to_ascii_lowercase()
    }
}
