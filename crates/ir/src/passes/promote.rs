//! Turns private variables that are only accessed at constant offsets into values.
//!
//! Structure makes this simple: a construct gains a result for each scalar that is stored within it, and a loop a
//! parameter too. Most of those are dead, and the next pass removes them.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::replace::Substitution;
use crate::{Kind, Label, Op, Program, Region, Space, Statement, Type, Value, Variable};

/// Larger arrays would only spill from registers, at a cost in compile time.
const MAX_PROMOTED_BYTES: u32 = 2048;

/// One scalar of a variable, by its byte offset.
type Cell = (Variable, u32, Type);

/// The variable that each [`Op::Copy`] reads.
pub type Reads = FxHashMap<Value, Variable>;

/// Returns whether there was anything to promote. With `reads`, each read that may find nothing leaves a copy.
pub(super) fn promote(program: &mut Program, reads: Option<&mut Reads>) -> bool {
    let promotable = promotable(program);
    if promotable.is_empty() {
        return false;
    }
    let mut body = std::mem::take(&mut program.body);
    let mut promoter = Promoter {
        program,
        reads,
        merged: EntitySet::new(),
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
        if info.space == Space::Private && info.size <= MAX_PROMOTED_BYTES && !info.stays_in_memory {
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
    reads: Option<&'p mut Reads>,
    /// The results and parameters that were added, which may stand for an unwritten cell.
    merged: EntitySet<Value>,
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
        self.merged.extend(values.iter().copied());
        values
    }

    fn region(&mut self, region: &mut Region, yielded: &[Cell]) {
        for statement in std::mem::take(&mut region.statements) {
            self.statement(statement, &mut region.statements);
        }
        self.loaded.apply(&mut region.outputs);
        let exiting = region.exit.map(|label| self.carried[&label].clone());
        region.outputs.extend(self.read(exiting.as_deref().unwrap_or(yielded)));
    }

    fn statement(&mut self, mut statement: Statement, kept: &mut Vec<Statement>) {
        self.loaded.apply(statement.inputs_mut());
        match (self.cells(&statement), &statement.kind) {
            (Some(cells), Kind::Load(..)) => return self.load(&statement, &cells, kept),
            (Some(cells), _) => return self.write(&cells, &statement.operands),
            (None, Kind::If(_) | Kind::Block(..) | Kind::Loop(..)) => self.construct(&mut statement),
            (None, _) => {}
        }
        kept.push(statement);
    }

    fn load(&mut self, load: &Statement, cells: &[Cell], kept: &mut Vec<Statement>) {
        for ((&result, held), cell) in load.results.iter().zip(self.read(cells)).zip(cells) {
            match &mut self.reads {
                Some(reads) if self.merged.contains(held) || self.program.is_undefined(held) => {
                    reads.insert(result, cell.0);
                    let kind = Kind::Compute { op: Op::Copy, precise: false };
                    kept.push(Statement {
                        kind,
                        operands: [held][..].into(),
                        results: [result][..].into(),
                        location: load.location,
                    });
                }
                _ => self.loaded.insert(&[result], &[held]),
            }
        }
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
