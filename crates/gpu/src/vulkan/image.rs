//! A `VkImage` that mirrors part of a buffer.

use std::sync::Arc;

use ash::vk;
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};
use lanecraft_ir::image::{ImageFormat, ImageLayout};

use super::{Context, Span, lock};
use crate::Error;
use crate::error::within;

/// All that an image is made from.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) layout: ImageLayout,
    pub(crate) ty: vk::ImageType,
    /// Besides copies.
    pub(crate) usage: vk::ImageUsageFlags,
    pub(crate) flags: vk::ImageCreateFlags,
}

/// What a device can do with one format.
pub(crate) struct FormatFeatures {
    pub(crate) image: vk::FormatFeatureFlags2,
    pub(crate) buffer: vk::FormatFeatureFlags2,
}

pub(crate) struct Image {
    pub(crate) shape: Shape,
    /// Where its texels come from, and go back to.
    pub(crate) span: Span,
    pub(super) raw: vk::Image,
    allocation: Allocation,
}

pub(super) fn vulkan_format(format: ImageFormat) -> vk::Format {
    vk::Format::from_raw(format.vulkan() as i32)
}

impl Context {
    pub(crate) fn format_features(&self, format: ImageFormat) -> FormatFeatures {
        use vk::FormatFeatureFlags2 as Features;
        let (format, mut wide) = (vulkan_format(format), vk::FormatProperties3::default());
        let is_new = [vk::Format::A4R4G4B4_UNORM_PACK16, vk::Format::A4B4G4R4_UNORM_PACK16].contains(&format);
        let is_wide = self.info.version >= (1, 3, 0);
        let mut properties = vk::FormatProperties2::default();
        if is_wide {
            properties = properties.push_next(&mut wide);
        }
        if let Some(instance) = self.instance.as_ref().filter(|_| is_wide || !is_new) {
            // SAFETY: the device's version knows the format and every structure in the chain.
            unsafe { instance.raw.get_physical_device_format_properties2(self.physical, format, &mut properties) };
        }
        // Before Vulkan 1.3, the features that the module's capabilities need speak for all formats.
        let formatless = Features::STORAGE_READ_WITHOUT_FORMAT | Features::STORAGE_WRITE_WITHOUT_FORMAT;
        let widened = |features: vk::FormatFeatureFlags| Features::from_raw(features.as_raw().into()) | formatless;
        let narrow = properties.format_properties;
        match is_wide {
            true => FormatFeatures { image: wide.optimal_tiling_features, buffer: wide.buffer_features },
            false => FormatFeatures {
                image: widened(narrow.optimal_tiling_features),
                buffer: widened(narrow.buffer_features),
            },
        }
    }
}

impl Shape {
    fn full_usage(&self) -> vk::ImageUsageFlags {
        self.usage | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST
    }

    /// Checks that the device can make such an image.
    pub(crate) fn check(&self, context: &Context) -> Result<(), Error> {
        let ImageLayout { format, size, layers, levels } = self.layout;
        let instance = &context.instance.as_ref().ok_or(Error::Lost)?.raw;
        // SAFETY: the instance listed the device, which has features for the format.
        let answer = unsafe {
            instance.get_physical_device_image_format_properties(
                context.physical,
                vulkan_format(format),
                self.ty,
                vk::ImageTiling::OPTIMAL,
                self.full_usage(),
                self.flags,
            )
        };
        let axes = self.ty.as_raw() + 1;
        let most = answer.map_err(|_| context.info.lacks(format!("such {axes}D images of {format}")))?;
        let vk::Extent3D { width, height, depth } = most.max_extent;
        for ((name, side), limit) in ["width", "height", "depth"].into_iter().zip(size).zip([width, height, depth]) {
            within(&format!("an image's {name}"), side.into(), limit, "maxExtent")?;
        }
        within("an image's number of layers", layers.into(), most.max_array_layers, "maxArrayLayers")?;
        within("an image's number of levels", levels.into(), most.max_mip_levels, "maxMipLevels")?;
        within("an image's size in bytes", self.layout.bytes(), most.max_resource_size, "maxResourceSize")
    }
}

impl Image {
    /// The layout is sound, and fills `span`, which starts on a multiple of a texel's size.
    pub(crate) fn new(shape: Shape, span: Span) -> Result<Arc<Self>, Error> {
        let context = span.memory.context().clone();
        context.usable()?;
        shape.check(&context)?;
        let (device, ImageLayout { format, size: [width, height, depth], layers, levels }) =
            (&context.device, shape.layout);
        let info = vk::ImageCreateInfo::default()
            .flags(shape.flags)
            .image_type(shape.ty)
            .format(vulkan_format(format))
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(levels)
            .array_layers(layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(shape.full_usage());
        // SAFETY: the device has just said that it can make this image.
        let raw = unsafe { device.create_image(&info, None) }.map_err(Error::of("vkCreateImage"))?;
        let mut image = Self { shape, span, raw, allocation: Allocation::default() };

        // SAFETY: the image is alive.
        let requirements = unsafe { device.get_image_memory_requirements(raw) };
        let (location, allocation_scheme) = (MemoryLocation::GpuOnly, AllocationScheme::GpuAllocatorManaged);
        let request = AllocationCreateDesc { name: "", requirements, location, linear: false, allocation_scheme };
        let allocated = lock(context.allocator.as_ref().ok_or(Error::Lost)?).allocate(&request);
        let size = requirements.size;
        image.allocation = allocated.map_err(|error| Error::OutOfMemory { size, cause: error.to_string() })?;
        // SAFETY: the allocation meets the image's requirements, and is freed only after the image is destroyed.
        unsafe { device.bind_image_memory(raw, image.allocation.memory(), image.allocation.offset()) }
            .map_err(Error::of("vkBindImageMemory"))?;
        Ok(Arc::new(image))
    }

    pub(super) fn context(&self) -> &Arc<Context> {
        self.span.memory.context()
    }

    /// Records a copy from the buffer, which leaves the image in the general layout.
    pub(super) fn load(&self, commands: vk::CommandBuffer) {
        let ImageLayout { layers, levels, .. } = self.shape.layout;
        let everything = vk::ImageSubresourceRange::default().level_count(levels).layer_count(layers);
        let general = vk::ImageLayout::GENERAL;
        let transition = vk::ImageMemoryBarrier::default()
            .dst_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .new_layout(general)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(self.raw)
            .subresource_range(everything.aspect_mask(vk::ImageAspectFlags::COLOR));
        let (device, stage) = (&self.context().device, vk::PipelineStageFlags::TRANSFER);
        // SAFETY: the command buffer is recording, and the regions lie within the span and the image.
        unsafe {
            device.cmd_pipeline_barrier(commands, stage, stage, Default::default(), &[], &[], &[transition]);
            device.cmd_copy_buffer_to_image(commands, self.span.memory.buffer, self.raw, general, &self.regions());
        }
    }

    /// Records a copy back to the buffer, after a [`Image::load`].
    pub(super) fn store(&self, commands: vk::CommandBuffer) {
        let (device, general) = (&self.context().device, vk::ImageLayout::GENERAL);
        // SAFETY: the command buffer is recording, and the regions lie within the span and the image.
        unsafe {
            device.cmd_copy_image_to_buffer(commands, self.raw, general, self.span.memory.buffer, &self.regions())
        };
    }

    fn regions(&self) -> Vec<vk::BufferImageCopy> {
        let layout = &self.shape.layout;
        let region = |level| {
            let [width, height, depth] = layout.level_size(level);
            let layers = vk::ImageSubresourceLayers::default().mip_level(level).layer_count(layout.layers);
            vk::BufferImageCopy::default()
                .buffer_offset(self.span.offset + layout.offset(level, 0))
                .image_subresource(layers.aspect_mask(vk::ImageAspectFlags::COLOR))
                .image_extent(vk::Extent3D { width, height, depth })
        };
        (0..layout.levels).map(region).collect()
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        let context = self.span.memory.context();
        if context.is_stuck() {
            return;
        }
        // SAFETY: a command keeps its images alive until its submission has ended, and a view keeps its own.
        unsafe { context.device.destroy_image(self.raw, None) };
        if let Some(allocator) = &context.allocator {
            // It fails only for an allocation that is not its own.
            let _ = lock(allocator).free(std::mem::take(&mut self.allocation));
        }
    }
}
