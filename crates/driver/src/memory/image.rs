//! `VkImage`. Whatever its tiling, it is rows of texels: each level holds all its layers or slices, one after another.

use ash::vk;

use super::{Backing, DeviceMemory, Region};
use crate::error::{Error, Result};
use crate::ffi::Valid;
use crate::physical::formats::texel_bytes;
use crate::physical::limits::BUFFER_BYTES;

pub struct Image {
    pub size: u64,
    pub texel_bytes: u64,
    pub layers: u32,
    /// The first layer of each.
    levels: Vec<vk::SubresourceLayout>,
    backing: Backing,
}

impl Image {
    pub fn new(info: &Valid<vk::ImageCreateInfo<'_>>) -> Result<Self> {
        let refused = |what: String| Error { code: vk::Result::ERROR_FORMAT_NOT_SUPPORTED, ..Error::unsupported(what) };
        let texel_bytes = texel_bytes(info.format).ok_or_else(|| refused(format!("images of {:?}", info.format)))?;
        if info.samples != vk::SampleCountFlags::TYPE_1 {
            return Err(refused("multisampled images".into()));
        }
        let (mut size, mut levels) = (0u64, Vec::new());
        for level in 0..info.mip_levels.min(u32::BITS) {
            let [width, height, depth] =
                [info.extent.width, info.extent.height, info.extent.depth].map(|side| u64::from(side >> level).max(1));
            let row_pitch = width * texel_bytes;
            let depth_pitch = row_pitch.saturating_mul(height);
            let array_pitch = depth_pitch.saturating_mul(depth);
            levels.push(vk::SubresourceLayout { offset: size, size: array_pitch, row_pitch, array_pitch, depth_pitch });
            size = size.saturating_add(array_pitch.saturating_mul(info.array_layers.into()));
        }
        if size > BUFFER_BYTES.next_power_of_two() {
            return Err(Error::new(
                vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
                format!("an image of {size} bytes is over 2 GiB"),
            ));
        }
        Ok(Self { size, texel_bytes, layers: info.array_layers, levels, backing: Backing::default() })
    }

    pub fn bind(&self, memory: &DeviceMemory, offset: u64) -> Result<()> {
        self.backing.bind(memory, offset, self.size)
    }

    pub fn layout(&self, level: u32, layer: u32) -> Result<vk::SubresourceLayout> {
        let first =
            self.levels.get(level as usize).ok_or_else(|| Error::misuse(format!("there is no level {level}")))?;
        Ok(first.offset(first.offset + u64::from(layer) * first.array_pitch))
    }

    pub fn memory(&self) -> Result<&Region> {
        self.backing.get()
    }
}
