//! `exec --check` on missing barriers between commands.

use Step::*;
use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};

use crate::gpu::{FOREVER, Gpu};
use crate::run_case;

type Scope = (Stage, Access);

const SHADER: Scope = (Stage::COMPUTE_SHADER, Access::NONE);
const SHADER_READ: Scope = (Stage::COMPUTE_SHADER, Access::SHADER_READ);
const SHADER_WRITE: Scope = (Stage::COMPUTE_SHADER, Access::SHADER_WRITE);
const TRANSFER: Scope = (Stage::TRANSFER, Access::NONE);
const TRANSFER_READ: Scope = (Stage::TRANSFER, Access::TRANSFER_READ);
const TRANSFER_WRITE: Scope = (Stage::TRANSFER, Access::TRANSFER_WRITE);
const INDIRECT_READ: Scope = (Stage::DRAW_INDIRECT, Access::INDIRECT_COMMAND_READ);

/// All work on one buffer of eight words, which is bound whole. A number is a word of it.
#[derive(Clone, Copy, Debug)]
enum Step {
    Read(u32),
    Write(u32),
    Add(u32),
    Fill(u32),
    Update(u32),
    CopyFrom(u32),
    /// Its counts are words 0 to 2.
    Indirect,
    Barrier(Scope, Scope),
    /// In the first version's form.
    OldBarrier(Scope, Scope),
    /// From shaders' writes to their reads, for one word.
    BufferBarrier(u32),
    /// Sets an event, takes the steps, and waits for it.
    Event(Scope, &'static [Step], Scope),
    Secondary(&'static Step),
    Submit,
    SubmitAndWait,
    SubmitWithSemaphore,
}

const RAW: &str = "reads bytes that a dispatch";

const FAULTY: &[(&[Step], &[&str])] = &[
    (&[Write(0), Read(0)], &[RAW, "test.comp:8", "from COMPUTE_SHADER (SHADER_WRITE) to COMPUTE_SHADER (SHADER_READ)"]),
    (&[Read(0), Write(0)], &["writes bytes", "read before"]),
    (&[Write(0), Write(0), Write(0)], &["writes bytes", "wrote before"]),
    (&[Add(0), Read(0)], &["updated before"]),
    (&[Fill(0), Read(0)], &["that vkCmdFillBuffer wrote"]),
    (&[Read(0), Update(0)], &["vkCmdUpdateBuffer writes"]),
    (&[Write(0), CopyFrom(0)], &["a copy reads"]),
    (&[Write(1), Barrier(SHADER_WRITE, SHADER_READ), Indirect], &["vkCmdDispatchIndirect reads"]),
    (&[Write(0), Barrier(SHADER, SHADER), Read(0)], &[RAW]),
    (&[Write(0), Barrier(SHADER, SHADER), Write(0)], &["wrote before"]),
    (&[Write(0), Barrier(SHADER_READ, SHADER_READ), Read(0)], &[RAW]),
    (&[Write(0), OldBarrier(SHADER_WRITE, SHADER_WRITE), Read(0)], &[RAW]),
    (&[Write(0), Barrier(TRANSFER_WRITE, SHADER_READ), Read(0)], &[RAW]),
    (&[Write(0), Barrier(SHADER_WRITE, SHADER_READ), CopyFrom(0)], &["a copy reads"]),
    (&[Barrier(SHADER_WRITE, SHADER_READ), Write(0), Read(0)], &[RAW]),
    (&[Write(0), BufferBarrier(4), Read(0)], &[RAW]),
    (&[Write(0), Barrier(SHADER_WRITE, TRANSFER), Barrier(INDIRECT_READ, SHADER_READ), Read(0)], &[RAW]),
    (&[Write(0), Event(SHADER, &[], SHADER), Read(0)], &[RAW]),
    (&[Event(SHADER_WRITE, &[Write(0)], SHADER_READ), Read(0)], &[RAW]),
    (&[Write(0), Secondary(&Read(0))], &[RAW]),
    (&[Write(0), Submit, Read(0)], &[RAW]),
];

const SOUND: &[&[Step]] = &[
    &[Write(0), Barrier(SHADER_WRITE, SHADER_READ), Read(0), Read(0)],
    &[Write(0), OldBarrier(SHADER_WRITE, SHADER_WRITE), Write(0)],
    &[Read(0), OldBarrier(SHADER, SHADER), Write(0)],
    &[Read(0), OldBarrier((Stage::BOTTOM_OF_PIPE, Access::NONE), (Stage::TOP_OF_PIPE, Access::NONE)), Fill(0)],
    &[
        Write(0),
        Barrier((Stage::ALL_COMMANDS, Access::MEMORY_WRITE), (Stage::ALL_COMMANDS, Access::MEMORY_READ)),
        Indirect,
    ],
    &[
        Fill(0),
        Barrier((Stage::CLEAR, Access::TRANSFER_WRITE), (Stage::COMPUTE_SHADER, Access::SHADER_STORAGE_READ)),
        Read(0),
    ],
    &[Write(0), Barrier(SHADER_WRITE, TRANSFER_READ), CopyFrom(0)],
    &[Write(1), Barrier(SHADER_WRITE, INDIRECT_READ), Indirect, Barrier(SHADER, TRANSFER), Fill(1)],
    &[Write(4), BufferBarrier(4), Read(4)],
    &[Write(0), Barrier(SHADER_WRITE, TRANSFER), Barrier(TRANSFER, SHADER_READ), Read(0)],
    &[Write(0), Barrier(SHADER_WRITE, SHADER_READ), Read(0), Barrier(SHADER, SHADER), Write(0)],
    &[Write(0), Event(SHADER_WRITE, &[Write(1)], SHADER_READ), Read(0)],
    &[Write(0), Secondary(&Barrier(SHADER_WRITE, SHADER_READ)), Read(0)],
    &[Write(0), Submit, Barrier(SHADER_WRITE, SHADER_READ), Read(0)],
    &[Write(0), SubmitAndWait, Read(0)],
    &[Write(0), SubmitWithSemaphore, Read(0)],
    &[Write(0), Write(1), Read(2), Fill(3), Update(4), CopyFrom(5)],
    &[Add(0), Add(0)],
];

struct Program<'g> {
    gpu: &'g Gpu,
    buffer: crate::gpu::Buffer,
}

impl Program<'_> {
    unsafe fn record(&self, cmd: vk::CommandBuffer, step: Step) {
        let (gpu, raw) = (self.gpu, self.buffer.raw);
        let dispatch = |body, word| gpu.dispatch(cmd, gpu.kernel(body), &[&self.buffer, &gpu.buffer(&[0])], word, 1);
        let global = |(src_stage_mask, src_access_mask), (dst_stage_mask, dst_access_mask)| {
            [vk::MemoryBarrier2 {
                src_stage_mask,
                src_access_mask,
                dst_stage_mask,
                dst_access_mask,
                ..Default::default()
            }]
        };
        let dependency = vk::DependencyInfo::default();
        unsafe {
            match step {
                Read(word) => dispatch("b[0] = a[p];", word),
                Write(word) => dispatch("a[p] = 1;", word),
                Add(word) => dispatch("atomicAdd(a[p], 1);", word),
                Fill(word) => gpu.cmd_fill_buffer(cmd, raw, 4 * u64::from(word), 4, 1),
                Update(word) => gpu.cmd_update_buffer(cmd, raw, 4 * u64::from(word), &[0; 4]),
                CopyFrom(word) => {
                    let region = vk::BufferCopy { src_offset: 4 * u64::from(word), dst_offset: 0, size: 4 };
                    gpu.cmd_copy_buffer(cmd, raw, gpu.buffer(&[0]).raw, &[region]);
                }
                Indirect => {
                    gpu.cmd_bind_pipeline(cmd, crate::gpu::COMPUTE, gpu.kernel(""));
                    gpu.cmd_dispatch_indirect(cmd, raw, 0);
                }
                Barrier(from, to) => gpu.cmd_pipeline_barrier2(cmd, &dependency.memory_barriers(&global(from, to))),
                OldBarrier(from, to) => {
                    let [first, second] = [from.0, to.0].map(|it| vk::PipelineStageFlags::from_raw(it.as_raw() as u32));
                    let [made, seen] = [from.1, to.1].map(|it| vk::AccessFlags::from_raw(it.as_raw() as u32));
                    let barriers = [vk::MemoryBarrier::default().src_access_mask(made).dst_access_mask(seen)];
                    let barriers = &barriers[..usize::from(!made.is_empty())];
                    gpu.cmd_pipeline_barrier(cmd, first, second, Default::default(), barriers, &[], &[]);
                }
                BufferBarrier(word) => {
                    let barrier = vk::BufferMemoryBarrier::default().buffer(raw).offset(4 * u64::from(word)).size(4);
                    let barrier = barrier.src_access_mask(vk::AccessFlags::SHADER_WRITE);
                    let barriers = [barrier.dst_access_mask(vk::AccessFlags::SHADER_READ)];
                    let stage = vk::PipelineStageFlags::COMPUTE_SHADER;
                    gpu.cmd_pipeline_barrier(cmd, stage, stage, Default::default(), &[], &barriers, &[]);
                }
                Event(from, between, to) => {
                    let (event, barriers) = (gpu.create_event(&Default::default(), None).unwrap(), global(from, to));
                    gpu.cmd_set_event2(cmd, event, &dependency.memory_barriers(&barriers));
                    between.iter().for_each(|&step| self.record(cmd, step));
                    gpu.cmd_wait_events2(cmd, &[event], &[dependency.memory_barriers(&barriers)]);
                }
                Secondary(&step) => {
                    let inner =
                        gpu.try_record(gpu.pool, vk::CommandBufferLevel::SECONDARY, |cmd| self.record(cmd, step));
                    gpu.cmd_execute_commands(cmd, &[inner.unwrap()]);
                }
                Submit | SubmitAndWait | SubmitWithSemaphore => {}
            }
        }
    }
}

fn run(gpu: &Gpu, steps: &[Step]) {
    let (program, mut waits) = (Program { gpu, buffer: gpu.buffer(&[1; 8]) }, vec![]);
    for batch in steps.split_inclusive(|step| matches!(step, Submit | SubmitAndWait | SubmitWithSemaphore)) {
        let cmd = gpu.record(|cmd| batch.iter().for_each(|&step| unsafe { program.record(cmd, step) }));
        let signals = Vec::from_iter(matches!(batch, [.., SubmitWithSemaphore]).then(|| (gpu.timeline(0), 1)));
        let fence = gpu.submit(0, &waits, cmd, &signals);
        if !matches!(batch, [.., Submit | SubmitWithSemaphore]) {
            gpu.wait(fence, FOREVER).unwrap();
        }
        waits = signals;
    }
}

#[test]
fn a_missing_barrier_is_one_error() {
    for (steps, words) in FAULTY {
        let Some(finished) = run_case(&format!("{steps:?}"), "--check", |gpu| run(gpu, steps)) else { continue };
        assert!(finished.stderr.contains("1 error, 0 notes"), "{steps:?}\n{}", finished.stderr);
        finished.expect(1, words).expect(1, &["error[data-race]: missing pipeline barrier"]);
    }
}

#[test]
fn commands_that_are_ordered_or_apart_give_no_finding() {
    for steps in SOUND {
        let Some(finished) = run_case(&format!("{steps:?}"), "--check", |gpu| run(gpu, steps)) else { continue };
        assert!(
            finished.status == Some(0) && finished.stderr.contains("no findings"),
            "{steps:?}\n{}",
            finished.stderr
        );
    }
}
