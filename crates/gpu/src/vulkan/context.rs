//! A logical device, with its queue and its allocator.

use std::collections::BTreeSet;
use std::ffi::CString;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use ash::vk;
use gpu_allocator::AllocationSizes;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};

use super::features::Features;
use super::instance::{Adapter, Instance};
use super::queue::{Command, Queue};
use super::{CREATION, lock};
use crate::{DeviceInfo, Error, requirements};

pub(crate) struct Context {
    pub(crate) info: DeviceInfo,
    pub(super) device: ash::Device,
    /// `None` only while the context is made or dropped.
    pub(super) allocator: Option<Mutex<Allocator>>,
    /// Held from the start of a submission to its end, so whoever holds it knows that the device is idle.
    queue: Mutex<Queue>,
    /// Why the device takes no more work.
    failure: OnceLock<Error>,
    pub(super) instance: Option<Instance>,
    pub(super) physical: vk::PhysicalDevice,
}

impl Context {
    pub(crate) fn new(instance: Instance, adapter: Adapter) -> Result<Self, Error> {
        let Adapter { info, raw, mut features, nanoseconds_per_tick } = adapter;
        if info.version < (1, 2, 0) {
            return Err(info.lacks("Vulkan 1.2"));
        }
        // SAFETY: the instance listed the device.
        let families = unsafe { instance.raw.get_physical_device_queue_family_properties(raw) };
        let compute = (0..).zip(families).find(|(_, family)| family.queue_flags.contains(vk::QueueFlags::COMPUTE));
        let (family_index, family) = compute.ok_or_else(|| info.lacks("a compute queue"))?;

        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family_index).queue_priorities(&[1.0])];
        let extensions = extensions(&info);
        let extensions: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let mut chain = features.chain();
        let create = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut chain);
        let created = {
            let _alone = lock(&CREATION);
            // SAFETY: the device offers these features and extensions, and all that `create` points to is alive.
            unsafe { instance.raw.create_device(raw, &create, None) }
        };
        let device = created.map_err(Error::of("vkCreateDevice"))?;

        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.raw.clone(),
            device: device.clone(),
            physical_device: raw,
            debug_settings: Default::default(),
            buffer_device_address: info.has_feature("bufferDeviceAddress"),
            allocation_sizes: AllocationSizes::new(32 << 20, 32 << 20).with_max_device_memblock_size(256 << 20),
        });
        // From here on, an early return destroys what has been made.
        let mut context = Self {
            info,
            device,
            allocator: None,
            queue: Mutex::default(),
            failure: OnceLock::new(),
            instance: Some(instance),
            physical: raw,
        };
        let refused =
            |error: gpu_allocator::AllocationError| Error::Driver { call: "its allocator", code: error.to_string() };
        context.allocator = Some(Mutex::new(allocator.map_err(refused)?));
        lock(&context.queue).create(
            &context.device,
            family_index,
            family.timestamp_valid_bits,
            nanoseconds_per_tick,
        )?;
        Ok(context)
    }

    pub(crate) fn usable(&self) -> Result<(), Error> {
        self.failure.get().map_or(Ok(()), |error| Err(error.clone()))
    }

    /// Whether a submission may still be running. Destroying anything then would pull memory from under it, and
    /// destroying the device would wait for it, so everything is left for the end of the process.
    pub(super) fn is_stuck(&self) -> bool {
        matches!(self.failure.get(), Some(Error::Stuck))
    }

    /// Waits until the device is idle, and keeps it so while the guard lives.
    pub(super) fn idle(&self) -> Result<MutexGuard<'_, Queue>, Error> {
        let queue = lock(&self.queue);
        self.usable().map(|()| queue)
    }

    /// Runs commands whose objects all belong to this context, and returns how long they took.
    pub(crate) fn submit(&self, commands: &[Command], timeout: Option<Duration>) -> Result<Duration, Error> {
        self.submit_timing(0..commands.len(), commands, timeout)
    }

    /// The same, but the clock runs only for the `timed` commands.
    pub(crate) fn submit_timing(
        &self,
        timed: Range<usize>,
        commands: &[Command],
        timeout: Option<Duration>,
    ) -> Result<Duration, Error> {
        let mut queue = self.idle()?;
        queue.record(&self.device, commands, timed)?;
        queue.run(&self.device, timeout).inspect_err(|error| {
            self.failure.get_or_init(|| if matches!(error, Error::Lost) { Error::Lost } else { Error::Stuck });
        })
    }
}

/// The extensions to turn on.
fn extensions(info: &DeviceInfo) -> Vec<CString> {
    let for_shaders = requirements::EXTENSIONS.iter().map(|&(_, vulkan, _)| vulkan);
    // A device that offers the portability subset must be opened with it.
    let wanted: BTreeSet<_> = for_shaders.chain(Features::extensions()).chain(["VK_KHR_portability_subset"]).collect();
    wanted.into_iter().filter(|name| info.has_extension(name)).filter_map(|name| CString::new(name).ok()).collect()
}

impl Drop for Context {
    fn drop(&mut self) {
        let (allocator, instance) = (self.allocator.take(), self.instance.take());
        if self.is_stuck() {
            std::mem::forget((allocator, instance));
            return;
        }
        drop(allocator);
        let alone = lock(&CREATION);
        // SAFETY: nothing is running, and every object of the device kept this context alive until its own end.
        unsafe {
            lock(&self.queue).destroy(&self.device);
            self.device.destroy_device(None);
        }
        drop(alone);
        drop(instance);
    }
}
