//! What is bound for a dispatch, and the memory that this comes to when it runs.

use std::sync::Arc;

use ash::vk;
use lanecraft_cpu::{Binding, View};
use lanecraft_ir::image::{Descriptor, Images};
use smallvec::SmallVec;

use super::{Command, Recorder};
use crate::descriptors::{DescriptorSet, Regions, SetLayout, Write};
use crate::error::{Error, Result};
use crate::ffi::Valid;
use crate::memory::{Addresses, Buffer, Region};
use crate::physical::limits::{DESCRIPTOR_SETS, PUSH_CONSTANT_BYTES};
use crate::pipeline::Pipeline;

#[derive(Clone)]
struct BoundSet {
    set: Arc<DescriptorSet>,
    dynamic_offsets: SmallVec<[u32; 4]>,
}

/// Each dispatch shares the parts that have not changed since the one before.
#[derive(Default)]
pub(super) struct Bound {
    pipeline: Option<Arc<Pipeline>>,
    sets: Arc<[Option<BoundSet>; DESCRIPTOR_SETS]>,
    push_constants: Arc<PushConstants>,
}

#[derive(Clone)]
struct PushConstants([u8; PUSH_CONSTANT_BYTES]);

impl Default for PushConstants {
    fn default() -> Self {
        Self([0; _])
    }
}

pub struct Dispatch {
    pub pipeline: Arc<Pipeline>,
    sets: Arc<[Option<BoundSet>; DESCRIPTOR_SETS]>,
    push_constants: Arc<PushConstants>,
    base: [u32; 3],
    groups: [u32; 3],
    /// Holds the numbers of workgroups, in place of `groups`.
    pub indirect: Option<Region>,
}

impl Recorder {
    pub fn bind_pipeline(&mut self, pipeline: &Arc<Pipeline>) {
        self.bound.pipeline = Some(pipeline.clone());
    }

    fn place_of_set(&mut self, number: u32) -> Result<&mut Option<BoundSet>> {
        let place = Arc::make_mut(&mut self.bound.sets).get_mut(number as usize);
        place.ok_or_else(|| Error::misuse(format!("set {number} is past the limit of {DESCRIPTOR_SETS} sets")))
    }

    pub fn bind_sets(
        &mut self,
        point: vk::PipelineBindPoint,
        first: u32,
        sets: &[Valid<vk::DescriptorSet>],
        mut offsets: &[u32],
    ) -> Result<()> {
        for (number, set) in (first..).zip(sets).filter(|_| point == vk::PipelineBindPoint::COMPUTE) {
            let set = set.get()?;
            let own = offsets.split_off(..set.layout.dynamic_offsets);
            let dynamic_offsets = own.ok_or_else(|| Error::misuse("there are too few dynamic offsets"))?.into();
            *self.place_of_set(number)? = Some(BoundSet { set, dynamic_offsets });
        }
        Ok(())
    }

    pub fn push_set<'w>(
        &mut self,
        point: vk::PipelineBindPoint,
        layout: &Arc<SetLayout>,
        number: u32,
        mut writes: impl Iterator<Item = Result<Write<'w>>>,
    ) -> Result<()> {
        if point != vk::PipelineBindPoint::COMPUTE {
            return Ok(());
        }
        let place = self.place_of_set(number)?;
        let set = DescriptorSet::for_pushing(layout, place.as_ref().map(|bound| &*bound.set))?;
        writes.try_for_each(|write| set.write(write?))?;
        *place = Some(BoundSet { set: set.into(), dynamic_offsets: SmallVec::new() });
        Ok(())
    }

    pub fn push_constants(&mut self, stages: vk::ShaderStageFlags, offset: u32, bytes: &[u8]) -> Result<()> {
        if stages.contains(vk::ShaderStageFlags::COMPUTE) {
            let place =
                Arc::make_mut(&mut self.bound.push_constants).0.get_mut(offset as usize..offset as usize + bytes.len());
            let over =
                || Error::misuse(format!("the push constants end past the limit of {PUSH_CONSTANT_BYTES} bytes"));
            place.ok_or_else(over)?.copy_from_slice(bytes);
        }
        Ok(())
    }

    pub fn dispatch(&mut self, base: [u32; 3], groups: [u32; 3]) -> Result<()> {
        self.push(Command::Dispatch(Dispatch { base, groups, ..self.bound.dispatch()? }))
    }

    pub fn dispatch_indirect(&mut self, buffer: &Buffer, offset: u64) -> Result<()> {
        let indirect = Some(buffer.region(offset, size_of::<vk::DispatchIndirectCommand>() as u64)?);
        self.push(Command::Dispatch(Dispatch { indirect, ..self.bound.dispatch()? }))
    }
}

impl Bound {
    fn dispatch(&self) -> Result<Dispatch> {
        Ok(Dispatch {
            pipeline: self.pipeline.clone().ok_or_else(|| Error::misuse("no pipeline is bound"))?,
            sets: self.sets.clone(),
            push_constants: self.push_constants.clone(),
            base: [0; 3],
            groups: [0; 3],
            indirect: None,
        })
    }
}

/// What a binding holds when a dispatch runs.
pub struct Held<'d> {
    pub resource: &'d lanecraft_spirv::Resource,
    pub regions: Regions,
    /// One for each region, unless it is a block.
    pub descriptors: Vec<Descriptor>,
}

/// All that one run of a dispatch reads or writes.
pub struct Resources<'d> {
    pub base: [u32; 3],
    pub groups: [u32; 3],
    /// The bindings that the pipeline uses.
    pub bindings: Vec<Held<'d>>,
    pub images: Images,
    pub push_constants: &'d [u8],
    addressed: Option<Arc<Vec<Option<Region>>>>,
}

impl Dispatch {
    pub fn resources(&self, addresses: &Addresses) -> Result<Resources<'_>> {
        let mut groups = self.groups;
        self.indirect.as_ref().inspect(|counts| counts.read(bytemuck::bytes_of_mut(&mut groups)));
        let mut bindings = Vec::with_capacity(self.pipeline.interface.resources.len());
        let mut images = Images::default();
        for resource in self.pipeline.interface.resources.iter().filter(|resource| resource.used) {
            let bound = self.sets.get(resource.set as usize).and_then(Option::as_ref);
            let bound = bound
                .ok_or_else(|| Error::misuse(format!("the shader uses set {}, but none is bound", resource.set)))?;
            let (regions, descriptors) = if resource.kind.is_buffer() {
                (bound.set.regions(resource.binding, &bound.dynamic_offsets)?, Vec::new())
            } else {
                let (regions, descriptors) = bound.set.images(resource.binding)?;
                images.bind(resource.set, resource.binding, &descriptors);
                (regions, descriptors)
            };
            bindings.push(Held { resource, regions, descriptors });
        }
        let addressed = self.pipeline.uses_addresses.then(|| addresses.buffers());
        Ok(Resources { base: self.base, groups, bindings, images, push_constants: &self.push_constants.0, addressed })
    }
}

impl Resources<'_> {
    pub fn lend<T>(&self, run: impl FnOnce(&lanecraft_cpu::Dispatch<'_>) -> T) -> T {
        fn views(regions: &[Option<Region>]) -> Vec<View<'_>> {
            regions.iter().map(|region| region.as_ref().map_or(View::new(&mut []), Region::view)).collect()
        }
        let bindings = self.bindings.iter().map(|Held { resource, regions, .. }| Binding {
            set: resource.set,
            binding: resource.binding,
            views: views(regions),
        });
        run(&lanecraft_cpu::Dispatch {
            images: Some(&self.images),
            base: self.base,
            groups: self.groups,
            bindings: &bindings.collect::<Vec<_>>(),
            push_constants: self.push_constants,
            allocations: &views(self.addressed.as_deref().map_or(&[], Vec::as_slice)),
            timeout: None,
        })
    }
}
