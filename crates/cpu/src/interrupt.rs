//! Stops every dispatch in the process, as Ctrl-C should.
//!
//! A signal handler may neither lock nor follow a pointer that another thread is freeing. So the counters that
//! dispatches poll are lent from a table that lasts for ever.

use std::ops::Deref;
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};

/// A cache line of its own.
#[repr(align(64))]
struct Slot {
    limit: AtomicU64,
    taken: AtomicBool,
}

/// A dispatch that finds all of them taken cannot be interrupted once it has started.
static SLOTS: [Slot; 256] = [const { Slot { limit: AtomicU64::new(0), taken: AtomicBool::new(false) } }; 256];
static RAISED: AtomicBool = AtomicBool::new(false);
static RAISES: AtomicU64 = AtomicU64::new(0);

/// Makes every dispatch on the CPU fail, now and until [`resume`]. A signal handler may call it.
pub fn interrupt() {
    RAISED.store(true, SeqCst);
    RAISES.fetch_add(1, SeqCst);
    SLOTS.iter().for_each(|slot| slot.limit.store(0, SeqCst));
}

/// Lets dispatches run again after [`interrupt`].
pub fn resume() {
    RAISED.store(false, SeqCst);
}

/// Runs `work`, and says whether dispatches were interrupted at any time during it.
pub(crate) fn watched<T>(work: impl FnOnce() -> T) -> (T, bool) {
    let (raises, raised) = (RAISES.load(SeqCst), RAISED.load(SeqCst));
    (work(), raised || RAISES.load(SeqCst) != raises)
}

/// A counter that an interrupt sets to zero.
pub(crate) struct Limit {
    slot: Option<&'static Slot>,
    own: AtomicU64,
}

impl Limit {
    pub fn new(value: u64) -> Self {
        let limit = Self { slot: SLOTS.iter().find(|slot| !slot.taken.swap(true, Acquire)), own: 0.into() };
        limit.store(value, SeqCst);
        if RAISED.load(SeqCst) {
            limit.store(0, SeqCst);
        }
        limit
    }
}

impl Deref for Limit {
    type Target = AtomicU64;

    fn deref(&self) -> &AtomicU64 {
        self.slot.map_or(&self.own, |slot| &slot.limit)
    }
}

impl Drop for Limit {
    fn drop(&mut self) {
        self.slot.inspect(|slot| slot.taken.store(false, Release));
    }
}
