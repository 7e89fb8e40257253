//! Runs a kernel's workgroups over the threads.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use lanecraft_ir::image::Images;
use lanecraft_ir::{Program, with_deep_stack};

use crate::fault::unflatten;
use crate::interpreter::Interpreter;
use crate::interrupt::{Limit, watched};
use crate::memory::Tables;
use crate::variants::Variant;
use crate::worker::{Report, Worker};
use crate::{CompileError, Fault, FaultKind, Kernel, Message, View, pool};

/// Work shorter than this is done before another thread could join in.
const SOLO_TIME: Duration = Duration::from_micros(20);

/// The buffers at one descriptor binding.
#[derive(Clone, Debug)]
pub struct Binding<'a> {
    /// The descriptor set.
    pub set: u32,
    /// The binding within the set.
    pub binding: u32,
    /// One for each descriptor.
    pub views: Vec<View<'a>>,
}

/// One run of a kernel.
#[derive(Clone, Debug, Default)]
pub struct Dispatch<'a> {
    /// How many workgroups to run along x, y and z.
    pub groups: [u32; 3],
    /// The first workgroup's `gl_WorkGroupID`.
    pub base: [u32; 3],
    /// The buffers, and the bytes of images.
    pub bindings: &'a [Binding<'a>],
    /// What the images and samplers are. The program must have been imported for their states.
    pub images: Option<&'a Images>,
    /// The push constants.
    pub push_constants: &'a [u8],
    /// The memory that device addresses lead to; see [`device_address`](crate::device_address).
    pub allocations: &'a [View<'a>],
    /// How long it may run.
    pub timeout: Option<Duration>,
}

/// What came of a dispatch.
#[derive(Debug)]
#[must_use]
pub struct Outcome {
    /// What it printed, by workgroup, then by invocation, then in the order of printing.
    pub messages: Vec<Message>,
    /// Whether it ran to its end.
    pub result: Result<(), DispatchError>,
}

/// Why a dispatch did not run to its end.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum DispatchError {
    /// The shader's fault; every other variant is the caller's.
    #[error(transparent)]
    Fault(#[from] Fault),
    #[error(transparent)]
    Compile(#[from] CompileError),
    #[error("the shader uses the binding {set}:{binding}, but nothing is bound there")]
    Unbound { set: u32, binding: u32 },
    #[error("a buffer of {0} bytes is over the CPU's limit of {limit}", limit = crate::MAX_BUFFER_BYTES)]
    BufferSize(usize),
    #[error("the buffer at {set}:{binding} is used by atomics, so it must start at a multiple of {alignment} bytes")]
    Misaligned { set: u32, binding: u32, alignment: u32 },
    #[error("the run was interrupted")]
    Interrupted,
    #[error("{0:?} workgroups are more than 2^64")]
    Groups([u32; 3]),
    #[error("the dispatch has no invocation ({}, {}, {})", .0[0], .0[1], .0[2])]
    Invocation([u32; 3]),
}

/// Hands out workgroups in order, so that the lowest unfinished one is always running.
pub(crate) struct Schedule {
    next: AtomicU64,
    /// Workgroups from this one on must stop. A fault lowers it to its own, so the lowest fault is the one reported.
    pub limit: Limit,
    base: [u32; 3],
    pub groups: [u32; 3],
    pub total: u64,
}

impl Schedule {
    pub fn new(&Dispatch { base, groups, .. }: &Dispatch<'_>) -> Result<Self, DispatchError> {
        let total = groups.iter().try_fold(1u64, |total, &count| total.checked_mul(count.into()));
        let total = total.ok_or(DispatchError::Groups(groups))?;
        Ok(Self { next: 0.into(), limit: Limit::new(total), base, groups, total })
    }

    /// The `gl_WorkGroupID` of the workgroup with this index.
    pub fn workgroup(&self, index: u64) -> [u32; 3] {
        let place = unflatten(index, self.groups);
        [0, 1, 2].map(|axis| self.base[axis].wrapping_add(place[axis]))
    }

    /// The same workgroups, none of which has run.
    pub fn fresh(&self) -> Self {
        Self { next: 0.into(), limit: Limit::new(self.total), ..*self }
    }

    /// Chunks shrink towards the end, so that the threads finish together.
    fn take(&self) -> Option<Range<u64>> {
        let limit = self.limit.load(Relaxed);
        let end = |start: u64| start + ((limit - start) / (4 * pool::threads() as u64)).max(1);
        let start = self.next.fetch_update(Relaxed, Relaxed, |start| (start < limit).then(|| end(start))).ok()?;
        Some(start..end(start))
    }
}

impl Kernel {
    /// Runs the workgroups, and returns when all have finished or one has faulted.
    pub fn dispatch(&self, dispatch: &Dispatch<'_>) -> Outcome {
        let mut messages = Vec::new();
        let result = match watched(|| self.try_dispatch(dispatch, &mut messages)) {
            (Err(DispatchError::Fault(Fault { kind: FaultKind::Timeout(_), .. })), true) => {
                Err(DispatchError::Interrupted)
            }
            (result, _) => result,
        };
        Outcome { messages, result }
    }

    fn try_dispatch(&self, dispatch: &Dispatch<'_>, messages: &mut Vec<Message>) -> Result<(), DispatchError> {
        let general = &self.interpreted.whole;
        let (tables, schedule) = (Tables::new(general, dispatch)?, Schedule::new(dispatch)?);
        let variants = self.variants.as_ref().filter(|_| schedule.total > 0);
        let choice = variants.map(|variants| variants.choose(&general.program, dispatch, &tables)).transpose()?;
        let variant = choice.as_ref().map_or(&self.interpreted, |choice| &choice.variant);
        let schedule =
            variant.regrouped.map_or(Ok(schedule), |groups| Schedule::new(&Dispatch { groups, ..dispatch.clone() }))?;
        let total = schedule.total;
        let (report, time) = with_timeout(dispatch.timeout, &schedule, || variant.run(&tables, &schedule));
        variants.zip(choice).into_iter().for_each(|(variants, choice)| variants.charge(choice, time));
        let unfinished = report.stopped.is_some() || schedule.next.load(Relaxed) < total;
        let fault = match (report.fault, dispatch.timeout) {
            (Some((_, fault)), _) => Some(fault),
            (None, Some(timeout)) if unfinished => {
                let line = report.stopped.flatten().map(|line| general.program.declarations.lines[line].clone());
                Some(Fault { kind: FaultKind::Timeout(timeout), line })
            }
            (None, None) if unfinished => return Err(DispatchError::Interrupted),
            (None, _) => None,
        };
        *messages = crate::printf::in_order(report.messages);
        fault.map_or(Ok(()), |fault| Err(fault.into()))
    }

    /// The lowered program that most of a dispatch's workgroups run, once the JIT has specialized it.
    pub fn specialized(&self, dispatch: &Dispatch<'_>) -> Result<Program, DispatchError> {
        let general = &self.interpreted.whole;
        let (tables, variants) =
            (Tables::new(general, dispatch)?, self.variants.as_ref().filter(|_| !dispatch.groups.contains(&0)));
        let specialized = with_deep_stack(|| variants?.specialized(&general.program, dispatch, &tables));
        Ok(specialized.unwrap_or_else(|| general.program.clone()))
    }
}

impl Variant {
    fn run(&self, tables: &Tables<'_>, schedule: &Schedule) -> (Report, Duration) {
        let (report, start, total) = (Mutex::new(Report::default()), Instant::now(), schedule.total);
        let work = |until: Option<Instant>| {
            let mut workers = [None, None];
            let mut interpreter = Interpreter::new(&self.whole.arrangement, ());
            let mut next = schedule.take();
            while let Some(chunk) = next {
                let (stretch, inside) = self.stretch(chunk.clone(), schedule);
                let code = self.interior.as_ref().filter(|_| inside).map_or(&self.whole, |(code, _)| code);
                let worker = workers[usize::from(inside)].get_or_insert_with(|| Worker::new(code, tables, schedule));
                let rest = stretch.end..chunk.end;
                // The report says why a workgroup stopped, and the schedule then hands out no more.
                next = match worker.run(stretch, &mut interpreter) {
                    Ok(()) if !rest.is_empty() => Some(rest),
                    _ => until.is_none_or(|until| Instant::now() < until).then(|| schedule.take()).flatten(),
                };
            }
            for worker in workers.into_iter().flatten() {
                report.lock().unwrap_or_else(PoisonError::into_inner).merge(worker.report);
            }
        };
        if total == 1 || self.group_nanos.load(Relaxed).saturating_mul(total) < SOLO_TIME.as_nanos() as u64 {
            work(Some(start + 2 * SOLO_TIME));
        }
        let shared = schedule.next.load(Relaxed) < total;
        if shared {
            pool::run(&|| work(None));
        }
        let time = start.elapsed();
        let busy = time.as_nanos() as u64 * if shared { pool::threads() as u64 } else { 1 };
        self.group_nanos.store(busy.div_ceil(total.max(1)), Relaxed);
        (report.into_inner().unwrap_or_else(PoisonError::into_inner), time)
    }
}

pub(crate) fn with_timeout<T>(timeout: Option<Duration>, schedule: &Schedule, run: impl FnOnce() -> T) -> T {
    let Some(timeout) = timeout else { return run() };
    std::thread::scope(|scope| {
        let (_running, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            if finished.recv_timeout(timeout) == Err(mpsc::RecvTimeoutError::Timeout) {
                schedule.limit.store(0, Relaxed);
            }
        });
        run()
    })
}
