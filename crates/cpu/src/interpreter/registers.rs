//! Every value's bits in every lane of a subgroup.

use std::ops::Range;

use cranelift_entity::EntityRef;
use lanecraft_ir::{Op, Operands, Program, Statement, Type, Value};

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

    /// From its lowest lane to its highest; it must have one.
    #[inline]
    pub fn span(self) -> Range<usize> {
        self.0.trailing_zeros() as usize..128 - self.0.leading_zeros() as usize
    }

    /// Quicker than iterating, where it has no gaps.
    #[inline]
    pub fn each(self, visit: impl FnMut(usize)) {
        if self.span().len() == self.0.count_ones() as usize {
            self.span().for_each(visit)
        } else {
            self.for_each(visit)
        }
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

    #[inline]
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

    #[inline]
    pub fn get(&self, value: Value, lane: usize) -> u64 {
        self.bits[value.index() * self.lanes + lane]
    }

    #[inline]
    pub fn set(&mut self, value: Value, lane: usize, bits: u64) {
        self.bits[value.index() * self.lanes + lane] = bits;
    }

    #[inline]
    pub fn row_mut(&mut self, value: Value) -> &mut [u64] {
        &mut self.bits[value.index() * self.lanes..][..self.lanes]
    }

    #[inline]
    pub fn row(&self, value: Value) -> &[u64] {
        &self.bits[value.index() * self.lanes..][..self.lanes]
    }

    /// Computes all lanes from the lowest active one to the highest, since what an inactive one holds never matters.
    pub fn compute(&mut self, op: Op, statement: &Statement, program: &Program, active: Lanes) {
        let (result, span) = (statement.results[0], active.span());
        let mut staged = std::mem::take(&mut self.staged);
        staged.resize(span.len(), 0);
        // Each common pair of types gets a loop of its own, with no test of the type inside.
        match (program.ty(statement.operands[0]), program.ty(result)) {
            (Type::I32, Type::I32) => {
                op.evaluate_each(self.operands(statement, Type::I32, Type::I32, active), &mut staged)
            }
            (Type::F32, Type::F32) => {
                op.evaluate_each(self.operands(statement, Type::F32, Type::F32, active), &mut staged)
            }
            (from, to) => op.evaluate_each(self.operands(statement, from, to, active), &mut staged),
        }
        self.row_mut(result)[span].copy_from_slice(&staged);
        self.staged = staged;
    }

    /// A computation's operands in each lane from the lowest of `lanes` to the highest.
    #[inline(always)]
    pub fn operands(
        &self,
        statement: &Statement,
        ty: Type,
        result: Type,
        lanes: Lanes,
    ) -> impl Iterator<Item = Operands> {
        let row = |place: usize| &self.row(statement.operands[place.min(statement.operands.len() - 1)])[lanes.span()];
        row(0).iter().zip(row(1)).zip(row(2)).zip(row(3)).map(move |(((&a, &b), &c), &d)| Operands {
            ty,
            result,
            bits: [a, b, c, d],
        })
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
                self.row_mut(target).copy_from_slice(row);
            } else {
                active.each(|lane| self.set(target, lane, row[lane]));
            }
        }
        self.staged = staged;
    }
}
