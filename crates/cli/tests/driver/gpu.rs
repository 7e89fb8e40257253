//! A device, and the least that a program needs on top of Vulkan. What it makes lasts until the process ends.

use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use ash::prelude::VkResult;
use ash::vk::{self, AccessFlags, PipelineStageFlags};
use ash::{Device, Entry, Instance, ext, khr};

pub const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
pub const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;
pub const FOREVER: u64 = u64::MAX;

/// The first lines of every shader. Its own text starts on line 7.
const PRELUDE: &str = "#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_nonuniform_qualifier : require
#define ID gl_GlobalInvocationID.x
";
/// Two buffers and a push constant, on one line.
const ARGUMENTS: &str = "layout(binding = 0) buffer A { uint a[]; }; layout(binding = 1) buffer B { uint b[]; }; \
                         layout(push_constant) uniform P { uint p; };";

pub fn spirv(text: &str) -> Vec<u32> {
    let source = lanecraft::Source::new("test.comp", format!("{PRELUDE}{text}\n"));
    lanecraft::Shader::from_glsl(&source, &Default::default()).unwrap().module().words().to_vec()
}

/// A shader with `a`, `b` and `p`, whose text starts on line 8.
pub fn with_arguments(text: &str) -> Vec<u32> {
    spirv(&format!("{ARGUMENTS}\n{text}"))
}

pub struct Gpu {
    pub entry: Entry,
    pub instance: Instance,
    pub physical: vk::PhysicalDevice,
    device: Device,
    pub pusher: khr::push_descriptor::Device,
    pub queues: [vk::Queue; 3],
    pub pool: vk::CommandPool,
    pushed_set: vk::DescriptorSetLayout,
    /// For `a` and `b`, which are pushed, and `p`.
    pub layout: vk::PipelineLayout,
}

impl Deref for Gpu {
    type Target = Device;

    fn deref(&self) -> &Device {
        &self.device
    }
}

pub struct Buffer {
    pub raw: vk::Buffer,
    pub memory: vk::DeviceMemory,
    pub words: &'static [AtomicU32],
}

impl Buffer {
    pub fn read(&self) -> Vec<u32> {
        self.words.iter().map(|word| word.load(SeqCst)).collect()
    }

    pub fn whole(&self) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo { buffer: self.raw, offset: 0, range: vk::WHOLE_SIZE }
    }

    /// In words.
    pub fn part(&self, first: u64, count: u64) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo { buffer: self.raw, offset: 4 * first, range: 4 * count }
    }
}

pub fn instance(entry: &Entry, engine: &std::ffi::CStr) -> (Instance, vk::PhysicalDevice) {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3).engine_name(engine);
    let extensions = [khr::get_physical_device_properties2::NAME.as_ptr(), ext::debug_utils::NAME.as_ptr()];
    let info = vk::InstanceCreateInfo::default().application_info(&application).enabled_extension_names(&extensions);
    let instance = unsafe { entry.create_instance(&info, None) }.unwrap();
    let devices = unsafe { instance.enumerate_physical_devices() }.unwrap();
    let is_ours = |&device: &_| name(&instance, device).starts_with("lanecraft");
    let ours = devices.into_iter().find(is_ours).unwrap();
    (instance, ours)
}

pub fn name(instance: &Instance, device: vk::PhysicalDevice) -> String {
    let properties = unsafe { instance.get_physical_device_properties(device) };
    properties.device_name_as_c_str().unwrap().to_str().unwrap().into()
}

impl Gpu {
    pub fn new() -> Self {
        let entry = unsafe { Entry::load() }.unwrap();
        let (instance, physical) = instance(&entry, c"test");
        Self::on(entry, instance, physical, 3)
    }

    /// It has every core feature that is on offer, and on our driver more atomics and null descriptors.
    pub fn on(entry: Entry, instance: Instance, physical: vk::PhysicalDevice, queue_count: u32) -> Self {
        let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
        let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
        let mut floats = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default();
        let mut wide = vk::PhysicalDeviceShaderImageAtomicInt64FeaturesEXT::default();
        let mut robustness = vk::PhysicalDeviceRobustness2FeaturesEXT::default();
        let mut features =
            vk::PhysicalDeviceFeatures2::default().push_next(&mut v11).push_next(&mut v12).push_next(&mut v13);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0; 3][..queue_count as usize])];
        let mut extensions = vec![khr::push_descriptor::NAME.as_ptr()];
        if name(&instance, physical).starts_with("lanecraft") {
            let names = [ext::shader_atomic_float::NAME, ext::shader_image_atomic_int64::NAME, ext::robustness2::NAME];
            extensions.extend(names.map(std::ffi::CStr::as_ptr));
            features = features.push_next(&mut floats).push_next(&mut wide).push_next(&mut robustness);
        }
        unsafe {
            instance.get_physical_device_features2(physical, &mut features);
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
            let device = instance.create_device(physical, &info.push_next(&mut features), None).unwrap();
            let mut gpu = Self {
                pusher: khr::push_descriptor::Device::new(&instance, &device),
                queues: [0, 1, 2].map(|index| device.get_device_queue(0, index % queue_count)),
                pool: device.create_command_pool(&Default::default(), None).unwrap(),
                pushed_set: vk::DescriptorSetLayout::null(),
                layout: vk::PipelineLayout::null(),
                entry,
                instance,
                physical,
                device,
            };
            let pushed = vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR;
            gpu.pushed_set =
                gpu.set_layout(&[(STORAGE, 1); 2], vk::DescriptorSetLayoutCreateInfo::default().flags(pushed));
            gpu.layout = gpu.pipeline_layout(&[gpu.pushed_set]);
            gpu
        }
    }

    pub fn close(self) {
        unsafe {
            self.destroy_pipeline_layout(self.layout, None);
            self.destroy_descriptor_set_layout(self.pushed_set, None);
            self.destroy_command_pool(self.pool, None);
            self.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }

    pub fn allocate(&self, size: u64) -> VkResult<vk::DeviceMemory> {
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default().allocation_size(size).push_next(&mut flags);
        unsafe { self.allocate_memory(&info, None) }
    }

    /// It does not start at the start of its memory.
    pub fn buffer(&self, contents: &[u32]) -> Buffer {
        use vk::BufferUsageFlags as Usage;
        let copies = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::INDIRECT_BUFFER;
        let usage = copies | Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::SHADER_DEVICE_ADDRESS;
        let usage = usage | Usage::UNIFORM_TEXEL_BUFFER | Usage::STORAGE_TEXEL_BUFFER;
        let info = vk::BufferCreateInfo::default().size(size_of_val(contents) as u64).usage(usage);
        unsafe {
            let raw = self.create_buffer(&info, None).unwrap();
            let needs = self.get_buffer_memory_requirements(raw);
            let memory = self.allocate(needs.alignment + needs.size).unwrap();
            self.bind_buffer_memory(raw, memory, needs.alignment).unwrap();
            let start = self.map_memory(memory, needs.alignment, vk::WHOLE_SIZE, Default::default()).unwrap();
            start.cast::<u32>().copy_from(contents.as_ptr(), contents.len());
            Buffer { raw, memory, words: std::slice::from_raw_parts(start.cast(), contents.len()) }
        }
    }

    /// Bindings are numbered from 0, and given in reverse, since Vulkan allows any order.
    pub fn set_layout(
        &self,
        bindings: &[(vk::DescriptorType, u32)],
        info: vk::DescriptorSetLayoutCreateInfo<'_>,
    ) -> vk::DescriptorSetLayout {
        let binding = |(number, &(ty, count))| {
            let binding = vk::DescriptorSetLayoutBinding::default().binding(number as u32).descriptor_type(ty);
            binding.descriptor_count(count).stage_flags(vk::ShaderStageFlags::COMPUTE)
        };
        let bindings: Vec<_> = bindings.iter().enumerate().rev().map(binding).collect();
        unsafe { self.create_descriptor_set_layout(&info.bindings(&bindings), None) }.unwrap()
    }

    pub fn pipeline_layout(&self, sets: &[vk::DescriptorSetLayout]) -> vk::PipelineLayout {
        let ranges = [vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::COMPUTE, offset: 0, size: 128 }];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(&ranges);
        unsafe { self.create_pipeline_layout(&info, None) }.unwrap()
    }

    pub fn descriptor_pool(&self, max_sets: u32) -> vk::DescriptorPool {
        use vk::DescriptorType as Type;
        let dynamic = [Type::STORAGE_BUFFER_DYNAMIC, Type::UNIFORM_BUFFER_DYNAMIC];
        let types = [STORAGE, Type::UNIFORM_BUFFER, Type::INLINE_UNIFORM_BLOCK, dynamic[0], dynamic[1]];
        let types = types.into_iter().chain([Type::COMBINED_IMAGE_SAMPLER, Type::UNIFORM_TEXEL_BUFFER]);
        let sizes = Vec::from_iter(types.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 64 }));
        let mut inline = vk::DescriptorPoolInlineUniformBlockCreateInfo::default().max_inline_uniform_block_bindings(4);
        let flags =
            vk::DescriptorPoolCreateFlags::FREE_DESCRIPTOR_SET | vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND;
        let info = vk::DescriptorPoolCreateInfo::default().flags(flags).max_sets(max_sets).pool_sizes(&sizes);
        unsafe { self.create_descriptor_pool(&info.push_next(&mut inline), None) }.unwrap()
    }

    pub fn set(&self, pool: vk::DescriptorPool, layout: vk::DescriptorSetLayout) -> VkResult<vk::DescriptorSet> {
        let layouts = [layout];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        unsafe { self.allocate_descriptor_sets(&info) }.map(|sets| sets[0])
    }

    /// Fills in the stage, and the layout if there is none. The module does not outlive the call.
    pub fn try_pipeline(
        &self,
        code: &[u32],
        cache: vk::PipelineCache,
        mut info: vk::ComputePipelineCreateInfo<'_>,
    ) -> VkResult<vk::Pipeline> {
        unsafe {
            let module = self.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(code), None)?;
            info.stage = info.stage.stage(vk::ShaderStageFlags::COMPUTE).module(module).name(c"main");
            info.layout = if info.layout == vk::PipelineLayout::null() { self.layout } else { info.layout };
            let made = self.create_compute_pipelines(cache, &[info], None);
            self.destroy_shader_module(module, None);
            made.map(|pipelines| pipelines[0]).map_err(|(pipelines, code)| {
                assert_eq!(pipelines, [vk::Pipeline::null()]);
                code
            })
        }
    }

    pub fn pipeline(&self, code: &[u32], info: vk::ComputePipelineCreateInfo<'_>) -> vk::Pipeline {
        self.try_pipeline(code, vk::PipelineCache::null(), info).unwrap()
    }

    /// One invocation for each workgroup runs `body`, which starts on line 8.
    pub fn kernel(&self, body: &str) -> vk::Pipeline {
        self.pipeline(&with_arguments(&format!("void main() {{ {body} }}")), Default::default())
    }

    pub fn bind(&self, cmd: vk::CommandBuffer, pipeline: vk::Pipeline, buffers: &[vk::DescriptorBufferInfo], p: u32) {
        unsafe {
            self.cmd_bind_pipeline(cmd, COMPUTE, pipeline);
            let write = vk::WriteDescriptorSet::default().descriptor_type(STORAGE).buffer_info(buffers);
            self.pusher.cmd_push_descriptor_set(cmd, COMPUTE, self.layout, 0, &[write]);
            self.cmd_push_constants(cmd, self.layout, vk::ShaderStageFlags::COMPUTE, 0, &p.to_ne_bytes());
        }
    }

    /// Binds `buffers` whole.
    pub fn dispatch(&self, cmd: vk::CommandBuffer, pipeline: vk::Pipeline, buffers: &[&Buffer], p: u32, groups: u32) {
        self.bind(cmd, pipeline, &buffers.iter().map(|buffer| buffer.whole()).collect::<Vec<_>>(), p);
        unsafe { self.cmd_dispatch(cmd, groups, 1, 1) };
    }

    /// Orders everything.
    pub fn barrier(&self, cmd: vk::CommandBuffer) {
        let (all, access) = (PipelineStageFlags::ALL_COMMANDS, AccessFlags::MEMORY_READ | AccessFlags::MEMORY_WRITE);
        let barrier = vk::MemoryBarrier::default().src_access_mask(access).dst_access_mask(access);
        unsafe { self.cmd_pipeline_barrier(cmd, all, all, Default::default(), &[barrier], &[], &[]) };
    }

    pub fn try_record(
        &self,
        pool: vk::CommandPool,
        level: vk::CommandBufferLevel,
        commands: impl FnOnce(vk::CommandBuffer),
    ) -> VkResult<vk::CommandBuffer> {
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).level(level).command_buffer_count(1);
        let inheritance = vk::CommandBufferInheritanceInfo::default();
        let begin = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE);
        unsafe {
            let cmd = self.allocate_command_buffers(&info)?[0];
            self.begin_command_buffer(cmd, &begin.inheritance_info(&inheritance))?;
            commands(cmd);
            self.end_command_buffer(cmd).map(|()| cmd)
        }
    }

    pub fn record(&self, commands: impl FnOnce(vk::CommandBuffer)) -> vk::CommandBuffer {
        self.try_record(self.pool, vk::CommandBufferLevel::PRIMARY, commands).unwrap()
    }

    pub fn timeline(&self, value: u64) -> vk::Semaphore {
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        kind.initial_value = value;
        unsafe { self.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut kind), None) }.unwrap()
    }

    /// Returns the batch's fence.
    pub fn submit(
        &self,
        queue: usize,
        waits: &[(vk::Semaphore, u64)],
        cmd: vk::CommandBuffer,
        signals: &[(vk::Semaphore, u64)],
    ) -> vk::Fence {
        let goal = |&(semaphore, value): &(_, _)| {
            let stage_mask = vk::PipelineStageFlags2::ALL_COMMANDS;
            vk::SemaphoreSubmitInfo { semaphore, value, stage_mask, ..Default::default() }
        };
        let [waits, signals] = [waits, signals].map(|goals| goals.iter().map(goal).collect::<Vec<_>>());
        let commands = [vk::CommandBufferSubmitInfo::default().command_buffer(cmd)];
        let info = vk::SubmitInfo2::default().wait_semaphore_infos(&waits).signal_semaphore_infos(&signals);
        unsafe {
            let fence = self.create_fence(&Default::default(), None).unwrap();
            self.queue_submit2(self.queues[queue], &[info.command_buffer_infos(&commands)], fence).unwrap();
            fence
        }
    }

    pub fn wait(&self, fence: vk::Fence, timeout: u64) -> VkResult<()> {
        unsafe { self.wait_for_fences(&[fence], true, timeout) }
    }

    pub fn run(&self, commands: impl FnOnce(vk::CommandBuffer)) {
        let fence = self.submit(0, &[], self.record(commands), &[]);
        self.wait(fence, FOREVER).unwrap();
        unsafe { self.destroy_fence(fence, None) };
    }
}
