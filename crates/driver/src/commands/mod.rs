//! Command pools and command buffers: recording makes a list of [`Command`]s, and a queue's [`Executor`] runs it.

mod barrier;
mod blit;
mod clear;
mod dispatch;
mod execute;
mod record;
mod transfer;

use std::sync::Arc;

use ash::vk;
pub use barrier::{Barrier, Dependency, Stages};
pub use blit::LayerBlit;
pub use dispatch::{Dispatch, Held, Resources};
pub use execute::Executor;
use parking_lot::Mutex;
pub use record::Recorder;
pub use transfer::{BufferImageCopy, Rows, Way};

use crate::error::Result;
use crate::ffi::LoaderData;
use crate::memory::Region;
use crate::pool::Pool;
use crate::queue::{Counter, Queries};

pub type Commands = Arc<Vec<Command>>;

pub enum Command {
    Dispatch(Dispatch),
    Copy(Box<[Rows; 2]>),
    Fill(Region, u32),
    Update(Region, Vec<u8>),
    Blit(Box<LayerBlit>),
    /// With the bytes of one texel.
    Clear(Region, Box<[u8]>),
    /// Commands run one after another, so only the checker needs these.
    Barrier(Barrier),
    SetEvent(Arc<Counter>),
    ResetEvent(Arc<Counter>),
    WaitEvent(Arc<Counter>),
    Timestamp(Queries),
    ResetQueries(Queries),
    CopyQueries {
        queries: Queries,
        target: Region,
        stride: u64,
        flags: vk::QueryResultFlags,
    },
    Execute(Commands),
}

pub struct CommandPool {
    pub buffers: Pool<CommandBuffer>,
    keeps_barriers: bool,
}

impl CommandPool {
    pub fn new(keeps_barriers: bool) -> Self {
        Self { buffers: Pool::default(), keeps_barriers }
    }

    pub fn allocate(&self, count: u32) -> Result<Vec<Arc<CommandBuffer>>> {
        let recorder = || Mutex::new(Recorder::new(self.keeps_barriers));
        self.buffers.add((0..count).map(|_| Ok(CommandBuffer { loader: LoaderData::default(), recorder: recorder() })))
    }

    pub fn reset(&self) {
        self.buffers.for_each(CommandBuffer::reset);
    }
}

#[repr(C)]
pub struct CommandBuffer {
    loader: LoaderData,
    recorder: Mutex<Recorder>,
}

impl CommandBuffer {
    pub fn reset(&self) {
        let mut recorder = self.recorder.lock();
        *recorder = Recorder::new(recorder.keeps_barriers);
    }

    /// A `vkCmd` returns nothing, so its error is kept for `vkEndCommandBuffer`.
    pub fn record(&self, step: impl FnOnce(&mut Recorder) -> Result<()>) -> Result<()> {
        let mut recorder = self.recorder.lock();
        step(&mut recorder).inspect_err(|error| _ = recorder.failure.get_or_insert(error.code))
    }

    pub fn end(&self) -> Result<()> {
        let mut recorder = self.recorder.lock();
        recorder.finished = Some(Arc::new(std::mem::take(&mut recorder.commands)));
        recorder.failure.map_or(Ok(()), |code| Err(code.into()))
    }

    pub fn commands(&self) -> Result<Commands> {
        let recorder = self.recorder.lock();
        let finished = recorder.finished.clone().filter(|_| recorder.failure.is_none());
        finished
            .ok_or_else(|| crate::error::Error::misuse("a command buffer was not recorded to its end without error"))
    }
}
