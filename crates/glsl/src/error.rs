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
    /// A flag that the optimiser does not take.
    #[error("spirv-opt has no flag `{0}`")]
    OptimizerFlag(String),
    /// What was asked of SPIRV-Tools in a build without it.
    #[error("{0} needs lanecraft's `spirv-tools` feature")]
    NeedsSpirvTools(&'static str),
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Source(vec![diagnostic])
    }
}
