//! `VkSampler`.

use ash::vk::{self, BorderColor, SamplerAddressMode};
use lanecraft_ir::image::{AddressMode, Border, Filter, Sampler};

/// Its comparison is left out: only depth formats can be compared, and a shader that compares is refused.
pub fn new(info: &vk::SamplerCreateInfo<'_>) -> Sampler {
    Sampler {
        magnify: filter(info.mag_filter),
        minify: filter(info.min_filter),
        mipmap: if info.mipmap_mode == vk::SamplerMipmapMode::LINEAR { Filter::Linear } else { Filter::Nearest },
        address: [info.address_mode_u, info.address_mode_v, info.address_mode_w].map(address_mode),
        border: match info.border_color {
            BorderColor::FLOAT_OPAQUE_BLACK | BorderColor::INT_OPAQUE_BLACK => Border::OpaqueBlack,
            BorderColor::FLOAT_OPAQUE_WHITE | BorderColor::INT_OPAQUE_WHITE => Border::OpaqueWhite,
            _ => Border::TransparentBlack,
        },
        lod_bias: info.mip_lod_bias,
        min_lod: info.min_lod,
        max_lod: info.max_lod,
        unnormalized: info.unnormalized_coordinates != vk::FALSE,
    }
}

pub fn filter(filter: vk::Filter) -> Filter {
    if filter == vk::Filter::LINEAR { Filter::Linear } else { Filter::Nearest }
}

fn address_mode(mode: SamplerAddressMode) -> AddressMode {
    match mode {
        SamplerAddressMode::REPEAT => AddressMode::Repeat,
        SamplerAddressMode::MIRRORED_REPEAT => AddressMode::MirroredRepeat,
        SamplerAddressMode::CLAMP_TO_BORDER => AddressMode::ClampToBorder,
        SamplerAddressMode::MIRROR_CLAMP_TO_EDGE => AddressMode::MirrorClampToEdge,
        _ => AddressMode::ClampToEdge,
    }
}
