//! Follows values that mean nothing, and NaNs and infinities, from their cause to where they do harm.

mod mark;
mod wording;

use lanecraft_ir::passes::Reads;
use lanecraft_ir::{AtomicOp, Kind, Location, Op, Operands, Space, Statement, SubgroupOp, Type, Value};
use mark::{Flaw, Mark};
use rustc_hash::{FxHashMap, FxHashSet};
use wording::{help, rule, spell};

use crate::check::finding::{Findings, Spot, show, spot};
use crate::check::shadow::{ShadowMemory, ShadowRegisters, sources};
use crate::interpreter::{Arrangement, Landing, Lanes, Observer, Step};
use crate::worker::Worker;
use crate::{Finding, FindingKind, Invocation};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Harm {
    Buffer,
    Address,
    Branch,
}

struct Cause {
    kind: FindingKind,
    location: Location,
    /// What happened, as the subject of a sentence.
    subject: String,
    label: String,
    invocation: Invocation,
}

pub(in crate::check) struct Undefined<'p> {
    reads: &'p Reads,
    subgroup_size: u32,
    registers: ShadowRegisters<Mark>,
    /// A cell's bits are those of the aligned word that it lies in.
    scratch: ShadowMemory<(Flaw, u32)>,
    causes: Vec<Cause>,
    marks: FxHashMap<(FindingKind, *const Statement), Flaw>,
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

impl<'p> Undefined<'p> {
    pub fn new(worker: &Worker<'p>, arrangement: &Arrangement, reads: &'p Reads) -> Self {
        let registers =
            ShadowRegisters::new(&worker.kernel.program, arrangement.lanes as usize, Mark::whole(Flaw::Unwritten));
        let (causes, marks, findings, misaddressed) = Default::default();
        Self {
            reads,
            subgroup_size: arrangement.subgroup_size,
            registers,
            scratch: ShadowMemory::new([worker.memory.scratch.span().range()], [1; 3]),
            causes,
            marks,
            findings,
            misaddressed,
        }
    }

    /// The flaw for what went wrong at this statement. Only the first time is described.
    fn cause(
        &mut self,
        kind: FindingKind,
        step: &Step<'_, '_>,
        lane: usize,
        describe: impl FnOnce() -> (String, String),
    ) -> Flaw {
        *self.marks.entry((kind, step.statement)).or_insert_with(|| {
            let ((subject, label), number) = (describe(), self.causes.len() as u32);
            self.causes.push(Cause {
                kind,
                location: step.statement.location,
                subject,
                label,
                invocation: step.invocation(lane),
            });
            if kind == FindingKind::NonFinite { Flaw::NonFinite(number) } else { Flaw::Undefined(number) }
        })
    }

    /// Blames this statement for a value that was never written.
    fn read(&mut self, mark: Mark, step: &Step<'_, '_>, lane: usize, name: impl FnOnce() -> String) -> Mark {
        if mark.flaw != Flaw::Unwritten {
            return mark;
        }
        let flaw = self.cause(FindingKind::Uninitialized, step, lane, || {
            (format!("the unwritten {}", name()), "it is read here".into())
        });
        Mark { flaw, ..mark }
    }

    fn operand(&mut self, step: &Step<'_, '_>, value: Value, lane: usize) -> Mark {
        let mark = self.registers.get(step, value, lane);
        if mark.flaw != Flaw::Unwritten {
            return mark;
        }
        let variable = step.statement.results.first().and_then(|result| self.reads.get(result));
        match variable.map(|&variable| &*step.program.declarations.variables[variable].name) {
            // glslang's copy of an argument hands the blame on to the variable that it is copied to.
            Some("param") => mark,
            None | Some("") => self.read(mark, step, lane, || "value".into()),
            Some(name) => self.read(mark, step, lane, || format!("`{}`", name.escape_debug())),
        }
    }

    /// Reports the lanes in which a flawed value has reached `harm`, and returns those where it means nothing.
    fn sink(&mut self, step: &Step<'_, '_>, value: Value, harm: Harm) -> Lanes {
        if self.registers.is_plain(step, value) {
            return Lanes::NONE;
        }
        for lane in step.active {
            let number = match self.operand(step, value, lane).flaw {
                Flaw::Undefined(number) => number,
                Flaw::NonFinite(number) if harm == Harm::Buffer => number,
                _ => continue,
            };
            let Cause { kind, location, subject, label, invocation } = &self.causes[number as usize];
            self.findings.add((*kind, spot(*location)), || {
                let effect = ["is written to a buffer", "is used in an address", "decides a branch"][harm as usize];
                let finding = Finding::error(*kind, format!("{subject} {effect}"), help(*kind));
                let user = Some(step.invocation(lane))
                    .filter(|user| user != invocation)
                    .map_or(String::new(), |user| format!(", by {user}"));
                finding.at(step.program, *location, format!("{label}, in {invocation}")).at(
                    step.program,
                    step.statement.location,
                    format!("used here{user}"),
                )
            });
        }
        step.active.filter_lanes(|lane| self.registers.get(step, value, lane).is_undefined())
    }

    fn compute(&mut self, op: Op, step: &Step<'_, '_>) {
        let (result, ty) = (step.statement.results[0], step.program.ty(step.statement.results[0]));
        let plain = step.statement.operands.iter().all(|&operand| self.registers.is_plain(step, operand));
        let finite = !ty.is_float()
            || step.registers.row(result)[step.active.span()].iter().fold(true, |all, &bits| all & is_finite(ty, bits));
        let lanes =
            step.registers.operands(step.statement, step.program.ty(step.statement.operands[0]), ty, step.active);
        if plain && finite && !op.is_any_undefined(lanes) {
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
        let inherited = Mark::through(op, &x, marks);
        let bits = step.registers.get(step.statement.results[0], lane);
        let (finite, from_finite) = (
            is_finite(x.result, bits),
            values.iter().zip(x.bits).all(|(&value, bits)| is_finite(step.program.ty(value), bits)),
        );
        // At a pole IEEE 754 gives an infinity, and so do GPUs.
        let pole =
            matches!(op, Op::Log | Op::Log2 | Op::InverseSqrt | Op::Atanh) && x.result.decode(bits).is_infinite();
        if inherited.is_undefined() {
            inherited
        } else if op.is_undefined(&x) && !pole && (from_finite || !x.result.is_float()) {
            let describe = || (format!("the undefined result of {}", spell(step, op, lane)), rule(op).into());
            Mark::whole(self.cause(FindingKind::UndefinedOperation, step, lane, describe))
        } else if (x.result.is_float() && finite) || x.result == Type::Bool {
            Mark::CLEAN
        } else if !finite
            && from_finite
            && op != Op::Bitcast
            && values.iter().any(|&value| step.program.constant(value).is_none())
        {
            let describe =
                || (format!("{} gives {}, which", spell(step, op, lane), show(x.result, bits)), "made here".into());
            Mark::whole(self.cause(FindingKind::NonFinite, step, lane, describe))
        } else {
            inherited
        }
    }

    fn exchange(&mut self, op: SubgroupOp, step: &Step<'_, '_>) {
        let Statement { operands, results, .. } = step.statement;
        let (ty, plain) =
            (step.program.ty(results[0]), operands.iter().all(|&operand| self.registers.is_plain(step, operand)));
        let finite = || step.registers.row(results[0]).iter().all(|&bits| is_finite(ty, bits));
        let too_wide = matches!(op, SubgroupOp::Reduce(_, cluster) if cluster != SubgroupOp::WHOLE && cluster > self.subgroup_size);
        if plain && op != SubgroupOp::Shuffle && !too_wide && finite() {
            return results.iter().for_each(|&result| self.registers.clear(step, result));
        }
        for lane in step.active {
            let flaw = if too_wide {
                let describe =
                    || ("the result of a cluster wider than the subgroup".into(), "that is undefined".into());
                self.cause(FindingKind::UndefinedOperation, step, lane, describe)
            } else {
                self.exchanged_flaw(op, step, lane)
            };
            results.iter().for_each(|&result| self.registers.set(step, result, lane, Mark::whole(flaw)));
        }
    }

    fn exchanged_flaw(&mut self, op: SubgroupOp, step: &Step<'_, '_>, lane: usize) -> Flaw {
        let Statement { operands, results, .. } = step.statement;
        let (ty, from, bits) =
            (step.program.ty(results[0]), sources(op, step, lane), step.registers.get(results[0], lane));
        let index = operands.get(1).map_or(Mark::CLEAN, |&index| self.operand(step, index, lane));
        let mark = from.map(|source| self.operand(step, operands[0], source)).fold(index, Mark::join);
        let from_finite =
            || from != Lanes::NONE && !from.any_lane(|source| !is_finite(ty, step.registers.get(operands[0], source)));
        if mark.is_undefined() {
            mark.flaw
        } else if op == SubgroupOp::Shuffle && from == Lanes::NONE {
            let source = step.registers.get(operands[1], lane) as i32;
            let state = if (source as usize) < step.locals.len() { "is inactive" } else { "does not exist" };
            let describe =
                || (format!("a value from lane {source}, which {state},"), format!("lane {lane} reads it here"));
            self.cause(FindingKind::InactiveLane, step, lane, describe)
        } else if ty.is_float() && is_finite(ty, bits) {
            Flaw::None
        } else if !is_finite(ty, bits) && from_finite() {
            let describe = || (format!("a subgroup operation gives {}, which", show(ty, bits)), "made here".into());
            self.cause(FindingKind::NonFinite, step, lane, describe)
        } else {
            mark.flaw
        }
    }

    fn load(&mut self, address: usize, size: usize) -> Mark {
        let byte = |place: usize| {
            let (flaw, bits) = self.scratch.peek(address + place).unwrap_or_default();
            Mark::whole(flaw).only(u64::from(bits >> (8 * ((address + place) % 4)) & 0xff) << (8 * place))
        };
        (0..size).map(byte).fold(Mark::CLEAN, Mark::join)
    }

    fn store(&mut self, address: usize, size: usize, mark: Mark) {
        for (place, part) in (0..size).step_by(4).map(|place| (place, size.min(4))) {
            let bits = (mark.bits >> (8 * place) & u64::MAX >> (64 - 8 * part)) as u32;
            let cell =
                if bits == 0 { Default::default() } else { (mark.flaw, bits.rotate_left(8 * (address % 4) as u32)) };
            self.scratch.fill(address + place, part, cell);
        }
    }

    #[inline]
    fn is_flawless(&mut self, address: usize, bytes: usize) -> bool {
        self.scratch.granules(address, bytes).all(|granule| granule[0].0 == Flaw::None)
    }

    /// Shared and private memory pass marks on.
    fn access_scratch(&mut self, step: &Step<'_, '_>, lane: usize, address: usize) {
        let (statement, size, ty) =
            (step.statement, step.scalar_bytes(), step.program.ty(step.statement.accessed()[0]));
        for place in 0..statement.accessed().len() {
            let (at, mut held) = (address + place * size, Mark::CLEAN);
            if let Some(&result) = statement.results.get(place) {
                held = self.load(at, size);
                held = self.read(held, step, lane, || step.name(lane));
                self.registers.set(step, result, lane, held);
            }
            let Some(&operand) = statement.operands.get(place) else { continue };
            let given = self.registers.get(step, operand, lane);
            let mark = match statement.kind {
                Kind::Atomic(AtomicOp::Update(op), ..) => {
                    let x = Operands::pair(
                        ty,
                        step.registers.get(statement.results[0], lane),
                        step.registers.get(operand, lane),
                    );
                    Mark::through(op, &x, [held, given, Mark::CLEAN, Mark::CLEAN])
                }
                Kind::Atomic(AtomicOp::CompareExchange, ..) => given.join(held),
                _ => given,
            };
            self.store(at, size, mark);
        }
    }
}

impl<'p> Observer<'p> for Undefined<'p> {
    fn starting(&mut self, worker: &Worker<'p>) {
        self.scratch.cells().for_each(|cell| *cell = (Flaw::Unwritten, u32::MAX));
        for range in &worker.kernel.layout.zeroed {
            self.scratch.fill(
                worker.memory.scratch.span().range().start + range.start as usize,
                (range.end - range.start) as usize,
                Default::default(),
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
            let astray = self.sink(step, value, Harm::Address);
            self.misaddressed.extend((astray != Lanes::NONE).then_some(statement.location.word));
            lost = lost | astray;
        }
        statement.results.iter().for_each(|&result| self.registers.clear(step, result));
        let scratch = step.worker.memory.scratch.span().range();
        let own = match step.program.space(address) {
            Some(Space::Private | Space::Shared { .. }) => landing.hit,
            Some(_) => Lanes::NONE,
            None => landing.hit.filter_lanes(|lane| scratch.contains(&landing.addresses[lane])),
        };
        let bytes = step.scalar_bytes() * statement.accessed().len();
        let plain = statement.operands.iter().all(|&operand| self.registers.is_plain(step, operand));
        // Lanes mostly reach places close together, and then one look at all that lies between them will do.
        let (mut low, mut high) = (usize::MAX, 0);
        own.each(|lane| (low, high) = (low.min(landing.addresses[lane]), high.max(landing.addresses[lane])));
        let close = high.checked_sub(low).filter(|&span| span <= bytes * own.span().len());
        if !(plain && close.is_some_and(|span| self.is_flawless(low, span + bytes))) {
            own.each(|lane| {
                if !(plain && self.is_flawless(landing.addresses[lane], bytes)) {
                    self.access_scratch(step, lane, landing.addresses[lane]);
                }
            });
        }
        let stored = Step { active: landing.hit.without(own), ..*step };
        statement.operands.iter().for_each(|&operand| _ = self.sink(&stored, operand, Harm::Buffer));
        lost.for_each(|lane| {
            statement
                .results
                .iter()
                .for_each(|&result| self.registers.set(step, result, lane, Mark::whole(Flaw::Reported)))
        });
    }

    fn assigning(&mut self, step: &Step<'_, 'p>, targets: &[Value], sources: &[Value]) {
        self.registers.assign(step, targets, sources);
    }

    fn branching(&mut self, step: &Step<'_, 'p>) {
        self.sink(step, step.statement.operands[0], Harm::Branch);
    }
}
