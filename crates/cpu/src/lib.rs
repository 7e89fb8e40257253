//! Runs lanecraft's IR on the CPU: a SIMD JIT and an interpreter.
//!
//! Both engines run the same lowered program, over the same threads, against the same checked memory. For a
//! race-free shader they agree bit for bit, apart from NaN payloads, undefined values and the order of atomics.

mod check;
mod dispatch;
mod executable;
mod fault;
mod floats;
mod images;
mod interpreter;
mod interrupt;
mod jit;
mod kernel;
mod memory;
mod pool;
mod printf;
mod variants;
mod worker;

pub use check::{
    Access, ByteSet, CheckOptions, Checker, Finding, FindingKind, Footprint, Pass, Progress, Quoter, Site, TracedLine,
    Tracer, Writer,
};
pub use dispatch::{Binding, Dispatch, DispatchError, Outcome};
pub use fault::{Fault, FaultKind, Invocation};
pub use floats::with_default_floats;
pub use images::{ByImages, blit, convert_texels};
pub use interrupt::{interrupt, resume};
pub use jit::{Explanation, JitInfo, JitUnavailable, Remark, Stage, Target, emit, explain, jit_info};
pub use kernel::{Bounds, CompileError, DEFAULT_SUBGROUP_SIZE, Engine, Kernel, Options, SUBGROUP_SIZES, Specializing};
pub use memory::{MAX_BUFFER_BYTES, View, device_address};
pub use pool::threads;
pub use printf::Message;
