//! Chooses levels, wraps coordinates and filters.

use super::access::Level;
use super::packing::{ROUNDER, whole_like};
use super::{AddressMode, Border, Channels, Dimension, Filter, Image, ImageLayout, Numeric, Sampler, Texel, cube};
use crate::{Op, Term, Type};

/// Coordinates are clamped to this, which is far beyond any image, and small enough for [`ROUNDER`].
const FARTHEST: f64 = (1 << 21) as f64;

/// What a sample's level of detail comes from.
pub enum Lod<'b> {
    /// The shader's own number.
    Explicit(Term<'b>),
    /// The coordinates' derivatives along x and y, and the least level that they may give.
    Gradients([Vec<Term<'b>>; 2], Option<Term<'b>>),
}

/// Builds one sample of an image.
pub struct Sampling<'b, 'i> {
    image: &'i Image<'b, 'i>,
    sampler: &'i Sampler,
    /// As the shader gave them.
    coordinates: &'i [Term<'b>],
    /// Those within a layer or a face.
    position: Vec<Term<'b>>,
    /// In an array of cubes, that of the cube's first face.
    layer: Option<Term<'b>>,
    face: Option<Term<'b>>,
}

/// A coordinate within the image, and whether it stands for the border.
type Wrapped<'b> = (Term<'b>, Option<Term<'b>>);

impl<'b, 'i> Sampling<'b, 'i> {
    /// The coordinates are `f32`s: one for each axis or three for a cube, and then the layer of an array.
    pub fn new(image: &'i Image<'b, 'i>, sampler: &'i Sampler, coordinates: &'i [Term<'b>]) -> Self {
        image.check_format();
        let is_cube = image.ty.dimension == Dimension::Cube;
        let (place, rest) = coordinates.split_at(image.ty.axes() + usize::from(is_cube));
        let layer = rest.first().filter(|_| image.ty.arrayed).map(|layer| {
            let faces = if is_cube { 6 } else { 1 };
            clamped(to_integer(layer.clamp(0.0, FARTHEST)), image.layers() / faces) * faces
        });
        let (face, position) = match *place {
            [x, y, z] if is_cube => {
                let face = cube::Face::of([x, y, z]);
                (Some(face.number()), face.position([x, y, z]).into())
            }
            _ => (None, place.into()),
        };
        Self { image, sampler, coordinates: place, position, layer, face }
    }

    /// The filtered texel. `offset` moves it by whole texels, along as many axes as it has.
    pub fn sample(&self, lod: &Lod<'b>, offset: &[Term<'b>]) -> Texel<'b> {
        let (image, sampler, lod) = (self.image, self.sampler, self.lod(lod));
        // Integers cannot be blended.
        let allowed = |filter| if image.format.numeric() == Numeric::Float { filter } else { Filter::Nearest };
        let (magnify, minify) = (allowed(sampler.magnify), allowed(sampler.minify));
        let at = |number: Term<'b>| {
            let level = image.level(Some(clamped(to_integer(number), image.levels())));
            let filtered = |filter| self.filtered(&level, filter, offset);
            if magnify == minify {
                filtered(magnify)
            } else {
                lod.above(0.0).branch(|| filtered(minify), || filtered(magnify))
            }
        };
        let level = lod.clamp(0.0, f64::from(ImageLayout::MAX_LEVELS));
        image.finish(&match allowed(sampler.mipmap) {
            Filter::Linear if image.state.mipmapped => {
                let finer = level.unary(Op::Floor);
                let (first, weight) = (at(finer), level - finer);
                weight.above(0.0).branch(|| blend(&first, &at(finer + 1.0), weight), || first.clone())
            }
            _ => at((level - 0.5).unary(Op::Ceil)),
        })
    }

    /// One channel of the four texels that a linear filter would blend, or else of the first at each of four offsets.
    pub fn gather(&self, channel: usize, offsets: &[&[Term<'b>]]) -> Texel<'b> {
        let level = self.image.level(None);
        let footprints: Vec<_> = offsets.iter().map(|offset| self.footprint(&level, offset).0).collect();
        let corners = match &footprints[..] {
            [only] => [2, 3, 1, 0].map(|corner| &only[corner]),
            several => [0, 1, 2, 3].map(|place| &several[place][0]),
        };
        corners.map(|channels| self.image.finish(channels)[channel])
    }

    fn lod(&self, lod: &Lod<'b>) -> Term<'b> {
        let (base, least) = match lod {
            Lod::Explicit(lod) => (*lod, None),
            Lod::Gradients([x, y], least) => {
                let longer = self.squared_step(x).binary(Op::FMax, self.squared_step(y));
                (longer.clamp(f32::MIN_POSITIVE.into(), f32::MAX.into()).unary(Op::Log2) * 0.5, *least)
            }
        };
        let Sampler { lod_bias, min_lod, max_lod, .. } = *self.sampler;
        let biased = least.into_iter().fold(base + f64::from(lod_bias), |lod, least| lod.binary(Op::FMax, least));
        biased.clamp(min_lod.min(max_lod).into(), max_lod.into())
    }

    /// The square of a derivative's length, in texels of the first level.
    fn squared_step(&self, derivative: &[Term<'b>]) -> Term<'b> {
        let derivative = match (self.coordinates, derivative) {
            (&[x, y, z], &[dx, dy, dz]) if self.face.is_some() => {
                cube::Face::of([x, y, z]).derivative([x, y, z], [dx, dy, dz]).into()
            }
            _ => derivative.to_vec(),
        };
        let steps = derivative.into_iter().zip(self.image.level(None).size).map(|(it, side)| it * to_float(side));
        steps.fold(self.position[0].like(0.0), |sum, step| step.mul_add(step, sum))
    }

    /// Vulkan allows an unnormalised sampler only to clamp.
    fn address_mode(&self, axis: usize) -> AddressMode {
        match self.sampler.address[axis] {
            _ if self.face.is_some() => AddressMode::ClampToEdge,
            mode if self.sampler.unnormalized && mode != AddressMode::ClampToBorder => AddressMode::ClampToEdge,
            mode => mode,
        }
    }

    /// After how many of the image's sides it repeats.
    fn period(&self, axis: usize) -> Option<i64> {
        match self.address_mode(axis) {
            AddressMode::Repeat => Some(1),
            AddressMode::MirroredRepeat => Some(2),
            _ => None,
        }
    }

    /// For each axis: the texel in which the position less `shift` lies, and how far into it. Where the image repeats,
    /// that texel and the next are at most one step outside its first period.
    fn split(&self, level: &Level<'b>, shift: f64, offset: &[Term<'b>]) -> (Vec<Term<'b>>, Vec<Term<'b>>) {
        let axis = |(axis, (&position, &side)): (usize, (&Term<'b>, &Term<'b>))| {
            let scale = if self.sampler.unnormalized { position.like(1.0) } else { to_float(side) };
            let period = self.period(axis);
            let near =
                period.map_or(position, |it| (position / it as f64).unary(Op::Floor).mul_add(-it as f64, position));
            let place = near.mul_add(scale, -shift).clamp(-FARTHEST, FARTHEST);
            let floor = place.unary(Op::Floor);
            let texel = match (offset.get(axis).map(|&offset| to_integer(floor) + offset), period) {
                (Some(moved), Some(period)) => moved.binary(Op::SMod, side.binary(Op::SMax, 1) * period),
                (moved, _) => moved.unwrap_or_else(|| to_integer(floor)),
            };
            (texel, place - floor)
        };
        self.position.iter().zip(&level.size).enumerate().map(axis).unzip()
    }

    fn filtered(&self, level: &Level<'b>, filter: Filter, offset: &[Term<'b>]) -> Channels<'b> {
        if filter == Filter::Nearest {
            let texel = self.split(level, 0.0, offset).0;
            let wrapped: Vec<_> = (0..texel.len()).map(|axis| self.wrap(level, axis, texel[axis])).collect();
            return self.texel(level, &wrapped, self.face);
        }
        let (mut corners, weights) = self.footprint(level, offset);
        for weight in weights {
            corners = corners.chunks(2).map(|pair| blend(&pair[0], &pair[1], weight)).collect();
        }
        corners.concat()
    }

    /// The texels around the position, with x changing fastest, and each axis's weight for its second.
    fn footprint(&self, level: &Level<'b>, offset: &[Term<'b>]) -> (Vec<Channels<'b>>, Vec<Term<'b>>) {
        let (first, weights) = self.split(level, 0.5, offset);
        let Some(face) = self.face else { return (self.wrapped_corners(level, &first), weights) };
        let last = level.size[0] - 1;
        let channels = (first[0].below(last) & first[1].below(last)).branch(
            || self.wrapped_corners(level, &first).concat(),
            || self.across_seams(level, face, [first[0], first[1]]).concat(),
        );
        (channels.chunks(channels.len() / 4).map(Vec::from).collect(), weights)
    }

    fn wrapped_corners(&self, level: &Level<'b>, first: &[Term<'b>]) -> Vec<Channels<'b>> {
        let pair = |axis: usize| [0, 1].map(|step| self.wrap(level, axis, first[axis] + step));
        let pairs: Vec<_> = (0..first.len()).map(pair).collect();
        let corner = |corner: usize| {
            let wrapped: Vec<_> = pairs.iter().enumerate().map(|(axis, pair)| pair[corner >> axis & 1]).collect();
            self.texel(level, &wrapped, self.face)
        };
        (0..1 << first.len()).map(corner).collect()
    }

    /// A texel beyond a face's edge is its neighbour's. One beyond a corner is the mean of the three that meet there.
    fn across_seams(&self, level: &Level<'b>, face: Term<'b>, [x, y]: [Term<'b>; 2]) -> Vec<Channels<'b>> {
        let (side, places) = (level.size[0], [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]]);
        let texels = places.map(|place| {
            let (face, place) = cube::neighbour(face, place, side);
            self.texel(level, &place.map(|it| (clamped(it, side), None)), Some(face))
        });
        let corner = |(own, [x, y]): (usize, [Term<'b>; 2])| {
            let is_missing = !(x.below(side) | y.below(side));
            let mean =
                |channel: usize| (texels[own ^ 1][channel] + texels[own ^ 2][channel] + texels[own ^ 3][channel]) / 3.0;
            let channel = |(place, &it): (usize, &Term<'b>)| {
                if it.ty().is_float() { it.unless(is_missing, mean(place)) } else { it }
            };
            texels[own].iter().enumerate().map(channel).collect()
        };
        places.into_iter().enumerate().map(corner).collect()
    }

    fn wrap(&self, level: &Level<'b>, axis: usize, texel: Term<'b>) -> Wrapped<'b> {
        let mode = self.address_mode(axis);
        // A null descriptor's sides are zero.
        let side = level.size[axis].binary(Op::SMax, 1);
        let mirrored = |it: Term<'b>| it ^ it.binary(Op::AShr, 31);
        // Read as unsigned, a negative number is the largest.
        let within = |period: Term<'b>| texel.binary(Op::UMin, texel - period).binary(Op::UMin, period - 1);
        let inside = match mode {
            AddressMode::Repeat => within(side),
            AddressMode::MirroredRepeat => {
                within(side * 2).binary(Op::UMin, side * 2 - 1 - within(side * 2)).binary(Op::UMin, side - 1)
            }
            AddressMode::ClampToEdge | AddressMode::ClampToBorder => clamped(texel, side),
            AddressMode::MirrorClampToEdge => clamped(mirrored(texel), side),
        };
        (inside, (mode == AddressMode::ClampToBorder).then(|| !texel.below(side)))
    }

    fn texel(&self, level: &Level<'b>, wrapped: &[Wrapped<'b>], face: Option<Term<'b>>) -> Channels<'b> {
        let layer = self.layer.into_iter().chain(face).reduce(|layer, face| layer + face);
        let channels = self.image.read(level, &wrapped.iter().map(|it| it.0).chain(layer).collect::<Vec<_>>());
        let Some(is_border) = wrapped.iter().filter_map(|it| it.1).reduce(|any, next| any | next) else {
            return channels;
        };
        let colour = match self.sampler.border {
            Border::TransparentBlack => [0; 4],
            Border::OpaqueBlack => [0, 0, 0, 1],
            Border::OpaqueWhite => [1; 4],
        };
        let border = |place: usize, like| whole_like(like, colour[place] * self.image.format.unit(place));
        channels.into_iter().enumerate().map(|(place, it)| it.unless(is_border, border(place, it))).collect()
    }
}

fn blend<'b>(first: &[Term<'b>], second: &[Term<'b>], weight: Term<'b>) -> Channels<'b> {
    first.iter().zip(second).map(|(&first, &second)| weight.mul_add(second - first, first)).collect()
}

/// The nearest integer from 0 up to, but not including, `count`.
fn clamped<'b>(integer: Term<'b>, count: Term<'b>) -> Term<'b> {
    integer.binary(Op::SMin, count - 1).binary(Op::SMax, 0)
}

/// The nearest to a number within [`FARTHEST`], and the even one in a tie.
fn to_integer(number: Term<'_>) -> Term<'_> {
    (number + ROUNDER).to_bits() - number.like(ROUNDER).to_bits()
}

pub(super) fn to_float(integer: Term<'_>) -> Term<'_> {
    integer.convert(Op::SToF, Type::F32)
}
