//! Every value's bits in every lane of a subgroup.

use cranelift_entity::EntityRef;
use lanecraft_ir::{Program, Value};

/// A set of lanes, which iterates from the lowest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Lanes(pub u128);

impl Lanes {
    pub const NONE: Self = Self(0);

    /// The first `count` lanes, of which there is at least one.
    pub fn first(count: u32) -> Self {
        Self(u128::MAX >> (128 - count))
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn contains(self, lane: usize) -> bool {
        self.0 >> lane & 1 != 0
    }
}

impl std::ops::BitOr for Lanes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Iterator for Lanes {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let lowest = (self.0 != 0).then(|| self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(lowest)
    }
}

pub(super) struct Registers {
    bits: Vec<u64>,
    pub lanes: usize,
    staged: Vec<u64>,
}

impl Registers {
    pub fn new(program: &Program, lanes: usize) -> Self {
        let initial = (0..program.value_count()).map(|index| program.constant(Value::new(index)).unwrap_or(0));
        Self { bits: initial.flat_map(|bits| std::iter::repeat_n(bits, lanes)).collect(), lanes, staged: Vec::new() }
    }

    pub fn get(&self, value: Value, lane: usize) -> u64 {
        self.bits[value.index() * self.lanes + lane]
    }

    pub fn set(&mut self, value: Value, lane: usize, bits: u64) {
        self.bits[value.index() * self.lanes + lane] = bits;
    }

    pub fn true_lanes(&self, condition: Value, active: Lanes) -> Lanes {
        Lanes(active.fold(0, |lanes, lane| lanes | u128::from(self.get(condition, lane) != 0) << lane))
    }

    /// Copies all at once, since a loop's parameters may take each other's values.
    pub fn assign(&mut self, targets: &[Value], sources: &[Value], active: Lanes) {
        let mut staged = std::mem::take(&mut self.staged);
        for lane in active {
            staged.extend(sources.iter().map(|&source| self.get(source, lane)));
            targets.iter().zip(staged.drain(..)).for_each(|(&target, bits)| self.set(target, lane, bits));
        }
        self.staged = staged;
    }
}
