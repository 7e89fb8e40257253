//! Results that follow from Vulkan's formulas alone, and need no device.

use ash::vk;
use lanecraft::f16;
use lanecraft::image::{AddressMode, Encoding, Filter, ImageFormat, Numeric, Sampler};

use crate::case::{Case, Item, RESULTS};
use crate::probes::{CUBE, FLAT, LINE, PROBES, Probe, STACK, Shape};
use crate::texels::{Field, converted, fields, format, srgb_encoded};
use crate::tolerance::{Tolerance, floats};
use crate::{has_jit, on_both_engines};

#[test]
fn the_table_has_vulkans_names_and_sizes() {
    for format in ImageFormat::all() {
        assert_eq!(format.to_string(), format!("{:?}", vk::Format::from_raw(format.vulkan() as i32)));
        assert_eq!(ImageFormat::from_vulkan(format.vulkan()), Some(format));
        assert_eq!(fields(format, &[]).iter().map(|field| field.bits).sum::<u32>(), 8 * format.bytes(), "{format}");
    }
    // The colour formats end with E5B9G9R9, and those between hold 64-bit floats or several 64-bit channels.
    assert!((1..=111).chain(122..=123).all(|number| ImageFormat::from_vulkan(number).is_some()));
    let rgba8 = [Numeric::Float, Numeric::Signed, Numeric::Unsigned].map(|it| ImageFormat::rgba8(it).to_string());
    assert_eq!(rgba8, ["R8G8B8A8_UNORM", "R8G8B8A8_SINT", "R8G8B8A8_UINT"]);
}

/// What the specification makes of a field, to the precision of an `f64`.
fn meaning(format: ImageFormat, field: &Field, all: &[Field]) -> f64 {
    let (code, largest) = (field.code as f64, |bits: u32| f64::from(bits).exp2() - 1.0);
    let unit = code / largest(field.bits);
    match (format.encoding(), all.iter().find(|it| it.channel.is_none())) {
        (_, Some(exponent)) => code * (exponent.code as f64 - 24.0).exp2(),
        (Encoding::Srgb, _) if field.channel != Some(3) && unit <= 0.04045 => unit / 12.92,
        (Encoding::Srgb, _) if field.channel != Some(3) => ((unit + 0.055) / 1.055).powf(2.4),
        (Encoding::Unorm | Encoding::Srgb, _) => unit,
        (Encoding::Snorm, _) => (code / largest(field.bits - 1)).max(-1.0),
        (Encoding::Sfloat, _) => f16::from_bits(field.code as u16).into(),
        (Encoding::Ufloat, _) => f16::from_bits((field.code << (15 - field.bits)) as u16).into(),
        _ => code,
    }
}

/// Texels among which every channel takes every value.
fn every_code(format: ImageFormat) -> Vec<u8> {
    let widths: Vec<_> = fields(format, &[]).iter().map(|field| field.bits).collect();
    let texel = |number: u128| {
        // An odd factor permutes the codes, differently in each field.
        let field = |all: u128, (place, &bits): (usize, &u32)| {
            (all << bits) | ((number * (2 * place as u128 + 1)) % (1 << bits))
        };
        widths.iter().enumerate().rev().fold(0, field).to_le_bytes().into_iter().take(format.bytes() as usize)
    };
    (0..1 << format.widest_bits()).flat_map(texel).collect()
}

#[test]
fn every_code_reads_as_the_nearest_float_and_survives_a_round_trip() {
    let wide = format("rgba32f");
    let same = |a: f32, b: f32| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
    for format in ImageFormat::all().filter(|it| it.numeric() == Numeric::Float && it.widest_bits() <= 16) {
        let texels = every_code(format);
        let read = converted(&texels, format, wide);
        for (texel, actual) in texels.chunks(format.bytes() as usize).zip(floats(&read).chunks(4)) {
            let (all, mut expected) = (fields(format, texel), [0.0, 0.0, 0.0, 1.0]);
            for (field, channel) in all.iter().filter_map(|field| Some((field, field.channel?))) {
                expected[channel] = meaning(format, field, &all) as f32;
            }
            assert!(
                (0..4).all(|it| same(actual[it], expected[it])),
                "{format} {texel:?}: {actual:?}, not {expected:?}"
            );
        }
        // -1, NaN and shared exponents have several codes, so it is the values that must come back.
        let again = converted(&converted(&read, wide, format), format, wide);
        let lost = floats(&read).into_iter().zip(floats(&again)).find(|&(before, after)| !same(before, after));
        assert_eq!(lost, None, "{format}");
    }
}

fn stored(name: &str, value: f32) -> i64 {
    let texel = converted(bytemuck::cast_slice(&[value; 4]), format("rgba32f"), format(name));
    fields(format(name), &texel)[0].code
}

#[test]
fn stores_clamp_and_round_to_the_nearest_code() {
    for step in -300..=1300 {
        let (value, unit) = (step as f32 / 997.0, (f64::from(step) / 997.0).clamp(0.0, 1.0));
        assert_eq!(stored("r8", value), (unit * 255.0).round() as i64, "{value}");
        assert_eq!(stored("r8_snorm", -value), (f64::from(-value).max(-1.0) * 127.0).round() as i64, "{value}");
        assert_eq!(stored("R8_SRGB", value), (srgb_encoded(unit) * 255.0).round() as i64, "{value}");
    }
    assert_eq!(["r8", "r16_snorm", "R8_SRGB", "E5B9G9R9_UFLOAT_PACK32"].map(|name| stored(name, f32::NAN)), [0; 4]);
    assert_eq!([-1.0, 1e9, f32::INFINITY].map(|value| stored("r11f_g11f_b10f", value)), [0, 0x7bf, 0x7c0]);
}

/// Samples an image whose texels hold their own numbers.
fn sampled(shape: Shape, sampler: Sampler, call: &str, places: &[[f32; 4]]) -> Vec<[f32; 4]> {
    let probes: Vec<_> = places.iter().cycle().take(PROBES).map(|&at| Probe { at, ..Probe::default() }).collect();
    let layout = shape.layout(format("r32f"));
    let mut case = Case::new(call, &probes, &shape.spell(&format!("result = bits({call})")), Tolerance::Exact);
    let numbers = (0..layout.bytes() / 4).flat_map(|number| (number as f32).to_le_bytes()).collect();
    let image = Item::image(case.memory(numbers, Tolerance::Exact), layout).with(sampler);
    let memories = on_both_engines(&case.bind(None, &format!("sampler{} image", shape.name), [image]), has_jit());
    bytemuck::pod_collect_to_vec(&memories.unwrap()[RESULTS][..16 * places.len()])
}

fn reds(shape: Shape, sampler: Sampler, call: &str, places: &[[f32; 4]]) -> Vec<f32> {
    sampled(shape, sampler, call, places).iter().map(|texel| texel[0]).collect()
}

const FIRST_LEVEL: &str = "textureLod(image, AT, 0)";
/// Its levels start at the texels 0, 64, 80 and 84.
const SQUARE: Shape = Shape { size: [8, 8, 1], ..FLAT };

#[test]
fn each_address_mode_has_its_pattern() {
    let centres: Vec<_> = (-5..9).map(|texel| [(texel as f32 + 0.5) / 4.0; 4]).collect();
    for (mode, pattern) in [
        (AddressMode::Repeat, "30123012301230"),
        (AddressMode::MirroredRepeat, "33210012332100"),
        (AddressMode::ClampToEdge, "00000012333333"),
        (AddressMode::ClampToBorder, "00000012300000"),
        (AddressMode::MirrorClampToEdge, "33210012333333"),
    ] {
        let line = Shape { size: [4, 1, 1], levels: 1, ..LINE };
        let texels = reds(line, Sampler::new(Filter::Nearest, mode), FIRST_LEVEL, &centres);
        assert_eq!(texels.iter().map(f32::to_string).collect::<String>(), pattern, "{mode:?}");
    }
}

#[test]
fn filters_weigh_and_gathers_order_their_texels() {
    let (linear, place) = (Sampler::new(Filter::Linear, AddressMode::Repeat), [[2.75 / 8.0, 4.0 / 8.0, 0.0, 0.0]]);
    assert_eq!(sampled(SQUARE, linear, FIRST_LEVEL, &place), [[2.25 + 8.0 * 3.5, 0.0, 0.0, 1.0]]);
    assert_eq!(sampled(SQUARE, linear, "textureGather(image, AT)", &place), [[34.0, 35.0, 27.0, 26.0]]);
    assert_eq!(reds(SQUARE, linear, "textureLod(image, AT, 2.25)", &[[0.25; 4]]), [81.0]);
}

#[test]
fn ties_go_to_the_finer_level_and_the_even_layer() {
    let ties = [0.5, 1.5, 2.5].map(|tie| [0.0, 0.0, tie, 0.0]);
    assert_eq!(reds(SQUARE, Sampler::default(), "textureLod(image, AT, p.at.z)", &ties), [0.0, 64.0, 80.0]);
    let stack = Shape { size: [1; 3], levels: 1, ..STACK };
    assert_eq!(reds(stack, Sampler::default(), FIRST_LEVEL, &ties), [0.0, 2.0, 2.0]);
}

#[test]
fn a_gradient_counts_by_its_length() {
    let between = Sampler { mipmap: Filter::Linear, ..Sampler::default() };
    let slanted =
        reds(SQUARE, between, "textureGrad(image, AT, p.at.zw, vec2(0))", &[[0.0, 0.0, 3.0 / 8.0, 4.0 / 8.0]]);
    assert!((slanted[0] - (80.0 + 4.0 * (5f32.log2() - 2.0))).abs() < 1e-4, "{slanted:?}");
    // A direction that only grows does not move on its face.
    let place = [[1.0, 0.5, -0.25, 0.0]];
    let still = reds(CUBE, between, "textureGrad(image, AT, 64 * AT, vec3(0))", &place);
    assert_eq!(still, reds(CUBE, between, FIRST_LEVEL, &place));
}

#[test]
fn a_cube_blends_two_faces_at_a_seam_and_three_in_a_corner() {
    let (cube, linear) =
        (Shape { size: [2, 2, 1], levels: 1, ..CUBE }, Sampler::new(Filter::Linear, AddressMode::Repeat));
    // The faces +x, +y and +z meet in their texels 0, 11 and 17.
    let texels = reds(cube, linear, FIRST_LEVEL, &[[1.0, 0.5, 0.5, 0.0], [1.0, 0.5, 1.0, 0.0], [1.0; 4]]);
    assert_eq!(texels[..2], [0.0, 8.5]);
    assert!((texels[2] - 28.0 / 3.0).abs() < 1e-5, "{texels:?}");
}
