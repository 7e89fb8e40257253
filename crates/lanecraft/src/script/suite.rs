//! Finds scripts, shares them out among machines, and runs them on all cores.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::{fmt, thread};

use lanecraft_report::Diagnostic;
use walkdir::WalkDir;

use super::file::has_extension;
use super::{Options, Outcome, Verdict};
use crate::{Device, DeviceName, Error, Result};

/// Compilers recurse over a shader's nesting, and are used to a main thread's stack.
const STACK_BYTES: usize = 16 << 20;

/// The files among `paths`, and the `.amber` files within the folders among them: each once, in sorted order.
pub fn find(paths: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>> {
    let mut scripts = BTreeSet::new();
    for root in paths.iter().map(AsRef::as_ref) {
        let mut found = Vec::new();
        for entry in WalkDir::new(root) {
            let entry = entry.map_err(|error| Error::Read {
                path: error.path().unwrap_or(root).to_owned(),
                cause: error.into_io_error().unwrap_or_else(|| std::io::ErrorKind::Other.into()),
            })?;
            if (has_extension(entry.path()) || entry.depth() == 0) && !entry.path().is_dir() {
                found.push(entry.into_path());
            }
        }
        if found.is_empty() {
            return Err(Error::Read { path: root.to_owned(), cause: std::io::Error::other("it holds no .amber file") });
        }
        scripts.extend(found);
    }
    Ok(scripts.into_iter().collect())
}

/// One script, and how to run it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    /// The script's file.
    pub path: PathBuf,
    /// How to run it.
    pub options: Options,
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        self.options.subgroup_size.map_or(Ok(()), |size| write!(f, " (subgroup size {size})"))
    }
}

/// The Kth of N shares of a list, written `K/N` with K from 1. Together the N shares hold each item once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: usize,
    count: usize,
}

/// Text that is not a [`Shard`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a shard: write K/N with K from 1 to N, such as 2/4")]
pub struct ShardError(String);

impl FromStr for Shard {
    type Err = ShardError;

    fn from_str(text: &str) -> Result<Self, ShardError> {
        let parse =
            |(number, count): (&str, &str)| Some(Self { number: number.parse().ok()?, count: count.parse().ok()? });
        let shard = text.split_once('/').and_then(parse).filter(|shard| (1..=shard.count).contains(&shard.number));
        shard.ok_or_else(|| ShardError(text.to_owned()))
    }
}

impl Shard {
    /// Its share: every Nth item, since neighbours tend to take equally long.
    pub fn of<T>(self, items: Vec<T>) -> Vec<T> {
        items.into_iter().skip(self.number - 1).step_by(self.count).collect()
    }
}

/// How many scripts came to each verdict. It displays as `N passed, N failed, N skipped`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

impl Tally {
    /// Counts `outcomes`.
    pub fn of(outcomes: &[Outcome]) -> Self {
        let mut tally = Self::default();
        for outcome in outcomes {
            match outcome.verdict {
                Verdict::Passed => tally.passed += 1,
                Verdict::Failed(_) => tally.failed += 1,
                Verdict::Skipped(_) => tally.skipped += 1,
            }
        }
        tally
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped)
    }
}

/// Runs cases side by side, and returns their outcomes in their order.
///
/// Each thread calls `new_runner` once, as in `|| runner(device)`. `finished` hears of each case as it ends.
pub fn run_all<Runner: FnMut(&Case) -> Outcome>(
    cases: &[Case],
    new_runner: impl Fn() -> Runner + Sync,
    mut finished: impl FnMut(&Case, &Outcome),
) -> Vec<Outcome> {
    let next = AtomicUsize::new(0);
    let work = |report: &mut dyn FnMut((usize, Outcome))| {
        let mut run = new_runner();
        let claim = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < cases.len());
        std::iter::from_fn(claim).for_each(|index| report((index, run(&cases[index]))));
    };
    let mut outcomes = Vec::with_capacity(cases.len());
    let mut record = |(index, outcome): (usize, Outcome)| {
        finished(&cases[index], &outcome);
        outcomes.push((index, outcome));
    };
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for sender in std::iter::repeat_n(sender, lanecraft_cpu::threads().min(cases.len())) {
            let worker = move || work(&mut |ended| drop(sender.send(ended)));
            // If the system refuses a thread, the others take its share.
            let _ = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker);
        }
        receiver.into_iter().for_each(&mut record);
    });
    // Cases are left only if it refused them all.
    work(&mut record);
    outcomes.sort_by_key(|&(index, _)| index);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

/// Runs one case after another on a device of its own, which it opens again whenever a script has broken it.
pub fn runner(name: DeviceName) -> impl FnMut(&Case) -> Outcome {
    let mut kept = None;
    move |case| {
        let device = match kept.take().filter(Device::is_usable).map_or_else(|| Device::open(name), Ok) {
            Ok(device) => device,
            Err(error) => return Outcome::failed(error.diagnostics()),
        };
        let Ok(outcome) = catch_unwind(AssertUnwindSafe(|| super::run(&case.path, &device, &case.options))) else {
            return Outcome::failed(vec![Diagnostic::error("lanecraft panicked, which is a bug in lanecraft")]);
        };
        kept = Some(device);
        outcome
    }
}
