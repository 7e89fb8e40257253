//! Instructions that work on each component by itself.

use lanecraft_ir::{Op as Ir, Term};
use spirv::Op;

use super::{Importer, Terms};
use crate::Result;
use crate::module::Instruction;

impl<'a> Importer<'a> {
    pub(super) fn arithmetic(&mut self, instruction: Instruction<'_>) -> Result<Option<Terms<'a>>> {
        let unary = |compute: fn(Term<'a>) -> Term<'a>| self.each(instruction, 2, |[x]| compute(x));
        let binary = |op| self.each(instruction, 2, |[a, b]| a.binary(op, b));
        let shift = |op| self.each(instruction, 2, |[x, amount]| x.binary(op, amount.convert(Ir::UResize, x.ty())));
        let field = |op| self.each(instruction, 2, |[x, offset, count]| self.field(op, &[x], offset, count));
        let pair = |first: fn([Term<'a>; 2]) -> Term<'a>, second: fn([Term<'a>; 2]) -> Term<'a>| -> Result<_> {
            Ok([self.each(instruction, 2, first)?, self.each(instruction, 2, second)?].concat())
        };
        let terms = match instruction.op {
            Op::SNegate | Op::FNegate => unary(|x| -x),
            Op::Not | Op::LogicalNot => unary(|x| !x),
            Op::BitReverse => unary(|x| x.unary(Ir::BitReverse)),
            Op::IsNan => unary(Term::is_nan),
            Op::IsInf => unary(|x| x.abs().equals(f64::INFINITY)),
            Op::BitCount => {
                let ty = self.types.component(instruction.word(0)?)?;
                self.each(instruction, 2, |[x]| x.unary(Ir::BitCount).convert(Ir::UResize, ty))
            }
            Op::ShiftLeftLogical => shift(Ir::Shl),
            Op::ShiftRightLogical => shift(Ir::LShr),
            Op::ShiftRightArithmetic => shift(Ir::AShr),
            Op::BitFieldUExtract => field(Ir::UExtract),
            Op::BitFieldSExtract => field(Ir::SExtract),
            Op::BitFieldInsert => {
                self.each(instruction, 2, |[x, bits, offset, count]| self.field(Ir::Insert, &[x, bits], offset, count))
            }
            Op::IAddCarry => pair(|[a, b]| a + b, |[a, b]| (a + b).below(a).convert(Ir::UResize, a.ty())),
            Op::ISubBorrow => pair(|[a, b]| a - b, |[a, b]| a.below(b).convert(Ir::UResize, a.ty())),
            Op::UMulExtended => pair(|[a, b]| a * b, |[a, b]| a.binary(Ir::UMulHigh, b)),
            Op::SMulExtended => pair(|[a, b]| a * b, |[a, b]| a.binary(Ir::SMulHigh, b)),
            Op::Select => self.each(instruction, 2, |[condition, then, otherwise]| condition.select(then, otherwise)),
            Op::FmaKHR => self.each(instruction, 2, |[a, b, c]| a.mul_add(b, c)),
            Op::Any => Ok(self.operand(instruction, 2)?.into_iter().reduce(|a, b| a | b).into_iter().collect()),
            Op::All => Ok(self.operand(instruction, 2)?.into_iter().reduce(|a, b| a & b).into_iter().collect()),
            op => match (row(op), comparison(op)) {
                (Some(op), _) => binary(op),
                (_, Some(compare)) => self.each(instruction, 2, |[a, b]| compare(a, b)),
                _ => return Ok(None),
            },
        };
        terms.map(Some)
    }

    fn field(&self, op: Ir, operands: &[Term<'a>], offset: Term<'a>, count: Term<'a>) -> Term<'a> {
        let sizes = [offset, count].map(|size| size.convert(Ir::UResize, operands[0].ty()));
        self.builder.apply(op, &operands.iter().chain(&sizes).map(|term| term.value).collect::<Vec<_>>())
    }
}

/// The row of the operation table that takes the instruction's two operands as they are.
fn row(op: Op) -> Option<Ir> {
    Some(match op {
        Op::IAdd => Ir::IAdd,
        Op::ISub => Ir::ISub,
        Op::IMul => Ir::IMul,
        Op::UDiv => Ir::UDiv,
        Op::SDiv => Ir::SDiv,
        Op::UMod => Ir::URem,
        Op::SRem => Ir::SRem,
        Op::SMod => Ir::SMod,
        Op::FAdd => Ir::FAdd,
        Op::FSub => Ir::FSub,
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => Ir::FMul,
        Op::FDiv => Ir::FDiv,
        Op::FRem => Ir::FRem,
        Op::FMod => Ir::FMod,
        Op::BitwiseAnd | Op::LogicalAnd => Ir::And,
        Op::BitwiseOr | Op::LogicalOr => Ir::Or,
        Op::BitwiseXor => Ir::Xor,
        Op::IEqual | Op::LogicalEqual => Ir::Eq,
        Op::INotEqual | Op::LogicalNotEqual => Ir::Ne,
        Op::ULessThan => Ir::ULt,
        Op::ULessThanEqual => Ir::ULe,
        Op::SLessThan => Ir::SLt,
        Op::SLessThanEqual => Ir::SLe,
        Op::FOrdEqual => Ir::FEq,
        Op::FOrdLessThan => Ir::FLt,
        Op::FOrdLessThanEqual => Ir::FLe,
        _ => return None,
    })
}

/// The comparisons that swap or negate a row. An unordered one is the negation of its ordered opposite.
fn comparison<'b>(op: Op) -> Option<fn(Term<'b>, Term<'b>) -> Term<'b>> {
    Some(match op {
        Op::UGreaterThan => |a, b| b.binary(Ir::ULt, a),
        Op::UGreaterThanEqual => |a, b| b.binary(Ir::ULe, a),
        Op::SGreaterThan => |a, b| b.binary(Ir::SLt, a),
        Op::SGreaterThanEqual => |a, b| b.binary(Ir::SLe, a),
        Op::FOrdGreaterThan => |a, b| b.binary(Ir::FLt, a),
        Op::FOrdGreaterThanEqual => |a, b| b.binary(Ir::FLe, a),
        Op::FOrdNotEqual => |a, b| a.binary(Ir::FLt, b) | b.binary(Ir::FLt, a),
        Op::FUnordEqual => |a, b| !(a.binary(Ir::FLt, b) | b.binary(Ir::FLt, a)),
        Op::FUnordNotEqual => |a, b| !a.binary(Ir::FEq, b),
        Op::FUnordLessThan => |a, b| !b.binary(Ir::FLe, a),
        Op::FUnordLessThanEqual => |a, b| !b.binary(Ir::FLt, a),
        Op::FUnordGreaterThan => |a, b| !a.binary(Ir::FLe, b),
        Op::FUnordGreaterThanEqual => |a, b| !a.binary(Ir::FLt, b),
        _ => return None,
    })
}
