//! A kernel that is ready to run on its arrays.

use std::fmt;
use std::time::Duration;

use super::Array;
use super::compact::Gather;
use crate::device::{Batch, Step};
use crate::{BenchOptions, Device, Result, Timings};

/// A kernel with its launches planned and its memory allocated. Each run reads what its inputs hold at the time.
pub struct Task {
    batch: Batch,
    /// What can only be planned once the batch has told the result's size.
    sequel: Option<Gather>,
    output: Array,
}

impl Task {
    pub(super) fn new(device: &Device, steps: Vec<Step>, output: Array) -> Result<Self> {
        Ok(Self { batch: Batch::new(device, steps)?, sequel: None, output })
    }

    pub(super) fn followed_by(self, sequel: Gather) -> Self {
        Self { sequel: Some(sequel), ..self }
    }

    /// Runs it, and returns how long its launches took, by a Vulkan device's own clock where there is one.
    pub fn run(&mut self) -> Result<Duration> {
        self.run_by(Batch::run)
    }

    fn run_by(&mut self, run: fn(&Batch) -> Result<Duration>) -> Result<Duration> {
        let elapsed = run(&self.batch)?;
        let Some(sequel) = &self.sequel else { return Ok(elapsed) };
        Ok(elapsed + run(&sequel.plan(&mut self.output)?)?)
    }

    /// The last run's result. The next run overwrites it, unless that keeps another number of values in a compaction.
    pub fn output(&self) -> &Array {
        &self.output
    }

    /// Runs it once, and gives its result.
    pub fn finish(mut self) -> Result<Array> {
        self.run().map(|_| self.output)
    }

    /// Times it, after one run to warm up. On Vulkan it is timed behind other work, as a step of a longer job would be.
    pub fn bench(&mut self, options: &BenchOptions) -> Result<Timings> {
        options.repeat(|| {
            self.run_by(|batch| match batch {
                Batch::Vulkan(batch) => Ok(batch.submit_behind_work(None)?),
                Batch::Host(_) => batch.run(),
            })
        })
    }
}

impl fmt::Debug for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Task").field("output", &self.output).finish_non_exhaustive()
    }
}
