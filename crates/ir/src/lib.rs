//! lanecraft's intermediate representation: small, typed, structured and in SSA form.
//!
//! # Values
//!
//! A [`Value`] is one scalar in each invocation; import takes composites apart. A constant may be used anywhere.
//! Any other value is defined by one [`Statement`], and may be used later in the same [`Region`] and in the regions
//! nested there. It leaves a region only as an output, which becomes a result of an enclosing construct.
//!
//! # Control
//!
//! A region runs its statements in order, and then either *yields* or *exits*.
//!
//! - Yielding from an arm of an `if` or from a `block` gives that construct its results. Yielding from a `loop`
//!   starts the next iteration, with the outputs as the loop's parameters.
//! - An exit names the label of an enclosing `block` or `loop`. Control goes on after that construct, with the
//!   outputs as its results. `break`, `continue` and `return` are all exits.
//!
//! # Lanes
//!
//! The invocations of a subgroup, its *lanes*, run each statement together. A lane is *inactive* in the arm of an
//! `if` that it does not take, and from an exit until the end of the construct that it left; there it rejoins the
//! others, so reconvergence is maximal. The first arm of an `if` runs before the second. An inactive lane has no
//! effect, its values mean nothing, and a region with no active lane does not run.
//!
//! # Memory
//!
//! An [`Address`] keeps each index with its stride and bound. Every access is checked, and what an access out of
//! bounds does is the engine's setting. Pure operations never trap: [`Op::evaluate`] gives the result even where
//! Vulkan does not.
//!
//! Images and samplers are no part of the IR: [`image`] builds their operations from accesses to buffers.
//!
//! # Stages
//!
//! Import gives the program as written, with its named variables and GLSL's functions as rows of the table.
//! [`passes::lower`] turns that into the subset which both engines run.

mod builder;
pub mod image;
mod memory;
mod op;
pub mod passes;
mod print;
mod program;
mod range;
mod term;
mod types;
mod verify;

pub use builder::Builder;
pub use memory::{
    Address, AtomicOp, Base, BufferBinding, Contents, Index, Ordering, Pointer, Scope, Space, VariableInfo,
};
pub use op::{Class, Op, Operands, Signature};
pub use program::{
    Builtin, Declarations, Format, FormatInfo, Kind, Known, Label, Line, Location, Program, Purpose, Region,
    SourceLine, Statement, SubgroupOp, Value, Values, Variable,
};
pub use range::{Interval, Ranges, Rounds};
pub use term::{Operand, Term};
pub use types::Type;
pub use verify::{VerifyError, verify};

/// How deep regions may nest: twice SPIR-V's own limit, since a loop takes two.
pub const MAX_NESTING: u64 = 2048;

/// Runs `work` on a stack that has room to recurse through [`MAX_NESTING`] regions, whatever the caller's has.
pub fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    const BYTES: usize = 64 << 20;
    stacker::maybe_grow(BYTES / 2, BYTES, work)
}
