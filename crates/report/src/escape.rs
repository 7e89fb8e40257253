//! Keeps names from shaders, scripts and folders from being taken for anything but text.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// Whether it would steer a terminal, break a line or turn the text around, instead of showing.
fn steers(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Replaces the characters that would steer a terminal instead of showing on it. Tabs and newlines stay.
pub fn printable(text: &str) -> String {
    text.replace(|character| steers(character) && !"\n\t".contains(character), "\u{fffd}")
}

/// As [`printable`], and replaces newlines too, so that a name cannot pass for a line of the output.
pub fn one_line(text: &str) -> String {
    text.replace(|character| steers(character) && character != '\t', "\u{fffd}")
}

/// Writes compact JSON that is safe to show: what would steer a terminal is escaped, so a reader gets it back whole.
pub fn write_json(out: impl Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut Serializer::with_formatter(out, Escaping))?)
}

/// JSON itself escapes only the first 32 control characters.
struct Escaping;

impl Formatter for Escaping {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, mut rest: &str) -> io::Result<()> {
        while let Some((place, character)) = rest.char_indices().find(|&(_, character)| steers(character)) {
            write!(out, "{}\\u{:04x}", &rest[..place], u32::from(character))?;
            rest = &rest[place + character.len_utf8()..];
        }
        out.write_all(rest.as_bytes())
    }
}
