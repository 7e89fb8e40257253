//! Builds composites and takes them apart, which only moves scalars between lists.

use lanecraft_ir::Term;
use spirv::Op;

use super::{Data, Importer, Terms};
use crate::Result;
use crate::error::Limit;
use crate::module::Instruction;

impl<'a> Importer<'a> {
    /// A copy or a part of a value, which keeps a pointer's path and leaves a large composite in memory.
    pub(super) fn extract(&mut self, instruction: Instruction<'a>) -> Result<()> {
        let item = self.item(instruction.word(2)?)?.clone();
        match (instruction.op, item.data) {
            (Op::CompositeExtract, Data::Stored(mut place)) => {
                for &index in instruction.rest(3) {
                    place = place.step(self.builder.int(index))?;
                }
                self.fetch(instruction, &place)
            }
            (Op::CompositeExtract, _) => self.expression(instruction),
            (_, data @ (Data::Pointer(_) | Data::Stored(_) | Data::Texel(_))) => self.bind(instruction, data),
            _ => self.define(instruction, &self.terms(instruction.word(2)?)?),
        }
    }

    pub(super) fn composite(&mut self, instruction: Instruction<'_>) -> Result<Option<Terms<'a>>> {
        let misfit = || instruction.invalid("has an index outside its composite");
        Ok(Some(match instruction.op {
            Op::CompositeConstruct => {
                let mut terms = Vec::new();
                for &part in instruction.rest(2) {
                    terms.extend(self.terms(part)?);
                    Limit::SCALARS.check(terms.len() as u64)?;
                }
                terms
            }
            Op::CompositeConstructReplicateEXT => {
                let count = self.types.flatten(instruction.word(0)?)?.len();
                self.operand(instruction, 2)?.into_iter().cycle().take(count).collect()
            }
            Op::CompositeExtract => {
                let whole = instruction.word(2)?;
                let (ty, start) = self.types.part(self.item(whole)?.ty, instruction.rest(3))?;
                self.terms(whole)?.into_iter().skip(start).take(self.types.scalar_count(ty)? as usize).collect()
            }
            Op::CompositeInsert => {
                let (part, mut whole) = (self.terms(instruction.word(2)?)?, self.terms(instruction.word(3)?)?);
                let (_, start) = self.types.part(instruction.word(0)?, instruction.rest(4))?;
                whole.get_mut(start..start.saturating_add(part.len())).ok_or_else(misfit)?.copy_from_slice(&part);
                whole
            }
            Op::VectorShuffle => {
                let both = [self.operand(instruction, 2)?, self.operand(instruction, 3)?].concat();
                let pick = |&index: &u32| {
                    if index == u32::MAX {
                        Some(self.undefined_like(both[0]))
                    } else {
                        both.get(index as usize).copied()
                    }
                };
                instruction.rest(4).iter().map(pick).collect::<Option<_>>().ok_or_else(misfit)?
            }
            Op::VectorExtractDynamic => {
                let (vector, index) = (self.operand(instruction, 2)?, self.scalar(instruction.word(3)?)?);
                let absent = self.undefined_like(vector[0]);
                vec![
                    (0i64..)
                        .zip(vector)
                        .fold(absent, |found, (place, component)| found.unless(index.equals(place), component)),
                ]
            }
            Op::VectorInsertDynamic => {
                let (new, index) = (self.scalar(instruction.word(3)?)?, self.scalar(instruction.word(4)?)?);
                (0i64..)
                    .zip(self.operand(instruction, 2)?)
                    .map(|(place, old)| old.unless(index.equals(place), new))
                    .collect()
            }
            _ => return Ok(None),
        }))
    }

    fn undefined_like(&self, term: Term<'_>) -> Term<'a> {
        self.builder.term(self.builder.undefined(term.ty()))
    }
}
