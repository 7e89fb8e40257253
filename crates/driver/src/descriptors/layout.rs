//! `VkDescriptorSetLayout`.

use ash::vk;
use lanecraft_ir::image::Sampler;

use crate::error::{Error, Result, try_collect};
use crate::ffi::{Reply, Valid};
use crate::physical::limits::{DESCRIPTORS, INLINE_BLOCK_BYTES};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Buffer {
        dynamic: bool,
    },
    /// An inline uniform block, whose elements are bytes.
    Inline,
    /// An image, a sampler, or both.
    Image {
        view: bool,
        sampler: bool,
    },
    TexelBuffer,
}

impl Kind {
    pub fn of(ty: vk::DescriptorType) -> Self {
        use vk::DescriptorType as Type;
        match ty {
            Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER => Self::Buffer { dynamic: false },
            Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC => Self::Buffer { dynamic: true },
            Type::INLINE_UNIFORM_BLOCK => Self::Inline,
            Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => Self::TexelBuffer,
            Type::SAMPLER => Self::Image { view: false, sampler: true },
            _ => Self::Image { view: true, sampler: ty == Type::COMBINED_IMAGE_SAMPLER },
        }
    }
}

/// The elements of a set's bindings lie side by side in order of number, so a write that is too long for one binding
/// runs on into the next, as Vulkan asks.
#[derive(PartialEq, Eq)]
pub(super) struct Binding {
    number: u32,
    pub kind: Kind,
    /// Among the set's buffers, its images or its inline bytes.
    pub first: usize,
    pub count: usize,
    pub first_dynamic: usize,
    /// Whether each set chooses the count.
    pub variable: bool,
    /// One for each element, or none.
    pub immutable_samplers: Vec<Sampler>,
}

#[derive(Default, PartialEq, Eq)]
pub struct SetLayout {
    pub(super) bindings: Vec<Binding>,
    pub(super) buffers: usize,
    /// With the samplers and texel buffers.
    pub(super) images: usize,
    pub(super) inline_bytes: usize,
    pub dynamic_offsets: usize,
}

impl SetLayout {
    pub fn new(info: &Valid<vk::DescriptorSetLayoutCreateInfo<'_>>) -> Result<Self> {
        let flags = info.next::<vk::DescriptorSetLayoutBindingFlagsCreateInfo<'_>>().map_or(&[][..], |it| it.flags());
        let bindings = info.bindings().iter().enumerate().map(|(index, it)| Binding {
            number: it.binding,
            kind: Kind::of(it.descriptor_type),
            first: 0,
            count: it.descriptor_count as usize,
            first_dynamic: 0,
            variable: flags
                .get(index)
                .is_some_and(|it| it.contains(vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT)),
            immutable_samplers: it.immutable_samplers().iter().filter_map(Valid::optional).map(|it| *it).collect(),
        });
        let mut layout = Self { bindings: try_collect(bindings)?, ..Self::default() };
        layout.bindings.sort_unstable_by_key(|binding| binding.number);
        for binding in &mut layout.bindings {
            let end = match binding.kind {
                Kind::Buffer { .. } => &mut layout.buffers,
                Kind::Inline => &mut layout.inline_bytes,
                Kind::Image { .. } | Kind::TexelBuffer => &mut layout.images,
            };
            (binding.first, binding.first_dynamic) = (*end, layout.dynamic_offsets);
            *end += binding.count;
            layout.dynamic_offsets += if binding.kind == (Kind::Buffer { dynamic: true }) { binding.count } else { 0 };
        }
        Ok(layout)
    }

    pub(super) fn binding(&self, number: u32) -> Result<&Binding> {
        let place = self.bindings.binary_search_by_key(&number, |binding| binding.number);
        Ok(&self.bindings[place.map_err(|_| Error::misuse(format!("the set's layout has no binding {number}")))?])
    }

    pub fn has_immutable_samplers(&self, binding: u32) -> Result<bool> {
        Ok(!self.binding(binding)?.immutable_samplers.is_empty())
    }

    pub fn describe_support(info: &Valid<vk::DescriptorSetLayoutCreateInfo<'_>>, mut reply: Reply) {
        let layout = Self::new(info).ok().filter(|layout| layout.buffers.max(layout.images) <= DESCRIPTORS as usize);
        let variable = layout.iter().flat_map(|layout| &layout.bindings).find(|binding| binding.variable);
        let most = variable
            .map_or(0, |it| if it.kind == Kind::Inline { INLINE_BLOCK_BYTES } else { DESCRIPTORS - it.first as u32 });
        reply.set(vk::DescriptorSetLayoutSupport::default().supported(layout.is_some()));
        reply.set(vk::DescriptorSetVariableDescriptorCountLayoutSupport::default().max_variable_descriptor_count(most));
    }
}
