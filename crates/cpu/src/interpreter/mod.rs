//! Runs a workgroup one subgroup at a time, from barrier to barrier, stepping all lanes through each statement.

mod registers;
mod subgroup;

use std::sync::atomic::{Ordering, fence};

use lanecraft_ir::{Builtin, Kind, Operands, Program, Region, Statement, Value};
use registers::{Lanes, Registers};

use crate::worker::{Stop, Worker};

/// The state that a thread keeps from one workgroup to the next, to spare allocating it.
#[derive(Default)]
pub(crate) struct Interpreter<'p> {
    idle: Vec<Subgroup<'p>>,
}

impl<'p> Interpreter<'p> {
    pub fn run(&mut self, worker: &mut Worker<'p>) -> Result<(), Stop> {
        let (program, lanes) = (&worker.kernel.program, worker.kernel.lanes);
        let invocations = program.declarations.invocations();
        let mut waiting = Vec::new();
        for first in (0..invocations).step_by(lanes as usize) {
            let mut subgroup = self.idle.pop().unwrap_or_else(|| Subgroup::new(program, lanes));
            subgroup.start(first, lanes.min(invocations - first));
            self.advance(subgroup, worker, &mut waiting)?;
        }
        while !waiting.is_empty() {
            for subgroup in std::mem::take(&mut waiting) {
                self.advance(subgroup, worker, &mut waiting)?;
            }
        }
        Ok(())
    }

    fn advance(
        &mut self,
        mut subgroup: Subgroup<'p>,
        worker: &mut Worker<'p>,
        waiting: &mut Vec<Subgroup<'p>>,
    ) -> Result<(), Stop> {
        subgroup.run_to_barrier(worker)?;
        if subgroup.frames.is_empty() { &mut self.idle } else { waiting }.push(subgroup);
        Ok(())
    }
}

/// A region that is running.
struct Frame<'p> {
    /// The construct that it belongs to; none for the program's body.
    owner: Option<&'p Statement>,
    region: &'p Region,
    next: usize,
    /// The lanes that have finished the construct.
    finished: Lanes,
    /// The second arm of an `if`, and the lanes that have yet to run it.
    pending: Option<(&'p Region, Lanes)>,
}

struct Subgroup<'p> {
    program: &'p Program,
    registers: Registers,
    frames: Vec<Frame<'p>>,
    active: Lanes,
    /// The local index of its first lane.
    first: u32,
}

impl<'p> Subgroup<'p> {
    fn new(program: &'p Program, lanes: u32) -> Self {
        Self {
            program,
            registers: Registers::new(program, lanes as usize),
            frames: Vec::new(),
            active: Lanes::NONE,
            first: 0,
        }
    }

    fn start(&mut self, first: u32, present: u32) {
        (self.first, self.active) = (first, Lanes::first(present));
        self.enter(None, &self.program.body, None);
    }

    fn enter(&mut self, owner: Option<&'p Statement>, region: &'p Region, pending: Option<(&'p Region, Lanes)>) {
        self.frames.push(Frame { owner, region, next: 0, finished: Lanes::NONE, pending });
    }

    fn run_to_barrier(&mut self, worker: &mut Worker<'p>) -> Result<(), Stop> {
        while let Some(frame) = self.frames.last_mut() {
            match frame.region.statements.get(frame.next).filter(|_| self.active != Lanes::NONE) {
                Some(statement) => {
                    frame.next += 1;
                    self.step(statement, worker)?;
                    if statement.is_workgroup_barrier() {
                        break;
                    }
                }
                None => self.end_region(worker)?,
            }
        }
        Ok(())
    }

    fn end_region(&mut self, worker: &mut Worker<'p>) -> Result<(), Stop> {
        let (top, active) = (self.frames.len() - 1, self.active);
        let region = self.frames[top].region;
        let target = region.exit.and_then(|label| {
            self.frames.iter().rposition(|frame| frame.owner.and_then(Statement::label) == Some(label))
        });
        let frame = &mut self.frames[target.unwrap_or(top)];
        match frame.owner {
            Some(Statement { kind: Kind::Loop(_, parameters, _), location, .. })
                if target.is_none() && active != Lanes::NONE =>
            {
                self.registers.assign(parameters, &region.outputs, active);
                frame.next = 0;
                return worker.poll(*location);
            }
            Some(owner) => self.registers.assign(&owner.results, &region.outputs, active),
            None => {}
        }
        frame.finished = frame.finished | active;
        let frame = &mut self.frames[top];
        if let Some((arm, lanes)) = frame.pending.take() {
            (frame.region, frame.next, self.active) = (arm, 0, lanes);
        } else {
            self.active = frame.finished;
            self.frames.pop();
        }
        Ok(())
    }

    fn step(&mut self, statement: &'p Statement, worker: &mut Worker<'p>) -> Result<(), Stop> {
        let (active, operands, results) = (self.active, &statement.operands[..], &statement.results[..]);
        match &statement.kind {
            Kind::Compute { op, .. } => {
                let (ty, result) = (self.program.ty(operands[0]), self.program.ty(results[0]));
                let sources: [Value; 4] = std::array::from_fn(|place| operands[place % operands.len()]);
                for lane in active {
                    let bits = sources.map(|source| self.registers.get(source, lane));
                    self.registers.set(results[0], lane, op.evaluate(&Operands { ty, result, bits }));
                }
            }
            Kind::Builtin(builtin) => {
                let workgroup = worker.workgroup();
                for lane in active {
                    let number = match *builtin {
                        Builtin::WorkgroupId(axis) => workgroup[usize::from(axis)],
                        Builtin::WorkgroupCount(axis) => worker.schedule.groups[usize::from(axis)],
                        // Fixing the subgroup size leaves only the local index.
                        _ => self.first + lane as u32,
                    };
                    self.registers.set(results[0], lane, number.into());
                }
            }
            Kind::Subgroup(op) => {
                subgroup::exchange(*op, statement, self.program.ty(results[0]), &mut self.registers, active)
            }
            Kind::Barrier(..) => fence(Ordering::AcqRel),
            Kind::If(arms) => {
                let taken = self.registers.true_lanes(operands[0], active);
                self.enter(Some(statement), &arms[0], Some((&arms[1], active.without(taken))));
                self.active = taken;
            }
            Kind::Block(_, body) | Kind::Loop(_, _, body) => {
                self.registers.assign(statement.parameters(), operands, active);
                self.enter(Some(statement), body, None);
            }
            Kind::Load(..) | Kind::Store(..) | Kind::Atomic(..) | Kind::BufferSize(_) | Kind::Print(_) => {
                for lane in active {
                    let bits =
                        worker.serve(statement, self.first + lane as u32, |value| self.registers.get(value, lane))?;
                    results.iter().zip(bits).for_each(|(&result, bits)| self.registers.set(result, lane, bits));
                }
            }
        }
        Ok(())
    }
}
