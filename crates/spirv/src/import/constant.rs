//! Types, constants and execution modes: all that specialization decides.

use lanecraft_ir::{Kind, Term, Type, Value};
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, ExecutionMode, FPFastMathMode, Op};

use super::memory::LARGE;
use super::{Data, Importer};
use crate::error::Limit;
use crate::module::{Instruction, literal};
use crate::{Error, ErrorKind, Id, Result, Specialization};

impl<'a> Importer<'a> {
    pub(super) fn declaration(&mut self, instruction: Instruction<'a>, constants: &Specialization) -> Result<()> {
        if instruction.op.is_type() || instruction.op == Op::TypeForwardPointer {
            let length = instruction.word(2).and_then(|id| self.constant(id));
            return self.types.declare(instruction, |_| length);
        }
        self.constants.extend(instruction.word(1).ok().filter(|_| instruction.op != Op::Undef));
        match self.define_constant(instruction, constants) {
            Err(error @ Error { kind: ErrorKind::Unsupported(_), .. }) => {
                self.bind(instruction, Data::Failed(error.into()))
            }
            outcome => outcome,
        }
    }

    fn define_constant(&mut self, instruction: Instruction<'a>, constants: &Specialization) -> Result<()> {
        let spec_id = self.module.decoration(instruction.word(1)?, None, Decoration::SpecId);
        let chosen = spec_id.and_then(|id| constants.get(&id)).copied();
        let bits = match instruction.op {
            Op::Constant => literal(instruction.rest(2)),
            Op::ConstantTrue | Op::ConstantFalse => u64::from(instruction.op == Op::ConstantTrue),
            Op::SpecConstant => chosen.unwrap_or(literal(instruction.rest(2))),
            Op::SpecConstantTrue | Op::SpecConstantFalse => {
                u64::from(chosen.map_or(instruction.op == Op::SpecConstantTrue, |bits| bits != 0))
            }
            Op::ConstantNull | Op::Undef => return self.filled(instruction),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                return self.fold(Instruction { op: Op::CompositeConstruct, ..instruction });
            }
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                return self.fold(Instruction { op: Op::CompositeConstructReplicateEXT, ..instruction });
            }
            Op::SpecConstantOp => {
                let operands = [&[instruction.word(0)?, instruction.word(1)?], instruction.rest(3)].concat();
                return self.fold(Instruction {
                    op: instruction.enumerant(2, Op::from_u32)?,
                    operands: &operands,
                    span: instruction.span,
                });
            }
            _ => return Err(instruction.unsupported()),
        };
        let ty = self.types.component(instruction.word(0)?)?;
        self.define(instruction, &[self.builder.constant(ty, bits)])
    }

    /// Translates an instruction as if it were in a function, and then evaluates the statements that it became.
    fn fold(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let builder = self.builder;
        let (statements, terms) = builder.collect(|| -> Result<_> {
            for family in [Self::composite, Self::arithmetic, Self::conversion] {
                if let Some(terms) = family(self, instruction)? {
                    return Ok(terms);
                }
            }
            Err(instruction.unsupported())
        });
        let terms = terms?;
        let mut folded = FxHashMap::<Value, Value>::default();
        for statement in statements {
            let operands: Vec<_> =
                statement.operands.iter().map(|operand| *folded.get(operand).unwrap_or(operand)).collect();
            let (Kind::Compute { op, .. }, &[result]) = (&statement.kind, &statement.results[..]) else { continue };
            if let Some(constants) = builder.constant_operands(*op, &operands, builder.ty(result)) {
                folded.insert(result, builder.constant(constants.result, op.evaluate(&constants)).value);
            }
        }
        let terms: Vec<Term<'_>> =
            terms.iter().map(|term| builder.term(*folded.get(&term.value).unwrap_or(&term.value))).collect();
        if terms.iter().any(|term| term.constant().is_none()) {
            return Err(instruction.invalid("does not give a constant"));
        }
        self.define(instruction, &terms)
    }

    /// An `OpConstantNull` or an `OpUndef`.
    pub(super) fn filled(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let (ty, builder) = (instruction.word(0)?, self.builder);
        if self.types.scalar_count(ty)? > LARGE {
            let zeros = self.table(ty, "", &[])?;
            return self.bind(instruction, Data::Stored(zeros));
        }
        let fill = |ty| {
            if instruction.op == Op::Undef { builder.term(builder.undefined(ty)) } else { builder.constant(ty, 0) }
        };
        let terms: Vec<_> = self.types.flatten(ty)?.into_iter().map(fill).collect();
        self.define(instruction, &terms)
    }

    pub(super) fn execution_modes(&mut self, function: Id) -> Result<()> {
        let mut size = Vec::new();
        for mode in self
            .module
            .modes
            .iter()
            .map(|&span| self.module.read(span))
            .filter(|mode| mode.operands.first() == Some(&function))
        {
            let width = || Type::float(mode.word(2)?).ok_or_else(|| mode.invalid("names no float width"));
            match ExecutionMode::from_u32(mode.word(1)?) {
                Some(ExecutionMode::LocalSize) => size = mode.rest(2).iter().map(|&count| count.into()).collect(),
                Some(ExecutionMode::LocalSizeId) => {
                    size = mode.rest(2).iter().map(|&id| self.constant(id)).collect::<Result<_>>()?
                }
                Some(ExecutionMode::DenormFlushToZero) => self.controls.flushed.push(width()?),
                Some(ExecutionMode::RoundingModeRTZ) => self.controls.truncated.push(width()?),
                Some(ExecutionMode::FPFastMathDefault) => {
                    self.precise_by_default |=
                        self.constant(mode.word(3)?)? as u32 & FPFastMathMode::ALLOW_CONTRACT.bits() == 0;
                }
                Some(ExecutionMode::ContractionOff) => self.precise_by_default = true,
                _ => {}
            }
        }
        // A constant decorated as the workgroup size overrides the execution mode.
        for constant in self.module.globals.iter().filter(|span| span.op.is_constant()) {
            let id = self.module.read(*constant).word(1)?;
            if self.module.decoration(id, None, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32) {
                size = self.terms(id)?.iter().filter_map(|term| term.constant()).collect();
            }
        }
        let (&[x, y, z], false) = (&size[..], size.contains(&0)) else {
            return Err(Error::invalid(format!("the workgroup size is {size:?}, not three numbers above zero")));
        };
        Limit::INVOCATIONS.check(x.saturating_mul(y).saturating_mul(z))?;
        self.builder.program_mut().declarations.workgroup_size = [x as u32, y as u32, z as u32];
        Ok(())
    }
}
