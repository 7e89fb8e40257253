//! The formats of images: the uncompressed colour ones, for copying only.

use ash::vk;

use super::limits::{BUFFER_BYTES, IMAGE_LAYERS, IMAGE_SIDE, VOLUME_SIDE};
use crate::error::Result;
use crate::ffi::{Reply, Valid};

/// A format's name spells out its components.
pub fn texel_bytes(format: vk::Format) -> Option<u64> {
    let colours = vk::Format::R4G4_UNORM_PACK8..=vk::Format::E5B9G9R9_UFLOAT_PACK32;
    let format = lanecraft_amber::Format::parse(&format!("{format:?}")).filter(|_| colours.contains(&format))?;
    Some(format.components.iter().map(|component| u64::from(component.bits)).sum::<u64>() / 8)
}

pub fn properties(format: vk::Format) -> vk::FormatProperties {
    let copies = vk::FormatFeatureFlags::TRANSFER_SRC | vk::FormatFeatureFlags::TRANSFER_DST;
    let features = texel_bytes(format).map_or(vk::FormatFeatureFlags::empty(), |_| copies);
    vk::FormatProperties::default().linear_tiling_features(features).optimal_tiling_features(features)
}

pub fn describe(format: vk::Format, reply: &mut Reply) {
    let properties = properties(format);
    let wide = vk::FormatFeatureFlags2::from_raw(properties.optimal_tiling_features.as_raw().into());
    reply.set(vk::FormatProperties2::default().format_properties(properties));
    reply.set(vk::FormatProperties3::default().linear_tiling_features(wide).optimal_tiling_features(wide));
}

pub fn image_properties(
    format: vk::Format,
    kind: vk::ImageType,
    usage: vk::ImageUsageFlags,
    flags: vk::ImageCreateFlags,
) -> Result<vk::ImageFormatProperties> {
    let copies = vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
    if texel_bytes(format).is_none() || !copies.contains(usage) || flags.contains(vk::ImageCreateFlags::SPARSE_BINDING)
    {
        return Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED.into());
    }
    let ([width, height, depth], max_array_layers) = match kind {
        vk::ImageType::TYPE_1D => ([IMAGE_SIDE, 1, 1], IMAGE_LAYERS),
        vk::ImageType::TYPE_2D => ([IMAGE_SIDE, IMAGE_SIDE, 1], IMAGE_LAYERS),
        _ => ([VOLUME_SIDE; 3], 1),
    };
    Ok(vk::ImageFormatProperties {
        max_extent: vk::Extent3D { width, height, depth },
        max_mip_levels: width.ilog2() + 1,
        max_array_layers,
        sample_counts: vk::SampleCountFlags::TYPE_1,
        max_resource_size: BUFFER_BYTES.next_power_of_two(),
    })
}

pub fn describe_image(info: &Valid<vk::PhysicalDeviceImageFormatInfo2<'_>>, reply: &mut Reply) -> Result<()> {
    reply.set(vk::ImageFormatProperties2::default());
    reply.set(vk::ExternalImageFormatProperties::default());
    if info.next::<vk::PhysicalDeviceExternalImageFormatInfo<'_>>().is_some_and(|it| !it.handle_type.is_empty()) {
        return Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED.into());
    }
    let properties = image_properties(info.format, info.ty, info.usage, info.flags)?;
    reply.set(vk::ImageFormatProperties2::default().image_format_properties(properties));
    Ok(())
}
