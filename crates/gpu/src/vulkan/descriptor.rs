//! What descriptors hold: buffers, views of images and of buffers, and samplers.

use std::sync::Arc;

use ash::vk;
use lanecraft_ir::image::{self, Dimension, ImageFormat, ImageType, Swizzle};

use super::image::vulkan_format;
use super::{Context, Image, Span};
use crate::Error;

#[derive(Clone)]
pub(crate) enum Descriptor {
    /// `None` is a null descriptor.
    Buffer(Option<Span>),
    Texels(Arc<BufferView>),
    Image {
        image: Option<Arc<ImageView>>,
        sampler: Option<Arc<Sampler>>,
    },
}

/// One binding's descriptors as Vulkan takes them. They are all of one sort, so two of the lists are empty.
#[derive(Default)]
pub(super) struct Infos {
    buffers: Vec<vk::DescriptorBufferInfo>,
    texels: Vec<vk::BufferView>,
    images: Vec<vk::DescriptorImageInfo>,
}

impl Infos {
    pub(super) fn of(descriptors: &[Descriptor]) -> Self {
        let mut infos = Self::default();
        for descriptor in descriptors {
            match descriptor {
                Descriptor::Buffer(Some(Span { memory, offset, length })) => infos
                    .buffers
                    .push(vk::DescriptorBufferInfo { buffer: memory.buffer, offset: *offset, range: *length }),
                Descriptor::Buffer(None) => {
                    infos.buffers.push(vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE))
                }
                Descriptor::Texels(view) => infos.texels.push(view.raw),
                Descriptor::Image { image, sampler } => infos.images.push(vk::DescriptorImageInfo {
                    sampler: sampler.as_ref().map(|it| it.raw).unwrap_or_default(),
                    image_view: image.as_ref().map(|it| it.raw).unwrap_or_default(),
                    image_layout: vk::ImageLayout::GENERAL,
                }),
            }
        }
        infos
    }

    pub(super) fn write(&self) -> vk::WriteDescriptorSet<'_> {
        let write = vk::WriteDescriptorSet::default();
        match (&self.texels[..], &self.images[..]) {
            ([], []) => write.buffer_info(&self.buffers),
            ([], images) => write.image_info(images),
            (texels, _) => write.texel_buffer_view(texels),
        }
    }
}

pub(crate) struct ImageView {
    image: Arc<Image>,
    raw: vk::ImageView,
}

impl ImageView {
    /// The view fits `ty`, and the image was made for it.
    pub(crate) fn new(
        image: &Arc<Image>,
        ty: ImageType,
        view: &image::ImageView,
        usage: vk::ImageUsageFlags,
    ) -> Result<Arc<Self>, Error> {
        let view_type = match (ty.dimension, ty.arrayed) {
            (Dimension::One | Dimension::Buffer, false) => vk::ImageViewType::TYPE_1D,
            (Dimension::One | Dimension::Buffer, true) => vk::ImageViewType::TYPE_1D_ARRAY,
            (Dimension::Two, false) => vk::ImageViewType::TYPE_2D,
            (Dimension::Two, true) => vk::ImageViewType::TYPE_2D_ARRAY,
            (Dimension::Three, _) => vk::ImageViewType::TYPE_3D,
            (Dimension::Cube, false) => vk::ImageViewType::CUBE,
            (Dimension::Cube, true) => vk::ImageViewType::CUBE_ARRAY,
        };
        let [r, g, b, a] = view.swizzle.map(|swizzle| match swizzle {
            Swizzle::Red => vk::ComponentSwizzle::R,
            Swizzle::Green => vk::ComponentSwizzle::G,
            Swizzle::Blue => vk::ComponentSwizzle::B,
            Swizzle::Alpha => vk::ComponentSwizzle::A,
            Swizzle::Zero => vk::ComponentSwizzle::ZERO,
            Swizzle::One => vk::ComponentSwizzle::ONE,
        });
        let mut usage = vk::ImageViewUsageCreateInfo::default().usage(usage);
        let info = vk::ImageViewCreateInfo::default()
            .image(image.raw)
            .view_type(view_type)
            .format(vulkan_format(view.layout.format))
            .components(vk::ComponentMapping { r, g, b, a })
            .subresource_range(vk::ImageSubresourceRange {
                aspect_mask: vk::ImageAspectFlags::COLOR,
                base_mip_level: view.levels.start,
                level_count: view.levels.len() as u32,
                base_array_layer: view.layers.start,
                layer_count: view.layers.len() as u32,
            })
            .push_next(&mut usage);
        // SAFETY: the image is bound and has these levels and layers, and the format allows the usage.
        let created = unsafe { image.context().device.create_image_view(&info, None) };
        Ok(Arc::new(Self { image: image.clone(), raw: created.map_err(Error::of("vkCreateImageView"))? }))
    }
}

impl Drop for ImageView {
    fn drop(&mut self) {
        if !self.image.context().is_stuck() {
            // SAFETY: a command keeps its descriptors alive until its submission has ended.
            unsafe { self.image.context().device.destroy_image_view(self.raw, None) };
        }
    }
}

pub(crate) struct BufferView {
    span: Span,
    /// A view's format must allow every usage of its buffer, so it has one of its own over the same memory.
    alias: vk::Buffer,
    raw: vk::BufferView,
}

impl BufferView {
    /// The span is aligned, and holds whole texels within the device's limit.
    pub(crate) fn new(span: Span, format: ImageFormat, is_storage: bool) -> Result<Arc<Self>, Error> {
        use vk::BufferUsageFlags as Usage;
        let usage = if is_storage { Usage::STORAGE_TEXEL_BUFFER } else { Usage::UNIFORM_TEXEL_BUFFER };
        let mut view = Self { span, alias: vk::Buffer::null(), raw: vk::BufferView::null() };
        let Span { memory, offset, length } = &view.span;
        let device = &memory.context().device;
        let info = vk::BufferCreateInfo::default().size(offset + length).usage(usage);
        // SAFETY: the alias is no larger than the span's buffer, has one of its usages, and is destroyed first.
        unsafe {
            view.alias = device.create_buffer(&info, None).map_err(Error::of("vkCreateBuffer"))?;
            memory.bind(view.alias)?;
        }
        let info = vk::BufferViewCreateInfo::default().buffer(view.alias).format(vulkan_format(format));
        // SAFETY: the buffer is bound, and the format allows its usage.
        let created = unsafe { device.create_buffer_view(&info.offset(*offset).range(*length), None) };
        view.raw = created.map_err(Error::of("vkCreateBufferView"))?;
        Ok(Arc::new(view))
    }
}

impl Drop for BufferView {
    fn drop(&mut self) {
        let context = self.span.memory.context();
        if !context.is_stuck() {
            // SAFETY: a command keeps its descriptors alive until its submission has ended. Null handles are ignored.
            unsafe {
                context.device.destroy_buffer_view(self.raw, None);
                context.device.destroy_buffer(self.alias, None);
            }
        }
    }
}

pub(crate) struct Sampler {
    context: Arc<Context>,
    raw: vk::Sampler,
}

impl Sampler {
    /// `info` keeps Vulkan's rules and the device's limits.
    pub(crate) fn new(context: &Arc<Context>, info: &vk::SamplerCreateInfo<'static>) -> Result<Arc<Self>, Error> {
        // SAFETY: `info` was checked, and points to nothing.
        let raw = unsafe { context.device.create_sampler(info, None) }.map_err(Error::of("vkCreateSampler"))?;
        Ok(Arc::new(Self { context: context.clone(), raw }))
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        if !self.context.is_stuck() {
            // SAFETY: a command keeps its descriptors alive until its submission has ended.
            unsafe { self.context.device.destroy_sampler(self.raw, None) };
        }
    }
}
