//! Why there is no SPIR-V.

use lanecraft_report::Diagnostic;

/// Why a source cannot be compiled, or a module cannot be worked on.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Errors in the source, after any notes and warnings that came with them.
    #[error("{}", .0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))]
    Source(Vec<Diagnostic>),
    /// A define whose name is no identifier, or whose value has several lines.
    #[error("cannot define `{name}` as `{value}`: a define is an identifier and a value on one line")]
    Define {
        /// The name as given.
        name: String,
        /// The value as given.
        value: String,
    },
    /// An entry point whose name is no identifier.
    #[error("`{0}` is not the name of a function")]
    Entry(String),
    /// A target environment that is not known.
    #[error("unknown target environment `{0}`: use vulkan1.0 to vulkan1.4, vulkan1.1spv1.4, or spv1.0 to spv1.6")]
    TargetEnv(String),
    /// A module that SPIRV-Tools rejects, with its words.
    #[error("invalid SPIR-V: {0}")]
    InvalidModule(String),
    /// An input that is too large to try.
    #[error("{what} is over the limit of {limit} bytes")]
    TooLarge {
        /// The input's name.
        what: String,
        /// The most that is taken.
        limit: usize,
    },
    /// An input on which glslang or SPIRV-Tools crashed, or used up its time or memory.
    #[error("{tool} {reason}")]
    Stopped {
        /// Which of them.
        tool: &'static str,
        /// What became of it.
        reason: String,
    },
    /// A flag that the optimiser does not take.
    #[error("spirv-opt has no flag `{0}`")]
    OptimizerFlag(String),
    /// What was asked of SPIRV-Tools in a build without it.
    #[error("{0} needs lanecraft's `spirv-tools` feature")]
    NeedsSpirvTools(&'static str),
}

impl Error {
    pub(crate) fn unless_within(what: &str, bytes: usize, limit: usize) -> Result<(), Self> {
        if bytes > limit { Err(Self::TooLarge { what: what.to_owned(), limit }) } else { Ok(()) }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Source(vec![diagnostic])
    }
}
