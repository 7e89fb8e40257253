//! Barriers that only part of a workgroup reaches.

use lanecraft_ir::Statement;

use crate::interpreter::{Lanes, Observer, Step};
use crate::worker::{Stop, Worker};
use crate::{Finding, FindingKind};

struct Arrival<'p> {
    barrier: &'p Statement,
    iteration: u64,
    locals: &'p [u32],
    lanes: Lanes,
}

impl Arrival<'_> {
    fn meets(&self, other: &Self) -> bool {
        std::ptr::eq(self.barrier, other.barrier) && self.iteration == other.iteration
    }

    fn present(&self) -> impl Iterator<Item = u32> {
        self.lanes.map(|lane| self.locals[lane])
    }
}

/// Stops the run at the first one, since all that follows would be its effect.
#[derive(Default)]
pub(in crate::check) struct Barriers<'p> {
    arrivals: Vec<Arrival<'p>>,
    pub finding: Option<Finding>,
}

impl<'p> Observer<'p> for Barriers<'p> {
    fn fenced(&mut self, step: &Step<'_, 'p>, iteration: u64) {
        if step.statement.is_workgroup_barrier() {
            self.arrivals.push(Arrival { barrier: step.statement, iteration, locals: step.locals, lanes: step.active });
        }
    }

    fn gathered(&mut self, worker: &Worker<'p>) -> Result<(), Stop> {
        let (program, first) = (&worker.kernel.program, &self.arrivals[0]);
        let together = || self.arrivals.iter().filter(|arrival| arrival.meets(first));
        let (arrived, all) =
            (together().map(|arrival| arrival.lanes.0.count_ones()).sum::<u32>(), program.declarations.invocations());
        if arrived == all {
            self.arrivals.clear();
            return Ok(());
        }
        let present: Vec<_> = together().flat_map(Arrival::present).collect();
        let absent = worker.invocation((0..all).find(|local| !present.contains(local)).unwrap_or(0));
        let message = format!("only {arrived} of the workgroup's {all} invocations reach this barrier together");
        let help = "let every invocation reach the barrier: guard the work around it, instead of returning or branching past it";
        let label = format!("{} waits here, but {absent} does not come", worker.invocation(present[0]));
        let mut finding =
            Finding::error(FindingKind::DivergentBarrier, message, help).at(program, first.barrier.location, label);
        if let Some((other, local)) = self
            .arrivals
            .iter()
            .find(|arrival| !arrival.meets(first))
            .and_then(|other| Some((other, other.present().next()?)))
        {
            finding = finding.at(
                program,
                other.barrier.location,
                format!("{} waits here instead, or in another round", worker.invocation(local)),
            );
        }
        self.finding = Some(finding);
        Err(Stop)
    }
}
