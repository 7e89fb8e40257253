//! A script's file, the files beside it, and the reasons to stop running it.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use lanecraft_amber::ErrorKind;
use lanecraft_cpu::MAX_BUFFER_BYTES;
use lanecraft_report::{Diagnostic, Source};

use crate::{Error, files};

/// Why a script cannot go on.
#[derive(Debug)]
pub(super) enum Stop {
    Failed(Vec<Diagnostic>),
    Skipped(String),
}

impl From<Diagnostic> for Stop {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Failed(vec![diagnostic])
    }
}

/// A script's text, and the path that its file names are relative to.
pub(super) struct ScriptFile {
    pub source: Source,
    folder: PathBuf,
}

impl ScriptFile {
    pub fn open(path: &Path) -> Result<Self, Stop> {
        let bytes = read(path).map_err(|error| Stop::Failed(error.diagnostics()))?;
        let source = Source::decode(path.to_string_lossy(), &bytes);
        Ok(Self { source, folder: path.parent().unwrap_or(path).to_owned() })
    }

    /// A failure that quotes `line`.
    pub fn error(&self, line: u32, message: impl Display) -> Stop {
        Diagnostic::error(message.to_string()).at([self.source.locate(line)]).into()
    }

    /// Skips for what the device lacks, and otherwise fails with `line` after any lines of the shader.
    pub fn stop(&self, line: u32, error: &Error) -> Stop {
        if error.is_unsupported() {
            return Stop::Skipped(error.to_string());
        }
        let mut diagnostics = error.diagnostics();
        if let Some(last) = diagnostics.last_mut().filter(|last| last.locations.is_empty() || error.fault().is_some()) {
            last.locations.push(self.source.locate(line));
        }
        Stop::Failed(diagnostics)
    }

    /// The name and the bytes of a file that `line` names.
    pub fn neighbour(&self, line: u32, name: &str) -> Result<(String, Vec<u8>), Stop> {
        // Scripts written on Windows separate folders by backslashes.
        let path = self.folder.join(name.replace('\\', "/"));
        let bytes = read(&path).map_err(|error| self.stop(line, &error))?;
        Ok((path.to_string_lossy().into_owned(), bytes))
    }
}

/// Whether a file is AmberScript, by its extension or by its first line. A pipe is not read, since that would empty it.
pub fn is_script(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = path.is_file() && File::open(path).and_then(|file| file.take(64).read_to_end(&mut start)).is_ok();
    has_extension(path) || read && Source::decode("", &start).text.trim_start().starts_with("#!amber")
}

pub(super) fn has_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("amber"))
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    files::read(path, MAX_BUFFER_BYTES as u64)
}

/// Applies one of AmberScript's parsers to `source`.
pub(super) fn parse<T>(source: &Source, parser: fn(&str) -> Result<T, lanecraft_amber::Error>) -> Result<T, Stop> {
    parser(&source.text).map_err(|error| {
        if matches!(error.kind, ErrorKind::Unsupported(_)) {
            return Stop::Skipped(error.to_string());
        }
        let mut location = source.locate(source.first_line + error.line - 1);
        location.focus = error.kind.word().map(str::to_owned);
        Diagnostic::error(error.to_string()).at([location]).into()
    })
}
