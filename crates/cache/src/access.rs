//! What the system lets this user do, and keeps others from doing.
//!
//! A checksum stops accidents, not a neighbour who plants code. The cache's own folder may be anyone's, so trust rests
//! on each entry's owner and mode, as read from the open file.

pub(crate) use system::*;

#[cfg(unix)]
mod system {
    use std::fs::{self, DirBuilder, File, Metadata, Permissions};
    use std::io;
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
    use std::path::Path;

    use rustix::fs::OFlags;
    use rustix::process::{Resource, geteuid, getrlimit};

    /// Tells apart the users who share a cache's folder.
    pub fn user() -> u32 {
        geteuid().as_raw()
    }

    /// Makes `folder` and its missing parents for this user alone, or closes it to others if it is the user's already.
    pub fn claim(folder: &Path) -> io::Result<()> {
        DirBuilder::new().mode(0o700).recursive(true).create(folder)?;
        let (opened, metadata) = open_own(folder, OFlags::DIRECTORY)?;
        if metadata.mode() & 0o077 != 0 {
            opened.set_permissions(Permissions::from_mode(metadata.mode() & 0o700))?;
        }
        Ok(())
    }

    /// Opens a file that only this user can have written. A pipe in its place does not make us wait.
    pub fn open_private(path: &Path) -> Option<(File, Metadata)> {
        open_own(path, OFlags::NONBLOCK).ok().filter(|(_, file)| file.is_file() && file.mode() & 0o022 == 0)
    }

    fn open_own(path: &Path, flags: OFlags) -> io::Result<(File, Metadata)> {
        let file =
            fs::OpenOptions::new().read(true).custom_flags((flags | OFlags::NOFOLLOW).bits() as i32).open(path)?;
        let metadata = file.metadata()?;
        if metadata.uid() == user() { Ok((file, metadata)) } else { Err(io::ErrorKind::PermissionDenied.into()) }
    }

    /// A write past `ulimit -f` does not fail: it ends the process.
    pub fn largest_file() -> u64 {
        getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX)
    }
}

/// The user's cache folder is private through the access list that it inherits.
#[cfg(not(unix))]
mod system {
    use std::fs::{self, File, Metadata};
    use std::io;
    use std::path::Path;

    pub fn user() -> u32 {
        0
    }

    pub fn claim(folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)
    }

    pub fn open_private(path: &Path) -> Option<(File, Metadata)> {
        File::open(path).and_then(|file| file.metadata().map(|metadata| (file, metadata))).ok()
    }

    pub fn largest_file() -> u64 {
        u64::MAX
    }
}
