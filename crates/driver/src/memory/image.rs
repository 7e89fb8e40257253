//! `VkImage`. Whatever its tiling, its texels lie as an [`ImageLayout`] says.

use std::ops::Range;

use ash::vk;
use lanecraft_ir::image::ImageLayout;

use super::{Backing, DeviceMemory, Region};
use crate::error::{Error, Result};
use crate::ffi::Valid;
use crate::physical::formats::{self, refusal};
use crate::physical::limits::IMAGE_BYTES;

pub struct Image {
    pub layout: ImageLayout,
    backing: Backing,
}

impl Image {
    pub fn new(info: &Valid<vk::ImageCreateInfo<'_>>) -> Result<Self> {
        let format = formats::find(info.format, "images")?;
        let size = [info.extent.width, info.extent.height, info.extent.depth];
        let layout = ImageLayout { format, size, layers: info.array_layers, levels: info.mip_levels };
        if info.samples != vk::SampleCountFlags::TYPE_1 {
            Err(refusal("multisampled images"))
        } else if info.flags.contains(vk::ImageCreateFlags::SPARSE_BINDING) {
            Err(Error::unsupported("sparse images"))
        } else if layout.levels > ImageLayout::MAX_LEVELS {
            Err(Error::misuse(format!("{} levels are over the limit of {}", layout.levels, ImageLayout::MAX_LEVELS)))
        } else if layout.bytes() > IMAGE_BYTES {
            let cause = format!("an image of {} bytes is over the limit of {IMAGE_BYTES}", layout.bytes());
            Err(Error::new(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, cause))
        } else {
            Ok(Self { layout, backing: Backing::default() })
        }
    }

    pub fn bind(&self, memory: &DeviceMemory, offset: u64) -> Result<()> {
        self.backing.bind(memory, offset, self.layout.bytes())
    }

    pub fn memory(&self) -> Result<&Region> {
        self.backing.get()
    }

    pub fn subresource(&self, level: u32, layer: u32) -> Result<vk::SubresourceLayout> {
        within(level, 1, self.layout.levels, "level")?;
        let (offset, size) = (self.layout.offset(level, layer), self.layout.layer_bytes(level));
        let [_, row_pitch, depth_pitch] = pitches(&self.layout, level);
        Ok(vk::SubresourceLayout { offset, size, row_pitch, array_pitch: size, depth_pitch })
    }

    pub fn layer_count(&self, part: vk::ImageSubresourceLayers) -> u32 {
        part.layer_count.min(self.layout.layers.saturating_sub(part.base_array_layer))
    }

    /// The memory of each level in the range. A level's layers lie side by side.
    pub fn regions(&self, range: vk::ImageSubresourceRange) -> Result<Vec<Region>> {
        let [levels, layers] = levels_and_layers(&self.layout, range)?;
        let region = |level| {
            let bytes = self.layout.layer_bytes(level) * layers.len() as u64;
            self.memory()?.part(self.layout.offset(level, layers.start), bytes)
        };
        levels.map(region).collect()
    }
}

/// The bytes between two texels of a level, between two rows, and between two slices. An image has layers or slices,
/// never both, so the last serves for either.
pub fn pitches(layout: &ImageLayout, level: u32) -> [u64; 3] {
    let (texel, [width, height, _]) = (u64::from(layout.format.bytes()), layout.level_size(level).map(u64::from));
    [texel, texel * width, texel * width * height]
}

pub(super) fn levels_and_layers(layout: &ImageLayout, range: vk::ImageSubresourceRange) -> Result<[Range<u32>; 2]> {
    Ok([
        within(range.base_mip_level, range.level_count, layout.levels, "level")?,
        within(range.base_array_layer, range.layer_count, layout.layers, "layer")?,
    ])
}

/// `count` may be `VK_REMAINING_MIP_LEVELS`, which is `VK_REMAINING_ARRAY_LAYERS` too.
fn within(first: u32, count: u32, total: u32, what: &str) -> Result<Range<u32>> {
    let end = if count == vk::REMAINING_MIP_LEVELS { total } else { first.saturating_add(count) };
    if first >= total || end > total {
        return Err(Error::misuse(format!("the image has no {what} {}", first.max(total))));
    }
    Ok(first..end)
}
