//! Draws diagnostics for a terminal.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};

use crate::{Diagnostic, Location, Severity, one_line, printable};

/// Whether text may hold colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// No escape sequences.
    Plain,
    /// ANSI colours.
    Colored,
}

impl Diagnostic {
    /// The message, each source line with an underline, and the advice. It ends without a newline.
    pub fn render(&self, style: Style) -> String {
        let level = match self.severity {
            Severity::Note => Level::NOTE,
            Severity::Warning => Level::WARNING,
            Severity::Error => Level::ERROR,
        };
        let mut title = level.primary_title(printable(&self.message));
        if let Some(kind) = self.kind {
            title = title.id(kind);
        }
        let details = self.details.iter().map(|(name, value)| {
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            Level::NOTE.with_name(printable(name)).message(printable(&value))
        });
        let group = title
            .elements(self.locations.iter().enumerate().map(|(index, location)| quote(location, index == 0)))
            .elements(details)
            .elements(self.help.iter().map(|help| Level::HELP.message(printable(help))));
        match style {
            Style::Plain => Renderer::plain(),
            Style::Colored => Renderer::styled(),
        }
        .render(&[group])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(Style::Plain))
    }
}

fn quote(location: &Location, is_cause: bool) -> Element<'static> {
    let (file, line) = (one_line(&location.file), location.line as usize);
    let Some(text) = location.text.as_deref().map(printable) else {
        return Origin::path(file).line(line).into();
    };
    let kind = if is_cause { AnnotationKind::Primary } else { AnnotationKind::Context };
    let span = location.focus.as_deref().and_then(|word| only_occurrence(&text, word)).unwrap_or_else(|| code(&text));
    let annotation = kind.span(span).label(location.label.as_deref().map(one_line));
    Snippet::source(text).path(file).line_start(line).annotation(annotation).into()
}

/// The line without its margins and its closing comment.
fn code(line: &str) -> Range<usize> {
    let line = line.split_once("//").map(|(code, _)| code).filter(|code| !code.trim().is_empty()).unwrap_or(line);
    let end = line.trim_end().len();
    end - line.trim().len()..end
}

fn only_occurrence(line: &str, word: &str) -> Option<Range<usize>> {
    let in_word = |character: char| character.is_alphanumeric() || character == '_';
    let joins = |span: &Range<usize>| {
        word.starts_with(in_word) && line[..span.start].ends_with(in_word)
            || word.ends_with(in_word) && line[span.end..].starts_with(in_word)
    };
    let mut spans = line.match_indices(word).map(|(start, _)| start..start + word.len()).filter(|span| !joins(span));
    spans.next().filter(|_| spans.next().is_none())
}
