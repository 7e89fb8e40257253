//! One thread's part in a dispatch, and the services that both engines call.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use lanecraft_ir::{Format, Kind, Line, Location, Program, Purpose, Statement, Value};

use crate::dispatch::Schedule;
use crate::executable::Executable;
use crate::interpreter::{Interpreter, Observer};
use crate::memory::{Memory, Miss, Tables};
use crate::printf::{self, Printed};
use crate::{Bounds, Fault, FaultKind, Invocation, Message};

/// What a thread has to tell.
#[derive(Default)]
pub(crate) struct Report {
    /// The fault in the lowest workgroup, with that workgroup's index.
    pub fault: Option<(u64, Fault)>,
    /// Whether it was stopped within a workgroup, and at which line.
    pub stopped: Option<Option<Line>>,
    pub messages: Vec<Printed>,
}

impl Report {
    pub fn merge(&mut self, other: Self) {
        self.fault = self.fault.take().into_iter().chain(other.fault).min_by_key(|(group, _)| *group);
        self.stopped = self.stopped.max(other.stopped);
        self.messages.extend(other.messages);
    }
}

/// The workgroup must stop, because of a fault or because time is up. The report says which.
pub(crate) struct Stop;

pub(crate) struct Worker<'d> {
    pub kernel: &'d Executable,
    pub schedule: &'d Schedule,
    pub memory: Memory<'d>,
    /// The index of the workgroup that is running, with x running fastest.
    pub group: u64,
    pub report: Report,
}

impl<'d> Worker<'d> {
    pub fn new(kernel: &'d Executable, tables: &'d Tables<'d>, schedule: &'d Schedule) -> Self {
        Self { kernel, schedule, memory: Memory::new(kernel, tables), group: 0, report: Report::default() }
    }

    /// Runs workgroups until one stops: with the kernel's compiled code, or else with the interpreter.
    pub fn run(
        &mut self,
        mut groups: Range<u64>,
        interpreter: &mut Interpreter<'d, impl Observer<'d>>,
    ) -> Result<(), Stop> {
        let width = u64::from(self.schedule.groups[0]);
        while !groups.is_empty() {
            self.group = groups.start;
            let zeroed = self.memory.start_workgroup();
            self.poll(Location::default())?;
            groups.start += match &self.kernel.compiled {
                // Compiled code runs a row of workgroups in one call.
                Some(compiled) => {
                    let row = if zeroed { 1 } else { (width - groups.start % width).min(groups.end - groups.start) };
                    compiled.run(self, row as u32).map(|()| row)?
                }
                None => interpreter.run(self).map(|()| 1)?,
            };
        }
        Ok(())
    }

    pub fn workgroup(&self) -> [u32; 3] {
        self.schedule.workgroup(self.group)
    }

    pub fn invocation(&self, local: u32) -> Invocation {
        Invocation::new(self.workgroup(), local, self.kernel.program.declarations.workgroup_size)
    }

    /// Stops if this workgroup is no longer wanted.
    pub fn poll(&mut self, location: Location) -> Result<(), Stop> {
        if self.group < self.schedule.limit.load(Relaxed) { Ok(()) } else { Err(self.stop_at(location.line)) }
    }

    pub fn stop_at(&mut self, line: Option<Line>) -> Stop {
        self.report.stopped = self.report.stopped.max(Some(line));
        Stop
    }

    /// Runs a load, a store, an atomic, a size query or a print for one invocation, whose values `get` gives.
    #[inline]
    pub fn serve(&mut self, statement: &Statement, local: u32, get: impl Fn(Value) -> u64) -> Result<[u64; 4], Stop> {
        if let Kind::Print(format) = statement.kind {
            return self.print(format, statement, local, get).map(|()| [0; 4]);
        }
        let Some(address) = statement.address() else { return Ok([0; 4]) };
        let outcome = if matches!(statement.kind, Kind::BufferSize(_)) {
            self.memory.size(address, &get).map(|size| [size, 0, 0, 0])
        } else {
            let site = self.memory.site(statement, address);
            self.memory.locate(&site, local, &get).map(|place| site.perform(place, &get))
        };
        outcome.or_else(|miss| self.missed(statement, local, &miss).map(|()| [0; 4]))
    }

    pub fn missed(&mut self, statement: &Statement, local: u32, miss: &Miss) -> Result<(), Stop> {
        self.out_of_bounds(statement, local, |program| miss.describe(program, statement))
    }

    /// Stops with a fault, unless accesses are robust.
    fn out_of_bounds(
        &mut self,
        statement: &Statement,
        local: u32,
        describe: impl FnOnce(&Program) -> String,
    ) -> Result<(), Stop> {
        if self.kernel.bounds == Bounds::Robust {
            return Ok(());
        }
        let program = &self.kernel.program;
        let kind = FaultKind::OutOfBounds(format!("{}, in {}", describe(program), self.invocation(local)));
        let fault = Fault { kind, line: program.source_line(statement.location).cloned() };
        self.report.merge(Report { fault: Some((self.group, fault)), ..Report::default() });
        self.schedule.limit.fetch_min(self.group, Relaxed);
        Err(Stop)
    }

    fn print(
        &mut self,
        format: Format,
        statement: &Statement,
        local: u32,
        get: impl Fn(Value) -> u64,
    ) -> Result<(), Stop> {
        let program = &self.kernel.program;
        let info = &program.declarations.formats[format];
        let text = || printf::format(info, &statement.operands.iter().map(|&it| get(it)).collect::<Vec<_>>());
        match info.purpose {
            Purpose::Message => {
                let (invocation, line) = (self.invocation(local), program.source_line(statement.location).cloned());
                self.report.messages.push(((self.group, local), Message { invocation, line, text: text() }));
                Ok(())
            }
            Purpose::OutOfBounds => self.out_of_bounds(statement, local, |_| text()),
            Purpose::WrongFormat => Ok(()),
        }
    }
}
