//! `VkDevice`.

use std::sync::{Arc, OnceLock};

use ash::vk;
use lanecraft_cpu::Engine;

use crate::commands::Executor;
use crate::error::{Error, Result, tell};
use crate::ffi::{LoaderData, Valid};
use crate::memory::Addresses;
use crate::physical::extensions::{self, Extension};
use crate::physical::{PhysicalDevice, features, queue_family};
use crate::queue::{Queue, Scheduler};
use crate::tools::journal::Event;

#[repr(C)]
pub struct Device {
    loader: LoaderData,
    pub physical: Arc<PhysicalDevice>,
    pub extensions: Vec<&'static Extension>,
    pub engine: Engine,
    pub addresses: Arc<Addresses>,
    pub scheduler: Arc<Scheduler>,
    pub queues: Vec<Arc<Queue>>,
}

impl Device {
    pub fn new(physical: Arc<PhysicalDevice>, info: &Valid<vk::DeviceCreateInfo<'_>>) -> Result<Self> {
        let extensions = extensions::enable(extensions::DEVICE, &info.extensions())?;
        features::check(info)?;
        let count = info.queues().first().map_or(0, |family| family.queue_count);
        if info.queues().iter().any(|family| family.queue_family_index != 0) || count > queue_family().queue_count {
            let cause = format!("there is one family, of {} queues", queue_family().queue_count);
            return Err(Error::new(vk::Result::ERROR_INITIALIZATION_FAILED, cause));
        }
        let (settings, addresses) = (physical.settings, Arc::<Addresses>::default());
        let scheduler = Scheduler::new((0..count).map(|_| Executor::new(settings, addresses.clone())));
        let queues = (0..count as usize).map(|index| Queue::new(&scheduler, index).into()).collect();
        let engine = if settings.check { Engine::Interpreter } else { fastest_engine() };
        Event::Opened.report(settings);
        Ok(Self { loader: LoaderData::default(), physical, extensions, engine, addresses, scheduler, queues })
    }

    pub fn queue(&self, index: u32) -> Result<&Arc<Queue>> {
        self.queues
            .get(index as usize)
            .ok_or_else(|| Error::misuse(format!("the device was made without queue {index}")))
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.scheduler.close();
    }
}

fn fastest_engine() -> Engine {
    static ENGINE: OnceLock<Engine> = OnceLock::new();
    *ENGINE.get_or_init(|| match lanecraft_cpu::jit_info() {
        Ok(_) => Engine::Jit,
        Err(reason) => {
            tell(format!("running on the interpreter, which is slow: {reason}"));
            Engine::Interpreter
        }
    })
}
