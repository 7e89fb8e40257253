//! Follows values that mean nothing, and NaNs and infinities, from their cause to where they do harm.

use lanecraft_ir::passes::Reads;
use lanecraft_ir::{AtomicOp, Kind, Location, Op, Operands, Space, Statement, SubgroupOp, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::finding::{Findings, Spot, show, spot};
use crate::check::shadow::{ShadowMemory, ShadowRegisters, sources};
use crate::interpreter::{Landing, Lanes, Observer, Step};
use crate::worker::Worker;
use crate::{Finding, FindingKind};

/// What is wrong with a value. Of two marks the greater goes on. The low bits number the cause.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Mark(u32);

impl Mark {
    const CLEAN: Self = Self(0);
    const NON_FINITE: Self = Self(1 << 28);
    const UNDEFINED: Self = Self(2 << 28);
    /// Never written, and not yet read from a variable.
    const UNWRITTEN: Self = Self(3 << 28);
    /// Read out of bounds. That has been reported, so nothing that comes of it is.
    const REPORTED: Self = Self(4 << 28);

    fn class(self) -> Self {
        Self(self.0 & !((1 << 28) - 1))
    }
}

struct Cause {
    kind: FindingKind,
    location: Location,
    /// What happened, as the subject of a sentence.
    subject: String,
    label: String,
}

pub(in crate::check) struct Undefined<'p> {
    reads: &'p Reads,
    registers: ShadowRegisters<Mark>,
    scratch: ShadowMemory<Mark>,
    causes: Vec<Cause>,
    marks: FxHashMap<(FindingKind, *const Statement), Mark>,
    pub findings: Findings<(FindingKind, Spot)>,
    /// The accesses whose address meant nothing, and which may well be out of bounds for that reason.
    pub misaddressed: FxHashSet<u32>,
}

fn is_finite(ty: Type, bits: u64) -> bool {
    let exponent = (ty.ones() >> 1) >> ty.fraction_bits() << ty.fraction_bits();
    !ty.is_float() || bits & exponent != exponent
}

fn operands(step: &Step<'_, '_>, lane: usize) -> Operands {
    let Statement { operands, results, .. } = step.statement;
    let bits = [0, 1, 2, 3].map(|place| operands.get(place).map_or(0, |&operand| step.registers.get(operand, lane)));
    Operands { ty: step.program.ty(operands[0]), result: step.program.ty(results[0]), bits }
}

/// The operation with its operands, such as `pow(-8.0, 2.0)`.
fn spell(step: &Step<'_, '_>, op: Op, lane: usize) -> String {
    let texts: Vec<_> = step
        .statement
        .operands
        .iter()
        .map(|&value| show(step.program.ty(value), step.registers.get(value, lane)))
        .collect();
    let infix = match op {
        Op::UDiv | Op::SDiv | Op::FDiv => "/",
        Op::URem | Op::SRem | Op::SMod => "%",
        Op::Shl => "<<",
        Op::LShr | Op::AShr => ">>",
        Op::FAdd => "+",
        Op::FSub => "-",
        Op::FMul => "*",
        Op::FToU | Op::FToS | Op::FResize | Op::UToF | Op::SToF => {
            let ty = step.program.ty(step.statement.results[0]);
            let name = if ty.is_float() {
                "float"
            } else if op == Op::FToU {
                "uint"
            } else {
                "int"
            };
            return format!("`{name}{}_t({})`", ty.bits(), texts[0]);
        }
        _ => return format!("`{op}({})`", texts.join(", ")),
    };
    format!("`{}`", texts.join(&format!(" {infix} ")))
}

fn help(kind: FindingKind) -> &'static str {
    match kind {
        FindingKind::Uninitialized => "write it on every path before it is read; shared memory does not start as zeros",
        FindingKind::InactiveLane => "keep those lanes active with a neutral value, or discard what comes from them",
        FindingKind::NonFinite => "guard or rescale the operands",
        _ => "guard the operands, or discard the result with `?:` or `mix`",
    }
}

impl<'p> Undefined<'p> {
    pub fn new(worker: &Worker<'p>, lanes: usize, reads: &'p Reads) -> Self {
        let registers = ShadowRegisters::new(&worker.kernel.program, lanes, Mark::UNWRITTEN);
        let (causes, marks, findings, misaddressed) = Default::default();
        Self {
            reads,
            registers,
            scratch: ShadowMemory::new([worker.memory.scratch.span().range()], [1; 3]),
            causes,
            marks,
            findings,
            misaddressed,
        }
    }

    /// The mark for what went wrong at this statement. Only the first time is described.
    fn cause(&mut self, kind: FindingKind, step: &Step<'_, '_>, describe: impl FnOnce() -> (String, String)) -> Mark {
        *self.marks.entry((kind, step.statement)).or_insert_with(|| {
            let (subject, label) = describe();
            self.causes.push(Cause { kind, location: step.statement.location, subject, label });
            Mark(
                if kind == FindingKind::NonFinite { Mark::NON_FINITE } else { Mark::UNDEFINED }.0
                    + self.causes.len() as u32
                    - 1,
            )
        })
    }

    /// Blames this statement for a value that was never written.
    fn read(&mut self, mark: Mark, step: &Step<'_, '_>, lane: usize, name: impl FnOnce() -> String) -> Mark {
        if mark != Mark::UNWRITTEN {
            return mark;
        }
        self.cause(FindingKind::Uninitialized, step, || {
            (format!("the unwritten {}", name()), format!("{} reads it here", step.invocation(lane)))
        })
    }

    fn operand(&mut self, step: &Step<'_, '_>, value: Value, lane: usize) -> Mark {
        let variable = || step.statement.results.first().and_then(|result| self.reads.get(result));
        let name = variable()
            .map(|&variable| &step.program.declarations.variables[variable].name)
            .filter(|name| !name.is_empty());
        let mark = self.registers.get(step, value, lane);
        self.read(mark, step, lane, || name.map_or("value".into(), |name| format!("`{}`", name.escape_debug())))
    }

    /// Reports a marked value that has reached `harm`, and returns whether it means nothing.
    fn sink(&mut self, step: &Step<'_, '_>, mark: Mark, lane: usize, harm: &str) -> bool {
        if matches!(mark.class(), Mark::NON_FINITE | Mark::UNDEFINED) {
            let Cause { kind, location, subject, label } = &self.causes[(mark.0 - mark.class().0) as usize];
            self.findings.add((*kind, spot(*location)), || {
                let finding =
                    Finding::error(*kind, format!("{subject} {harm}"), help(*kind)).at(step.program, *location, label);
                finding.at(step.program, step.statement.location, format!("{} uses it here", step.invocation(lane)))
            });
        }
        mark >= Mark::UNDEFINED
    }

    fn sink_all(&mut self, step: &Step<'_, '_>, value: Value, least: Mark, harm: &str) -> bool {
        let mut undefined = false;
        for lane in if self.registers.is_plain(step, value) { Lanes::NONE } else { step.active } {
            let mark = self.operand(step, value, lane);
            undefined |= mark >= least && self.sink(step, mark, lane, harm);
        }
        undefined
    }

    fn compute(&mut self, op: Op, step: &Step<'_, '_>) {
        let (result, ty) = (step.statement.results[0], step.program.ty(step.statement.results[0]));
        let plain = step.statement.operands.iter().all(|&operand| self.registers.is_plain(step, operand));
        let finite = !ty.is_float() || step.registers.row(result).iter().all(|&bits| is_finite(ty, bits));
        if plain && finite && !(op.is_partial() && step.active.any_lane(|lane| op.is_undefined(&operands(step, lane))))
        {
            return self.registers.clear(step, result);
        }
        for lane in step.active {
            let mark = self.computed_mark(op, step, lane);
            self.registers.set(step, result, lane, mark);
        }
    }

    fn computed_mark(&mut self, op: Op, step: &Step<'_, '_>, lane: usize) -> Mark {
        let (values, x) = (&step.statement.operands, operands(step, lane));
        let marks =
            [0, 1, 2, 3].map(|place| values.get(place).map_or(Mark::CLEAN, |&value| self.operand(step, value, lane)));
        let absorbs = |bits: u64| (0..2).any(|place| marks[place] == Mark::CLEAN && x.bits[place] == bits);
        let inherited = match op {
            Op::Select => marks[0].max(marks[if x.bits[0] != 0 { 1 } else { 2 }]),
            Op::And | Op::IMul if absorbs(0) => Mark::CLEAN,
            Op::Or if absorbs(x.ty.ones()) => Mark::CLEAN,
            _ => marks.into_iter().fold(Mark::CLEAN, Mark::max),
        };
        let bits = step.registers.get(step.statement.results[0], lane);
        let (finite, from_finite) = (
            is_finite(x.result, bits),
            values.iter().zip(x.bits).all(|(&value, bits)| is_finite(step.program.ty(value), bits)),
        );
        // At a pole IEEE 754 gives an infinity, and so do GPUs.
        let pole =
            matches!(op, Op::Log | Op::Log2 | Op::InverseSqrt | Op::Atanh) && x.result.decode(bits).is_infinite();
        let label = || format!("in {}", step.invocation(lane));
        if inherited >= Mark::UNDEFINED {
            inherited
        } else if op.is_undefined(&x) && !pole && (from_finite || !x.result.is_float()) {
            self.cause(FindingKind::UndefinedOperation, step, || {
                (format!("the undefined result of {}", spell(step, op, lane)), label())
            })
        } else if (x.result.is_float() && finite) || x.result == Type::Bool {
            Mark::CLEAN
        } else if !finite
            && from_finite
            && op != Op::Bitcast
            && values.iter().any(|&value| step.program.constant(value).is_none())
        {
            self.cause(FindingKind::NonFinite, step, || {
                (format!("{} gives {}, which", spell(step, op, lane), show(x.result, bits)), label())
            })
        } else {
            inherited
        }
    }

    fn exchange(&mut self, op: SubgroupOp, step: &Step<'_, '_>) {
        let Statement { operands, results, .. } = step.statement;
        let (ty, plain) =
            (step.program.ty(results[0]), operands.iter().all(|&operand| self.registers.is_plain(step, operand)));
        for lane in step.active {
            let (from, bits) = (sources(op, step, lane), step.registers.get(results[0], lane));
            let mut mark = if plain {
                Mark::CLEAN
            } else {
                from.map(|source| self.operand(step, operands[0], source)).fold(Mark::CLEAN, Mark::max)
            };
            if op == SubgroupOp::Shuffle {
                mark = mark.max(self.operand(step, operands[1], lane));
                if from == Lanes::NONE && mark < Mark::UNDEFINED {
                    let source = step.registers.get(operands[1], lane) as i32;
                    let state = if (source as usize) < step.locals.len() { "is inactive" } else { "does not exist" };
                    let label = || format!("{}, in lane {lane}, reads it here", step.invocation(lane));
                    mark = self.cause(FindingKind::InactiveLane, step, || {
                        (format!("a value from lane {source}, which {state},"), label())
                    });
                }
            } else if mark < Mark::UNDEFINED && is_finite(ty, bits) && ty.is_float() {
                mark = Mark::CLEAN;
            } else if !is_finite(ty, bits)
                && mark == Mark::CLEAN
                && from != Lanes::NONE
                && !from.any_lane(|source| !is_finite(ty, step.registers.get(operands[0], source)))
            {
                let label = || format!("in {}", step.invocation(lane));
                mark = self.cause(FindingKind::NonFinite, step, || {
                    (format!("a subgroup operation gives {}, which", show(ty, bits)), label())
                });
            }
            results.iter().for_each(|&result| self.registers.set(step, result, lane, mark));
        }
    }

    /// Shared and private memory pass marks on.
    fn access_scratch(&mut self, step: &Step<'_, '_>, lane: usize, address: usize) {
        let (statement, size) = (step.statement, step.scalar_bytes());
        let updates = matches!(statement.kind, Kind::Atomic(AtomicOp::Update(_) | AtomicOp::CompareExchange, ..));
        for place in 0..statement.accessed().len() {
            let (at, mut held) = (address + place * size, Mark::CLEAN);
            if let Some(&result) = statement.results.get(place) {
                held = self.scratch.granules(at, size).fold(held, |held, granule| held.max(granule[0]));
                held = self.read(held, step, lane, || step.name(lane));
                self.registers.set(step, result, lane, held);
            }
            if let Some(&operand) = statement.operands.get(place) {
                let mark = self.registers.get(step, operand, lane);
                self.scratch.fill(at, size, if updates { mark.max(held) } else { mark });
            }
        }
    }
}

impl<'p> Observer<'p> for Undefined<'p> {
    fn starting(&mut self, worker: &Worker<'p>) {
        self.scratch.cells().for_each(|cell| *cell = Mark::UNWRITTEN);
        for range in &worker.kernel.layout.zeroed {
            self.scratch.fill(
                worker.memory.scratch.span().range().start + range.start as usize,
                (range.end - range.start) as usize,
                Mark::CLEAN,
            );
        }
    }

    fn computed(&mut self, step: &Step<'_, 'p>) {
        match step.statement.kind {
            Kind::Compute { op, .. } => self.compute(op, step),
            Kind::Subgroup(op) => self.exchange(op, step),
            _ => {}
        }
    }

    fn accessed(&mut self, step: &Step<'_, 'p>, landing: &Landing) {
        let (statement, Some(address)) = (step.statement, step.statement.address()) else { return };
        let mut lost = step.active.without(landing.hit);
        for value in address.values() {
            if self.sink_all(step, value, Mark::UNDEFINED, "is used in an address") {
                self.misaddressed.insert(statement.location.word);
                lost = lost | step.active.filter_lanes(|lane| self.registers.get(step, value, lane) >= Mark::UNDEFINED);
            }
        }
        statement.results.iter().for_each(|&result| self.registers.clear(step, result));
        let scratch = step.worker.memory.scratch.span().range();
        let own = match step.program.space(address) {
            Some(Space::Private | Space::Shared { .. }) => landing.hit,
            Some(_) => Lanes::NONE,
            None => landing.hit.filter_lanes(|lane| scratch.contains(&landing.addresses[lane])),
        };
        own.for_each(|lane| self.access_scratch(step, lane, landing.addresses[lane]));
        let stored = Step { active: landing.hit.without(own), ..*step };
        statement
            .operands
            .iter()
            .for_each(|&operand| _ = self.sink_all(&stored, operand, Mark::NON_FINITE, "is written to a buffer"));
        lost.for_each(|lane| {
            statement.results.iter().for_each(|&result| self.registers.set(step, result, lane, Mark::REPORTED))
        });
    }

    fn assigning(&mut self, step: &Step<'_, 'p>, targets: &[Value], sources: &[Value]) {
        self.registers.assign(step, targets, sources);
    }

    fn branching(&mut self, step: &Step<'_, 'p>) {
        self.sink_all(step, step.statement.operands[0], Mark::UNDEFINED, "decides a branch");
    }
}
