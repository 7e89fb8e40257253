//! Copies constructs, dropping those that are not needed.

use super::{End, Simplifier};
use crate::{Kind, Label, Op, Region, Statement, Value, Values};

/// Arms with up to this many pure statements in all cost less to run both than to branch over.
const MAX_SPECULATED: usize = 10;

impl Simplifier<'_> {
    pub(super) fn branch(&mut self, statement: &Statement, arms: &[Region; 2]) -> End {
        let mut condition = self.copy(statement.operands[0]);
        let mut order = [0, 1];
        if let Some(truth) = self.builder.bits(condition) {
            return self.inline(&arms[usize::from(truth == 0)]);
        }
        // Arms run in order, so they may only be swapped where one is empty.
        if let Some(negated) = self.negated(condition).filter(|_| arms.iter().any(|arm| arm.statements.is_empty())) {
            (condition, order) = (negated, [1, 0]);
        }
        let first_inner = self.builder.program().value_count();
        let mut arms = order.map(|arm| self.nested(|this| this.inline(&arms[arm])));
        let leaving = arms.iter().position(|arm| arm.exit.is_some());
        if let Some(leaving) =
            leaving.filter(|&leaving| leaving == 0 || arms.iter().any(|arm| arm.statements.is_empty()))
        {
            let rest = std::mem::take(&mut arms[1 - leaving]);
            self.push_if(condition, arms, &[]);
            return self.splice(rest);
        }
        let statements = || arms.iter().flat_map(|arm| &arm.statements);
        if leaving.is_none() && statements().count() <= MAX_SPECULATED && statements().all(Statement::is_pure) {
            let [(_, then), (_, otherwise)] = arms.map(|arm| self.splice(arm));
            return (
                None,
                then.into_iter().zip(otherwise).map(|(a, b)| self.make(Op::Select, &[condition, a, b])).collect(),
            );
        }
        let yields: Vec<_> = arms.iter().filter(|arm| arm.exit.is_none()).map(|arm| arm.outputs.clone()).collect();
        let results = self.push_if(condition, arms, &statement.results);
        (None, self.merged(results, &yields, first_inner))
    }

    fn push_if(&mut self, condition: Value, arms: [Region; 2], old_results: &[Value]) -> Values {
        arms.iter().for_each(|arm| self.record_exit(arm));
        self.builder.push(Kind::If(Box::new(arms)), &[condition], self.types(old_results))
    }

    fn record_exit(&mut self, region: &Region) {
        if let Some(label) = region.exit {
            self.exits.entry(label).or_default().push(region.outputs.clone());
        }
    }

    fn splice(&mut self, region: Region) -> End {
        region.statements.into_iter().for_each(|statement| self.builder.append(statement));
        (region.exit, region.outputs)
    }

    /// Replaces each result to which every path hands one value from outside the construct by that value.
    fn merged(&self, mut results: Values, incoming: &[Values], first_inner: usize) -> Values {
        let program = self.builder.program();
        let is_outer = |value: Value| (value.as_u32() as usize) < first_inner || program.constant(value).is_some();
        for (place, result) in results.iter_mut().enumerate() {
            let mut defined = incoming.iter().map(|values| values[place]).filter(|&value| !program.is_undefined(value));
            match defined.next() {
                Some(first) if is_outer(first) && defined.all(|value| value == first) => *result = first,
                Some(_) => {}
                None => *result = incoming.first().map_or(*result, |values| values[place]),
            }
        }
        results
    }

    pub(super) fn block(
        &mut self,
        statement: &Statement,
        old_label: Label,
        build: impl FnOnce(&mut Self) -> End,
    ) -> End {
        let label = self.open(old_label);
        let first_inner = self.builder.program().value_count();
        let mut body = self.nested(build);
        body.exit = body.exit.filter(|&exit| exit != label);
        let Some(mut incoming) = self.exits.remove(&label) else { return self.splice(body) };
        incoming.extend(body.exit.is_none().then(|| body.outputs.clone()));
        self.record_exit(&body);
        let results = self.builder.push(Kind::Block(label, Box::new(body)), &[], self.types(&statement.results));
        (None, self.merged(results, &incoming, first_inner))
    }

    fn open(&mut self, old_label: Label) -> Label {
        let label = self.builder.label();
        self.labels.insert(old_label, label);
        label
    }

    pub(super) fn repeat(&mut self, statement: &Statement, old_label: Label, body: &Region) -> End {
        let initial = self.copy_all(&statement.operands);
        if let Some(rounds) = self.rounds_to_unroll(statement, body, &initial) {
            return self.block(statement, old_label, |this| this.unroll(statement, body, initial, rounds));
        }
        let label = self.open(old_label);
        let first_inner = self.builder.program().value_count();
        let parameters = self.builder.values(self.types(statement.parameters()));
        for (place, &old) in statement.parameters().iter().enumerate() {
            let invariant = body.exit.is_none() && [old, statement.operands[place]].contains(&body.outputs[place]);
            self.copies.insert(&[old], &[if invariant { initial[place] } else { parameters[place] }]);
        }
        self.clobber(None);
        let body = self.nested(|this| this.inline(body));
        self.record_exit(&body);
        let results =
            self.builder.push(Kind::Loop(label, parameters, Box::new(body)), &initial, self.types(&statement.results));
        let incoming = self.exits.remove(&label).unwrap_or_default();
        (None, self.merged(results, &incoming, first_inner))
    }
}
