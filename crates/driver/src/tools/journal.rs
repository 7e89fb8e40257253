//! What the driver tells whoever started the program.
//!
//! Events go through a file, and at once: a program may be many processes, hide its standard error, or be killed.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::OnceLock;

use lanecraft_report::{Diagnostic, Severity, Style};
use serde::{Deserialize, Serialize};

use crate::Settings;
use crate::error::tell;

/// One line of the journal, in JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Event {
    /// The program made a `VkDevice`.
    Opened,
    /// A dispatch ran under the checker.
    Checked,
    /// The checker found something.
    Found {
        /// The same for the same finding in any process.
        key: String,
        /// Whether it is a fault, and not only worth knowing.
        is_error: bool,
        /// For a terminal, in colour.
        text: String,
    },
    /// A dispatch was saved in this file.
    Captured(PathBuf),
    /// A dispatch could not be saved, for this reason.
    NotCaptured(String),
}

impl Event {
    pub(crate) fn found(key: String, diagnostic: &Diagnostic, settings: &Settings) -> Self {
        let style = if settings.journal.is_some() { Style::Colored } else { Style::Plain };
        Self::Found { key, is_error: diagnostic.severity == Severity::Error, text: diagnostic.render(style) }
    }

    pub(crate) fn report(&self, settings: &Settings) {
        static JOURNAL: OnceLock<Option<File>> = OnceLock::new();
        let journal = JOURNAL.get_or_init(|| File::options().append(true).open(settings.journal.as_ref()?).ok());
        // One write to a file in append mode keeps the lines of several processes apart.
        let write = |mut file: &File| file.write_all((serde_json::to_string(self)? + "\n").as_bytes());
        match self {
            _ if journal.as_ref().is_some_and(|file| write(file).is_ok()) => {}
            Self::Found { text, .. } | Self::NotCaptured(text) => tell(text),
            Self::Captured(path) => tell(format!("saved {}", path.display())),
            Self::Opened | Self::Checked => {}
        }
    }
}
