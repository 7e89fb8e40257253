//! Finds the files that `#include` names, and remembers what was asked and found.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use lanecraft_cache::Key;
use lanecraft_report::{Source, Sources};
use serde::{Deserialize, Serialize};

use crate::Options;
use crate::compile::MAX_GLSL_BYTES;
use crate::prelude::{line_directive, quotable};

/// Files that include each other without a guard would otherwise never end.
const MAX_DEPTH: usize = 100;
const MAX_INCLUDES: usize = 10_000;
/// Counting a file as often as it is included, even if a guard then skips it.
const MAX_REPEATED_BYTES: usize = 4 * MAX_GLSL_BYTES;

/// One `#include`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Request {
    /// The path between the quotes or brackets.
    pub header: String,
    /// The [`Header::name`] of the including file; empty for the shader itself.
    pub includer: String,
    /// Whether it is in quotes, so that the including file's folder comes first.
    pub quoted: bool,
    /// 1 in the shader itself.
    pub depth: usize,
}

/// An included file, ready for glslang.
pub(crate) struct Header {
    pub name: String,
    pub text: String,
}

/// Every request of a compile, each with a hash of its answer.
pub(crate) type Trace = Vec<(Request, [u8; 32])>;

#[derive(Clone)]
pub(crate) struct Includer<'a> {
    shader: &'a Source,
    options: &'a Options,
    /// By path, on disk or among the virtual files.
    found: Vec<(PathBuf, Source)>,
    repeated_bytes: usize,
    pub trace: Trace,
}

impl<'a> Includer<'a> {
    pub fn new(shader: &'a Source, options: &'a Options) -> Self {
        Self { shader, options, found: vec![], repeated_bytes: 0, trace: vec![] }
    }

    /// The file, or a sentence that says why there is none.
    pub fn include(&mut self, request: Request) -> Result<Header, String> {
        if request.depth > MAX_DEPTH || self.trace.len() >= MAX_INCLUDES {
            let limits = format!("includes nest over {MAX_DEPTH} deep or number over {MAX_INCLUDES}");
            return Err(format!("{limits}: does {} lack an include guard?", request.header));
        }
        let (path, source) = self.find(&request)?;
        if source.text.contains('\0') {
            return Err(format!("{} is not GLSL: it holds a NUL byte", source.file));
        }
        let is_new = self.found.iter().all(|(known, _)| *known != path);
        self.repeated_bytes += source.text.len();
        if is_new && self.distinct_bytes() + source.text.len() > MAX_GLSL_BYTES {
            return Err(format!("the included files are over the limit of {MAX_GLSL_BYTES} bytes"));
        } else if self.repeated_bytes > MAX_REPEATED_BYTES {
            return Err(format!("the included text, with repeats, is over the limit of {MAX_REPEATED_BYTES} bytes"));
        }
        let header =
            Header { name: name_of(&path), text: line_directive(&source.file, source.first_line) + &source.text };
        self.trace.push((request, *Key::new("include", &[header.name.as_bytes(), header.text.as_bytes()]).as_bytes()));
        self.found.extend(is_new.then_some((path, source)));
        Ok(header)
    }

    /// The size of the files that have been included.
    pub fn distinct_bytes(&self) -> usize {
        self.found.iter().map(|(_, source)| source.text.len()).sum()
    }

    /// The shader and all that it has included, under the names that glslang knows.
    pub fn sources(&self) -> Sources {
        let all = [self.shader].into_iter().chain(self.found.iter().map(|(_, source)| source));
        all.map(|source| Source { file: quotable(&source.file), ..source.clone() }).collect()
    }

    fn find(&self, request: &Request) -> Result<(PathBuf, Source), String> {
        let candidates = self.candidates(request);
        for wanted in candidates.iter().map(|path| tidy(path)).chain([tidy(request.header.as_ref())]) {
            if let Some((_, source)) = self.options.virtual_files.iter().find(|(path, _)| tidy(path.as_ref()) == wanted)
            {
                return Ok((wanted, source.clone()));
            }
        }
        for path in &candidates {
            match read(path) {
                Ok(bytes) => return Ok((path.clone(), Source::decode(path.to_string_lossy(), &bytes))),
                Err(error) if error.kind() == io::ErrorKind::NotFound || path.is_dir() => {}
                Err(error) => return Err(format!("cannot read {}: {error}", path.display())),
            }
        }
        Err(format!("cannot find {}: name its folder with -I", request.header))
    }

    fn candidates(&self, request: &Request) -> Vec<PathBuf> {
        let includer = self.found.iter().map(|(path, _)| path.as_path()).find(|path| name_of(path) == request.includer);
        let nearby = includer.into_iter().chain([self.shader.file.as_ref()]).filter_map(Path::parent);
        let folders = nearby.filter(|_| request.quoted).chain(self.options.include_dirs.iter().map(PathBuf::as_path));
        // Shaders written on Windows separate folders by backslashes.
        let header = request.header.replace('\\', "/");
        folders.map(|folder| folder.join(&header)).collect()
    }
}

/// A device or a pipe may never end, and cannot be read a second time.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = vec![];
    if File::open(path)?.take(MAX_GLSL_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_GLSL_BYTES {
        return Err(io::Error::other(format!("it is over the limit of {MAX_GLSL_BYTES} bytes")));
    }
    Ok(bytes)
}

fn name_of(path: &Path) -> String {
    quotable(&path.to_string_lossy())
}

/// Resolves `.` and `..` by spelling alone, which is right where there are no links: among virtual files.
fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidied.file_name().is_some() => drop(tidied.pop()),
            other => tidied.push(other),
        }
    }
    tidied
}
