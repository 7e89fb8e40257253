//! The words of `--image` and `--sampler`.

use std::str::FromStr;

use lanecraft_ir::image::{AddressMode, Border, Filter, ImageFormat, Sampler};

use crate::ValueError;

/// How a job makes an image from its input. It parses from words such as `srgb,mipmaps`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ImageOptions {
    /// By default the one that the shader declares, or else one that holds the input as it is.
    pub format: Option<ImageFormat>,
    /// Whether it has every mip level, each filtered from the one before.
    pub mipmaps: bool,
}

impl FromStr for ImageOptions {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        const EXPECTED: &str = "`mipmaps`, `srgb`, or an uncompressed colour format such as rgba16f or B8G8R8A8_UNORM";
        text.split(',').map(str::trim).try_fold(Self::default(), |options, word| match word {
            "mipmaps" => Ok(Self { mipmaps: true, ..options }),
            _ => match ImageFormat::from_name(if word == "srgb" { "R8G8B8A8_SRGB" } else { word }) {
                None => Err(ValueError::Expected { expected: EXPECTED, found: format!("`{word}`") }),
                format => Ok(Self { format, ..options }),
            },
        })
    }
}

/// Reads words such as `nearest,repeat`. Further filters are for minifying and between levels, and further address modes
/// for y and z. What is left out is as in `linear,clamp`.
pub fn parse_sampler(text: &str) -> Result<Sampler, ValueError> {
    const EXPECTED: &str = "up to three of nearest and linear; up to three of clamp, repeat, mirror, mirror-clamp and \
        border; transparent, black or white; unnormalized; or bias=N, min-lod=N or max-lod=N";
    let mut sampler = Sampler::new(Filter::Linear, AddressMode::ClampToEdge);
    let (mut filters, mut modes) = (Vec::new(), Vec::new());
    for word in text.split(',').map(str::trim) {
        let unknown = || ValueError::Expected { expected: EXPECTED, found: format!("`{word}`") };
        let (key, value) = word.split_once('=').unwrap_or((word, ""));
        let number = || value.parse().ok().filter(|it: &f32| it.is_finite()).ok_or_else(unknown);
        match (&*key.to_lowercase().replace('_', "-"), value) {
            ("nearest", "") => filters.push(Filter::Nearest),
            ("linear", "") => filters.push(Filter::Linear),
            ("clamp" | "clamp-to-edge", "") => modes.push(AddressMode::ClampToEdge),
            ("repeat", "") => modes.push(AddressMode::Repeat),
            ("mirror" | "mirrored-repeat", "") => modes.push(AddressMode::MirroredRepeat),
            ("mirror-clamp" | "mirror-clamp-to-edge", "") => modes.push(AddressMode::MirrorClampToEdge),
            ("border" | "clamp-to-border", "") => modes.push(AddressMode::ClampToBorder),
            ("transparent", "") => sampler.border = Border::TransparentBlack,
            ("black", "") => sampler.border = Border::OpaqueBlack,
            ("white", "") => sampler.border = Border::OpaqueWhite,
            ("unnormalized", "") => sampler.unnormalized = true,
            ("bias", _) => sampler.lod_bias = number()?,
            ("min-lod", _) => sampler.min_lod = number()?,
            ("max-lod", _) => sampler.max_lod = number()?,
            _ => return Err(unknown()),
        }
        if filters.len().max(modes.len()) > 3 {
            return Err(unknown());
        }
    }
    let [magnify, minify, mipmap] = padded(&filters, sampler.magnify);
    let sampler = Sampler { magnify, minify, mipmap, address: padded(&modes, sampler.address[0]), ..sampler };
    // Vulkan allows such a sampler only the first level.
    Ok(if sampler.unnormalized {
        Sampler { mipmap: Filter::Nearest, min_lod: 0.0, max_lod: 0.0, ..sampler }
    } else {
        sampler
    })
}

/// The last that is given stands for the rest.
fn padded<T: Copy>(given: &[T], default: T) -> [T; 3] {
    [0, 1, 2].map(|place| given.get(place).or(given.last()).copied().unwrap_or(default))
}
