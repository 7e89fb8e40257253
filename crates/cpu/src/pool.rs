//! Warm threads that help whoever has work.
//!
//! A general pool would make the caller wait until a busy thread got round to its task, even with nothing left to do
//! by then, so one endless shader would stall every other dispatch. Here an offer that nobody took is withdrawn.
#![allow(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, Once, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// How long a thread spins before it sleeps. Waking takes about this long, and dispatches come in bursts.
const SPIN_TIME: Duration = Duration::from_micros(150);

/// Wide gangs spill many vectors.
const STACK_BYTES: usize = 32 << 20;

/// How many threads a dispatch may use: the processor's, capped by `LANECRAFT_THREADS`.
pub fn threads() -> usize {
    static THREADS: LazyLock<usize> = LazyLock::new(|| {
        let cap =
            std::env::var("LANECRAFT_THREADS").ok().and_then(|text| text.trim().parse().ok()).filter(|&cap| cap > 0);
        thread::available_parallelism().map_or(1, usize::from).min(cap.unwrap_or(usize::MAX))
    });
    *THREADS
}

struct Offer {
    /// Only valid while the offer is on the board or `helpers` is above zero.
    work: &'static (dyn Fn() + Sync),
    helpers: AtomicUsize,
    owner: Thread,
    panic: Mutex<Option<Box<dyn Send + std::any::Any>>>,
}

static BOARD: Mutex<Vec<Arc<Offer>>> = Mutex::new(Vec::new());
/// The board's length, for spinning on.
static OPEN: AtomicUsize = AtomicUsize::new(0);
static POSTED: Condvar = Condvar::new();

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Calls `work` on this thread and on each idle helper. Once any call returns, there must be no work left to start.
pub(crate) fn run(work: &(dyn Fn() + Sync)) {
    static START: Once = Once::new();
    START.call_once(|| {
        for _ in 1..threads() {
            // Without a helper the caller does all the work itself.
            let _ = thread::Builder::new().name("lanecraft".into()).stack_size(STACK_BYTES).spawn(help);
        }
    });
    // SAFETY: helpers reach `work` only after counting themselves in under the board's lock, and this function
    // neither returns nor unwinds before the offer is off the board and that count is zero.
    let lasting = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(work) };
    let offer = Arc::new(Offer { work: lasting, helpers: 0.into(), owner: thread::current(), panic: Mutex::default() });
    edit_board(|board| board.push(offer.clone()));
    POSTED.notify_all();
    take_part(&offer);
    let finished = || offer.helpers.load(Ordering::Acquire) == 0;
    if !spin_until(finished) {
        while !finished() {
            thread::park();
        }
    }
    if let Some(panic) = lock(&offer.panic).take() {
        resume_unwind(panic);
    }
}

fn edit_board(edit: impl FnOnce(&mut Vec<Arc<Offer>>)) {
    let mut board = lock(&BOARD);
    edit(&mut board);
    OPEN.store(board.len(), Ordering::Relaxed);
}

fn take_part(offer: &Arc<Offer>) {
    if let Err(panic) = catch_unwind(AssertUnwindSafe(offer.work)) {
        *lock(&offer.panic) = Some(panic);
    }
    edit_board(|board| board.retain(|other| !Arc::ptr_eq(other, offer)));
}

fn spin_until(done: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !done() && start.elapsed() < SPIN_TIME {
        std::hint::spin_loop();
    }
    done()
}

fn help() {
    loop {
        spin_until(|| OPEN.load(Ordering::Relaxed) > 0);
        let board = POSTED.wait_while(lock(&BOARD), |board| board.is_empty()).unwrap_or_else(PoisonError::into_inner);
        let offer = board[0].clone();
        offer.helpers.fetch_add(1, Ordering::Relaxed);
        drop(board);
        take_part(&offer);
        offer.helpers.fetch_sub(1, Ordering::Release);
        offer.owner.unpark();
    }
}
