//! Atomics and barriers.

use lanecraft_ir::{AtomicOp, Kind, Op as Ir, Ordering, Scope, Term, Values};
use spirv::{MemorySemantics, Op};

use super::{Data, Importer, Terms, memory};
use crate::module::Instruction;
use crate::{Error, Id, Result};

impl<'a> Importer<'a> {
    pub(super) fn scope(&self, id: Id) -> Result<Scope> {
        match spirv::Scope::from_u32(self.constant(id)? as u32) {
            Some(spirv::Scope::Invocation) => Ok(Scope::Invocation),
            Some(spirv::Scope::Subgroup) => Ok(Scope::Subgroup),
            Some(spirv::Scope::Workgroup) => Ok(Scope::Workgroup),
            Some(_) => Ok(Scope::Device),
            None => Err(Error::invalid(format!("%{id} is not a scope"))),
        }
    }

    /// The memory scope at `place` and the semantics after it.
    fn ordering(&self, instruction: Instruction<'_>, place: usize) -> Result<Ordering> {
        let semantics = self.constant(instruction.word(place + 1)?)? as u32;
        let volatile = semantics & MemorySemantics::VOLATILE.bits() != 0;
        Ok(Ordering { scope: self.scope(instruction.word(place)?)?, semantics, non_private: true, volatile })
    }

    pub(super) fn barrier(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let (execution, ordering) = match instruction.op {
            Op::ControlBarrier => (self.scope(instruction.word(0)?)?, self.ordering(instruction, 1)?),
            _ => (Scope::Invocation, self.ordering(instruction, 0)?),
        };
        self.builder.program_mut().declarations.lockstep |=
            execution == Scope::Subgroup || ordering.scope == Scope::Subgroup;
        self.builder.push(Kind::Barrier(execution, ordering), &[], []);
        Ok(())
    }

    pub(super) fn atomic_store(&mut self, instruction: Instruction<'_>) -> Result<()> {
        self.push_atomic(instruction, 0, AtomicOp::Store, &[self.scalar(instruction.word(3)?)?]).map(drop)
    }

    pub(super) fn atomic(&mut self, instruction: Instruction<'_>) -> Result<Option<Terms<'a>>> {
        let operand = |place| self.scalar(instruction.word(place)?);
        let step = |bits| Ok::<_, Error>(self.builder.constant(self.types.component(instruction.word(0)?)?, bits));
        let update = |op| Ok::<_, Error>((AtomicOp::Update(op), vec![operand(5)?]));
        let (op, operands) = match instruction.op {
            Op::AtomicLoad => (AtomicOp::Load, Vec::new()),
            Op::AtomicExchange => (AtomicOp::Exchange, vec![operand(5)?]),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                (AtomicOp::CompareExchange, vec![operand(6)?, operand(7)?])
            }
            Op::AtomicIIncrement => (AtomicOp::Update(Ir::IAdd), vec![step(1)?]),
            Op::AtomicIDecrement => (AtomicOp::Update(Ir::IAdd), vec![step(u64::MAX)?]),
            Op::AtomicISub => (AtomicOp::Update(Ir::IAdd), vec![-operand(5)?]),
            Op::AtomicIAdd => update(Ir::IAdd)?,
            Op::AtomicSMin => update(Ir::SMin)?,
            Op::AtomicUMin => update(Ir::UMin)?,
            Op::AtomicSMax => update(Ir::SMax)?,
            Op::AtomicUMax => update(Ir::UMax)?,
            Op::AtomicAnd => update(Ir::And)?,
            Op::AtomicOr => update(Ir::Or)?,
            Op::AtomicXor => update(Ir::Xor)?,
            Op::AtomicFAddEXT => update(Ir::FAdd)?,
            Op::AtomicFMinEXT => update(Ir::NMin)?,
            Op::AtomicFMaxEXT => update(Ir::NMax)?,
            _ => return Ok(None),
        };
        self.push_atomic(instruction, 2, op, &operands).map(Some)
    }

    /// `pointer` is the place of the pointer operand, which the scope and the semantics follow.
    fn push_atomic(
        &self,
        instruction: Instruction<'_>,
        pointer: usize,
        op: AtomicOp,
        operands: &[Term<'_>],
    ) -> Result<Terms<'a>> {
        let (id, ordering) = (instruction.word(pointer)?, self.ordering(instruction, pointer + 1)?);
        let values: Values = operands.iter().map(|operand| operand.value).collect();
        if let Data::Texel(texel) = &self.item(id)?.data {
            return Ok(self.texel_atomic(texel, op, ordering, &values));
        }
        let place = self.place(id)?;
        let [(_, ty, 1)] = memory::runs(&place.layout)?[..] else {
            return Err(instruction.invalid("does not point to a scalar"));
        };
        if operands.iter().any(|operand| operand.ty() != ty) {
            return Err(instruction.invalid("has a value that is not of its pointer's type"));
        }
        let kind = Kind::Atomic(op, place.address, ordering);
        Ok(self.builder.terms(kind, &values, Some(ty).filter(|_| op != AtomicOp::Store)))
    }
}
