//! One `VkSubmitInfo`, of either version.

use ash::vk;

use super::Goal;
use crate::commands::Commands;
use crate::error::Result;
use crate::ffi::Valid;

#[derive(Default)]
pub struct Batch {
    pub(super) waits: Vec<Goal>,
    pub(super) commands: Vec<Commands>,
    pub(super) signals: Vec<Goal>,
    /// Whether the host waited for something between the batch before and this one.
    pub(super) follows_host_wait: bool,
}

impl Batch {
    pub fn new(info: &Valid<vk::SubmitInfo<'_>>) -> Result<Self> {
        let goals = |semaphores: &[Valid<vk::Semaphore>], values: &[u64]| {
            let values = values.iter().chain(std::iter::repeat(&0));
            semaphores.iter().zip(values).map(|(it, &value)| Ok(Goal::new(it.get()?, value))).collect::<Result<_>>()
        };
        let timeline = info.next::<vk::TimelineSemaphoreSubmitInfo<'_>>();
        Ok(Self {
            waits: goals(info.waits(), timeline.map_or(&[], |it| it.waits()))?,
            commands: info.command_buffers().iter().map(|it| it.get()?.commands()).collect::<Result<_>>()?,
            signals: goals(info.signals(), timeline.map_or(&[], |it| it.signals()))?,
            follows_host_wait: false,
        })
    }

    pub fn new2(info: &Valid<vk::SubmitInfo2<'_>>) -> Result<Self> {
        let goals = |semaphores: &[Valid<vk::SemaphoreSubmitInfo<'_>>]| {
            semaphores.iter().map(|it| Ok(Goal::new(it.semaphore().get()?, it.value))).collect::<Result<_>>()
        };
        let commands = info.command_buffers().iter().map(|it| it.command_buffer().get()?.commands());
        Ok(Self {
            waits: goals(info.waits())?,
            commands: commands.collect::<Result<_>>()?,
            signals: goals(info.signals())?,
            follows_host_wait: false,
        })
    }
}
