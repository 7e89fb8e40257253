//! Decides which thread runs a device's batches, and wakes those who wait.
//!
//! Each queue has a thread, so submission is asynchronous. But most programs submit and then wait at once, and waking
//! one thread while another falls asleep costs more than a small batch. So a thread that waits runs the batches that it
//! waits for, and once a program has shown that habit, the queue's own thread only looks in now and then.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use ash::vk;
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::counter::Side;
use super::{Batch, Counter, Goal, Until};
use crate::commands::Executor;
use crate::error::{Error, Result};

/// A wait this soon after a submit shows the habit, and a batch that has lain for this long breaks it.
const PROMPT: Duration = Duration::from_micros(200);
/// How often the queue's thread looks in, and for how long after the last submit.
const LOOK_EVERY: Duration = Duration::from_millis(1);
const LOOK_FOR: Duration = Duration::from_millis(100);
/// How long a thread yields before it sleeps.
const SPIN: Duration = Duration::from_micros(30);
/// A batch cannot be left halfway, so only a wait with no timeout to speak of runs one.
const UNLIMITED: Duration = Duration::from_secs(3600);
/// The stack that a program's thread must have left to run shaders, and that of our own.
const BORROWED_STACK: usize = 1 << 20;
const STACK: usize = 64 << 20;

pub struct Scheduler {
    state: Mutex<State>,
    /// For those who wait for a counter.
    progress: Condvar,
    /// For the queues' threads.
    work: Condvar,
    /// Counts submits and signals, for spinning on.
    changes: AtomicU64,
    lost: AtomicBool,
    /// How often the host has seen something finish.
    host_waits: AtomicU64,
}

struct State {
    queues: Vec<QueueState>,
    closed: bool,
}

struct QueueState {
    pending: VecDeque<Batch>,
    /// Taken by the thread that runs a batch.
    executor: Option<Executor>,
    submitted: u64,
    finished: Arc<Counter>,
    last_submit: Instant,
    /// When the queue last went from nothing to do to something.
    woke: Instant,
    host_waits: u64,
    thread: Option<JoinHandle<()>>,
    expects_waiter: bool,
    /// Whether its thread will look in without being woken.
    looks_in: bool,
}

impl QueueState {
    fn is_ready(&self) -> bool {
        self.executor.is_some() && self.pending.front().is_some_and(|batch| batch.waits.iter().all(Goal::is_met))
    }
}

impl Scheduler {
    pub fn new(executors: impl Iterator<Item = Executor>) -> Arc<Self> {
        let queue = |executor| QueueState {
            pending: VecDeque::new(),
            executor: Some(executor),
            submitted: 0,
            finished: Arc::default(),
            last_submit: Instant::now(),
            woke: Instant::now(),
            host_waits: 0,
            thread: None,
            expects_waiter: true,
            looks_in: false,
        };
        Arc::new(Self {
            state: Mutex::new(State { queues: executors.map(queue).collect(), closed: false }),
            progress: Condvar::new(),
            work: Condvar::new(),
            changes: 0.into(),
            lost: false.into(),
            host_waits: 0.into(),
        })
    }

    /// Ends the queues' threads.
    pub fn close(&self) {
        let mut state = self.state.lock();
        state.closed = true;
        let threads: Vec<_> = state.queues.iter_mut().filter_map(|queue| queue.thread.take()).collect();
        self.lose();
        drop(state);
        threads.into_iter().for_each(|thread| drop(thread.join()));
    }

    fn lose(&self) {
        self.lost.store(true, Relaxed);
        self.changes.fetch_add(1, Relaxed);
        self.progress.notify_all();
        self.work.notify_all();
    }

    fn alive(&self) -> Result<()> {
        if self.lost.load(Relaxed) { Err(vk::Result::ERROR_DEVICE_LOST.into()) } else { Ok(()) }
    }

    pub(super) fn submit(self: &Arc<Self>, index: usize, batches: Vec<Batch>) -> Result<()> {
        self.alive()?;
        let queue = &mut self.state.lock().queues[index];
        queue.pending.try_reserve(batches.len())?;
        if queue.thread.is_none() {
            let (scheduler, builder) = (self.clone(), thread::Builder::new().name("lanecraft queue".into()));
            let thread = builder.stack_size(STACK).spawn(move || scheduler.serve(index));
            queue.thread = Some(thread.map_err(|cause| Error::new(vk::Result::ERROR_OUT_OF_HOST_MEMORY, cause))?);
        }
        queue.last_submit = Instant::now();
        if queue.pending.is_empty() {
            queue.woke = queue.last_submit;
        }
        for mut batch in batches {
            batch.waits.iter_mut().for_each(|goal| goal.take_turn(Side::Wait));
            batch.signals.iter_mut().for_each(|goal| goal.take_turn(Side::Signal));
            queue.submitted += 1;
            batch.signals.push(Goal::new(queue.finished.clone(), queue.submitted));
            let host_waits = self.host_waits.load(Relaxed);
            batch.follows_host_wait = std::mem::replace(&mut queue.host_waits, host_waits) != host_waits;
            queue.pending.push_back(batch);
        }
        self.changes.fetch_add(1, Relaxed);
        if !(queue.expects_waiter && queue.looks_in) {
            self.work.notify_all();
        }
        Ok(())
    }

    pub(super) fn idle(&self, index: usize) -> Goal {
        let queue = &self.state.lock().queues[index];
        Goal::new(queue.finished.clone(), queue.submitted)
    }

    pub fn signal(&self, goal: &Goal) {
        let mut state = self.state.lock();
        goal.reach();
        self.announce();
        self.hand_over(&mut state);
    }

    fn announce(&self) {
        self.changes.fetch_add(1, Relaxed);
        self.progress.notify_all();
    }

    /// Leaves whatever can run to the queues' own threads.
    fn hand_over(&self, state: &mut State) {
        for queue in state.queues.iter_mut().filter(|queue| queue.is_ready()) {
            queue.expects_waiter = false;
            self.work.notify_all();
        }
    }

    /// A semaphore's value.
    pub fn read(&self, counter: Arc<Counter>) -> Result<u64> {
        self.poll(&Goal::new(counter.clone(), counter.value().saturating_add(1)).into())?;
        self.host_waits.fetch_add(1, Relaxed);
        Ok(counter.value())
    }

    /// A program that does nothing but ask would take a core from its own shaders, so it is made to wait a little.
    pub fn poll(&self, until: &Until) -> Result<bool> {
        const PATIENCE: u32 = 8;
        // How often this thread has asked in vain, how many changes there had been, and when it last asked.
        thread_local!(static STREAK: Cell<Option<(u32, u64, Instant)>> = const { Cell::new(None) });
        let changes = self.changes.load(Relaxed);
        let unbroken = STREAK.get().filter(|&(_, seen, last)| seen == changes && last.elapsed() < PROMPT);
        let streak = unbroken.map_or(0, |(streak, ..)| streak.saturating_add(1));
        let is_busy = || self.state.lock().queues.iter().any(|queue| queue.executor.is_none() || queue.is_ready());
        let met = self.wait_for(until, if streak >= PATIENCE && is_busy() { LOOK_EVERY } else { Duration::ZERO })?;
        STREAK.set((!met).then(|| (streak, changes, Instant::now())));
        Ok(met)
    }

    /// The timeout is in nanoseconds.
    pub fn wait(&self, until: &Until, timeout: u64) -> Result<vk::Result> {
        let met = if timeout == 0 { self.poll(until) } else { self.wait_for(until, Duration::from_nanos(timeout)) }?;
        Ok(if met { vk::Result::SUCCESS } else { vk::Result::TIMEOUT })
    }

    fn wait_for(&self, until: &Until, timeout: Duration) -> Result<bool> {
        let start = Instant::now();
        let can_run = timeout >= UNLIMITED && stacker::remaining_stack().is_some_and(|bytes| bytes >= BORROWED_STACK);
        let needs =
            |queue: &QueueState| queue.pending.iter().flat_map(|batch| &batch.signals).any(|it| until.needs(it));
        let mut state = self.state.lock();
        for queue in state.queues.iter_mut().filter(|queue| can_run && start - queue.last_submit < PROMPT) {
            queue.expects_waiter = true;
        }
        let mut ran = false;
        while !until.is_met() && self.alive().is_ok() {
            if let Some(index) = state.queues.iter().position(|queue| can_run && queue.is_ready() && needs(queue)) {
                self.run(&mut state, index);
                ran = true;
                continue;
            }
            self.hand_over(&mut state);
            match timeout.checked_sub(start.elapsed()) {
                Some(left) if !left.is_zero() => self.pause(&mut state, &self.progress, left, start.elapsed() < SPIN),
                _ => return Ok(false),
            }
        }
        if ran {
            self.hand_over(&mut state);
        }
        self.host_waits.fetch_add(1, Relaxed);
        self.alive().map(|()| true)
    }

    /// Waits within a batch.
    pub fn stall_until(&self, goal: &Goal) -> Result<()> {
        let mut state = self.state.lock();
        self.hand_over(&mut state);
        self.progress.wait_while(&mut state, |_| !goal.is_met() && self.alive().is_ok());
        self.alive()
    }

    /// Returns when something may have changed. With `spin` it does not sleep, and soon gives up.
    fn pause(&self, state: &mut MutexGuard<'_, State>, signal: &Condvar, longest: Duration, spin: bool) {
        let (seen, start) = (self.changes.load(Relaxed), Instant::now());
        if spin {
            MutexGuard::unlocked(state, || {
                while self.changes.load(Relaxed) == seen && start.elapsed() < SPIN.min(longest) {
                    thread::yield_now();
                }
            });
        } else {
            signal.wait_for(state, longest.min(UNLIMITED));
        }
    }

    /// The life of a queue's thread.
    fn serve(&self, index: usize) {
        let (mut state, mut ran) = (self.state.lock(), false);
        while !state.closed {
            let queue = &mut state.queues[index];
            if queue.is_ready() && self.alive().is_ok() && (!queue.expects_waiter || queue.woke.elapsed() > PROMPT) {
                queue.expects_waiter = false;
                self.run(&mut state, index);
                self.hand_over(&mut state);
                ran = true;
                continue;
            }
            queue.looks_in = queue.expects_waiter && queue.last_submit.elapsed() < LOOK_FOR;
            let (longest, spin) = (if queue.looks_in { LOOK_EVERY } else { UNLIMITED }, ran && !queue.expects_waiter);
            self.pause(&mut state, &self.work, longest, spin);
            ran = false;
        }
    }

    /// Runs a ready queue's next batch. An error or a panic loses the device.
    fn run(&self, state: &mut MutexGuard<'_, State>, index: usize) {
        let queue = &mut state.queues[index];
        let (Some(mut executor), Some(batch)) = (queue.executor.take(), queue.pending.pop_front()) else { return };
        // This batch may wait for what another queue's does.
        self.hand_over(state);
        let mut work = || {
            if batch.follows_host_wait || !batch.waits.is_empty() {
                executor.synchronize();
            }
            lanecraft_cpu::with_default_floats(|| batch.commands.iter().try_for_each(|it| executor.run(it, self)))
        };
        let outcome: vk::Result = MutexGuard::unlocked(state, || crate::ffi::guard("the queue", &mut work));
        if outcome != vk::Result::SUCCESS {
            self.lose();
        }
        state.queues[index].executor = Some(executor);
        state.queues[index].woke = Instant::now();
        batch.signals.iter().for_each(Goal::reach);
        self.announce();
    }
}
