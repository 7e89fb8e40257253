//! Images, texel buffers and samplers, as far as AmberScript has words for them.

use lanecraft_amber::{self as amber, BorderColor, DescriptorKind, Dimensions, Element, Extent, Number};
use lanecraft_ir::image::{
    AddressMode, Border, Dimension, Filter, ImageFormat, ImageType, ImageView, Sampler, Swizzle,
};
use lanecraft_spirv::ResourceKind;

use crate::commands::Held;
use crate::memory::Region;

/// What a script declares of an image or a texel buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    format: ImageFormat,
    extent: Extent,
}

impl Shape {
    /// The shape of a view, and its own part of the image's memory.
    pub fn of(ty: ImageType, view: &ImageView, memory: &Region) -> Result<(Self, Region), String> {
        let (layout, level) = (&view.layout, view.levels.start);
        let size = layout.level_size(level);
        let extent = match ty.dimension {
            Dimension::Cube => return Err("AmberScript has no cubes".into()),
            _ if ty.arrayed => return Err("AmberScript has no array layers".into()),
            _ if view.levels.len() > 1 => return Err("AmberScript has no data for further mip levels".into()),
            _ if view.swizzle != Swizzle::IDENTITY => return Err("AmberScript has no swizzles".into()),
            Dimension::Buffer => Extent::Size(size[0]),
            Dimension::One => Extent::Image(Dimensions::One, size),
            Dimension::Two => Extent::Image(Dimensions::Two, size),
            Dimension::Three => Extent::Image(Dimensions::Three, size),
        };
        let own = memory.part(layout.offset(level, view.layers.start), layout.layer_bytes(level));
        Ok((Self { format: layout.format, extent }, own.map_err(|_| "a view lies outside its image")?))
    }

    /// Gives a buffer this shape. A script lists each channel's own number, or the whole word of a packed texel.
    pub fn buffer(self, name: String, bytes: &[u8]) -> amber::Buffer {
        let format = amber::Format::parse(&self.format.to_string()).expect("it has a name of Vulkan's");
        let amber::Component { bits, encoding, .. } = format.components[0];
        let (bits, encoding) = format.packed_bits.map_or((bits, encoding), |bits| (bits, amber::Encoding::Uint));
        let number = |bytes: &[u8]| {
            use amber::Encoding::*;
            let (word, spare) = (bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)), 64 - bits);
            match encoding {
                Sfloat if bits == 16 => Number::Float(half::f16::from_bits(word as u16).into()),
                Sfloat => Number::Float(f32::from_bits(word as u32).into()),
                Snorm | Sscaled | Sint => Number::Int(((word << spare) as i64 >> spare).into()),
                _ => Number::Int(word.into()),
            }
        };
        let data_type = amber::DataType { element: Element::Format(format), array: false };
        super::areas::listed(name, data_type, self.extent, bytes.chunks(usize::from(bits / 8)).map(number).collect())
    }
}

pub fn descriptor_kind(kind: ResourceKind) -> DescriptorKind {
    let is_buffer = |ty: ImageType| ty.dimension == Dimension::Buffer;
    match kind {
        ResourceKind::UniformBuffer => DescriptorKind::Uniform,
        ResourceKind::StorageImage(ty) if is_buffer(ty) => DescriptorKind::StorageTexelBuffer,
        ResourceKind::StorageImage(_) => DescriptorKind::StorageImage,
        ResourceKind::SampledImage(ty) if is_buffer(ty) => DescriptorKind::UniformTexelBuffer,
        ResourceKind::SampledImage(_) => DescriptorKind::SampledImage,
        ResourceKind::CombinedImage(_) => DescriptorKind::CombinedImageSampler,
        _ => DescriptorKind::Storage,
    }
}

/// The samplers that a script names at a binding: each of an array, or the one that combined images share.
pub fn samplers(Held { resource, descriptors, .. }: &Held<'_>, integers: bool) -> Result<Vec<amber::Sampler>, String> {
    let given = descriptors.iter().filter(|_| resource.kind.has_sampler());
    let mut all: Vec<_> = given.clone().map_while(|it| it.sampler).collect();
    if resource.kind.has_sampler() && all.len() < given.filter_map(|it| it.sampler).count().max(1) {
        return Err(super::NULL_DESCRIPTOR.into());
    } else if all.iter().any(|it| it.lod_bias != 0.0) {
        return Err("AmberScript has no bias for the level of detail".into());
    } else if resource.kind != ResourceKind::Sampler {
        all.dedup();
        if all.len() > 1 {
            return Err("AmberScript has one sampler for a whole array of combined images".into());
        }
    }
    let name = |index| format!("sampler{}_{}_{index}", resource.set, resource.binding);
    Ok(all.iter().enumerate().map(|(index, it)| sampler(name(index), it, integers)).collect())
}

/// Its filter between levels is left out, since a saved image has one level.
fn sampler(name: String, sampler: &Sampler, integers: bool) -> amber::Sampler {
    let filter = |filter| if filter == Filter::Linear { amber::Filter::Linear } else { amber::Filter::Nearest };
    let borders = match sampler.border {
        Border::TransparentBlack => [BorderColor::FloatTransparentBlack, BorderColor::IntTransparentBlack],
        Border::OpaqueBlack => [BorderColor::FloatOpaqueBlack, BorderColor::IntOpaqueBlack],
        Border::OpaqueWhite => [BorderColor::FloatOpaqueWhite, BorderColor::IntOpaqueWhite],
    };
    amber::Sampler {
        line: 0,
        name,
        mag_filter: filter(sampler.magnify),
        min_filter: filter(sampler.minify),
        address_modes: sampler.address.map(|mode| match mode {
            AddressMode::Repeat => amber::AddressMode::Repeat,
            AddressMode::MirroredRepeat => amber::AddressMode::MirroredRepeat,
            AddressMode::ClampToEdge => amber::AddressMode::ClampToEdge,
            AddressMode::ClampToBorder => amber::AddressMode::ClampToBorder,
            AddressMode::MirrorClampToEdge => amber::AddressMode::MirrorClampToEdge,
        }),
        border_color: borders[usize::from(integers)],
        min_lod: sampler.min_lod.into(),
        max_lod: sampler.max_lod.into(),
        normalized_coords: !sampler.unnormalized,
        compare: false,
        compare_op: amber::CompareOp::Never,
    }
}
