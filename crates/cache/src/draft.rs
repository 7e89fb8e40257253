//! Files that appear all at once or not at all.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};

/// Starts the name of a draft, for as long as it has one.
pub(crate) const PREFIX: &str = ".lanecraft-";

/// The next contents of a file, which nobody sees until they are committed.
///
/// On Linux it has no name while it is written, so even a killed process leaves nothing behind. Where the file system
/// cannot do that, it is a hidden file that is removed on drop.
#[derive(Debug)]
pub struct Draft {
    file: File,
    name: Option<TempPath>,
    target: PathBuf,
}

impl Draft {
    /// A draft of `target`, with the permissions that any new file gets.
    pub fn new(target: &Path) -> io::Result<Self> {
        Self::with_mode(target, 0o666)
    }

    /// A draft of `target` that only this user can read.
    pub fn private(target: &Path) -> io::Result<Self> {
        Self::with_mode(target, 0o600)
    }

    fn with_mode(target: &Path, mode: u32) -> io::Result<Self> {
        let (target, mut options) = (std::path::absolute(target)?, File::options());
        options.write(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
        if let Some(file) = unnamed::open(folder_of(&target), options.clone()) {
            return Ok(Self { file, name: None, target });
        }
        let named = hidden().make_in(folder_of(&target), |path| options.create_new(true).open(path))?;
        let (file, name) = named.into_parts();
        Ok(Self { file, name: Some(name), target })
    }

    /// Where to write.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Puts it in place of whatever has its target's name. Nothing is synced to the disk.
    pub fn commit(self) -> io::Result<()> {
        let link = |path: &Path| unnamed::link(&self.file, path);
        let name = match self.name {
            Some(name) => name,
            None => match link(&self.target) {
                // Only renaming can replace a file.
                Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {
                    hidden().make_in(folder_of(&self.target), link)?.into_temp_path()
                }
                linked => return linked,
            },
        };
        Ok(name.persist(&self.target)?)
    }
}

/// Renaming is atomic only within one file system, so a draft lies beside its target.
fn folder_of(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}

fn hidden() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(PREFIX);
    builder
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::OpenOptionsExt;

    use rustix::fs::{AtFlags, CWD, OFlags, linkat};

    use super::*;

    /// Without privileges, such a file can be given a name only through `/proc`.
    fn handle(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }

    pub fn open(folder: &Path, mut options: OpenOptions) -> Option<File> {
        options.custom_flags(OFlags::TMPFILE.bits() as i32).open(folder).ok().filter(|file| handle(file).exists())
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(linkat(CWD, handle(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::*;

    pub fn open(_: &Path, _: OpenOptions) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
