//! Loops that end when a counter with a fixed step meets a fixed limit, whose end can be worked out.

use lanecraft_ir::{Kind, Op, Operands, Program, Statement, Value};
use rustc_hash::FxHashMap;

use crate::interpreter::Step;

pub(super) struct Counter {
    parameter: Value,
    /// `IAdd` or `ISub`, and its right operand.
    advance: (Op, Value),
    /// The comparison, whose operands are the counter and the limit, and the outcome at which the loop is left.
    test: (Op, [Value; 2], bool),
    /// Whether the loop has no other exit.
    pub is_only_exit: bool,
}

impl Counter {
    pub fn of(program: &Program, looping: &Statement) -> Option<Self> {
        let (label, body) = (looping.label()?, looping.regions().next()?);
        let (mut definitions, mut inner_labels, mut exits) = (FxHashMap::default(), Vec::new(), 0);
        body.walk(&mut |statement| {
            definitions.extend(statement.results.iter().chain(statement.parameters()).map(|&value| (value, statement)));
            inner_labels.extend(statement.label());
            exits += statement
                .regions()
                .filter(|region| region.exit.is_some_and(|exit| !inner_labels.contains(&exit)))
                .count();
        });
        let computed = |value| {
            definitions
                .get(&value)
                .and_then(|it| if let Kind::Compute { op, .. } = it.kind { Some((op, &it.operands[..])) } else { None })
        };
        let copied =
            |&value: &Value| computed(value).filter(|(op, _)| *op == Op::Copy).map(|(_, operands)| operands[0]);
        let plain = |value| std::iter::successors(Some(value), copied).last().unwrap_or(value);
        let is_fixed = |value| !definitions.contains_key(&value) && !looping.parameters().contains(&value);

        // A `continue` wraps the test in a block.
        let first = |statement: &&Statement| statement.exits(&|exit| exit == label);
        let nested = std::iter::successors(body.statements.iter().find(first), |block| {
            block.label().and(block.regions().next()?.statements.iter().find(first))
        });
        let exit = nested.last().filter(|exit| {
            matches!(exit.kind, Kind::If(_)) && exit.regions().next().is_some_and(|then| then.exit == Some(label))
        })?;
        let (condition, leaves_at) = match computed(exit.operands[0])? {
            (Op::Xor, &[inner, one]) if program.constant(one) == Some(1) => (inner, false),
            _ => (exit.operands[0], true),
        };
        let (op @ (Op::Eq | Op::Ne | Op::ULt | Op::ULe | Op::SLt | Op::SLe), &[left, right]) = computed(condition)?
        else {
            return None;
        };
        let sides = [left, right].map(plain);
        let place = looping.parameters().iter().position(|parameter| sides.contains(parameter))?;
        let (advance @ (Op::IAdd | Op::ISub), &[old, by]) = computed(*body.outputs.get(place)?)? else { return None };
        let parameter = looping.parameters()[place];
        let steady = plain(old) == parameter && is_fixed(plain(by)) && sides.iter().any(|&side| is_fixed(side));
        steady.then_some(Self {
            parameter,
            advance: (advance, plain(by)),
            test: (op, sides, leaves_at),
            is_only_exit: exits == 1,
        })
    }

    /// Whether the lane leaves after this many more rounds.
    fn leaves_after(&self, step: &Step<'_, '_>, lane: usize, rounds: u64) -> bool {
        let (ty, get) = (step.program.ty(self.parameter), |value| step.registers.get(value, lane));
        let counter = self.advance.0.evaluate(&Operands::pair(
            ty,
            get(self.parameter),
            get(self.advance.1).wrapping_mul(rounds) & ty.ones(),
        ));
        let (op, sides, leaves_at) = self.test;
        let [left, right] = sides.map(|side| if side == self.parameter { counter } else { get(side) });
        (op.evaluate(&Operands::pair(ty, left, right)) != 0) == leaves_at
    }

    /// Whether the counter steps over the one value at which the loop would end, however often it wraps round.
    pub fn misses_its_end(&self, step: &Step<'_, '_>, lane: usize) -> bool {
        let (op, [left, right], leaves_at) = self.test;
        let zeros = |bits: u64| bits.trailing_zeros();
        let distance = step.registers.get(left, lane) ^ step.registers.get(right, lane);
        matches!((op, leaves_at), (Op::Eq, true) | (Op::Ne, false))
            && zeros(distance) < zeros(step.registers.get(self.advance.1, lane))
    }

    /// Whether the lane is sure to leave within `rounds`.
    pub fn ends_within(&self, step: &Step<'_, '_>, lane: usize, rounds: u64) -> bool {
        let (ty, [left, right]) =
            (step.program.ty(self.parameter), self.test.1.map(|side| step.registers.get(side, lane)));
        let stride = ty.signed(step.registers.get(self.advance.1, lane)).unsigned_abs().max(1);
        let needed = ty.signed(left.wrapping_sub(right)).unsigned_abs() / stride;
        needed < rounds && (needed..=needed + 1).any(|rounds| self.leaves_after(step, lane, rounds))
    }
}
