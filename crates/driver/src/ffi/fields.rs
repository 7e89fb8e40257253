//! What the pointers and handles in Vulkan's structures lead to. The fields of a valid structure are valid.

use std::borrow::Cow;

use ash::vk;

use super::Valid;
use super::input::{many, one, plain, text};

/// A row is `name: kind Type = field`, with `[count]` for an array.
macro_rules! fields {
    ($($owner:ty { $($name:ident: $kind:ident $ty:ty = $field:ident $([$count:ident])?;)* })*) => {$(
        impl Valid<$owner> {
            $(fields!(@ $kind $name $ty, $field $($count)?);)*
        }
    )*};
    (@ part $name:ident $ty:ty, $field:ident) => {
        fields!(@fn $name(it) -> &Valid<$ty> = one(&raw const it.$field));
    };
    (@ optional $name:ident $ty:ty, $field:ident) => {
        fields!(@fn $name(it) -> Option<&Valid<$ty>> = many(it.$field, 1).first());
    };
    (@ many $name:ident $ty:ty, $field:ident $count:ident) => {
        fields!(@fn $name(it) -> &[Valid<$ty>] = many(it.$field, it.$count));
    };
    (@ plain $name:ident $ty:ty, $field:ident $count:ident) => {
        fields!(@fn $name(it) -> &[$ty] = plain(it.$field.cast(), it.$count as usize));
    };
    (@ text $name:ident $ty:ty, $field:ident) => {
        fields!(@fn $name(it) -> Cow<'_, $ty> = text(it.$field));
    };
    (@ texts $name:ident $ty:ty, $field:ident $count:ident) => {
        fields!(@fn $name(it) -> Vec<Cow<'_, $ty>> =
            plain(it.$field, it.$count as usize).iter().map(|&name| text(name)).collect());
    };
    (@fn $name:ident($it:ident) -> $result:ty = $body:expr) => {
        pub fn $name(&self) -> $result {
            let $it = &**self;
            // SAFETY: the structure is valid, and the row pairs the field with its count as the specification does.
            unsafe { $body }
        }
    };
}

fields! {
    vk::InstanceCreateInfo<'_> {
        extensions: texts str = pp_enabled_extension_names[enabled_extension_count];
        application: optional vk::ApplicationInfo<'_> = p_application_info;
    }
    vk::ApplicationInfo<'_> { engine: text str = p_engine_name; }
    vk::DeviceCreateInfo<'_> {
        extensions: texts str = pp_enabled_extension_names[enabled_extension_count];
        queues: many vk::DeviceQueueCreateInfo<'_> = p_queue_create_infos[queue_create_info_count];
        features: optional vk::PhysicalDeviceFeatures = p_enabled_features;
    }

    vk::BindBufferMemoryInfo<'_> { buffer: part vk::Buffer = buffer; memory: part vk::DeviceMemory = memory; }
    vk::BindImageMemoryInfo<'_> { image: part vk::Image = image; memory: part vk::DeviceMemory = memory; }
    vk::BufferViewCreateInfo<'_> { buffer: part vk::Buffer = buffer; }
    vk::ImageViewCreateInfo<'_> { image: part vk::Image = image; }

    vk::DescriptorSetLayoutCreateInfo<'_> {
        bindings: many vk::DescriptorSetLayoutBinding<'_> = p_bindings[binding_count];
    }
    vk::DescriptorSetLayoutBindingFlagsCreateInfo<'_> {
        flags: plain vk::DescriptorBindingFlags = p_binding_flags[binding_count];
    }
    vk::DescriptorSetAllocateInfo<'_> {
        pool: part vk::DescriptorPool = descriptor_pool;
        layouts: many vk::DescriptorSetLayout = p_set_layouts[descriptor_set_count];
    }
    vk::DescriptorSetVariableDescriptorCountAllocateInfo<'_> {
        counts: plain u32 = p_descriptor_counts[descriptor_set_count];
    }
    vk::DescriptorUpdateTemplateCreateInfo<'_> {
        entries: plain vk::DescriptorUpdateTemplateEntry = p_descriptor_update_entries[descriptor_update_entry_count];
    }
    vk::DescriptorBufferInfo { buffer: part vk::Buffer = buffer; }
    vk::DescriptorImageInfo { view: part vk::ImageView = image_view; sampler: part vk::Sampler = sampler; }
    vk::WriteDescriptorSetInlineUniformBlock<'_> { data: plain u8 = p_data[data_size]; }
    vk::CopyDescriptorSet<'_> { source: part vk::DescriptorSet = src_set; target: part vk::DescriptorSet = dst_set; }

    vk::ShaderModuleCreateInfo<'_> { code: plain u8 = p_code[code_size]; }
    vk::PipelineLayoutCreateInfo<'_> { sets: many vk::DescriptorSetLayout = p_set_layouts[set_layout_count]; }
    vk::ComputePipelineCreateInfo<'_> { stage: part vk::PipelineShaderStageCreateInfo<'_> = stage; }
    vk::PipelineShaderStageCreateInfo<'_> {
        module: part vk::ShaderModule = module;
        entry: text str = p_name;
        specialization: optional vk::SpecializationInfo<'_> = p_specialization_info;
    }
    vk::SpecializationInfo<'_> {
        entries: plain vk::SpecializationMapEntry = p_map_entries[map_entry_count];
        data: plain u8 = p_data[data_size];
    }

    vk::CopyBufferInfo2<'_> {
        source: part vk::Buffer = src_buffer;
        target: part vk::Buffer = dst_buffer;
        regions: plain vk::BufferCopy2<'_> = p_regions[region_count];
    }
    vk::CopyImageInfo2<'_> {
        source: part vk::Image = src_image;
        target: part vk::Image = dst_image;
        regions: plain vk::ImageCopy2<'_> = p_regions[region_count];
    }
    vk::BlitImageInfo2<'_> {
        source: part vk::Image = src_image;
        target: part vk::Image = dst_image;
        regions: plain vk::ImageBlit2<'_> = p_regions[region_count];
    }
    vk::CopyBufferToImageInfo2<'_> {
        buffer: part vk::Buffer = src_buffer;
        image: part vk::Image = dst_image;
        regions: plain vk::BufferImageCopy2<'_> = p_regions[region_count];
    }
    vk::CopyImageToBufferInfo2<'_> {
        buffer: part vk::Buffer = dst_buffer;
        image: part vk::Image = src_image;
        regions: plain vk::BufferImageCopy2<'_> = p_regions[region_count];
    }
    vk::DependencyInfo<'_> {
        global: many vk::MemoryBarrier2<'_> = p_memory_barriers[memory_barrier_count];
        buffers: many vk::BufferMemoryBarrier2<'_> = p_buffer_memory_barriers[buffer_memory_barrier_count];
        images: many vk::ImageMemoryBarrier2<'_> = p_image_memory_barriers[image_memory_barrier_count];
    }
    vk::BufferMemoryBarrier<'_> { buffer: part vk::Buffer = buffer; }
    vk::BufferMemoryBarrier2<'_> { buffer: part vk::Buffer = buffer; }
    vk::ImageMemoryBarrier<'_> { image: part vk::Image = image; }
    vk::ImageMemoryBarrier2<'_> { image: part vk::Image = image; }

    vk::SubmitInfo<'_> {
        waits: many vk::Semaphore = p_wait_semaphores[wait_semaphore_count];
        command_buffers: many vk::CommandBuffer = p_command_buffers[command_buffer_count];
        signals: many vk::Semaphore = p_signal_semaphores[signal_semaphore_count];
    }
    vk::TimelineSemaphoreSubmitInfo<'_> {
        waits: plain u64 = p_wait_semaphore_values[wait_semaphore_value_count];
        signals: plain u64 = p_signal_semaphore_values[signal_semaphore_value_count];
    }
    vk::SubmitInfo2<'_> {
        waits: many vk::SemaphoreSubmitInfo<'_> = p_wait_semaphore_infos[wait_semaphore_info_count];
        command_buffers: many vk::CommandBufferSubmitInfo<'_> = p_command_buffer_infos[command_buffer_info_count];
        signals: many vk::SemaphoreSubmitInfo<'_> = p_signal_semaphore_infos[signal_semaphore_info_count];
    }
    vk::SemaphoreSubmitInfo<'_> { semaphore: part vk::Semaphore = semaphore; }
    vk::CommandBufferSubmitInfo<'_> { command_buffer: part vk::CommandBuffer = command_buffer; }
    vk::SemaphoreWaitInfo<'_> {
        semaphores: many vk::Semaphore = p_semaphores[semaphore_count];
        values: plain u64 = p_values[semaphore_count];
    }
}

impl Valid<vk::PipelineCreationFeedbackCreateInfo<'_>> {
    /// Says the same of the pipeline and of its one stage.
    pub fn give(&self, feedback: vk::PipelineCreationFeedback) {
        // SAFETY: the structure is valid, so both pointers have room for their counts.
        unsafe {
            self.p_pipeline_creation_feedback.write(feedback);
            (0..self.pipeline_stage_creation_feedback_count as usize)
                .for_each(|stage| self.p_pipeline_stage_creation_feedbacks.add(stage).write(feedback));
        }
    }
}
