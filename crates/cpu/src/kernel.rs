//! A program made ready to dispatch.

use std::sync::atomic::AtomicU64;

use lanecraft_ir::{Program, passes, with_deep_stack};

use crate::interpreter::Arrangement;
use crate::jit::{self, Compiled, JitUnavailable, Target};
use crate::memory::{Layout, Needs};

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

/// How to compile a program.
#[derive(Clone, Debug)]
pub struct Options {
    /// What runs it.
    pub engine: Engine,
    /// One of [`SUBGROUP_SIZES`].
    pub subgroup_size: u32,
    /// What an access out of bounds does.
    pub bounds: Bounds,
    /// The invocations in one vector, in place of the JIT's own choice. It is rounded to one that can work.
    pub gang_width: Option<u32>,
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
            gang_width: None,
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
    /// A bug of ours; every other variant is bad input.
    #[error("internal error in the JIT: {0}")]
    Internal(String),
}

/// A program made ready to dispatch, any number of times and from any thread.
pub struct Kernel {
    pub(crate) program: Program,
    pub(crate) layout: Layout,
    pub(crate) needs: Vec<Needs>,
    pub(crate) bounds: Bounds,
    pub(crate) arrangement: Arrangement,
    /// `None` for the interpreter.
    pub(crate) compiled: Option<Compiled>,
    /// What a workgroup took in the last dispatch.
    pub(crate) group_nanos: AtomicU64,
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
            Engine::Jit | Engine::Interpreter => passes::lower(program, size),
        };
        Ok((lowered, Arrangement::lanes_of(program, size)))
    }
}

impl Kernel {
    /// Compiles a verified program.
    pub fn new(program: &Program, options: &Options) -> Result<Self, CompileError> {
        with_deep_stack(|| Self::compile(program, options))
    }

    fn compile(program: &Program, options: &Options) -> Result<Self, CompileError> {
        let (program, lanes) = options.lower(program)?;
        let (program, layout, compiled) = match options.engine {
            Engine::Jit => jit::compile(program, lanes, options)
                .map(|(program, layout, compiled)| (program, layout, Some(compiled)))?,
            Engine::Interpreter | Engine::Reference => {
                let layout = Layout::new(&program, 1, lanes)?;
                (program, layout, None)
            }
        };
        Ok(Self { compiled, ..Self::interpreted(program, layout, options) })
    }

    pub(crate) fn interpreted(program: Program, layout: Layout, options: &Options) -> Self {
        let (needs, arrangement) = (Needs::of(&program), Arrangement::in_order(&program, options.subgroup_size));
        Self {
            program,
            layout,
            needs,
            bounds: options.bounds,
            arrangement,
            compiled: None,
            group_nanos: u64::MAX.into(),
        }
    }
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Kernel").field("compiled", &self.compiled.is_some()).finish_non_exhaustive()
    }
}
