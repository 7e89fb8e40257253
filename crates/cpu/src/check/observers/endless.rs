//! Loops that cannot end.
//!
//! A loop is proved endless when all that its exits depend on comes round to what it was before (Brent's cycle
//! detection). A counter that does not decide an exit is left out of that. Where no cycle is in reach, the loop is
//! given up on after more rounds than there is data to explain.

use cranelift_entity::SecondaryMap;
use lanecraft_ir::{Address, Kind, Op, Program, Space, Statement, Value, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::interpreter::{Landing, Lanes, Observer, Step};
use crate::worker::Stop;
use crate::{Finding, FindingKind};

/// Most loops end before this, and cost nothing.
const FIRST_LOOK: u64 = 16;
/// The rounds that a loop may take beyond one for each byte of the buffers.
const PATIENCE: u64 = 1 << 22;

/// What a loop's exits depend on.
struct Slice {
    parameters: Vec<Value>,
    /// Shared and private variables, and `None` for all buffers, since those may alias.
    memories: Vec<Option<Variable>>,
    /// Whether other subgroups run in between, and may yet write that memory.
    open: bool,
}

#[derive(PartialEq)]
struct State {
    active: Lanes,
    writes: u64,
    values: Vec<u64>,
}

pub(in crate::check) struct Endless {
    limit: u64,
    slices: FxHashMap<*const Statement, Slice>,
    /// By register file and loop.
    earlier: FxHashMap<(usize, *const Statement), State>,
    /// How often each memory has changed.
    buffer_writes: u64,
    variable_writes: SecondaryMap<Variable, u64>,
    pub finding: Option<Finding>,
}

fn memory(program: &Program, address: &Address) -> Option<Variable> {
    let owned = |&variable: &Variable| {
        let info = &program.declarations.variables[variable];
        !info.addressed && matches!(info.space, Space::Private | Space::Shared { .. })
    };
    address.variable().filter(owned)
}

impl Slice {
    fn of(program: &Program, looping: &Statement) -> Self {
        let (mut needs, mut reads, mut pending) =
            (FxHashMap::<Value, Vec<Value>>::default(), FxHashMap::default(), Vec::new());
        let mut labels = FxHashMap::default();
        let mut visit = |statement: &Statement| {
            labels.extend(statement.label().map(|label| (label, statement.results.clone())));
            // `i >= 0u` is the classic endless loop, and holds whatever `i` is.
            let always = matches!(statement.kind, Kind::Compute { op: Op::ULe, .. })
                && program.constant(statement.operands[0]) == Some(0);
            for &value in statement.results.iter().chain(statement.parameters()).filter(|_| !always) {
                let inputs = statement.inputs().filter(|_| !std::ptr::eq(statement, looping));
                needs.entry(value).or_default().extend(inputs);
                reads.extend(statement.address().map(|address| (value, memory(program, address))));
            }
            for region in statement.regions() {
                let targets = region
                    .exit
                    .map_or(Some(statement.yield_targets()), |label| labels.get(&label).map(|results| &results[..]));
                targets
                    .into_iter()
                    .flatten()
                    .zip(&region.outputs)
                    .for_each(|(&target, &output)| needs.entry(target).or_default().push(output));
            }
            // Which lanes write memory, and what, decides what later rounds read.
            let writes = |inner: &Statement| matches!(inner.kind, Kind::Store(..) | Kind::Atomic(..));
            if matches!(statement.kind, Kind::If(_)) && statement.exits(&|_| true) {
                pending.push((statement.operands[0], None));
            } else if statement.any(&writes) && !std::ptr::eq(statement, looping) {
                let written = statement.address().map(|address| memory(program, address));
                pending.extend(statement.inputs().map(|value| (value, Some(written))));
            }
        };
        visit(looping);
        looping.regions().for_each(|body| body.walk(&mut visit));
        let (mut needed, mut memories) = (FxHashSet::default(), Vec::new());
        // A write matters only once its memory is known to be read; a branch around writes, once any is.
        while let Some(place) = pending.iter().rposition(|(_, guard)| match guard {
            Some(Some(written)) => memories.contains(written),
            Some(None) => !memories.is_empty(),
            None => true,
        }) {
            let (value, _) = pending.swap_remove(place);
            if needed.insert(value) {
                pending.extend(needs.remove(&value).into_iter().flatten().map(|value| (value, None)));
                memories.extend(reads.get(&value).filter(|read| !memories.contains(read)));
            }
        }
        let parameters = looping.parameters().iter().copied().filter(|parameter| needed.contains(parameter)).collect();
        Self { parameters, open: !memories.is_empty() && looping.any(&Statement::is_workgroup_barrier), memories }
    }
}

impl Endless {
    pub fn new(buffer_bytes: u64) -> Self {
        let (slices, earlier, variable_writes) = Default::default();
        Self { limit: PATIENCE + buffer_bytes, slices, earlier, buffer_writes: 0, variable_writes, finding: None }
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
        match step
            .statement
            .address()
            .filter(|_| landing.changed != Lanes::NONE)
            .map(|address| memory(step.program, address))
        {
            Some(Some(variable)) => self.variable_writes[variable] += 1,
            Some(None) => self.buffer_writes += 1,
            None => {}
        }
    }

    fn repeated(&mut self, step: &Step<'_, 'p>, rounds: u64) -> Result<(), Stop> {
        if rounds < FIRST_LOOK {
            return Ok(());
        } else if rounds > self.limit {
            let help =
                "check that the loop's condition can become false; if it really takes this long, allow `no-progress`";
            return self.stop(step, format!("this loop has not ended after {} rounds", self.limit), help);
        }
        let key = (step.file, std::ptr::from_ref(step.statement));
        let slice = self.slices.entry(key.1).or_insert_with(|| Slice::of(step.program, step.statement));
        let writes = slice
            .memories
            .iter()
            .map(|memory| memory.map_or(self.buffer_writes, |variable| self.variable_writes[variable]))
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
