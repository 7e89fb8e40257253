//! Subgroup operations. Every way of picking another lane becomes one shuffle, and every vote a reduction.

use lanecraft_ir::{Builtin, Kind, Op as Ir, SubgroupOp, Term, Type};
use spirv::{GroupOperation, Op};

use super::{Importer, Terms, builtin::lanes_below};
use crate::Result;
use crate::module::Instruction;

const WHOLE: u32 = SubgroupOp::WHOLE;

impl<'a> Importer<'a> {
    pub(super) fn subgroup(&mut self, instruction: Instruction<'_>) -> Result<Option<Terms<'a>>> {
        // The KHR and quad vote forms have no scope operand.
        let scopeless = matches!(
            instruction.op,
            Op::SubgroupBallotKHR
                | Op::SubgroupFirstInvocationKHR
                | Op::SubgroupReadInvocationKHR
                | Op::SubgroupAllKHR
                | Op::SubgroupAnyKHR
                | Op::SubgroupAllEqualKHR
                | Op::GroupNonUniformQuadAllKHR
                | Op::GroupNonUniformQuadAnyKHR
        );
        let first = if scopeless { 2 } else { 3 };
        let each = |op| self.each(instruction, first, |[x]| self.exchange(op, &[x]));
        let terms = match instruction.op {
            Op::GroupNonUniformElect => {
                vec![self.builder.term(self.builder.push(Kind::Subgroup(SubgroupOp::Elect), &[], [Type::Bool])[0])]
            }
            Op::GroupNonUniformAll | Op::SubgroupAllKHR => each(SubgroupOp::Reduce(Ir::And, WHOLE))?,
            Op::GroupNonUniformAny | Op::SubgroupAnyKHR => each(SubgroupOp::Reduce(Ir::Or, WHOLE))?,
            Op::GroupNonUniformQuadAllKHR => each(SubgroupOp::Reduce(Ir::And, 4))?,
            Op::GroupNonUniformQuadAnyKHR => each(SubgroupOp::Reduce(Ir::Or, 4))?,
            Op::GroupNonUniformBroadcastFirst | Op::SubgroupFirstInvocationKHR => each(SubgroupOp::First)?,
            Op::GroupNonUniformAllEqual | Op::SubgroupAllEqualKHR => {
                let same = self.each(instruction, first, |[x]| x.equals(self.exchange(SubgroupOp::First, &[x])))?;
                let all = same.into_iter().reduce(|a, b| a & b);
                all.map(|all| self.exchange(SubgroupOp::Reduce(Ir::And, WHOLE), &[all])).into_iter().collect()
            }
            Op::GroupNonUniformBallot | Op::SubgroupBallotKHR => {
                let vote = self.scalar(instruction.word(first)?)?.value;
                let words = self.builder.push(Kind::Subgroup(SubgroupOp::Ballot), &[vote], [Type::I32; 4]);
                words.iter().map(|&word| self.builder.term(word)).collect()
            }
            _ => match (self.source_lane(instruction, first + 1)?, combining(instruction.op)) {
                (Some(lane), _) => {
                    self.each(instruction, first, |[x]| self.exchange(SubgroupOp::Shuffle, &[x, lane]))?
                }
                (_, Some(op)) => self.combine(instruction, op)?,
                _ => return self.read_ballot(instruction),
            },
        };
        self.builder.program_mut().declarations.lockstep = true;
        Ok(Some(terms))
    }

    fn exchange(&self, op: SubgroupOp, operands: &[Term<'a>]) -> Term<'a> {
        let values: Vec<_> = operands.iter().map(|operand| operand.value).collect();
        self.builder.term(self.builder.push(Kind::Subgroup(op), &values, [operands[0].ty()])[0])
    }

    /// The lane that a shuffle of any kind reads, given the place of the operand that picks it.
    fn source_lane(&self, instruction: Instruction<'_>, place: usize) -> Result<Option<Term<'a>>> {
        let operand =
            |place| Ok::<_, crate::Error>(self.scalar(instruction.word(place)?)?.convert(Ir::UResize, Type::I32));
        let lane = || self.builder.builtin(Builtin::Lane);
        Ok(Some(match instruction.op {
            Op::GroupNonUniformShuffle | Op::GroupNonUniformBroadcast | Op::SubgroupReadInvocationKHR => {
                operand(place)?
            }
            Op::GroupNonUniformShuffleXor => lane() ^ operand(place)?,
            Op::GroupNonUniformShuffleUp => lane() - operand(place)?,
            Op::GroupNonUniformShuffleDown => lane() + operand(place)?,
            Op::GroupNonUniformQuadBroadcast => (lane() & !3) + operand(place)?,
            Op::GroupNonUniformQuadSwap => lane() ^ (operand(place)? + 1),
            Op::GroupNonUniformRotateKHR => {
                let clustered = instruction.operands.len() > place + 1;
                let within =
                    if clustered { operand(place + 1)? } else { self.builder.builtin(Builtin::SubgroupSize) } - 1;
                (lane() & !within) | ((lane() + operand(place)?) & within)
            }
            _ => return Ok(None),
        }))
    }

    fn combine(&self, instruction: Instruction<'_>, op: Ir) -> Result<Terms<'a>> {
        let op = match instruction.enumerant(3, GroupOperation::from_u32)? {
            GroupOperation::Reduce => SubgroupOp::Reduce(op, WHOLE),
            GroupOperation::ClusteredReduce => SubgroupOp::Reduce(op, self.constant(instruction.word(5)?)? as u32),
            GroupOperation::InclusiveScan => SubgroupOp::InclusiveScan(op),
            GroupOperation::ExclusiveScan => SubgroupOp::ExclusiveScan(op),
            other => return Err(crate::Error::unsupported(format!("the group operation {other:?}"))),
        };
        self.each(instruction, 4, |[x]| self.exchange(op, &[x]))
    }

    /// The operations on a ballot's bits, which need nothing from other lanes.
    fn read_ballot(&self, instruction: Instruction<'_>) -> Result<Option<Terms<'a>>> {
        let builder = self.builder;
        let (lane, size) = (|| builder.builtin(Builtin::Lane), || builder.builtin(Builtin::SubgroupSize));
        let words = |place, lanes| -> Result<_> {
            Ok((0i64..4).zip(
                self.operand(instruction, place)?.into_iter().zip(lanes_below(lanes)).map(|(word, mask)| word & mask),
            ))
        };
        let bit = |index: Term<'a>| -> Result<_> {
            let word = words(3, size())?
                .fold(builder.int(0), |found, (place, word)| found.unless((index >> 5).equals(place), word));
            Ok(!((word >> (index & 31)) & 1).equals(0))
        };
        let none = builder.term(builder.undefined(Type::I32));
        let number = match instruction.op {
            Op::GroupNonUniformInverseBallot => return Ok(Some(vec![bit(lane())?])),
            Op::GroupNonUniformBallotBitExtract => {
                return Ok(Some(vec![bit(self.scalar(instruction.word(4)?)?.convert(Ir::UResize, Type::I32))?]));
            }
            Op::GroupNonUniformBallotBitCount => {
                let lanes = match instruction.enumerant(3, GroupOperation::from_u32)? {
                    GroupOperation::InclusiveScan => lane() + 1,
                    GroupOperation::ExclusiveScan => lane(),
                    _ => size(),
                };
                words(4, lanes)?.fold(builder.int(0), |sum, (_, word)| sum + word.unary(Ir::BitCount))
            }
            Op::GroupNonUniformBallotFindLSB => {
                let from_top = words(3, size())?.collect::<Vec<_>>().into_iter().rev();
                from_top.fold(none, |found, (place, word)| {
                    word.equals(0).select(found, word.unary(Ir::TrailingZeros) + 32 * place)
                })
            }
            Op::GroupNonUniformBallotFindMSB => words(3, size())?.fold(none, |found, (place, word)| {
                word.equals(0).select(found, word.like(32 * place + 31) - word.unary(Ir::LeadingZeros))
            }),
            _ => return Ok(None),
        };
        Ok(Some(vec![number.convert(Ir::UResize, self.types.component(instruction.word(0)?)?)]))
    }
}

fn combining(op: Op) -> Option<Ir> {
    Some(match op {
        Op::GroupNonUniformIAdd => Ir::IAdd,
        Op::GroupNonUniformFAdd => Ir::FAdd,
        Op::GroupNonUniformIMul => Ir::IMul,
        Op::GroupNonUniformFMul => Ir::FMul,
        Op::GroupNonUniformSMin => Ir::SMin,
        Op::GroupNonUniformUMin => Ir::UMin,
        Op::GroupNonUniformFMin => Ir::NMin,
        Op::GroupNonUniformSMax => Ir::SMax,
        Op::GroupNonUniformUMax => Ir::UMax,
        Op::GroupNonUniformFMax => Ir::NMax,
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => Ir::And,
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => Ir::Or,
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => Ir::Xor,
        _ => return None,
    })
}
