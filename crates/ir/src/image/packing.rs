//! Turns a texel's bits into numbers, and back.

use super::format::Field;
use super::{Channels, Encoding, ImageFormat, Numeric, Texel};
use crate::{Address, Base, Builder, Index, Kind, Op, Ordering, Space, Term, Type, VariableInfo};

/// Added to a small number, it leaves the nearest integer in the low bits, in two's complement.
pub(super) const ROUNDER: f64 = (3 << 22) as f64;
const SRGB_TABLE: &str = "the sRGB curve";
const TRIPLED_UNIT: i64 = 3 * 255;
const ALPHA: usize = 3;
/// `E5B9G9R9`'s mantissas count units of two to its exponent less this.
const SHARED_BIAS: i64 = 24;
const SHARED_MAXIMUM: f64 = 65408.0;

impl Field {
    fn ones(self) -> i64 {
        (u64::MAX >> (64 - self.bits)) as i64
    }

    fn read<'b>(self, words: &[Term<'b>], signed: bool) -> Term<'b> {
        let width = words[0].ty().bits();
        let (word, shift) = (words[(self.offset / width) as usize], i64::from(self.offset % width));
        let word = if width < 32 { word.convert(Op::UResize, Type::I32) } else { word };
        match 32 - i64::from(self.bits) {
            ..=0 => word,
            unused if signed => (word << (unused - shift)).binary(Op::AShr, unused),
            _ => (word >> shift) & self.ones(),
        }
    }
}

impl ImageFormat {
    /// The type and number of the scalars that a texel is moved as.
    pub(super) fn words(self) -> (Type, usize) {
        let ty = match (self.widest_bits(), self.bytes().trailing_zeros()) {
            (32.., _) => self.channel_type(),
            (_, 0) => Type::I8,
            (_, 1) => Type::I16,
            _ => Type::I32,
        };
        (ty, (self.bytes() / ty.bytes()) as usize)
    }

    pub(super) fn channel_type(self) -> Type {
        match self.numeric() {
            Numeric::Float => Type::F32,
            _ if self.widest_bits() == 64 => Type::I64,
            _ => Type::I32,
        }
    }

    fn is_signed(self) -> bool {
        matches!(self.encoding(), Encoding::Snorm | Encoding::Sscaled | Encoding::Sint)
    }

    /// Times three, a byte divides exactly by one multiplication. One instruction picks it out and triples it, in the
    /// half of the word where it lies.
    fn tripled_byte(self, channel: usize) -> Option<u32> {
        let Field { offset, bits } = self.fields()[channel];
        (self.encoding() == Encoding::Unorm && bits == 8 && self.bytes() == 4).then_some(offset)
    }

    /// What stands for 1 in one of [`Channels`].
    pub(super) fn unit(self, channel: usize) -> i64 {
        if let Some(offset) = self.tripled_byte(channel) {
            return TRIPLED_UNIT << (offset & 16);
        }
        match self.encoding() {
            Encoding::Srgb if channel != ALPHA => 1,
            Encoding::Unorm | Encoding::Snorm | Encoding::Srgb => self.largest(self.fields()[channel]),
            _ => 1,
        }
    }

    fn largest(self, field: Field) -> i64 {
        field.ones() >> u32::from(self.is_signed())
    }

    pub(super) fn unpack<'b>(self, words: &[Term<'b>]) -> Channels<'b> {
        let channel = |(place, field): (usize, &Field)| {
            let bits = field.read(words, self.is_signed());
            let float = |integer: Term<'b>| integer.convert(Op::SToF, Type::F32);
            if let Some(offset) = self.tripled_byte(place) {
                return float(words[0].binary(Op::PairsDot, 3 << offset));
            }
            match (self.encoding(), self.shared_exponent()) {
                _ if field.bits >= 32 => bits,
                (Encoding::Uint | Encoding::Sint, _) => bits,
                (Encoding::Sfloat, _) => from_half(bits),
                (Encoding::Ufloat, None) => from_half(bits << i64::from(15 - field.bits)),
                (_, Some(exponent)) => float(bits) * power_of_two(exponent.read(words, false) - SHARED_BIAS),
                (Encoding::Srgb, _) if place != ALPHA => from_srgb(bits),
                (Encoding::Snorm, _) => float(bits.binary(Op::SMax, -self.unit(place))),
                _ => float(bits),
            }
        };
        self.fields().iter().enumerate().map(channel).collect()
    }

    /// Divides, and gives missing channels zero, or one for alpha.
    pub(super) fn complete<'b>(self, channels: &[Term<'b>]) -> Texel<'b> {
        std::array::from_fn(|place| match channels.get(place) {
            Some(&channel) => divided(channel, self.unit(place)),
            None => whole_like(channels[0], (place == ALPHA).into()),
        })
    }

    pub(super) fn pack<'b>(self, texel: Texel<'b>) -> Vec<Term<'b>> {
        if self.widest_bits() >= 32 {
            return texel[..self.channels()].into();
        }
        let values: Vec<_> = match self.shared_exponent() {
            Some(_) => to_shared_exponent(texel).into(),
            None => (0..self.channels()).map(|place| self.to_bits(place, texel[place])).collect(),
        };
        let (ty, count) = self.words();
        let mut words = vec![texel[0].builder().int(0); count];
        for (field, value) in self.fields().iter().copied().chain(self.shared_exponent()).zip(values) {
            let word = &mut words[(field.offset / ty.bits()) as usize];
            *word = *word | ((value & field.ones()) << i64::from(field.offset % ty.bits()));
        }
        words.into_iter().map(|word| word.convert(Op::UResize, ty)).collect()
    }

    /// A number that the channel cannot hold becomes the nearest that it can. Bits above the field's may be anything.
    fn to_bits(self, place: usize, value: Term<'_>) -> Term<'_> {
        let field = self.fields()[place];
        let most = self.largest(field);
        let least = if self.is_signed() { -most - 1 } else { 0 };
        let rounded = |value: Term<'_>, low: i64, high: i64, factor: i64| {
            let number = if low < 0 { value.unless(value.is_nan(), 0.0) } else { value };
            number.clamp(low as f64, high as f64).mul_add(factor as f64, ROUNDER).to_bits().value
        };
        value.builder().term(match self.encoding() {
            Encoding::Uint => value.binary(Op::UMin, most).value,
            Encoding::Sint => value.binary(Op::SMin, most).binary(Op::SMax, least).value,
            Encoding::Sfloat => to_half(value).value,
            Encoding::Ufloat => to_unsigned_float(value, field).value,
            Encoding::Srgb if place != ALPHA => rounded(to_srgb(value), 0, 1, most),
            Encoding::Unorm | Encoding::Srgb => rounded(value, 0, 1, most),
            Encoding::Snorm => rounded(value, -1, 1, most),
            Encoding::Uscaled | Encoding::Sscaled => rounded(value, least, most, 1),
        })
    }
}

/// A whole number of the other's type.
pub(super) fn whole_like(other: Term<'_>, number: i64) -> Term<'_> {
    if other.ty().is_float() { other.like(number as f64) } else { other.like(number) }
}

/// A whole number's quotient is rounded as a division would round it. For most divisors that takes the reciprocal in two
/// parts.
fn divided(value: Term<'_>, divisor: i64) -> Term<'_> {
    let (builder, reciprocal) = (value.builder(), (divisor as f64).recip());
    let high = f64::from(reciprocal as f32);
    // Fused into one sum and not another, equal texels would differ.
    let was_precise = builder.set_precise(true);
    let quotient = match divisor >> divisor.trailing_zeros() {
        1 => value,
        TRIPLED_UNIT => value * high,
        _ => value.mul_add(high, value * (reciprocal - high)),
    };
    builder.set_precise(was_precise);
    quotient
}

fn power_of_two(exponent: Term<'_>) -> Term<'_> {
    ((exponent + 127) << 23).cast(Type::F32)
}

fn from_half(bits: Term<'_>) -> Term<'_> {
    bits.convert(Op::UResize, Type::I16).cast(Type::F16).convert(Op::FResize, Type::F32)
}

fn to_half(value: Term<'_>) -> Term<'_> {
    value.convert(Op::FResize, Type::F16).to_bits().convert(Op::UResize, Type::I32)
}

/// These are halves with no sign and a shorter mantissa. A finite number stays finite.
fn to_unsigned_float(value: Term<'_>, field: Field) -> Term<'_> {
    let (dropped, infinity) = (i64::from(15 - field.bits), 0x1f << (field.bits - 5));
    let rounded = (to_half(value.clamp(0.0, 65504.0)) + (1 << (dropped - 1))) >> dropped;
    let finite = rounded.binary(Op::UMin, infinity - 1);
    finite.unless(value.equals(f64::INFINITY), infinity).unless(value.is_nan(), field.ones())
}

/// Three mantissas, and their exponent.
fn to_shared_exponent([red, green, blue, _]: Texel<'_>) -> [Term<'_>; 4] {
    let [red, green, blue] = [red, green, blue].map(|it| it.clamp(0.0, SHARED_MAXIMUM));
    fn mantissa<'b>(value: Term<'b>, exponent: Term<'b>) -> Term<'b> {
        value.mul_add(power_of_two(-exponent + SHARED_BIAS), 0.5).convert(Op::FToS, Type::I32)
    }
    let largest = red.binary(Op::FMax, green).binary(Op::FMax, blue);
    let estimate = ((largest.to_bits() >> 23) - (127 - 16)).binary(Op::SMax, 0);
    let exponent = estimate + (mantissa(largest, estimate) >> 9);
    [mantissa(red, exponent), mantissa(green, exponent), mantissa(blue, exponent), exponent]
}

fn from_srgb(byte: Term<'_>) -> Term<'_> {
    let builder = byte.builder();
    let index = Index { value: byte.value, stride: 4, bound: Some(256) };
    let address = Address { indices: [index][..].into(), ..Address::start(srgb_table(builder)) };
    builder.term(builder.push(Kind::Load(address, Ordering::default()), &[], [Type::F32])[0])
}

fn srgb_table(builder: &Builder) -> Base {
    let linear =
        |encoded: f64| if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) };
    let variables = &mut builder.program_mut().declarations.variables;
    let known =
        variables.iter().find(|(_, info)| &*info.name == SRGB_TABLE && matches!(info.space, Space::Constant(_)));
    Base::Variable(known.map(|(variable, _)| variable).unwrap_or_else(|| {
        let table = (0..=255).flat_map(|byte| (linear(f64::from(byte) / 255.0) as f32).to_le_bytes()).collect();
        variables.push(VariableInfo::new(SRGB_TABLE, Space::Constant(table), 1024))
    }))
}

fn to_srgb(linear: Term<'_>) -> Term<'_> {
    const KNEE: f64 = 0.003_130_8;
    let curve = linear.clamp(KNEE, 1.0).binary(Op::Pow, 1.0 / 2.4).mul_add(1.055, -0.055);
    linear.above(KNEE).select(curve, linear * 12.92)
}
