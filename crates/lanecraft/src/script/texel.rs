//! Reads an element of a script's buffer as a colour.

use half::f16;
use lanecraft_amber::{Component, Element, Encoding};

use super::contents::Contents;

/// Red, green, blue and alpha of the element at `index`, where it has them. Normalised formats give 0 to 1.
pub(super) fn rgba(buffer: &Contents<'_>, index: u64) -> [Option<f64>; 4] {
    let mut fields = buffer.layout.repeated(index).take(buffer.layout.fields.len());
    let Element::Format(format) = &buffer.data_type.element else {
        return std::array::from_fn(|_| fields.next().map(|field| field.read(&buffer.bytes).to_f64()));
    };
    let raw: Vec<f64> = match format.packed_bits.and_then(|width| Some((width, fields.next()?))) {
        Some((width, field)) => unpack(&format.components, width, field.bits(&buffer.bytes)),
        None => fields.map(|field| field.read(&buffer.bytes).to_f64()).collect(),
    };
    let find = |channel| format.components.iter().zip(&raw).find(|(component, _)| component.channel == channel);
    // E5B9G9R9 holds mantissas of 9 bits, and one exponent with a bias of 15.
    let scale = find('E').map_or(1.0, |(_, exponent)| (exponent - 24.0).exp2());
    ['R', 'G', 'B', 'A'].map(|channel| find(channel).map(|(component, &raw)| normalize(component, raw) * scale))
}

/// The components of a packed format, whose first lies in the highest bits.
fn unpack(components: &[Component], mut width: u8, word: u64) -> Vec<f64> {
    let value = |&Component { bits, encoding, .. }: &Component| {
        width -= bits;
        let raw = word >> width & ((1 << bits) - 1);
        match encoding {
            Encoding::Snorm | Encoding::Sscaled | Encoding::Sint => ((raw << (64 - bits)) as i64 >> (64 - bits)) as f64,
            // These have the exponent of an f16, with no sign and a shorter mantissa.
            Encoding::Ufloat if matches!(bits, 10 | 11) => f16::from_bits((raw << (15 - bits)) as u16).into(),
            _ => raw as f64,
        }
    };
    components.iter().map(value).collect()
}

fn normalize(component: &Component, raw: f64) -> f64 {
    let largest = |bits: u8| f64::from(bits).exp2() - 1.0;
    let unit = raw / largest(component.bits);
    match component.encoding {
        Encoding::Snorm => (raw / largest(component.bits - 1)).max(-1.0),
        Encoding::Srgb if component.channel != 'A' && unit <= 0.04045 => unit / 12.92,
        Encoding::Srgb if component.channel != 'A' => ((unit + 0.055) / 1.055).powf(2.4),
        Encoding::Srgb | Encoding::Unorm => unit,
        _ => raw,
    }
}
