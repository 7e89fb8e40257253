//! Descriptor sets, with their layouts, pools and templates.

mod layout;
mod pool;
mod set;

use ash::vk;
pub use layout::{Kind, SetLayout};
pub use pool::DescriptorPool;
pub use set::{Contents, DescriptorSet, ImageSlot, Regions, Write, copy};

use crate::error::{Result, try_collect};
use crate::ffi::Valid;

/// `VkDescriptorUpdateTemplate`.
pub struct Template {
    pub entries: Vec<vk::DescriptorUpdateTemplateEntry>,
    /// Of use only for pushing.
    pub bind_point: vk::PipelineBindPoint,
}

impl Template {
    pub fn new(info: &Valid<vk::DescriptorUpdateTemplateCreateInfo<'_>>) -> Result<Self> {
        Ok(Self { entries: try_collect(info.entries().iter().copied())?, bind_point: info.pipeline_bind_point })
    }
}
