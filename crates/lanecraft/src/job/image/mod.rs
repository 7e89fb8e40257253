//! A job's images and samplers.

mod load;
mod options;
mod save;

use lanecraft_ir::image::{Dimension, Encoding, ImageFormat, ImageLayout, ImageType};
use lanecraft_spirv::Scalar;

pub(super) use load::ImageLoader;
pub use options::{ImageOptions, parse_sampler};
pub(super) use save::{Pixels, readable};

use crate::ValueError;

/// What an image's buffer holds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Image {
    pub layout: ImageLayout,
    pub ty: ImageType,
    /// Whether it came from an array with no axis for channels. It is then saved so, if it has only one.
    pub is_bare: bool,
}

impl Image {
    /// `sides` run from x outwards, and end with the layers. That last may be left out, as may the depth.
    fn new(ty: ImageType, format: ImageFormat, sides: &[u64]) -> Result<Self, ValueError> {
        let (axes, rank) = (ty.axes(), rank(ty));
        let fitting: Option<Vec<u32>> = sides.iter().map(|&side| side.try_into().ok().filter(|&it| it > 0)).collect();
        let Some(sides) = fitting.filter(|it| (axes.min(2)..=rank).contains(&it.len())) else {
            let found = sides.iter().map(u64::to_string).collect::<Vec<_>>().join("x");
            return Err(ValueError::Expected { expected: expected_size(ty), found });
        };
        let side = |axis: usize| sides.get(axis).copied().filter(|_| axis < axes).unwrap_or(1);
        let layers = sides.get(axes).copied().unwrap_or(if ty.dimension == Dimension::Cube { 6 } else { 1 });
        let layout = ImageLayout { layers, ..ImageLayout::new(format, [0, 1, 2].map(side)) };
        Ok(Self { layout, ty, is_bare: false })
    }

    /// Its first level's sides from x outwards, and then its layers if it has them.
    pub fn sides(&self) -> Vec<u32> {
        let layers = self.ty.is_layered().then_some(self.layout.layers);
        self.layout.size[..self.ty.axes()].iter().copied().chain(layers).collect()
    }

    fn first_level(&self) -> std::ops::Range<usize> {
        0..self.layout.offset(1, 0) as usize
    }
}

fn rank(ty: ImageType) -> usize {
    ty.axes() + usize::from(ty.is_layered())
}

/// How its size is written, as in `zeros:WxH`.
pub(super) fn size_pattern(ty: ImageType) -> &'static str {
    expected_size(ty).trim_start_matches("a size of the form ")
}

fn expected_size(ty: ImageType) -> &'static str {
    match (ty.axes(), ty.arrayed) {
        (1, false) => "a size of the form N",
        (1, true) => "a size of the form NxLAYERS",
        (2, false) => "a size of the form WxH",
        (2, true) => "a size of the form WxHxLAYERS",
        _ => "a size of the form WxHxD",
    }
}

/// The type of number that a channel is stored as.
fn stored_scalar(bits: u32, encoding: Encoding) -> Scalar {
    use Scalar::*;
    let family = match encoding {
        Encoding::Sfloat | Encoding::Ufloat => [F16, F16, F32, F64],
        Encoding::Snorm | Encoding::Sscaled | Encoding::Sint => [I8, I16, I32, I64],
        _ => [U8, U16, U32, U64],
    };
    family.into_iter().find(|scalar| scalar.size() * 8 >= bits).unwrap_or(family[3])
}

fn plain(channels: usize, bits: u32, encoding: Encoding) -> Result<ImageFormat, ValueError> {
    let found = format!("{channels} of {bits} bits");
    ImageFormat::plain(channels, bits, encoding).ok_or(ValueError::Expected { expected: "1 to 4 channels", found })
}

/// Rewrites texels in another format.
fn convert(source: (&mut [u8], ImageFormat), target: (&mut [u8], ImageFormat)) -> Result<(), ValueError> {
    if source.1 == target.1 {
        target.0.copy_from_slice(source.0);
        return Ok(());
    }
    let (source, target) =
        ((lanecraft_cpu::View::new(source.0), source.1), (lanecraft_cpu::View::new(target.0), target.1));
    lanecraft_cpu::convert_texels(source, target).map_err(|cause| std::io::Error::other(cause).into())
}
