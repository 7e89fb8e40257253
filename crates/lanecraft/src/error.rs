//! All that can go wrong, and whose fault it is.

use std::io;
use std::path::PathBuf;

use lanecraft_cpu::CompileError;
use lanecraft_report::{Diagnostic, Location};
use lanecraft_spirv::ErrorKind;

use crate::image::ImageError;
use crate::kernels::KernelError;
use crate::{Message, NameError, ValueError};

/// The result of lanecraft's functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Bad input, something that a device lacks, or a shader's fault.
///
/// It displays as one sentence where it can. [`Error::diagnostics`] adds source lines and advice.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error("cannot read {}: {cause}", .path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write {}: {cause}", .path.display())]
    Write { path: PathBuf, cause: io::Error },
    /// GLSL or assembly that does not compile.
    #[error(transparent)]
    Compile(#[from] lanecraft_glsl::Error),
    /// SPIR-V that is malformed, or uses what lanecraft cannot run.
    #[error("{file}: {cause}")]
    Module { file: String, cause: Box<lanecraft_spirv::Error>, location: Option<Box<Location>> },
    #[error("unknown device `{0}`: use cpu, interpreter, gpu or vulkan:N")]
    DeviceName(String),
    #[error("a buffer belongs to another device")]
    OtherDevice,
    #[error("checking, tracing and lending memory need the device `cpu` or `interpreter`")]
    NeedsCpu,
    #[error("there is no memory for a buffer of {0} bytes")]
    OutOfMemory(u64),
    #[error("bytes {start}..{end} do not lie in a buffer of {size} bytes")]
    OutOfRange { start: u64, end: u64, size: u64 },
    #[error("a buffer of {size} bytes does not hold a whole number of {element}-byte elements")]
    ElementSize { size: u64, element: usize },
    #[error("the shader needs {needed} bytes of push constants, but {given} are given")]
    PushConstants { needed: u64, given: usize },
    #[error("the shader needs {needed} descriptor(s) at binding {set}:{binding}, but {given} are bound")]
    Descriptors { set: u32, binding: u32, needed: usize, given: usize },
    /// The CPU's compiler refused the shader or the options.
    #[error(transparent)]
    CpuCompile(#[from] CompileError),
    /// The CPU refused a dispatch's arguments.
    #[error(transparent)]
    CpuDispatch(Box<lanecraft_cpu::DispatchError>),
    #[error(transparent)]
    Vulkan(lanecraft_gpu::Error),
    #[error(transparent)]
    Name(#[from] NameError),
    #[error(transparent)]
    Image(#[from] ImageError),
    #[error(transparent)]
    Kernel(#[from] KernelError),
    /// A value that does not suit the resource or constant called `name`.
    #[error("`{name}`: {cause}")]
    Value { name: String, cause: ValueError },
    /// The shader ran, and went wrong.
    #[error("{}", .0.diagnostic)]
    Fault(Box<Fault>),
}

/// An access out of bounds, a timeout or a lost device.
#[derive(Clone, Debug)]
pub struct Fault {
    /// What happened and on which line. Its kind is `out-of-bounds`, `timeout` or `device-lost`.
    pub diagnostic: Diagnostic,
    /// What the shader had printed by then.
    pub messages: Vec<Message>,
}

impl Error {
    /// The fault, if the shader is to blame and not the caller.
    pub fn fault(&self) -> Option<&Fault> {
        if let Self::Fault(fault) = self { Some(fault) } else { None }
    }

    /// Whether [`interrupt`](crate::interrupt) stopped the run.
    pub fn is_interruption(&self) -> bool {
        matches!(self, Self::CpuDispatch(cause) if matches!(**cause, lanecraft_cpu::DispatchError::Interrupted))
    }

    /// Whether the request is sound, but asks for more than the device has.
    pub fn is_unsupported(&self) -> bool {
        match self {
            Self::Module { cause, .. } => matches!(cause.kind, ErrorKind::Unsupported(_)),
            Self::CpuCompile(cause) => matches!(cause, CompileError::SubgroupSize(_) | CompileError::Memory { .. }),
            Self::Vulkan(cause) => cause.is_unsupported(),
            _ => false,
        }
    }

    /// The error as users should see it, last, after any notes that led up to it.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let plain = Diagnostic::error(self.to_string());
        vec![match self {
            Self::Compile(lanecraft_glsl::Error::Source(diagnostics)) => return diagnostics.clone(),
            Self::Fault(fault) => fault.diagnostic.clone(),
            Self::Module { location, .. } => plain.at(location.as_deref().cloned()),
            _ => plain,
        }]
    }
}

impl From<lanecraft_gpu::Error> for Error {
    fn from(cause: lanecraft_gpu::Error) -> Self {
        if !cause.is_fault() {
            return Self::Vulkan(cause);
        }
        let kind = if matches!(cause, lanecraft_gpu::Error::Timeout(_)) { "timeout" } else { "device-lost" };
        let diagnostic = Diagnostic::error(cause.to_string()).with_kind(kind).with_help("--device cpu names the line");
        Self::Fault(Box::new(Fault { diagnostic, messages: vec![] }))
    }
}
