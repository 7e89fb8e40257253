//! Turns findings into diagnostics that quote the shader.

use lanecraft_ir::SourceLine;
use lanecraft_report::{Diagnostic, Location, Severity};

use crate::{Finding, FindingKind, Site};

/// What starts the comment by which a line accepts findings, as in `// lanecraft: allow(data-race)`.
const ALLOW_MARK: &str = "lanecraft: allow";

/// A shader's text.
pub trait Quoter {
    /// A line, with its text if that is known.
    fn locate(&self, line: &SourceLine) -> Location;
    /// The SPIR-V instruction at this offset, in words.
    fn instruction(&self, word: u32) -> String;
}

impl Site {
    /// Adds its line to a diagnostic, or its instruction if it has no line.
    #[must_use]
    pub fn add_to(&self, mut diagnostic: Diagnostic, shader: &dyn Quoter) -> Diagnostic {
        match (self.line.as_ref().map(|line| shader.locate(line)), diagnostic.locations.last_mut()) {
            (Some(next), Some(Location { file, line, label: Some(label), .. }))
                if (&*file, *line) == (&next.file, next.line) =>
            {
                *label = format!("{label}; {}", self.label);
            }
            (Some(location), _) => diagnostic.locations.push(location.labelled(&self.label)),
            (None, _) => {
                let earlier = diagnostic.details.get("instructions").and_then(|text| text.as_str());
                let earlier = earlier.map_or(String::new(), |text| format!("{text}\n"));
                let text = format!("{earlier}word {}, `{}`: {}", self.word, shader.instruction(self.word), self.label);
                diagnostic = diagnostic.with_detail("instructions", text);
            }
        }
        diagnostic
    }
}

impl Finding {
    /// Its severity, message, lines, count and advice.
    pub fn quote(&self, shader: &dyn Quoter) -> Diagnostic {
        let severity = if self.is_error { Severity::Error } else { Severity::Note };
        let mut diagnostic = Diagnostic::new(severity, &self.message).with_kind(self.kind.name());
        diagnostic.help.extend(self.help.iter().map(ToString::to_string));
        self.sites.iter().fold(diagnostic, |it, site| site.add_to(it, shader)).with_detail("count", self.count)
    }
}

impl FindingKind {
    /// Whether this kind is `allowed`, or a comment on one of the finding's lines accepts it.
    pub fn is_accepted(self, finding: &Diagnostic, allowed: &[Self]) -> bool {
        let comments = finding.locations.iter().filter_map(|location| location.text.as_ref()?.split_once(ALLOW_MARK));
        let mut words = comments.flat_map(|(_, kinds)| {
            kinds.split(')').next().unwrap_or(kinds).split(|c: char| !c.is_alphabetic() && c != '-')
        });
        allowed.contains(&self) || words.any(|word| word == self.name())
    }
}
