//! A forked copy of this process, which makes one call and sends back its result.
#![allow(unsafe_code)]

use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::PoisonError;

use libc::c_int;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Budget, Extend, FORKING, MIB};
use crate::Error;

/// These end the child. All others are blocked, so that no handler of the host program runs there.
const FATAL_SIGNALS: [c_int; 7] =
    [libc::SIGABRT, libc::SIGALRM, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGSEGV, libc::SIGXCPU];
/// A child that waits uses no processor time, so it is also ended after this many times its budget has passed.
const PATIENCE: u64 = 60;

/// Rust's allocator starts its last words so too.
const OUT_OF_MEMORY: &str = "memory allocation of";

unsafe extern "C" {
    /// `std::set_new_handler`, as every Unix's C++ library names it.
    #[link_name = "_ZSt15set_new_handlerPFvvE"]
    fn set_new_handler(handler: extern "C" fn()) -> Option<extern "C" fn()>;
}

/// Takes the place of `std::bad_alloc`, which must not unwind through Rust.
extern "C" fn out_of_memory() {
    // SAFETY: the text is valid for its length.
    unsafe {
        libc::write(libc::STDERR_FILENO, OUT_OF_MEMORY.as_ptr().cast(), OUT_OF_MEMORY.len());
        libc::_exit(1)
    }
}

pub(super) struct Child {
    id: libc::pid_t,
    budget: Budget,
    /// One line of JSON.
    result: PipeReader,
    /// What it prints, which is read only if it fails.
    printed: UnixStream,
}

impl Child {
    pub fn start<T: Serialize>(budget: Budget, work: &mut impl FnMut(Extend<'_>) -> T) -> io::Result<Self> {
        // No other child may inherit the writing ends, or they would stay open after this one has died.
        let _forking = FORKING.lock().unwrap_or_else(PoisonError::into_inner);
        let ((result, writer), (printed, printer)) = (io::pipe()?, UnixStream::pair()?);
        printed.set_nonblocking(true).and(printer.set_nonblocking(true))?;
        // SAFETY: the child has only this thread. It takes no lock but the C library's, which `fork` resets, and those
        // of C++ that `FORKING` keeps free. It never returns to the caller's code.
        match unsafe { libc::fork() } {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                drop(result);
                confine(&printer);
                let served = catch_unwind(AssertUnwindSafe(|| serve(budget, work, writer)));
                // SAFETY: it has no preconditions, and runs none of the host program's exit handlers.
                unsafe { libc::_exit(c_int::from(!matches!(served, Ok(Ok(()))))) }
            }
            id => Ok(Self { id, budget, result, printed }),
        }
    }

    pub fn finish<T: DeserializeOwned>(mut self) -> Result<T, Error> {
        let mut line = vec![];
        // A failure to read leaves a line that does not parse.
        let _ = BufReader::new(&self.result).read_until(b'\n', &mut line);
        let signal = self.wait();
        serde_json::from_slice(&line).map_err(|_| self.budget.stopped(self.reason(signal)))
    }

    /// The signal that ended it. That is unknown too if the host program reaps children itself.
    fn wait(&self) -> Option<c_int> {
        let mut status = 0;
        // SAFETY: it only writes the status.
        while unsafe { libc::waitpid(self.id, &mut status, 0) } == -1 {
            (io::Error::last_os_error().kind() == io::ErrorKind::Interrupted).then_some(())?;
        }
        libc::WIFSIGNALED(status).then(|| libc::WTERMSIG(status))
    }

    fn reason(&mut self, signal: Option<c_int>) -> String {
        let mut printed = vec![];
        // It ends in an error if the socket is merely empty.
        let _ = self.printed.read_to_end(&mut printed);
        let printed = String::from_utf8_lossy(&printed);
        let last_words = printed.trim().lines().last().unwrap_or("it gave no reason");
        match signal {
            _ if printed.contains(OUT_OF_MEMORY) => {
                let (base, each) = (Budget::BASE_MEMORY / MIB, Budget::MEMORY_PER_BYTE);
                format!("ran out of memory: its limit is {base} MiB, and {each} more for each MiB of input")
            }
            Some(libc::SIGXCPU | libc::SIGALRM) => {
                let (base, each) = (self.budget.base_seconds, Budget::SECONDS_PER_MIB);
                format!("ran out of time: its limit is {base} s, and {each} more for each MiB of input")
            }
            Some(libc::SIGSEGV | libc::SIGBUS) => {
                "crashed, as it does when an expression is too long or anything nests too deeply".into()
            }
            Some(signal) => format!("was ended by signal {signal}: {last_words}"),
            None => format!("ended without a result: {last_words}"),
        }
    }
}

fn serve<T: Serialize>(
    mut budget: Budget,
    work: &mut impl FnMut(Extend<'_>) -> T,
    mut writer: PipeWriter,
) -> io::Result<()> {
    let mapped = mapped_bytes();
    let mut extend = |bytes: usize| {
        budget.input_bytes += bytes as u64;
        impose(budget, mapped);
    };
    extend(0);
    let mut line = serde_json::to_vec(&work(&mut extend))?;
    line.push(b'\n');
    writer.write_all(&line)
}

/// Keeps the child from the host program's output and signal handlers, and from leaving a core dump.
fn confine(printer: &UnixStream) {
    // SAFETY: each call changes only this process, and reads only the set, which `sigfillset` has initialised.
    unsafe {
        let mut blocked = std::mem::zeroed();
        libc::sigfillset(&mut blocked);
        for signal in FATAL_SIGNALS {
            libc::signal(signal, libc::SIG_DFL);
            libc::sigdelset(&mut blocked, signal);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &blocked, std::ptr::null_mut());
        set_new_handler(out_of_memory);
        libc::dup2(printer.as_raw_fd(), libc::STDOUT_FILENO);
        libc::dup2(printer.as_raw_fd(), libc::STDERR_FILENO);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        #[cfg(target_os = "linux")]
        {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
            // A crash reporter behind a pipe takes no notice of the limit on cores.
            libc::prctl(libc::PR_SET_DUMPABLE, 0 as libc::c_ulong);
        }
    }
}

/// The address space that the child starts with, if the system says.
fn mapped_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    Some(status.split_once("VmSize:")?.1.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

#[allow(clippy::useless_conversion, reason = "`rlim_t` is not `u64` on every system")]
fn impose(budget: Budget, mapped: Option<u64>) {
    let memory = mapped.map(|mapped| (libc::RLIMIT_AS, mapped + budget.memory()));
    for (resource, amount) in memory.into_iter().chain([(libc::RLIMIT_CPU, budget.seconds())]) {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: both only use the structure.
        unsafe {
            if libc::getrlimit(resource, &mut limit) == 0 {
                limit.rlim_cur = limit.rlim_max.min(amount.try_into().unwrap_or(limit.rlim_max));
                libc::setrlimit(resource, &limit);
            }
        }
    }
    // SAFETY: it has no preconditions.
    unsafe { libc::alarm((PATIENCE * budget.seconds()) as u32) };
}
