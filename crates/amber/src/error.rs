//! Why a text is not a script, or a script has no text.

/// A fault in a script's text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct Error {
    /// The line, from 1.
    pub line: u32,
    /// What is wrong there.
    pub kind: ErrorKind,
}

/// What is wrong with a script's text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ErrorKind {
    #[error("a script starts with the line `#!amber`")]
    Header,
    /// `found` is `None` at the end of a line.
    #[error("expected {expected}, found {}", quoted(.found.as_deref()))]
    Expected { expected: String, found: Option<String> },
    #[error("no {what} named `{name}` is declared before this line")]
    Undeclared { what: &'static str, name: String },
    #[error("there is already a {what} named `{name}`")]
    Duplicate { what: &'static str, name: String },
    #[error("this {0} has no END")]
    Unclosed(&'static str),
    #[error("{option} needs one value for each of the {buffers} buffers, but has {values}")]
    ValuesPerBuffer { option: &'static str, buffers: usize, values: usize },
    /// The statement breaks the rule that is given.
    #[error("{0}")]
    Rule(&'static str),
    /// A sound script, for all that is known, which needs what is named.
    #[error("the script needs {0}")]
    Unsupported(&'static str),
}

fn quoted(word: Option<&str>) -> String {
    word.map_or("the end of the line".to_owned(), |word| format!("`{word}`"))
}

impl ErrorKind {
    /// The word at fault, if there is one.
    pub fn word(&self) -> Option<&str> {
        match self {
            Self::Expected { found, .. } => found.as_deref(),
            Self::Undeclared { name, .. } | Self::Duplicate { name, .. } => Some(name),
            _ => None,
        }
    }

    pub(crate) fn at(self, line: u32) -> Error {
        Error { line, kind: self }
    }
}

/// Text that would be read back as something else. AmberScript has no way to escape it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unprintable {
    /// A name that is not one word, or a structure's that is also a built-in type's.
    #[error("{0:?} cannot be a name in AmberScript")]
    Name(String),
    /// The named shader or virtual file holds the word that would end it.
    #[error("the text of `{0}` holds the word END")]
    Text(String),
}
