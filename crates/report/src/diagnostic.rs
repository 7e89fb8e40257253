//! One thing to tell the user, and the lines that it concerns.

use serde::Serialize;
use serde_json::{Map, Value};

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Worth knowing.
    Note,
    /// Probably a mistake, but the work goes on.
    Warning,
    /// The work failed, or its result cannot be trusted.
    Error,
}

/// An error, a fault, a finding or a note.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    /// The class of a fault or a finding, such as `out-of-bounds`.
    pub kind: Option<&'static str>,
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// The lines concerned, the cause first.
    pub locations: Vec<Location>,
    /// What to do about it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub help: Vec<String>,
    /// Further facts, such as a count. Each is a field of the JSON object and a line of the text.
    #[serde(flatten)]
    pub details: Map<String, Value>,
}

impl Diagnostic {
    /// A diagnostic with only a message.
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self { kind: None, severity, message: message.into(), locations: vec![], help: vec![], details: Map::new() }
    }

    /// An error with only a message.
    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message)
    }

    /// A note with only a message.
    pub fn note(message: impl Into<String>) -> Self {
        Self::new(Severity::Note, message)
    }

    /// Sets the kind.
    #[must_use]
    pub fn with_kind(self, kind: &'static str) -> Self {
        Self { kind: Some(kind), ..self }
    }

    /// Adds locations; an `Option` will do.
    #[must_use]
    pub fn at(mut self, locations: impl IntoIterator<Item = Location>) -> Self {
        self.locations.extend(locations);
        self
    }

    /// Adds a line of advice.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    /// Adds a further fact.
    #[must_use]
    pub fn with_detail(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.details.insert(name.to_owned(), value.into());
        self
    }
}

/// A line of a source file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Location {
    /// The file, as the user named it.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The line's text, if it is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The part that this line plays, shown beside the underline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The word to underline. Unless it occurs exactly once, the whole line is underlined.
    #[serde(skip)]
    pub focus: Option<String>,
}

impl Location {
    /// A line whose text is not known.
    pub fn new(file: impl Into<String>, line: u32) -> Self {
        Self { file: file.into(), line, text: None, label: None, focus: None }
    }

    /// Sets the label.
    #[must_use]
    pub fn labelled(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// Sets the word to underline.
    #[must_use]
    pub fn focused(self, word: impl Into<String>) -> Self {
        Self { focus: Some(word.into()), ..self }
    }
}
