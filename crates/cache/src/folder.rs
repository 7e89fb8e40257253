//! Keeps a folder of entries private and within its size.

use std::fs::{self, DirBuilder, Metadata};
use std::io;
use std::path::Path;

/// Makes `folder` and its missing parents, for this user alone.
pub(crate) fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Whether only this user can have written a file. A checksum stops accidents, not a neighbour who plants code.
#[cfg(unix)]
pub(crate) fn is_private(file: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    file.uid() == rustix::process::geteuid().as_raw() && file.mode() & 0o022 == 0
}

/// Elsewhere the user's cache folder is private through the access list that it inherits.
#[cfg(not(unix))]
pub(crate) fn is_private(_: &Metadata) -> bool {
    true
}

/// Removes the oldest files, leftovers of killed writers among them, until the rest take at most `limit` bytes.
pub(crate) fn shrink(folder: &Path, limit: u64) -> io::Result<()> {
    let mut files: Vec<_> = fs::read_dir(folder)?
        .filter_map(|entry| {
            let entry = entry.ok()?;
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        })
        .collect();
    let mut total: u64 = files.iter().map(|(_, size, _)| size).sum();
    files.sort_unstable();
    for (_, size, path) in files {
        if total <= limit {
            break;
        }
        // Another process may have removed it first.
        let _ = fs::remove_file(path);
        total -= size;
    }
    Ok(())
}
