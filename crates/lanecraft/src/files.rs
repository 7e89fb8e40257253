//! Reads users' files within a limit, and replaces them all at once or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Cursor, Read, Write};
use std::path::{Path, PathBuf};

use lanecraft_cache::Draft;

use crate::{Error, Result};

/// What a file holds, by its extension in any case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Spirv,
    Assembly,
    Npy,
    Npz,
    Json,
    Png,
    Jpeg,
    Other,
}

impl Format {
    pub fn of(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("spv") => Self::Spirv,
            Some("spvasm") => Self::Assembly,
            Some("npy") => Self::Npy,
            Some("npz") => Self::Npz,
            Some("json") => Self::Json,
            Some("png") => Self::Png,
            Some("jpg" | "jpeg") => Self::Jpeg,
            _ => Self::Other,
        }
    }
}

/// An archive is easily taken for one array, and its raw bytes are never what is meant.
fn refuse_archive(path: &Path) -> io::Result<()> {
    match Format::of(path) {
        Format::Npz => {
            Err(io::Error::other("a .npz file is an archive of arrays; give each array a .npy file of its own"))
        }
        _ => Ok(()),
    }
}

/// Opens a file of at most `limit` bytes. The reader's own limit is the number of bytes left in it.
pub(crate) fn open(path: &Path, limit: u64) -> Result<io::Take<Box<dyn Read>>> {
    let opened = refuse_archive(path).and_then(|()| File::open(path)).and_then(|file| {
        let metadata = file.metadata()?;
        let (size, reader): (u64, Box<dyn Read>) = if metadata.is_file() {
            (metadata.len(), Box::new(file))
        } else {
            // A pipe has no size until it has been read.
            let mut bytes = vec![];
            (file.take(limit.saturating_add(1)).read_to_end(&mut bytes)? as u64, Box::new(Cursor::new(bytes)))
        };
        if size > limit {
            return Err(io::Error::other(format!("it is larger than the limit of {limit} bytes")));
        }
        Ok(reader.take(size))
    });
    opened.map_err(|cause| Error::Read { path: path.to_owned(), cause })
}

/// All of a file of at most `limit` bytes.
pub(crate) fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = vec![];
    open(path, limit)?.read_to_end(&mut bytes).map_err(|cause| Error::Read { path: path.to_owned(), cause })?;
    Ok(bytes)
}

/// A place that was found fit to write to.
#[derive(Clone, Debug)]
pub(crate) struct Destination {
    pub path: PathBuf,
    /// The file to replace, behind any links. `None` for a pipe or a device, which is written in place.
    pub replaces: Option<PathBuf>,
}

impl Destination {
    pub fn new(path: &Path) -> Result<Self> {
        refuse_archive(path).map_err(write_error(path))?;
        let replaces = match fs::metadata(path) {
            Ok(metadata) if metadata.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            Ok(metadata) if !metadata.is_file() => Ok(None),
            Ok(metadata) if metadata.permissions().readonly() => Err(io::Error::other("it is read-only")),
            Ok(_) => path.canonicalize().map(Some),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => new_file(path).map(Some),
            Err(cause) => Err(cause),
        };
        let destination = Self { path: path.to_owned(), replaces: replaces.map_err(write_error(path))? };
        // Better to learn now than after a long run that the folder takes no files.
        destination.replaces.as_deref().map(draft_of).transpose().map_err(write_error(path))?;
        Ok(destination)
    }

    /// Writes the contents where nobody sees them until they are committed.
    pub fn stage(&self, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Staged<'_>> {
        let write = |file: &File| {
            let mut writer = BufWriter::with_capacity(1 << 16, file);
            contents(&mut writer).and_then(|()| writer.flush())
        };
        let draft = match &self.replaces {
            Some(target) => draft_of(target).and_then(|draft| write(draft.file()).map(|()| Some(draft))),
            None => File::create(&self.path).and_then(|file| write(&file)).map(|()| None),
        };
        Ok(Staged { path: &self.path, draft: draft.map_err(write_error(&self.path))? })
    }
}

/// New contents that are whole on disk, but not yet in place.
pub(crate) struct Staged<'a> {
    path: &'a Path,
    draft: Option<Draft>,
}

impl Staged<'_> {
    pub fn commit(self) -> Result<()> {
        self.draft.map_or(Ok(()), Draft::commit).map_err(write_error(self.path))
    }
}

fn write_error(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Write { path: path.to_owned(), cause }
}

fn new_file(path: &Path) -> io::Result<PathBuf> {
    let names_folder = path.as_os_str().to_string_lossy().ends_with(std::path::is_separator);
    let name = path.file_name().filter(|_| !names_folder).ok_or(io::ErrorKind::InvalidFilename)?;
    Ok(Path::new(".").join(path).parent().unwrap_or(path).canonicalize()?.join(name))
}

/// It has the permissions that the file has or would get.
fn draft_of(target: &Path) -> io::Result<Draft> {
    let draft = Draft::new(target)?;
    if let Ok(existing) = fs::metadata(target) {
        draft.file().set_permissions(existing.permissions())?;
    }
    Ok(draft)
}
