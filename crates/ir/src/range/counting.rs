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
pub(super) struct Counter {
    pub value: Value,
    ty: Type,
    first: Interval,
    step: i128,
}

impl Counter {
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

pub(super) fn rounds(
    program: &Program,
    head: &[Statement],
    test: &Statement,
    counters: &[Counter],
    ranges: &Ranges,
) -> Option<Rounds> {
    let Kind::If(arms) = &test.kind else { return None };
    let stays = arms.iter().position(Region::is_empty)?;
    let leaves = Some(&arms[1 - stays]).filter(|arm| arm.exit.is_some() && arm.statements.is_empty());
    leaves.and_then(|_| while_holds(program, head, test.operands[0], stays == 0, counters, ranges))
}

/// How many rounds `condition` keeps the value `truth` for.
fn while_holds(
    program: &Program,
    head: &[Statement],
    condition: Value,
    truth: bool,
    counters: &[Counter],
    ranges: &Ranges,
) -> Option<Rounds> {
    let (op, &[left, right]) = definition(head, condition)? else { return None };
    if op == if truth { Op::And } else { Op::Or } {
        let [a, b] = [left, right].map(|half| while_holds_simply(program, head, half, truth, counters, ranges));
        let most = a.iter().chain(&b).map(|rounds| rounds.most).min()?;
        return Some(Rounds { least: a.zip(b).map_or(0, |(a, b)| a.least.min(b.least)), most });
    }
    while_holds_simply(program, head, condition, truth, counters, ranges)
}

fn while_holds_simply(
    program: &Program,
    head: &[Statement],
    condition: Value,
    truth: bool,
    counters: &[Counter],
    ranges: &Ranges,
) -> Option<Rounds> {
    let (op @ (Op::ULt | Op::ULe | Op::SLt | Op::SLe), &[left, right]) = definition(head, condition)? else {
        return None;
    };
    let (signed, inclusive) = (matches!(op, Op::SLt | Op::SLe), matches!(op, Op::ULe | Op::SLe) == truth);
    let (lower, upper) = if truth { (left, right) } else { (right, left) };
    let counter =
        counters.iter().find(|it| (it.value == lower && it.step > 0) || (it.value == upper && it.step < 0))?;
    // Counting down is counting up, with every number negated.
    let upwards = |it: Interval| {
        Some(it.ends(signed)).map(|(low, high)| if counter.step > 0 { (low, high) } else { (-high, -low) })
    };
    let (first, limit) =
        (upwards(counter.first)?, upwards(ranges.get(program, if counter.step > 0 { upper } else { lower }))?);
    let (step, end) = (counter.step.abs(), |limit: i128| limit + i128::from(inclusive));
    let count = |distance: i128| u64::try_from((distance.max(0) + step - 1) / step).ok();
    let wraps = end(limit.1) - 1 + step > upwards(Interval::full(counter.ty))?.1;
    Some(Rounds { least: count(end(limit.0) - first.1)?, most: count(end(limit.1) - first.0).filter(|_| !wraps)? })
}
