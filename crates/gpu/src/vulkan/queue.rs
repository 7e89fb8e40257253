//! Records commands, submits them and times them.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ash::vk;

use super::descriptor::Infos;
use super::{Compiled, Descriptor, Image, Span};
use crate::Error;

/// One step of a submission. No span in it is empty.
#[derive(Clone)]
pub(crate) enum Command {
    Dispatch {
        pipeline: Arc<Compiled>,
        /// For each of the pipeline's slots, its descriptors.
        descriptors: Vec<Vec<Descriptor>>,
        push_constants: Vec<u8>,
        groups: [u32; 3],
    },
    Copy {
        from: Span,
        to: Span,
    },
    Fill(Span, u32),
    LoadImage(Arc<Image>),
    StoreImage(Arc<Image>),
}

impl Command {
    /// Whether later commands need a barrier after it.
    fn writes(&self) -> bool {
        !matches!(self, Self::Dispatch { groups: [0, 0, 0], .. })
    }
}

/// A queue, and what one submission at a time needs. Its methods take the device that it was created on.
#[derive(Default)]
pub(super) struct Queue {
    queue: vk::Queue,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
    timestamps: vk::QueryPool,
    /// Zero if the queue has no clock.
    timestamp_bits: u32,
    nanoseconds_per_tick: f64,
    descriptors: vk::DescriptorPool,
    /// The pool holds this many sets, and as many descriptors of each type.
    descriptor_capacity: u32,
}

impl Queue {
    pub(super) fn create(
        &mut self,
        device: &ash::Device,
        family: u32,
        timestamp_bits: u32,
        nanoseconds_per_tick: f64,
    ) -> Result<(), Error> {
        (self.timestamp_bits, self.nanoseconds_per_tick) = (timestamp_bits, nanoseconds_per_tick);
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        let queries = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
        // SAFETY: the device was opened with one queue of this family.
        unsafe {
            self.queue = device.get_device_queue(family, 0);
            self.pool = device.create_command_pool(&pool, None).map_err(Error::of("vkCreateCommandPool"))?;
            let buffers = vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(1);
            self.commands =
                device.allocate_command_buffers(&buffers).map_err(Error::of("vkAllocateCommandBuffers"))?[0];
            self.fence = device.create_fence(&Default::default(), None).map_err(Error::of("vkCreateFence"))?;
            self.timestamps = device.create_query_pool(&queries, None).map_err(Error::of("vkCreateQueryPool"))?;
        }
        Ok(())
    }

    /// Replaces the last submission, which has ended, with `commands`. The clock runs for the `timed` ones.
    pub(super) fn record(
        &mut self,
        device: &ash::Device,
        commands: &[Command],
        timed: Range<usize>,
    ) -> Result<(), Error> {
        let begin = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the command buffer is not pending, and `&mut self` keeps other threads from its pool.
        unsafe {
            device.reset_command_pool(self.pool, Default::default()).map_err(Error::of("vkResetCommandPool"))?;
            device.begin_command_buffer(self.commands, &begin).map_err(Error::of("vkBeginCommandBuffer"))?;
            device.cmd_reset_query_pool(self.commands, self.timestamps, 0, 2);
        }
        self.reserve_descriptors(device, commands)?;
        for command in &commands[..timed.start] {
            self.command(device, command)?;
            if command.writes() {
                self.barrier(device, false);
            }
        }
        self.timestamp(device, 0);
        for (index, command) in commands[timed.clone()].iter().enumerate() {
            if index > 0 {
                self.barrier(device, false);
            }
            self.command(device, command)?;
        }
        self.timestamp(device, 1);
        for command in &commands[timed.end..] {
            self.barrier(device, false);
            self.command(device, command)?;
        }
        self.barrier(device, true);
        // SAFETY: the command buffer is recording.
        unsafe { device.end_command_buffer(self.commands) }.map_err(Error::of("vkEndCommandBuffer"))
    }

    /// Submits what was recorded and waits for it. After an error it may still be running.
    pub(super) fn run(&mut self, device: &ash::Device, timeout: Option<Duration>) -> Result<Duration, Error> {
        let nanoseconds = timeout.and_then(|timeout| timeout.as_nanos().try_into().ok());
        // Some drivers add the timeout to the present time without minding overflow; all know `u64::MAX`.
        let nanoseconds = nanoseconds.filter(|&it: &u64| it < 1 << 62).unwrap_or(u64::MAX);
        let buffers = [self.commands];
        let submission = [vk::SubmitInfo::default().command_buffers(&buffers)];
        let start = Instant::now();
        // SAFETY: the caller keeps the commands' objects alive until this returns, and for good if it fails.
        unsafe {
            device.reset_fences(&[self.fence]).map_err(Error::of("vkResetFences"))?;
            device.queue_submit(self.queue, &submission, self.fence).map_err(Error::of("vkQueueSubmit"))?;
            device.wait_for_fences(&[self.fence], true, nanoseconds).map_err(|code| match code {
                vk::Result::TIMEOUT => Error::Timeout(timeout.unwrap_or_default()),
                _ => Error::of("vkWaitForFences")(code),
            })?;
        }
        if self.timestamp_bits == 0 {
            return Ok(start.elapsed());
        }
        let mut ticks = [0u64; 2];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: the submission wrote both queries.
        unsafe { device.get_query_pool_results(self.timestamps, 0, &mut ticks, flags) }
            .map_err(Error::of("vkGetQueryPoolResults"))?;
        let elapsed = ticks[1].wrapping_sub(ticks[0]) & (u64::MAX >> (64 - self.timestamp_bits));
        Ok(Duration::from_nanos((elapsed as f64 * self.nanoseconds_per_tick) as u64))
    }

    /// # Safety
    ///
    /// No submission is running, and the queue is not used again.
    pub(super) unsafe fn destroy(&mut self, device: &ash::Device) {
        // SAFETY: the caller's promise. Null handles are ignored.
        unsafe {
            device.destroy_command_pool(self.pool, None);
            device.destroy_descriptor_pool(self.descriptors, None);
            device.destroy_query_pool(self.timestamps, None);
            device.destroy_fence(self.fence, None);
        }
    }

    /// Empties the descriptor pool, and grows it if `commands` need more.
    fn reserve_descriptors(&mut self, device: &ash::Device, commands: &[Command]) -> Result<(), Error> {
        let need = |command: &Command| match command {
            Command::Dispatch { pipeline, .. } => {
                pipeline.slots.iter().map(|slot| slot.count).sum::<u32>().max(pipeline.set_layouts.len() as u32)
            }
            _ => 0,
        };
        let needed: u32 = commands.iter().map(need).sum();
        if needed == 0 {
            return Ok(());
        }
        if needed <= self.descriptor_capacity {
            // SAFETY: the submission that used its sets has ended.
            let reset = unsafe { device.reset_descriptor_pool(self.descriptors, Default::default()) };
            return reset.map_err(Error::of("vkResetDescriptorPool"));
        }
        let capacity = needed.next_power_of_two().max(64);
        // The types are numbered from the sampler to the storage buffer.
        let types = (0..=vk::DescriptorType::STORAGE_BUFFER.as_raw()).map(vk::DescriptorType::from_raw);
        let sizes: Vec<_> = types.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: capacity }).collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(capacity).pool_sizes(&sizes);
        // SAFETY: the submission that used the old pool's sets has ended.
        unsafe {
            let pool = device.create_descriptor_pool(&info, None).map_err(Error::of("vkCreateDescriptorPool"))?;
            device.destroy_descriptor_pool(std::mem::replace(&mut self.descriptors, pool), None);
        }
        self.descriptor_capacity = capacity;
        Ok(())
    }

    fn timestamp(&self, device: &ash::Device, query: u32) {
        if self.timestamp_bits > 0 {
            let stage = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
            // SAFETY: the command buffer is recording, and has reset the query.
            unsafe { device.cmd_write_timestamp(self.commands, stage, self.timestamps, query) };
        }
    }

    /// Makes all writes so far visible to later commands, those of later submissions included.
    fn barrier(&self, device: &ash::Device, also_to_host: bool) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stages};
        let stages = Stages::COMPUTE_SHADER | Stages::TRANSFER;
        let writes = Access::SHADER_WRITE | Access::TRANSFER_WRITE;
        let (mut later_stages, mut later) =
            (stages, writes | Access::SHADER_READ | Access::UNIFORM_READ | Access::TRANSFER_READ);
        if also_to_host {
            later_stages |= Stages::HOST;
            later |= Access::HOST_READ | Access::HOST_WRITE;
        }
        let barriers = [vk::MemoryBarrier::default().src_access_mask(writes).dst_access_mask(later)];
        // SAFETY: the command buffer is recording.
        unsafe {
            device.cmd_pipeline_barrier(self.commands, stages, later_stages, Default::default(), &barriers, &[], &[])
        };
    }

    fn command(&self, device: &ash::Device, command: &Command) -> Result<(), Error> {
        match command {
            Command::Dispatch { pipeline, descriptors, push_constants, groups: [x, y, z] } => {
                self.bind_descriptors(device, pipeline, descriptors)?;
                // SAFETY: the push constants and the group counts were checked against the pipeline and the limits.
                unsafe {
                    device.cmd_bind_pipeline(self.commands, vk::PipelineBindPoint::COMPUTE, pipeline.pipeline);
                    if !push_constants.is_empty() {
                        let stage = vk::ShaderStageFlags::COMPUTE;
                        device.cmd_push_constants(self.commands, pipeline.layout, stage, 0, push_constants);
                    }
                    device.cmd_dispatch(self.commands, *x, *y, *z);
                }
            }
            Command::Copy { from, to } => {
                let region = vk::BufferCopy { src_offset: from.offset, dst_offset: to.offset, size: from.length };
                // SAFETY: the spans are of one length, lie within their buffers and do not overlap.
                unsafe { device.cmd_copy_buffer(self.commands, from.memory.buffer, to.memory.buffer, &[region]) };
            }
            // SAFETY: the span lies within its buffer, on multiples of four.
            Command::Fill(span, word) => unsafe {
                device.cmd_fill_buffer(self.commands, span.memory.buffer, span.offset, span.length, *word);
            },
            Command::LoadImage(image) => image.load(self.commands),
            Command::StoreImage(image) => image.store(self.commands),
        }
        Ok(())
    }

    fn bind_descriptors(
        &self,
        device: &ash::Device,
        pipeline: &Compiled,
        descriptors: &[Vec<Descriptor>],
    ) -> Result<(), Error> {
        if pipeline.set_layouts.is_empty() {
            return Ok(());
        }
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(self.descriptors)
            .set_layouts(&pipeline.set_layouts);
        // SAFETY: the pool and the layouts are alive.
        let sets = unsafe { device.allocate_descriptor_sets(&info) }.map_err(Error::of("vkAllocateDescriptorSets"))?;
        let infos: Vec<_> = descriptors.iter().map(|descriptors| Infos::of(descriptors)).collect();
        let writes = pipeline.slots.iter().zip(&infos).map(|(slot, infos)| {
            infos.write().dst_set(sets[slot.set as usize]).dst_binding(slot.binding).descriptor_type(slot.ty)
        });
        // SAFETY: each slot has its count of descriptors, whose ranges were checked against the limits.
        unsafe {
            device.update_descriptor_sets(&writes.collect::<Vec<_>>(), &[]);
            device.cmd_bind_descriptor_sets(
                self.commands,
                vk::PipelineBindPoint::COMPUTE,
                pipeline.layout,
                0,
                &sets,
                &[],
            );
        }
        Ok(())
    }
}
