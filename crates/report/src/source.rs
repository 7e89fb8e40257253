//! Source text, kept so that diagnostics can quote it.

use crate::Location;

/// A text file, or a run of lines within one, such as a shader inside a script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// The file, as the user named it.
    pub file: String,
    /// The line of the file on which `text` starts, from 1.
    pub first_line: u32,
    /// The text.
    pub text: String,
}

impl Source {
    /// A whole file. Its lines may end in LF, CRLF or CR, and from here on end in LF.
    pub fn new(file: impl Into<String>, text: impl Into<String>) -> Self {
        let mut text = text.into();
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        Self { file: file.into(), first_line: 1, text }
    }

    /// A whole file as it lies on disk: UTF-8, or what its byte-order mark says. Other bytes become U+FFFD, which
    /// does no harm in a comment.
    pub fn decode(file: impl Into<String>, bytes: &[u8]) -> Self {
        Self::new(file, encoding_rs::UTF_8.decode(bytes).0)
    }

    /// Says that the text starts on `line` of its file.
    #[must_use]
    pub fn starting_at(self, line: u32) -> Self {
        Self { first_line: line, ..self }
    }

    /// A line of the file, with its text if it lies in this source.
    pub fn locate(&self, line: u32) -> Location {
        let text = line.checked_sub(self.first_line).and_then(|index| self.text.lines().nth(index as usize));
        Location { text: text.map(str::to_owned), ..Location::new(&self.file, line) }
    }
}

/// All the sources of one shader.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sources(Vec<Source>);

impl Sources {
    /// A line of `file`, with its text if any of the sources holds it.
    pub fn locate(&self, file: &str, line: u32) -> Location {
        let mut candidates = self.0.iter().filter(|source| source.file == file).map(|source| source.locate(line));
        candidates.find(|location| location.text.is_some()).unwrap_or_else(|| Location::new(file, line))
    }
}

impl FromIterator<Source> for Sources {
    fn from_iter<I: IntoIterator<Item = Source>>(sources: I) -> Self {
        Self(sources.into_iter().collect())
    }
}
