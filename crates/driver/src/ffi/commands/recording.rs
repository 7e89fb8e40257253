//! The commands of command pools and command buffers.

use ash::vk;

use crate::commands::{BufferImageCopy, CommandPool, Recorder, Stages, Way};
use crate::error::Result;
use crate::ffi::Valid;
use crate::ffi::descriptor_writes::from_template;
use crate::ffi::entry::commands;
use crate::ffi::handle::{create, destroy, lend_new, object};
use crate::ffi::input::{many, one, plain};
use crate::ffi::output::put_all;

/// # Safety
/// The handle is valid.
pub(super) unsafe fn record(buffer: vk::CommandBuffer, step: impl FnOnce(&mut Recorder) -> Result<()>) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { object(buffer) }?.record(step)
}

commands! {
    find;
    PFN_vkCreateCommandPool(device, _, _, out) =>
        create(out, Ok(CommandPool::new(object(device)?.physical.settings.check)))?;
    PFN_vkDestroyCommandPool(_, pool, _) => destroy(pool);
    PFN_vkResetCommandPool(_, pool, _) => object(pool)?.reset();
    PFN_vkTrimCommandPool(_, _, _) => ();
    PFN_vkAllocateCommandBuffers(_, info, out) => {
        let buffers = object((*info).command_pool)?.allocate((*info).command_buffer_count);
        put_all(out, (*info).command_buffer_count, buffers.map(lend_new))?
    };
    PFN_vkFreeCommandBuffers(_, pool, count, buffers) =>
        object(pool)?.buffers.remove(many(buffers, count).iter().filter_map(Valid::optional));
    PFN_vkBeginCommandBuffer(buffer, _) => object(buffer)?.reset();
    PFN_vkResetCommandBuffer(buffer, _) => object(buffer)?.reset();
    PFN_vkEndCommandBuffer(buffer) => object(buffer)?.end()?;
    PFN_vkCmdExecuteCommands(buffer, count, others) =>
        record(buffer, |it| many(others, count).iter().try_for_each(|other| it.execute(&*other.get()?)))?;
    PFN_vkCmdSetDeviceMask(_, _) => ();

    PFN_vkCmdBindPipeline(buffer, _, pipeline) => record(buffer, |it| Ok(it.bind_pipeline(&*object(pipeline)?)))?;
    PFN_vkCmdBindDescriptorSets(buffer, point, _, first, count, sets, offset_count, offsets) =>
        record(buffer, |it| it.bind_sets(point, first, many(sets, count), plain(offsets, offset_count as usize)))?;
    PFN_vkCmdPushDescriptorSetKHR(buffer, point, layout, set, count, writes) => record(buffer, |it| {
        let layout = object(layout)?;
        let layout = layout.set(set)?;
        it.push_set(point, layout, set, many(writes, count).iter().map(|it| it.write(layout)))
    })?;
    PFN_vkCmdPushDescriptorSetWithTemplateKHR(buffer, template, layout, set, data) => record(buffer, |it| {
        let (template, layout) = (object(template)?, object(layout)?);
        let layout = layout.set(set)?;
        it.push_set(template.bind_point, layout, set, from_template(&template, layout, data))
    })?;
    PFN_vkCmdPushConstants(buffer, _, stages, offset, size, data) =>
        record(buffer, |it| it.push_constants(stages, offset, plain(data.cast(), size as usize)))?;
    PFN_vkCmdDispatch(buffer, x, y, z) => record(buffer, |it| it.dispatch([0; 3], [x, y, z]))?;
    PFN_vkCmdDispatchBase(buffer, base_x, base_y, base_z, x, y, z) =>
        record(buffer, |it| it.dispatch([base_x, base_y, base_z], [x, y, z]))?;
    PFN_vkCmdDispatchIndirect(buffer, source, offset) =>
        record(buffer, |it| it.dispatch_indirect(&*object(source)?, offset))?;

    PFN_vkCmdFillBuffer(buffer, target, offset, size, word) =>
        record(buffer, |it| it.fill(&*object(target)?, offset, size, word))?;
    PFN_vkCmdUpdateBuffer(buffer, target, offset, size, data) =>
        record(buffer, |it| it.update(&*object(target)?, offset, plain(data.cast(), size as usize)))?;
    PFN_vkCmdCopyBuffer(buffer, source, target, count, regions) => record(buffer, |it| {
        let regions = many(regions, count).iter().map(|it| [it.src_offset, it.dst_offset, it.size]);
        it.copy_buffer(&*object(source)?, &*object(target)?, regions)
    })?;
    PFN_vkCmdCopyBuffer2(buffer, info) => record(buffer, |it| {
        let regions = one(info).regions().iter().map(|it| [it.src_offset, it.dst_offset, it.size]);
        it.copy_buffer(&*one(info).source().get()?, &*one(info).target().get()?, regions)
    })?;
    PFN_vkCmdCopyImage(buffer, source, _, target, _, count, regions) => record(buffer, |it| {
        it.copy_image(&*object(source)?, &*object(target)?, many(regions, count).iter().map(|it| **it))
    })?;
    PFN_vkCmdCopyImage2(buffer, info) => record(buffer, |it| it.copy_image2(one(info)))?;
    PFN_vkCmdCopyBufferToImage(buffer, source, image, _, count, regions) => record(buffer, |it| {
        it.copy_texels(Way::ToImage, &*object(source)?, &*object(image)?, many(regions, count).iter().map(|it| **it))
    })?;
    PFN_vkCmdCopyImageToBuffer(buffer, image, _, target, count, regions) => record(buffer, |it| {
        it.copy_texels(Way::ToBuffer, &*object(target)?, &*object(image)?, many(regions, count).iter().map(|it| **it))
    })?;
    PFN_vkCmdCopyBufferToImage2(buffer, info) => record(buffer, |it| {
        let regions = one(info).regions().iter().map(BufferImageCopy::plain);
        it.copy_texels(Way::ToImage, &*one(info).buffer().get()?, &*one(info).image().get()?, regions)
    })?;
    PFN_vkCmdCopyImageToBuffer2(buffer, info) => record(buffer, |it| {
        let regions = one(info).regions().iter().map(BufferImageCopy::plain);
        it.copy_texels(Way::ToBuffer, &*one(info).buffer().get()?, &*one(info).image().get()?, regions)
    })?;
    PFN_vkCmdBlitImage(buffer, source, _, target, _, count, regions, filter) => record(buffer, |it| {
        it.blit(&*object(source)?, &*object(target)?, many(regions, count).iter().map(|it| **it), filter)
    })?;
    PFN_vkCmdBlitImage2(buffer, info) => record(buffer, |it| it.blit2(one(info)))?;
    PFN_vkCmdClearColorImage(buffer, image, _, colour, count, ranges) =>
        record(buffer, |it| it.clear(&*object(image)?, (*colour).uint32, plain(ranges, count as usize)))?;

    PFN_vkCmdPipelineBarrier(buffer, source, target, _, a, global, b, buffers, c, images) =>
        record(buffer, |it| {
            it.barrier(&[], Stages { source, target }, many(global, a), many(buffers, b), many(images, c))
        })?;
    PFN_vkCmdPipelineBarrier2(buffer, info) => record(buffer, |it| it.barrier2(&[], one(info)))?;
    PFN_vkCmdSetEvent(buffer, event, _) => record(buffer, |it| it.set_event(object(event)?))?;
    PFN_vkCmdSetEvent2(buffer, event, _) => record(buffer, |it| it.set_event(object(event)?))?;
    PFN_vkCmdResetEvent(buffer, event, _) => record(buffer, |it| it.reset_event(object(event)?))?;
    PFN_vkCmdResetEvent2(buffer, event, _) => record(buffer, |it| it.reset_event(object(event)?))?;
    PFN_vkCmdWaitEvents(buffer, count, events, source, target, a, global, b, buffers, c, images) =>
        record(buffer, |it| {
            let stages = Stages { source, target };
            it.barrier(many(events, count), stages, many(global, a), many(buffers, b), many(images, c))
        })?;
    PFN_vkCmdWaitEvents2(buffer, count, events, infos) => record(buffer, |it| {
        many(events, count).chunks(1).zip(many(infos, count)).try_for_each(|(event, info)| it.barrier2(event, info))
    })?;

    PFN_vkCmdWriteTimestamp(buffer, _, pool, query) =>
        record(buffer, |it| it.timestamp(object(pool)?.queries(query, 1)?))?;
    PFN_vkCmdWriteTimestamp2(buffer, _, pool, query) =>
        record(buffer, |it| it.timestamp(object(pool)?.queries(query, 1)?))?;
    PFN_vkCmdResetQueryPool(buffer, pool, first, count) =>
        record(buffer, |it| it.reset_queries(object(pool)?.queries(first, count)?))?;
    PFN_vkCmdCopyQueryPoolResults(buffer, pool, first, count, target, offset, stride, flags) => record(buffer, |it| {
        let target = object(target)?.region(offset, vk::WHOLE_SIZE)?;
        it.copy_queries(object(pool)?.queries(first, count)?, target, stride, flags)
    })?;
}
