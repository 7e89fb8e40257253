//! Puts what lanecraft adds to a shader just after its `#version`, without moving the user's lines.
//!
//! glslang's own preamble will not do: it is read both when preprocessing and when parsing, so that a macro could
//! expand twice, and an `#extension` there ends up before `#version`.

use lanecraft_report::{Diagnostic, Source};

use crate::{Error, Options};

const SUPPLIED_VERSION: &str = "#version 450";

/// A shader, cut where directives may be added.
pub(crate) struct Prelude {
    /// Up to the end of `#version`.
    head: String,
    /// Our directives, then the rest of the user's text.
    rest: String,
    /// Says that `#version` was supplied, if it was.
    pub note: Option<Diagnostic>,
}

impl Prelude {
    pub fn new(source: &Source, options: &Options) -> Result<Self, Error> {
        reject_binary(source)?;
        let (head, body) = source.text.split_at(version_end(&source.text).unwrap_or(0));
        if head.is_empty() && options.strict {
            let error = Diagnostic::error("the shader does not start with `#version`");
            let help = format!("add `{SUPPLIED_VERSION}`, or leave out --strict");
            return Err(error.at([source.locate(source.first_line)]).with_help(help).into());
        }
        // The first of these implies the second, which only lets `#line` name a file.
        let extension =
            if options.strict { "GL_GOOGLE_cpp_style_line_directive" } else { "GL_GOOGLE_include_directive" };
        let mut rest = enable(extension) + &line_directive("<defines>", 1);
        for (name, value) in &options.defines {
            rest += &define(name, value)?;
        }
        if let Some(entry) = options.entry.as_deref().filter(|&entry| entry != "main") {
            if !is_identifier(entry) {
                return Err(Error::Entry(entry.to_owned()));
            }
            // glslang would give `main` the entry point's name too.
            rest += &define("main", "main_that_is_not_the_entry_point")?;
        }
        rest += &line_directive(&source.file, line_at(source, head.len()));
        rest += body;
        let note = format!("{} has no #version: compiling it as `{SUPPLIED_VERSION}`", source.file);
        Ok(Self {
            head: if head.is_empty() { SUPPLIED_VERSION } else { head }.to_owned(),
            rest,
            note: head.is_empty().then(|| Diagnostic::note(note)),
        })
    }

    /// The number and the profile after `#version`.
    pub fn version(&self) -> &str {
        self.head.rsplit("version").next().unwrap_or_default().trim()
    }

    /// The text for glslang, with `extensions` enabled.
    pub fn code(&self, extensions: &[String]) -> String {
        format!("{}\n{}{}\n", self.head, extensions.iter().map(|name| enable(name)).collect::<String>(), self.rest)
    }
}

/// Says that the next line is `line` of `file`.
pub(crate) fn line_directive(file: &str, line: u32) -> String {
    format!("#line {line} \"{}\"\n", quotable(file))
}

/// A file's name without what would end a string in a directive, which has no escapes.
pub(crate) fn quotable(file: &str) -> String {
    file.replace(|character: char| character == '"' || character.is_control(), "\u{fffd}")
}

/// glslang reads C strings, and would stop at a NUL without a word.
fn reject_binary(source: &Source) -> Result<(), Error> {
    let Some(position) = source.text.find('\0') else { return Ok(()) };
    let message = format!("{} is not GLSL: line {} holds a NUL byte", source.file, line_at(source, position));
    Err(Diagnostic::error(message).with_help("save it as UTF-8; UTF-16 needs a byte-order mark").into())
}

pub(crate) fn in_identifier(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn is_identifier(name: &str) -> bool {
    name.chars().all(in_identifier) && name.starts_with(|first: char| !first.is_ascii_digit())
}

fn line_at(source: &Source, position: usize) -> u32 {
    source.first_line.saturating_add(source.text[..position].matches('\n').count() as u32)
}

fn enable(extension: &str) -> String {
    format!("#extension {extension} : enable\n")
}

fn define(name: &str, value: &str) -> Result<String, Error> {
    let directive = format!("#define {name} {value}");
    let without_parameters = name.split('(').next().unwrap_or(name);
    if !is_identifier(without_parameters) || directive.contains(['\n', '\r', '\0']) || directive.ends_with('\\') {
        return Err(Error::Define { name: name.to_owned(), value: value.to_owned() });
    }
    Ok(directive + "\n")
}

/// Where `#version 450 core` ends, if only comments come before it.
fn version_end(text: &str) -> Option<usize> {
    let mut rest = text.trim_start();
    while rest.starts_with('/') {
        let close = if rest.starts_with("/*") { "*/" } else { "\n" };
        rest = rest.get(2..)?.split_once(close)?.1.trim_start();
    }
    let arguments = rest.strip_prefix('#')?.trim_start_matches([' ', '\t']).strip_prefix("version")?;
    let after = arguments.trim_start_matches(|character| in_identifier(character) || " \t".contains(character));
    Some(text.len() - after.len())
}
