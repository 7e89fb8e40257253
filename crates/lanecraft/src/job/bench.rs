//! Times a job.

use std::time::{Duration, Instant};

use crate::{Job, Result};

/// Long enough for the JIT to give a dispatch code of its own, and for a GPU to raise its clocks.
const WARM_UP: Duration = Duration::from_millis(150);

/// How long to keep timing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BenchOptions {
    /// The fewest timed runs, however long they take.
    pub min_runs: u32,
    /// The most timed runs.
    pub max_runs: u32,
    /// Between those, runs go on for this long.
    pub budget: Duration,
}

impl Default for BenchOptions {
    fn default() -> Self {
        Self { min_runs: 5, max_runs: 10_000, budget: Duration::from_secs(1) }
    }
}

impl BenchOptions {
    /// Calls `run` to warm up, and then collects the times that it gives.
    pub(crate) fn repeat(&self, mut run: impl FnMut() -> Result<Duration>) -> Result<Timings> {
        let start = Instant::now();
        let first = run()?;
        while start.elapsed() < WARM_UP.min(self.budget) {
            run()?;
        }
        let (start, mut runs) = (Instant::now(), vec![]);
        while runs.len() < self.min_runs.max(1) as usize
            || runs.len() < self.max_runs as usize && start.elapsed() < self.budget
        {
            runs.push(run()?);
        }
        runs.sort_unstable();
        Ok(Timings { runs, first })
    }
}

/// How long each run took, from the fastest to the slowest. There is at least one.
#[derive(Clone, Debug)]
pub struct Timings {
    runs: Vec<Duration>,
    first: Duration,
}

impl Timings {
    /// All of them, in ascending order.
    pub fn runs(&self) -> &[Duration] {
        &self.runs
    }

    /// How much longer than the middle one the very first run took. On `cpu` that run compiles the code.
    pub fn start_up(&self) -> Duration {
        self.first.saturating_sub(self.median())
    }

    /// The fastest.
    pub fn min(&self) -> Duration {
        self.runs[0]
    }

    /// The middle one.
    pub fn median(&self) -> Duration {
        self.runs[self.runs.len() / 2]
    }

    /// The slowest.
    pub fn max(&self) -> Duration {
        self.runs[self.runs.len() - 1]
    }
}

impl Job {
    /// Times the dispatch alone, after warming up.
    ///
    /// A shader that works in place would do other work on its own results, so each run starts from the buffers as
    /// they are now. They end as one run leaves them.
    pub fn bench(&self, options: &BenchOptions) -> Result<Timings> {
        let device = self.pipeline.device();
        let written = self.bound.values().filter(|bound| bound.written).map(|bound| &bound.buffer);
        let buffers = written.chain(self.addressed.values().map(|addressed| &addressed.buffer));
        let saved = buffers.map(|buffer| {
            let copy = device.buffer(buffer.size())?;
            device.copy(buffer, &copy).map(|()| (buffer, copy))
        });
        let saved: Vec<_> = saved.collect::<Result<_>>()?;
        options.repeat(|| {
            saved.iter().try_for_each(|(buffer, copy)| device.copy(copy, buffer))?;
            Ok(self.run()?.elapsed)
        })
    }
}
