//! Reads a script, statement by statement.

mod buffer;
mod command;
mod pipeline;
mod sampler;
mod shader;

use crate::keywords::Keyword;
use crate::lexer::Lexer;
use crate::{Error, ErrorKind, Number, Requirement, RequirementKind, Script};

const GRAPHICS: ErrorKind = ErrorKind::Unsupported("graphics");
const RAY_TRACING: ErrorKind = ErrorKind::Unsupported("ray tracing");

/// Reads a script.
pub fn parse(text: &str) -> Result<Script, Error> {
    if !text.trim_start().starts_with("#!amber") {
        // Amber takes a file without the header for its other language, whatever its name ends in.
        let is_vkscript = text.lines().any(|line| line.trim() == "[test]");
        return Err(if is_vkscript { ErrorKind::Unsupported("VkScript") } else { ErrorKind::Header }.at(1));
    }
    if text.lines().next().is_some_and(|first| first.trim().contains('\r')) {
        return Err(ErrorKind::Rule("lines must end in LF or CRLF, not in CR alone").at(1));
    }
    let mut parser = Parser { words: Lexer::new(text), script: Script::default() };
    while parser.words.skip_lines() {
        parser.statement()?;
        parser.words.end_of_line()?;
    }
    Ok(parser.script)
}

/// Reads the numbers of a `FILE TEXT`.
pub fn parse_numbers(text: &str) -> Result<Vec<Number>, Error> {
    all(text, Lexer::number)
}

/// Reads the bytes of a `SPIRV-HEX` shader.
pub fn parse_hex(text: &str) -> Result<Vec<u8>, Error> {
    let byte = |word: &str| u8::from_str_radix(word.strip_prefix("0x").unwrap_or(word), 16).ok();
    all(text, |words| words.need("a byte in hexadecimal", byte))
}

fn all<'a, T>(text: &'a str, read: impl Fn(&mut Lexer<'a>) -> Result<T, Error>) -> Result<Vec<T>, Error> {
    let mut words = Lexer::new(text);
    std::iter::from_fn(|| words.skip_lines().then(|| read(&mut words))).collect()
}

struct Parser<'a> {
    words: Lexer<'a>,
    script: Script,
}

/// The kinds of thing that have names. Each kind has names of its own.
#[derive(Clone, Copy)]
enum Named {
    Shader,
    Struct,
    Buffer,
    Sampler,
    Pipeline,
}

impl Named {
    fn noun(self) -> &'static str {
        match self {
            Self::Shader => "shader",
            Self::Struct => "structure",
            Self::Buffer => "buffer",
            Self::Sampler => "sampler",
            Self::Pipeline => "pipeline",
        }
    }

    fn is_in(self, script: &Script, name: &str) -> bool {
        match self {
            Self::Shader => script.shader(name).is_some(),
            Self::Struct => script.structure(name).is_some(),
            Self::Buffer => script.buffer(name).is_some(),
            Self::Sampler => script.sampler(name).is_some(),
            Self::Pipeline => script.pipeline(name).is_some(),
        }
    }
}

impl Parser<'_> {
    fn statement(&mut self) -> Result<(), Error> {
        let line = self.words.line;
        if let Some(kind) = self.words.take(RequirementKind::from_word) {
            let name = self.words.word("a name")?;
            self.script.requirements.push(Requirement { line, kind, name });
            return Ok(());
        }
        if let Some(command) = self.command(true)? {
            self.script.commands.push(command);
            return Ok(());
        }
        let mut start = self.words;
        match self.words.take(Some).unwrap_or_default() {
            "SET" => self.engine_data(),
            "VIRTUAL_FILE" => self.virtual_file(),
            "SHADER" => self.shader(line),
            "STRUCT" => self.structure(line),
            "BUFFER" => self.buffer(line),
            "IMAGE" => self.image(line),
            "SAMPLER" => self.sampler(line),
            "PIPELINE" => self.pipeline(line),
            "DERIVE_PIPELINE" => self.derived_pipeline(line),
            "ACCELERATION_STRUCTURE" => Err(RAY_TRACING.at(line)),
            _ => Err(start.unexpected("a statement such as SHADER, BUFFER, PIPELINE, RUN or EXPECT")),
        }
    }

    fn engine_data(&mut self) -> Result<(), Error> {
        self.words.expect("ENGINE_DATA")?;
        self.words.expect("fence_timeout_ms")?;
        self.script.timeout_ms = Some(self.words.integer("a number of milliseconds")?);
        Ok(())
    }

    /// A name that nothing of its kind has yet.
    fn new_name(&mut self, kind: Named) -> Result<String, Error> {
        let name = self.words.word(&format!("a name for the {}", kind.noun()))?;
        if kind.is_in(&self.script, &name) {
            return Err(self.error(ErrorKind::Duplicate { what: kind.noun(), name }));
        }
        Ok(name)
    }

    /// The name of something that has been declared.
    fn known_name(&mut self, kind: Named) -> Result<String, Error> {
        let name = self.words.word(&format!("the name of a {}", kind.noun()))?;
        if !kind.is_in(&self.script, &name) {
            return Err(self.error(ErrorKind::Undeclared { what: kind.noun(), name }));
        }
        Ok(name)
    }

    fn error(&self, kind: ErrorKind) -> Error {
        kind.at(self.words.line)
    }

    fn rule(&self, holds: bool, rule: &'static str) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(self.error(ErrorKind::Rule(rule))) }
    }

    fn positive(&mut self) -> Result<u32, Error> {
        self.words.need("a whole number above zero", |word| crate::lexer::integer(word).filter(|&it| it > 0))
    }
}
