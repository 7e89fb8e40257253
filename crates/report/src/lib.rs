//! Source errors, faults and findings, as text and JSON.
//!
//! A [`Diagnostic`] owns the source lines that it quotes, so it can be shown long after its shader is gone. It
//! displays as a compiler's error does, and serializes to
//! `{"kind", "severity", "message", "locations": [{"file", "line"}], ...}`.

mod diagnostic;
mod escape;
mod source;
mod text;

pub use diagnostic::{Diagnostic, Location, Severity};
pub use escape::{one_line, printable, write_json};
pub use source::{Source, Sources};
pub use text::Style;
