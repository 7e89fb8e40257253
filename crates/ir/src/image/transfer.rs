//! Programs that copy between images of different formats or sizes. The source is binding 0, and the target binding 1.

use super::sample::to_float;
use super::{Dimension, Handle, Image, ImageType, Lod, Sampling, States};
use crate::{Address, Base, Builder, Builtin, Declarations, Kind, Ordering, Program, Space, Term, Type, VariableInfo};

const WORKGROUP: u32 = 64;

/// A box of the source, stretched over a box of the target. A box whose corners are the wrong way round is mirrored.
#[derive(Clone, Copy, Debug)]
pub struct Blit {
    /// Two opposite corners.
    pub source: [[i32; 3]; 2],
    /// Two opposite corners.
    pub target: [[i32; 3]; 2],
}

impl Blit {
    fn size(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.target[0][axis].abs_diff(self.target[1][axis]))
    }

    /// How many texels it writes.
    pub fn texels(&self) -> u64 {
        self.size().into_iter().fold(1, |all, side| all.saturating_mul(side.into()))
    }

    /// The workgroups that cover the target.
    pub fn groups(&self) -> [u32; 3] {
        let [x, y, z] = self.size();
        [x.div_ceil(WORKGROUP), y, z]
    }

    /// For each axis: the target's first texel and its count, and the source's place at that edge and its step.
    pub fn push_constants(&self) -> Vec<u8> {
        let axis = |axis: usize| {
            let ([from, to], [start, end]) = (self.source.map(|it| it[axis]), self.target.map(|it| it[axis]));
            let step = (f64::from(to) - f64::from(from)) / (f64::from(end) - f64::from(start));
            let (first, edge) = if start < end { (start, from) } else { (end, to) };
            [first as u32, start.abs_diff(end), (edge as f32).to_bits(), (step as f32).to_bits()]
        };
        (0..3).flat_map(axis).flat_map(u32::to_le_bytes).collect()
    }
}

/// Runs a [`Blit`] with the source's sampler, which must be unnormalised.
pub fn blit_program(states: &States, dimension: Dimension) -> Option<Program> {
    between(states, dimension, |source, target, ids| {
        let builder = source.builder;
        let push = builder.program_mut().declarations.variables.push(VariableInfo::new("", Space::Push, 48));
        let word = |axis: usize, place: u32| {
            let address = Address { offset: 16 * axis as u32 + 4 * place, ..Address::start(Base::Variable(push)) };
            builder.terms(Kind::Load(address, Ordering::default()), &[], [Type::I32])[0]
        };
        let place = |axis: usize| {
            (to_float(ids[axis]) + 0.5).mul_add(word(axis, 3).cast(Type::F32), word(axis, 2).cast(Type::F32))
        };
        let copy = || {
            let (position, lod) = ([0, 1, 2].map(place), Lod::Explicit(builder.constant(Type::F32, 0)));
            let texel = Sampling::new(source, &source.state.sampler, &position).sample(&lod, &[]);
            target.store(&[0, 1, 2].map(|axis| ids[axis] + word(axis, 0)), &texel);
            Vec::new()
        };
        ids[0].below(word(0, 1)).branch(copy, Vec::new);
    })
}

/// Copies each texel of one texel buffer to another. It must run with robust accesses.
pub fn conversion_program(states: &States) -> Option<Program> {
    between(states, Dimension::Buffer, |source, target, ids| target.store(&ids, &source.fetch(&ids, None)))
}

fn between(
    states: &States,
    dimension: Dimension,
    build: impl for<'b> FnOnce(&Image<'b, '_>, &Image<'b, '_>, [Term<'b>; 3]),
) -> Option<Program> {
    let builder =
        Builder::new(Program::new(Declarations { workgroup_size: [WORKGROUP, 1, 1], ..Declarations::default() }));
    let [source, target] = [0, 1].map(|binding| {
        let state = *states.get(&(0, binding))?.first()?;
        let ty = ImageType { dimension, arrayed: false, numeric: state.format?.numeric(), format: None };
        Some((Handle::declare(&builder, "", (0, binding), None, &[state]), ty, state))
    });
    let (source, target) = (source?, target?);
    let [source, target] = [&source, &target].map(|(handle, ty, state)| Image::new(&builder, handle, *ty, state));
    let [x, y, z] = [0, 1, 2].map(|axis| builder.builtin(Builtin::WorkgroupId(axis)));
    build(&source, &target, [x * i64::from(WORKGROUP) + builder.builtin(Builtin::LocalIndex), y, z]);
    Some(builder.finish())
}
