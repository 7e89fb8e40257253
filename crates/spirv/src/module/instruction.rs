//! One instruction's words, read with their bounds checked.

use std::fmt;

use spirv::Op;

use crate::{Error, Id, Result};

/// Where an instruction lies in its module.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub op: Op,
    /// The offset of its first word.
    pub start: u32,
    pub length: u16,
    /// Its source file's `OpString`, and its line there.
    pub line: Option<(Id, u32)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Instruction<'m> {
    pub op: Op,
    pub span: Span,
    /// The words after the opcode, with the result type and result id where it has them.
    pub operands: &'m [u32],
}

impl Span {
    pub fn read(self, words: &[u32]) -> Instruction<'_> {
        Instruction { op: self.op, span: self, operands: &words[self.start as usize..][1..self.length.into()] }
    }
}

impl<'m> Instruction<'m> {
    pub fn word(&self, place: usize) -> Result<u32> {
        self.operands.get(place).copied().ok_or_else(|| self.invalid("has too few operands"))
    }

    /// The operands from `place` on.
    pub fn rest(&self, place: usize) -> &'m [u32] {
        self.operands.get(place..).unwrap_or_default()
    }

    pub fn string(&self, place: usize) -> String {
        let bytes = self.rest(place).iter().flat_map(|word| word.to_le_bytes());
        String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>()).into_owned()
    }

    pub fn invalid(&self, reason: &str) -> Error {
        Error::invalid(format!("Op{:?} at word {} {reason}", self.op, self.span.start))
    }

    pub fn unsupported(&self) -> Error {
        Error::unsupported(operation_name(self.op))
    }

    /// The operand at `place` as one of SPIR-V's enumerations.
    pub fn enumerant<T>(&self, place: usize, from_u32: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.word(place)?;
        from_u32(word).ok_or_else(|| self.invalid(&format!("has the unknown enumerant {word}")))
    }
}

/// An instruction's name, with the feature that it belongs to where the name does not say.
pub(crate) fn operation_name(op: Op) -> String {
    let name = format!("Op{op:?}");
    let features = [
        ("Sparse", "sparse images"),
        ("Dref", "depth comparison"),
        ("ImplicitLod", "implicit derivatives"),
        ("QueryLod", "implicit derivatives"),
        ("Cooperative", "cooperative types"),
        ("Ray", "ray queries"),
        ("Acceleration", "ray queries"),
    ];
    match features.into_iter().find(|(part, _)| name.contains(part)) {
        Some((_, feature)) => format!("{name} ({feature})"),
        None => name,
    }
}

/// A literal of one or two words.
pub(crate) fn literal(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
}

/// Operands that are not ids are shown as numbers.
impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
        let kinds = INSTRUCTION_TABLE.lookup_opcode(self.op as u32).map_or(&[][..], |it| it.operands);
        let mut text = format!("Op{:?}", self.op);
        for (place, word) in self.operands.iter().enumerate() {
            text = match kinds.get(place).or(kinds.last()).map(|operand| operand.kind) {
                Some(OperandKind::IdResult) => format!("%{word} = {text}"),
                Some(
                    OperandKind::IdResultType
                    | OperandKind::IdRef
                    | OperandKind::IdScope
                    | OperandKind::IdMemorySemantics,
                ) => {
                    format!("{text} %{word}")
                }
                _ => format!("{text} {word}"),
            };
        }
        f.write_str(&text)
    }
}
