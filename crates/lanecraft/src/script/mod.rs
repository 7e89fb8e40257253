//! Runs AmberScript tests on any device.
//!
//! ```no_run
//! use lanecraft::Device;
//! use lanecraft::script::{self, Options, Verdict};
//!
//! let outcome = script::run("tests/scan.amber".as_ref(), &Device::cpu(), &Options::default());
//! assert_eq!(outcome.verdict, Verdict::Passed);
//! ```

mod contents;
mod expect;
mod file;
mod image;
mod junit;
mod layout;
mod pipeline;
mod requirements;
mod session;
mod shader;
mod suite;
mod texel;

use std::path::Path;
use std::time::{Duration, Instant};

use lanecraft_report::Diagnostic;

pub use file::is_script;
pub use junit::JunitFile;
pub use suite::{Case, Shard, ShardError, Tally, find, run_all, runner};

use crate::{CheckOptions, Device, Finding, Progress};
use file::Stop;

/// How long one `RUN` may take, if neither the caller nor the script says.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// How to run a script.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The subgroup size of pipelines that have no `REQUIRED_SIZE`; the device's own if `None`.
    pub subgroup_size: Option<u32>,
    /// How long one `RUN` may take. It overrides the script's `fence_timeout_ms`.
    pub timeout: Option<Duration>,
    /// Has each `RUN` done by the checker, with no timeout but the one above. A finding of severity error fails the script.
    pub check: Option<CheckOptions>,
}

/// What came of a script.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// Whether it passed.
    pub verdict: Verdict,
    /// What its shaders printed, and the time of each `RUN TIMED_EXECUTION`, in order.
    pub output: Vec<String>,
    /// What the checker found, if it was asked to.
    pub findings: Vec<Finding>,
    /// How long it took, compiling included.
    pub elapsed: Duration,
}

impl Outcome {
    /// The outcome of a script that could not be run to a verdict.
    pub fn failed(diagnostics: Vec<Diagnostic>) -> Self {
        Self { verdict: Verdict::Failed(diagnostics), output: vec![], findings: vec![], elapsed: Duration::ZERO }
    }
}

/// Whether a script passed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every command ran and every `EXPECT` held.
    Passed,
    /// An `EXPECT` did not hold, a shader went wrong, or the script is faulty.
    Failed(Vec<Diagnostic>),
    /// It needs something that the device or lanecraft lacks, which is named.
    Skipped(String),
}

/// Runs the script at `path`. Accesses out of bounds follow Vulkan's rule on every device.
pub fn run(path: &Path, device: &Device, options: &Options) -> Outcome {
    run_with_progress(path, device, options, &|_| ())
}

/// As [`run`], telling `progress` how far the check of each `RUN` has come.
pub fn run_with_progress(
    path: &Path,
    device: &Device,
    options: &Options,
    progress: &(dyn Fn(Progress) + Sync),
) -> Outcome {
    let (start, mut outcome) = (Instant::now(), Outcome::failed(Vec::new()));
    let verdict = match session::run(path, device, options, progress, &mut outcome) {
        Ok(()) => Verdict::Passed,
        Err(Stop::Failed(diagnostics)) => Verdict::Failed(diagnostics),
        Err(Stop::Skipped(reason)) => Verdict::Skipped(reason),
    };
    Outcome { verdict, elapsed: start.elapsed(), ..outcome }
}
