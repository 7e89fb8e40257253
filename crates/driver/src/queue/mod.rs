//! `VkQueue`, and all that a program waits for.

mod batch;
mod counter;
mod query;
mod scheduler;

use std::sync::Arc;

pub use batch::Batch;
pub use counter::{Counter, Goal, Until};
pub use query::{Queries, QueryPool};
pub use scheduler::Scheduler;

use crate::error::Result;
use crate::ffi::LoaderData;

#[repr(C)]
pub struct Queue {
    loader: LoaderData,
    scheduler: Arc<Scheduler>,
    index: usize,
}

impl Queue {
    pub fn new(scheduler: &Arc<Scheduler>, index: usize) -> Self {
        Self { loader: LoaderData::default(), scheduler: scheduler.clone(), index }
    }

    pub fn submit(&self, batches: impl Iterator<Item = Result<Batch>>, fence: Option<Arc<Counter>>) -> Result<()> {
        let mut batches = batches.collect::<Result<Vec<_>>>()?;
        if batches.is_empty() {
            batches.push(Batch::default());
        }
        batches.last_mut().into_iter().zip(fence).for_each(|(last, fence)| last.signals.push(Goal::set(fence)));
        self.scheduler.submit(self.index, batches)
    }

    pub fn wait_idle(&self) -> Result<()> {
        self.scheduler.wait(&self.scheduler.idle(self.index).into(), u64::MAX).map(drop)
    }
}
