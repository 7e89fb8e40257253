//! Reads elements of a script's buffer as colours.

use lanecraft_amber::Element;
use lanecraft_cpu::{DispatchError, View, convert_texels};
use lanecraft_ir::image::{ImageFormat, Numeric};

use super::contents::Contents;
use super::image::format_of;

/// Red, green, blue and alpha, where the element has them. Normalised formats give 0 to 1.
pub(super) type Colour = [Option<f32>; 4];

pub(super) fn colours(
    buffer: &Contents<'_>,
    elements: impl Iterator<Item = u64>,
) -> Result<Vec<Colour>, DispatchError> {
    let format = format_of(buffer.data_type).filter(|format| format.widest_bits() < 32);
    let wide = format.and_then(|format| ImageFormat::plain(4, 32, format.numeric().encoding()));
    let Some((format, wide)) = format.zip(wide) else {
        return Ok(elements.map(|index| as_written(buffer, index)).collect());
    };
    let texel = |index| &buffer.bytes[(index * buffer.layout.stride) as usize..][..format.bytes() as usize];
    let mut texels: Vec<u8> = elements.flat_map(texel).copied().collect();
    let mut channels = vec![[0u32; 4]; texels.len() / format.bytes() as usize];
    convert_texels((View::new(&mut texels), format), (View::new(bytemuck::cast_slice_mut(&mut channels)), wide))?;
    let number = |bits: u32| match format.numeric() {
        Numeric::Float => f32::from_bits(bits),
        Numeric::Signed => bits as i32 as f32,
        Numeric::Unsigned => bits as f32,
    };
    let colour = |bits: [u32; 4]| std::array::from_fn(|place| (place < format.channels()).then(|| number(bits[place])));
    Ok(channels.into_iter().map(colour).collect())
}

/// For elements that need no decoding. Depth and stencil are no colours.
fn as_written(buffer: &Contents<'_>, index: u64) -> Colour {
    let fields = buffer.layout.repeated(index).take(buffer.layout.fields.len());
    let numbers: Vec<_> = fields.map(|field| field.read(&buffer.bytes).to_f64() as f32).collect();
    std::array::from_fn(|place| {
        let place = match &buffer.data_type.element {
            Element::Format(format) => format.components.iter().position(|it| it.channel == b"RGBA"[place].into())?,
            _ => place,
        };
        numbers.get(place).copied()
    })
}
