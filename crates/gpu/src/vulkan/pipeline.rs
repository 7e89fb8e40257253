//! A `VkPipeline` with its layout.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::Arc;

use ash::vk;

use super::Context;
use crate::Error;

/// A shader stage that meets the device's requirements.
pub(crate) struct Stage {
    pub(crate) words: Vec<u32>,
    pub(crate) entry: CString,
    /// The bytes of each specialization constant, by id.
    pub(crate) constants: BTreeMap<u32, Vec<u8>>,
    pub(crate) flags: vk::PipelineShaderStageCreateFlags,
    pub(crate) required_subgroup_size: Option<u32>,
}

/// One binding of a layout.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Slot {
    pub(crate) set: u32,
    pub(crate) binding: u32,
    pub(crate) ty: vk::DescriptorType,
    pub(crate) count: u32,
}

pub(crate) struct Compiled {
    context: Arc<Context>,
    pub(super) slots: Vec<Slot>,
    pub(super) set_layouts: Vec<vk::DescriptorSetLayout>,
    pub(super) layout: vk::PipelineLayout,
    pub(super) pipeline: vk::Pipeline,
}

impl Compiled {
    /// `slots` are within the device's limits, and cover the resources of the stage.
    pub(crate) fn new(context: &Arc<Context>, stage: &Stage, slots: Vec<Slot>) -> Result<Self, Error> {
        context.usable()?;
        let mut compiled = Self {
            context: context.clone(),
            slots,
            set_layouts: Vec::new(),
            layout: vk::PipelineLayout::null(),
            pipeline: vk::Pipeline::null(),
        };
        compiled.create_layout()?;
        compiled.create_pipeline(stage)?;
        Ok(compiled)
    }

    fn create_layout(&mut self) -> Result<(), Error> {
        let device = &self.context.device;
        for set in 0..self.slots.iter().map(|slot| slot.set + 1).max().unwrap_or(0) {
            let binding = |slot: &Slot| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(slot.binding)
                    .descriptor_type(slot.ty)
                    .descriptor_count(slot.count)
                    .stage_flags(vk::ShaderStageFlags::COMPUTE)
            };
            let bindings: Vec<_> = self.slots.iter().filter(|slot| slot.set == set).map(binding).collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: an interface lists each binding once.
            let created = unsafe { device.create_descriptor_set_layout(&info, None) };
            self.set_layouts.push(created.map_err(Error::of("vkCreateDescriptorSetLayout"))?);
        }
        // The whole range covers any block, also one that is declared and not used.
        let size = self.context.info.limits.push_constant_bytes / 4 * 4;
        let ranges = [vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::COMPUTE, offset: 0, size }];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&self.set_layouts).push_constant_ranges(&ranges);
        // SAFETY: the set layouts are alive, and within the device's limits.
        self.layout =
            unsafe { device.create_pipeline_layout(&info, None) }.map_err(Error::of("vkCreatePipelineLayout"))?;
        Ok(())
    }

    fn create_pipeline(&mut self, stage: &Stage) -> Result<(), Error> {
        let device = &self.context.device;
        let (mut entries, mut data) = (Vec::new(), Vec::new());
        for (&constant_id, bytes) in &stage.constants {
            entries.push(vk::SpecializationMapEntry { constant_id, offset: data.len() as u32, size: bytes.len() });
            data.extend(bytes);
            data.resize(data.len().next_multiple_of(8), 0);
        }
        let specialization = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        // SAFETY: the words were read as SPIR-V, and ask for nothing that the device lacks. That they are also valid
        // is the caller's concern, as in any Vulkan program.
        let created =
            unsafe { device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&stage.words), None) };
        let module = created.map_err(Error::of("vkCreateShaderModule"))?;
        let mut stage_info = vk::PipelineShaderStageCreateInfo::default()
            .flags(stage.flags)
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(&stage.entry)
            .specialization_info(&specialization);
        let mut size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        if let Some(required) = stage.required_subgroup_size {
            size.required_subgroup_size = required;
            stage_info = stage_info.push_next(&mut size);
        }
        let info = vk::ComputePipelineCreateInfo::default().stage(stage_info).layout(self.layout);
        // SAFETY: all that `info` points to is alive, and a pipeline does not need its module once it is made.
        let created = unsafe {
            let created = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            device.destroy_shader_module(module, None);
            created
        };
        self.pipeline = created.map_err(|(_, code)| Error::of("vkCreateComputePipelines")(code))?[0];
        Ok(())
    }
}

impl Drop for Compiled {
    fn drop(&mut self) {
        if self.context.is_stuck() {
            return;
        }
        let device = &self.context.device;
        // SAFETY: a command keeps its pipeline alive until its submission has ended. Null handles are ignored.
        unsafe {
            device.destroy_pipeline(self.pipeline, None);
            device.destroy_pipeline_layout(self.layout, None);
            for &layout in &self.set_layouts {
                device.destroy_descriptor_set_layout(layout, None);
            }
        }
    }
}
