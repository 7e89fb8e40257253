//! What a module does with its images, where that decides what a device must be given.

use std::collections::{BTreeMap, BTreeSet};

use lanecraft_ir::image::Dimension;
use lanecraft_spirv::{Descriptors, Interface, Module, Resource, ResourceKind};
use spirv::{Decoration, Op};

use crate::words::instructions;

/// A set and a binding.
pub(crate) type Place = (u32, u32);

/// Where a module's values come from, as far as they are images and samplers.
#[derive(Default)]
struct Origins {
    sets: BTreeMap<u32, u32>,
    bindings: BTreeMap<u32, u32>,
    /// Each value, with one that it may have come from.
    steps: BTreeSet<(u32, u32)>,
}

impl Origins {
    fn of(module: &Module) -> Self {
        let (mut origins, mut parameters) = (Self::default(), BTreeMap::<u32, Vec<u32>>::new());
        let (mut function, mut calls) = (0, Vec::new());
        for instruction in instructions(module) {
            match instruction {
                (Some(Op::Decorate), &[id, decoration, number]) => match Decoration::from_u32(decoration) {
                    Some(Decoration::DescriptorSet) => origins.sets.extend([(id, number)]),
                    Some(Decoration::Binding) => origins.bindings.extend([(id, number)]),
                    _ => {}
                },
                (Some(Op::Load | Op::CopyObject | Op::AccessChain | Op::InBoundsAccessChain), &[_, id, from, ..])
                | (Some(Op::Image | Op::SampledImage), &[_, id, from, ..]) => origins.steps.extend([(id, from)]),
                (Some(Op::Function), &[_, id, ..]) => function = id,
                (Some(Op::FunctionParameter), &[_, id]) => parameters.entry(function).or_default().push(id),
                (Some(Op::FunctionCall), &[_, _, callee, ref arguments @ ..]) => calls.push((callee, arguments)),
                _ => {}
            }
        }
        for (callee, arguments) in calls {
            origins.steps.extend(parameters.get(&callee).into_iter().flatten().copied().zip(arguments.iter().copied()));
        }
        origins
    }

    /// The bindings that a value may come from.
    fn places(&self, id: u32) -> Vec<Place> {
        let (mut reached, mut pending) = (BTreeSet::from([id]), vec![id]);
        while let Some(id) = pending.pop() {
            pending.extend(self.steps.range((id, 0)..=(id, u32::MAX)).map(|it| it.1).filter(|&it| reached.insert(it)));
        }
        let place = |id| Some((self.sets.get(id).copied().unwrap_or(0), *self.bindings.get(id)?));
        reached.iter().filter_map(place).collect()
    }
}

/// Each sampler that `OpSampledImage` joins with an image, and that image.
pub(crate) fn sampler_pairs(module: &Module) -> BTreeSet<(Place, Place)> {
    let (origins, mut pairs) = (Origins::of(module), BTreeSet::new());
    for instruction in instructions(module) {
        if let (Some(Op::SampledImage), &[_, _, image, sampler]) = instruction {
            for sampler in origins.places(sampler) {
                pairs.extend(origins.places(image).into_iter().map(|image| (sampler, image)));
            }
        }
    }
    pairs
}

/// The features that its indices into arrays of images and samplers need. glslang leaves out their capabilities.
pub(crate) fn indexing_features(module: &Module, interface: &Interface) -> BTreeSet<&'static str> {
    let is_array = |it: &&Resource| it.used && !it.kind.is_buffer() && it.descriptors != Descriptors::Single;
    let arrays: Vec<_> = interface.resources.iter().filter(is_array).collect();
    if arrays.is_empty() {
        return BTreeSet::new();
    }
    let (origins, mut constants, mut indexed) = (Origins::of(module), BTreeSet::new(), BTreeSet::new());
    for instruction in instructions(module) {
        match instruction {
            (Some(Op::Constant | Op::ConstantNull | Op::SpecConstant | Op::SpecConstantOp), &[_, id, ..]) => {
                constants.extend([id])
            }
            (Some(Op::AccessChain | Op::InBoundsAccessChain), &[_, _, base, index]) if !constants.contains(&index) => {
                indexed.extend(origins.places(base))
            }
            _ => {}
        }
    }
    let feature = |resource: &Resource| match (resource.kind, resource.kind.image().map(|ty| ty.dimension)) {
        (ResourceKind::StorageImage(_), Some(Dimension::Buffer)) => "shaderStorageTexelBufferArrayDynamicIndexing",
        (_, Some(Dimension::Buffer)) => "shaderUniformTexelBufferArrayDynamicIndexing",
        (ResourceKind::StorageImage(_), _) => "shaderStorageImageArrayDynamicIndexing",
        _ => "shaderSampledImageArrayDynamicIndexing",
    };
    arrays.into_iter().filter(|it| indexed.contains(&(it.set, it.binding))).map(feature).collect()
}

/// The features that its atomics on float texels need. Their capabilities do not tell images from buffers.
pub(crate) fn atomic_features(module: &Module) -> BTreeSet<&'static str> {
    let (mut floats, mut texels, mut features) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for instruction in instructions(module) {
        match instruction {
            (Some(Op::TypeFloat), &[id, ..]) => floats.insert(id),
            (Some(Op::TypePointer), &[id, _, pointee]) if floats.contains(&pointee) => floats.insert(id),
            (Some(Op::ImageTexelPointer), &[ty, id, ..]) if floats.contains(&ty) => texels.insert(id),
            (Some(Op::AtomicFAddEXT), &[_, _, texel, ..]) if texels.contains(&texel) => {
                features.insert("shaderImageFloat32AtomicAdd")
            }
            (Some(Op::AtomicFMinEXT | Op::AtomicFMaxEXT), &[_, _, texel, ..]) if texels.contains(&texel) => {
                features.insert("shaderImageFloat32AtomicMinMax")
            }
            (Some(Op::AtomicLoad | Op::AtomicExchange), &[_, _, texel, ..]) | (Some(Op::AtomicStore), &[texel, ..])
                if texels.contains(&texel) =>
            {
                features.insert("shaderImageFloat32Atomics")
            }
            _ => false,
        };
    }
    features
}
