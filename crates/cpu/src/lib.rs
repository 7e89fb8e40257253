//! Runs lanecraft's IR on the CPU: a SIMD JIT and an interpreter.
#![allow(unused_variables, missing_docs, dead_code, clippy::todo)]
use lanecraft_ir::{Program, SourceLine};
use std::{ops::Range, path::PathBuf, time::Duration};

pub const DEFAULT_SUBGROUP_SIZE: u32 = 32;
pub const SUBGROUP_SIZES: [u32; 8] = [1, 2, 4, 8, 16, 32, 64, 128];
pub const MAX_BUFFER_BYTES: usize = i32::MAX as usize;
/// Threads that a dispatch may use (LANECRAFT_THREADS caps them).
pub fn threads() -> usize { todo!() }
/// The address by which a shader reaches `Dispatch::allocations[index]`.
pub fn device_address(index: usize) -> u64 { todo!() }
/// The libLLVM in use. The error says in one line what to install; the caller then uses the interpreter.
pub fn jit_info() -> Result<JitInfo, JitUnavailable> { todo!() }
#[derive(Clone, Debug)]
pub struct JitInfo { pub library: PathBuf, pub version: String, pub cpu: String, pub vector_bits: u32 }
#[derive(Clone, Debug, thiserror::Error)]
#[error("no libLLVM")]
pub struct JitUnavailable;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine { Jit, Interpreter }
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bounds { Fault, Robust }
/// Has more fields: fill it with `..Options::default()`.
#[derive(Clone, Debug)]
pub struct Options { pub engine: Engine, pub subgroup_size: u32, pub bounds: Bounds, pub gang_width: Option<u32> }
impl Default for Options { fn default() -> Self { todo!() } }

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CompileError {
    #[error("size")] SubgroupSize(u32),
    /// A bug of ours; every other variant is bad input.
    #[error("internal")] Internal(String),
}
/// Send + Sync.
pub struct Kernel;
impl Kernel {
    pub fn new(program: &Program, options: &Options) -> Result<Self, CompileError> { todo!() }
    pub fn dispatch(&self, dispatch: &Dispatch<'_>) -> Outcome { todo!() }
}
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage { Ir, Llvm, Assembly }
/// The lowered IR, the LLVM IR or the host's assembly.
pub fn emit(program: &Program, options: &Options, stage: Stage) -> Result<String, CompileError> { todo!() }
/// How the JIT runs the program, and why lines are slow.
pub fn explain(program: &Program, options: &Options) -> Result<Explanation, CompileError> { todo!() }
pub struct Explanation { pub gang_width: u32, pub remarks: Vec<Remark> }
pub struct Remark { pub line: Option<SourceLine>, pub message: String }

/// Memory lent to a dispatch. Copies may alias. Keep its start 8-byte aligned (atomics); 64 is fastest.
#[derive(Clone, Copy)]
pub struct View<'a>(std::marker::PhantomData<&'a ()>);
impl<'a> View<'a> {
    pub fn new(bytes: &'a mut [u8]) -> Self { todo!() }
    pub fn slice(self, range: Range<usize>) -> Option<Self> { todo!() }
}
pub struct Binding<'a> { pub set: u32, pub binding: u32, /** One for each descriptor. */ pub views: Vec<View<'a>> }
#[derive(Default)]
pub struct Dispatch<'a> {
    pub groups: [u32; 3],
    pub bindings: &'a [Binding<'a>],
    pub push_constants: &'a [u8],
    pub allocations: &'a [View<'a>],
    pub timeout: Option<Duration>,
}
#[must_use]
pub struct Outcome { /** debugPrintfEXT, in a stable order. */ pub messages: Vec<Message>, pub result: Result<(), DispatchError> }
pub struct Message { pub invocation: Invocation, pub line: Option<SourceLine>, pub text: String }
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Invocation { pub workgroup: [u32; 3], pub local: [u32; 3], pub global: [u32; 3] }
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DispatchError {
    /// The shader's fault; every other variant is the caller's.
    #[error(transparent)] Fault(#[from] Fault),
}
/// Display gives the whole sentence (variable, index, size, invocation) without the line.
#[derive(Clone, Debug, thiserror::Error)]
#[error("fault")]
pub struct Fault { pub kind: FaultKind, pub line: Option<SourceLine> }
#[derive(Clone, Debug)]
pub enum FaultKind { OutOfBounds(String), Timeout(Duration) }
