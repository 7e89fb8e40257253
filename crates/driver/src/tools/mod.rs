//! What the driver does beyond Vulkan: it checks and captures dispatches, and reports to `lanecraft exec`.

pub mod capture;
mod checks;
mod hazards;
pub mod journal;
pub mod settings;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub use checks::Checks;

/// A process's dispatches are numbered from 1, in the order in which they run.
pub fn next_dispatch_number() -> u64 {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    COUNT.fetch_add(1, Relaxed) + 1
}
