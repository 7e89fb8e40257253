//! Submission, and all that orders it.

use std::sync::atomic::Ordering::SeqCst;

use ash::vk;

use crate::gpu::{Buffer, FOREVER, Gpu, spirv};
use crate::on_driver;

/// In nanoseconds. Whatever outlasts it in these tests would outlast any.
const BRIEFLY: u64 = 5_000_000;
const TIMEOUT: ash::prelude::VkResult<()> = Err(vk::Result::TIMEOUT);

/// Command buffers that each append one digit, from 1 on, to a number.
fn digits<const N: usize>(gpu: &Gpu) -> (Buffer, [vk::CommandBuffer; N]) {
    let (append, number) = (gpu.kernel("a[0] = a[0] * 10 + p;"), gpu.buffer(&[0]));
    let commands = std::array::from_fn(|index| {
        gpu.record(|cmd| {
            gpu.dispatch(cmd, append, &[&number], index as u32 + 1, 1);
            gpu.barrier(cmd);
        })
    });
    (number, commands)
}

fn signal(gpu: &Gpu, semaphore: vk::Semaphore, value: u64) {
    unsafe { gpu.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(semaphore).value(value)) }.unwrap();
}

/// Sets its second word, and spins until its first is set.
fn spinner(gpu: &Gpu) -> (Buffer, vk::CommandBuffer) {
    let shader = "layout(binding = 0) coherent volatile buffer A { uint go, started, seen; };
        void main() { started = 1; while (go == 0) {} seen = go; }";
    let (pipeline, flags) = (gpu.pipeline(&spirv(shader), Default::default()), gpu.buffer(&[0; 3]));
    let cmd = gpu.record(|cmd| gpu.dispatch(cmd, pipeline, &[&flags], 0, 1));
    (flags, cmd)
}

#[test]
fn a_batch_runs_with_no_further_call_and_a_wait_for_it_times_out() {
    on_driver(|gpu| unsafe {
        let (flags, cmd) = spinner(gpu);
        // After this the driver expects the program to wait at once.
        (0..20).for_each(|_| gpu.run(|_| ()));
        let fence = gpu.submit(0, &[], cmd, &[]);
        while flags.words[1].load(SeqCst) == 0 {
            std::thread::yield_now();
        }
        assert_eq!(
            (gpu.get_fence_status(fence), gpu.wait(fence, 0), gpu.wait(fence, BRIEFLY)),
            (Ok(false), TIMEOUT, TIMEOUT)
        );
        flags.words[0].store(5, SeqCst);
        while !gpu.get_fence_status(fence).unwrap() {}
        assert_eq!(flags.read(), [5, 1, 5]);

        flags.words[0].store(0, SeqCst);
        let fence = gpu.submit(0, &[], cmd, &[]);
        assert_eq!(gpu.wait(fence, BRIEFLY), TIMEOUT, "a wait at once must not get stuck in the batch");
        flags.words[0].store(6, SeqCst);
        gpu.wait(fence, FOREVER).unwrap();
        assert_eq!(flags.read(), [6, 1, 6]);
    });
}

#[test]
fn one_queue_runs_while_another_is_busy() {
    on_driver(|gpu| unsafe {
        let ((flags, spin), ready) = (spinner(gpu), gpu.timeline(0));
        let fill = gpu.record(|cmd| gpu.cmd_fill_buffer(cmd, flags.raw, 0, 4, 3));
        gpu.submit(1, &[(ready, 1)], fill, &[]);
        // Long enough for the second queue's thread to fall asleep.
        std::thread::sleep(std::time::Duration::from_millis(150));
        let nothing = gpu.record(|_| ());
        (0..20).for_each(|_| gpu.run(|_| ()));
        gpu.submit(0, &[], nothing, &[(ready, 1)]);
        gpu.submit(0, &[], spin, &[]);
        gpu.device_wait_idle().unwrap();
        assert_eq!(flags.read(), [3, 1, 3]);
    });
}

#[test]
fn fences_are_waited_for_all_or_any() {
    on_driver(|gpu| unsafe {
        let set =
            gpu.create_fence(&vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED), None).unwrap();
        let fences = [gpu.create_fence(&Default::default(), None).unwrap(), set];
        assert_eq!([false, true].map(|all| gpu.wait_for_fences(&fences, all, BRIEFLY)), [Ok(()), TIMEOUT]);
        gpu.queue_submit(gpu.queues[0], &[], fences[0]).unwrap();
        gpu.wait_for_fences(&fences, true, FOREVER).unwrap();
        gpu.reset_fences(&fences).unwrap();
        assert_eq!(gpu.wait_for_fences(&fences, false, 0), TIMEOUT);
    });
}

#[test]
fn timeline_waits_may_come_before_their_signals() {
    on_driver(|gpu| unsafe {
        let ((number, [one, two, three]), timeline) = (digits(gpu), gpu.timeline(5));
        gpu.submit(2, &[(timeline, 25)], three, &[(timeline, 40)]);
        let (semaphores, commands) = ([timeline], [two]);
        let mut values =
            vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[20]).signal_semaphore_values(&[30]);
        let info = vk::SubmitInfo::default().wait_semaphores(&semaphores).signal_semaphores(&semaphores);
        let info = info.wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS]).command_buffers(&commands);
        gpu.queue_submit(gpu.queues[1], &[info.push_next(&mut values)], vk::Fence::null()).unwrap();
        gpu.submit(0, &[(timeline, 10)], one, &[(timeline, 20)]);

        let both = [timeline, gpu.timeline(0)];
        let any =
            vk::SemaphoreWaitInfo::default().flags(vk::SemaphoreWaitFlags::ANY).semaphores(&both).values(&[40, 1]);
        signal(gpu, timeline, 9);
        assert_eq!((gpu.wait_semaphores(&any, BRIEFLY), number.read()), (TIMEOUT, vec![0]));
        std::thread::scope(|scope| {
            scope.spawn(|| signal(gpu, timeline, 10));
            gpu.wait_semaphores(&any, FOREVER).unwrap();
        });
        assert_eq!((gpu.get_semaphore_counter_value(timeline), number.read()), (Ok(40), vec![123]));
        assert_eq!(gpu.wait_semaphores(&any.flags(Default::default()), 0), TIMEOUT);
    });
}

#[test]
fn each_wait_for_a_binary_semaphore_gets_its_own_signal() {
    on_driver(|gpu| unsafe {
        let (number, [one, two, three, four]) = digits(gpu);
        let [reused, back] = [(); 2].map(|()| (gpu.create_semaphore(&Default::default(), None).unwrap(), 0));
        let gate = gpu.timeline(0);
        gpu.submit(0, &[], one, &[reused]);
        gpu.submit(1, &[reused, (gate, 1)], two, &[back]);
        gpu.submit(0, &[back], three, &[reused]);
        let last = gpu.submit(2, &[reused], four, &[]);
        assert_eq!(gpu.wait(last, BRIEFLY), TIMEOUT);
        signal(gpu, gate, 1);
        gpu.wait(last, FOREVER).unwrap();
        assert_eq!(number.read(), [1234]);
    });
}

#[test]
fn events_pass_between_the_host_and_a_queue() {
    on_driver(|gpu| unsafe {
        let [reached, go] = [(); 2].map(|()| gpu.create_event(&Default::default(), None).unwrap());
        let (buffer, transfer) = (gpu.buffer(&[0]), vk::PipelineStageFlags::TRANSFER);
        let cmd = gpu.record(|cmd| {
            gpu.cmd_set_event(cmd, reached, transfer);
            gpu.cmd_wait_events(cmd, &[go], vk::PipelineStageFlags::HOST, transfer, &[], &[], &[]);
            gpu.cmd_fill_buffer(cmd, buffer.raw, 0, 4, 1);
            gpu.cmd_reset_event2(cmd, reached, vk::PipelineStageFlags2::ALL_COMMANDS);
        });
        let fence = gpu.submit(0, &[], cmd, &[]);
        while !gpu.get_event_status(reached).unwrap() {}
        assert_eq!((gpu.wait(fence, BRIEFLY), buffer.read()), (TIMEOUT, vec![0]));
        gpu.set_event(go).unwrap();
        gpu.wait(fence, FOREVER).unwrap();
        assert_eq!(
            (buffer.read(), gpu.get_event_status(reached), gpu.get_event_status(go)),
            (vec![1], Ok(false), Ok(true))
        );
        gpu.reset_event(go).unwrap();
        assert_eq!(gpu.get_event_status(go), Ok(false));
    });
}

#[test]
fn threads_with_their_own_queues_and_ways_of_waiting_lose_no_batch() {
    const TURNS: u64 = 3000;
    on_driver(|gpu| {
        let (step, total, timeline) = (gpu.kernel("a[0]++;"), gpu.buffer(&[0]), gpu.timeline(0));
        let cmd = gpu.record(|cmd| gpu.dispatch(cmd, step, &[&total], 0, 1));
        let take_turns = |queue: usize, timeout: u64| {
            for turn in (queue as u64..TURNS).step_by(3) {
                let fence = gpu.submit(queue, &[(timeline, turn)], cmd, &[(timeline, turn + 1)]);
                while gpu.wait(fence, timeout) == TIMEOUT {}
            }
        };
        std::thread::scope(|scope| {
            for (queue, timeout) in [FOREVER, BRIEFLY, 0].into_iter().enumerate() {
                scope.spawn(move || take_turns(queue, timeout));
            }
        });
        assert_eq!(total.read(), [TURNS as u32]);
    });
}
