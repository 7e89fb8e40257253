//! Describes operations as GLSL spells them.

use lanecraft_ir::{Op, Type};

use crate::FindingKind;
use crate::check::finding::show;
use crate::interpreter::Step;

/// The operation with its operands, such as `pow(-8.0, 2.0)`.
pub(super) fn spell(step: &Step<'_, '_>, op: Op, lane: usize) -> String {
    let signed = matches!(op, Op::SDiv | Op::SRem | Op::SMod | Op::SClamp | Op::SToF);
    let text = |&value| match (step.program.ty(value), step.registers.get(value, lane)) {
        (ty, bits) if signed => ty.signed(bits).to_string(),
        (ty, bits) => show(ty, bits),
    };
    let texts: Vec<_> = step.statement.operands.iter().map(text).collect();
    let infix = |sign: &str| format!("`{}`", texts.join(&format!(" {sign} ")));
    let function = match op {
        Op::UDiv | Op::SDiv | Op::FDiv => return infix("/"),
        Op::URem | Op::SRem | Op::SMod => return infix("%"),
        Op::Shl => return infix("<<"),
        Op::LShr | Op::AShr => return infix(">>"),
        Op::FAdd => return infix("+"),
        Op::FSub => return infix("-"),
        Op::FMul => return infix("*"),
        Op::UClamp | Op::SClamp | Op::FClamp | Op::NClamp => "clamp".into(),
        Op::UExtract | Op::SExtract => "bitfieldExtract".into(),
        Op::Insert => "bitfieldInsert".into(),
        Op::FMod | Op::FRem => "mod".into(),
        Op::Atan2 => "atan".into(),
        Op::FToU | Op::FToS | Op::FResize | Op::UToF | Op::SToF => {
            type_name(op, step.program.ty(step.statement.results[0]))
        }
        _ => op.to_string(),
    };
    format!("`{function}({})`", texts.join(", "))
}

fn type_name(conversion: Op, ty: Type) -> String {
    let family = match conversion {
        Op::FToU => "uint",
        Op::FToS => "int",
        _ => "float",
    };
    if ty.bits() == 32 { family.into() } else { format!("{family}{}_t", ty.bits()) }
}

/// Why an operation is undefined.
pub(super) fn rule(op: Op) -> &'static str {
    match op {
        Op::UDiv | Op::URem | Op::FMod | Op::FRem => "the divisor must not be zero",
        Op::SDiv | Op::SRem | Op::SMod => "the divisor must not be zero, nor the quotient overflow",
        Op::Shl | Op::LShr | Op::AShr => "the amount must be below the type's width",
        Op::UClamp | Op::SClamp | Op::FClamp | Op::NClamp | Op::SmoothStep => "the bounds are out of order",
        Op::UExtract | Op::SExtract | Op::Insert => "the field must lie within the type's width",
        Op::FToU | Op::FToS => "the number does not fit the type",
        Op::Pow => "the base must be above zero, or be zero with an exponent above zero",
        _ => "the operand is outside the function's domain",
    }
}

pub(super) fn help(kind: FindingKind) -> &'static str {
    match kind {
        FindingKind::Uninitialized => "write it on every path before it is read; no variable starts as zeros",
        FindingKind::InactiveLane => "keep those lanes active with a neutral value, or discard what comes from them",
        FindingKind::NonFinite => "guard or rescale the operands",
        _ => "guard the operands, or discard the result with `?:` or `mix`",
    }
}
