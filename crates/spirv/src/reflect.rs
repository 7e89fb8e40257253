//! Describes an entry point's interface.

use std::collections::BTreeMap;

use lanecraft_ir::Builder;
use spirv::{Decoration, Op, StorageClass};

use crate::import::Importer;
use crate::types::{Shape, Types};
use crate::{Block, Descriptors, Error, Id, Interface, Layout, Module, Resource, ResourceKind, Result, Specialization};

pub(crate) fn interface(module: &Module, name: &str, function: Id, constants: &Specialization) -> Result<Interface> {
    let builder = Builder::new(Default::default());
    let importer = Importer::specialize(module, function, constants, &builder)?;
    let (types, usage) = (&importer.types, &importer.usage);
    let mut resources = BTreeMap::new();
    let (mut push_constants, mut shared_bytes, mut aliased_bytes) = (None, 0u64, 0);
    let variables = module.globals.iter().filter(|span| span.op == Op::Variable).map(|&span| module.read(span));
    let (used, unused): (Vec<_>, Vec<_>) =
        variables.partition(|variable| variable.word(1).is_ok_and(|id| usage.is_used(id)));
    for variable in used.into_iter().chain(unused) {
        let (id, (class, pointee)) = (variable.word(1)?, types.pointer(variable.word(0)?)?);
        match class {
            StorageClass::Workgroup if usage.is_used(id) => {
                let size = types.layout(pointee, true)?.size();
                if module.has(pointee, Decoration::Block) {
                    aliased_bytes = size.max(aliased_bytes);
                } else {
                    shared_bytes = shared_bytes.saturating_add(size);
                }
            }
            StorageClass::PushConstant if usage.is_used(id) => {
                push_constants = Some(block(module, types, id, pointee)?)
            }
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant => {
                let Descriptor { set, binding, kind, descriptors, element } =
                    Descriptor::of(module, types, id, class, pointee)?;
                let (name, blocks) = (if kind.is_buffer() { "" } else { module.name(id) }.into(), Vec::new());
                let empty = Resource {
                    set,
                    binding,
                    kind,
                    descriptors,
                    name,
                    blocks,
                    used: false,
                    written: false,
                    write_only: false,
                };
                let resource = resources.entry((set, binding)).or_insert(empty);
                match (resource.kind, kind) {
                    _ if kind.is_buffer() => resource.blocks.push(block(module, types, id, element)?),
                    // HLSL declares a combined descriptor as a texture and a sampler at one binding.
                    (ResourceKind::SampledImage(ty), ResourceKind::Sampler) => {
                        resource.kind = ResourceKind::CombinedImage(ty)
                    }
                    (ResourceKind::Sampler, ResourceKind::SampledImage(ty)) => {
                        (resource.kind, resource.name) = (ResourceKind::CombinedImage(ty), module.name(id).into())
                    }
                    _ => {}
                }
                if usage.is_used(id) {
                    resource.write_only = usage.is_write_only_image(id) && (resource.write_only || !resource.used);
                }
                resource.used |= usage.is_used(id);
                resource.written |= usage.is_written(id) && kind != ResourceKind::UniformBuffer;
            }
            _ => {}
        }
    }
    Ok(Interface {
        entry: name.into(),
        workgroup_size: builder.program().declarations.workgroup_size,
        resources: resources.into_values().collect(),
        push_constants,
        shared_bytes: shared_bytes.saturating_add(aliased_bytes),
        capabilities: module.capabilities.clone(),
    })
}

fn block(module: &Module, types: &Types<'_>, variable: Id, ty: Id) -> Result<Block> {
    match types.layout(ty, true)? {
        Layout::Struct { name, members } => Ok(Block { name, instance: module.name(variable).into(), members }),
        _ => Err(Error::invalid(format!("the buffer %{variable} is not a structure"))),
    }
}

/// How one variable is bound.
pub(crate) struct Descriptor {
    pub set: u32,
    pub binding: u32,
    pub kind: ResourceKind,
    pub descriptors: Descriptors,
    /// The type of one descriptor.
    pub element: Id,
}

impl Descriptor {
    pub fn of(module: &Module, types: &Types<'_>, variable: Id, class: StorageClass, pointee: Id) -> Result<Self> {
        let (descriptors, element) = match *types.shape(pointee)? {
            Shape::Array { element, length } => (length.map_or(Descriptors::Unbounded, Descriptors::Array), element),
            _ => (Descriptors::Single, pointee),
        };
        let kind = match class {
            StorageClass::UniformConstant => match *types.shape(element)? {
                Shape::Descriptor(kind) => kind,
                _ => ResourceKind::Opaque,
            },
            StorageClass::Uniform if !module.has(element, Decoration::BufferBlock) => ResourceKind::UniformBuffer,
            _ => ResourceKind::StorageBuffer,
        };
        let number = |decoration| module.decoration(variable, None, decoration).unwrap_or(0);
        Ok(Self {
            set: number(Decoration::DescriptorSet),
            binding: number(Decoration::Binding),
            kind,
            descriptors,
            element,
        })
    }
}
