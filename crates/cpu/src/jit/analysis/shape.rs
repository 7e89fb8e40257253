//! How a value varies between the lanes of a gang.
//!
//! A linear shape is a scalar plus a constant for each lane, as in Kandiah et al., "Parsimony" (CGO 2023), but with
//! one scalar for each *run* of lanes: in an 8×8 workgroup, `y * width + x` has runs of 8. Constant offsets do more
//! than a stride would, since they also describe `lane % 4` and `lane ^ 1`.

use std::sync::Arc;

use lanecraft_ir::{Op, Operands, Type};

/// With more scalars than this, one vector is cheaper.
const MAX_RUNS: u32 = 4;
const MIN_RUN: u32 = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::jit) enum Shape {
    Linear(Linear),
    Varying(Origin),
}

/// Where a varying value comes from, which says what pattern is worth testing for at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::jit) enum Origin {
    /// From ids and uniform values. Neighbouring lanes often hold neighbouring or equal numbers.
    Ids,
    /// From those, by way of floats. Neighbouring lanes often hold numbers that are close.
    Scaled,
    /// From a counter with which each lane walks along by itself.
    Walk,
    /// From memory.
    Data,
}

/// Lane `l` holds `base + pattern[l]`, where the base is the same throughout a run and has `zeros` low zero bits.
/// Only an integer has a pattern that varies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::jit) struct Linear {
    pub run: u32,
    zeros: u32,
    /// One entry, or one for each lane.
    pattern: Arc<[u64]>,
}

impl Linear {
    fn at(&self, lane: u32) -> u64 {
        self.pattern[lane as usize & (self.pattern.len() - 1)]
    }

    fn is_known(&self) -> bool {
        self.zeros == 64
    }

    fn constant(&self) -> Option<u64> {
        (self.is_known() && self.pattern.len() == 1).then(|| self.at(0))
    }

    /// How many low bits are zero in every lane.
    fn alignment(&self) -> u32 {
        self.pattern.iter().map(|bits| bits.trailing_zeros()).fold(self.zeros, u32::min)
    }
}

impl Shape {
    /// How many lanes share one of the scalars that hold it.
    pub fn run(&self) -> u32 {
        if let Self::Linear(linear) = self { linear.run } else { 1 }
    }

    /// What a lane holds more than the first of its run, modulo the type's range.
    pub fn offset(&self, lane: u32) -> u64 {
        if let Self::Linear(linear) = self {
            linear.at(lane).wrapping_sub(linear.at(lane & !(linear.run - 1)))
        } else {
            0
        }
    }

    /// What a lane holds, if that is a constant.
    pub fn known(&self, lane: u32) -> Option<u64> {
        if let Self::Linear(linear) = self { linear.is_known().then(|| linear.at(lane)) } else { None }
    }

    /// Whether what a lane holds is known to be a multiple of a power of two.
    pub fn is_multiple(&self, lane: u32, of: u32) -> bool {
        matches!(self, Self::Linear(linear) if linear.zeros.min(linear.at(lane).trailing_zeros()) >= of.ilog2())
    }

    pub fn is_linear(&self) -> bool {
        matches!(self, Self::Linear(_))
    }

    pub fn origin(&self) -> Origin {
        if let Self::Varying(origin) = self { *origin } else { Origin::Ids }
    }
}

/// The rules for shapes in gangs of one width.
pub(super) struct Rules {
    width: u32,
    zero: Arc<[u64]>,
}

fn low_bits(count: u32) -> u64 {
    1u64.checked_shl(count).map_or(u64::MAX, |bit| bit - 1)
}

impl Rules {
    pub fn new(width: u32) -> Self {
        Self { width, zero: [0].into() }
    }

    pub fn constant(&self, bits: u64) -> Shape {
        Shape::Linear(Linear { run: self.width, zeros: 64, pattern: [bits].into() })
    }

    /// The same unknown value throughout each run.
    pub fn flat(&self, run: u32, origin: Origin) -> Shape {
        if self.is_worthwhile(run) {
            Shape::Linear(Linear { run, zeros: 0, pattern: self.zero.clone() })
        } else {
            Shape::Varying(origin)
        }
    }

    /// Consecutive numbers, from zero or from some multiple of the width.
    pub fn consecutive(&self, from_zero: bool) -> Shape {
        self.linear(Type::I32, self.width, if from_zero { 64 } else { self.width.ilog2() }, u64::from)
    }

    fn is_worthwhile(&self, run: u32) -> bool {
        run == self.width || (run >= MIN_RUN && run * MAX_RUNS >= self.width)
    }

    fn linear(&self, ty: Type, run: u32, zeros: u32, pattern: impl Fn(u32) -> u64) -> Shape {
        let at = |lane| pattern(lane) & ty.ones();
        let even = (1..self.width).all(|lane| at(lane) == at(0));
        let (run, zeros) = if zeros >= ty.bits() { (self.width, 64) } else { (run, zeros) };
        if !(self.is_worthwhile(run) && (even || ty.is_integer())) {
            return Shape::Varying(Origin::Ids);
        }
        Shape::Linear(Linear { run, zeros, pattern: (0..if even { 1 } else { self.width }).map(at).collect() })
    }

    /// The longest run, up to `longest`, throughout which `key` stays the same.
    fn steady_run(&self, longest: u32, key: impl Fn(u32) -> u64) -> u32 {
        (1..self.width)
            .filter(|&lane| key(lane) != key(lane - 1))
            .fold(longest, |run, lane| run.min(1 << lane.trailing_zeros()))
    }

    /// The longest run throughout which the value is the same.
    pub fn flat_run(&self, shape: &Shape) -> u32 {
        match shape {
            Shape::Linear(linear) if linear.pattern.len() == 1 => linear.run,
            Shape::Linear(linear) => self.steady_run(linear.run, |lane| linear.at(lane)),
            Shape::Varying(_) => 1,
        }
    }

    /// What holds for a value that is either of two, by a choice that is the same throughout each `run`.
    pub fn join(&self, ty: Type, run: u32, a: &Shape, b: &Shape) -> Shape {
        let (Shape::Linear(a), Shape::Linear(b)) = (a, b) else { return Shape::Varying(a.origin().max(b.origin())) };
        let difference = |lane| a.at(lane).wrapping_sub(b.at(lane)) & ty.ones();
        let zeros = (0..self.width).map(|lane| difference(lane).trailing_zeros()).fold(a.zeros.min(b.zeros), u32::min);
        let run = self.steady_run(run.min(a.run).min(b.run), difference);
        if ty.is_integer() || zeros == 64 {
            self.linear(ty, run, zeros, |lane| a.at(lane))
        } else {
            self.flat(run, Origin::Ids)
        }
    }

    pub fn compute(&self, op: Op, from: Type, ty: Type, operands: &[&Shape]) -> Shape {
        let own = if from.is_float() && ty.is_integer() { Origin::Scaled } else { Origin::Ids };
        let origin = operands.iter().map(|shape| shape.origin()).fold(own, Origin::max);
        let linear: Vec<_> = operands
            .iter()
            .filter_map(|shape| if let Shape::Linear(linear) = shape { Some(linear) } else { None })
            .collect();
        let precise = match linear[..] {
            _ if linear.len() < operands.len() => None,
            // Only vector registers have these.
            _ if matches!(op, Op::HalvesDot | Op::PairsDot | Op::HighBytes) && self.width > 1 => {
                return Shape::Varying(origin);
            }
            _ if linear.iter().all(|operand| operand.is_known()) && !from.is_float() && !ty.is_float() => {
                Some(self.linear(ty, self.width, 64, |lane| {
                    op.evaluate(&Operands {
                        ty: from,
                        result: ty,
                        bits: std::array::from_fn(|place| linear[place % linear.len()].at(lane)),
                    })
                }))
            }
            [_, _, _] if op == Op::Select => Some(self.join(ty, self.flat_run(operands[0]), operands[1], operands[2])),
            [x] if from.is_integer() && matches!(op, Op::UResize | Op::SResize) => Some(self.resize(from, ty, x)),
            [a, b] if ty.is_integer() => self.binary(op, ty, a, b),
            _ => None,
        };
        let flat = || self.flat(operands.iter().map(|shape| self.flat_run(shape)).fold(self.width, u32::min), origin);
        precise.filter(Shape::is_linear).unwrap_or_else(flat)
    }

    fn binary(&self, op: Op, ty: Type, a: &Linear, b: &Linear) -> Option<Shape> {
        let (run, zeros) = (a.run.min(b.run), a.zeros.min(b.zeros));
        let fits_below = |low: &Linear, high: &Linear| {
            low.is_known() && low.pattern.iter().all(|bits| bits & !low_bits(high.alignment()) == 0)
        };
        let sum = || self.linear(ty, run, zeros, |lane| a.at(lane).wrapping_add(b.at(lane)));
        let scaled = |x: &Linear, factor: u64| {
            self.linear(ty, x.run, x.zeros + factor.trailing_zeros(), |lane| x.at(lane).wrapping_mul(factor))
        };
        Some(match (op, b.constant()) {
            (Op::IAdd, _) => sum(),
            (Op::Or | Op::Xor, _) if fits_below(a, b) || fits_below(b, a) => sum(),
            (Op::ISub, _) => self.linear(ty, run, zeros, |lane| a.at(lane).wrapping_sub(b.at(lane))),
            (Op::IMul, Some(factor)) => scaled(a, factor),
            (Op::Shl, Some(amount)) => scaled(a, 1 << (amount % u64::from(ty.bits()))),
            (Op::IMul, None) => {
                let run = self.steady_run(self.steady_run(run, |lane| a.at(lane)), |lane| b.at(lane));
                self.linear(ty, run, a.alignment() + b.alignment(), |_| 0)
            }
            (_, Some(constant)) => self.by_constant(op, ty, a, constant)?,
            _ => return None,
        })
    }

    /// Bitwise operations and division see through a sum only where it has no carries: where the pattern's bits above
    /// the base's zeros are the same throughout a run, and so can be counted to the base.
    fn by_constant(&self, op: Op, ty: Type, x: &Linear, constant: u64) -> Option<Shape> {
        let zeros = if matches!(op, Op::UDiv | Op::URem) { x.zeros.min(constant.trailing_zeros()) } else { x.zeros };
        let (mask, shift) = (low_bits(zeros), (constant % u64::from(ty.bits())) as u32);
        let (run, low) = (self.steady_run(x.run, |lane| x.at(lane) & !mask), |lane| x.at(lane) & mask);
        Some(match op {
            Op::And => self.linear(ty, run, (constant & !mask).trailing_zeros(), |lane| low(lane) & constant),
            Op::Or => self.linear(ty, run, zeros, |lane| low(lane) | (constant & mask)),
            Op::Xor => self.linear(ty, run, zeros, |lane| low(lane) ^ (constant & mask)),
            Op::LShr | Op::AShr => self.linear(ty, run, zeros.saturating_sub(shift), |lane| low(lane) >> shift),
            Op::UDiv if constant != 0 => self.linear(ty, run, 0, |_| 0),
            Op::URem if constant != 0 => self.linear(ty, run, zeros, low),
            _ => return None,
        })
    }

    fn resize(&self, from: Type, ty: Type, x: &Linear) -> Shape {
        let mask = if ty.bits() < from.bits() { u64::MAX } else { low_bits(x.zeros) };
        self.linear(ty, self.steady_run(x.run, |lane| x.at(lane) & !mask), x.zeros, |lane| x.at(lane) & mask)
    }
}
