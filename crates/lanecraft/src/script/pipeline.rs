//! Makes a script's `PIPELINE` on a device.

use lanecraft_amber::{Bound, Descriptor, DescriptorKind, RequiredSize, Script};
use lanecraft_ir::image::{Dimension, ImageType, Sampler};
use lanecraft_spirv::{Descriptors, Resource, ResourceKind, Specialization};

use super::file::{ScriptFile, Stop};
use super::layout::Field;
use super::{Options, image};
use crate::{Device, Error, Pipeline, PipelineOptions, Shader};

/// A pipeline, with what the script binds to it.
pub(super) struct Prepared<'a> {
    pub pipeline: Pipeline,
    /// The bindings that its shader uses.
    pub bindings: Vec<UsedBinding<'a>>,
    /// The name of the buffer, if the shader has push constants.
    pub push_constants: Option<&'a str>,
}

pub(super) struct UsedBinding<'a> {
    pub declared: &'a lanecraft_amber::Binding,
    /// As many as the shader's array holds, or none if it holds samplers.
    pub descriptors: &'a [Descriptor],
    /// One for each descriptor that has one.
    pub samplers: Vec<Sampler>,
    /// What the shader declares, if it is an image or a texel buffer.
    pub image: Option<ImageType>,
    pub base_level: u32,
}

/// Compiles `declared`, whose shader is `shader`, and checks its bindings against that.
pub(super) fn prepare<'a>(
    file: &ScriptFile,
    script: &Script,
    declared: &'a lanecraft_amber::Pipeline,
    shader: &Shader,
    device: &Device,
    options: &Options,
) -> Result<Prepared<'a>, Stop> {
    let stop = |error| file.stop(declared.line, &error);
    let mut shader = shader.clone().with_entry(declared.entry_point.as_deref());
    if !declared.optimizations.is_empty() {
        shader = shader.optimized(&declared.optimizations).map_err(stop)?;
    }
    let subgroup_size = match declared.subgroup.required_size {
        None => options.subgroup_size,
        Some(RequiredSize::Exactly(size)) => Some(size),
        Some(RequiredSize::Min) => device.subgroup_sizes().first().copied(),
        Some(RequiredSize::Max) => device.subgroup_sizes().last().copied(),
    };
    let options = PipelineOptions {
        constants: constants(file, declared, &shader)?,
        subgroup_size,
        robust: true,
        full_subgroups: declared.subgroup.fully_populated,
        varying_subgroup_size: declared.subgroup.varying_size,
    };
    let pipeline = match device.pipeline(&shader, &options) {
        // Conformance scripts ask for full subgroups in workgroups of 119 invocations, which Vulkan forbids.
        Err(Error::Vulkan(lanecraft_gpu::Error::PartialSubgroup { .. })) => {
            device.pipeline(&shader, &PipelineOptions { full_subgroups: false, ..options })
        }
        result => result,
    };
    let pipeline = pipeline.map_err(stop)?;

    let used = pipeline.interface().resources.iter().filter(|resource| resource.used);
    let bindings = used.map(|resource| bound(file, script, declared, resource)).collect::<Result<_, _>>()?;
    let unbound =
        || file.error(declared.line, "the shader uses push constants, but no buffer is bound AS push_constant");
    let block = pipeline.interface().push_constants.as_ref();
    let push_constants = block.map(|_| declared.push_constants.as_deref().ok_or_else(unbound)).transpose()?;
    Ok(Prepared { pipeline, bindings, push_constants })
}

fn constants(file: &ScriptFile, declared: &lanecraft_amber::Pipeline, shader: &Shader) -> Result<Specialization, Stop> {
    let mut constants = Specialization::new();
    for (&id, &(scalar, value)) in &declared.constants {
        let field = Field::from(scalar);
        let error = |cause| file.error(declared.line, format!("SPECIALIZE {id} AS {scalar}: {cause}"));
        let constant = shader.module().spec_constants().iter().find(|constant| constant.id == id);
        if let Some(constant) = constant.filter(|constant| constant.scalar.size() != u32::from(field.bytes)) {
            return Err(error(format!("the shader's constant is of type {}, which has another size", constant.scalar)));
        }
        constants.insert(id, field.encode(value).map_err(|cause| error(cause.to_string()))?);
    }
    Ok(constants)
}

/// The kinds of binding that suit a resource, the usual one first.
fn suitable(kind: ResourceKind) -> &'static [DescriptorKind] {
    use DescriptorKind::*;
    match kind {
        ResourceKind::UniformBuffer => &[Uniform, UniformDynamic],
        ResourceKind::StorageBuffer | ResourceKind::Opaque => &[Storage, StorageDynamic],
        ResourceKind::StorageImage(ty) if ty.dimension == Dimension::Buffer => &[StorageTexelBuffer],
        ResourceKind::SampledImage(ty) if ty.dimension == Dimension::Buffer => &[UniformTexelBuffer],
        ResourceKind::StorageImage(_) => &[StorageImage],
        // Vulkan lets a shader use either half of a combined descriptor.
        ResourceKind::SampledImage(_) => &[SampledImage, CombinedImageSampler],
        ResourceKind::CombinedImage(_) | ResourceKind::Sampler => &[CombinedImageSampler],
    }
}

/// What the script binds to `resource`.
fn bound<'a>(
    file: &ScriptFile,
    script: &Script,
    pipeline: &'a lanecraft_amber::Pipeline,
    resource: &Resource,
) -> Result<UsedBinding<'a>, Stop> {
    let (kinds, is_sampler) = (suitable(resource.kind), resource.kind == ResourceKind::Sampler);
    let place = format!("DESCRIPTOR_SET {} BINDING {}", resource.set, resource.binding);
    let (noun, statement) = match resource.kind {
        ResourceKind::Sampler => ("a sampler", "SAMPLER name".to_owned()),
        ResourceKind::CombinedImage(_) => ("an image", format!("BUFFER name AS {} SAMPLER name", kinds[0])),
        kind if kind.image().is_some_and(|ty| ty.dimension != Dimension::Buffer) => {
            ("an image", format!("BUFFER name AS {}", kinds[0]))
        }
        _ => ("a buffer", format!("BUFFER name AS {}", kinds[0])),
    };
    let found = pipeline.bindings.iter().find(|it| (it.set, it.binding) == (resource.set, resource.binding));
    let unbound = || format!("the shader uses {noun} that is not bound: add `BIND {statement} {place}`");
    let declared = found.ok_or_else(|| file.error(pipeline.line, unbound()))?;
    let (descriptors, samplers, base_level) = match &declared.bound {
        Bound::Buffers { kind, descriptors, sampler, base_mip_level } if kinds.contains(kind) => {
            (&descriptors[..], descriptors.iter().flat_map(|_| sampler).collect(), *base_mip_level)
        }
        Bound::Samplers(names) if is_sampler => (&[][..], Vec::from_iter(names), 0),
        Bound::Buffers { kind, .. } if !is_sampler => {
            let message = format!("the shader needs {noun} bound AS {} here, not AS {kind}", kinds[0]);
            return Err(file.error(declared.line, message));
        }
        _ => return Err(file.error(declared.line, format!("the shader needs {noun} here: `BIND {statement} {place}`"))),
    };
    let given = descriptors.len().max(samplers.len());
    let count = match resource.descriptors {
        Descriptors::Single => 1,
        Descriptors::Array(length) => length as usize,
        Descriptors::Unbounded => given,
    };
    if given < count {
        let plural = noun.rsplit(' ').next().unwrap_or(noun);
        let message = format!("the shader has an array of {count} {plural}s here, but {given} are bound");
        return Err(file.error(declared.line, message));
    }
    let samplers = samplers.into_iter().take(count).filter_map(|name| script.sampler(name));
    Ok(UsedBinding {
        declared,
        descriptors: if is_sampler { &[] } else { &descriptors[..count] },
        samplers: samplers.map(image::sampler).collect::<Result<_, _>>()?,
        image: resource.kind.image(),
        base_level,
    })
}
