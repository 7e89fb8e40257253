//! Makes a script's `PIPELINE` on a device.

use lanecraft_amber::{Bound, Descriptor, DescriptorKind, RequiredSize};
use lanecraft_spirv::{Descriptors, Resource, ResourceKind, Specialization};

use super::Options;
use super::file::{ScriptFile, Stop};
use super::layout::Field;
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
    /// As many as the shader's array holds.
    pub descriptors: &'a [Descriptor],
}

/// Compiles `declared`, whose shader is `shader`, and checks its bindings against that.
pub(super) fn prepare<'a>(
    file: &ScriptFile,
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
    let bindings = used.map(|resource| bound(file, declared, resource)).collect::<Result<_, _>>()?;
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

/// What the script binds to `resource`.
fn bound<'a>(
    file: &ScriptFile,
    pipeline: &'a lanecraft_amber::Pipeline,
    resource: &Resource,
) -> Result<UsedBinding<'a>, Stop> {
    let place = format!("DESCRIPTOR_SET {} BINDING {}", resource.set, resource.binding);
    let (needed, dynamic) = match resource.kind {
        ResourceKind::UniformBuffer => (DescriptorKind::Uniform, DescriptorKind::UniformDynamic),
        _ => (DescriptorKind::Storage, DescriptorKind::StorageDynamic),
    };
    let found = pipeline.bindings.iter().find(|it| (it.set, it.binding) == (resource.set, resource.binding));
    let Some(declared @ lanecraft_amber::Binding { line, bound: Bound::Buffers { kind, descriptors, .. }, .. }) = found
    else {
        let message = format!("the shader uses a buffer that is not bound: add `BIND BUFFER name AS {needed} {place}`");
        return Err(file.error(pipeline.line, message));
    };
    if ![needed, dynamic].contains(kind) {
        return Err(file.error(*line, format!("the shader needs a buffer bound AS {needed} here, not AS {kind}")));
    }
    let count = match resource.descriptors {
        Descriptors::Single => 1,
        Descriptors::Array(length) => length as usize,
        Descriptors::Unbounded => descriptors.len(),
    };
    let too_few = || {
        file.error(
            *line,
            format!("the shader has an array of {count} buffers here, but {} are bound", descriptors.len()),
        )
    };
    Ok(UsedBinding { declared, descriptors: descriptors.get(..count).ok_or_else(too_few)? })
}
