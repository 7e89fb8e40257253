//! How often a loop goes round, if it starts by comparing a counter with a limit.

use super::{Interval, Ranges};
use crate::{Kind, Op, Program, Region, Statement, Type, Value};

/// How often a lane passes a loop's test, unless it leaves by another exit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Rounds {
    pub least: u64,
    pub most: u64,
}

/// A parameter that grows by a constant. All lanes step together, whichever have left.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub value: Value,
    ty: Type,
    first: Interval,
    step: i128,
}

impl Counter {
    /// `value` as a counter, if it is this one, or this one plus something that the loop does not change.
    fn shifted_to(&self, value: Value, head: &Head<'_>) -> Option<Self> {
        if value == self.value {
            return Some(*self);
        }
        let (Op::IAdd, &[a, b]) = definition(head.statements, value)? else { return None };
        let shift = [(a, b), (b, a)].into_iter().find(|&(own, _)| own == self.value)?.1;
        let fixed = !head.parameters.contains(&shift) && head.statements.iter().all(|it| !it.results.contains(&shift));
        fixed.then(|| Self { value, first: self.first.plus(head.ranges.get(head.program, shift)), ..*self })
    }

    pub fn within(&self, steps: u64) -> Interval {
        let moved = self.step.saturating_mul(steps.into());
        self.first.plus(Interval::new(self.ty, moved.min(0), moved.max(0)))
    }
}

fn definition(statements: &[Statement], value: Value) -> Option<(Op, &[Value])> {
    match statements.iter().rfind(|statement| statement.results.contains(&value))? {
        Statement { kind: Kind::Compute { op, .. }, operands, .. } => Some((*op, operands)),
        _ => None,
    }
}

pub(super) fn counters(program: &Program, statement: &Statement, body: &Region, ranges: &Ranges) -> Vec<Counter> {
    let counter = |((&value, &first), &next): ((&Value, &Value), &Value)| {
        let ty = Some(program.ty(value)).filter(|ty| ty.is_integer() && body.exit.is_none())?;
        let (Op::IAdd, &[before, step]) = definition(&body.statements, next)? else { return None };
        let step = ty.signed(program.constant(step).filter(|_| before == value)?).into();
        Some(Counter { value, ty, first: ranges.get(program, first), step })
    };
    statement.parameters().iter().zip(&statement.operands).zip(&body.outputs).filter_map(counter).collect()
}

/// A loop up to its first test.
pub(super) struct Head<'a> {
    pub program: &'a Program,
    pub ranges: &'a Ranges,
    pub parameters: &'a [Value],
    pub counters: &'a [Counter],
    pub statements: &'a [Statement],
}

impl Head<'_> {
    pub fn rounds(&self, test: &Statement) -> Option<Rounds> {
        let Kind::If(arms) = &test.kind else { return None };
        let stays = arms.iter().position(Region::is_empty)?;
        let (truth, leaves) = (stays == 0, &arms[1 - stays]);
        let condition = Some(test.operands[0]).filter(|_| leaves.exit.is_some() && leaves.statements.is_empty())?;
        match definition(self.statements, condition)? {
            (op, &[left, right]) if op == if truth { Op::And } else { Op::Or } => {
                let [a, b] = [left, right].map(|half| self.while_it_is(half, truth));
                let most = a.iter().chain(&b).map(|rounds| rounds.most).min()?;
                Some(Rounds { least: a.zip(b).map_or(0, |(a, b)| a.least.min(b.least)), most })
            }
            _ => self.while_it_is(condition, truth),
        }
    }

    /// For how many rounds a comparison keeps the value `truth`.
    fn while_it_is(&self, condition: Value, truth: bool) -> Option<Rounds> {
        let (op @ (Op::ULt | Op::ULe | Op::SLt | Op::SLe), &[left, right]) = definition(self.statements, condition)?
        else {
            return None;
        };
        let (signed, inclusive) = (matches!(op, Op::SLt | Op::SLe), matches!(op, Op::ULe | Op::SLe) == truth);
        let (lower, upper) = if truth { (left, right) } else { (right, left) };
        let moving = |value: Value, way: i128| {
            self.counters.iter().filter(|it| it.step.signum() == way).find_map(|it| it.shifted_to(value, self))
        };
        let counter = moving(lower, 1).or_else(|| moving(upper, -1))?;
        // Counting down is counting up, with every number negated.
        let upwards = |it: Interval| {
            Some(it.ends(signed)).map(|(low, high)| if counter.step > 0 { (low, high) } else { (-high, -low) })
        };
        let (first, limit) = (
            upwards(counter.first)?,
            upwards(self.ranges.get(self.program, if counter.step > 0 { upper } else { lower }))?,
        );
        let (step, end) = (counter.step.abs(), |limit: i128| limit + i128::from(inclusive));
        let count = |distance: i128| u64::try_from((distance.max(0) + step - 1) / step).ok();
        let wraps = end(limit.1) - 1 + step > upwards(Interval::full(counter.ty))?.1;
        Some(Rounds { least: count(end(limit.0) - first.1)?, most: count(end(limit.1) - first.0).filter(|_| !wraps)? })
    }
}
