//! `VkDescriptorSet`. A dispatch reads it when it runs, so it may be updated after it is bound.

use std::sync::Arc;

use ash::vk;
use lanecraft_ir::image::{Descriptor, Sampler};
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::{Kind, SetLayout};
use crate::error::{Error, Result, try_collect};
use crate::ffi::Valid;
use crate::memory::{Region, TexelView};

/// Buffer descriptors. One that is null or was never written is `None`.
pub type Regions = SmallVec<[Option<Region>; 1]>;

/// The descriptor of an image, a sampler or a texel buffer. One that is null or was never written has no view.
#[derive(Clone, Default)]
pub struct ImageSlot {
    pub view: Option<Arc<TexelView>>,
    pub sampler: Option<Sampler>,
}

pub struct Write<'a> {
    pub binding: u32,
    pub element: u32,
    pub contents: Contents<'a>,
}

pub enum Contents<'a> {
    Buffers(Regions),
    Bytes(&'a [u8]),
    Images(Vec<ImageSlot>),
}

pub struct DescriptorSet {
    pub layout: Arc<SetLayout>,
    buffers: Mutex<Vec<Option<Region>>>,
    images: Mutex<Vec<ImageSlot>>,
    inline: Option<Region>,
}

impl DescriptorSet {
    pub fn new(layout: Arc<SetLayout>, variable_count: u32) -> Result<Self> {
        let (mut buffers, mut images, mut bytes) = (layout.buffers, layout.images, layout.inline_bytes);
        match layout.bindings.last().filter(|last| last.variable).map(|last| (last.kind, last.first)) {
            Some((Kind::Buffer { .. }, first)) => buffers = first + variable_count as usize,
            Some((Kind::Inline, first)) => bytes = first + variable_count as usize,
            Some((Kind::Image { .. } | Kind::TexelBuffer, first)) => images = first + variable_count as usize,
            None => {}
        }
        let inline =
            (bytes > 0).then(|| Region::zeroed(bytes as u64, vk::Result::ERROR_OUT_OF_HOST_MEMORY)).transpose()?;
        let mut images = try_collect(std::iter::repeat_n(ImageSlot::default(), images))?;
        for binding in &layout.bindings {
            let places = images.iter_mut().skip(binding.first);
            places.zip(&binding.immutable_samplers).for_each(|(place, &sampler)| place.sampler = Some(sampler));
        }
        let buffers = try_collect(std::iter::repeat_n(None, buffers))?.into();
        Ok(Self { layout, buffers, images: images.into(), inline })
    }

    /// A set that starts with the descriptors of an earlier push, if that had the same layout.
    pub fn for_pushing(layout: &Arc<SetLayout>, earlier: Option<&Self>) -> Result<Self> {
        let mut set = Self::new(layout.clone(), 0)?;
        if let Some(earlier) = earlier.filter(|earlier| earlier.layout == *layout) {
            set.buffers.get_mut().clone_from(&earlier.buffers.lock());
            set.images.get_mut().clone_from(&earlier.images.lock());
        }
        Ok(set)
    }

    fn inline(&self, offset: usize, size: u64) -> Result<Region> {
        self.inline
            .as_ref()
            .ok_or_else(|| Error::misuse("the set has no inline uniform block"))?
            .part(offset as u64, size)
    }

    pub fn write(&self, Write { binding, element, contents }: Write<'_>) -> Result<()> {
        let first = self.layout.binding(binding)?.first + element as usize;
        match contents {
            Contents::Buffers(regions) => {
                let mut buffers = self.buffers.lock();
                let places = buffers.get_mut(first..first + regions.len()).ok_or_else(|| past_the_end(binding))?;
                places.iter_mut().zip(regions).for_each(|(place, region)| *place = region);
            }
            Contents::Bytes(bytes) => self.inline(first, bytes.len() as u64)?.write(bytes),
            Contents::Images(slots) => {
                let (mut images, immutable) = (self.images.lock(), self.layout.has_immutable_samplers(binding)?);
                let places = images.get_mut(first..first + slots.len()).ok_or_else(|| past_the_end(binding))?;
                for (place, ImageSlot { view, sampler }) in places.iter_mut().zip(slots) {
                    *place = ImageSlot { view, sampler: if immutable { place.sampler } else { sampler } };
                }
            }
        }
        Ok(())
    }

    /// The memory at a binding, given all the set's dynamic offsets.
    pub fn regions(&self, number: u32, offsets: &[u32]) -> Result<Regions> {
        let binding = self.layout.binding(number)?;
        let buffers = self.buffers.lock();
        let regions = buffers.iter().skip(binding.first).take(binding.count);
        Ok(match binding.kind {
            Kind::Buffer { dynamic: false } => regions.cloned().collect(),
            Kind::Buffer { dynamic: true } => {
                let offsets = offsets.iter().skip(binding.first_dynamic);
                regions.zip(offsets).map(|(region, &offset)| Some(region.as_ref()?.shifted(offset))).collect()
            }
            Kind::Inline => {
                let size = if binding.variable { vk::WHOLE_SIZE } else { binding.count as u64 };
                [self.inline(binding.first, size).ok()].into()
            }
            Kind::Image { .. } | Kind::TexelBuffer => return Err(wrong_type(number, "a buffer")),
        })
    }

    /// The memory of the images at a binding, and what else each descriptor holds.
    pub fn images(&self, number: u32) -> Result<(Regions, Vec<Descriptor>)> {
        let binding = self.layout.binding(number)?;
        if matches!(binding.kind, Kind::Buffer { .. } | Kind::Inline) {
            return Err(wrong_type(number, "an image or a sampler"));
        }
        let split = |ImageSlot { view, sampler }: &ImageSlot| {
            let (memory, image) = view.as_ref().map(|it| (it.memory.clone(), it.view.clone())).unzip();
            (memory, Descriptor { image, sampler: *sampler })
        };
        Ok(self.images.lock().iter().skip(binding.first).take(binding.count).map(split).unzip())
    }
}

fn wrong_type(binding: u32, needed: &str) -> Error {
    Error::misuse(format!("the shader needs {needed} at binding {binding}, but the set's layout has another type"))
}

fn past_the_end(binding: u32) -> Error {
    Error::misuse(format!("the descriptors from binding {binding} on run past the end of the set"))
}

pub fn copy(info: &Valid<vk::CopyDescriptorSet<'_>>) -> Result<()> {
    let (source, count) = (info.source().get()?, info.descriptor_count as usize);
    let from = source.layout.binding(info.src_binding)?;
    let (first, mut bytes) = (from.first + info.src_array_element as usize, Vec::new());
    let contents = match from.kind {
        Kind::Buffer { .. } => {
            let buffers = source.buffers.lock();
            Contents::Buffers(buffers.get(first..first + count).ok_or_else(|| past_the_end(info.src_binding))?.into())
        }
        Kind::Inline => {
            let region = source.inline(first, count as u64)?;
            bytes.resize(count, 0);
            region.read(&mut bytes);
            Contents::Bytes(&bytes)
        }
        Kind::Image { .. } | Kind::TexelBuffer => {
            let images = source.images.lock();
            Contents::Images(images.get(first..first + count).ok_or_else(|| past_the_end(info.src_binding))?.into())
        }
    };
    info.target().get()?.write(Write { binding: info.dst_binding, element: info.dst_array_element, contents })
}
