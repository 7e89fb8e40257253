//! The header of a `.npy` file, which is a Python literal.
//!
//! `npyz` reads headers too, but it trusts their sizes, and its parser's time is exponential in their depth.

use std::io::Read;

use npyz::{DType, Field};

const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_BYTES: u64 = 1 << 20;
/// A structure takes two levels.
const MAX_DEPTH: usize = 128;
/// As in NumPy.
const MAX_DIMENSIONS: usize = 64;

/// Why a header cannot be read.
type Reason = String;

pub(super) struct Header {
    pub dtype: DType,
    pub dimensions: Vec<u64>,
    pub is_fortran: bool,
}

impl Header {
    pub fn read(file: &mut impl Read) -> Result<Self, Reason> {
        let text = read_text(file)?;
        let mut parser = Parser { rest: &text };
        let Literal::Sequence(entries) = parser.literal(0)? else { return Err("its header is no dictionary".into()) };
        let entry = |key: &str| {
            let found = entries.as_chunks().0.iter().find(|[name, _]| matches!(name, Literal::Text(it) if it == key));
            found.map(|[_, value]| value).ok_or_else(|| format!("its header lacks `{key}`"))
        };
        let &Literal::Truth(is_fortran) = entry("fortran_order")? else {
            return Err("its `fortran_order` is neither True nor False".into());
        };
        Ok(Self { dtype: dtype(entry("descr")?, 0)?, dimensions: dimensions(entry("shape")?)?, is_fortran })
    }
}

fn read_text(file: &mut impl Read) -> Result<String, Reason> {
    let mut take = |count: u64| {
        let mut bytes = vec![0; count as usize];
        file.read_exact(&mut bytes).map(|()| bytes).map_err(|cause| format!("its header cannot be read: {cause}"))
    };
    let major = match take(8)?.strip_prefix(MAGIC) {
        Some(&[major @ 1..=3, 0]) => major,
        Some(version) => return Err(format!("its version {}.{} is not known", version[0], version[1])),
        None => return Err("it does not start with NumPy's magic string".into()),
    };
    let length = take(if major == 1 { 2 } else { 4 })?.iter().rev().fold(0, |all, &byte| all << 8 | u64::from(byte));
    if length > MAX_BYTES {
        return Err(format!("its header is over the limit of {MAX_BYTES} bytes"));
    }
    // Before version 3 it should be Latin-1, but some writers use UTF-8 there too.
    Ok(String::from_utf8(take(length)?).unwrap_or_else(|it| it.as_bytes().iter().copied().map(char::from).collect()))
}

fn dimensions(shape: &Literal) -> Result<Vec<u64>, Reason> {
    let length = |item: &Literal| if let &Literal::Integer(length) = item { Some(length) } else { None };
    let lengths: Option<Vec<_>> = match shape {
        Literal::Sequence(items) if items.len() <= MAX_DIMENSIONS => items.iter().map(length).collect(),
        _ => None,
    };
    let lengths = lengths.ok_or_else(|| format!("a shape is not a tuple of up to {MAX_DIMENSIONS} lengths"))?;
    // Zeros are left out, so that no stride overflows either.
    match lengths.iter().try_fold(1u64, |count, &length| count.checked_mul(length.max(1))) {
        Some(_) => Ok(lengths),
        None => Err(format!("the shape {lengths:?} has more than 2^64 elements")),
    }
}

/// `depth` counts the structures and dimensions around it.
fn dtype(description: &Literal, depth: usize) -> Result<DType, Reason> {
    match description {
        _ if depth > MAX_DEPTH => Err(too_deep()),
        Literal::Text(code) => {
            // Without a byte order, or with `=`, it is the machine's.
            let order = if code.starts_with(['<', '>', '|']) { "" } else { "<" };
            let plain = format!("{order}{}", code.trim_start_matches('=')).parse();
            plain.map(DType::Plain).map_err(|_| format!("the type `{code}` is not known"))
        }
        Literal::Sequence(all) => {
            all.iter().map(|it| field(it, depth + 1)).collect::<Result<_, _>>().map(DType::Record)
        }
        _ => Err("a type is neither a string nor a list".into()),
    }
}

fn field(description: &Literal, depth: usize) -> Result<Field, Reason> {
    let parts = if let Literal::Sequence(parts) = description { &parts[..] } else { &[] };
    let (name, element, lengths) = match parts {
        [Literal::Text(name), element] => (name, element, vec![]),
        [Literal::Text(name), element, shape] => (name, element, dimensions(shape)?),
        _ => return Err("a field is not a name, a type and perhaps a shape".into()),
    };
    let element = dtype(element, depth + lengths.len())?;
    let dtype = lengths.into_iter().rev().fold(element, |inner, length| DType::Array(length, inner.into()));
    Ok(Field { name: name.clone(), dtype })
}

fn too_deep() -> Reason {
    format!("the depth of its header is over the limit of {MAX_DEPTH}")
}

enum Literal {
    Text(String),
    Integer(u64),
    Truth(bool),
    /// A tuple, a list, or a dictionary's keys and values in turn.
    Sequence(Vec<Literal>),
}

struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    fn skip(&mut self, symbols: &[char]) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(symbols).map(|rest| self.rest = rest).is_some()
    }

    fn literal(&mut self, depth: usize) -> Result<Literal, Reason> {
        if let Some((_, close)) = [('(', ')'), ('[', ']'), ('{', '}')].into_iter().find(|it| self.skip(&[it.0])) {
            return if depth < MAX_DEPTH { self.sequence(close, depth + 1) } else { Err(too_deep()) };
        } else if let Some(quote) = ['\'', '"'].into_iter().find(|&quote| self.skip(&[quote])) {
            return self.text(quote).map(Literal::Text).ok_or_else(|| self.unexpected());
        }
        let (word, rest) = self.rest.split_at(self.rest.find(|it: char| !it.is_alphanumeric()).unwrap_or(0));
        let literal = match word {
            "True" | "False" => Literal::Truth(word == "True"),
            // Python 2 wrote an L after a long.
            _ => Literal::Integer(word.trim_end_matches('L').parse().map_err(|_| self.unexpected())?),
        };
        self.rest = rest;
        Ok(literal)
    }

    fn sequence(&mut self, close: char, depth: usize) -> Result<Literal, Reason> {
        let mut items = vec![];
        while !self.skip(&[close]) {
            items.push(self.literal(depth)?);
            if !self.skip(&[',', ':']) && !self.rest.starts_with(close) {
                return Err(self.unexpected());
            }
        }
        Ok(Literal::Sequence(items))
    }

    fn text(&mut self, quote: char) -> Option<String> {
        let (mut text, mut characters) = (String::new(), self.rest.chars());
        loop {
            text.push(match characters.next()? {
                '\\' => unescaped(&mut characters)?,
                character if character == quote => break,
                character => character,
            });
        }
        self.rest = characters.as_str();
        Some(text)
    }

    fn unexpected(&self) -> Reason {
        format!("its header is not understood at `{}`", self.rest.trim_end().chars().take(24).collect::<String>())
    }
}

/// The character that the escape after a backslash stands for.
fn unescaped(characters: &mut std::str::Chars<'_>) -> Option<char> {
    let digits = match characters.next()? {
        'x' => 2,
        'u' => 4,
        'U' => 8,
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        other => return Some(other),
    };
    char::from_u32(u32::from_str_radix(&characters.take(digits).collect::<String>(), 16).ok()?)
}
