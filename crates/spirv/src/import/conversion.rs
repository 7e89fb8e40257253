//! Conversions between types, by value and by bits.

use lanecraft_ir::{Op as Ir, Term, Type, passes::flush_denormal};
use spirv::{Decoration, FPRoundingMode, Op};

use super::{Importer, Terms};
use crate::module::Instruction;
use crate::{Error, Result};

impl<'a> Importer<'a> {
    pub(super) fn conversion(&mut self, instruction: Instruction<'_>) -> Result<Option<Terms<'a>>> {
        let ty = || self.types.component(instruction.word(0)?);
        let op = match instruction.op {
            Op::UConvert | Op::ConvertPtrToU | Op::ConvertUToPtr => Ir::UResize,
            Op::SConvert => Ir::SResize,
            Op::FConvert => Ir::FResize,
            Op::ConvertUToF => Ir::UToF,
            Op::ConvertSToF => Ir::SToF,
            Op::ConvertFToU => Ir::FToU,
            Op::ConvertFToS => Ir::FToS,
            Op::Bitcast => return repack(&self.operand(instruction, 2)?, ty()?).map(Some),
            Op::QuantizeToF16 => {
                let quantize =
                    |[x]: [Term<'a>; 1]| flush_denormal(x.convert(Ir::FResize, Type::F16)).convert(Ir::FResize, x.ty());
                return self.each(instruction, 2, quantize).map(Some);
            }
            _ => return Ok(None),
        };
        let ty = ty()?;
        let terms = self.each(instruction, 2, |[x]| x.convert(op, ty))?;
        let mode = self
            .module
            .decoration(instruction.word(1)?, None, Decoration::FPRoundingMode)
            .and_then(FPRoundingMode::from_u32);
        match mode {
            Some(FPRoundingMode::RTE | FPRoundingMode::RTZ) => {
                self.controls
                    .conversions
                    .extend(terms.iter().map(|term| (term.value, mode == Some(FPRoundingMode::RTZ))));
            }
            Some(mode) => {
                return Err(Error::unsupported(format!("the rounding mode {mode:?}, which Vulkan does not have,")));
            }
            None => {}
        }
        Ok(Some(terms))
    }
}

/// The same bits as scalars of another type. Earlier components hold the lower bits.
pub(super) fn repack<'b>(terms: &[Term<'b>], ty: Type) -> Result<Terms<'b>> {
    let (from, to) = (terms.first().map_or(1, |term| term.ty().bits()), ty.bits());
    if from == to {
        return Ok(terms.iter().map(|term| term.cast(ty)).collect());
    } else if from.min(to) == 1 || !(from as usize * terms.len()).is_multiple_of(to as usize) {
        return Err(Error::invalid(format!("{} scalars of {from} bits cannot be cast to {ty}", terms.len())));
    }
    let resize = |term: Term<'b>| term.convert(Ir::UResize, ty.as_integer());
    if from > to {
        let pieces = |term: &Term<'b>| {
            let bits = term.to_bits();
            (0..from / to).map(move |place| resize(bits >> i64::from(place * to)).cast(ty))
        };
        return Ok(terms.iter().flat_map(pieces).collect());
    }
    let join = |pieces: &[Term<'b>]| {
        let placed = (0..).zip(pieces).map(|(place, piece)| resize(piece.to_bits()) << i64::from(place * from));
        placed.reduce(|a, b| a | b).map(|whole| whole.cast(ty))
    };
    Ok(terms.chunks((to / from) as usize).filter_map(join).collect())
}
