//! Reads SPIR-V: a shader's interface, and import to lanecraft's IR.
//!
//! Nothing in a module is trusted: a malformed one gives an [`Error`], never a panic. Nor need it pass `spirv-val`,
//! since real compilers break its layout rules.

mod error;
mod import;
mod interface;
mod module;
mod reflect;
mod types;
mod usage;

pub use error::{Error, ErrorKind};
pub use interface::{
    Block, Descriptors, Interface, Layout, Member, Resource, ResourceKind, Scalar, SpecConstant, Specialization,
};
pub use module::Module;
pub use spirv::{Capability, MAGIC_NUMBER};

/// A SPIR-V result id.
type Id = u32;
type Result<T, E = Error> = std::result::Result<T, E>;
