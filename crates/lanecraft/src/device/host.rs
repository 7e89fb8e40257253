//! The CPU's buffers, and how they are lent to a dispatch.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use lanecraft_cpu::Engine;
use lanecraft_ir::image::Images;

use super::buffer::Storage;
use super::bytes::Bytes;
use crate::{CheckOptions, Dispatch, Error, Finding, Result, View};

/// One opened `cpu` or `interpreter`.
#[derive(Debug)]
pub(super) struct Host {
    pub engine: Engine,
    /// If given, every dispatch runs under the checker.
    pub checks: Option<CheckOptions>,
    findings: Mutex<Vec<Finding>>,
    /// The buffers whose address was taken, at the index that the address holds.
    addressable: Mutex<Vec<Weak<Memory>>>,
}

/// One buffer.
pub(super) struct Memory {
    pub size: u64,
    host: Arc<Host>,
    bytes: Mutex<Bytes>,
    address: OnceLock<u64>,
}

impl Host {
    pub fn new(engine: Engine, checks: Option<CheckOptions>) -> Arc<Self> {
        Arc::new(Self { engine, checks, findings: Mutex::default(), addressable: Mutex::default() })
    }

    pub fn findings(&self) -> MutexGuard<'_, Vec<Finding>> {
        lock(&self.findings)
    }

    pub fn adopt(self: &Arc<Self>, bytes: Bytes) -> Arc<Memory> {
        Arc::new(Memory { size: bytes.len() as u64, host: self.clone(), bytes: bytes.into(), address: OnceLock::new() })
    }

    pub fn owns(&self, memory: &Memory) -> bool {
        std::ptr::eq(&*memory.host, self)
    }

    /// Locks the dispatch's buffers, and gives them to `run`.
    pub fn lend<T>(
        &self,
        dispatch: &Dispatch<'_>,
        images: &Images,
        uses_addresses: bool,
        run: impl FnOnce(&lanecraft_cpu::Dispatch<'_>) -> T,
    ) -> Result<T> {
        let addressable: Vec<_> =
            if uses_addresses { lock(&self.addressable).iter().map(Weak::upgrade).collect() } else { vec![] };
        let bound = dispatch.bindings.iter().flat_map(|binding| &binding.views).map(|view| self.memory(view));
        let mut memories: Vec<&Memory> =
            bound.chain(addressable.iter().flatten().map(|memory| Ok(&**memory))).collect::<Result<_>>()?;
        // A buffer may be bound many times, and locking in one order keeps two dispatches from waiting on each other.
        let identity = |memory: &Memory| std::ptr::from_ref(memory);
        memories.sort_unstable_by_key(|memory| identity(memory));
        memories.dedup_by_key(|memory| identity(memory));
        let mut guards: Vec<_> = memories.iter().map(|memory| memory.lock()).collect();
        let lent: Vec<_> = guards.iter_mut().map(|bytes| lanecraft_cpu::View::new(bytes)).collect();
        let whole = |memory: &Memory| lent[memories.partition_point(|other| identity(other) < identity(memory))];

        let part = |view: &View| {
            let (memory, Range { start, end }) = (self.memory(view)?, view.range.clone());
            whole(memory).slice(start as usize..end as usize).ok_or(Error::OutOfRange { start, end, size: memory.size })
        };
        let bindings = dispatch.bindings.iter().map(|it| {
            Ok(lanecraft_cpu::Binding {
                set: it.set,
                binding: it.binding,
                views: it.views.iter().map(part).collect::<Result<_>>()?,
            })
        });
        let freed = || lanecraft_cpu::View::new(&mut []);
        Ok(run(&lanecraft_cpu::Dispatch {
            groups: dispatch.groups,
            base: [0; 3],
            bindings: &bindings.collect::<Result<Vec<_>>>()?,
            images: Some(images),
            push_constants: dispatch.push_constants,
            allocations: &addressable
                .iter()
                .map(|memory| memory.as_deref().map_or_else(freed, whole))
                .collect::<Vec<_>>(),
            timeout: dispatch.timeout,
        }))
    }

    fn memory<'a>(&self, view: &'a View) -> Result<&'a Memory> {
        match &view.buffer.0 {
            Storage::Host(memory) if self.owns(memory) => Ok(memory),
            _ => Err(Error::OtherDevice),
        }
    }
}

impl Memory {
    pub fn lock(&self) -> MutexGuard<'_, Bytes> {
        lock(&self.bytes)
    }

    pub fn address(self: &Arc<Self>) -> u64 {
        *self.address.get_or_init(|| {
            let mut table = lock(&self.host.addressable);
            let index = table.iter().position(|slot| slot.strong_count() == 0).unwrap_or_else(|| {
                table.push(Weak::new());
                table.len() - 1
            });
            table[index] = Arc::downgrade(self);
            lanecraft_cpu::device_address(index)
        })
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory").field("size", &self.size).finish_non_exhaustive()
    }
}

/// A panic cannot leave bytes or the table invalid, so poison means nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
