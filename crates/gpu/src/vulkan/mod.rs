//! Every call into Vulkan, and so all of this crate's `unsafe`.
//!
//! Each type owns its handles and keeps its parents alive. Sizes, ranges and limits are checked before they
//! get here.

mod context;
mod descriptor;
mod features;
mod image;
mod instance;
mod memory;
mod pipeline;
mod properties;
mod queue;
mod validation;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use context::Context;
pub(crate) use descriptor::{BufferView, Descriptor, ImageView, Sampler};
pub(crate) use image::{Image, Shape};
pub(crate) use instance::Instance;
pub(crate) use memory::{Memory, Span};
pub(crate) use pipeline::{Compiled, Slot, Stage};
pub(crate) use queue::Command;

/// Drivers have crashed when instances or devices were made and destroyed on several threads at once.
static CREATION: Mutex<()> = Mutex::new(());

/// Locks a mutex whose data a panic cannot leave half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
