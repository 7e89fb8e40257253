//! `VkDescriptorPool`. It limits only the number of sets, since their descriptors come from the heap.

use std::sync::Arc;

use ash::vk;

use super::DescriptorSet;
use crate::error::Result;
use crate::ffi::Valid;
use crate::pool::Pool;

pub struct DescriptorPool {
    pub sets: Pool<DescriptorSet>,
    max_sets: usize,
}

impl DescriptorPool {
    pub fn new(max_sets: u32) -> Self {
        Self { sets: Pool::default(), max_sets: max_sets as usize }
    }

    pub fn allocate(info: &Valid<vk::DescriptorSetAllocateInfo<'_>>) -> Result<Vec<Arc<DescriptorSet>>> {
        let pool = info.pool().get()?;
        if pool.sets.len() + info.layouts().len() > pool.max_sets {
            return Err(vk::Result::ERROR_OUT_OF_POOL_MEMORY.into());
        }
        let counts =
            info.next::<vk::DescriptorSetVariableDescriptorCountAllocateInfo<'_>>().map_or(&[][..], |it| it.counts());
        let layouts = info.layouts().iter().enumerate();
        pool.sets
            .add(layouts.map(|(index, layout)| DescriptorSet::new(layout.get()?, *counts.get(index).unwrap_or(&0))))
    }
}
