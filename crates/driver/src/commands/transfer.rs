//! Copies, fills and updates.

use ash::vk;

use super::{Command, Recorder};
use crate::error::{Error, Result, try_collect};
use crate::ffi::Valid;
use crate::memory::{self, Buffer, Image, Region, TexelView};

/// One side of a copy: slices of rows of bytes. A copy between buffers is one row.
pub struct Rows {
    /// From the first byte to the last.
    span: Region,
    /// The bytes in a row, the rows in a slice, and the slices.
    size: [u64; 3],
    /// The bytes between two rows, and between two slices.
    pitches: [u64; 2],
}

impl Rows {
    fn new(memory: &Region, offset: u64, size: [u64; 3], pitches: [u64; 2]) -> Result<Self> {
        let last = |axis: usize| size[axis].saturating_sub(1).saturating_mul(pitches[axis - 1]);
        let length = size[0].saturating_add(last(1)).saturating_add(last(2)).min(vk::WHOLE_SIZE - 1);
        Ok(Self { span: memory.part(offset, length)?, size, pitches })
    }

    fn of_image(image: &Image, part: vk::ImageSubresourceLayers, corner: vk::Offset3D, size: [u64; 3]) -> Result<Self> {
        let start = image.subresource(part.mip_level, part.base_array_layer)?.offset;
        let pitches = memory::pitches(&image.layout, part.mip_level);
        Self::at(image.memory()?, start, pitches, [corner.x, corner.y, corner.z], size)
    }

    /// The texels between two opposite corners, in the first layer of the view's first level.
    pub(super) fn of_box(TexelView { memory, view }: &TexelView, [a, b]: [[i32; 3]; 2]) -> Result<Self> {
        let start = view.layout.offset(view.levels.start, view.layers.start);
        let pitches = memory::pitches(&view.layout, view.levels.start);
        let [width, height, depth] = [0, 1, 2].map(|axis| u64::from(a[axis].abs_diff(b[axis])));
        Self::at(
            memory,
            start,
            pitches,
            [0, 1, 2].map(|axis| a[axis].min(b[axis])),
            [width * pitches[0], height, depth],
        )
    }

    fn at(memory: &Region, start: u64, pitches: [u64; 3], corner: [i32; 3], size: [u64; 3]) -> Result<Self> {
        let steps = corner.iter().zip(pitches).map(|(&place, pitch)| u64::from(place as u32) * pitch);
        Self::new(memory, steps.fold(start, u64::saturating_add), size, [pitches[1], pitches[2]])
    }

    pub fn iter(&self) -> impl Iterator<Item = Region> {
        let ([bytes, rows, slices], [row_pitch, slice_pitch]) = (self.size, self.pitches);
        let offsets =
            (0..slices).flat_map(move |slice| (0..rows).map(move |row| slice * slice_pitch + row * row_pitch));
        offsets.flat_map(move |offset| self.span.part(offset, bytes))
    }
}

fn size_in_rows(image: &Image, part: vk::ImageSubresourceLayers, extent: vk::Extent3D) -> [u64; 3] {
    let slices = extent.depth.max(image.layer_count(part));
    [u64::from(extent.width) * texel_bytes(image), extent.height.into(), slices.into()]
}

fn texel_bytes(image: &Image) -> u64 {
    image.layout.format.bytes().into()
}

#[derive(Clone, Copy)]
pub enum Way {
    ToImage,
    ToBuffer,
}

/// The second version of the structure only adds a `pNext`.
pub trait BufferImageCopy {
    fn plain(&self) -> vk::BufferImageCopy;
}

impl BufferImageCopy for vk::BufferImageCopy2<'_> {
    fn plain(&self) -> vk::BufferImageCopy {
        let Self { buffer_offset, buffer_row_length, buffer_image_height, .. } = *self;
        let Self { image_subresource, image_offset, image_extent, .. } = *self;
        vk::BufferImageCopy {
            buffer_offset,
            buffer_row_length,
            buffer_image_height,
            image_subresource,
            image_offset,
            image_extent,
        }
    }
}

impl Recorder {
    pub fn fill(&mut self, target: &Buffer, offset: u64, size: u64, word: u32) -> Result<()> {
        let region = target.region(offset, size)?;
        self.push(Command::Fill(region.part(0, region.len() / 4 * 4)?, word))
    }

    pub fn update(&mut self, target: &Buffer, offset: u64, bytes: &[u8]) -> Result<()> {
        self.push(Command::Update(target.region(offset, bytes.len() as u64)?, try_collect(bytes.iter().copied())?))
    }

    /// A region is the source's offset, the target's offset and the size.
    pub fn copy_buffer(
        &mut self,
        source: &Buffer,
        target: &Buffer,
        mut regions: impl Iterator<Item = [u64; 3]>,
    ) -> Result<()> {
        regions.try_for_each(|[from, to, size]| {
            let row =
                |buffer: &Buffer, offset| Rows::new(&buffer.region(0, vk::WHOLE_SIZE)?, offset, [size, 1, 1], [0; 2]);
            self.push(Command::Copy([row(source, from)?, row(target, to)?].into()))
        })
    }

    pub fn copy_image(
        &mut self,
        source: &Image,
        target: &Image,
        mut regions: impl Iterator<Item = vk::ImageCopy>,
    ) -> Result<()> {
        if texel_bytes(source) != texel_bytes(target) {
            return Err(Error::misuse("the two images' texels differ in size"));
        }
        regions.try_for_each(|region| {
            let size = size_in_rows(source, region.src_subresource, region.extent);
            let from = Rows::of_image(source, region.src_subresource, region.src_offset, size)?;
            self.push(Command::Copy(
                [from, Rows::of_image(target, region.dst_subresource, region.dst_offset, size)?].into(),
            ))
        })
    }

    pub fn copy_image2(&mut self, info: &Valid<vk::CopyImageInfo2<'_>>) -> Result<()> {
        let plain = |&vk::ImageCopy2 { src_subresource, src_offset, dst_subresource, dst_offset, extent, .. }| {
            vk::ImageCopy { src_subresource, src_offset, dst_subresource, dst_offset, extent }
        };
        self.copy_image(&*info.source().get()?, &*info.target().get()?, info.regions().iter().map(plain))
    }

    pub fn copy_texels(
        &mut self,
        way: Way,
        buffer: &Buffer,
        image: &Image,
        mut regions: impl Iterator<Item = vk::BufferImageCopy>,
    ) -> Result<()> {
        regions.try_for_each(|region| {
            let size = size_in_rows(image, region.image_subresource, region.image_extent);
            // Zero means packed tightly, and anything else is at least that.
            let row_pitch = size[0].max(u64::from(region.buffer_row_length) * texel_bytes(image));
            let pitches = [row_pitch, row_pitch.saturating_mul(size[1].max(region.buffer_image_height.into()))];
            let bytes = Rows::new(&buffer.region(0, vk::WHOLE_SIZE)?, region.buffer_offset, size, pitches)?;
            let texels = Rows::of_image(image, region.image_subresource, region.image_offset, size)?;
            self.push(Command::Copy(Box::new(match way {
                Way::ToImage => [bytes, texels],
                Way::ToBuffer => [texels, bytes],
            })))
        })
    }
}
