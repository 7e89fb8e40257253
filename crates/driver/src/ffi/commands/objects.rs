//! The commands that make, describe and destroy a device's resources.

use std::sync::Arc;

use ash::vk;

use crate::descriptors::{self, DescriptorPool, SetLayout, Template};
use crate::error::Result;
use crate::ffi::descriptor_writes::from_template;
use crate::ffi::entry::commands;
use crate::ffi::handle::{create, destroy, lend_new, object};
use crate::ffi::input::{many, one, text};
use crate::ffi::output::put_all;
use crate::ffi::{Reply, Valid};
use crate::memory::{self, Buffer, DeviceMemory, Image, TexelView};
use crate::pipeline::{Pipeline, PipelineCache, PipelineLayout, Shader};
use crate::private_data::PrivateData;
use crate::sampler;

/// Each pipeline that can be made is made, and an error outranks `VK_PIPELINE_COMPILE_REQUIRED`.
///
/// # Safety
/// `out` has room for a handle for each of `infos`.
unsafe fn create_pipelines(
    infos: &[Valid<vk::ComputePipelineCreateInfo<'_>>],
    out: *mut vk::Pipeline,
    make: impl Fn(&Valid<vk::ComputePipelineCreateInfo<'_>>) -> Result<Arc<Pipeline>>,
) -> vk::Result {
    let (mut code, mut stopped) = (vk::Result::SUCCESS, false);
    for (index, info) in infos.iter().enumerate() {
        // Feedback must say whether it is valid, also where no pipeline is made.
        info.next::<vk::PipelineCreationFeedbackCreateInfo<'_>>().inspect(|asked| asked.give(Default::default()));
        let pipeline = if stopped { Err(code.into()) } else { make(info) };
        // SAFETY: the caller's promise.
        if let Err(error) = unsafe { create(out.add(index), pipeline) } {
            let failure = error.told("vkCreateComputePipelines").code;
            code = if code.as_raw() < 0 { code } else { failure };
            stopped |= info.flags.contains(vk::PipelineCreateFlags::EARLY_RETURN_ON_FAILURE);
        }
    }
    code
}

commands! {
    find;
    PFN_vkGetDeviceProcAddr(device, name) => super::of_device(&*object(device)?, &text(name));
    PFN_vkDestroyDevice(device, _) => destroy(device);
    PFN_vkCreatePrivateDataSlot(_, _, _, out) => create(out, Ok(PrivateData))?;
    PFN_vkDestroyPrivateDataSlot(_, slot, _) => destroy(slot);
    PFN_vkSetPrivateData(_, _, handle, slot, data) => object(slot)?.set(handle, data);
    PFN_vkGetPrivateData(_, _, handle, slot, out) => out.write(object(slot)?.get(handle));

    PFN_vkAllocateMemory(device, info, _, out) =>
        create(out, DeviceMemory::new(&object(device)?.physical.heap, one(info)))?;
    PFN_vkFreeMemory(_, memory, _) => destroy(memory);
    PFN_vkMapMemory(_, memory, offset, _, _, out) =>
        out.write(object(memory)?.part(offset, vk::WHOLE_SIZE)?.start().cast());
    PFN_vkUnmapMemory(_, _) => ();
    PFN_vkFlushMappedMemoryRanges(_, _, _) => ();
    PFN_vkInvalidateMappedMemoryRanges(_, _, _) => ();
    PFN_vkGetDeviceMemoryCommitment(_, memory, out) => out.write(object(memory)?.size());
    PFN_vkGetDeviceGroupPeerMemoryFeatures(_, _, _, _, out) => out.write(vk::PeerMemoryFeatureFlags::COPY_DST);

    PFN_vkCreateBuffer(device, info, _, out) => create(out, Buffer::new(&object(device)?.addresses, one(info)))?;
    PFN_vkDestroyBuffer(_, buffer, _) => destroy(buffer);
    PFN_vkGetBufferMemoryRequirements(_, buffer, out) => out.write(memory::requirements(object(buffer)?.size));
    PFN_vkGetBufferMemoryRequirements2(_, info, out) => memory::require(object((*info).buffer)?.size, Reply::new(out));
    PFN_vkGetDeviceBufferMemoryRequirements(_, info, out) =>
        memory::require((*(*info).p_create_info).size, Reply::new(out));
    PFN_vkBindBufferMemory(_, buffer, memory, offset) => object(buffer)?.bind(&*object(memory)?, offset)?;
    PFN_vkBindBufferMemory2(_, count, infos) =>
        many(infos, count).iter().try_for_each(|it| it.buffer().get()?.bind(&*it.memory().get()?, it.memory_offset))?;
    PFN_vkGetBufferDeviceAddress(_, info) => object((*info).buffer)?.address()?;
    PFN_vkGetBufferOpaqueCaptureAddress(_, _) => 0u64;
    PFN_vkGetDeviceMemoryOpaqueCaptureAddress(_, _) => 0u64;

    PFN_vkCreateImage(_, info, _, out) => create(out, Image::new(one(info)))?;
    PFN_vkDestroyImage(_, image, _) => destroy(image);
    PFN_vkGetImageMemoryRequirements(_, image, out) =>
        out.write(memory::requirements(object(image)?.layout.bytes()));
    PFN_vkGetImageMemoryRequirements2(_, info, out) =>
        memory::require(object((*info).image)?.layout.bytes(), Reply::new(out));
    PFN_vkGetDeviceImageMemoryRequirements(_, info, out) =>
        memory::require(Image::new(one((*info).p_create_info))?.layout.bytes(), Reply::new(out));
    PFN_vkGetImageSparseMemoryRequirements(_, _, count, _) => count.write(0);
    PFN_vkGetImageSparseMemoryRequirements2(_, _, count, _) => count.write(0);
    PFN_vkGetDeviceImageSparseMemoryRequirements(_, _, count, _) => count.write(0);
    PFN_vkGetImageSubresourceLayout(_, image, part, out) =>
        out.write(object(image)?.subresource((*part).mip_level, (*part).array_layer)?);
    PFN_vkBindImageMemory(_, image, memory, offset) => object(image)?.bind(&*object(memory)?, offset)?;
    PFN_vkBindImageMemory2(_, count, infos) =>
        many(infos, count).iter().try_for_each(|it| it.image().get()?.bind(&*it.memory().get()?, it.memory_offset))?;

    PFN_vkCreateBufferView(_, info, _, out) => create(out, TexelView::of_buffer(one(info)))?;
    PFN_vkDestroyBufferView(_, view, _) => destroy(view);
    PFN_vkCreateImageView(_, info, _, out) => create(out, TexelView::of_image(one(info)))?;
    PFN_vkDestroyImageView(_, view, _) => destroy(view);
    PFN_vkCreateSampler(_, info, _, out) => create(out, Ok(sampler::new(one(info))))?;
    PFN_vkDestroySampler(_, sampler, _) => destroy(sampler);

    PFN_vkCreateDescriptorSetLayout(_, info, _, out) => create(out, SetLayout::new(one(info)))?;
    PFN_vkDestroyDescriptorSetLayout(_, layout, _) => destroy(layout);
    PFN_vkGetDescriptorSetLayoutSupport(_, info, out) => SetLayout::describe_support(one(info), Reply::new(out));
    PFN_vkCreateDescriptorPool(_, info, _, out) => create(out, Ok(DescriptorPool::new((*info).max_sets)))?;
    PFN_vkDestroyDescriptorPool(_, pool, _) => destroy(pool);
    PFN_vkResetDescriptorPool(_, pool, _) => object(pool)?.sets.clear();
    PFN_vkAllocateDescriptorSets(_, info, out) =>
        put_all(out, (*info).descriptor_set_count, DescriptorPool::allocate(one(info)).map(lend_new))?;
    PFN_vkFreeDescriptorSets(_, pool, count, sets) =>
        object(pool)?.sets.remove(many(sets, count).iter().filter_map(Valid::optional));
    PFN_vkUpdateDescriptorSets(_, write_count, writes, copy_count, copies) => {
        for write in many(writes, write_count) {
            let set = object(write.dst_set)?;
            set.write(write.write(&set.layout)?)?;
        }
        many(copies, copy_count).iter().try_for_each(descriptors::copy)?
    };
    PFN_vkCreateDescriptorUpdateTemplate(_, info, _, out) => create(out, Template::new(one(info)))?;
    PFN_vkDestroyDescriptorUpdateTemplate(_, template, _) => destroy(template);
    PFN_vkUpdateDescriptorSetWithTemplate(_, set, template, data) => {
        let (set, template) = (object(set)?, object(template)?);
        from_template(&template, &set.layout, data).try_for_each(|write| set.write(write?))?
    };

    PFN_vkCreateShaderModule(_, info, _, out) => create(out, Shader::new(one(info)))?;
    PFN_vkDestroyShaderModule(_, module, _) => destroy(module);
    PFN_vkCreatePipelineLayout(_, info, _, out) => create(out, PipelineLayout::new(one(info)))?;
    PFN_vkDestroyPipelineLayout(_, layout, _) => destroy(layout);
    PFN_vkCreatePipelineCache(_, _, _, out) => create(out, Ok(PipelineCache::default()))?;
    PFN_vkDestroyPipelineCache(_, cache, _) => destroy(cache);
    PFN_vkMergePipelineCaches(_, target, count, sources) => {
        let target = object(target)?;
        many(sources, count).iter().try_for_each(|source| source.get().map(|source| target.merge(&source)))?
    };
    PFN_vkGetPipelineCacheData(_, _, size, out) => {
        let data = PipelineCache::data();
        let fits = out.is_null() || *size >= data.len();
        size.write(if fits { data.len() } else { 0 });
        if fits && !out.is_null() {
            out.cast::<u8>().copy_from_nonoverlapping(data.as_ptr(), data.len());
        }
        if fits { vk::Result::SUCCESS } else { vk::Result::INCOMPLETE }
    };
    PFN_vkCreateComputePipelines(device, cache, count, infos, _, out) => {
        let (device, cache) = (object(device)?, Valid::new(cache).optional());
        create_pipelines(many(infos, count), out, |info| Pipeline::new(&device, cache.as_deref(), info))
    };
    PFN_vkDestroyPipeline(_, pipeline, _) => destroy(pipeline);
}
