//! Checks the rules that passes and engines rely on:
//!
//! - a value is defined once, and used only after that, in the same region or one within it;
//! - every statement's operands and results have the types and the number that its kind takes;
//! - an exit names an enclosing label, and every region hands over what its target takes;
//! - indices are `i32`s, pointers are `i64`s, and only arrays of descriptors take a descriptor index;
//! - read-only memory is not written, and private memory is not accessed atomically.

use cranelift_entity::EntitySet;
use smallvec::SmallVec;

use crate::{
    Address, AtomicOp, Base, BufferBinding, Kind, Label, Location, Program, Region, Space, Statement, SubgroupOp, Type,
    Value, print,
};

/// A broken rule, and the statement that breaks it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{rule}: {statement}")]
pub struct VerifyError {
    /// What is wrong.
    pub rule: &'static str,
    /// The statement, as printed.
    pub statement: String,
    /// Where it comes from.
    pub location: Location,
}

/// Checks that `program` keeps the rules of the IR.
pub fn verify(program: &Program) -> Result<(), VerifyError> {
    let mut verifier = Verifier { program, defined: EntitySet::new(), visible: EntitySet::new(), labels: Vec::new() };
    program.body.statements.iter().try_for_each(|statement| verifier.statement(statement))
}

type Types = SmallVec<[Type; 4]>;

struct Verifier<'p> {
    program: &'p Program,
    defined: EntitySet<Value>,
    visible: EntitySet<Value>,
    labels: Vec<(Label, &'p [Value])>,
}

impl<'p> Verifier<'p> {
    fn require(&self, holds: bool, rule: &'static str, statement: &Statement) -> Result<(), VerifyError> {
        if holds {
            return Ok(());
        }
        Err(VerifyError { rule, statement: print::heading(self.program, statement), location: statement.location })
    }

    fn types(&self, values: &[Value]) -> Types {
        values.iter().map(|&value| self.program.ty(value)).collect()
    }

    fn is_visible(&self, value: Value) -> bool {
        self.visible.contains(value) || self.program.constant(value).is_some()
    }

    fn define(&mut self, values: &[Value], statement: &Statement) -> Result<(), VerifyError> {
        for &value in values {
            let fresh = self.defined.insert(value) && self.program.constant(value).is_none();
            self.require(fresh, "a value is defined twice", statement)?;
            self.visible.insert(value);
        }
        Ok(())
    }

    fn statement(&mut self, statement: &'p Statement) -> Result<(), VerifyError> {
        self.require(statement.inputs().all(|value| self.is_visible(value)), "an operand is not in scope", statement)?;
        self.require(self.is_well_typed(statement), "the types do not fit the operation", statement)?;
        if let Some(address) = statement.address() {
            self.require(self.is_well_formed(address), "the address is ill-formed", statement)?;
            self.require(self.suits_space(statement, address), "this memory does not allow the access", statement)?;
        }
        self.labels.extend(statement.label().map(|label| (label, &statement.results[..])));
        for region in statement.regions() {
            self.region(region, statement)?;
        }
        if statement.label().is_some() {
            self.labels.pop();
        }
        self.define(&statement.results, statement)
    }

    fn region(&mut self, region: &'p Region, owner: &'p Statement) -> Result<(), VerifyError> {
        self.define(owner.parameters(), owner)?;
        region.statements.iter().try_for_each(|statement| self.statement(statement))?;
        let target = match (region.exit, &owner.kind) {
            (Some(exit), _) => self.labels.iter().rev().find(|(label, _)| *label == exit).map(|(_, results)| *results),
            (None, Kind::Loop(_, parameters, _)) => Some(&parameters[..]),
            (None, _) => Some(&owner.results[..]),
        };
        let fits = target.is_some_and(|target| self.types(target) == self.types(&region.outputs));
        self.require(fits, "a region's end does not fit its target", owner)?;
        self.require(
            region.outputs.iter().all(|&value| self.is_visible(value)),
            "a region's output is not in scope",
            owner,
        )?;
        for &value in region.statements.iter().flat_map(|statement| &statement.results).chain(owner.parameters()) {
            self.visible.remove(value);
        }
        Ok(())
    }

    fn is_well_typed(&self, statement: &Statement) -> bool {
        let (operands, results) = (self.types(&statement.operands), self.types(&statement.results));
        let is_vector = |types: &[Type]| (1..=4).contains(&types.len()) && types.iter().all(|&ty| ty == types[0]);
        match (&statement.kind, &operands[..], &results[..]) {
            (Kind::Compute { op, .. }, _, &[result]) => op.accepts(&operands, result),
            (Kind::Builtin(_) | Kind::BufferSize(_), [], [Type::I32]) | (Kind::Barrier(..), [], []) => true,
            (Kind::Load(..), [], moved) | (Kind::Store(..), moved, []) => is_vector(moved),
            (Kind::Atomic(op, ..), _, _) => is_atomic(*op, &operands, &results),
            (Kind::Subgroup(op), _, _) => is_subgroup(*op, &operands, &results),
            (Kind::Print(format), _, []) => {
                let arguments = &self.program.declarations.formats[*format].arguments;
                arguments.iter().flat_map(|&(ty, count)| std::iter::repeat_n(ty, count)).eq(operands)
            }
            (Kind::If(_), [Type::Bool], _) | (Kind::Block(..), [], _) => true,
            (Kind::Loop(_, parameters, _), _, _) => self.types(parameters) == operands,
            _ => false,
        }
    }

    fn is_well_formed(&self, address: &Address) -> bool {
        let array = matches!(self.program.space(address), Some(Space::Buffer(BufferBinding { array: true, .. })));
        let base = match address.base {
            Base::Variable(_) => !array,
            Base::Descriptor { index, .. } => array && self.program.ty(index) == Type::I32,
            Base::Pointer(pointer) => self.program.ty(pointer) == Type::I64,
        };
        base && address.indices.iter().all(|index| self.program.ty(index.value) == Type::I32)
    }

    fn suits_space(&self, statement: &Statement, address: &Address) -> bool {
        match (&statement.kind, self.program.space(address)) {
            (Kind::Load(..), _) => true,
            (Kind::BufferSize(_), space) => matches!(space, None | Some(Space::Buffer(_))),
            (Kind::Atomic(..), Some(Space::Private)) => false,
            (_, space) => !space.is_some_and(Space::is_read_only),
        }
    }
}

fn is_atomic(op: AtomicOp, operands: &[Type], results: &[Type]) -> bool {
    match (op, operands, results) {
        (AtomicOp::Load, [], &[ty]) | (AtomicOp::Store, &[ty], []) => ty != Type::Bool,
        (AtomicOp::Exchange, _, &[ty]) => ty != Type::Bool && operands == [ty],
        (AtomicOp::CompareExchange, _, &[ty]) => ty.is_integer() && operands == [ty, ty],
        (AtomicOp::Update(op), &[operand], &[ty]) => ty != Type::Bool && op.accepts(&[ty, operand], ty),
        _ => false,
    }
}

fn is_subgroup(op: SubgroupOp, operands: &[Type], results: &[Type]) -> bool {
    match (op, operands, results) {
        (SubgroupOp::Ballot, [Type::Bool], _) => results == [Type::I32; 4],
        (SubgroupOp::Elect, [], [Type::Bool]) => true,
        (SubgroupOp::First, [operand], [result]) | (SubgroupOp::Shuffle, [operand, Type::I32], [result]) => {
            operand == result
        }
        (SubgroupOp::Reduce(_, cluster), _, _) if !cluster.is_power_of_two() => false,
        (
            SubgroupOp::Reduce(op, _) | SubgroupOp::InclusiveScan(op) | SubgroupOp::ExclusiveScan(op),
            &[operand],
            &[ty],
        ) => op.identity(ty).is_some() && op.accepts(&[ty, operand], ty),
        _ => false,
    }
}
