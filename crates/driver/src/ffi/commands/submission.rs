//! The commands of queues, and of all that a program waits for.

use ash::vk;

use crate::ffi::Valid;
use crate::ffi::entry::commands;
use crate::ffi::handle::{create, destroy, lend, object};
use crate::ffi::input::{many, one};
use crate::queue::{Batch, Counter, Goal, QueryPool, Until};

commands! {
    find;
    PFN_vkGetDeviceQueue(device, _, index, out) => out.write(lend(object(device)?.queue(index)?));
    PFN_vkGetDeviceQueue2(device, info, out) => out.write(lend(object(device)?.queue((*info).queue_index)?));
    PFN_vkQueueSubmit(queue, count, infos, fence) =>
        object(queue)?.submit(many(infos, count).iter().map(Batch::new), Valid::new(fence).optional())?;
    PFN_vkQueueSubmit2(queue, count, infos, fence) =>
        object(queue)?.submit(many(infos, count).iter().map(Batch::new2), Valid::new(fence).optional())?;
    PFN_vkQueueWaitIdle(queue) => object(queue)?.wait_idle()?;
    PFN_vkDeviceWaitIdle(device) => object(device)?.queues.iter().try_for_each(|queue| queue.wait_idle())?;

    PFN_vkCreateFence(_, info, _, out) =>
        create(out, Ok(Counter::flag((*info).flags.contains(vk::FenceCreateFlags::SIGNALED))))?;
    PFN_vkDestroyFence(_, fence, _) => destroy(fence);
    PFN_vkResetFences(_, count, fences) =>
        many(fences, count).iter().try_for_each(|fence| fence.get().map(|it| it.reset()))?;
    PFN_vkGetFenceStatus(device, fence) => match object(device)?.scheduler.poll(&Goal::set(object(fence)?).into())? {
        true => vk::Result::SUCCESS,
        false => vk::Result::NOT_READY,
    };
    PFN_vkWaitForFences(device, count, fences, all, timeout) => {
        let goals = many(fences, count).iter().map(|fence| fence.get().map(Goal::set)).collect::<Result<_, _>>()?;
        object(device)?.scheduler.wait(&Until { goals, all: all != vk::FALSE }, timeout)?
    };

    PFN_vkCreateSemaphore(_, info, _, out) => create(out, Ok(Counter::semaphore(one(info))))?;
    PFN_vkDestroySemaphore(_, semaphore, _) => destroy(semaphore);
    PFN_vkGetSemaphoreCounterValue(device, semaphore, out) =>
        out.write(object(device)?.scheduler.read(object(semaphore)?)?);
    PFN_vkSignalSemaphore(device, info) =>
        object(device)?.scheduler.signal(&Goal::new(object((*info).semaphore)?, (*info).value));
    PFN_vkWaitSemaphores(device, info, timeout) =>
        object(device)?.scheduler.wait(&Until::semaphores(one(info))?, timeout)?;

    PFN_vkCreateEvent(_, _, _, out) => create(out, Ok(Counter::flag(false)))?;
    PFN_vkDestroyEvent(_, event, _) => destroy(event);
    PFN_vkSetEvent(device, event) => object(device)?.scheduler.signal(&Goal::set(object(event)?));
    PFN_vkResetEvent(_, event) => object(event)?.reset();
    PFN_vkGetEventStatus(device, event) => match object(device)?.scheduler.poll(&Goal::set(object(event)?).into())? {
        true => vk::Result::EVENT_SET,
        false => vk::Result::EVENT_RESET,
    };

    PFN_vkCreateQueryPool(_, info, _, out) => create(out, QueryPool::new(one(info)))?;
    PFN_vkDestroyQueryPool(_, pool, _) => destroy(pool);
    PFN_vkResetQueryPool(_, pool, first, count) => object(pool)?.queries(first, count)?.reset();
    PFN_vkGetQueryPoolResults(device, pool, first, count, size, out, stride, flags) => {
        let write = |offset: u64, bytes: &[u8]| {
            if offset.saturating_add(bytes.len() as u64) <= size as u64 {
                out.cast::<u8>().add(offset as usize).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            }
        };
        object(pool)?.queries(first, count)?.fetch(&object(device)?.scheduler, stride, flags, write)?
    };
}
