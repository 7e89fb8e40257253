//! What is wrong with a value, and with which of its bits.

use lanecraft_ir::{Op, Operands};

/// From the least to the most telling. Of two, the greater goes on.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Flaw {
    #[default]
    None,
    /// A NaN or an infinity, and the number of its cause.
    NonFinite(u32),
    Undefined(u32),
    /// Never written, and not yet read from a variable.
    Unwritten,
    /// Read out of bounds. That has been reported, so nothing that comes of it is.
    Reported,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Mark {
    pub flaw: Flaw,
    /// The bits that have it. Packing fields into an unwritten word defines it bit by bit.
    pub bits: u64,
}

impl Mark {
    pub const CLEAN: Self = Self { flaw: Flaw::None, bits: 0 };

    pub const fn whole(flaw: Flaw) -> Self {
        Self { flaw, bits: if matches!(flaw, Flaw::None) { 0 } else { u64::MAX } }
    }

    pub fn is_undefined(self) -> bool {
        self.flaw >= Flaw::Undefined(0)
    }

    pub fn only(self, bits: u64) -> Self {
        if bits == 0 { Self::CLEAN } else { Self { bits, ..self } }
    }

    pub fn join(self, other: Self) -> Self {
        Self { flaw: self.flaw.max(other.flaw), bits: self.bits | other.bits }
    }

    /// What an operation's result has from its operands.
    pub fn through(op: Op, x: &Operands, marks: [Self; 4]) -> Self {
        let all = marks.into_iter().fold(Self::CLEAN, Self::join);
        // How many operands go into the result bit by bit. The rest say where the bits go.
        let moved = match op {
            Op::Select if marks[0] == Self::CLEAN => return marks[if x.bits[0] != 0 { 1 } else { 2 }],
            Op::IMul if (0..2).any(|place| marks[place] == Self::CLEAN && x.bits[place] == 0) => return Self::CLEAN,
            Op::Xor | Op::Copy | Op::Bitcast => return all,
            Op::And | Op::Or | Op::Insert => 2,
            Op::Shl | Op::LShr | Op::AShr | Op::UExtract | Op::SExtract | Op::UResize | Op::SResize => 1,
            _ => 0,
        };
        if marks[moved..].iter().any(|&mark| mark != Self::CLEAN) {
            return Self::whole(all.flaw);
        }
        let with = |set: u64| {
            let bits = std::array::from_fn(|place| (x.bits[place] & !marks[place].bits) | (set & marks[place].bits));
            op.evaluate(&Operands { bits, ..*x })
        };
        all.only(with(0) ^ with(x.ty.ones()))
    }
}
