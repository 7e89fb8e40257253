//! Lets Ctrl-C stop a shader.
//!
//! Python only notes a signal, and acts on it once the call has returned. Waiting on another thread instead would cost
//! more than a small shader's whole run. So for the length of a call the signal is ours, and it is then passed on.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use pyo3::marker::Ungil;
use pyo3::prelude::*;

use crate::error::OrRaise;

static CAUGHT: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Python gives signals to its main thread alone.
    static IS_MAIN: bool = Python::attach(|py| {
        let threading = py.import("threading")?;
        PyResult::Ok(threading.call_method0("main_thread")?.is(threading.call_method0("current_thread")?))
    })
    .unwrap_or(false);
}

/// Does the work without the GIL.
pub fn interruptible<T>(py: Python<'_>, work: impl Ungil + FnOnce() -> lanecraft::Result<T>) -> PyResult<T>
where
    lanecraft::Result<T>: Ungil,
{
    let borrowed = IS_MAIN.with(|&is_main| is_main).then(Borrowed::new).flatten();
    let result = py.detach(work);
    drop(borrowed);
    py.check_signals()?;
    result.or_raise()
}

extern "C" fn catch(_: libc::c_int) {
    CAUGHT.store(true, SeqCst);
    lanecraft::interrupt();
}

/// The action that ours stands in for.
struct Borrowed(libc::sigaction);

impl Borrowed {
    /// A signal that is ignored, or ends the process, is left so.
    fn new() -> Option<Self> {
        // SAFETY: zeros are a valid `sigaction`, both pointers are to live ones or null, and `catch` only uses atomics.
        unsafe {
            let (mut ours, mut theirs): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
            libc::sigaction(libc::SIGINT, std::ptr::null(), &mut theirs);
            ours.sa_sigaction = catch as extern "C" fn(libc::c_int) as usize;
            ours.sa_flags = libc::SA_RESTART;
            let is_handled = ![libc::SIG_IGN, libc::SIG_DFL].contains(&theirs.sa_sigaction);
            (is_handled && libc::sigaction(libc::SIGINT, &ours, std::ptr::null_mut()) == 0).then(|| Self(theirs))
        }
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        // SAFETY: this puts back the action that the system gave us.
        unsafe { libc::sigaction(libc::SIGINT, &self.0, std::ptr::null_mut()) };
        lanecraft::resume();
        if CAUGHT.swap(false, SeqCst) {
            // SAFETY: the signal goes to the handler that would have had it.
            unsafe { libc::raise(libc::SIGINT) };
        }
    }
}
