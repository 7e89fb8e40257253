//! The values that each integer can take.
//!
//! The bounds follow from arithmetic alone, never from a branch, so they hold in inactive lanes too. Compiled code
//! relies on that when it leaves out a bounds check.

mod counting;
mod interval;

pub use counting::Rounds;
use cranelift_entity::SecondaryMap;
pub use interval::Interval;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Base, Builtin, Kind, Label, Program, Region, Space, Statement, Type, Value};

/// What is known of a program's values and loops.
#[derive(Clone, Debug, Default)]
pub struct Ranges {
    values: SecondaryMap<Value, Option<Interval>>,
    rounds: FxHashMap<Label, Rounds>,
    /// The wider bounds of what a loop computes before its test.
    before_test: FxHashMap<Value, Interval>,
}

impl Ranges {
    /// The bounds of every value, where `LocalIndex` stays below `invocations`.
    pub fn of(program: &Program, invocations: u32) -> Self {
        let mut ranges = Self::default();
        ranges.walk(program, &program.body.statements, invocations);
        ranges
    }

    fn walk(&mut self, program: &Program, statements: &[Statement], invocations: u32) {
        for statement in statements {
            match &statement.kind {
                Kind::Loop(label, _, body) => self.walk_loop(program, *label, statement, body, invocations),
                _ => statement.regions().for_each(|region| self.walk(program, &region.statements, invocations)),
            }
            self.record(program, statement, invocations);
        }
    }

    fn walk_loop(&mut self, program: &Program, label: Label, statement: &Statement, body: &Region, invocations: u32) {
        let test = body.statements.iter().position(|inner| !inner.is_pure()).unwrap_or(body.statements.len());
        let (head, rest) = body.statements.split_at(test);
        self.walk(program, head, invocations);
        let counters = counting::counters(program, statement, body, self);
        let start = counting::Head {
            program,
            ranges: self,
            parameters: statement.parameters(),
            counters: &counters,
            statements: head,
        };
        if let Some(rounds) = rest.first().and_then(|test| start.rounds(test)) {
            self.rounds.insert(label, rounds);
            // The test runs once more than what follows it. Nothing before it touches memory.
            counters.iter().for_each(|counter| self.values[counter.value] = Some(counter.within(rounds.most)));
            self.walk(program, head, invocations);
            for &value in statement.parameters().iter().chain(head.iter().flat_map(|inner| &inner.results)) {
                self.before_test.insert(value, self.get(program, value));
            }
            counters.iter().for_each(|it| self.values[it.value] = Some(it.within(rounds.most.saturating_sub(1))));
            self.walk(program, head, invocations);
        }
        self.walk(program, rest, invocations);
    }

    /// The bounds at an access. What a loop computes before its test may lie outside them in the round that ends it.
    pub fn get(&self, program: &Program, value: Value) -> Interval {
        let ty = program.ty(value);
        program
            .constant(value)
            .map(|bits| Interval::exactly(ty, bits))
            .or(self.values[value])
            .unwrap_or(Interval::full(ty))
    }

    /// How often a loop goes round, if its first test says.
    pub fn rounds(&self, label: Label) -> Option<Rounds> {
        self.rounds.get(&label).copied()
    }

    /// The bounds wherever the value is used.
    pub fn anywhere(&self, program: &Program, value: Value) -> Interval {
        self.before_test.get(&value).copied().unwrap_or_else(|| self.get(program, value))
    }

    /// Whether an access stays within its arrays and its memory in every lane.
    pub fn encloses(&self, program: &Program, access: &Statement) -> bool {
        let end = || {
            let address = access.address().filter(|_| !matches!(access.kind, Kind::BufferSize(_)))?;
            let Base::Variable(variable) = address.base else { return None };
            let bytes = program.ty(access.accessed()[0]).bytes() * access.accessed().len() as u32;
            let end = address.indices.iter().try_fold(u64::from(address.offset) + u64::from(bytes), |end, index| {
                let last = self.get(program, index.value).maximum();
                (last < index.bound.unwrap_or(1 << 31).into())
                    .then(|| end.saturating_add(last * u64::from(index.stride)))
            })?;
            let info = &program.declarations.variables[variable];
            let given = matches!(info.space, Space::Buffer(_) | Space::Push);
            Some(end <= if given { program.declarations.known.sizes[variable]? } else { info.size }.into())
        };
        end().unwrap_or(false)
    }

    pub(crate) fn record(&mut self, program: &Program, statement: &Statement, invocations: u32) {
        let between = |low: u32, high: u32| Interval::new(Type::I32, low.into(), high.into());
        let interval = match (&statement.kind, &program.declarations.known.workgroups) {
            (Kind::Builtin(Builtin::LocalIndex), _) => between(0, invocations - 1),
            (&Kind::Builtin(Builtin::WorkgroupId(axis)), Some(ids)) => {
                between(ids[usize::from(axis)].start, ids[usize::from(axis)].end - 1)
            }
            (&Kind::Compute { op, .. }, _) => {
                let operands: SmallVec<[_; 4]> = statement.operands.iter().map(|&it| self.get(program, it)).collect();
                Interval::of_result(op, program.ty(statement.results[0]), &operands)
            }
            _ => return,
        };
        self.values[statement.results[0]] = Some(interval);
    }
}
