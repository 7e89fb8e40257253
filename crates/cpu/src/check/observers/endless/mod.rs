//! Loops that cannot end.
//!
//! A loop is proved endless when all that its exits depend on comes round to what it was before (Brent's cycle
//! detection). A counter that does not decide an exit is left out of that. Where no cycle is in reach and no counter
//! promises an end, the loop is given up on after more rounds than there is data to explain.

mod counter;
mod slice;

use counter::Counter;
use cranelift_entity::SecondaryMap;
use lanecraft_ir::{Kind, Statement, Variable};
use rustc_hash::FxHashMap;
use slice::{Separate, Slice};

use crate::interpreter::{Landing, Lanes, Observer, Step};
use crate::worker::{Stop, Worker};
use crate::{Finding, FindingKind};

/// Most loops end before this, and cost nothing.
const FIRST_LOOK: u64 = 16;
/// The rounds that a loop may take beyond one for each byte of the buffers, before rounding up to a power of two.
const PATIENCE: u64 = 1 << 21;
/// The same, for a loop whose counter is sure to end it, and for one that has been going out of bounds.
const COUNTED_PATIENCE: u64 = 1 << 28;
const ASTRAY_PATIENCE: u64 = 1 << 14;

#[derive(PartialEq)]
struct State {
    active: Lanes,
    writes: u64,
    values: Vec<u64>,
}

pub(in crate::check) struct Endless {
    buffer_bytes: u64,
    separate: Separate,
    /// Whether any access has been out of bounds.
    astray: bool,
    slices: FxHashMap<*const Statement, (Slice, Option<Counter>)>,
    /// By register file and loop.
    earlier: FxHashMap<(usize, *const Statement), State>,
    /// How often each memory has changed.
    aliased_writes: u64,
    variable_writes: SecondaryMap<Variable, u64>,
    pub finding: Option<Finding>,
}

impl Endless {
    pub fn new(worker: &Worker<'_>) -> Self {
        let tables = worker.memory.tables;
        let (buffer_bytes, separate) =
            (tables.spans.iter().map(|span| span.len()).sum(), Separate::of(worker.kernel, tables));
        let (slices, earlier, variable_writes) = Default::default();
        Self {
            buffer_bytes,
            separate,
            astray: false,
            slices,
            earlier,
            aliased_writes: 0,
            variable_writes,
            finding: None,
        }
    }

    fn stop(&mut self, step: &Step<'_, '_>, message: String, help: &'static str) -> Result<(), Stop> {
        let label = format!("{} never leaves it", step.invocation(step.active.0.trailing_zeros() as usize));
        self.finding = Some(Finding::error(FindingKind::NoProgress, message, help).at(
            step.program,
            step.statement.location,
            label,
        ));
        Err(Stop)
    }
}

impl<'p> Observer<'p> for Endless {
    fn accessed(&mut self, step: &Step<'_, 'p>, landing: &Landing) {
        self.astray |= !landing.misses.is_empty();
        match step
            .statement
            .address()
            .filter(|_| landing.changed != Lanes::NONE)
            .map(|address| self.separate.memory(address))
        {
            Some(Some(variable)) => self.variable_writes[variable] += 1,
            Some(None) => self.aliased_writes += 1,
            None => {}
        }
    }

    fn repeated(&mut self, step: &Step<'_, 'p>, rounds: u64) -> Result<(), Stop> {
        if rounds < FIRST_LOOK {
            return Ok(());
        }
        let key = (step.file, std::ptr::from_ref(step.statement));
        let analyse =
            || (Slice::of(step.program, &self.separate, step.statement), Counter::of(step.program, step.statement));
        let (slice, counter) = self.slices.entry(key.1).or_insert_with(analyse);
        let only_counter = counter.as_ref().filter(|counter| counter.is_only_exit && rounds == FIRST_LOOK);
        if let Some(lane) =
            only_counter.and_then(|counter| step.active.into_iter().find(|&lane| counter.misses_its_end(step, lane)))
        {
            let stuck = Step { active: Lanes(1 << lane), ..*step };
            return self.stop(
                &stuck,
                "this loop cannot end: its counter steps over the limit".into(),
                "compare with `<` or `>`",
            );
        }
        let patience = self.buffer_bytes + if self.astray { ASTRAY_PATIENCE } else { PATIENCE };
        let counted = |lane| counter.as_ref().is_some_and(|counter| counter.ends_within(step, lane, COUNTED_PATIENCE));
        if rounds >= patience && rounds.is_power_of_two() && step.active.any_lane(|lane| !counted(lane)) {
            let help =
                "check that the loop's condition can become false; if it really takes this long, allow `no-progress`";
            return self.stop(step, format!("this loop has not ended after {rounds} rounds"), help);
        }
        let writes = slice
            .memories
            .iter()
            .map(|memory| memory.map_or(self.aliased_writes, |variable| self.variable_writes[variable]))
            .sum();
        let values = || {
            slice
                .parameters
                .iter()
                .flat_map(|&parameter| step.active.map(move |lane| step.registers.get(parameter, lane)))
        };
        let same = |state: &State| {
            state.active == step.active && state.writes == writes && state.values.iter().copied().eq(values())
        };
        if rounds > FIRST_LOOK && !slice.open && self.earlier.get(&key).is_some_and(same) {
            let waits = step.statement.any(&|inner| match inner.kind {
                Kind::Load(_, ordering) => ordering.is_shared_live(),
                _ => matches!(inner.kind, Kind::Atomic(..)),
            });
            return if waits && !slice.memories.is_empty() {
                let help = "the invocation that could end the wait need not run meanwhile: lanes that left the loop wait at its end, and \
                    Vulkan promises no progress to other subgroups or later workgroups. Use atomics, a barrier or another dispatch";
                self.stop(step, "this loop waits for a write that never comes".into(), help)
            } else {
                self.stop(
                    step,
                    "this loop cannot end: nothing that decides its exit changes any more".into(),
                    "check its step and its condition",
                )
            };
        } else if rounds.is_power_of_two() {
            self.earlier.insert(key, State { active: step.active, writes, values: values().collect() });
        }
        Ok(())
    }
}
