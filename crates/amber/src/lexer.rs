//! Splits a script into words, lines and blocks of raw text.

use crate::keywords::Keyword;
use crate::{Error, ErrorKind, Number, Text};

/// A place in a text. Words are read within one line, which a `\` at its end joins to the next.
#[derive(Clone, Copy)]
pub(crate) struct Lexer<'a> {
    rest: &'a str,
    pub line: u32,
}

fn is_blank(character: char) -> bool {
    character != '\n' && character.is_whitespace()
}

fn ends_word(character: char) -> bool {
    character.is_whitespace() || character == '#'
}

/// Whether the lexer reads `text` back as one word.
pub(crate) fn is_word(text: &str) -> bool {
    !text.is_empty() && text != "\\" && !text.contains(ends_word) && !text.starts_with('"')
}

/// Where the `END` is that closes raw text.
///
/// Amber stops at those three letters anywhere, even within `BLEND`, and then fails on what follows. Every script
/// that it can read has them as the last word of a line, and outside a comment or a directive.
pub(crate) fn find_end(text: &str) -> Option<usize> {
    let in_line = |line: &str| {
        let code = line.split("//").next().filter(|code| !code.trim_start().starts_with(['#', ';']))?;
        code.match_indices("END").map(|(position, _)| position).find(|&position| {
            let after = line[position + 3..].trim_start();
            !line[..position].ends_with(|last: char| last.is_alphanumeric() || last == '_')
                && (after.is_empty() || after.starts_with('#'))
        })
    };
    let mut start = 0;
    text.split_inclusive('\n').find_map(|line| {
        start += line.len();
        Some(start - line.len() + in_line(line)?)
    })
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1 }
    }

    /// Moves to the next word, or else to the end of the line.
    fn skip_blanks(&mut self) {
        loop {
            self.rest = self.rest.trim_start_matches(is_blank);
            match self.rest.strip_prefix('\\').and_then(|rest| rest.trim_start_matches(is_blank).strip_prefix('\n')) {
                Some(next_line) => (self.rest, self.line) = (next_line, self.line + 1),
                None => break,
            }
        }
        if self.rest.starts_with('#') {
            self.rest = self.rest.trim_start_matches(|character| character != '\n');
        }
    }

    /// Moves to the next word on any line, and says whether there is one.
    pub fn skip_lines(&mut self) -> bool {
        self.skip_blanks();
        while let Some(next_line) = self.rest.strip_prefix('\n') {
            (self.rest, self.line) = (next_line, self.line + 1);
            self.skip_blanks();
        }
        !self.rest.is_empty()
    }

    /// The next word of this line.
    pub fn peek(&mut self) -> Option<&'a str> {
        self.skip_blanks();
        self.rest.split(ends_word).next().filter(|word| !word.is_empty())
    }

    /// Takes the next word of this line if `read` makes something of it.
    pub fn take<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let word = self.peek()?;
        let value = read(word)?;
        self.rest = &self.rest[word.len()..];
        Some(value)
    }

    /// Takes the next word if it is `keyword`.
    pub fn eat(&mut self, keyword: &str) -> bool {
        self.take(|word| (word == keyword).then_some(())).is_some()
    }

    /// An error that says that the next word is not what was `expected`.
    pub fn unexpected(&mut self, expected: impl Into<String>) -> Error {
        let found = self.peek().map(|word| word.chars().take(60).collect());
        ErrorKind::Expected { expected: expected.into(), found }.at(self.line)
    }

    /// Takes the next word, of which `read` must make something.
    pub fn need<T>(&mut self, expected: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T, Error> {
        self.take(read).ok_or_else(|| self.unexpected(expected))
    }

    pub fn expect(&mut self, keyword: &str) -> Result<(), Error> {
        if self.eat(keyword) { Ok(()) } else { Err(self.unexpected(keyword)) }
    }

    pub fn word(&mut self, expected: &str) -> Result<String, Error> {
        self.need(expected, |word| Some(word.to_owned()))
    }

    pub fn keyword<K: Keyword>(&mut self) -> Result<K, Error> {
        let words = || K::ALL.iter().map(|&(word, _)| word).collect::<Vec<_>>().join(", ");
        self.take(K::from_word).ok_or_else(|| self.unexpected(format!("one of {}", words())))
    }

    pub fn number(&mut self) -> Result<Number, Error> {
        self.need("a number", Number::parse)
    }

    /// A whole number that fits `T`.
    pub fn integer<T: TryFrom<i128>>(&mut self, expected: &str) -> Result<T, Error> {
        self.need(expected, integer)
    }

    /// A word, or any text within double quotes, where `\` escapes a quote or itself.
    pub fn path(&mut self) -> Result<String, Error> {
        self.skip_blanks();
        let Some(quoted) = self.rest.strip_prefix('"') else { return self.word("a path") };
        let mut path = String::new();
        let mut characters = quoted.chars();
        loop {
            match characters.next() {
                Some('"') => break,
                Some('\\') if characters.as_str().starts_with(['"', '\\']) => path.extend(characters.next()),
                Some('\n') | None => return Err(ErrorKind::Rule("the path lacks its closing quote").at(self.line)),
                Some(character) => path.push(character),
            }
        }
        self.rest = characters.as_str();
        Ok(path)
    }

    pub fn end_of_line(&mut self) -> Result<(), Error> {
        if self.peek().is_none() { Ok(()) } else { Err(self.unexpected("the end of the line")) }
    }

    /// Moves to the next item of the block that opened on `line`. At its `END`, takes that and returns false.
    pub fn in_block(&mut self, block: &'static str, line: u32) -> Result<bool, Error> {
        if self.skip_lines() { Ok(!self.eat("END")) } else { Err(ErrorKind::Unclosed(block).at(line)) }
    }

    /// The lines after this one up to an `END`, which is taken as well.
    pub fn text(&mut self, block: &'static str) -> Result<Text, Error> {
        self.end_of_line()?;
        let body = self.rest.get(1..).unwrap_or_default();
        let end = find_end(body).ok_or(ErrorKind::Unclosed(block).at(self.line))?;
        let text = Text { line: self.line + 1, text: body[..end].trim_end_matches([' ', '\t']).to_owned() };
        self.line = text.line + text.text.matches('\n').count() as u32;
        self.rest = &body[end + 3..];
        Ok(text)
    }
}

/// Reads a whole number that fits `T`.
pub(crate) fn integer<T: TryFrom<i128>>(word: &str) -> Option<T> {
    match Number::parse(word)? {
        Number::Int(value) => value.try_into().ok(),
        Number::Float(_) => None,
    }
}
