//! A program made ready to dispatch.

use std::sync::Arc;

use lanecraft_ir::{Program, passes, with_deep_stack};

use crate::executable::Executable;
use crate::interpreter::Arrangement;
use crate::jit::{self, JitUnavailable, Target};
use crate::variants::{Variant, Variants};

/// The subgroup size unless the user chooses another.
pub const DEFAULT_SUBGROUP_SIZE: u32 = 32;

/// The subgroup sizes on offer.
pub const SUBGROUP_SIZES: [u32; 8] = [1, 2, 4, 8, 16, 32, 64, 128];

/// What runs a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// Vectorised machine code, from libLLVM.
    Jit,
    /// The operation table's evaluator, on the same lowered program as the JIT.
    Interpreter,
    /// The evaluator on the program as it was imported, which no pass can have broken.
    Reference,
}

/// What an access out of bounds does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bounds {
    /// An index outside its array, or a byte outside its buffer, stops the dispatch with a [`Fault`](crate::Fault).
    Fault,
    /// Vulkan's robust access: outside the buffer or variable, reads give zero and writes are dropped.
    Robust,
}

/// When the JIT compiles code for one dispatch's sizes and uniforms. The results are the same either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Specializing {
    /// One compile serves all dispatches.
    Never,
    /// For the first dispatch, and for others once they have run for as long as a compile takes.
    WhenWorthIt,
    /// For every dispatch.
    Always,
    /// For every dispatch and also for its interior, however little that gains. It is for tests.
    Everywhere,
}

impl Default for Specializing {
    /// As `LANECRAFT_SPECIALIZE` says: `never` or `always`.
    fn default() -> Self {
        match std::env::var("LANECRAFT_SPECIALIZE").as_deref() {
            Ok("never") => Self::Never,
            Ok("always") => Self::Always,
            _ => Self::WhenWorthIt,
        }
    }
}

/// How to compile a program.
#[derive(Clone, Debug)]
pub struct Options {
    /// What runs it.
    pub engine: Engine,
    /// One of [`SUBGROUP_SIZES`].
    pub subgroup_size: u32,
    /// What an access out of bounds does.
    pub bounds: Bounds,
    /// When to compile for one dispatch.
    pub specializing: Specializing,
    /// What a profiler calls the code.
    pub name: String,
    /// The invocations in one vector, in place of the JIT's own choice. It is rounded to one that can work.
    pub gang_width: Option<u32>,
    /// Splits the code into functions of about so many instructions, as the JIT does for a huge shader. It is for tests.
    pub piece_length: Option<u32>,
    /// The processor to generate code for, in place of this one. Only [`emit`](crate::emit) and
    /// [`explain`](crate::explain) take any other.
    pub target: Option<Target>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            engine: Engine::Jit,
            subgroup_size: DEFAULT_SUBGROUP_SIZE,
            bounds: Bounds::Fault,
            specializing: Specializing::default(),
            name: String::new(),
            gang_width: None,
            piece_length: None,
            target: None,
        }
    }
}

/// Why a program cannot be compiled.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum CompileError {
    #[error("the subgroup size {0} is not on offer; choose 1, 2, 4, 8, 16, 32, 64 or 128")]
    SubgroupSize(u32),
    #[error("a workgroup needs {needed} bytes of shared and private memory, which is over the limit of {limit}")]
    Memory { needed: u64, limit: u64 },
    #[error(transparent)]
    Unavailable(#[from] JitUnavailable),
    #[error("the system refused memory for machine code: {0}")]
    Executable(String),
    /// A bug of ours; every other variant is bad input.
    #[error("internal error in the JIT: {0}")]
    Internal(String),
}

/// A program made ready to dispatch, any number of times and from any thread. The JIT compiles it when it first runs.
pub struct Kernel {
    /// The lowered program, which the interpreter runs as it is.
    pub(crate) interpreted: Arc<Variant>,
    /// `None` for the interpreter.
    pub(crate) variants: Option<Variants>,
}

impl Options {
    /// The program that the chosen engine runs, and how many lanes of a subgroup can exist.
    pub(crate) fn lower(&self, program: &Program) -> Result<(Program, u32), CompileError> {
        let size = self.subgroup_size;
        if !SUBGROUP_SIZES.contains(&size) {
            return Err(CompileError::SubgroupSize(size));
        }
        let lowered = match self.engine {
            Engine::Reference => program.clone(),
            Engine::Jit | Engine::Interpreter => passes::lower(program, size, self.bounds == Bounds::Fault),
        };
        Ok((lowered, Arrangement::lanes_of(program, size)))
    }
}

impl Kernel {
    /// Prepares a verified program.
    pub fn new(program: &Program, options: &Options) -> Result<Self, CompileError> {
        let compiles = (options.engine == Engine::Jit).then(jit::jit_info).transpose()?.is_some();
        with_deep_stack(|| {
            let (program, lanes) = options.lower(program)?;
            let general = Executable::interpreted(program, lanes, options)?;
            Ok(Self {
                variants: compiles.then(|| Variants::new(&general, options)),
                interpreted: Arc::new(general.into()),
            })
        })
    }
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Kernel").field("compiled", &self.variants.is_some()).finish_non_exhaustive()
    }
}
