//! Makes texels, and takes them apart by their format's name alone.

use fastrand::Rng;
use lanecraft::image::{Encoding, ImageFormat, ImageLayout, Numeric};
use lanecraft_cpu::{View, convert_texels};

pub fn format(name: &str) -> ImageFormat {
    ImageFormat::from_name(name).unwrap()
}

/// What comes before `image2D` or `sampler2D` in GLSL.
pub fn prefix(format: ImageFormat) -> &'static str {
    match (format.numeric(), format.widest_bits()) {
        (Numeric::Float, _) => "",
        (Numeric::Signed, 64) => "i64",
        (Numeric::Unsigned, 64) => "u64",
        (Numeric::Signed, _) => "i",
        (Numeric::Unsigned, _) => "u",
    }
}

pub fn converted(bytes: &[u8], from: ImageFormat, to: ImageFormat) -> Vec<u8> {
    let (mut source, mut target) = (bytes.to_vec(), vec![0; bytes.len() / from.bytes() as usize * to.bytes() as usize]);
    convert_texels((View::new(&mut source), from), (View::new(&mut target), to)).unwrap();
    target
}

/// Any bits at all.
pub fn noise(layout: &ImageLayout, random: &mut Rng) -> Vec<u8> {
    (0..layout.bytes()).map(|_| random.u8(..)).collect()
}

/// Any integers, or floats from 0 to 1.
pub fn picture(layout: &ImageLayout, random: &mut Rng) -> Vec<u8> {
    if layout.format.numeric() != Numeric::Float {
        return noise(layout, random);
    }
    let channels: Vec<f32> = (0..4 * layout.bytes() / u64::from(layout.format.bytes())).map(|_| random.f32()).collect();
    converted(bytemuck::cast_slice(&channels), format("rgba32f"), layout.format)
}

/// One part of a texel.
pub struct Field {
    /// Its place among red, green, blue and alpha; `None` for a shared exponent.
    pub channel: Option<usize>,
    pub bits: u32,
    /// Its bits, which are signed if the format's integers are.
    pub code: i64,
}

pub fn fields(format: ImageFormat, texel: &[u8]) -> Vec<Field> {
    let mut parsed = lanecraft_amber::Format::parse(&format.to_string()).unwrap();
    if parsed.packed_bits.is_some() {
        parsed.components.reverse();
    }
    let mut rest = texel.iter().rev().fold(0u128, |all, &byte| all << 8 | u128::from(byte));
    let is_signed = matches!(format.encoding(), Encoding::Snorm | Encoding::Sscaled | Encoding::Sint);
    let field = |component: &lanecraft_amber::Component| {
        let (bits, unused) = (u32::from(component.bits), 128 - u32::from(component.bits));
        let code =
            if is_signed { ((rest << unused) as i128 >> unused) as i64 } else { (rest << unused >> unused) as i64 };
        rest >>= bits;
        Field { channel: "RGBA".find(component.channel), bits, code }
    };
    parsed.components.iter().map(field).collect()
}

pub fn srgb_encoded(linear: f64) -> f64 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}
