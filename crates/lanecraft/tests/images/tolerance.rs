//! How far a device may be from the CPU, and why.

use lanecraft::image::{Encoding, Filter, ImageFormat, Numeric, Sampler};

use crate::texels::{fields, srgb_encoded};

#[derive(Clone, Copy, Debug)]
pub enum Tolerance {
    /// The same bits.
    Exact,
    /// Texels of this format, as a shader reads them.
    ///
    /// Integers and floats convert exactly, but for a NaN's payload and a denormal `f32`. A normalised channel is a
    /// quotient, and Vulkan's "Floating-Point Computation" wants results "accurate to about 1 part in 10^5". It gives
    /// sRGB no bound, so that must be nearer to its own code than to any other. NVIDIA widens channels of
    /// 5 and 6 bits to 8 first, which stays nearer to their own code too: they get one step of 8 bits.
    Read(ImageFormat),
    /// Texels of this format, as they lie in memory after a store.
    ///
    /// "Conversion From Floating-Point to Normalized Fixed-Point" allows either of the two nearest codes, and
    /// "Floating-Point Format Conversions" leaves the rounding open. Integers and `f32`s must be equal.
    Stored(ImageFormat),
    /// Floats, to within this much.
    Within(f32),
}

impl Tolerance {
    /// For samples of texels from 0 to 1 along so many axes.
    ///
    /// Each weight of a linear filter may be off by 2^-`subTexelPrecisionBits`, which is 2^-8 on every device that the
    /// tests have met. The probes' levels are whole sixteenths, which any `mipmapPrecisionBits` holds. A channel of 8
    /// bits or fewer may be blended in fixed point: the conformance suite's `texture.filtering` allows two wrong bits.
    pub fn sampled(format: ImageFormat, sampler: &Sampler, axes: usize) -> Self {
        let blends = [sampler.magnify, sampler.minify, sampler.mipmap].contains(&Filter::Linear);
        if !blends || format.numeric() != Numeric::Float {
            return Self::Read(format);
        }
        Self::Within(axes as f32 / 256.0 + if format.widest_bits() <= 8 { 4.0 / 256.0 } else { 0.0 })
    }

    /// The first place where they are too far apart.
    pub fn difference(self, cpu: &[u8], device: &[u8]) -> Option<String> {
        let size = if let Self::Stored(format) = self { format.bytes() as usize } else { 16 };
        let pairs = cpu.chunks(size).zip(device.chunks(size)).enumerate();
        let wrong: Vec<_> = pairs.filter(|(_, (cpu, device))| cpu != device && !self.allows(cpu, device)).collect();
        let (index, (cpu, device)) = wrong.first()?;
        let show = |bytes: &[u8]| match self {
            Self::Stored(_) | Self::Exact => format!("{bytes:02x?}"),
            Self::Read(format) if format.numeric() != Numeric::Float => format!("{bytes:02x?}"),
            _ => format!("{:?}", floats(bytes)),
        };
        Some(format!("{} differ; number {index} is {} on the CPU, but {}", wrong.len(), show(cpu), show(device)))
    }

    fn allows(self, cpu: &[u8], device: &[u8]) -> bool {
        let all = |near: &dyn Fn(usize, f32, f32) -> bool| {
            floats(cpu).into_iter().zip(floats(device)).enumerate().all(|(channel, (a, b))| near(channel, a, b))
        };
        match self {
            Self::Exact => false,
            Self::Within(most) => all(&|_, a, b| (a - b).abs() <= most),
            Self::Read(format) if format.numeric() != Numeric::Float => false,
            Self::Read(format) => all(&|channel, a, b| match format.encoding() {
                Encoding::Srgb if channel < 3 => (srgb_encoded(a.into()) - srgb_encoded(b.into())).abs() < 0.5 / 255.0,
                Encoding::Unorm if matches!(format.widest_bits(), 5 | 6) => (a - b).abs() <= 1.0 / 255.0,
                Encoding::Unorm | Encoding::Snorm | Encoding::Srgb => (a - b).abs() <= 1e-5,
                _ => a == b || (a.is_nan() && b.is_nan()) || (a.is_subnormal() && b == 0.0),
            }),
            Self::Stored(format) if format.numeric() != Numeric::Float || format.widest_bits() == 32 => false,
            Self::Stored(format) => fields(format, cpu).iter().zip(fields(format, device)).all(|(a, b)| {
                // -1 has two codes.
                let least = if format.encoding() == Encoding::Snorm { 1 - (1 << (a.bits - 1)) } else { i64::MIN };
                a.code.max(least).abs_diff(b.code.max(least)) <= 1
            }),
        }
    }
}

pub fn floats(bytes: &[u8]) -> Vec<f32> {
    bytemuck::pod_collect_to_vec(bytes)
}
