//! What a loop's exits depend on.

use cranelift_entity::EntitySet;
use lanecraft_ir::{Address, Kind, Op, Program, Space, Statement, Value, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::executable::Executable;
use crate::memory::{Span, Tables};

pub(super) struct Slice {
    pub parameters: Vec<Value>,
    /// As [`Separate::memory`] gives them.
    pub memories: Vec<Option<Variable>>,
    /// Whether other subgroups run in between, and may yet write that memory.
    pub open: bool,
}

/// The variables that nothing else can write: no pointer leads to them, and no other variable's buffer overlaps.
pub(super) struct Separate(EntitySet<Variable>);

impl Separate {
    pub fn of(kernel: &Executable, tables: &Tables<'_>) -> Self {
        let is_alone = |span: &Span<'_>| {
            let own = span.range();
            tables.spans.iter().filter(|other| other.range().start < own.end && own.start < other.range().end).count()
                <= 1
        };
        let variables = kernel.program.declarations.variables.iter().filter(|&(variable, info)| {
            !info.addressed
                && (!matches!(info.space, Space::Buffer(_)) || tables.descriptors(variable).iter().all(is_alone))
        });
        let mut separate = EntitySet::new();
        separate.extend(variables.map(|(variable, _)| variable));
        Self(separate)
    }

    /// The variable that an access touches, or none for all the memory that may be aliased.
    pub fn memory(&self, address: &Address) -> Option<Variable> {
        address.variable().filter(|&variable| self.0.contains(variable))
    }
}

impl Slice {
    pub fn of(program: &Program, separate: &Separate, looping: &Statement) -> Self {
        let (mut needs, mut reads, mut pending) =
            (FxHashMap::<Value, Vec<Value>>::default(), FxHashMap::default(), Vec::new());
        let mut labels = FxHashMap::default();
        let mut visit = |statement: &Statement| {
            labels.extend(statement.label().map(|label| (label, statement.results.clone())));
            // `i >= 0u` is the classic endless loop, and holds whatever `i` is.
            let always = matches!(statement.kind, Kind::Compute { op: Op::ULe, .. })
                && program.constant(statement.operands[0]) == Some(0);
            for &value in statement.results.iter().chain(statement.parameters()).filter(|_| !always) {
                let inputs = statement.inputs().filter(|_| !std::ptr::eq(statement, looping));
                needs.entry(value).or_default().extend(inputs);
                reads.extend(statement.address().map(|address| (value, separate.memory(address))));
            }
            for region in statement.regions() {
                let targets = region
                    .exit
                    .map_or(Some(statement.yield_targets()), |label| labels.get(&label).map(|results| &results[..]));
                targets
                    .into_iter()
                    .flatten()
                    .zip(&region.outputs)
                    .for_each(|(&target, &output)| needs.entry(target).or_default().push(output));
            }
            // Which lanes write memory, and what, decides what later rounds read.
            let writes = |inner: &Statement| matches!(inner.kind, Kind::Store(..) | Kind::Atomic(..));
            if matches!(statement.kind, Kind::If(_)) && statement.exits(&|_| true) {
                pending.push((statement.operands[0], None));
            } else if statement.any(&writes) && !std::ptr::eq(statement, looping) {
                let written = statement.address().map(|address| separate.memory(address));
                pending.extend(statement.inputs().map(|value| (value, Some(written))));
            }
        };
        visit(looping);
        looping.regions().for_each(|body| body.walk(&mut visit));
        let (mut needed, mut memories) = (FxHashSet::default(), Vec::new());
        // A write matters only once its memory is known to be read; a branch around writes, once any is.
        while let Some(place) = pending.iter().rposition(|(_, guard)| match guard {
            Some(Some(written)) => memories.contains(written),
            Some(None) => !memories.is_empty(),
            None => true,
        }) {
            let (value, _) = pending.swap_remove(place);
            if needed.insert(value) {
                pending.extend(needs.remove(&value).into_iter().flatten().map(|value| (value, None)));
                memories.extend(reads.get(&value).filter(|read| !memories.contains(read)));
            }
        }
        let parameters = looping.parameters().iter().copied().filter(|parameter| needed.contains(parameter)).collect();
        Self { parameters, open: !memories.is_empty() && looping.any(&Statement::is_workgroup_barrier), memories }
    }
}
