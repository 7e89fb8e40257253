//! A shader as SPIR-V, before any device has compiled it.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use lanecraft_cache::Cache;
use lanecraft_cpu::Quoter;
use lanecraft_ir::image::States;
use lanecraft_ir::{Program, SourceLine};
use lanecraft_report::{Diagnostic, Location, Source, Sources};
use lanecraft_spirv::{Interface, MAGIC_NUMBER, Module, SpecConstant, Specialization};

use crate::files::{self, Format};
use crate::value::Number;
use crate::{CompileOptions, Error, NameError, Result};

const MAX_FILE_BYTES: u64 = 256 << 20;

/// One entry point of a SPIR-V module, with the sources that it came from. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Shader {
    parts: Arc<Parts>,
    entry: Option<String>,
}

#[derive(Debug)]
struct Parts {
    file: String,
    module: Module,
    sources: Sources,
    notes: Vec<Diagnostic>,
    /// Whether glslang made the module, or the validator has passed it.
    is_valid: AtomicBool,
}

impl Shader {
    /// Reads a SPIR-V module, `.spvasm` assembly, or GLSL under any other name.
    pub fn open(path: impl AsRef<Path>, options: &CompileOptions) -> Result<Self> {
        let path = path.as_ref();
        let (file, bytes) = (path.to_string_lossy(), files::read(path, MAX_FILE_BYTES)?);
        let is_binary =
            [MAGIC_NUMBER.to_le_bytes(), MAGIC_NUMBER.to_be_bytes()].iter().any(|magic| bytes.starts_with(magic));
        match if is_binary { Format::Spirv } else { Format::of(path) } {
            Format::Spirv => Ok(Self::from_spirv(&file, &bytes)?.with_entry(options.entry.as_deref())),
            Format::Assembly => Self::from_assembly(&Source::decode(file, &bytes), options),
            _ => Self::from_glsl(&Source::decode(file, &bytes), options),
        }
    }

    /// Compiles GLSL, or finds it in the disk cache.
    pub fn from_glsl(source: &Source, options: &CompileOptions) -> Result<Self> {
        let compiled = lanecraft_glsl::compile(source, options, &Cache::from_env())?;
        let shader = Self::new(&source.file, Module::from_words(compiled.words), compiled.sources, compiled.notes)?;
        shader.parts.is_valid.store(true, Relaxed);
        Ok(shader)
    }

    /// Assembles SPIR-V, which needs the `spirv-tools` feature.
    pub fn from_assembly(source: &Source, options: &CompileOptions) -> Result<Self> {
        let words = lanecraft_glsl::assemble(source, options.target_env)?;
        let mut module = Module::from_words(words);
        module.iter_mut().for_each(|module| module.set_lines(&source.file, lanecraft_glsl::instruction_lines(source)));
        Ok(Self::new(&source.file, module, [source.clone()].into_iter().collect(), vec![])?
            .with_entry(options.entry.as_deref()))
    }

    /// Reads a module in either byte order. `name` stands for it in errors.
    pub fn from_spirv(name: &str, bytes: &[u8]) -> Result<Self> {
        Self::new(name, Module::from_bytes(bytes), Sources::default(), vec![])
    }

    fn new(
        file: &str,
        module: Result<Module, lanecraft_spirv::Error>,
        sources: Sources,
        notes: Vec<Diagnostic>,
    ) -> Result<Self> {
        let file = file.to_owned();
        match module {
            Ok(module) => Ok(Self {
                parts: Arc::new(Parts { file, module, sources, notes, is_valid: false.into() }),
                entry: None,
            }),
            Err(cause) => {
                let location = cause.line.as_ref().map(|at| Box::new(sources.locate(&at.file, at.line)));
                Err(Error::Module { file, cause: Box::new(cause), location })
            }
        }
    }

    /// Chooses among the module's entry points. `None` takes its only one, or else `main`.
    #[must_use]
    pub fn with_entry(self, entry: Option<&str>) -> Self {
        Self { entry: entry.map(str::to_owned), ..self }
    }

    /// The shader after `spirv-opt` with these flags, which needs the `spirv-tools` feature.
    pub fn optimized(&self, flags: &[impl AsRef<str>]) -> Result<Self> {
        let Parts { file, module, sources, notes, .. } = &*self.parts;
        let target_env = format!("spv1.{}", module.version().1).parse()?;
        let words = lanecraft_glsl::optimize(module.words(), target_env, flags)?;
        Ok(Self::new(file, Module::from_words(words), sources.clone(), notes.clone())?
            .with_entry(self.entry.as_deref()))
    }

    /// What the compiler supplied, and its warnings. Show them to the user.
    pub fn notes(&self) -> &[Diagnostic] {
        &self.parts.notes
    }

    /// The SPIR-V module.
    pub fn module(&self) -> &Module {
        &self.parts.module
    }

    /// The module as assembly, which needs the `spirv-tools` feature.
    pub fn disassemble(&self) -> Result<String> {
        Ok(lanecraft_glsl::disassemble(self.module().words())?)
    }

    /// Its bindings, their layouts and its workgroup size, given these constants.
    pub fn interface(&self, constants: &Specialization) -> Result<Interface> {
        self.module().interface(self.entry.as_deref(), constants).map_err(|cause| self.blame(cause))
    }

    /// Turns pairs of a specialization constant's name or id and a value, such as `("WIDTH", 64)`, into bits.
    pub fn constants(
        &self,
        values: impl IntoIterator<Item = (impl AsRef<str>, impl ToString)>,
    ) -> Result<Specialization> {
        let bits = |name: &str, value: String| {
            let constant = self.constant(name)?;
            let bits = value.parse::<Number>().and_then(|number| number.to_bits(constant.scalar));
            Ok((constant.id, bits.map_err(|cause| cause.of(name))?))
        };
        values.into_iter().map(|(name, value)| bits(name.as_ref(), value.to_string())).collect()
    }

    fn constant(&self, name: &str) -> Result<&SpecConstant, NameError> {
        let all = self.module().spec_constants();
        let found = all.iter().find(|it| name.parse() == Ok(it.id) || !name.is_empty() && it.name == name);
        found.ok_or_else(|| NameError::UnknownConstant {
            name: name.to_owned(),
            valid: all.iter().map(|it| format!("{} (id {})", it.name, it.id).trim_start().to_owned()).collect(),
        })
    }

    pub(crate) fn file(&self) -> &str {
        &self.parts.file
    }

    /// Without the `spirv-tools` feature, every module passes.
    pub(crate) fn validate(&self) -> Result<()> {
        if self.parts.is_valid.load(Relaxed) {
            return Ok(());
        }
        match lanecraft_glsl::validate(self.module().words(), Default::default()) {
            Ok(()) | Err(lanecraft_glsl::Error::NeedsSpirvTools(_)) => self.parts.is_valid.store(true, Relaxed),
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    pub(crate) fn import(&self, constants: &Specialization, images: &States) -> Result<Program> {
        self.module().import(self.entry.as_deref(), constants, images).map_err(|cause| self.blame(cause))
    }

    fn blame(&self, cause: lanecraft_spirv::Error) -> Error {
        let location = cause.line.as_ref().map(|at| Box::new(self.locate(at)));
        Error::Module { file: self.parts.file.clone(), cause: Box::new(cause), location }
    }
}

impl Quoter for Shader {
    /// Quotes from the source that was compiled, or else from the one that the module embeds.
    fn locate(&self, at: &SourceLine) -> Location {
        let location = self.parts.sources.locate(&at.file, at.line);
        let embedded = self.module().source(&at.file).filter(|_| location.text.is_none());
        embedded.map_or(location, |text| Source::new(&*at.file, text).locate(at.line))
    }

    fn instruction(&self, word: u32) -> String {
        self.module().describe(word)
    }
}
