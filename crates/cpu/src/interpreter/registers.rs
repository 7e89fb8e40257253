//! Every value's bits in every lane of a subgroup.

use cranelift_entity::EntityRef;
use lanecraft_ir::{Op, Operands, Program, Statement, Value};

/// A set of lanes, which iterates from the lowest.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Lanes(pub u128);

impl Lanes {
    pub const NONE: Self = Self(0);

    /// The first `count` lanes, of which there is at least one.
    pub fn first(count: u32) -> Self {
        Self(u128::MAX >> (128 - count))
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn filter_lanes(self, test: impl Fn(usize) -> bool) -> Self {
        Self(self.fold(0, |lanes, lane| lanes | u128::from(test(lane)) << lane))
    }

    pub fn any_lane(mut self, test: impl Fn(usize) -> bool) -> bool {
        self.any(test)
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

impl DoubleEndedIterator for Lanes {
    fn next_back(&mut self) -> Option<usize> {
        let highest = self.0.checked_ilog2()?;
        self.0 ^= 1 << highest;
        Some(highest as usize)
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

pub(crate) struct Registers {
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

    pub fn row(&self, value: Value) -> &[u64] {
        &self.bits[value.index() * self.lanes..][..self.lanes]
    }

    /// Computes all lanes from the lowest active one to the highest, since what an inactive one holds never matters.
    pub fn compute(&mut self, op: Op, statement: &Statement, program: &Program, active: Lanes) {
        let (operands, result) = (&statement.operands, statement.results[0]);
        let (ty, result_type) = (program.ty(operands[0]), program.ty(result));
        let (first, end) = (active.0.trailing_zeros() as usize, 128 - active.0.leading_zeros() as usize);
        let mut staged = std::mem::take(&mut self.staged);
        staged.resize(end - first, 0);
        let [a, b, c, d] = [0, 1, 2, 3].map(|place| &self.row(operands[place.min(operands.len() - 1)])[first..end]);
        let lanes = a.iter().zip(b).zip(c).zip(d).map(|(((&a, &b), &c), &d)| Operands {
            ty,
            result: result_type,
            bits: [a, b, c, d],
        });
        op.evaluate_each(lanes, &mut staged);
        self.bits[result.index() * self.lanes..][first..end].copy_from_slice(&staged);
        self.staged = staged;
    }

    pub fn true_lanes(&self, condition: Value, active: Lanes) -> Lanes {
        active.filter_lanes(|lane| self.get(condition, lane) != 0)
    }

    /// Copies all at once, since a loop's parameters may take each other's values.
    pub fn assign(&mut self, targets: &[Value], sources: &[Value], active: Lanes) {
        let mut staged = std::mem::take(&mut self.staged);
        staged.clear();
        sources.iter().for_each(|&source| staged.extend_from_slice(self.row(source)));
        for (&target, row) in targets.iter().zip(staged.chunks(self.lanes)) {
            if active == Lanes::first(self.lanes as u32) {
                self.bits[target.index() * self.lanes..][..self.lanes].copy_from_slice(row);
            } else {
                active.for_each(|lane| self.set(target, lane, row[lane]));
            }
        }
        self.staged = staged;
    }
}
