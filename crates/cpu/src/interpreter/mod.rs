//! Runs a workgroup one subgroup at a time, from barrier to barrier, stepping all lanes through each statement.

mod arrangement;
mod exchange;
mod observer;
mod registers;
mod subgroup;

pub(crate) use arrangement::Arrangement;
pub(crate) use observer::{Landing, Observer, Step};
pub(crate) use registers::{Lanes, Registers};
use subgroup::Subgroup;

use crate::worker::{Stop, Worker};

/// The state that a thread keeps from one workgroup to the next, to spare allocating it.
pub(crate) struct Interpreter<'p, O> {
    arrangement: &'p Arrangement,
    pub observer: O,
    idle: Vec<Subgroup<'p>>,
    files: usize,
}

impl<'p, O: Observer<'p>> Interpreter<'p, O> {
    pub fn new(arrangement: &'p Arrangement, observer: O) -> Self {
        Self { arrangement, observer, idle: Vec::new(), files: 0 }
    }

    pub fn run(&mut self, worker: &mut Worker<'p>) -> Result<(), Stop> {
        let (count, mut waiting) = (self.arrangement.subgroups.len(), Vec::new());
        self.observer.starting(worker);
        for turn in 0..count {
            let mut subgroup = self.idle.pop().unwrap_or_else(|| {
                self.files += 1;
                Subgroup::new(&worker.kernel.program, self.arrangement, self.files - 1)
            });
            subgroup.start(if self.arrangement.reversed { count - 1 - turn } else { turn });
            self.advance(subgroup, worker, &mut waiting)?;
        }
        while !waiting.is_empty() {
            self.observer.gathered(worker)?;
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
        subgroup.run_to_barrier(worker, &mut self.observer)?;
        if subgroup.is_finished() { &mut self.idle } else { waiting }.push(subgroup);
        Ok(())
    }
}
