//! Tells Linux's `perf` which shader lies where.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::sync::LazyLock;

/// `perf record` sets the first for the command that it starts.
const SWITCHES: [&str; 2] = ["PERF_BUILDID_DIR", "LANECRAFT_PERF_MAP"];

pub(super) fn announce(code: Range<u64>, name: &str) {
    // The place is perf's choice. Anyone can make a file there, so one that exists is not ours to write.
    static MAP: LazyLock<Option<File>> = LazyLock::new(|| {
        SWITCHES.iter().find_map(std::env::var_os)?;
        File::options().append(true).create_new(true).open(format!("/tmp/perf-{}.map", std::process::id())).ok()
    });
    if let Some(mut map) = MAP.as_ref() {
        let line = format!("{:x} {:x} shader {}\n", code.start, code.end - code.start, name.escape_debug());
        let _ = map.write_all(line.as_bytes());
    }
}
