//! Makes the control flow around barriers the same for the whole workgroup.
//!
//! A valid shader's invocations all reach each barrier, or have returned, but that cannot always be proved. Such a
//! construct is run by the whole workgroup with a flag in each invocation that says whether it takes part:
//! `if (c) { A; barrier; B }` becomes `if (c) A; barrier; if (c) B`, and a loop goes round while any flag is set.
//! Unlike a state machine that resumes each gang where it stopped, this leaves one way to cut at barriers.

use lanecraft_ir::{
    Builder, Kind, Label, Ordering, Program, Region, Scope, Space, Statement, Term, Type, Value, Values, Variable,
    passes,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::analysis::Analysis;

fn has_barrier(statement: &Statement) -> bool {
    statement.any(&Statement::is_workgroup_barrier)
}

pub(super) fn make_barriers_uniform(mut program: Program) -> Program {
    if !program.body.any(&Statement::is_workgroup_barrier) {
        return program;
    }
    let analysis = Analysis::of_workgroup(&program);
    if !program.body.any(&|statement| analysis.is_divergent(statement) && has_barrier(statement)) {
        return program;
    }
    let body = std::mem::take(&mut program.body);
    let builder = Builder::new(program);
    let active = builder.scalar_variable(Type::Bool, Space::Private);
    Predicator { builder: &builder, analysis, active, targets: FxHashMap::default() }.uniform(body.statements);
    passes::tidy(passes::close(builder.finish()))
}

/// What an exit from a predicated block or loop sets.
struct Target {
    /// Whether the invocation takes part again after the construct.
    resumes: Variable,
    results: Vec<Variable>,
}

struct Predicator<'b> {
    builder: &'b Builder,
    analysis: Analysis,
    active: Variable,
    targets: FxHashMap<Label, Target>,
}

impl<'b> Predicator<'b> {
    fn is_active(&self) -> Term<'b> {
        self.builder.get(self.active, Type::Bool)
    }

    fn set_active(&self, active: Term<'_>) {
        self.builder.set(self.active, active.value);
    }

    /// Appends statements that every invocation runs.
    fn uniform(&mut self, statements: Vec<Statement>) {
        for mut statement in statements {
            if self.analysis.is_divergent(&statement) && has_barrier(&statement) {
                self.set_active(self.builder.boolean(true));
                self.construct(statement);
                continue;
            }
            for region in statement.regions_mut() {
                (region.statements, ()) = self.builder.collect(|| self.uniform(std::mem::take(&mut region.statements)));
            }
            self.builder.append(statement);
        }
    }

    fn construct(&mut self, statement: Statement) {
        let builder = self.builder;
        builder.locate(statement.location);
        let results: Vec<_> = statement
            .results
            .iter()
            .map(|&result| builder.scalar_variable(builder.ty(result), Space::Private))
            .collect();
        let resumes = builder.scalar_variable(Type::Bool, Space::Private);
        builder.set(resumes, builder.boolean(false).value);
        self.targets.extend(statement.label().map(|label| (label, Target { resumes, results: results.clone() })));
        match statement.kind {
            Kind::If(arms) => {
                let (before, condition) = (self.is_active(), builder.term(statement.operands[0]));
                for (arm, taken) in arms.into_iter().zip([before & condition, before & !condition]) {
                    self.set_active(taken);
                    self.predicated(arm, &results);
                    builder.set(resumes, (builder.get(resumes, Type::Bool) | self.is_active()).value);
                }
            }
            Kind::Block(label, body) => self.predicated(Region { exit: body.exit.or(Some(label)), ..*body }, &[]),
            Kind::Loop(_, parameters, body) => self.repeat(parameters, &statement.operands, *body),
            _ => return builder.append(statement),
        }
        self.set_active(builder.get(resumes, Type::Bool));
        for (&result, variable) in statement.results.iter().zip(results) {
            let (mut load, _) = builder.collect(|| builder.get(variable, builder.ty(result)));
            load.drain(..).for_each(|load| builder.append(Statement { results: [result][..].into(), ..load }));
        }
    }

    /// The parameters go on changing in invocations that have left, which is harmless and keeps counters uniform.
    fn repeat(&mut self, parameters: Values, initial: &[Value], body: Region) {
        let (builder, label) = (self.builder, self.builder.label());
        let next = if body.exit.is_none() { body.outputs.clone() } else { parameters.clone() };
        let body = builder.region(|| {
            builder.when((!self.any_active()).value, Region { exit: Some(label), ..Region::default() });
            self.predicated(body, &[]);
            next
        });
        builder.push(Kind::Loop(label, parameters, body.into()), initial, []);
    }

    fn any_active(&self) -> Term<'b> {
        let builder = self.builder;
        let flag = builder.scalar_variable(Type::I32, Space::Shared { zeroed: false });
        let barrier = || builder.push(Kind::Barrier(Scope::Workgroup, Ordering::default()), &[], []);
        barrier();
        builder.set(flag, builder.int(0).value);
        barrier();
        let (statements, ()) = builder.collect(|| builder.set(flag, builder.int(1).value));
        builder.when(self.is_active().value, Region { statements, ..Region::default() });
        barrier();
        builder.get(flag, Type::I32).equals(1)
    }

    /// Appends a region that only active invocations take part in, and that yields to `results`.
    fn predicated(&mut self, region: Region, results: &[Variable]) {
        let mut between = Region::default();
        for statement in region.statements {
            if has_barrier(&statement) {
                self.guarded(std::mem::take(&mut between));
                self.construct(statement);
            } else {
                between.statements.push(statement);
            }
        }
        if region.exit.is_some() {
            (between.exit, between.outputs) = (region.exit, region.outputs);
        } else {
            between.statements.extend(self.builder.collect(|| self.store(results, &region.outputs)).0);
        }
        self.guarded(between);
    }

    fn store(&self, variables: &[Variable], values: &[Value]) {
        variables.iter().zip(values).for_each(|(&variable, &value)| self.builder.set(variable, value));
    }

    /// Appends statements without barriers under the flag. Pure ones stay outside where they can, to stay uniform.
    fn guarded(&self, mut region: Region) {
        let (builder, label, mut inside) = (self.builder, self.builder.label(), FxHashSet::default());
        for statement in std::mem::take(&mut region.statements) {
            if statement.is_pure() && !statement.inputs().any(|value| inside.contains(&value)) {
                builder.append(statement);
            } else {
                inside.extend(statement.results.iter().copied());
                region.statements.push(statement);
            }
        }
        self.redirect_exits(&mut region, label);
        let active = self.is_active().value;
        let (statements, _) = builder.collect(|| builder.push(Kind::Block(label, region.into()), &[], []));
        builder.when(active, Region { statements, ..Region::default() });
    }

    fn redirect_exits(&self, region: &mut Region, label: Label) {
        region
            .statements
            .iter_mut()
            .flat_map(Statement::regions_mut)
            .for_each(|inner| self.redirect_exits(inner, label));
        let Some(target) = region.exit.and_then(|exit| self.targets.get(&exit)) else { return };
        let (statements, ()) = self.builder.collect(|| {
            self.store(&target.results, &std::mem::take(&mut region.outputs));
            self.builder.set(target.resumes, self.builder.boolean(true).value);
            self.set_active(self.builder.boolean(false));
        });
        region.statements.extend(statements);
        region.exit = Some(label);
    }
}
