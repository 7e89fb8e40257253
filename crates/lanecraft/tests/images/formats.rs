//! Every format, in every way that a shader can read or write it.

use fastrand::Rng;
use lanecraft::image::{AddressMode, Border, Encoding, Filter, ImageFormat, Numeric, Sampler};

use crate::agree;
use crate::case::{Case, Item};
use crate::probes::{FLAT, Probe, ROW, Shape};
use crate::sampling::sample;
use crate::texels::{fields, noise, prefix};
use crate::tolerance::Tolerance;

/// One texel for each probe.
const SQUARE: Shape = Shape { size: [16, 16, 1], levels: 1, ..FLAT };

/// Each format without a qualifier, and with its own if it has one.
fn declarations() -> impl Iterator<Item = (ImageFormat, Option<&'static str>)> {
    let declared = ImageFormat::all().filter_map(|format| Some((format, Some(format.qualifier()?))));
    narrow_formats().map(|format| (format, None)).chain(declared)
}

/// GLSL reaches 64-bit channels only in storage images that declare them.
fn narrow_formats() -> impl Iterator<Item = ImageFormat> {
    ImageFormat::all().filter(|format| format.widest_bits() < 64)
}

fn read(format: ImageFormat, qualifier: Option<&str>, shape: Shape, kind: &str, expression: &str) -> Case {
    let body = match format.widest_bits() {
        64 => format!("result.xy = unpackUint2x32(uint64_t({expression}.x))"),
        _ => format!("result = bits({expression})"),
    };
    let (ty, layout) = (format!("{}{kind}{}", prefix(format), shape.name), shape.layout(format));
    let name = format!("{format} from {ty} {}", qualifier.unwrap_or_default());
    let mut case = Case::new(name, &shape.in_order(), &shape.spell(&body), Tolerance::Read(format));
    let memory = case.memory(noise(&layout, &mut Rng::with_seed(format.vulkan().into())), Tolerance::Exact);
    case.bind(qualifier, &format!("{ty} image"), [Item::image(memory, layout)])
}

/// Vulkan leaves integers beyond a channel's range undefined, and clamps floats.
fn storable(format: ImageFormat, random: &mut Rng) -> [u32; 4] {
    let mut value = [0; 4];
    for field in fields(format, &[0; 16].map(|_| random.u8(..))) {
        let float = match format.encoding() {
            Encoding::Uint | Encoding::Sint => f32::from_bits(field.code as u32),
            Encoding::Uscaled | Encoding::Sscaled => field.code as f32,
            Encoding::Sfloat | Encoding::Ufloat => (random.f32() - 0.2) * (random.i32(-8..15) as f32).exp2(),
            _ if random.u8(..8) == 0 => random.i8(-1..=1).into(),
            _ => 2.5 * random.f32() - 1.25,
        };
        field.channel.into_iter().for_each(|channel| value[channel] = float.to_bits());
    }
    value
}

fn store(format: ImageFormat, qualifier: Option<&str>, shape: Shape) -> Case {
    let value = match (format.numeric(), format.widest_bits()) {
        (Numeric::Float, _) => "uintBitsToFloat(p.value)".to_owned(),
        (_, 64) => format!("{}vec4(packUint2x32(uvec2(~p.value.x, p.value.x)))", prefix(format)),
        _ => format!("{}vec4(p.value)", prefix(format)),
    };
    let (mut random, layout) = (Rng::with_seed(format.vulkan().into()), shape.layout(format));
    let probes: Vec<_> =
        shape.in_order().iter().map(|&it| Probe { value: storable(format, &mut random), ..it }).collect();
    let ty = format!("{}image{}", prefix(format), shape.name);
    let name = format!("{format} to {ty} {}", qualifier.unwrap_or_default());
    let mut case =
        Case::new(name, &probes, &shape.spell(&format!("imageStore(image, TEXEL, {value})")), Tolerance::Exact);
    let memory = case.memory(noise(&layout, &mut random), Tolerance::Stored(format));
    case.bind(qualifier, &format!("writeonly {ty} image"), [Item::image(memory, layout)])
}

// The least counts are of the formats that Vulkan requires for each use.

#[test]
fn fetches() {
    agree(45, narrow_formats().map(|format| read(format, None, SQUARE, "texture", "texelFetch(image, TEXEL, 0)")));
}

#[test]
fn uniform_texel_buffers() {
    agree(35, narrow_formats().map(|format| read(format, None, ROW, "sampler", "texelFetch(image, TEXEL)")));
}

#[test]
fn loads() {
    agree(13, declarations().map(|(format, it)| read(format, it, SQUARE, "image", "imageLoad(image, TEXEL)")));
}

#[test]
fn loads_from_texel_buffers() {
    agree(13, declarations().map(|(format, it)| read(format, it, ROW, "image", "imageLoad(image, TEXEL)")));
}

#[test]
fn stores() {
    agree(13, declarations().map(|(format, qualifier)| store(format, qualifier, SQUARE)));
}

#[test]
fn stores_to_texel_buffers() {
    agree(13, declarations().map(|(format, qualifier)| store(format, qualifier, ROW)));
}

#[test]
fn samples_with_borders() {
    let borders = [Border::TransparentBlack, Border::OpaqueWhite, Border::OpaqueBlack].into_iter().cycle();
    let case = |(format, border): (ImageFormat, Border)| {
        let filter = if format.numeric() == Numeric::Float { Filter::Linear } else { Filter::Nearest };
        let sampler = Sampler { border, ..Sampler::new(filter, AddressMode::ClampToBorder) };
        sample(Shape { levels: 1, ..FLAT }, format, sampler, "textureLod(image, AT, 0)")
    };
    agree(40, narrow_formats().zip(borders).map(case));
}
