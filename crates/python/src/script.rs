//! Runs AmberScript, for the pytest plugin.

use std::path::PathBuf;

use lanecraft::CheckOptions;
use lanecraft::script::{self, Options, Verdict};
use pyo3::prelude::*;

use crate::device::open;
use crate::error::{Fault, Unsupported, text};
use crate::signal::interruptible;

/// Returns what the script printed. A failure is a `Fault`, and a reason to skip is `Unsupported`.
#[pyfunction]
#[pyo3(signature = (path, *, device = "cpu", subgroup_size = None, check = false))]
pub fn run_script(
    py: Python<'_>,
    path: PathBuf,
    device: &str,
    subgroup_size: Option<u32>,
    check: bool,
) -> PyResult<Vec<String>> {
    let kernels = open(py, device)?;
    let options = Options { subgroup_size, timeout: None, check: check.then(CheckOptions::default) };
    let outcome = interruptible(py, || Ok(script::run(&path, kernels.device(), &options)))?;
    match outcome.verdict {
        Verdict::Passed => Ok(outcome.output),
        Verdict::Failed(diagnostics) => Err(Fault::new_err(text(&diagnostics))),
        Verdict::Skipped(reason) => Err(Unsupported::new_err(reason)),
    }
}
