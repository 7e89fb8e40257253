//! One subgroup's place in the program, and its way through each statement.

use std::hash::BuildHasher;
use std::sync::atomic::{Ordering, fence};

use lanecraft_ir::{Address, Builtin, Kind, Program, Purpose, Region, Statement, Type, Value};
use rustc_hash::FxBuildHasher;

use super::{Arrangement, Landing, Lanes, Observer, Registers, Step, exchange};
use crate::memory::Span;
use crate::worker::{Stop, Worker};

/// A region that is running.
struct Frame<'p> {
    /// The construct that it belongs to; none for the program's body.
    owner: Option<&'p Statement>,
    region: &'p Region,
    next: usize,
    rounds: u64,
    /// The lanes that have finished the construct.
    finished: Lanes,
    /// The second arm of an `if`, and the lanes that have yet to run it.
    pending: Option<(&'p Region, Lanes)>,
}

pub(super) struct Subgroup<'p> {
    program: &'p Program,
    arrangement: &'p Arrangement,
    registers: Registers,
    file: usize,
    index: usize,
    frames: Vec<Frame<'p>>,
    active: Lanes,
    landing: Landing,
    offsets: Vec<u64>,
}

impl<'p> Subgroup<'p> {
    pub fn new(program: &'p Program, arrangement: &'p Arrangement, file: usize) -> Self {
        let lanes = arrangement.lanes as usize;
        let (registers, landing) =
            (Registers::new(program, lanes), Landing { addresses: vec![0; lanes], ..Landing::default() });
        Self {
            program,
            arrangement,
            registers,
            file,
            index: 0,
            frames: Vec::new(),
            active: Lanes::NONE,
            landing,
            offsets: vec![0; lanes],
        }
    }

    pub fn start(&mut self, index: usize) {
        self.index = index;
        self.active = Lanes::first(self.locals().len() as u32);
        self.enter(None, &self.program.body, None);
    }

    pub fn is_finished(&self) -> bool {
        self.frames.is_empty()
    }

    fn locals(&self) -> &'p [u32] {
        &self.arrangement.subgroups[self.index]
    }

    fn at<'a>(&'a self, statement: &'p Statement, worker: &'a Worker<'p>) -> Step<'a, 'p> {
        let Self { program, ref registers, file, active, index, .. } = *self;
        Step { statement, program, worker, registers, file, active, subgroup: index, locals: self.locals() }
    }

    fn enter(&mut self, owner: Option<&'p Statement>, region: &'p Region, pending: Option<(&'p Region, Lanes)>) {
        self.frames.push(Frame { owner, region, next: 0, rounds: 0, finished: Lanes::NONE, pending });
    }

    pub fn run_to_barrier(&mut self, worker: &mut Worker<'p>, observer: &mut impl Observer<'p>) -> Result<(), Stop> {
        while let Some(frame) = self.frames.last_mut() {
            match frame.region.statements.get(frame.next).filter(|_| self.active != Lanes::NONE) {
                Some(statement) => {
                    frame.next += 1;
                    self.step(statement, worker, observer)?;
                    if statement.is_workgroup_barrier() {
                        break;
                    }
                }
                None => self.end_region(worker, observer)?,
            }
        }
        Ok(())
    }

    fn assign(
        &mut self,
        owner: &'p Statement,
        targets: &[Value],
        sources: &[Value],
        worker: &Worker<'p>,
        observer: &mut impl Observer<'p>,
    ) {
        if !targets.is_empty() && self.active != Lanes::NONE {
            observer.assigning(&self.at(owner, worker), targets, sources);
            self.registers.assign(targets, sources, self.active);
        }
    }

    fn end_region(&mut self, worker: &mut Worker<'p>, observer: &mut impl Observer<'p>) -> Result<(), Stop> {
        let (top, active) = (self.frames.len() - 1, self.active);
        let region = self.frames[top].region;
        let is_target = |frame: &Frame<'_>| frame.owner.and_then(Statement::label) == region.exit;
        let target = region.exit.and_then(|_| self.frames.iter().rposition(is_target)).unwrap_or(top);
        if let Some(owner) = self.frames[target].owner {
            if matches!(owner.kind, Kind::Loop(..)) && region.exit.is_none() && active != Lanes::NONE {
                self.assign(owner, owner.parameters(), &region.outputs, worker, observer);
                self.frames[top].next = 0;
                self.frames[top].rounds += 1;
                observer.repeated(&self.at(owner, worker), self.frames[top].rounds)?;
                return worker.poll(owner.location);
            }
            self.assign(owner, &owner.results, &region.outputs, worker, observer);
        }
        self.frames[target].finished = self.frames[target].finished | active;
        let frame = &mut self.frames[top];
        if let Some((arm, lanes)) = frame.pending.take() {
            (frame.region, frame.next, self.active) = (arm, 0, lanes);
        } else {
            self.active = frame.finished;
            self.frames.pop();
        }
        Ok(())
    }

    fn step<O: Observer<'p>>(
        &mut self,
        statement: &'p Statement,
        worker: &mut Worker<'p>,
        observer: &mut O,
    ) -> Result<(), Stop> {
        let (active, results) = (self.active, &statement.results[..]);
        match &statement.kind {
            Kind::Compute { op, .. } => self.registers.compute(*op, statement, self.program, active),
            Kind::Builtin(builtin) => self.builtin(*builtin, results[0], worker),
            Kind::Subgroup(op) => {
                exchange::exchange(*op, statement, self.program.ty(results[0]), &mut self.registers, active)
            }
            Kind::Print(format)
                if O::CHECKS_ACCESSES && self.program.declarations.formats[*format].purpose != Purpose::Message => {}
            Kind::BufferSize(_) | Kind::Print(_) => {
                for lane in active {
                    let bits = worker.serve(statement, self.locals()[lane], |value| self.registers.get(value, lane))?;
                    results.iter().for_each(|&result| self.registers.set(result, lane, bits[0]));
                }
            }
            Kind::Load(address, _) | Kind::Store(address, _) | Kind::Atomic(_, address, _) => {
                return self.access(statement, address, worker, observer);
            }
            Kind::Barrier(..) | Kind::If(_) | Kind::Block(..) | Kind::Loop(..) => {
                self.control(statement, worker, observer);
                return Ok(());
            }
        }
        observer.computed(&self.at(statement, worker));
        Ok(())
    }

    fn control(&mut self, statement: &'p Statement, worker: &Worker<'p>, observer: &mut impl Observer<'p>) {
        match &statement.kind {
            Kind::If(arms) => {
                observer.branching(&self.at(statement, worker));
                let taken = self.registers.true_lanes(statement.operands[0], self.active);
                self.enter(Some(statement), &arms[0], Some((&arms[1], self.active.without(taken))));
                self.active = taken;
            }
            Kind::Block(_, body) | Kind::Loop(_, _, body) => {
                self.assign(statement, statement.parameters(), &statement.operands, worker, observer);
                self.enter(Some(statement), body, None);
            }
            _ => {
                fence(Ordering::AcqRel);
                let iteration = self.frames.iter().fold(0, |hash, frame| FxBuildHasher.hash_one((hash, frame.rounds)));
                observer.fenced(&self.at(statement, worker), iteration);
            }
        }
    }

    fn builtin(&mut self, builtin: Builtin, result: Value, worker: &Worker<'_>) {
        let (locals, size) = (self.locals(), self.arrangement.subgroup_size);
        let row = self.registers.row_mut(result);
        let number = match builtin {
            Builtin::LocalIndex => return row.iter_mut().zip(locals).for_each(|(bits, &local)| *bits = local.into()),
            Builtin::Lane => return row.iter_mut().zip(0..).for_each(|(bits, lane)| *bits = lane),
            Builtin::SubgroupId => self.index as u32,
            Builtin::SubgroupSize => size,
            Builtin::SubgroupCount => self.arrangement.subgroups.len() as u32,
            Builtin::WorkgroupId(axis) => worker.workgroup()[usize::from(axis)],
            Builtin::WorkgroupCount(axis) => worker.schedule.groups[usize::from(axis)],
        };
        row.fill(number.into());
    }

    fn access<O: Observer<'p>>(
        &mut self,
        statement: &'p Statement,
        address: &Address,
        worker: &mut Worker<'p>,
        observer: &mut O,
    ) -> Result<(), Stop> {
        let (locals, site) = (self.locals(), worker.memory.site(statement, address));
        let (lanes, mut offsets) = (self.active.span(), std::mem::take(&mut self.offsets));
        let plain = site.plain_offsets(|value| &self.registers.row(value)[lanes.clone()], &mut offsets[lanes.clone()]);
        plain.inspect(|&span| self.access_rows(statement, span, &offsets));
        self.offsets = offsets;
        if plain.is_some() {
            observer.accessed(&self.at(statement, worker), &self.landing);
            return Ok(());
        }
        let compares = O::CHECKS_ACCESSES && !matches!(statement.kind, Kind::Load(..));
        let reversed = self.arrangement.reversed && matches!(statement.kind, Kind::Atomic(..));
        let (mut lanes, Self { registers, landing, .. }) = (self.active, &mut *self);
        (landing.hit, landing.changed) = (lanes, Lanes::NONE);
        landing.misses.clear();
        while let Some(lane) = if reversed { lanes.next_back() } else { lanes.next() } {
            let get = |value| registers.get(value, lane);
            let mut results = [0; 4];
            match worker.memory.locate(&site, locals[lane], &get) {
                Ok(place) => {
                    let before = compares.then(|| site.peek(place));
                    (results, landing.addresses[lane]) = (site.perform(place, &get), place.address());
                    landing.changed.0 |= u128::from(before.is_some_and(|before| before != site.peek(place))) << lane;
                }
                Err(miss) => {
                    landing.hit.0 ^= 1 << lane;
                    landing.misses.push((lane, miss));
                }
            }
            statement.results.iter().zip(results).for_each(|(&result, bits)| registers.set(result, lane, bits));
        }
        if let (Some((lane, miss)), false) = (self.landing.misses.first(), O::CHECKS_ACCESSES) {
            worker.missed(statement, locals[*lane], miss)?;
        }
        observer.accessed(&self.at(statement, worker), &self.landing);
        Ok(())
    }

    /// A load or a store whose lanes are all in bounds, one scalar at a time.
    fn access_rows(&mut self, statement: &Statement, span: Span<'_>, offsets: &[u64]) {
        let (ty, Self { registers, landing, active, .. }) = (self.program.ty(statement.accessed()[0]), self);
        (landing.hit, landing.changed) = (*active, Lanes::NONE);
        landing.misses.clear();
        let start = span.range().start;
        active.span().for_each(|lane| landing.addresses[lane] = start + offsets[lane] as usize);
        for (place, &value) in (0..).zip(statement.accessed()) {
            let (row, cell) = (registers.row_mut(value), |lane: usize, ty: Type| {
                span.cell(offsets[lane] + place * u64::from(ty.bytes()), ty)
            });
            match (statement.results.is_empty(), ty.bytes()) {
                (false, 4) => active.each(|lane| row[lane] = cell(lane, Type::I32).map_or(0, |cell| cell.read())),
                (false, _) => active.each(|lane| row[lane] = cell(lane, ty).map_or(0, |cell| cell.read())),
                (true, _) => active.each(|lane| {
                    if let Some(cell) = cell(lane, ty) {
                        landing.changed.0 |= u128::from(cell.read() != row[lane]) << lane;
                        cell.write(row[lane]);
                    }
                }),
            }
        }
    }
}
