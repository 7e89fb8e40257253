//! Leaves in memory the private variables whose promotion would make a program grow faster than its size.
//!
//! A promoted scalar is handed over at each end of each construct that stores it. With thousands of variables inside
//! thousands of exits, or of nested branches, that is their product. A handover that nothing reads outside its construct
//! is soon removed and costs little. Any other lasts into machine code, so those have a smaller budget.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::{Kind, Label, Program, Space, Statement, Variable};

/// How many scalars may be handed over, and how many more for each value of the program: in all, and lastingly.
const BUDGETS: [(u64, u64); 2] = [(1 << 22, 64), (1 << 15, 4)];

pub(super) fn ration(mut program: Program) -> Program {
    let mut survey = Survey::default();
    program.body.statements.iter().for_each(|statement| survey.statement(statement));
    let (open, last_stores, costs) = Default::default();
    let mut tally = Tally { program: &program, survey, clock: 0, open, last_stores, costs };
    program.body.statements.iter().for_each(|statement| tally.statement(statement));
    let mut costs = Vec::from_iter(tally.costs);
    for (kind, (base, per_value)) in BUDGETS.into_iter().enumerate() {
        let (mut spent, budget) = (0, base + per_value * program.value_count() as u64);
        costs.sort_unstable_by_key(|&(variable, cost)| (cost[kind], variable));
        for &(variable, cost) in &costs {
            spent += cost[kind];
            program.declarations.variables[variable].stays_in_memory |= spent > budget;
        }
    }
    program
}

/// A statement's *time* is the number of statements that start before it.
#[derive(Default)]
struct Survey {
    exits: SecondaryMap<Label, u64>,
    /// For each statement, the time of the next one that is not inside it.
    after: Vec<usize>,
    /// The times of each variable's first and last load.
    loads: SecondaryMap<Variable, Option<(usize, usize)>>,
}

impl Survey {
    fn statement(&mut self, statement: &Statement) {
        let now = self.after.len();
        self.after.push(now);
        if let Kind::Load(address, _) = &statement.kind
            && let Some(variable) = address.variable()
        {
            self.loads[variable].get_or_insert((now, now)).1 = now;
        }
        for region in statement.regions() {
            region.exit.into_iter().for_each(|label| self.exits[label] += 1);
            region.statements.iter().for_each(|inner| self.statement(inner));
        }
        self.after[now] = self.after.len();
    }
}

struct Tally<'p> {
    program: &'p Program,
    survey: Survey,
    clock: usize,
    /// The time of each enclosing construct, and the ends of it and of those around it.
    open: Vec<(usize, u64)>,
    /// When each offset of each variable was last stored to.
    last_stores: FxHashMap<(Variable, u32), usize>,
    /// In the order of [`BUDGETS`].
    costs: FxHashMap<Variable, [u64; 2]>,
}

impl Tally<'_> {
    fn statement(&mut self, statement: &Statement) {
        if let Kind::Store(address, _) = &statement.kind
            && self.program.space(address) == Some(&Space::Private)
            && let Some(cell) = address.variable().zip(self.program.constant_offset(address))
        {
            self.store(cell, statement.operands.len() as u64);
        }
        let own = statement.regions().count() as u64 + statement.label().map_or(0, |label| self.survey.exits[label]);
        self.open.push((self.clock, self.ends(self.open.len()) + own));
        self.clock += 1;
        statement.regions().flat_map(|region| &region.statements).for_each(|inner| self.statement(inner));
        self.open.pop();
    }

    fn store(&mut self, cell @ (variable, _): (Variable, u32), scalars: u64) {
        // The constructs that were open at the last store have paid already.
        let last_store = self.last_stores.insert(cell, self.clock).unwrap_or(0);
        let paid = self.open.partition_point(|&(time, _)| time < last_store);
        let (first, last) = self.survey.loads[variable].unwrap_or((self.clock, self.clock));
        let around_loads = self.open.partition_point(|&(time, _)| time < first && last < self.survey.after[time]);
        let unpaid = [paid, paid.max(around_loads)].map(|depth| self.ends(self.open.len()) - self.ends(depth));
        self.costs.entry(variable).or_default().iter_mut().zip(unpaid).for_each(|(cost, ends)| *cost += ends * scalars);
    }

    /// The ends of the outermost `depth` constructs.
    fn ends(&self, depth: usize) -> u64 {
        self.open[..depth].last().map_or(0, |&(_, ends)| ends)
    }
}
