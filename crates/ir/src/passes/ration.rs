//! Leaves in memory the private variables whose promotion would make a program grow faster than its size.
//!
//! A promoted scalar is handed over at each end of each construct that stores it. With thousands of variables inside
//! thousands of exits, or of nested branches, that is their product.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::{Kind, Label, Program, Region, Space, Statement, Variable};

/// How many scalars may be handed over in all, and how many more for each value of the program.
const BUDGET: u64 = 1 << 19;
const BUDGET_PER_VALUE: u64 = 8;

pub(super) fn ration(mut program: Program) -> Program {
    let mut exits = SecondaryMap::new();
    let mut count = |region: &Region| region.exit.into_iter().for_each(|label| exits[label] += 1);
    program.body.walk(&mut |statement| statement.regions().for_each(&mut count));
    let (open, last_stores, costs) = Default::default();
    let mut tally = Tally { program: &program, exits, clock: 0, open, last_stores, costs };
    program.body.statements.iter().for_each(|statement| tally.statement(statement));
    let mut costs: Vec<_> = tally.costs.into_iter().map(|(variable, cost)| (cost, variable)).collect();
    costs.sort_unstable();
    let (mut spent, budget) = (0, BUDGET + BUDGET_PER_VALUE * program.value_count() as u64);
    for (cost, variable) in costs {
        spent += cost;
        program.declarations.variables[variable].stays_in_memory = spent > budget;
    }
    program
}

struct Tally<'p> {
    program: &'p Program,
    exits: SecondaryMap<Label, u64>,
    /// Counts statements.
    clock: u64,
    /// When each enclosing construct began, and the ends of it and of those around it.
    open: Vec<(u64, u64)>,
    /// When each offset of each variable was last stored to.
    last_stores: FxHashMap<(Variable, u32), u64>,
    costs: FxHashMap<Variable, u64>,
}

impl Tally<'_> {
    fn statement(&mut self, statement: &Statement) {
        self.clock += 1;
        if let Kind::Store(address, _) = &statement.kind
            && self.program.space(address) == Some(&Space::Private)
            && let Some(cell) = address.variable().zip(self.program.constant_offset(address))
        {
            // The constructs that were open at the last store have paid already.
            let last = self.last_stores.insert(cell, self.clock).unwrap_or(0);
            let paid = self.ends(self.open.partition_point(|&(began, _)| began < last));
            let unpaid = self.ends(self.open.len()) - paid;
            *self.costs.entry(cell.0).or_default() += unpaid * statement.operands.len() as u64;
        }
        let own = statement.regions().count() as u64 + statement.label().map_or(0, |label| self.exits[label]);
        self.open.push((self.clock, self.ends(self.open.len()) + own));
        statement.regions().flat_map(|region| &region.statements).for_each(|inner| self.statement(inner));
        self.open.pop();
    }

    /// The ends of the outermost `depth` constructs.
    fn ends(&self, depth: usize) -> u64 {
        self.open[..depth].last().map_or(0, |&(_, ends)| ends)
    }
}
