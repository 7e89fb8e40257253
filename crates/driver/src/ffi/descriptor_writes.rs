//! Reads descriptor writes, whose type decides which of their pointers may be followed.

use std::ffi::c_void;

use ash::vk;

use super::Valid;
use super::input::{many, plain};
use crate::descriptors::{Contents, ImageSlot, Kind, SetLayout, Template, Write};
use crate::error::Result;

/// # Safety
/// `count` valid `T`s lie `stride` bytes apart from `first` on, for as long as the result lives.
unsafe fn each<T>(first: *const c_void, count: u32, stride: usize) -> impl Iterator<Item = Valid<T>> {
    // SAFETY: the caller's promise.
    let read = move |index| unsafe { Valid::new(first.byte_add(index * stride).cast::<T>().read_unaligned()) };
    (0..count as usize).map(read)
}

/// # Safety
/// `data` holds valid descriptors where `entry` says, for a set of this layout and for `'a`.
unsafe fn read<'a>(
    layout: &SetLayout,
    entry: &vk::DescriptorUpdateTemplateEntry,
    data: *const c_void,
) -> Result<Write<'a>> {
    let (first, count, stride) = (data.wrapping_byte_add(entry.offset), entry.descriptor_count, entry.stride);
    let buffer = |info: Valid<vk::DescriptorBufferInfo>| {
        info.buffer().optional().map(|buffer| buffer.region(info.offset, info.range)).transpose()
    };
    let texel_buffer = |view: Valid<vk::BufferView>| ImageSlot { view: view.optional(), sampler: None };
    // SAFETY: the caller's promise. A handle that the type or an immutable sampler makes needless is not followed.
    let contents = unsafe {
        match Kind::of(entry.descriptor_type) {
            Kind::Buffer { .. } => Contents::Buffers(each(first, count, stride).map(buffer).collect::<Result<_>>()?),
            Kind::Inline => Contents::Bytes(plain(first.cast(), count as usize)),
            Kind::TexelBuffer => Contents::Images(each(first, count, stride).map(texel_buffer).collect()),
            Kind::Image { view, sampler } => {
                let sampler = sampler && !layout.has_immutable_samplers(entry.dst_binding)?;
                let image = |info: Valid<vk::DescriptorImageInfo>| ImageSlot {
                    view: view.then(|| info.view().optional()).flatten(),
                    sampler: sampler.then(|| info.sampler().optional().map(|it| *it)).flatten(),
                };
                Contents::Images(each(first, count, stride).map(image).collect())
            }
        }
    };
    Ok(Write { binding: entry.dst_binding, element: entry.dst_array_element, contents })
}

impl Valid<vk::WriteDescriptorSet<'_>> {
    /// # Safety
    /// It is for a set of this layout.
    pub(super) unsafe fn write(&self, layout: &SetLayout) -> Result<Write<'_>> {
        let (data, stride, descriptor_count) = match Kind::of(self.descriptor_type) {
            Kind::Buffer { .. } => {
                (self.p_buffer_info.cast(), size_of::<vk::DescriptorBufferInfo>(), self.descriptor_count)
            }
            Kind::Image { .. } => {
                (self.p_image_info.cast(), size_of::<vk::DescriptorImageInfo>(), self.descriptor_count)
            }
            Kind::TexelBuffer => (self.p_texel_buffer_view.cast(), size_of::<vk::BufferView>(), self.descriptor_count),
            Kind::Inline => {
                let bytes = self.next::<vk::WriteDescriptorSetInlineUniformBlock<'_>>().map_or(&[][..], |it| it.data());
                (bytes.as_ptr().cast(), 1, bytes.len() as u32)
            }
        };
        let vk::WriteDescriptorSet { dst_binding, dst_array_element, descriptor_type, .. } = **self;
        let entry = vk::DescriptorUpdateTemplateEntry {
            dst_binding,
            dst_array_element,
            descriptor_count,
            descriptor_type,
            offset: 0,
            stride,
        };
        // SAFETY: the structure is valid, and the pointer is the one that its type asks for.
        unsafe { read(layout, &entry, data) }
    }
}

/// # Safety
/// `data` holds valid descriptors where the template's entries say, for a set of this layout and for `'a`.
pub unsafe fn from_template<'a>(
    template: &'a Template,
    layout: &'a SetLayout,
    data: *const c_void,
) -> impl Iterator<Item = Result<Write<'a>>> {
    // SAFETY: the caller's promise.
    template.entries.iter().map(move |entry| unsafe { read(layout, entry, data) })
}

impl Valid<vk::DescriptorSetLayoutBinding<'_>> {
    pub fn immutable_samplers(&self) -> &[Valid<vk::Sampler>] {
        match Kind::of(self.descriptor_type) {
            // SAFETY: the structure is valid, and of a type for which the pointer counts.
            Kind::Image { sampler: true, .. } => unsafe { many(self.p_immutable_samplers, self.descriptor_count) },
            _ => &[],
        }
    }
}
