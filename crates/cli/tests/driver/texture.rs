//! Images, and dispatches that use them. Every image stays in the general layout.

use ash::vk::{self, DescriptorType as Type};

use crate::gpu::{COMPUTE, Gpu, STORAGE, spirv};

pub const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
pub const WHOLE: vk::ImageSubresourceRange = part([0, vk::REMAINING_MIP_LEVELS], [0, vk::REMAINING_ARRAY_LAYERS]);

/// Each is the first and the count.
pub const fn part(levels: [u32; 2], layers: [u32; 2]) -> vk::ImageSubresourceRange {
    let ([base_mip_level, level_count], [base_array_layer, layer_count]) = (levels, layers);
    let aspect_mask = vk::ImageAspectFlags::COLOR;
    vk::ImageSubresourceRange { aspect_mask, base_mip_level, level_count, base_array_layer, layer_count }
}

/// One layer of one level, to which a caller may add.
pub fn flat(format: vk::Format, width: u32, height: u32) -> vk::ImageCreateInfo<'static> {
    use vk::ImageUsageFlags as Usage;
    let info = vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).format(format).mip_levels(1);
    let info = info.extent(vk::Extent3D { width, height, depth: 1 }).array_layers(1);
    let usage = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::SAMPLED | Usage::STORAGE;
    info.samples(vk::SampleCountFlags::TYPE_1).usage(usage)
}

pub struct Texture<'g> {
    gpu: &'g Gpu,
    pub raw: vk::Image,
    info: vk::ImageCreateInfo<'static>,
}

impl<'g> Texture<'g> {
    pub fn new(gpu: &'g Gpu, info: vk::ImageCreateInfo<'static>) -> Self {
        unsafe {
            let raw = gpu.create_image(&info, None).unwrap();
            let needs = gpu.get_image_memory_requirements(raw);
            gpu.bind_image_memory(raw, gpu.allocate(needs.alignment + needs.size).unwrap(), needs.alignment).unwrap();
            let transition = vk::ImageMemoryBarrier2::default().image(raw).new_layout(GENERAL).subresource_range(WHOLE);
            let transitions = [transition.dst_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)];
            let dependency = vk::DependencyInfo::default().image_memory_barriers(&transitions);
            gpu.run(|cmd| gpu.cmd_pipeline_barrier2(cmd, &dependency));
            Self { gpu, raw, info }
        }
    }

    pub fn with(gpu: &'g Gpu, info: vk::ImageCreateInfo<'static>, words: &[u32]) -> Self {
        let texture = Self::new(gpu, info);
        texture.write(0, words);
        texture
    }

    /// All its layers.
    pub fn level(&self, mip_level: u32) -> vk::ImageSubresourceLayers {
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR);
        layers.mip_level(mip_level).layer_count(self.info.array_layers)
    }

    fn region(&self, level: u32) -> [vk::BufferImageCopy; 1] {
        let vk::Extent3D { width, height, depth } = self.info.extent;
        let [width, height, depth] = [width, height, depth].map(|side| (side >> level).max(1));
        let region = vk::BufferImageCopy::default().image_subresource(self.level(level));
        [region.image_extent(vk::Extent3D { width, height, depth })]
    }

    pub fn write(&self, level: u32, words: &[u32]) {
        let (gpu, buffer) = (self.gpu, self.gpu.buffer(words));
        gpu.run(|cmd| unsafe { gpu.cmd_copy_buffer_to_image(cmd, buffer.raw, self.raw, GENERAL, &self.region(level)) });
    }

    pub fn read(&self, level: u32, words: usize) -> Vec<u32> {
        let (gpu, buffer) = (self.gpu, self.gpu.buffer(&vec![0; words]));
        gpu.run(|cmd| unsafe { gpu.cmd_copy_image_to_buffer(cmd, self.raw, GENERAL, buffer.raw, &self.region(level)) });
        buffer.read()
    }

    pub fn clear(&self, cmd: vk::CommandBuffer, uint32: [u32; 4], range: vk::ImageSubresourceRange) {
        unsafe { self.gpu.cmd_clear_color_image(cmd, self.raw, GENERAL, &vk::ClearColorValue { uint32 }, &[range]) };
    }

    /// `change` starts from a 2D view of all of it.
    pub fn view_with(
        &self,
        change: impl FnOnce(vk::ImageViewCreateInfo<'static>) -> vk::ImageViewCreateInfo<'static>,
    ) -> vk::DescriptorImageInfo {
        let info = vk::ImageViewCreateInfo::default().image(self.raw).format(self.info.format).subresource_range(WHOLE);
        let view = unsafe { self.gpu.create_image_view(&change(info.view_type(vk::ImageViewType::TYPE_2D)), None) };
        vk::DescriptorImageInfo::default().image_view(view.unwrap()).image_layout(GENERAL)
    }

    pub fn view(&self) -> vk::DescriptorImageInfo {
        self.view_with(|info| info)
    }
}

/// What one binding holds.
#[derive(Clone, Copy)]
pub enum Held<'a> {
    Images(Type, &'a [vk::DescriptorImageInfo]),
    Texels(Type, &'a [vk::BufferView]),
}

impl<'a> Held<'a> {
    pub fn write(self, binding: u32) -> vk::WriteDescriptorSet<'a> {
        let write = vk::WriteDescriptorSet::default().dst_binding(binding);
        match self {
            Self::Images(ty, images) => write.descriptor_type(ty).image_info(images),
            Self::Texels(ty, views) => write.descriptor_type(ty).texel_buffer_view(views),
        }
    }
}

/// Binding 0 is the shader's `result`.
pub const RESULT: &str = "layout(binding = 0) buffer Result { vec4 result[]; };";

impl Gpu {
    pub fn sampler(&self, info: vk::SamplerCreateInfo<'_>) -> vk::Sampler {
        unsafe { self.create_sampler(&info, None) }.unwrap()
    }

    pub fn texel_view(&self, part: vk::DescriptorBufferInfo, format: vk::Format) -> vk::BufferView {
        let info = vk::BufferViewCreateInfo::default().buffer(part.buffer).offset(part.offset).range(part.range);
        unsafe { self.create_buffer_view(&info.format(format), None) }.unwrap()
    }

    /// Records one invocation of a shader, and pushes `held` from binding 1 on. Returns its `result`.
    pub fn record_with(
        &self,
        cmd: vk::CommandBuffer,
        shader: &str,
        held: &[Held<'_>],
        results: usize,
    ) -> crate::gpu::Buffer {
        let result = self.buffer(&vec![0; 4 * results.max(1)]);
        let whole = [result.whole()];
        let first = vk::WriteDescriptorSet::default().descriptor_type(STORAGE).buffer_info(&whole);
        let writes = Vec::from_iter([first].into_iter().chain((1..).zip(held).map(|(binding, it)| it.write(binding))));
        let bindings = Vec::from_iter(writes.iter().map(|it| (it.descriptor_type, it.descriptor_count)));
        let pushed = vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR;
        let set = self.set_layout(&bindings, vk::DescriptorSetLayoutCreateInfo::default().flags(pushed));
        let layout = self.pipeline_layout(&[set]);
        let code = spirv(&format!("{RESULT}\n{shader}"));
        let pipeline = self.pipeline(&code, vk::ComputePipelineCreateInfo::default().layout(layout));
        unsafe {
            self.cmd_bind_pipeline(cmd, COMPUTE, pipeline);
            // Each push must keep what the ones before it wrote.
            writes.chunks(1).for_each(|write| self.pusher.cmd_push_descriptor_set(cmd, COMPUTE, layout, 0, write));
            self.cmd_dispatch(cmd, 1, 1, 1);
        }
        result
    }

    pub fn run_with(&self, shader: &str, held: &[Held<'_>], results: usize) -> Vec<[f32; 4]> {
        let mut result = None;
        self.run(|cmd| result = Some(self.record_with(cmd, shader, held, results)));
        bytemuck::pod_collect_to_vec(&result.unwrap().read()[..4 * results])
    }
}
