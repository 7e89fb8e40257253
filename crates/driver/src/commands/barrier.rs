//! Both versions of pipeline barriers and of waits for events, as one kind of dependency.

use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, AccessFlags2, PipelineStageFlags2};

use super::{Command, Recorder};
use crate::error::Result;
use crate::ffi::Valid;
use crate::memory::Region;
use crate::queue::Counter;

pub struct Dependency {
    /// The source's, then the target's.
    pub stages: [PipelineStageFlags2; 2],
    pub access: [AccessFlags2; 2],
    /// The host addresses whose writes it hands over; all if `None`. It orders commands whatever they touch.
    pub bytes: Option<Vec<Range<usize>>>,
}

/// A pipeline barrier, or what a wait for events has of one.
pub struct Barrier {
    pub dependencies: Vec<Dependency>,
    /// If there are any, it covers only the commands from before one of them was set.
    pub events: Vec<Arc<Counter>>,
}

#[derive(Clone, Copy)]
pub struct Stages {
    pub source: vk::PipelineStageFlags,
    pub target: vk::PipelineStageFlags,
}

fn ranges(regions: &[Region]) -> Vec<Range<usize>> {
    regions.iter().map(Region::range).collect()
}

impl Recorder {
    pub fn barrier(
        &mut self,
        events: &[Valid<vk::Event>],
        stages: Stages,
        global: &[Valid<vk::MemoryBarrier<'_>>],
        buffers: &[Valid<vk::BufferMemoryBarrier<'_>>],
        images: &[Valid<vk::ImageMemoryBarrier<'_>>],
    ) -> Result<()> {
        let dependency = |access: [vk::AccessFlags; 2], memory: Option<&[Region]>| {
            Ok(Dependency {
                stages: [stages.source, stages.target].map(|mask| PipelineStageFlags2::from_raw(mask.as_raw().into())),
                access: access.map(|mask| AccessFlags2::from_raw(mask.as_raw().into())),
                bytes: memory.map(ranges),
            })
        };
        let global = global.iter().map(|it| dependency([it.src_access_mask, it.dst_access_mask], None));
        let buffers = buffers.iter().map(|it| {
            dependency(
                [it.src_access_mask, it.dst_access_mask],
                Some(&[it.buffer().get()?.region(it.offset, it.size)?]),
            )
        });
        let images = images.iter().map(|it| {
            dependency(
                [it.src_access_mask, it.dst_access_mask],
                Some(&it.image().get()?.regions(it.subresource_range)?),
            )
        });
        self.depend(events, global.chain(buffers).chain(images).chain([dependency(Default::default(), None)]))
    }

    pub fn barrier2(&mut self, events: &[Valid<vk::Event>], info: &Valid<vk::DependencyInfo<'_>>) -> Result<()> {
        macro_rules! dependency {
            ($barrier:ident, $bytes:expr) => {
                Ok(Dependency {
                    stages: [$barrier.src_stage_mask, $barrier.dst_stage_mask],
                    access: [$barrier.src_access_mask, $barrier.dst_access_mask],
                    bytes: $bytes,
                })
            };
        }
        let global = info.global().iter().map(|it| dependency!(it, None));
        let buffers = info
            .buffers()
            .iter()
            .map(|it| dependency!(it, Some(ranges(&[it.buffer().get()?.region(it.offset, it.size)?]))));
        let images = info
            .images()
            .iter()
            .map(|it| dependency!(it, Some(ranges(&it.image().get()?.regions(it.subresource_range)?))));
        self.depend(events, global.chain(buffers).chain(images))
    }

    fn depend(
        &mut self,
        events: &[Valid<vk::Event>],
        dependencies: impl Iterator<Item = Result<Dependency>>,
    ) -> Result<()> {
        events.iter().try_for_each(|event| self.push(Command::WaitEvent(event.get()?)))?;
        if self.keeps_barriers {
            let events = events.iter().filter_map(Valid::optional).collect();
            self.push(Command::Barrier(Barrier { dependencies: dependencies.collect::<Result<_>>()?, events }))?;
        }
        Ok(())
    }
}
