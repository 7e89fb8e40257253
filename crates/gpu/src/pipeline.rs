//! A compute pipeline, checked against the device's limits.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::CString;
use std::sync::{Arc, Mutex};

use ash::vk;
use lanecraft_ir::image::Dimension;
use lanecraft_spirv::{Descriptors, Interface, Module, Resource, ResourceKind, Specialization};

use crate::error::within;
use crate::image_use::{Place, sampler_pairs};
use crate::vulkan::{Compiled, Context, Slot, Stage, lock};
use crate::{DeviceInfo, Error, quirks, requirements, subgroups};

/// How a pipeline forms subgroups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PipelineOptions {
    /// One of [`DeviceInfo::subgroup_sizes`]; [`DeviceInfo::subgroup_size`] if `None`.
    pub subgroup_size: Option<u32>,
    /// Whether every lane of every subgroup must hold an invocation.
    pub full_subgroups: bool,
    /// Whether the driver may depart from [`DeviceInfo::subgroup_size`], where no size is asked for.
    pub varying_subgroup_size: bool,
}

/// An entry point, compiled for one device.
pub struct Pipeline {
    pub(crate) context: Arc<Context>,
    interface: Interface,
    subgroup_size: u32,
    stage: Stage,
    /// Each separate sampler, with an image that it samples.
    pub(crate) sampler_pairs: BTreeSet<(Place, Place)>,
    /// A layout fixes the length of each unbounded array of descriptors, and only a dispatch knows those.
    by_layout: Mutex<HashMap<Vec<Slot>, Arc<Compiled>>>,
}

impl Pipeline {
    pub(crate) fn new(
        context: &Arc<Context>,
        module: &Module,
        interface: &Interface,
        constants: &Specialization,
        options: &PipelineOptions,
    ) -> Result<Self, Error> {
        let info = &context.info;
        requirements::check(info, module, interface)?;
        quirks::check(info, module)?;
        check_limits(info, interface)?;
        let (flags, required_subgroup_size) = subgroups::control(info, module, interface, options)?;
        let stage = Stage {
            words: module.words().to_vec(),
            entry: CString::new(interface.entry.as_str()).unwrap_or_default(),
            constants: constant_bytes(module, constants),
            flags,
            required_subgroup_size,
        };
        let has_samplers = interface.resources.iter().any(|resource| resource.kind.has_sampler());
        let pipeline = Self {
            context: context.clone(),
            interface: interface.clone(),
            subgroup_size: options.subgroup_size.unwrap_or(info.subgroup_size),
            stage,
            sampler_pairs: if has_samplers { sampler_pairs(module) } else { BTreeSet::new() },
            by_layout: Mutex::default(),
        };
        if !pipeline.resources().any(|resource| resource.used && resource.descriptors == Descriptors::Unbounded) {
            pipeline.compiled(pipeline.resources().map(|resource| slot(resource, 1)).collect())?;
        }
        Ok(pipeline)
    }

    /// The interface that it was made with.
    pub fn interface(&self) -> &Interface {
        &self.interface
    }

    /// The subgroup size that it asked for, or else the device's own.
    pub fn subgroup_size(&self) -> u32 {
        self.subgroup_size
    }

    /// The bindings of its layout. Unused ones are among them, since from SPIR-V 1.4 on an entry point may list
    /// them in its interface, which Vulkan counts as a use.
    pub(crate) fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.interface.resources.iter().filter(|resource| resource.kind != ResourceKind::Opaque)
    }

    pub(crate) fn compiled(&self, slots: Vec<Slot>) -> Result<Arc<Compiled>, Error> {
        let mut by_layout = lock(&self.by_layout);
        if let Some(compiled) = by_layout.get(&slots) {
            return Ok(compiled.clone());
        }
        check_layout(&self.context.info, &slots)?;
        let compiled = Arc::new(Compiled::new(&self.context, &self.stage, slots.clone())?);
        by_layout.insert(slots, compiled.clone());
        Ok(compiled)
    }
}

impl std::fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pipeline").field("entry", &self.interface.entry).finish_non_exhaustive()
    }
}

/// The place of `resource` in a layout, with `unbounded` descriptors if the shader does not say how many.
pub(crate) fn slot(resource: &Resource, unbounded: u32) -> Slot {
    let count = match resource.descriptors {
        Descriptors::Single => 1,
        Descriptors::Array(length) => length,
        Descriptors::Unbounded => unbounded,
    };
    use vk::DescriptorType as Type;
    let ty = match resource.kind {
        ResourceKind::UniformBuffer => Type::UNIFORM_BUFFER,
        ResourceKind::StorageBuffer | ResourceKind::Opaque => Type::STORAGE_BUFFER,
        ResourceKind::StorageImage(ty) if ty.dimension == Dimension::Buffer => Type::STORAGE_TEXEL_BUFFER,
        ResourceKind::SampledImage(ty) if ty.dimension == Dimension::Buffer => Type::UNIFORM_TEXEL_BUFFER,
        ResourceKind::StorageImage(_) => Type::STORAGE_IMAGE,
        ResourceKind::SampledImage(_) => Type::SAMPLED_IMAGE,
        ResourceKind::CombinedImage(_) => Type::COMBINED_IMAGE_SAMPLER,
        ResourceKind::Sampler => Type::SAMPLER,
    };
    Slot { set: resource.set, binding: resource.binding, ty, count }
}

fn constant_bytes(module: &Module, constants: &Specialization) -> BTreeMap<u32, Vec<u8>> {
    let bytes = |bits: u64, size| match size {
        1 => vec![bits as u8],
        2 => (bits as u16).to_ne_bytes().to_vec(),
        4 => (bits as u32).to_ne_bytes().to_vec(),
        _ => bits.to_ne_bytes().to_vec(),
    };
    let declared = module.spec_constants().iter();
    declared.filter_map(|it| Some((it.id, bytes(*constants.get(&it.id)?, it.scalar.size())))).collect()
}

pub(crate) fn invocations(interface: &Interface) -> u64 {
    interface.workgroup_size.iter().fold(1, |product, &size| product.saturating_mul(size.into()))
}

fn check_limits(info: &DeviceInfo, interface: &Interface) -> Result<(), Error> {
    let limits = &info.limits;
    for ((axis, size), limit) in "xyz".chars().zip(interface.workgroup_size).zip(limits.workgroup_size) {
        within(&format!("the workgroup's size along {axis}"), size.into(), limit, "maxComputeWorkGroupSize")?;
    }
    let total = invocations(interface);
    within("the workgroup's size", total, limits.workgroup_invocations, "maxComputeWorkGroupInvocations")?;
    let shared = interface.shared_bytes;
    within("the size of shared memory in bytes", shared, limits.shared_bytes, "maxComputeSharedMemorySize")?;
    if let Some(block) = &interface.push_constants {
        let limit = limits.push_constant_bytes;
        within("the size of the push constants in bytes", block.size(), limit, "maxPushConstantsSize")?;
    }
    for resource in interface.resources.iter().filter(|resource| resource.used) {
        let Resource { set, binding, .. } = *resource;
        match resource.kind {
            ResourceKind::UniformBuffer => {
                let size = resource.blocks.iter().map(|block| block.size()).max().unwrap_or(0);
                let what = format!("the size of uniform block {set}:{binding} in bytes");
                within(&what, size, limits.uniform_range, "maxUniformBufferRange")?;
            }
            ResourceKind::Opaque => return Err(Error::OpaqueResource { set, binding }),
            _ => {}
        }
    }
    Ok(())
}

fn check_layout(info: &DeviceInfo, slots: &[Slot]) -> Result<(), Error> {
    let limits = &info.limits;
    let sets = slots.iter().map(|slot| u64::from(slot.set) + 1).max().unwrap_or(0);
    within("the number of descriptor sets", sets, limits.sets, "maxBoundDescriptorSets")?;
    use vk::DescriptorType as Type;
    let count =
        |types: &[Type]| slots.iter().filter(|it| types.contains(&it.ty)).map(|it| u64::from(it.count)).sum::<u64>();
    let (uniform, storage) = (count(&[Type::UNIFORM_BUFFER]), count(&[Type::STORAGE_BUFFER]));
    within("the number of uniform buffers", uniform, limits.uniform_buffers, "maxPerStageDescriptorUniformBuffers")?;
    within("the number of storage buffers", storage, limits.storage_buffers, "maxPerStageDescriptorStorageBuffers")?;
    let sampled = count(&[Type::SAMPLED_IMAGE, Type::COMBINED_IMAGE_SAMPLER, Type::UNIFORM_TEXEL_BUFFER]);
    within("the number of sampled images", sampled, limits.sampled_images, "maxPerStageDescriptorSampledImages")?;
    let stored = count(&[Type::STORAGE_IMAGE, Type::STORAGE_TEXEL_BUFFER]);
    within("the number of storage images", stored, limits.storage_images, "maxPerStageDescriptorStorageImages")?;
    let samplers = count(&[Type::SAMPLER, Type::COMBINED_IMAGE_SAMPLER]);
    within("the number of samplers", samplers, limits.samplers, "maxPerStageDescriptorSamplers")?;
    let all = uniform + storage + sampled + stored;
    within("the number of buffers and images", all, limits.descriptors, "maxPerStageResources")
}
