//! Keeps a folder of entries within its size.

use std::path::Path;
use std::{fs, io};

use crate::draft;

/// Every write lists its folder, so a small entry counts as this share of the limit.
const MAX_FILES: u64 = 2048;

/// Removes the oldest entries until one of `size` bytes fits within `limit`.
pub(crate) fn make_room(folder: &Path, size: u64, limit: u64) -> io::Result<()> {
    let counted = |size: u64| size.max(limit / MAX_FILES);
    let mut files: Vec<_> = fs::read_dir(folder)?
        .filter_map(|entry| {
            let entry = entry.ok().filter(|entry| entry.file_name().to_str().is_some_and(is_ours))?;
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, counted(metadata.len()), entry.path()))
        })
        .collect();
    let mut total = files.iter().fold(counted(size), |total, (_, size, _)| total.saturating_add(*size));
    files.sort_unstable();
    for (_, size, path) in files {
        if total <= limit {
            break;
        }
        // Another process may have removed it first.
        let _ = fs::remove_file(path);
        total = total.saturating_sub(size);
    }
    Ok(())
}

/// An entry, or the leftover of a killed writer. Whoever can rename the folder could point us at any other.
fn is_ours(name: &str) -> bool {
    blake3::Hash::from_hex(name).is_ok() || name.starts_with(draft::PREFIX)
}
