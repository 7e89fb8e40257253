//! What a module does with its images, where that decides what a device must be given.

use std::collections::{BTreeMap, BTreeSet};

use lanecraft_spirv::Module;
use spirv::{Decoration, Op};

use crate::words::instructions;

/// A set and a binding.
pub(crate) type Place = (u32, u32);

/// Each separate sampler that `OpSampledImage` joins with an image, and that image.
pub(crate) fn sampler_pairs(module: &Module) -> BTreeSet<(Place, Place)> {
    let (mut sets, mut bindings, mut joined) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
    // Each value with one that it may have come from, and each function's parameters.
    let (mut origins, mut parameters) = (BTreeSet::new(), BTreeMap::<u32, Vec<u32>>::new());
    let (mut function, mut calls) = (0, Vec::new());
    for instruction in instructions(module) {
        match instruction {
            (Some(Op::Decorate), &[id, decoration, number]) => match Decoration::from_u32(decoration) {
                Some(Decoration::DescriptorSet) => sets.extend([(id, number)]),
                Some(Decoration::Binding) => bindings.extend([(id, number)]),
                _ => {}
            },
            (Some(Op::Load | Op::CopyObject | Op::AccessChain | Op::InBoundsAccessChain), &[_, id, from, ..])
            | (Some(Op::Image), &[_, id, from]) => origins.extend([(id, from)]),
            (Some(Op::SampledImage), &[_, _, image, sampler]) => joined.push((sampler, image)),
            (Some(Op::Function), &[_, id, ..]) => function = id,
            (Some(Op::FunctionParameter), &[_, id]) => parameters.entry(function).or_default().push(id),
            (Some(Op::FunctionCall), &[_, _, callee, ref arguments @ ..]) => calls.push((callee, arguments)),
            _ => {}
        }
    }
    for (callee, arguments) in calls {
        origins.extend(parameters.get(&callee).into_iter().flatten().copied().zip(arguments.iter().copied()));
    }
    let places = |id: u32| -> Vec<Place> {
        let (mut reached, mut pending) = (BTreeSet::from([id]), vec![id]);
        while let Some(id) = pending.pop() {
            pending.extend(origins.range((id, 0)..=(id, u32::MAX)).map(|it| it.1).filter(|&it| reached.insert(it)));
        }
        reached.iter().filter_map(|id| Some((sets.get(id).copied().unwrap_or(0), *bindings.get(id)?))).collect()
    };
    let pairs = joined.into_iter().flat_map(|(sampler, image)| {
        let images = places(image);
        places(sampler).into_iter().flat_map(move |sampler| images.clone().into_iter().map(move |it| (sampler, it)))
    });
    pairs.collect()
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
