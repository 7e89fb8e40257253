//! Reads descriptor writes, whose type decides which of their pointers may be followed.

use std::ffi::c_void;

use ash::vk;

use super::Valid;
use super::input::plain;
use crate::descriptors::{Contents, Kind, Template, Write};
use crate::error::Result;

/// # Safety
/// `count` valid `VkDescriptorBufferInfo`s lie `stride` bytes apart from `first` on.
unsafe fn buffers<'a>(first: *const vk::DescriptorBufferInfo, count: u32, stride: usize) -> Result<Contents<'a>> {
    let region = |index| {
        // SAFETY: the caller's promise.
        let info = unsafe { Valid::new(first.byte_add(index * stride).read_unaligned()) };
        info.buffer().optional().map(|buffer| buffer.region(info.offset, info.range)).transpose()
    };
    (0..count as usize).map(region).collect::<Result<_>>().map(Contents::Buffers)
}

impl Valid<vk::WriteDescriptorSet<'_>> {
    pub fn write(&self) -> Result<Write<'_>> {
        let contents = match Kind::of(self.descriptor_type) {
            // SAFETY: the structure is valid, and of a type that has buffers.
            Kind::Buffer { .. } => unsafe {
                buffers(self.p_buffer_info, self.descriptor_count, size_of::<vk::DescriptorBufferInfo>())?
            },
            Kind::Inline => {
                Contents::Bytes(self.next::<vk::WriteDescriptorSetInlineUniformBlock<'_>>().map_or(&[], |it| it.data()))
            }
            Kind::Opaque => Contents::Opaque,
        };
        Ok(Write { binding: self.dst_binding, element: self.dst_array_element, contents })
    }
}

/// # Safety
/// `data` holds valid descriptors where the template's entries say, for as long as the result lives.
pub unsafe fn from_template(template: &Template, data: *const c_void) -> impl Iterator<Item = Result<Write<'_>>> {
    template.entries.iter().map(move |entry| {
        let first = data.wrapping_byte_add(entry.offset);
        // SAFETY: the caller's promise.
        let contents = unsafe {
            match Kind::of(entry.descriptor_type) {
                Kind::Buffer { .. } => buffers(first.cast(), entry.descriptor_count, entry.stride)?,
                Kind::Inline => Contents::Bytes(plain(first.cast(), entry.descriptor_count as usize)),
                Kind::Opaque => Contents::Opaque,
            }
        };
        Ok(Write { binding: entry.dst_binding, element: entry.dst_array_element, contents })
    })
}
