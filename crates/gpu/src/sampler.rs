//! Fits a sampler to Vulkan's rules, and to the images that it samples.

use ash::vk;
use lanecraft_ir::image::{AddressMode, Border, Dimension, Filter, ImageType, ImageView, Numeric, Sampler};

use crate::Error;
use crate::error::within;
use crate::vulkan::Context;

/// The Vulkan sampler that does to `images` what the CPU would.
pub(crate) fn describe(
    context: &Context,
    sampler: Sampler,
    images: &[(ImageType, &ImageView)],
) -> Result<vk::SamplerCreateInfo<'static>, Error> {
    let info = &context.info;
    let integers = images.iter().filter(|(_, view)| view.layout.format.numeric() != Numeric::Float).count();
    let mut sampler = if sampler.unnormalized { unnormalized(context, sampler, images)? } else { sampler };
    let has_border = sampler.address.contains(&AddressMode::ClampToBorder);
    let blends = [sampler.magnify, sampler.minify, sampler.mipmap].contains(&Filter::Linear);
    if integers > 0 && integers < images.len() && (blends || has_border && sampler.border != Border::TransparentBlack) {
        return Err(info.lacks("a way to filter, or give an opaque border to, integers and floats with one sampler"));
    } else if integers > 0 {
        [sampler.magnify, sampler.minify, sampler.mipmap] = [Filter::Nearest; 3];
    } else if blends {
        let linear = vk::FormatFeatureFlags2::SAMPLED_IMAGE_FILTER_LINEAR;
        let mut formats = images.iter().map(|(_, view)| view.layout.format);
        if let Some(format) = formats.find(|&format| !context.format_features(format).image.contains(linear)) {
            return Err(info.lacks(format!("linear filtering of {format}")));
        }
    }
    if sampler.address.contains(&AddressMode::MirrorClampToEdge) && !info.has_feature("samplerMirrorClampToEdge") {
        return Err(info.lacks("the feature samplerMirrorClampToEdge"));
    }
    let number = |lod: f32| if lod.is_nan() { 0.0 } else { lod };
    let [bias, min_lod, max_lod] = [sampler.lod_bias, sampler.min_lod, sampler.max_lod].map(number);
    within("the size of a sampler's bias", bias.abs().ceil() as u64, info.limits.lod_bias, "maxSamplerLodBias")?;
    let [u, v, w] = sampler.address.map(address_mode);
    let mipmap = match sampler.mipmap {
        Filter::Nearest => vk::SamplerMipmapMode::NEAREST,
        Filter::Linear => vk::SamplerMipmapMode::LINEAR,
    };
    Ok(vk::SamplerCreateInfo::default()
        .mag_filter(filter(sampler.magnify))
        .min_filter(filter(sampler.minify))
        .mipmap_mode(mipmap)
        .address_mode_u(u)
        .address_mode_v(v)
        .address_mode_w(w)
        .border_color(border_color(sampler.border, integers > 0))
        .mip_lod_bias(bias)
        .min_lod(min_lod.min(max_lod))
        .max_lod(max_lod)
        .unnormalized_coordinates(sampler.unnormalized))
}

/// Vulkan allows such a sampler only at level zero, where all that concerns levels makes no difference.
fn unnormalized(context: &Context, sampler: Sampler, images: &[(ImageType, &ImageView)]) -> Result<Sampler, Error> {
    let is_plain = |(ty, view): &(ImageType, &ImageView)| {
        matches!(ty.dimension, Dimension::One | Dimension::Two) && !ty.arrayed && view.levels.len() == 1
    };
    let clamps = |mode: &AddressMode| matches!(mode, AddressMode::ClampToEdge | AddressMode::ClampToBorder);
    let axes = images.iter().map(|(ty, _)| ty.axes()).max().unwrap_or(0);
    if !images.iter().all(is_plain) || !sampler.address[..axes].iter().all(clamps) {
        return Err(context.info.lacks("unnormalized coordinates, except clamped ones in one 1D or 2D level"));
    }
    Ok(Sampler {
        minify: sampler.magnify,
        mipmap: Filter::Nearest,
        address: sampler.address.map(|mode| if clamps(&mode) { mode } else { AddressMode::ClampToEdge }),
        lod_bias: 0.0,
        min_lod: 0.0,
        max_lod: 0.0,
        ..sampler
    })
}

fn filter(filter: Filter) -> vk::Filter {
    match filter {
        Filter::Nearest => vk::Filter::NEAREST,
        Filter::Linear => vk::Filter::LINEAR,
    }
}

fn address_mode(mode: AddressMode) -> vk::SamplerAddressMode {
    match mode {
        AddressMode::Repeat => vk::SamplerAddressMode::REPEAT,
        AddressMode::MirroredRepeat => vk::SamplerAddressMode::MIRRORED_REPEAT,
        AddressMode::ClampToEdge => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        AddressMode::ClampToBorder => vk::SamplerAddressMode::CLAMP_TO_BORDER,
        AddressMode::MirrorClampToEdge => vk::SamplerAddressMode::MIRROR_CLAMP_TO_EDGE,
    }
}

fn border_color(border: Border, integers: bool) -> vk::BorderColor {
    match (border, integers) {
        (Border::TransparentBlack, false) => vk::BorderColor::FLOAT_TRANSPARENT_BLACK,
        (Border::TransparentBlack, true) => vk::BorderColor::INT_TRANSPARENT_BLACK,
        (Border::OpaqueBlack, false) => vk::BorderColor::FLOAT_OPAQUE_BLACK,
        (Border::OpaqueBlack, true) => vk::BorderColor::INT_OPAQUE_BLACK,
        (Border::OpaqueWhite, false) => vk::BorderColor::FLOAT_OPAQUE_WHITE,
        (Border::OpaqueWhite, true) => vk::BorderColor::INT_OPAQUE_WHITE,
    }
}
