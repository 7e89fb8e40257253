//! How far each result may differ between two correct runs, and which statement wrote it.
//!
//! A sum in another order rounds differently, by an amount that goes with its terms and not with the sum, so no fixed
//! tolerance can work. This carries a running error bound (Wilkinson's) with every float. It runs only to explain a
//! difference that has been seen.

use std::num::NonZeroU32;
use std::ops::Range;

use lanecraft_ir::{AtomicOp, Kind, Op, Operands, Program, Statement, SubgroupOp, Type, Value};
use rustc_hash::FxHashMap;

use crate::check::shadow::{ShadowMemory, ShadowRegisters, sources};
use crate::interpreter::{Landing, Observer, Step};
use crate::worker::Worker;

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(in crate::check) enum Leeway {
    #[default]
    Exact,
    /// A float, or its bits, within this much of the exact result. For an integer that hangs on rounding, infinite.
    Within(f32),
    /// The same, in memory at a place that a ticket chose. Rounded values in another order cannot be matched up.
    Placed(f32),
    /// Derived from what an atomic counter happened to hold.
    Ticket,
}

impl Leeway {
    pub fn bound(self) -> f64 {
        if let Self::Within(bound) | Self::Placed(bound) = self { bound.into() } else { 0.0 }
    }

    fn of(bound: f64) -> Self {
        match bound {
            0.0 => Self::Exact,
            // It says nothing, so it allows anything.
            _ if bound.is_nan() => Self::Within(f32::INFINITY),
            _ => Self::Within((bound as f32).max(f32::MIN_POSITIVE)),
        }
    }

    fn max(self, other: Self) -> Self {
        if other > self { other } else { self }
    }
}

/// What is known of a granule of memory: its leeway, and the number, from one, of its writer among `writers`.
pub(in crate::check) type Written = (Leeway, Option<NonZeroU32>);

pub(in crate::check) struct Rounding {
    registers: ShadowRegisters<Leeway>,
    numbers: FxHashMap<*const Statement, Option<NonZeroU32>>,
    pub memory: ShadowMemory<Written>,
}

/// The statements that write memory, in order.
pub(in crate::check) fn writers(program: &Program) -> Vec<&Statement> {
    let mut writers = Vec::new();
    program.body.walk(&mut |statement| {
        writers.extend(matches!(statement.kind, Kind::Store(..) | Kind::Atomic(..)).then_some(statement))
    });
    writers
}

/// The error of rounding `number` once.
fn rounding(ty: Type, number: f64) -> f64 {
    if number.is_finite() { number.abs() / (1u64 << ty.fraction_bits()) as f64 } else { 0.0 }
}

impl Rounding {
    pub fn new(worker: &Worker<'_>, lanes: usize, written: &[Range<usize>]) -> Self {
        let ranges = written.iter().cloned().chain([worker.memory.scratch.span().range()]);
        let numbers = writers(&worker.kernel.program)
            .into_iter()
            .map(std::ptr::from_ref)
            .zip((1..).map(NonZeroU32::new))
            .collect();
        Self {
            numbers,
            registers: ShadowRegisters::new(&worker.kernel.program, lanes, Leeway::Exact),
            memory: ShadowMemory::new(ranges, [1; 3]),
        }
    }

    fn compute(&self, op: Op, step: &Step<'_, '_>, lane: usize) -> Leeway {
        let Statement { operands, results, .. } = step.statement;
        let (from, to) = (step.program.ty(operands[0]), step.program.ty(results[0]));
        let leeway = |place: usize| self.registers.get(step, operands[place], lane);
        let bits = |place: usize| operands.get(place).map_or(0, |&operand| step.registers.get(operand, lane));
        let widest = (0..operands.len()).map(leeway).fold(Leeway::Exact, Leeway::max);
        let own = if to.is_float() { rounding(to, to.decode(step.registers.get(results[0], lane))) } else { 0.0 };
        match op {
            _ if widest == Leeway::Ticket => widest,
            Op::Select if leeway(0) == Leeway::Exact => leeway(if bits(0) != 0 { 1 } else { 2 }),
            Op::Select if to.is_float() => {
                Leeway::of((to.decode(bits(1)) - to.decode(bits(2))).abs() + leeway(1).max(leeway(2)).bound())
            }
            Op::Copy | Op::Bitcast | Op::FNeg | Op::FAbs => widest,
            // The bits of a float are compared to see whether it has changed.
            Op::Eq | Op::Ne if widest.bound().is_finite() => Leeway::Exact,
            _ if !from.is_float() => Leeway::of(if widest == Leeway::Exact { 0.0 } else { f64::INFINITY }),
            Op::FAdd | Op::FSub => Leeway::of(leeway(0).bound() + leeway(1).bound() + own),
            Op::FMul => {
                let [a, b] = [0, 1].map(|place| (from.decode(bits(place)).abs().min(f64::MAX), leeway(place).bound()));
                Leeway::of(a.0 * b.1 + b.0 * a.1 + a.1 * b.1 + own)
            }
            _ => {
                // Moves each operand to both ends of its range, and sees what the result does.
                let result = if to.is_float() { Type::F64 } else { to };
                let evaluate = |moved: usize, by: f64| {
                    let wide = |place: usize| match operands.get(place) {
                        Some(&operand) if step.program.ty(operand).is_float() => {
                            (from.decode(bits(place)) + if place == moved { by } else { 0.0 }).to_bits()
                        }
                        _ => bits(place),
                    };
                    op.evaluate(&Operands { ty: Type::F64, result, bits: [0, 1, 2, 3].map(wide) })
                };
                let change = |other: u64| match evaluate(0, 0.0) {
                    same if same == other => 0.0,
                    exact if to.is_float() => (f64::from_bits(other) - f64::from_bits(exact)).abs(),
                    _ => f64::INFINITY,
                };
                let effect = |place: usize| {
                    [1.0, -1.0]
                        .map(|sign| change(evaluate(place, sign * leeway(place).bound())))
                        .into_iter()
                        .fold(0.0, f64::max)
                };
                Leeway::of(
                    (0..operands.len()).filter(|&place| leeway(place) != Leeway::Exact).map(effect).sum::<f64>() + own,
                )
            }
        }
    }

    fn exchange(&self, op: SubgroupOp, step: &Step<'_, '_>, lane: usize) -> Leeway {
        let Statement { operands, results, .. } = step.statement;
        let (from, ty) = (sources(op, step, lane), step.program.ty(results[0]));
        let leeways = from.map(|source| self.registers.get(step, operands[0], source));
        let sizes = from.map(|source| ty.decode(step.registers.get(operands[0], source)).abs());
        let (widest, count) = (leeways.clone().fold(Leeway::Exact, Leeway::max), from.count() as f64);
        match op {
            _ if widest == Leeway::Ticket => widest,
            SubgroupOp::Reduce(Op::FAdd, _)
            | SubgroupOp::InclusiveScan(Op::FAdd)
            | SubgroupOp::ExclusiveScan(Op::FAdd) => Leeway::of(
                leeways.map(Leeway::bound).sum::<f64>() + (count.log2() + 1.0).max(0.0) * rounding(ty, sizes.sum()),
            ),
            SubgroupOp::Reduce(Op::FMul, _)
            | SubgroupOp::InclusiveScan(Op::FMul)
            | SubgroupOp::ExclusiveScan(Op::FMul) => {
                let (exact, upper) = (
                    sizes.clone().product::<f64>(),
                    sizes.zip(leeways).map(|(size, leeway)| size + leeway.bound()).product::<f64>(),
                );
                Leeway::of(upper - exact + count * rounding(ty, upper))
            }
            _ => widest,
        }
    }
}

impl<'p> Observer<'p> for Rounding {
    fn starting(&mut self, worker: &Worker<'p>) {
        let scratch = worker.memory.scratch.span().range();
        self.memory.fill(scratch.start, scratch.len(), Written::default());
    }

    fn computed(&mut self, step: &Step<'_, 'p>) {
        let Statement { operands, results, .. } = step.statement;
        let rounds = results.iter().chain(operands).any(|&value| step.program.ty(value).is_float());
        if !rounds && operands.iter().all(|&operand| self.registers.is_plain(step, operand)) {
            return results.iter().for_each(|&result| self.registers.clear(step, result));
        }
        for lane in step.active {
            let leeway = match step.statement.kind {
                Kind::Compute { op, .. } => self.compute(op, step, lane),
                Kind::Subgroup(op) => self.exchange(op, step, lane),
                _ => return,
            };
            step.statement.results.iter().for_each(|&result| self.registers.set(step, result, lane, leeway));
        }
    }

    fn accessed(&mut self, step: &Step<'_, 'p>, landing: &Landing) {
        let (statement, size, ty) =
            (step.statement, step.scalar_bytes(), step.program.ty(step.statement.accessed()[0]));
        if !landing.hit.any_lane(|lane| self.memory.covers(landing.addresses[lane])) {
            return statement.results.iter().for_each(|&result| self.registers.clear(step, result));
        }
        let update = if let Kind::Atomic(AtomicOp::Update(op), ..) = statement.kind { Some(op) } else { None };
        for (lane, place) in
            landing.hit.flat_map(|lane| (0..statement.accessed().len()).map(move |place| (lane, place)))
        {
            let at = landing.addresses[lane] + place * size;
            let held = self.memory.granules(at, size).fold(Leeway::Exact, |held, granule| held.max(granule[0].0));
            let held = if let Leeway::Placed(bound) = held { Leeway::Within(bound) } else { held };
            if let Some(&result) = statement.results.get(place) {
                self.registers.set(
                    step,
                    result,
                    lane,
                    if matches!(update, Some(Op::IAdd | Op::FAdd)) { Leeway::Ticket } else { held },
                );
            }
            let Some(&operand) = statement.operands.get(place) else { continue };
            let (given, size_of) = (self.registers.get(step, operand, lane), |value: Value| {
                ty.decode(step.registers.get(value, lane)).abs()
            });
            let drawn = statement.address().is_some_and(|address| {
                address.values().any(|value| self.registers.get(step, value, lane) == Leeway::Ticket)
            });
            let leeway = match update {
                Some(Op::FAdd) => Leeway::of(
                    held.bound() + given.bound() + rounding(ty, size_of(operand) + size_of(statement.results[0])),
                ),
                Some(_) => held.max(given),
                None if matches!(statement.kind, Kind::Atomic(AtomicOp::CompareExchange, ..))
                    && !landing.changed.contains(lane) =>
                {
                    continue;
                }
                None if drawn && given.bound() > 0.0 => Leeway::Placed(given.bound() as f32),
                None => given,
            };
            self.memory.fill(at, size, (leeway, self.numbers[&std::ptr::from_ref(statement)]));
        }
    }

    fn assigning(&mut self, step: &Step<'_, 'p>, targets: &[Value], sources: &[Value]) {
        self.registers.assign(step, targets, sources);
    }
}
