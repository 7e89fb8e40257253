//! `VkQueryPool`, of timestamps. A query is zero until it has one.

use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, QueryResultFlags};
use rustix::time::{ClockId, clock_gettime};

use super::{Counter, Goal, Scheduler, Until};
use crate::error::{Error, Result, try_collect};
use crate::ffi::Valid;
use crate::memory::Region;

pub struct QueryPool(Vec<Arc<Counter>>);

impl QueryPool {
    pub fn new(info: &Valid<vk::QueryPoolCreateInfo<'_>>) -> Result<Self> {
        if info.query_type != vk::QueryType::TIMESTAMP {
            return Err(Error::unsupported(format!("{:?} queries", info.query_type)));
        }
        try_collect((0..info.query_count).map(|_| Arc::default())).map(Self)
    }

    pub fn queries(self: Arc<Self>, first: u32, count: u32) -> Result<Queries> {
        let range = first as usize..first as usize + count as usize;
        if range.end > self.0.len() {
            return Err(Error::misuse(format!("the queries {range:?} are not within a pool of {}", self.0.len())));
        }
        Ok(Queries { pool: self, range })
    }
}

/// Some of a pool's queries.
pub struct Queries {
    pool: Arc<QueryPool>,
    range: Range<usize>,
}

impl Queries {
    fn counters(&self) -> &[Arc<Counter>] {
        &self.pool.0[self.range.clone()]
    }

    fn available(&self) -> impl Iterator<Item = Goal> {
        self.counters().iter().cloned().map(Goal::set)
    }

    pub fn reset(&self) {
        self.counters().iter().for_each(|query| query.reset());
    }

    pub fn write_timestamp(&self, scheduler: &Scheduler) {
        let now = clock_gettime(ClockId::Monotonic);
        let nanoseconds = now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64;
        self.counters().iter().for_each(|query| scheduler.signal(&Goal::new(query.clone(), nanoseconds)));
    }

    /// `write` takes an offset and the bytes to put there.
    pub fn fetch(
        &self,
        scheduler: &Scheduler,
        stride: u64,
        flags: QueryResultFlags,
        write: impl Fn(u64, &[u8]),
    ) -> Result<vk::Result> {
        let timeout = if flags.contains(QueryResultFlags::WAIT) { u64::MAX } else { 0 };
        scheduler.wait(&Until { goals: self.available().collect(), all: true }, timeout).map(drop)?;
        Ok(if self.results(stride, flags, write) { vk::Result::SUCCESS } else { vk::Result::NOT_READY })
    }

    pub fn copy(&self, scheduler: &Scheduler, target: &Region, stride: u64, flags: QueryResultFlags) -> Result<()> {
        if flags.contains(QueryResultFlags::WAIT) {
            self.available().try_for_each(|goal| scheduler.stall_until(&goal))?;
        }
        self.results(stride, flags, |offset, bytes| {
            target.part(offset, vk::WHOLE_SIZE).iter().for_each(|it| it.write(bytes))
        });
        Ok(())
    }

    /// Returns whether all were available.
    fn results(&self, stride: u64, flags: QueryResultFlags, write: impl Fn(u64, &[u8])) -> bool {
        let (size, mut all) = (if flags.contains(QueryResultFlags::TYPE_64) { 8 } else { 4 }, true);
        for (index, query) in (0u64..).zip(self.counters()) {
            let (offset, value) = (index.saturating_mul(stride), query.value());
            if value != 0 {
                write(offset, &value.to_le_bytes()[..size]);
            }
            if flags.contains(QueryResultFlags::WITH_AVAILABILITY) {
                write(offset.saturating_add(size as u64), &u64::from(value != 0).to_le_bytes()[..size]);
            }
            all &= value != 0;
        }
        all
    }
}
