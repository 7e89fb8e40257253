//! Reads SPIR-V: a shader's interface, and import to lanecraft's IR.
#![allow(unused_variables, missing_docs, clippy::todo)]
mod interface;
pub use interface::*;
pub use spirv::Capability;

/// Why a module cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{kind}")]
pub struct Error { pub kind: ErrorKind, pub line: Option<lanecraft_ir::SourceLine> }
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Valid SPIR-V that lanecraft cannot run, by name.
    #[error("{0} is not supported")] Unsupported(String),
}
#[derive(Clone, Debug)]
pub struct Module;
impl Module {
    /// Either byte order.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> { todo!() }
    pub fn from_words(words: Vec<u32>) -> Result<Self, Error> { todo!() }
    pub fn words(&self) -> &[u32] { todo!() }
    /// (major, minor)
    pub fn version(&self) -> (u8, u8) { todo!() }
    pub fn extensions(&self) -> &[String] { todo!() }
    /// The names of the compute entry points.
    pub fn entry_points(&self) -> Vec<&str> { todo!() }
    pub fn spec_constants(&self) -> &[SpecConstant] { todo!() }
    /// The text of a source file that the module embeds (OpSource).
    pub fn source(&self, file: &str) -> Option<&str> { todo!() }
    /// With no `entry`: the only compute entry point, else `main`, else an error that lists them.
    pub fn interface(&self, entry: Option<&str>, constants: &Specialization) -> Result<Interface, Error> { todo!() }
    pub fn import(&self, entry: Option<&str>, constants: &Specialization) -> Result<lanecraft_ir::Program, Error> { todo!() }
}
