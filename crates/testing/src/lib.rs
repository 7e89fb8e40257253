//! The one rule by which lanecraft's tests skip: a test that lacks lavapipe, libLLVM or the `shared` folder says
//! so and returns, and fails instead when `CI=true`.
//!
//! ```
//! let Some(threads) = lanecraft_testing::require("a thread count", std::thread::available_parallelism()) else {
//!     return;
//! };
//! assert!(threads.get() >= 1);
//! ```

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};

/// Passes on what a test needs, or skips with the reason why `what` is missing.
///
/// # Panics
/// When it is missing and `CI=true`.
#[must_use = "the test must return when this is None"]
#[track_caller]
pub fn require<T>(what: &str, found: Result<T, impl Display>) -> Option<T> {
    let reason = match found {
        Ok(value) => return Some(value),
        Err(reason) => reason,
    };
    assert!(std::env::var_os("CI").is_none_or(|value| value != "true"), "CI must have {what}: {reason}");
    let thread = std::thread::current();
    // The harness hides what a passing test gives to `eprintln!`, but not what it writes to the stream itself.
    let _ = writeln!(std::io::stderr(), "SKIPPED {}: needs {what}: {reason}", thread.name().unwrap_or("a test"));
    None
}

/// A path in the `shared` folder beside the checkout, which holds other people's shaders and scripts.
#[must_use = "the test must return when this is None"]
#[track_caller]
pub fn shared(relative: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(relative);
    require(&format!("../shared/{relative}"), path.canonicalize())
}
