//! Unrolls loops whose trip count is a small constant.

use rustc_hash::FxHashMap;

use super::{End, Simplifier};
use crate::{Kind, Operands, Region, Space, Statement, Value, Values};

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
const ARRAY_BUDGET: usize = 3000;
const MAX_ROUNDS: usize = 65;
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
            Unrolling::Innermost => BUDGET,
            Unrolling::ForArrays => return None,
        };
        let rounds =
            self.count_rounds(statement, body, initial, MAX_ROUNDS.min(budget / self.weight(body) + 1).max(2))?;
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

    /// Runs the loop on what is constant, until it takes an exit for certain.
    fn count_rounds(&self, statement: &Statement, body: &Region, initial: &[Value], limit: usize) -> Option<usize> {
        let mut next: Vec<_> = initial.iter().map(|&value| self.builder.bits(value)).collect();
        for round in 1..=limit {
            let mut known: FxHashMap<Value, Option<u64>> = statement.parameters().iter().copied().zip(next).collect();
            for inner in &body.statements {
                let bits = match &inner.kind {
                    Kind::Compute { op, .. } if !op.is_approximate() => {
                        self.known_operands(&known, inner).map(|operands| op.evaluate(&operands))
                    }
                    Kind::If(arms) => {
                        let taken = self.known(&known, inner.operands[0]).map(|truth| &arms[usize::from(truth == 0)]);
                        if taken.is_some_and(|arm| arm.exit.is_some()) {
                            return Some(round);
                        }
                        None
                    }
                    _ => None,
                };
                known.extend(inner.results.iter().map(|&result| (result, bits)));
            }
            next = body.outputs.iter().map(|&value| self.known(&known, value)).collect();
        }
        None
    }

    fn known(&self, known: &FxHashMap<Value, Option<u64>>, value: Value) -> Option<u64> {
        known.get(&value).copied().unwrap_or_else(|| self.builder.bits(self.copy(value)))
    }

    fn known_operands(&self, known: &FxHashMap<Value, Option<u64>>, statement: &Statement) -> Option<Operands> {
        let mut bits = [0; 4];
        for (place, &operand) in statement.operands.iter().enumerate() {
            bits[place] = self.known(known, operand)?;
        }
        Some(Operands { ty: self.old.ty(statement.operands[0]), result: self.old.ty(statement.results[0]), bits })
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
        debug_assert!(end.0.is_some(), "folding must find the exit that counting found");
        end
    }
}
