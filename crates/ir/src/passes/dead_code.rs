//! Removes statements, results and loop parameters that nothing needs. Loops stay, even endless ones.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::{Kind, Label, Program, Region, Statement, Value, Values};

/// What becomes of a load from memory whose results nothing needs.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Loads {
    #[default]
    Removed,
    Kept,
}

pub(super) fn remove(program: &mut Program, loads: Loads) {
    let mut marker = Marker { loads, ..Marker::default() };
    marker.region(&program.body, &[]);
    let mut live = EntitySet::new();
    while let Some(value) = marker.pending.pop() {
        if live.insert(value) {
            marker.pending.extend(&marker.needs[value]);
        }
    }
    Sweeper { loads, live, results: marker.results }.region(&mut program.body, &[]);
}

fn has_effect(statement: &Statement, loads: Loads) -> bool {
    match statement.kind {
        Kind::Compute { .. } | Kind::Builtin(_) | Kind::BufferSize(_) | Kind::Subgroup(_) => false,
        Kind::Load(_, ordering) => ordering.volatile || loads == Loads::Kept,
        Kind::If(_) | Kind::Block(..) => statement.regions().any(|region| region.exit.is_some()),
        _ => true,
    }
}

#[derive(Default)]
struct Marker {
    loads: Loads,
    needs: SecondaryMap<Value, Values>,
    pending: Vec<Value>,
    results: FxHashMap<Label, Values>,
}

impl Marker {
    /// Returns whether the region has an effect.
    fn region(&mut self, region: &Region, yielded: &[Value]) -> bool {
        let mut effect = false;
        for statement in &region.statements {
            effect |= self.statement(statement);
        }
        let targets = region.exit.map_or(yielded, |label| &self.results[&label]);
        for (&target, &output) in targets.iter().zip(&region.outputs) {
            self.needs[target].push(output);
        }
        effect
    }

    fn statement(&mut self, statement: &Statement) -> bool {
        self.results.extend(statement.label().map(|label| (label, statement.results.clone())));
        let mut effect = has_effect(statement, self.loads);
        for region in statement.regions() {
            effect |= self.region(region, statement.yield_targets());
        }
        if matches!(statement.kind, Kind::Loop(..)) {
            for (&parameter, &first) in statement.parameters().iter().zip(&statement.operands) {
                self.needs[parameter].push(first);
            }
        } else if effect {
            self.pending.extend(statement.inputs());
        } else {
            statement.results.iter().for_each(|&result| self.needs[result].extend(statement.inputs()));
        }
        effect
    }
}

struct Sweeper {
    loads: Loads,
    live: EntitySet<Value>,
    results: FxHashMap<Label, Values>,
}

impl Sweeper {
    /// Keeps the values whose counterparts in `targets` are live.
    fn keep(&self, values: &mut Values, targets: &[Value]) {
        let mut targets = targets.iter();
        values.retain(|_| targets.next().is_some_and(|&target| self.live.contains(target)));
    }

    fn region(&self, region: &mut Region, yielded: &[Value]) {
        region.statements.retain_mut(|statement| self.statement(statement));
        self.keep(&mut region.outputs, region.exit.map_or(yielded, |label| &self.results[&label]));
    }

    fn statement(&self, statement: &mut Statement) -> bool {
        let needed =
            has_effect(statement, self.loads) || statement.results.iter().any(|&result| self.live.contains(result));
        if statement.regions().next().is_none() {
            return needed;
        }
        let yielded = Values::from(statement.yield_targets());
        statement.regions_mut().for_each(|region| self.region(region, &yielded));
        if let Kind::Loop(_, parameters, _) = &mut statement.kind {
            self.keep(&mut statement.operands, &yielded);
            self.keep(parameters, &yielded);
        }
        statement.results.retain(|result| self.live.contains(*result));
        needed || statement.regions().any(|region| !region.is_empty())
    }
}
