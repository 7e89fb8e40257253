//! Turns private variables that are only accessed at constant offsets into values.
//!
//! Structure makes this simple: a construct gains a result for each scalar that is stored within it, and a loop a
//! parameter too. Most of those are dead, and the next pass removes them.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::replace::Substitution;
use crate::{Kind, Label, Program, Region, Space, Statement, Type, Value, Variable};

/// Larger arrays would only spill from registers, at a cost in compile time.
const MAX_PROMOTED_BYTES: u32 = 2048;

/// One scalar of a variable, by its byte offset.
type Cell = (Variable, u32, Type);

/// Returns whether there was anything to promote.
pub(super) fn promote(program: &mut Program) -> bool {
    let promotable = promotable(program);
    if promotable.is_empty() {
        return false;
    }
    let mut body = std::mem::take(&mut program.body);
    let mut promoter = Promoter {
        program,
        promotable,
        held: FxHashMap::default(),
        carried: FxHashMap::default(),
        loaded: Substitution::default(),
    };
    promoter.region(&mut body, &[]);
    program.body = body;
    true
}

fn promotable(program: &Program) -> EntitySet<Variable> {
    let (mut accessed, mut pinned) = (Vec::new(), EntitySet::new());
    program.body.walk(&mut |statement| {
        let Some((address, variable)) = statement.address().and_then(|address| Some((address, address.variable()?)))
        else {
            return;
        };
        let info = &program.declarations.variables[variable];
        if info.space == Space::Private && info.size <= MAX_PROMOTED_BYTES {
            accessed.push(variable);
            if program.constant_offset(address).is_none() {
                pinned.insert(variable);
            }
        }
    });
    let mut promotable = EntitySet::new();
    promotable.extend(accessed.into_iter().filter(|&variable| !pinned.contains(variable)));
    promotable
}

struct Promoter<'p> {
    program: &'p mut Program,
    promotable: EntitySet<Variable>,
    /// What each cell holds at this point.
    held: FxHashMap<Cell, Value>,
    /// The cells that exits to each label hand over.
    carried: FxHashMap<Label, Vec<Cell>>,
    loaded: Substitution,
}

impl Promoter<'_> {
    fn cells(&self, statement: &Statement) -> Option<Vec<Cell>> {
        let address = statement.address()?;
        let variable = address.variable().filter(|&variable| self.promotable.contains(variable))?;
        let (offset, ty) = (self.program.constant_offset(address)?, self.program.ty(statement.accessed()[0]));
        Some((0..statement.accessed().len() as u32).map(|place| (variable, offset + place * ty.bytes(), ty)).collect())
    }

    fn stored_within(&self, construct: &Statement) -> Vec<Cell> {
        let mut cells = Vec::new();
        for region in construct.regions() {
            region.walk(&mut |statement| {
                if matches!(statement.kind, Kind::Store(..)) {
                    cells.extend(self.cells(statement).into_iter().flatten());
                }
            });
        }
        cells.sort_unstable_by_key(|&(variable, offset, _)| (variable, offset));
        cells.dedup();
        cells
    }

    fn read(&mut self, cells: &[Cell]) -> Vec<Value> {
        cells
            .iter()
            .map(|cell| self.held.get(cell).copied().unwrap_or_else(|| self.program.new_undefined(cell.2)))
            .collect()
    }

    fn write(&mut self, cells: &[Cell], values: &[Value]) {
        self.held.extend(cells.iter().copied().zip(values.iter().copied()));
    }

    fn write_fresh(&mut self, cells: &[Cell]) -> Vec<Value> {
        let values: Vec<_> = cells.iter().map(|cell| self.program.new_value(cell.2)).collect();
        self.write(cells, &values);
        values
    }

    fn region(&mut self, region: &mut Region, yielded: &[Cell]) {
        region.statements.retain_mut(|statement| self.statement(statement));
        self.loaded.apply(&mut region.outputs);
        let exiting = region.exit.map(|label| self.carried[&label].clone());
        region.outputs.extend(self.read(exiting.as_deref().unwrap_or(yielded)));
    }

    /// Returns whether the statement stays.
    fn statement(&mut self, statement: &mut Statement) -> bool {
        self.loaded.apply(statement.inputs_mut());
        match (self.cells(statement), &statement.kind) {
            (Some(cells), Kind::Load(..)) => {
                let values = self.read(&cells);
                self.loaded.insert(&statement.results, &values);
                return false;
            }
            (Some(cells), _) => {
                self.write(&cells, &statement.operands);
                return false;
            }
            (None, Kind::If(_) | Kind::Block(..) | Kind::Loop(..)) => self.construct(statement),
            (None, _) => {}
        }
        true
    }

    fn construct(&mut self, statement: &mut Statement) {
        let cells = self.stored_within(statement);
        let mut entry = self.read(&cells);
        if let Kind::Loop(_, parameters, _) = &mut statement.kind {
            statement.operands.extend(entry);
            entry = self.write_fresh(&cells);
            parameters.extend(entry.iter().copied());
        }
        self.carried.extend(statement.label().map(|label| (label, cells.clone())));
        for region in statement.regions_mut() {
            self.write(&cells, &entry);
            self.region(region, &cells);
        }
        statement.results.extend(self.write_fresh(&cells));
    }
}
