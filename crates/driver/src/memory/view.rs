//! `VkImageView` and `VkBufferView`, which are alike to a shader.

use ash::vk::{self, ComponentSwizzle};
use lanecraft_ir::image::{ImageLayout, ImageView, Swizzle};

use super::image::levels_and_layers;
use super::{Image, Region};
use crate::error::{Error, Result};
use crate::ffi::Valid;
use crate::physical::formats;

pub struct TexelView {
    /// That of the whole image.
    pub memory: Region,
    pub view: ImageView,
}

impl TexelView {
    pub fn of_image(info: &Valid<vk::ImageViewCreateInfo<'_>>) -> Result<Self> {
        let (image, format) = (info.image().get()?, formats::find(info.format, "views")?);
        if format.bytes() != image.layout.format.bytes() {
            return Err(Error::misuse(format!("the texels of {format} and {} differ in size", image.layout.format)));
        }
        let (mut memory, mut layout) = (image.memory()?.clone(), ImageLayout { format, ..image.layout });
        let mut range = info.subresource_range;
        if layout.size[2] > 1 && info.view_type != vk::ImageViewType::TYPE_3D {
            // The slices of one level are its layers.
            let [width, height, layers] = layout.level_size(range.base_mip_level);
            memory = memory.part(image.subresource(range.base_mip_level, 0)?.offset, vk::WHOLE_SIZE)?;
            layout = ImageLayout { layers, ..ImageLayout::new(format, [width, height, 1]) };
            range.base_mip_level = 0;
        }
        let [levels, layers] = levels_and_layers(&layout, range)?;
        Ok(Self { memory, view: ImageView { layout, levels, layers, swizzle: swizzle(info.components) } })
    }

    pub fn of_buffer(info: &Valid<vk::BufferViewCreateInfo<'_>>) -> Result<Self> {
        let format = formats::find(info.format, "texel buffers")?;
        let memory = info.buffer().get()?.region(info.offset, info.range)?;
        let layout = ImageLayout::new(format, [memory.len() as u32 / format.bytes(), 1, 1]);
        Ok(Self { memory: memory.part(0, layout.bytes())?, view: layout.into() })
    }

    pub fn of_layer(image: &Image, level: u32, layer: u32) -> Result<Self> {
        let range = vk::ImageSubresourceRange::default().base_mip_level(level).level_count(1);
        let [levels, layers] = levels_and_layers(&image.layout, range.base_array_layer(layer).layer_count(1))?;
        Ok(Self { memory: image.memory()?.clone(), view: ImageView { levels, layers, ..image.layout.into() } })
    }
}

fn swizzle(vk::ComponentMapping { r, g, b, a }: vk::ComponentMapping) -> [Swizzle; 4] {
    std::array::from_fn(|place| match [r, g, b, a][place] {
        ComponentSwizzle::R => Swizzle::Red,
        ComponentSwizzle::G => Swizzle::Green,
        ComponentSwizzle::B => Swizzle::Blue,
        ComponentSwizzle::A => Swizzle::Alpha,
        ComponentSwizzle::ZERO => Swizzle::Zero,
        ComponentSwizzle::ONE => Swizzle::One,
        _ => Swizzle::IDENTITY[place],
    })
}
