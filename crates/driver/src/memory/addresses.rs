//! The buffers that device addresses lead to. An address holds its buffer's place here, which bounds every access.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Region;

/// A destroyed buffer's place stays empty until this many others have followed, so that a stale address leads nowhere.
const QUARANTINE: usize = 64;

#[derive(Default)]
pub struct Addresses(Mutex<Table>);

#[derive(Default)]
struct Table {
    /// Copied on a change while a dispatch holds it.
    buffers: Arc<Vec<Option<Region>>>,
    free: VecDeque<usize>,
}

impl Addresses {
    pub(super) fn add(&self, buffer: Region) -> usize {
        let Table { buffers, free } = &mut *self.0.lock();
        let buffers = Arc::make_mut(buffers);
        let reused = if free.len() > QUARANTINE { free.pop_front() } else { None };
        let index = reused.unwrap_or(buffers.len());
        buffers.resize(buffers.len().max(index + 1), None);
        buffers[index] = Some(buffer);
        index
    }

    pub(super) fn remove(&self, index: usize) {
        let mut table = self.0.lock();
        Arc::make_mut(&mut table.buffers)[index] = None;
        table.free.push_back(index);
    }

    pub fn buffers(&self) -> Arc<Vec<Option<Region>>> {
        self.0.lock().buffers.clone()
    }
}
