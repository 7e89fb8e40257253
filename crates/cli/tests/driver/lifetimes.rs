//! Nothing leaks, and the driver can be opened again, or beside another LLVM.

use std::sync::Mutex;

use ash::vk;
use lanecraft_testing::require;

use crate::gpu::{COMPUTE, Gpu, STORAGE, name, with_arguments};
use crate::{command_for, finish, finish_program};

const THREADS: usize = 8;
const INCREMENT: &str = "void main() { a[0]++; }";

/// The bytes that `malloc` has out, the bytes mapped apart from its heaps and threads' stacks, and the threads.
#[cfg(target_env = "gnu")]
fn in_use() -> [i64; 3] {
    #[repr(C)]
    struct Counts([usize; 10]);
    unsafe extern "C" {
        fn mallinfo2() -> Counts;
    }
    let Counts([arenas, _, _, _, large, _, _, allocated, ..]) = unsafe { mallinfo2() };
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let field = |name| -> i64 {
        status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok()).unwrap()
    };
    let mapped = 1024 * (field("VmData:") + field("VmLib:")) - (arenas + large) as i64;
    [(allocated + large) as i64, mapped, field("Threads:")]
}

/// Makes one of each kind of object, runs a dispatch with them, and destroys them.
unsafe fn round(gpu: &Gpu, queue: &Mutex<usize>, code: &[u32], cache: vk::PipelineCache, number: usize) {
    unsafe {
        // Small memory is from the heap, and large is mapped.
        let buffer = gpu.buffer(&vec![0; [16, 20_000][number % 2]]);
        gpu.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer.raw));
        let info = vk::ImageCreateInfo::default().format(vk::Format::R8_UINT).samples(vk::SampleCountFlags::TYPE_1);
        let info = info.extent(vk::Extent3D { width: 4, height: 1, depth: 1 }).mip_levels(1).array_layers(1);
        let (image, sampler) = (gpu.create_image(&info, None).unwrap(), gpu.create_sampler(&Default::default(), None));
        let (set_layout, sets) = (gpu.set_layout(&[(STORAGE, 1); 2], Default::default()), gpu.descriptor_pool(1));
        let (set, layout) = (gpu.set(sets, set_layout).unwrap(), gpu.pipeline_layout(&[set_layout]));
        let entries = [vk::DescriptorUpdateTemplateEntry::default().descriptor_type(STORAGE).descriptor_count(1)];
        let info = vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_set_layout(set_layout);
        let template = gpu.create_descriptor_update_template(&info.descriptor_update_entries(&entries), None).unwrap();
        gpu.update_descriptor_set_with_template(set, template, std::ptr::from_ref(&buffer.whole()).cast());
        // Every tenth pipeline is compiled anew.
        let own_cache = gpu.create_pipeline_cache(&Default::default(), None).unwrap();
        let cache = if number.is_multiple_of(10) { own_cache } else { cache };
        let pipeline = gpu.try_pipeline(code, cache, vk::ComputePipelineCreateInfo::default().layout(layout)).unwrap();
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(4);
        let (queries, event) =
            (gpu.create_query_pool(&info, None).unwrap(), gpu.create_event(&Default::default(), None));
        let (pool, timeline) = (gpu.create_command_pool(&Default::default(), None).unwrap(), gpu.timeline(0));
        let slot = gpu.create_private_data_slot(&Default::default(), None).unwrap();
        gpu.set_private_data(pool, slot, 1).unwrap();
        let cmd = gpu.try_record(pool, vk::CommandBufferLevel::PRIMARY, |cmd| {
            gpu.cmd_reset_query_pool(cmd, queries, 0, 4);
            gpu.cmd_bind_pipeline(cmd, COMPUTE, pipeline);
            gpu.cmd_bind_descriptor_sets(cmd, COMPUTE, layout, 0, &[set], &[]);
            gpu.cmd_dispatch(cmd, 1, 1, 1);
            gpu.cmd_set_event(cmd, event.unwrap(), vk::PipelineStageFlags::COMPUTE_SHADER);
        });
        let fence = gpu.submit(*queue.lock().unwrap(), &[], cmd.unwrap(), &[(timeline, 1)]);
        gpu.wait(fence, u64::MAX).unwrap();
        assert_eq!(buffer.words[0].load(std::sync::atomic::Ordering::SeqCst), 1);

        gpu.destroy_fence(fence, None);
        gpu.destroy_semaphore(timeline, None);
        gpu.destroy_event(event.unwrap(), None);
        gpu.destroy_query_pool(queries, None);
        gpu.destroy_pipeline(pipeline, None);
        gpu.destroy_pipeline_cache(own_cache, None);
        gpu.destroy_pipeline_layout(layout, None);
        gpu.destroy_descriptor_update_template(template, None);
        gpu.destroy_descriptor_set_layout(set_layout, None);
        gpu.destroy_sampler(sampler.unwrap(), None);
        gpu.destroy_image(image, None);
        gpu.destroy_buffer(buffer.raw, None);
        gpu.free_memory(buffer.memory, None);
        gpu.destroy_descriptor_pool(sets, None);
        gpu.destroy_command_pool(pool, None);
        gpu.destroy_private_data_slot(slot, None);
    }
}

#[test]
#[cfg(target_env = "gnu")]
fn ten_thousand_rounds_on_eight_threads_leak_nothing() {
    const ROUNDS: usize = 10_000;
    let program = || unsafe {
        let gpu = &Gpu::new();
        let (code, queues) = (with_arguments(INCREMENT), [0, 1, 2].map(Mutex::new));
        let cache = gpu.create_pipeline_cache(&Default::default(), None).unwrap();
        let growth = |rounds: usize, work: &(dyn Fn(usize) + Sync)| {
            let before = in_use();
            std::thread::scope(|scope| {
                let share = |first| scope.spawn(move || (first..rounds).step_by(THREADS).for_each(work));
                Vec::from_iter((0..THREADS).map(share)).into_iter().for_each(|thread| thread.join().unwrap());
            });
            let after = in_use();
            [after[0] - before[0], after[1] - before[1]]
        };
        let work = |number| round(gpu, &queues[number % 3], &code, cache, number / THREADS);
        growth(800, &work);
        let limits = [ROUNDS as i64, 1 << 20];
        // A table may grow once, but a leak shows every time.
        let tries = (0..3).map(|_| growth(ROUNDS, &work));
        let mut tries =
            tries.inspect(|[heap, mapped]| println!("the heap grew by {heap} bytes, and mappings by {mapped}"));
        assert!(tries.any(|[heap, mapped]| heap < limits[0] && mapped < limits[1]));

        // The same measures must see the smallest object, or the smallest mapping, left behind in each round.
        assert!(growth(ROUNDS, &|_| _ = gpu.create_sampler(&Default::default(), None))[0] > limits[0]);
        assert!(growth(100, &|_| _ = gpu.allocate(64 << 10))[1] > limits[1]);
    };
    let Some(mut command) = command_for("only", "", program) else { return };
    // Freed blocks in a thread's cache would count as in use.
    finish_program(command.env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")).expect(0, &[]);
}

fn increments(gpu: &Gpu, code: &[u32]) {
    let (pipeline, buffer) = (gpu.pipeline(code, Default::default()), gpu.buffer(&[41]));
    gpu.run(|cmd| gpu.dispatch(cmd, pipeline, &[&buffer], 0, 1));
    assert_eq!(buffer.read(), [42]);
    unsafe {
        gpu.destroy_pipeline(pipeline, None);
        gpu.destroy_buffer(buffer.raw, None);
        gpu.free_memory(buffer.memory, None);
    }
}

#[test]
#[cfg(target_env = "gnu")]
fn instances_come_and_go_and_leave_no_thread() {
    let program = || {
        let code = with_arguments(INCREMENT);
        let life = |_| {
            let gpu = Gpu::new();
            increments(&gpu, &code);
            gpu.close();
            in_use()[2]
        };
        let threads = Vec::from_iter((0..30).map(life));
        // A thread that has been joined may still be counted for a moment.
        assert!(threads[20..].iter().min().unwrap() <= &(threads[0] + 1), "{threads:?}");
    };
    command_for("only", "", program).map(|mut command| finish_program(&mut command).expect(0, &[]));
}

#[test]
fn it_works_with_another_llvm_in_the_global_scope() {
    let Some(mut command) = command_for("only", "", || increments(&Gpu::new(), &with_arguments(INCREMENT))) else {
        return;
    };
    let root = finish(std::process::Command::new("rustc").args(["--print", "sysroot"])).stdout;
    let files = std::fs::read_dir(format!("{}/lib", root.trim())).unwrap().map(|entry| entry.unwrap().path());
    let llvm = files.into_iter().find(|path| path.to_string_lossy().contains("/libLLVM.so."));
    let Some(llvm) = require("the Rust toolchain's libLLVM", llvm.ok_or("it has none")) else { return };
    assert_eq!(finish_program(command.env("LD_PRELOAD", llvm).env("LANECRAFT_CACHE", "off")).expect(0, &[]).stderr, "");
}

#[test]
fn it_works_beside_lavapipe() {
    let program = || unsafe {
        let ours = Gpu::new();
        let devices = ours.instance.enumerate_physical_devices().unwrap();
        let other = devices.into_iter().find(|&device| name(&ours.instance, device).starts_with("llvmpipe")).unwrap();
        let lavapipe = Gpu::on(ours.entry.clone(), ours.instance.clone(), other, 1);
        [&lavapipe, &ours, &lavapipe, &ours].into_iter().for_each(|gpu| increments(gpu, &with_arguments(INCREMENT)));
    };
    let Some(under_exec) = command_for("only", "", program) else { return };
    let lavapipe = format!("/usr/share/vulkan/icd.d/lvp_icd.{}.json", std::env::consts::ARCH);
    let Some(_) = require("lavapipe", std::fs::metadata(&lavapipe)) else { return };
    // `exec` would hide all other drivers.
    let drivers = format!("{lavapipe}:{}", finish(&mut crate::lanecraft("exec --manifest")).stdout.trim());
    let mut words = under_exec.get_args().skip_while(|&word| word != "--").skip(1);
    let mut command = std::process::Command::new(words.next().unwrap());
    command.args(words).envs([(crate::CASE, "only"), ("VK_DRIVER_FILES", &drivers), ("LANECRAFT_CACHE", "off")]);
    finish_program(command.env("MESA_SHADER_CACHE_DISABLE", "true")).expect(0, &[]);
}
