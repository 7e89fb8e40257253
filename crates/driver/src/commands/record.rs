//! The state of a command buffer while it is recorded.

use std::sync::Arc;

use ash::vk;

use super::dispatch::Bound;
use super::{Command, CommandBuffer, Commands};
use crate::error::Result;
use crate::memory::Region;
use crate::queue::{Counter, Queries};

pub struct Recorder {
    pub(super) keeps_barriers: bool,
    pub(super) bound: Bound,
    pub(super) commands: Vec<Command>,
    pub(super) failure: Option<vk::Result>,
    pub(super) finished: Option<Commands>,
}

impl Recorder {
    pub(super) fn new(keeps_barriers: bool) -> Self {
        Self { keeps_barriers, bound: Bound::default(), commands: Vec::new(), failure: None, finished: None }
    }

    pub(super) fn push(&mut self, command: Command) -> Result<()> {
        self.commands.try_reserve(1)?;
        self.commands.push(command);
        Ok(())
    }

    pub fn execute(&mut self, secondary: &CommandBuffer) -> Result<()> {
        self.push(Command::Execute(secondary.commands()?))
    }

    pub fn set_event(&mut self, event: Arc<Counter>) -> Result<()> {
        self.push(Command::SetEvent(event))
    }

    pub fn reset_event(&mut self, event: Arc<Counter>) -> Result<()> {
        self.push(Command::ResetEvent(event))
    }

    pub fn timestamp(&mut self, query: Queries) -> Result<()> {
        self.push(Command::Timestamp(query))
    }

    pub fn reset_queries(&mut self, queries: Queries) -> Result<()> {
        self.push(Command::ResetQueries(queries))
    }

    pub fn copy_queries(
        &mut self,
        queries: Queries,
        target: Region,
        stride: u64,
        flags: vk::QueryResultFlags,
    ) -> Result<()> {
        self.push(Command::CopyQueries { queries, target, stride, flags })
    }
}
