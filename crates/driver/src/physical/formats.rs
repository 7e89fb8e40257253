//! What can be done with each format. Packing and sampling are built from a format's fields, so nearly all can do all.

use std::fmt::Display;

use ash::vk::{self, FormatFeatureFlags2 as Features};
use lanecraft_ir::image::{ImageFormat, Numeric};

use super::limits::{IMAGE_BYTES, IMAGE_LAYERS, IMAGE_SIDE, VOLUME_SIDE};
use crate::error::{Error, Result};
use crate::ffi::{Reply, Valid};

fn supported(format: vk::Format) -> Option<ImageFormat> {
    ImageFormat::from_vulkan(format.as_raw() as u32)
}

/// `what` is a plural.
pub fn find(format: vk::Format, what: &str) -> Result<ImageFormat> {
    supported(format).ok_or_else(|| refusal(format!("{what} of {format:?}")))
}

pub fn refusal(what: impl Display) -> Error {
    Error { code: vk::Result::ERROR_FORMAT_NOT_SUPPORTED, ..Error::unsupported(what) }
}

/// Those of an image with either tiling, and those of a texel buffer.
fn features(format: ImageFormat) -> [Features; 2] {
    let untyped = Features::STORAGE_READ_WITHOUT_FORMAT | Features::STORAGE_WRITE_WITHOUT_FORMAT;
    let transfers = Features::TRANSFER_SRC | Features::TRANSFER_DST | Features::BLIT_SRC | Features::BLIT_DST;
    let mut image = untyped | transfers | Features::SAMPLED_IMAGE | Features::STORAGE_IMAGE;
    let mut buffer = untyped | Features::UNIFORM_TEXEL_BUFFER | Features::STORAGE_TEXEL_BUFFER;
    if format.numeric() == Numeric::Float {
        image |= Features::SAMPLED_IMAGE_FILTER_LINEAR;
    }
    if format.channels() == 1 && format.bytes() >= 4 {
        image |= Features::STORAGE_IMAGE_ATOMIC;
        buffer |= Features::STORAGE_TEXEL_BUFFER_ATOMIC;
    }
    [image, buffer]
}

pub fn properties(format: vk::Format) -> vk::FormatProperties {
    // The first version of the flags has 31 bits.
    let narrow = |wide: Features| vk::FormatFeatureFlags::from_raw(wide.as_raw() as u32 & u32::MAX >> 1);
    let [image, buffer] = supported(format).map(features).unwrap_or_default().map(narrow);
    vk::FormatProperties { linear_tiling_features: image, optimal_tiling_features: image, buffer_features: buffer }
}

pub fn describe(format: vk::Format, reply: &mut Reply) {
    let [image, buffer] = supported(format).map(features).unwrap_or_default();
    reply.set(vk::FormatProperties2::default().format_properties(properties(format)));
    let wide = vk::FormatProperties3::default().linear_tiling_features(image).optimal_tiling_features(image);
    reply.set(wide.buffer_features(buffer));
}

pub fn image_properties(
    format: vk::Format,
    kind: vk::ImageType,
    usage: vk::ImageUsageFlags,
    flags: vk::ImageCreateFlags,
) -> Result<vk::ImageFormatProperties> {
    use vk::ImageUsageFlags as Usage;
    let uses = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::SAMPLED | Usage::STORAGE;
    if supported(format).is_none() || !uses.contains(usage) || flags.contains(vk::ImageCreateFlags::SPARSE_BINDING) {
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
        max_resource_size: IMAGE_BYTES,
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
