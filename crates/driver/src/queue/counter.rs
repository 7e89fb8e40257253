//! Fences, events, semaphores and queries are all one thing: a number that some wait to see reach a value.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ash::vk;
use smallvec::SmallVec;

use crate::error::Result;
use crate::ffi::Valid;

#[derive(Default)]
pub struct Counter {
    value: AtomicU64,
    /// For a binary semaphore, how many waits and how many signals have been submitted. Its nth wait is for its nth
    /// signal, so no queue can take one that was meant for another.
    turns: Option<[AtomicU64; 2]>,
}

#[derive(Clone, Copy)]
pub(super) enum Side {
    Wait,
    Signal,
}

impl Counter {
    /// A fence or an event.
    pub fn flag(set: bool) -> Self {
        Self { value: u64::from(set).into(), turns: None }
    }

    pub fn semaphore(info: &Valid<vk::SemaphoreCreateInfo<'_>>) -> Self {
        let timeline = info
            .next::<vk::SemaphoreTypeCreateInfo<'_>>()
            .filter(|it| it.semaphore_type == vk::SemaphoreType::TIMELINE);
        Self {
            value: timeline.map_or(0, |it| it.initial_value).into(),
            turns: timeline.is_none().then(Default::default),
        }
    }

    pub fn value(&self) -> u64 {
        self.value.load(Ordering::Acquire)
    }

    pub fn reset(&self) {
        self.value.store(0, Ordering::Release);
    }
}

/// A value to wait for, or to signal.
pub struct Goal {
    counter: Arc<Counter>,
    value: u64,
}

impl Goal {
    pub fn new(counter: Arc<Counter>, value: u64) -> Self {
        Self { counter, value }
    }

    pub fn set(flag: Arc<Counter>) -> Self {
        Self::new(flag, 1)
    }

    pub fn is_met(&self) -> bool {
        self.counter.value() >= self.value
    }

    fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.counter, &other.counter) && self.value == other.value
    }

    /// Only the scheduler may, since it must wake those who wait.
    pub(super) fn reach(&self) {
        self.counter.value.fetch_max(self.value, Ordering::AcqRel);
    }

    /// Gives a binary semaphore's wait or signal its value, as it is submitted.
    pub(super) fn take_turn(&mut self, side: Side) {
        if let Some(turns) = &self.counter.turns {
            self.value = turns[side as usize].fetch_add(1, Ordering::Relaxed) + 1;
        }
    }
}

/// What the host waits for: all of some goals, or any.
pub struct Until {
    pub goals: SmallVec<[Goal; 2]>,
    pub all: bool,
}

impl Until {
    pub fn semaphores(info: &Valid<vk::SemaphoreWaitInfo<'_>>) -> Result<Self> {
        let goals = info.semaphores().iter().zip(info.values()).map(|(it, &value)| Ok(Goal::new(it.get()?, value)));
        Ok(Self { goals: goals.collect::<Result<_>>()?, all: !info.flags.contains(vk::SemaphoreWaitFlags::ANY) })
    }

    pub fn is_met(&self) -> bool {
        if self.all { self.goals.iter().all(Goal::is_met) } else { self.goals.iter().any(Goal::is_met) }
    }

    /// Whether the wait cannot end before `signal`. One that is for a lower value might.
    pub(super) fn needs(&self, signal: &Goal) -> bool {
        (self.all || self.goals.len() == 1) && self.goals.iter().any(|goal| signal.is(goal) && !goal.is_met())
    }
}

impl From<Goal> for Until {
    fn from(goal: Goal) -> Self {
        Self { goals: [goal].into_iter().collect(), all: true }
    }
}
