//! The memory that a dispatch reaches, as a script's buffers.

use std::ops::Range;

use lanecraft_amber::{self as amber, Data, Number, Scalar};
use lanecraft_spirv::ResourceKind;

use super::NULL_DESCRIPTOR;
use super::images::Shape;
use crate::commands::{Held, Resources};
use crate::memory::Region;
use crate::pipeline::Pipeline;

/// As text they take up to three times this, and as a parsed script eight.
const MAX_BYTES: usize = 256 << 20;

/// Descriptors that overlap, as one buffer.
pub struct Area {
    parts: Vec<Region>,
    pub range: Range<usize>,
    /// If it is an image or a texel buffer.
    shape: Option<Shape>,
    pub written: bool,
    pub before: Vec<u8>,
}

impl Area {
    pub fn read(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.range.len()];
        self.parts.iter().for_each(|part| part.read(&mut bytes[part.range().start - self.range.start..]));
        bytes
    }

    pub fn buffer(&self, name: String, bytes: &[u8]) -> amber::Buffer {
        match self.shape {
            Some(shape) => shape.buffer(name, bytes),
            None => buffer(name, bytes),
        }
    }
}

/// The memory that each descriptor of a binding reaches, with its shape if that is of texels.
pub fn parts(Held { resource, regions, descriptors }: &Held<'_>) -> Result<Vec<(Option<Shape>, Region)>, String> {
    if resource.kind == ResourceKind::Sampler {
        return Ok(Vec::new());
    }
    // The unwritten end of an array of descriptors is as good as absent.
    let bound = regions.iter().map_while(|region| region.as_ref().filter(|region| region.len() > 0));
    if bound.clone().count() < regions.iter().flatten().count().max(1) {
        return Err(NULL_DESCRIPTOR.into());
    }
    let part = |(index, region): (usize, &Region)| match resource
        .kind
        .image()
        .zip(descriptors.get(index).and_then(|it| it.image.as_ref()))
    {
        Some((ty, view)) => Shape::of(ty, view, region).map(|(shape, own)| (Some(shape), own)),
        None => Ok((None, region.clone())),
    };
    bound.enumerate().map(part).collect()
}

/// The bound memory in order of address, or why a script cannot hold the dispatch.
pub fn areas(pipeline: &Pipeline, resources: &Resources<'_>) -> Result<Vec<Area>, String> {
    let mut all = Vec::new();
    for held in &resources.bindings {
        all.extend(parts(held)?.into_iter().map(|(shape, region)| Area {
            range: region.range(),
            parts: vec![region],
            shape,
            written: held.resource.written,
            before: vec![],
        }));
    }
    all.sort_by_key(|area| area.range.start);
    let mut is_mixed = false;
    all.dedup_by(|next, joined| {
        let overlaps = next.range.start < joined.range.end;
        if overlaps {
            is_mixed |= next.shape != joined.shape || (next.shape.is_some() && next.range != joined.range);
            joined.parts.append(&mut next.parts);
            joined.range.end = joined.range.end.max(next.range.end);
            joined.written |= next.written;
        }
        overlaps
    });
    let bytes: usize = all.iter().map(|area| area.range.len()).sum();
    if pipeline.uses_addresses {
        return Err("AmberScript has no device addresses".into());
    } else if resources.base != [0; 3] {
        return Err("AmberScript has no base workgroup".into());
    } else if is_mixed {
        return Err("AmberScript cannot give the same texels two formats or shapes".into());
    } else if bytes > MAX_BYTES {
        return Err(format!("its buffers have {bytes} bytes, which is over the limit of {MAX_BYTES}"));
    }
    all.iter_mut().for_each(|area| area.before = area.read());
    Ok(all)
}

pub fn buffer(name: String, bytes: &[u8]) -> amber::Buffer {
    let (scalar, size) = if bytes.len().is_multiple_of(4) { (Scalar::U32, 4) } else { (Scalar::U8, 1) };
    let numbers =
        bytes.chunks(size).map(|it| Number::Int(it.iter().rev().fold(0, |bits, &byte| bits << 8 | i128::from(byte))));
    listed(name, scalar.into(), amber::Extent::Size(numbers.len() as u32), numbers.collect())
}

pub fn listed(name: String, data_type: amber::DataType, extent: amber::Extent, numbers: Vec<Number>) -> amber::Buffer {
    // The two zeros of floats are equal, but not alike.
    let is_like = |a: &Number, b: &Number| a == b && a.to_f64().to_bits() == b.to_f64().to_bits();
    let (extent, data) = match numbers.first().filter(|first| numbers.iter().all(|number| is_like(number, first))) {
        Some(&only) => (Some(extent), Data::Fill(only)),
        None => (Some(extent).filter(|it| matches!(it, amber::Extent::Image(..))), Data::Values(numbers)),
    };
    let packing = amber::Packing::Std430;
    amber::Buffer { line: 0, name, data_type, packing, extent, mip_levels: None, data: Some(data) }
}
