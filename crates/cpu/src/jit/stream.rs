//! Makes the gangs of a workgroup take each round of a streaming loop together.
//!
//! In `for (i = id; i < n; i += 256)` the workgroup reads memory in order, but one gang reads a little of every kilobyte,
//! and waits for each piece. A barrier at the end of the round restores the order, for the price of saving what the
//! loop carries.

use lanecraft_ir::{Kind, Ordering, Program, Ranges, Region, Scope, Space, Statement, Value};
use rustc_hash::FxHashSet;

use super::analysis::{Analysis, Gang};

const MIN_GANGS: u32 = 4;
/// Fewer rounds than this touch little enough for the first gang to bring it all near.
const MIN_ROUNDS: u64 = 24;
const MAX_CARRIED: usize = 4;
/// The most bytes between neighbouring lanes that still count as adjacent.
const MAX_STEP: u64 = 16;

pub(super) fn keep_gangs_in_step(mut program: Program, gang: Gang) -> Program {
    if gang.count >= MIN_GANGS && gang.width > 1 {
        let mut body = program.body.clone();
        let (shapes, workgroup) = (Analysis::of_gang(&program, gang), Analysis::of_workgroup(&program));
        let ranges = Ranges::of(&program, program.declarations.invocations());
        Streams { program: &program, shapes, workgroup, ranges }.region(&mut body);
        program.body = body;
    }
    program
}

struct Streams<'p> {
    program: &'p Program,
    shapes: Analysis,
    workgroup: Analysis,
    ranges: Ranges,
}

impl Streams<'_> {
    fn region(&self, region: &mut Region) {
        for statement in region.statements.iter_mut().filter(|statement| !self.workgroup.is_divergent(statement)) {
            let (location, streams) = (statement.location, self.streams(statement));
            for inner in statement.regions_mut() {
                let kind = Kind::Barrier(Scope::Workgroup, Ordering::default());
                match streams {
                    true => inner.statements.push(Statement {
                        kind,
                        operands: [].into_iter().collect(),
                        results: [].into_iter().collect(),
                        location,
                    }),
                    false => self.region(inner),
                }
            }
        }
    }

    fn streams(&self, statement: &Statement) -> bool {
        let Kind::Loop(label, parameters, body) = &statement.kind else { return false };
        let carried = parameters.iter().filter(|&&it| !self.shapes.shape(it).is_linear()).count();
        let long = self.ranges.rounds(*label).is_some_and(|rounds| rounds.least >= MIN_ROUNDS);
        let plain = !body.any(&|inner| matches!(inner.kind, Kind::Loop(..) | Kind::Barrier(..)));
        let (mut moving, mut found): (FxHashSet<Value>, _) = (parameters.iter().copied().collect(), false);
        body.walk(&mut |inner| {
            if inner.inputs().any(|value| moving.contains(&value)) {
                moving.extend(&inner.results);
                found |= inner.address().is_some_and(|address| {
                    let step = |index: &lanecraft_ir::Index| {
                        self.shapes.shape(index.value).offset(1).saturating_mul(index.stride.into())
                    };
                    matches!(self.program.space(address), Some(Space::Buffer(_)))
                        && address.values().any(|value| moving.contains(&value))
                        && address.values().all(|value| self.shapes.shape(value).is_linear())
                        && (1..=MAX_STEP).contains(&address.indices.iter().map(step).fold(0, u64::saturating_add))
                });
            }
        });
        found && long && plain && carried <= MAX_CARRIED
    }
}
