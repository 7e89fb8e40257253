//! Runs C++ where it cannot take the caller's process down.
//!
//! glslang and SPIRV-Tools recurse as deep as their input, expand it without bound, and abort on a failed assertion or
//! allocation. No check beforehand foresees all that, so each call runs in a forked child with a budget. Where there is
//! no `fork`, or the system refuses it, the call runs in this process.

#[cfg(unix)]
mod child;

use std::sync::{Mutex, PoisonError};
use std::thread;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;

/// glslang recurses once for each term of an expression, so a generated shader overflows an ordinary stack. Only the
/// pages that are touched cost memory.
const STACK_BYTES: usize = 256 << 20;
const MIB: u64 = 1 << 20;

/// Held while forking, and while C++ runs in this process: a child would find that code's locks taken for ever.
static FORKING: Mutex<()> = Mutex::new(());

/// What a call may use. It grows with the input, so that a small one that explodes is refused soon.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    tool: &'static str,
    base_seconds: u64,
    input_bytes: u64,
}

impl Budget {
    const SECONDS_PER_MIB: u64 = 10;
    const BASE_MEMORY: u64 = 1024 * MIB;
    const MEMORY_PER_BYTE: u64 = 256;

    /// `tool` is its name in errors.
    pub fn new(tool: &'static str, input_bytes: usize) -> Self {
        Self { tool, base_seconds: 5, input_bytes: input_bytes as u64 }
    }

    /// For work whose time says little about its input's size.
    #[cfg(feature = "spirv-tools")]
    pub fn patient(self) -> Self {
        Self { base_seconds: 60, ..self }
    }

    fn seconds(self) -> u64 {
        self.base_seconds + self.input_bytes * Self::SECONDS_PER_MIB / MIB
    }

    fn memory(self) -> u64 {
        Self::BASE_MEMORY + self.input_bytes * Self::MEMORY_PER_BYTE
    }

    fn stopped(self, reason: String) -> Error {
        Error::Stopped { tool: self.tool, reason }
    }
}

/// Tells the budget of further bytes of input.
pub(crate) type Extend<'a> = &'a mut dyn FnMut(usize);

/// Runs trusted `work` in this process, so that every later child has what it builds.
pub(crate) fn prepare(work: impl FnOnce()) {
    let _forking = FORKING.lock().unwrap_or_else(PoisonError::into_inner);
    work();
}

/// Returns what `work` does. Whatever else it changes may be lost.
pub(crate) fn run<T: Serialize + DeserializeOwned + Send>(
    budget: Budget,
    mut work: impl FnMut(Extend<'_>) -> T + Send,
) -> Result<T, Error> {
    let call = || {
        #[cfg(unix)]
        if let Ok(child) = child::Child::start(budget, &mut work) {
            return child.finish();
        }
        let _forking = FORKING.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(work(&mut |_| ()))
    };
    thread::scope(|scope| match thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, call) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(cause) => Err(budget.stopped(format!("could not start its thread: {cause}"))),
    })
}
