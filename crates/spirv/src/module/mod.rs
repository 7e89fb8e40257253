//! A module, split into instructions and indexed.

mod instruction;
mod parse;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use instruction::{Instruction, Span, literal, operation_name};
use lanecraft_ir::image::States;
use lanecraft_ir::{Program, SourceLine};
use rustc_hash::FxHashMap;
use spirv::{Capability, Decoration};

use crate::{Error, ErrorKind, Id, Interface, Result, SpecConstant, Specialization, import, reflect};

/// An id, and the member if it is a structure's.
type Target = (Id, Option<u32>);

/// A SPIR-V module.
#[derive(Clone, Debug, Default)]
pub struct Module {
    words: Vec<u32>,
    extensions: Vec<String>,
    spec_constants: Vec<SpecConstant>,
    /// Embedded source text, by its file's `OpString`.
    sources: FxHashMap<Id, String>,
    entries: Vec<(String, Id)>,
    names: FxHashMap<Target, String>,
    /// Each decoration's number and first operand.
    decorations: FxHashMap<Target, Vec<(u32, u32)>>,
    pub(crate) capabilities: Vec<Capability>,
    /// Each `OpString`, and the name of each extended instruction set.
    pub(crate) strings: FxHashMap<Id, Arc<str>>,
    pub(crate) modes: Vec<Span>,
    /// Types, constants and variables, in order.
    pub(crate) globals: Vec<Span>,
    /// The instructions of all blocks, without their labels.
    pub(crate) code: Vec<Span>,
    pub(crate) functions: FxHashMap<Id, Function>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Function {
    pub parameters: Vec<Id>,
    pub entry: Option<Id>,
    /// Each block's part of the module's code.
    pub blocks: FxHashMap<Id, Range<usize>>,
    pub code: Range<usize>,
}

impl Module {
    /// Reads a module in either byte order.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (words, rest) = bytes.as_chunks();
        let module = Self::from_words(words.iter().map(|&word| u32::from_le_bytes(word)).collect());
        match module {
            Err(Error { kind: ErrorKind::Magic(_), .. }) => module,
            _ if !rest.is_empty() => {
                Err(ErrorKind::Truncated(format!("its {} bytes are not whole words", bytes.len())).into())
            }
            _ => module,
        }
    }

    /// Reads a module in either byte order.
    pub fn from_words(words: Vec<u32>) -> Result<Self> {
        parse::parse(words)
    }

    /// Gives a module that has no lines those of the text that it was assembled from: one for each instruction.
    pub fn set_lines(&mut self, file: &str, lines: impl IntoIterator<Item = u32>) {
        const FILE: Id = Id::MAX;
        let next = |&start: &usize| Some(start + (*self.words.get(start)? >> 16) as usize);
        let lines: FxHashMap<_, _> = std::iter::successors(Some(parse::HEADER_WORDS), next).zip(lines).collect();
        if self.code.iter().all(|span| span.line.is_none()) {
            self.strings.insert(FILE, file.into());
            for span in self.globals.iter_mut().chain(&mut self.code) {
                span.line = lines.get(&(span.start as usize)).map(|&line| (FILE, line));
            }
        }
    }

    /// The module in the host's byte order.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The major and minor version of SPIR-V that it declares.
    pub fn version(&self) -> (u8, u8) {
        let [_, major, minor, _] = self.words.get(1).copied().unwrap_or(0).to_be_bytes();
        (major, minor)
    }

    /// The SPIR-V extensions that it declares.
    pub fn extensions(&self) -> &[String] {
        &self.extensions
    }

    /// The names of its compute entry points.
    pub fn entry_points(&self) -> Vec<&str> {
        self.entries.iter().map(|(name, _)| name.as_str()).collect()
    }

    /// Its specialization constants, in order of declaration.
    pub fn spec_constants(&self) -> &[SpecConstant] {
        &self.spec_constants
    }

    /// The text of a source file, if the module embeds it.
    pub fn source(&self, file: &str) -> Option<&str> {
        let (_, text) = self.sources.iter().find(|(id, _)| self.strings.get(id).is_some_and(|name| &**name == file))?;
        // For SPIR-V 1.0, glslang puts its options above the text.
        let after_options = text.strip_prefix("// OpModuleProcessed").and_then(|rest| rest.split_once("#line 1\n"));
        Some(after_options.map_or(text, |(_, text)| text))
    }

    /// The instruction of a function that starts at this word, as `spirv-dis --raw-id` spells its ids.
    pub fn describe(&self, word: u32) -> String {
        let place = self.code.binary_search_by_key(&word, |span| span.start);
        place.map_or_else(|_| "a declaration".into(), |place| self.read(self.code[place]).to_string())
    }

    /// An entry point's interface. With no name, that of the only one, or else of `main`.
    pub fn interface(&self, entry: Option<&str>, constants: &Specialization) -> Result<Interface> {
        let (name, function) = self.entry(entry)?;
        reflect::interface(self, name, function, constants)
    }

    /// Translates an entry point, chosen as by [`Module::interface`], to a verified program. An image that has no
    /// state is taken to have its declared format, one level, and the default sampler.
    pub fn import(&self, entry: Option<&str>, constants: &Specialization, images: &States) -> Result<Program> {
        lanecraft_ir::with_deep_stack(|| import::import(self, self.entry(entry)?.1, constants, images))
    }

    fn entry(&self, name: Option<&str>) -> Result<(&str, Id)> {
        let name = match (name, &self.entries[..]) {
            (_, []) => return Err(ErrorKind::NoEntryPoint.into()),
            (None, [(only, _)]) => only,
            _ => name.unwrap_or("main"),
        };
        let available = || self.entries.iter().map(|(name, _)| name.clone()).collect();
        let found =
            self.entries.iter().find(|(other, _)| other == name).map(|(name, function)| (name.as_str(), *function));
        found.ok_or_else(|| ErrorKind::UnknownEntryPoint { name: name.into(), available: available() }.into())
    }

    pub(crate) fn read(&self, span: Span) -> Instruction<'_> {
        span.read(&self.words)
    }

    pub(crate) fn function(&self, id: Id) -> Result<&Function> {
        self.functions.get(&id).ok_or_else(|| Error::invalid(format!("%{id} is not a function")))
    }

    pub(crate) fn name(&self, id: Id) -> &str {
        self.names.get(&(id, None)).map_or("", String::as_str)
    }

    pub(crate) fn member_name(&self, id: Id, member: u32) -> &str {
        self.names.get(&(id, Some(member))).map_or("", String::as_str)
    }

    /// A decoration's first operand, or zero if it takes none.
    pub(crate) fn decoration(&self, id: Id, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        self.decorations
            .get(&(id, member))?
            .iter()
            .find(|(number, _)| *number == decoration as u32)
            .map(|&(_, operand)| operand)
    }

    pub(crate) fn has(&self, id: Id, decoration: Decoration) -> bool {
        self.decoration(id, None, decoration).is_some()
    }

    pub(crate) fn source_line(&self, span: Span) -> Option<SourceLine> {
        let (file, line) = span.line?;
        Some(SourceLine { file: self.strings.get(&file)?.clone(), line })
    }
}
