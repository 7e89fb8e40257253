//! Why a module cannot be read.

use lanecraft_ir::SourceLine;

/// Why a module cannot be read, and where.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{kind}")]
pub struct Error {
    /// What is wrong.
    pub kind: ErrorKind,
    /// The source line at fault, if the module has lines.
    pub line: Option<SourceLine>,
}

/// What is wrong with a module.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ErrorKind {
    #[error("not SPIR-V: it starts with {0:#010x}, not with the magic number 0x07230203")]
    Magic(u32),
    #[error("the SPIR-V is truncated: {0}")]
    Truncated(String),
    #[error("invalid SPIR-V: {0}")]
    Invalid(String),
    /// Valid SPIR-V that lanecraft cannot run, by name.
    #[error("{0} is not supported")]
    Unsupported(String),
    #[error("{what} is over the limit of {limit}")]
    Limit { what: &'static str, limit: u64 },
    #[error("the module has no compute entry point")]
    NoEntryPoint,
    #[error("the module has no compute entry point `{name}`; it has: {}", .available.join(", "))]
    UnknownEntryPoint { name: String, available: Vec<String> },
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self { kind, line: None }
    }
}

impl Error {
    pub(crate) fn invalid(reason: impl Into<String>) -> Self {
        ErrorKind::Invalid(reason.into()).into()
    }

    pub(crate) fn unsupported(name: impl Into<String>) -> Self {
        ErrorKind::Unsupported(name.into()).into()
    }
}

/// A size that a shader may not exceed.
#[derive(Clone, Copy)]
pub(crate) struct Limit(&'static str, u64);

impl Limit {
    pub const MODULE_BYTES: Self = Self("the module's size in bytes", 1 << 26);
    pub const NESTING: Self = Self("the depth of nested control flow and calls", lanecraft_ir::MAX_NESTING);
    pub const TYPE_NESTING: Self = Self("the depth of a type", 64);
    pub const TYPE_PARTS: Self = Self("the number of members in a type", 1 << 16);
    pub const LAID_OUT: Self = Self("the number of members in the types of all variables", 1 << 20);
    pub const INLINED_SIZE: Self = Self("the number of operations after inlining", 1 << 22);
    pub const SCALARS: Self = Self("the number of scalars in one value", 1 << 18);
    pub const VARIABLE_BYTES: Self = Self("a variable's size in bytes", 1 << 26);
    pub const OFFSET: Self = Self("a member's offset in bytes", i32::MAX as u64);
    pub const INVOCATIONS: Self = Self("the number of invocations in a workgroup", 4096);
    pub const POINTED_VARIABLE: Self =
        Self("the number of variables beside variable pointers", lanecraft_ir::Pointer::VARIABLE_LIMIT as u64 - 1);

    pub fn check(self, amount: u64) -> Result<u32, Error> {
        if amount > self.1 { Err(ErrorKind::Limit { what: self.0, limit: self.1 }.into()) } else { Ok(amount as u32) }
    }
}
