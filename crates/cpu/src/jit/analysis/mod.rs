//! Finds each value's [`Shape`], and the constructs at which lanes part ways.
//!
//! The rules for merges are those of Sampaio et al., "Divergence Analysis" (TOPLAS 2013). They need no dominance
//! frontiers here, since values leave a construct only as its results. It starts from the best case and walks the
//! program again until nothing gets worse, so that a loop counter can be uniform.

mod shape;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use lanecraft_ir::{Builtin, Kind, Label, Op, Program, Region, Space, Statement, SubgroupOp, Value};
use shape::Rules;
pub(super) use shape::{Origin, Shape};

/// How a workgroup is cut into gangs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gang {
    /// The lanes in one; a power of two.
    pub width: u32,
    /// How many a workgroup has.
    pub count: u32,
    /// The lanes of a subgroup. No more than `width`, if the program has subgroup operations.
    pub subgroup: u32,
}

pub(super) struct Analysis {
    rules: Rules,
    width: u32,
    shapes: SecondaryMap<Value, Option<Shape>>,
    /// The shape of a result that nothing reaches, such as that of an endless loop.
    unreached: Shape,
    /// The blocks and loops whose lanes may reach their end at different times.
    divergent: EntitySet<Label>,
}

impl Analysis {
    /// How values vary within a gang.
    pub fn of_gang(program: &Program, gang: Gang) -> Self {
        Self::new(program, gang.width, Some(gang))
    }

    /// Which values are the same throughout a workgroup.
    pub fn of_workgroup(program: &Program) -> Self {
        Self::new(program, 2, None)
    }

    fn new(program: &Program, width: u32, gang: Option<Gang>) -> Self {
        let (rules, mut shapes) = (Rules::new(width), SecondaryMap::with_capacity(program.value_count()));
        for value in (0..program.value_count()).map(Value::new) {
            shapes[value] = program.constant(value).map(|bits| rules.constant(bits));
        }
        let analysis =
            Self { unreached: rules.flat(width, Origin::Ids), rules, width, shapes, divergent: EntitySet::new() };
        let mut walker = Walker { program, gang, analysis, open: Vec::new(), changed: true };
        while std::mem::take(&mut walker.changed) {
            program.body.statements.iter().for_each(|statement| walker.statement(statement));
        }
        walker.analysis
    }

    pub fn shape(&self, value: Value) -> &Shape {
        self.shapes[value].as_ref().unwrap_or(&self.unreached)
    }

    /// The longest run of lanes throughout which the value is the same.
    pub fn flat_run(&self, value: Value) -> u32 {
        self.rules.flat_run(self.shape(value))
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.flat_run(value) == self.width
    }

    /// Whether the lanes that enter this `if`, block or loop may part ways at it.
    pub fn is_divergent(&self, construct: &Statement) -> bool {
        match construct.kind {
            Kind::If(_) => !self.is_uniform(construct.operands[0]),
            _ => construct.label().is_some_and(|label| self.divergent.contains(label)),
        }
    }
}

struct Walker<'p> {
    program: &'p Program,
    gang: Option<Gang>,
    analysis: Analysis,
    /// The enclosing constructs, innermost last.
    open: Vec<&'p Statement>,
    changed: bool,
}

impl<'p> Walker<'p> {
    fn statement(&mut self, statement: &'p Statement) {
        if statement.regions().next().is_some() {
            return self.construct(statement);
        }
        if let Some(&first) = statement.results.first() {
            let shape = self.result(statement, first);
            statement.results.iter().for_each(|&result| self.analysis.shapes[result] = Some(shape.clone()));
        }
    }

    fn result(&self, statement: &Statement, result: Value) -> Shape {
        let Analysis { rules, width, .. } = &self.analysis;
        let inputs_run = || statement.inputs().map(|value| self.analysis.flat_run(value)).fold(*width, u32::min);
        let run = match (&statement.kind, self.gang) {
            (Kind::Compute { op, .. }, _) => {
                let operands: Vec<_> = statement.operands.iter().map(|&operand| self.analysis.shape(operand)).collect();
                return rules.compute(*op, self.program.ty(statement.operands[0]), self.program.ty(result), &operands);
            }
            (Kind::Builtin(Builtin::LocalIndex), Some(gang)) => return rules.consecutive(gang.count == 1),
            (Kind::Builtin(Builtin::LocalIndex), None) => 1,
            (Kind::Builtin(_) | Kind::BufferSize(_), _) => inputs_run(),
            (Kind::Load(address, _), _) if self.program.space(address) == Some(&Space::Private) => 1,
            // Gangs run one after another, so another workgroup may write in between.
            (Kind::Load(_, ordering), None) if ordering.is_shared_live() => 1,
            (Kind::Load(..), _) => inputs_run(),
            (Kind::Subgroup(SubgroupOp::Ballot | SubgroupOp::First), Some(gang)) => gang.subgroup,
            (Kind::Subgroup(SubgroupOp::Reduce(_, cluster)), Some(gang)) => gang.subgroup.min(*cluster),
            (Kind::Subgroup(SubgroupOp::Shuffle), Some(gang)) => {
                gang.subgroup.min(self.analysis.flat_run(statement.operands[1]))
            }
            _ => 1,
        };
        rules.flat(run, Origin::Data)
    }

    fn construct(&mut self, statement: &'p Statement) {
        self.merge(statement.parameters(), &statement.operands, false);
        self.open.push(statement);
        for region in statement.regions() {
            region.statements.iter().for_each(|inner| self.statement(inner));
            self.end_of(region, statement);
        }
        self.open.pop();
    }

    fn end_of(&mut self, region: &Region, owner: &Statement) {
        match (region.exit, &owner.kind) {
            (Some(label), _) => self.exit(label, &region.outputs),
            // The lanes that go round again are all in the same iteration, whichever have left.
            (None, Kind::Loop(_, parameters, _)) => {
                self.merge(parameters, &region.outputs, false);
                self.find_walks(parameters, region);
            }
            (None, _) => self.merge(&owner.results, &region.outputs, self.analysis.is_divergent(owner)),
        }
    }

    /// An exit is a plain jump only if no lane can be waiting anywhere on its way.
    fn exit(&mut self, label: Label, outputs: &[Value]) {
        let Some(depth) = self.open.iter().rposition(|construct| construct.label() == Some(label)) else { return };
        let divergent = self.open[depth..].iter().any(|construct| self.analysis.is_divergent(construct));
        self.changed |= divergent && self.analysis.divergent.insert(label);
        self.merge(&self.open[depth].results, outputs, divergent);
    }

    /// Where lanes arrive by different paths or at different times, even uniform values make a varying one.
    fn merge(&mut self, targets: &[Value], sources: &[Value], divergent: bool) {
        for (&target, &source) in targets.iter().zip(sources) {
            let (incoming, old) = (self.analysis.shape(source), self.analysis.shapes[target].as_ref());
            let shape = match old {
                _ if divergent => Shape::Varying(incoming.origin().max(old.map_or(Origin::Ids, Shape::origin))),
                Some(old) => self.analysis.rules.join(self.program.ty(target), self.analysis.width, old, incoming),
                None => incoming.clone(),
            };
            self.worsen(target, shape);
        }
    }

    fn worsen(&mut self, value: Value, shape: Shape) {
        self.changed |= self.analysis.shapes[value].as_ref() != Some(&shape);
        self.analysis.shapes[value] = Some(shape);
    }

    /// A varying counter with a step smaller than a gang would overlap its neighbours' if they were adjacent.
    fn find_walks(&mut self, parameters: &[Value], body: &Region) {
        for statement in &body.statements {
            if let (Kind::Compute { op: Op::IAdd, .. }, &[counter, step]) = (&statement.kind, &statement.operands[..])
                && parameters
                    .iter()
                    .zip(&body.outputs)
                    .any(|(&parameter, &next)| parameter == counter && next == statement.results[0])
                && self
                    .program
                    .constant(step)
                    .is_some_and(|step| self.program.ty(counter).signed(step).unsigned_abs() <= 4)
                && matches!(self.analysis.shape(counter), Shape::Varying(Origin::Ids | Origin::Scaled))
            {
                self.worsen(counter, Shape::Varying(Origin::Walk));
            }
        }
    }
}
