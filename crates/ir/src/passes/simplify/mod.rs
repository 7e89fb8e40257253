//! Copies a program, folding constants, sharing equal computations, flattening control flow and unrolling loops.
//!
//! The copy numbers its values afresh, in order.

mod algebra;
mod control;
mod unroll;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::replace::Substitution;
use crate::{
    Address, Base, Builder, Builtin, Kind, Label, Location, Op, Program, Ranges, Region, Space, Statement, Type, Value,
    Values,
};
pub(super) use unroll::Unrolling;

/// Returns the copy, and whether a loop was unrolled.
pub(super) fn simplify(old: &Program, unrolling: Unrolling) -> (Program, bool) {
    let builder = Builder::new(Program::new(old.declarations.clone()));
    let mut simplifier = Simplifier {
        old,
        builder: &builder,
        unrolling,
        unrolled: false,
        copies: Substitution::default(),
        labels: FxHashMap::default(),
        exits: FxHashMap::default(),
        definitions: SecondaryMap::new(),
        ranges: Ranges::default(),
        available: FxHashMap::default(),
        scoped: Vec::new(),
        prologue: Vec::new(),
        epochs: [0; 3],
        location: Location::default(),
    };
    simplifier.inline(&old.body);
    let Simplifier { prologue, unrolled, .. } = simplifier;
    let mut program = builder.finish();
    program.body.statements.splice(..0, prologue);
    (program, unrolled)
}

/// How a copied region ends: the label that it exits to, if any, and its outputs.
type End = (Option<Label>, Values);

/// What makes two statements give the same results.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Compute(Op, bool, Values, Type),
    Builtin(Builtin),
    Size(Base),
    Load(Address, Type, usize, u32),
}

struct Simplifier<'a> {
    old: &'a Program,
    builder: &'a Builder,
    unrolling: Unrolling,
    unrolled: bool,
    copies: Substitution,
    labels: FxHashMap<Label, Label>,
    /// What the exits so far hand to each new label.
    exits: FxHashMap<Label, Vec<Values>>,
    definitions: SecondaryMap<Value, Option<(Op, Values)>>,
    ranges: Ranges,
    available: FxHashMap<Key, Values>,
    /// The keys to forget on leaving each open region.
    scoped: Vec<Key>,
    /// What is the same wherever it runs, and so runs first.
    prologue: Vec<Statement>,
    /// How often private, shared and buffer memory may have changed so far.
    epochs: [u32; 3],
    location: Location,
}

impl Simplifier<'_> {
    fn copy(&self, value: Value) -> Value {
        let ty = self.old.ty(value);
        match (self.copies.get(value), self.old.constant(value)) {
            (Some(copy), _) => copy,
            (None, Some(bits)) if !self.old.is_undefined(value) => self.builder.constant(ty, bits).value,
            (None, _) => self.builder.undefined(ty),
        }
    }

    fn copy_all(&self, values: &[Value]) -> Values {
        values.iter().map(|&value| self.copy(value)).collect()
    }

    fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.old.ty(value)).collect()
    }

    /// Copies a region's statements into the current one.
    fn inline(&mut self, region: &Region) -> End {
        for statement in &region.statements {
            self.locate(statement.location);
            match self.statement(statement) {
                (None, results) => self.copies.insert(&statement.results, &results),
                exit => return exit,
            }
        }
        (region.exit.map(|label| self.labels[&label]), self.copy_all(&region.outputs))
    }

    fn locate(&mut self, location: Location) {
        self.location = location;
        self.builder.locate(location);
    }

    /// Builds a region of its own.
    fn nested(&mut self, build: impl FnOnce(&mut Self) -> End) -> Region {
        let (mark, location) = (self.scoped.len(), self.location);
        let (statements, (exit, outputs)) = self.builder.collect(|| build(self));
        for key in self.scoped.drain(mark..) {
            self.available.remove(&key);
        }
        self.locate(location);
        Region { statements, exit, outputs }
    }

    fn statement(&mut self, statement: &Statement) -> End {
        let results = match &statement.kind {
            Kind::If(arms) => return self.branch(statement, arms),
            Kind::Block(label, body) => return self.block(statement, *label, |this| this.inline(body)),
            Kind::Loop(label, _, body) => return self.repeat(statement, *label, body),
            Kind::Compute { op, precise } => {
                let (operands, ty) = (self.copy_all(&statement.operands), self.old.ty(statement.results[0]));
                [self.compute(*op, *precise, operands, ty)][..].into()
            }
            _ => self.effect(statement),
        };
        (None, results)
    }

    fn compute(&mut self, op: Op, precise: bool, mut operands: Values, ty: Type) -> Value {
        if let Some(constants) = self.builder.constant_operands(op, &operands, ty) {
            return self.builder.constant(ty, op.evaluate(&constants)).value;
        }
        if op.is_commutative() {
            operands.sort_by_key(|&operand| (self.builder.bits(operand).is_some(), operand));
        }
        if let Some(simpler) = self.rewrite(op, &operands, ty) {
            return simpler;
        }
        let key = Key::Compute(op, precise, operands.clone(), ty);
        let result = self.share(key, false, Kind::Compute { op, precise }, &operands, &[ty])[0];
        self.definitions[result] = Some((op, operands));
        result
    }

    /// The results of an equal statement that is in scope, or else of a new one.
    fn share(&mut self, key: Key, hoist: bool, kind: Kind, operands: &[Value], types: &[Type]) -> Values {
        if let Some(results) = self.available.get(&key) {
            return results.clone();
        }
        let results = self.builder.values(types.iter().copied());
        let statement =
            Statement { kind, operands: operands.into(), results: results.clone(), location: self.location };
        self.ranges.record(&self.builder.program(), &statement, self.old.declarations.invocations());
        if hoist {
            self.prologue.push(statement);
        } else {
            self.builder.append(statement);
            self.scoped.push(key.clone());
        }
        self.available.insert(key, results.clone());
        results
    }

    fn effect(&mut self, old: &Statement) -> Values {
        let mut statement = old.clone();
        statement.inputs_mut().for_each(|value| *value = self.copy(*value));
        let types = self.types(&old.results);
        match &statement.kind {
            Kind::Builtin(builtin) => {
                let value = self.share(Key::Builtin(*builtin), true, statement.kind, &[], &types)[0];
                return [self.interval(value).constant().map_or(value, |bits| self.builder.int(bits as u32).value)][..]
                    .into();
            }
            Kind::BufferSize(address) => {
                return self.share(
                    Key::Size(address.base),
                    address.base_value().is_none(),
                    statement.kind,
                    &[],
                    &types,
                );
            }
            Kind::Load(address, ordering) if !ordering.is_shared_live() => {
                return self.load(address.clone(), statement.kind, &types);
            }
            Kind::Store(address, _) => self.clobber(self.epoch_of(address)),
            Kind::Atomic(..) | Kind::Barrier(..) => self.clobber(None),
            _ => {}
        }
        self.builder.push(statement.kind, &statement.operands, types)
    }

    fn load(&mut self, address: Address, kind: Kind, types: &[Type]) -> Values {
        let (ty, old) = (types[0], self.old);
        let variable = address.variable().map(|variable| &old.declarations.variables[variable]);
        let Some(variable) = variable.filter(|variable| variable.space.is_read_only()) else {
            let epoch = self.epoch_of(&address).map_or(self.epochs[1] + self.epochs[2], |place| self.epochs[place]);
            return self.share(Key::Load(address, ty, types.len(), epoch), false, kind, &[], types);
        };
        let length = ty.bytes() as usize * types.len();
        let start = self.builder.program().constant_offset(&address).map(|offset| offset as usize);
        let start = start.filter(|start| start + length <= variable.size as usize && address.base_value().is_none());
        if let (Some(start), Space::Constant(table)) = (start, &variable.space) {
            let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let scalars = table[start..start + length].chunks(ty.bytes() as usize);
            return scalars.map(|bytes| self.builder.constant(ty, bits(bytes)).value).collect();
        }
        self.share(Key::Load(address, ty, types.len(), 0), start.is_some(), kind, &[], types)
    }

    /// Which of `epochs` covers the address; none for a pointer.
    fn epoch_of(&self, address: &Address) -> Option<usize> {
        self.old.space(address).map(|space| match space {
            Space::Private => 0,
            Space::Shared { .. } => 1,
            _ => 2,
        })
    }

    /// Forgets the loads from one kind of memory, or from all.
    fn clobber(&mut self, place: Option<usize>) {
        place.map_or(0..3, |place| place..place + 1).for_each(|place| self.epochs[place] += 1);
    }
}
