//! Cuts a program at its barriers into *phases*, each of which is a loop over the workgroup's gangs.
//!
//! The control flow around barriers runs once for the workgroup. A value that outlives its phase stays a plain
//! scalar if the whole workgroup shares it, is computed again if that is cheap, and is saved for each gang otherwise.

use cranelift_entity::{EntitySet, SecondaryMap};
use lanecraft_ir::{Kind, Label, Program, Region, Scope, Space, Statement, Value};
use rustc_hash::FxHashMap;

use super::analysis::{Analysis, Gang};

/// The most scalar operations worth repeating to spare one save and one restore.
const MAX_RECOMPUTED: u32 = 12;

pub(super) enum Step<'p> {
    /// A statement that is the same for the whole workgroup, and runs once.
    Once(&'p Statement),
    Phase(Phase<'p>),
    /// A construct that runs once for the workgroup, with the steps of each of its regions.
    Construct(&'p Statement, Vec<Vec<Step<'p>>>),
}

#[derive(Default)]
pub(super) struct Phase<'p> {
    /// The values to restore or recompute first, each after those that it is computed from.
    pub inputs: Vec<Value>,
    pub statements: Vec<&'p Statement>,
    /// The saved parameters or results of a construct, and the values that they take at the end.
    pub moves: Vec<(Value, Value)>,
}

/// Where a phase finds a value that was defined outside it.
#[derive(Clone, Copy, Default)]
pub(super) enum Home<'p> {
    /// Where it is: it is a constant, or the same for the whole workgroup.
    #[default]
    Scalar,
    /// By running this statement, at this cost in all.
    Recomputed(&'p Statement, u32),
    Saved,
}

#[derive(Default)]
pub(super) struct Homes<'p> {
    pub of: SecondaryMap<Value, Home<'p>>,
    /// The saved values that some phase restores.
    pub restored: EntitySet<Value>,
}

pub(super) fn plan<'p>(program: &'p Program, gang: Gang, shapes: &Analysis) -> (Vec<Step<'p>>, Homes<'p>) {
    let workgroup = Analysis::of_workgroup(program);
    let mut planner =
        Planner { program, gang, shapes, workgroup, homes: Homes::default(), results: FxHashMap::default() };
    (planner.region(&program.body, &[]), planner.homes)
}

struct Planner<'p, 'a> {
    program: &'p Program,
    gang: Gang,
    shapes: &'a Analysis,
    workgroup: Analysis,
    homes: Homes<'p>,
    /// The results of the blocks and loops that run once for the workgroup.
    results: FxHashMap<Label, &'p [Value]>,
}

/// The steps of one region so far.
#[derive(Default)]
struct Draft<'p> {
    steps: Vec<Step<'p>>,
    /// The phase after the steps.
    phase: Phase<'p>,
    /// What that phase defines.
    defined: EntitySet<Value>,
    /// Once a barrier has ended that phase, the statements since, which run once or not at all.
    after: Option<Vec<&'p Statement>>,
}

impl<'p> Planner<'p, '_> {
    fn region(&mut self, region: &'p Region, yields_to: &[Value]) -> Vec<Step<'p>> {
        let mut draft = Draft::default();
        region.statements.iter().for_each(|statement| self.statement(&mut draft, statement));
        self.finish(&mut draft, region.exit.map_or(yields_to, |label| self.results[&label]), &region.outputs);
        draft.steps
    }

    fn statement(&mut self, draft: &mut Draft<'p>, statement: &'p Statement) {
        let several = self.gang.count > 1;
        if several && statement.is_workgroup_barrier() {
            let fences = matches!(statement.kind, Kind::Barrier(_, ordering) if ordering.scope == Scope::Device);
            draft.after.get_or_insert_default().extend(fences.then_some(statement));
        } else if several
            && (statement.any(&Statement::is_workgroup_barrier)
                || statement.exits(&|label| self.results.contains_key(&label)))
        {
            self.construct(draft, statement);
        } else if let Some(home) = self.home_outside_phases(draft, statement) {
            statement.results.iter().for_each(|&result| self.homes.of[result] = home);
            match &mut draft.after {
                Some(after) => after.push(statement),
                None => draft.steps.extend(matches!(home, Home::Scalar).then_some(Step::Once(statement))),
            }
        } else {
            if draft.after.is_some() {
                self.finish(draft, &[], &[]);
            }
            self.save_unless_shared(&statement.results);
            draft.defined.extend(statement.results.iter().copied());
            draft.phase.statements.push(statement);
        }
    }

    /// The home of a statement's results, if it needs no place in a phase.
    fn home_outside_phases(&self, draft: &Draft<'p>, statement: &'p Statement) -> Option<Home<'p>> {
        let invariant = match &statement.kind {
            Kind::Load(address, _) => self.program.space(address).is_some_and(Space::is_read_only),
            kind => statement.is_pure() || matches!(kind, Kind::BufferSize(_)),
        };
        let ready = |value| draft.after.is_some() || !draft.defined.contains(value);
        if !invariant || !statement.inputs().all(ready) {
            return None;
        }
        let cost = statement.inputs().try_fold(1, |cost, value| match self.homes.of[value] {
            Home::Scalar => Some(cost),
            Home::Recomputed(_, more) => Some(cost + more),
            Home::Saved => None,
        })?;
        let result = statement.results[0];
        if self.workgroup.is_uniform(result) {
            return Some(Home::Scalar);
        }
        (statement.is_pure() && self.shapes.shape(result).is_linear() && cost <= MAX_RECOMPUTED)
            .then_some(Home::Recomputed(statement, cost))
    }

    fn save_unless_shared(&mut self, values: &[Value]) {
        values
            .iter()
            .filter(|&&value| !self.workgroup.is_uniform(value))
            .for_each(|&value| self.homes.of[value] = Home::Saved);
    }

    fn construct(&mut self, draft: &mut Draft<'p>, statement: &'p Statement) {
        self.save_unless_shared(statement.parameters());
        self.save_unless_shared(&statement.results);
        self.finish(draft, statement.parameters(), &statement.operands);
        self.results.extend(statement.label().map(|label| (label, &statement.results[..])));
        let regions = statement.regions().map(|region| self.region(region, statement.yield_targets())).collect();
        draft.steps.push(Step::Construct(statement, regions));
    }

    /// Ends the current phase, with the moves to `targets` in it if their sources are ready by then.
    fn finish(&mut self, draft: &mut Draft<'p>, targets: &[Value], sources: &[Value]) {
        let saved = |&(target, _): &(Value, Value)| matches!(self.homes.of[target], Home::Saved);
        let moves: Vec<_> = targets.iter().copied().zip(sources.iter().copied()).filter(saved).collect();
        let after = draft.after.take().unwrap_or_default();
        let late = |statement: &&Statement| moves.iter().any(|(_, source)| statement.results.contains(source));
        let (early, late) = if after.iter().any(late) { (Vec::new(), moves) } else { (moves, Vec::new()) };
        let phase = Phase { moves: early, ..std::mem::take(&mut draft.phase) };
        self.push_phase(draft, phase);
        let once = after
            .into_iter()
            .filter(|statement| statement.results.iter().all(|&result| matches!(self.homes.of[result], Home::Scalar)));
        draft.steps.extend(once.map(Step::Once));
        self.push_phase(draft, Phase { moves: late, ..Phase::default() });
    }

    fn push_phase(&mut self, draft: &mut Draft<'p>, mut phase: Phase<'p>) {
        let mut used: Vec<_> = phase.moves.iter().map(|&(_, source)| source).collect();
        let mut collect = |statement: &Statement| used.extend(statement.uses());
        for statement in &phase.statements {
            collect(statement);
            statement.regions().for_each(|region| region.walk(&mut collect));
        }
        let mut present = std::mem::take(&mut draft.defined);
        used.into_iter().for_each(|value| self.require(value, &mut present, &mut phase.inputs));
        if !(phase.statements.is_empty() && phase.moves.is_empty()) {
            draft.steps.push(Step::Phase(phase));
        }
    }

    fn require(&mut self, value: Value, present: &mut EntitySet<Value>, inputs: &mut Vec<Value>) {
        match self.homes.of[value] {
            Home::Scalar => return,
            _ if !present.insert(value) => return,
            Home::Recomputed(statement, _) => statement.inputs().for_each(|input| self.require(input, present, inputs)),
            Home::Saved => _ = self.homes.restored.insert(value),
        }
        inputs.push(value);
    }
}
