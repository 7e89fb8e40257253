//! Stays with the program while it runs, so that signals reach it as if we were not between.

use std::io;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use super::journal::Journal;

const LOOK_EVERY: Duration = Duration::from_millis(200);

/// Runs the program, and shows the driver's events as they come.
pub fn supervise(command: &mut Command, journal: &mut Journal) -> io::Result<ExitStatus> {
    // A handler of ours would stop the program from inheriting what `nohup` or a shell's `&` has set.
    let ignored = ignored_signals().unwrap_or(0);
    let caught = [SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2].into_iter();
    let caught = caught.filter(|signal| ignored >> (signal - 1) & 1 == 0).chain([SIGCHLD]);
    let mut signals = SignalsInfo::<WithRawSiginfo>::new(caught)?;
    let (sender, received) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        signals.forever().try_for_each(|signal| {
            // A terminal's keys reach the program as well. A positive code says that no process sent the signal.
            let from_keys = [SIGINT, SIGQUIT].contains(&signal.si_signo) && signal.si_code > 0;
            sender.send(Signal::from_named_raw(signal.si_signo).filter(|&it| it != Signal::CHILD && !from_keys))
        })
    });
    let mut child = command.spawn()?;
    loop {
        if let Ok(Some(signal)) = received.recv_timeout(LOOK_EVERY) {
            kill_process(Pid::from_child(&child), signal)?;
        }
        let status = child.try_wait()?;
        journal.catch_up()?;
        if let Some(status) = status {
            return Ok(status);
        }
    }
}

/// One bit for each, from signal 1 on.
fn ignored_signals() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    u64::from_str_radix(status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?.trim(), 16).ok()
}
