//! Unrolls loops whose trip count is a small constant.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{End, Simplifier};
use crate::{Interval, Kind, Op, Operands, Region, Space, Statement, Value, Values};

/// Which loops a round of simplification unrolls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::passes) enum Unrolling {
    Never,
    /// Those with no loop inside, so that the size of each copy is known.
    Innermost,
    /// Those that index a private array, even around other loops: that is what lets it live in registers.
    ForArrays,
}

/// The most that an unrolled loop may weigh.
const BUDGET: usize = 400;
/// A loop whose count came with the dispatch was written to be a loop.
const SPECIALIZED_BUDGET: usize = 120;
const FEW_ROUNDS: usize = 5;
const FEW_ROUNDS_BUDGET: usize = 700;
const ARRAY_BUDGET: usize = 3000;
const MAX_ROUNDS: usize = 65;
/// Each round that only some lanes make keeps its test.
const MAX_UNEVEN_ROUNDS: usize = 5;
/// An access brings its bounds check and its slow path along.
const ACCESS_WEIGHT: usize = 6;
const LIBRARY_WEIGHT: usize = 12;

impl Simplifier<'_> {
    /// How often the loop's body is entered, if it is worth unrolling.
    pub(super) fn rounds_to_unroll(
        &mut self,
        statement: &Statement,
        body: &Region,
        initial: &[Value],
    ) -> Option<usize> {
        if body.exit.is_some() {
            return Some(1);
        }
        let nests = body.any(&|inner| matches!(inner.kind, Kind::Loop(..)) || inner.is_workgroup_barrier());
        let budget = match self.unrolling {
            Unrolling::Never => return None,
            Unrolling::Innermost if nests => return None,
            _ if self.counter_indexes_private_array(statement, body, initial) => ARRAY_BUDGET,
            Unrolling::Innermost if self.old.declarations.known.workgroups.is_some() => SPECIALIZED_BUDGET,
            Unrolling::Innermost => BUDGET,
            Unrolling::ForArrays => return None,
        };
        let weight = self.weight(body);
        // So few copies of even a long body are worth it: what they load often turns out the same for all workgroups.
        let few = if budget == SPECIALIZED_BUDGET { FEW_ROUNDS.min(FEW_ROUNDS_BUDGET / weight + 1) } else { 0 };
        let limit = MAX_ROUNDS.min(budget / weight + 1).max(few).max(2);
        let rounds = self.count_rounds(statement, body, initial, limit)?;
        self.unrolled = true;
        Some(rounds)
    }

    fn counter_indexes_private_array(&self, statement: &Statement, body: &Region, initial: &[Value]) -> bool {
        let counters =
            statement.parameters().iter().zip(initial).filter(|&(_, &first)| self.builder.bits(first).is_some());
        let mut counted: rustc_hash::FxHashSet<Value> = counters.map(|(&parameter, _)| parameter).collect();
        let mut found = false;
        body.walk(&mut |inner| {
            if inner.inputs().any(|value| counted.contains(&value)) {
                counted.extend(inner.results.iter().filter(|_| inner.is_pure()));
                let private = inner.address().filter(|address| self.old.space(address) == Some(&Space::Private));
                found |= private.is_some_and(|address| address.values().any(|value| counted.contains(&value)));
            }
        });
        found
    }

    fn weight(&self, body: &Region) -> usize {
        let mut weight = 1;
        body.walk(&mut |statement| {
            weight += match (&statement.kind, statement.address()) {
                (_, Some(address)) if self.old.space(address) != Some(&Space::Private) => ACCESS_WEIGHT,
                (Kind::Compute { op, .. }, _) if op.is_approximate() => LIBRARY_WEIGHT,
                (Kind::Subgroup(_) | Kind::Loop(..), _) => LIBRARY_WEIGHT,
                _ => 1,
            };
        });
        weight
    }

    /// Runs the loop on intervals, until it takes an exit for certain.
    fn count_rounds(&self, statement: &Statement, body: &Region, initial: &[Value], limit: usize) -> Option<usize> {
        let mut next: Vec<_> = initial.iter().map(|&value| self.interval(value)).collect();
        for round in 1..=limit {
            let mut known: FxHashMap<Value, Interval> = statement.parameters().iter().copied().zip(next).collect();
            for inner in &body.statements {
                known.extend(inner.results.iter().map(|&result| (result, Interval::full(self.old.ty(result)))));
                match &inner.kind {
                    Kind::Compute { op, .. } => _ = known.insert(inner.results[0], self.outcome(*op, inner, &known)),
                    Kind::If(arms) => {
                        let truth = self.known(&known, inner.operands[0]).constant();
                        if round > MAX_UNEVEN_ROUNDS && !self.is_counted(inner, body, &known) {
                            return None;
                        } else if truth.is_some_and(|truth| arms[usize::from(truth == 0)].exit.is_some()) {
                            return Some(round);
                        }
                    }
                    _ => {}
                }
            }
            next = body.outputs.iter().map(|&value| self.known(&known, value)).collect();
        }
        None
    }

    /// Whether an `if`, if it is the loop's test, compares constants.
    fn is_counted(&self, test: &Statement, body: &Region, known: &FxHashMap<Value, Interval>) -> bool {
        let first = body.statements.iter().find(|inner| !inner.is_pure());
        let condition = body.statements.iter().find(|inner| inner.results.contains(&test.operands[0]));
        let constant = |&operand: &Value| self.known(known, operand).constant().is_some();
        !first.is_some_and(|first| std::ptr::eq(first, test) && test.exits(&|_| true))
            || condition.is_none_or(|it| it.operands.iter().all(constant))
    }

    fn known(&self, known: &FxHashMap<Value, Interval>, value: Value) -> Interval {
        known.get(&value).copied().unwrap_or_else(|| self.interval(self.copy(value)))
    }

    fn outcome(&self, op: Op, statement: &Statement, known: &FxHashMap<Value, Interval>) -> Interval {
        let operands: SmallVec<[_; 4]> = statement.operands.iter().map(|&operand| self.known(known, operand)).collect();
        let (ty, result) = (self.old.ty(statement.operands[0]), self.old.ty(statement.results[0]));
        let mut bits = [0; 4];
        let constant =
            operands.iter().zip(&mut bits).all(|(operand, bits)| operand.constant().map(|it| *bits = it).is_some());
        if constant && !op.is_approximate() {
            Interval::exactly(result, op.evaluate(&Operands { ty, result, bits }))
        } else {
            Interval::of_result(op, result, &operands)
        }
    }

    /// Copies the body until it exits, which it does within `rounds`.
    pub(super) fn unroll(&mut self, statement: &Statement, body: &Region, initial: Values, rounds: usize) -> End {
        let mut end = (None, initial);
        for _ in 0..rounds {
            if end.0.is_none() {
                self.copies.insert(statement.parameters(), &end.1);
                end = self.inline(body);
            }
        }
        // Folding may know less than counting did, but no lane gets this far.
        let unreached = || self.types(&statement.results).into_iter().map(|ty| self.builder.undefined(ty)).collect();
        if end.0.is_some() { end } else { (None, unreached()) }
    }
}
