//! Blits, which stretch and convert.

use ash::vk;
use lanecraft_ir::image::{Blit, Filter};

use super::{Command, Recorder, Rows};
use crate::error::{Error, Result};
use crate::ffi::Valid;
use crate::memory::{Image, TexelView};
use crate::sampler;

/// One layer of one region.
pub struct LayerBlit {
    /// The source, then the target.
    views: [TexelView; 2],
    pub rows: [Rows; 2],
    boxes: Blit,
    filter: Filter,
}

impl LayerBlit {
    pub fn run(&self) -> Result<()> {
        let [source, target] = self.views.each_ref().map(|it| (it.memory.view(), it.view.clone()));
        lanecraft_cpu::with_default_floats(|| lanecraft_cpu::blit(source, target, &self.boxes, self.filter))
            .map_err(|cause| Error::new(vk::Result::ERROR_DEVICE_LOST, format!("a blit: {cause}")))
    }
}

impl Recorder {
    pub fn blit(
        &mut self,
        source: &Image,
        target: &Image,
        regions: impl Iterator<Item = vk::ImageBlit>,
        filter: vk::Filter,
    ) -> Result<()> {
        let (from, to) = (source.layout.format, target.layout.format);
        if from.numeric() != to.numeric() {
            return Err(Error::misuse(format!("a blit cannot turn {from} into {to}")));
        }
        for region in regions {
            let corners = |offsets: [vk::Offset3D; 2]| offsets.map(|it| [it.x, it.y, it.z]);
            let boxes = Blit { source: corners(region.src_offsets), target: corners(region.dst_offsets) };
            for layer in 0..source.layer_count(region.src_subresource) {
                let view = |image, part: vk::ImageSubresourceLayers| {
                    TexelView::of_layer(image, part.mip_level, part.base_array_layer.saturating_add(layer))
                };
                let views = [view(source, region.src_subresource)?, view(target, region.dst_subresource)?];
                let rows = [Rows::of_box(&views[0], boxes.source)?, Rows::of_box(&views[1], boxes.target)?];
                self.push(Command::Blit(LayerBlit { views, rows, boxes, filter: sampler::filter(filter) }.into()))?;
            }
        }
        Ok(())
    }

    pub fn blit2(&mut self, info: &Valid<vk::BlitImageInfo2<'_>>) -> Result<()> {
        let plain = |&vk::ImageBlit2 { src_subresource, src_offsets, dst_subresource, dst_offsets, .. }| {
            vk::ImageBlit { src_subresource, src_offsets, dst_subresource, dst_offsets }
        };
        self.blit(&*info.source().get()?, &*info.target().get()?, info.regions().iter().map(plain), info.filter)
    }
}
