//! A script's buffers as images and texel buffers, and its samplers.

use lanecraft_amber::{self as amber, BorderColor, Bound, DataType, DescriptorKind, Element, Script};
use lanecraft_ir::image::{
    AddressMode, Border, Dimension, Encoding, Filter, ImageFormat, ImageLayout, ImageType, ImageView, Sampler,
};

use super::contents::Contents;
use super::file::{ScriptFile, Stop};
use super::layout::{Class, Field};

/// As in Amber, a scalar or a vector stands for the format with those channels.
pub(super) fn format_of(data_type: &DataType) -> Option<ImageFormat> {
    match &data_type.element {
        Element::Format(format) => ImageFormat::from_name(&format.name),
        &Element::Numbers { scalar, columns: 1, rows } => {
            let field = Field::from(scalar);
            let encoding = match field.class {
                Class::Signed => Encoding::Sint,
                Class::Unsigned => Encoding::Uint,
                Class::Float => Encoding::Sfloat,
            };
            ImageFormat::plain(rows.into(), 8 * u32::from(field.bytes), encoding)
        }
        _ => None,
    }
}

/// Whether the buffer lacks the padding of a `vec3`: those bound as texels do, and those to compare with them.
pub(super) fn is_tight(script: &Script, buffer: &amber::Buffer) -> bool {
    use DescriptorKind::*;
    let is_bound = |name: &str, as_block: bool| {
        script.pipelines.iter().flat_map(|pipeline| &pipeline.bindings).any(|binding| match &binding.bound {
            Bound::Buffers { kind, descriptors, .. } => {
                matches!(kind, Uniform | Storage | UniformDynamic | StorageDynamic) == as_block
                    && descriptors.iter().any(|it| it.buffer == name)
            }
            Bound::Samplers(_) => false,
        })
    };
    format_of(&buffer.data_type).is_some_and(|format| format.channels() == 3)
        && !is_bound(&buffer.name, true)
        && script.buffers.iter().any(|other| other.data_type == buffer.data_type && is_bound(&other.name, false))
}

/// `bytes` of the buffer, as a shader that declares `ty` sees them.
///
/// AmberScript has no layers, so the side after the last that an array or a cube needs counts them.
pub(super) fn layout(
    file: &ScriptFile,
    line: u32,
    buffer: &Contents<'_>,
    ty: ImageType,
    bytes: u64,
) -> Result<ImageLayout, Stop> {
    let Contents { name, data_type, .. } = *buffer;
    let format = format_of(data_type).ok_or_else(|| match &data_type.element {
        Element::Format(format) if format.components.iter().any(|it| "DS".contains(it.channel)) => {
            Stop::Skipped(format!("the script needs the depth or stencil format {data_type}"))
        }
        Element::Format(_) | Element::Numbers { columns: 1, .. } => {
            Stop::Skipped(format!("the script needs images of {data_type}"))
        }
        _ => file.error(line, format!("`{name}` holds {data_type}, which is no format for a texel")),
    })?;
    let (stride, texel) = (buffer.layout.stride, u64::from(format.bytes()));
    if stride != texel {
        return Err(file.error(line, format!("a texel takes {texel} bytes, but `{name}` is padded to {stride}")));
    }
    let row = ImageLayout::new(format, [(bytes / texel) as u32, 1, 1]);
    if ty.dimension == Dimension::Buffer {
        return Ok(row);
    }
    let mut layout = ImageLayout { size: buffer.sides.unwrap_or(row.size), levels: buffer.levels, ..row };
    if let Some(side) = layout.size.get_mut(ty.axes()).filter(|_| ty.is_layered()) {
        layout.layers = std::mem::replace(side, 1);
    }
    Ok(layout)
}

/// As in Amber, a view reaches every level from its base on.
pub(super) fn view(layout: ImageLayout, base_level: u32) -> ImageView {
    ImageView { levels: base_level..layout.levels, ..layout.into() }
}

/// The first level and then the others. As in Amber, each starts with the buffer's first texels.
pub(super) fn with_levels(first: &[u8], layout: &ImageLayout) -> Vec<u8> {
    let bytes = |level| layout.layer_bytes(level).saturating_mul(layout.layers.into()).min(first.len() as u64);
    let further = (1..layout.levels.min(ImageLayout::MAX_LEVELS)).map(|level| &first[..bytes(level) as usize]);
    std::iter::once(first).chain(further).collect::<Vec<_>>().concat()
}

/// Amber has no word for the filter between levels, and takes the nearest.
pub(super) fn sampler(declared: &amber::Sampler) -> Result<Sampler, Stop> {
    if declared.compare {
        return Err(Stop::Skipped("the script needs depth comparison".into()));
    }
    let filter = |filter| match filter {
        amber::Filter::Nearest => Filter::Nearest,
        amber::Filter::Linear => Filter::Linear,
    };
    let address = |mode| match mode {
        amber::AddressMode::Repeat => AddressMode::Repeat,
        amber::AddressMode::MirroredRepeat => AddressMode::MirroredRepeat,
        amber::AddressMode::ClampToEdge => AddressMode::ClampToEdge,
        amber::AddressMode::ClampToBorder => AddressMode::ClampToBorder,
        amber::AddressMode::MirrorClampToEdge => AddressMode::MirrorClampToEdge,
    };
    Ok(Sampler {
        magnify: filter(declared.mag_filter),
        minify: filter(declared.min_filter),
        mipmap: Filter::Nearest,
        address: declared.address_modes.map(address),
        border: match declared.border_color {
            BorderColor::FloatTransparentBlack | BorderColor::IntTransparentBlack => Border::TransparentBlack,
            BorderColor::FloatOpaqueBlack | BorderColor::IntOpaqueBlack => Border::OpaqueBlack,
            BorderColor::FloatOpaqueWhite | BorderColor::IntOpaqueWhite => Border::OpaqueWhite,
        },
        lod_bias: 0.0,
        min_lod: declared.min_lod as f32,
        max_lod: declared.max_lod as f32,
        unnormalized: !declared.normalized_coords,
    })
}
