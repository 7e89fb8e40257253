//! Shows what the driver reports from within the program's processes.

use std::collections::HashSet;
use std::io::{self, Read};
use std::path::Path;

use lanecraft::{Error, Result};
use lanecraft_driver::{Event, Settings};
use tempfile::NamedTempFile;

use crate::terminal::{self, plural};

pub struct Journal {
    file: NamedTempFile,
    /// The start of a line that is still being written.
    unread: Vec<u8>,
    findings: HashSet<String>,
    pub errors: usize,
    opened: bool,
    checked: usize,
    captured: usize,
}

impl Journal {
    pub fn new() -> Result<Self> {
        let file = NamedTempFile::with_prefix("lanecraft-")
            .map_err(|cause| Error::Write { path: std::env::temp_dir(), cause })?;
        Ok(Self {
            file,
            unread: Vec::new(),
            findings: HashSet::new(),
            errors: 0,
            opened: false,
            checked: 0,
            captured: 0,
        })
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn catch_up(&mut self) -> io::Result<()> {
        self.file.read_to_end(&mut self.unread)?;
        let whole = self.unread.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        let lines: Vec<_> = self.unread.drain(..whole).collect();
        lines.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice).for_each(|event| self.take(event));
        Ok(())
    }

    fn take(&mut self, event: Event) {
        match event {
            Event::Opened => self.opened = true,
            Event::Checked => self.checked += 1,
            Event::Found { key, is_error, text } => {
                if self.findings.insert(key) {
                    self.errors += usize::from(is_error);
                    terminal::rendered(&format!("{text}\n"));
                }
            }
            Event::Captured(_) => self.captured += 1,
            Event::NotCaptured(reason) => terminal::status(&format!("lanecraft: {reason}")),
        }
    }

    /// Sums up, and returns whether a check that was asked for has passed.
    pub fn conclude(&self, settings: &Settings) -> bool {
        if !self.opened {
            terminal::status(
                "lanecraft: the program never used the device; if it skips CPU devices, try --device-type discrete",
            );
        }
        if let Some(folder) = &settings.capture {
            terminal::status(&format!(
                "lanecraft: saved {} in {}",
                plural(self.captured, "dispatch"),
                folder.display()
            ));
        }
        if settings.check {
            let found = terminal::tally(self.errors, self.findings.len() - self.errors);
            let found = if self.checked == 0 && self.errors == 0 { "that counts as a failure".into() } else { found };
            terminal::status(&format!("lanecraft: checked {}: {found}", plural(self.checked, "dispatch")));
        }
        !settings.check || (self.checked > 0 && self.errors == 0)
    }
}
