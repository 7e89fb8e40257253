//! Why a command failed.

use std::collections::TryReserveError;
use std::fmt::Display;
use std::io::Write;

use ash::vk;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A result code for the program, and the cause for its user, unless the code is an ordinary answer.
#[derive(Clone, Debug)]
pub struct Error {
    pub code: vk::Result,
    pub cause: Option<Box<str>>,
}

impl Error {
    pub fn new(code: vk::Result, cause: impl Display) -> Self {
        Self { code, cause: Some(cause.to_string().into()) }
    }

    /// `what` is a plural.
    pub fn unsupported(what: impl Display) -> Self {
        Self::new(vk::Result::ERROR_FEATURE_NOT_PRESENT, format!("{what} are not supported"))
    }

    /// The program broke a rule of Vulkan's that we happened to see.
    pub fn misuse(cause: impl Display) -> Self {
        Self::new(vk::Result::ERROR_UNKNOWN, cause)
    }

    /// Tells the user the cause, and returns what is left for the program.
    pub fn told(self, command: &str) -> Self {
        self.cause.inspect(|cause| tell(format!("{command}: {cause}")));
        self.code.into()
    }
}

impl From<vk::Result> for Error {
    fn from(code: vk::Result) -> Self {
        Self { code, cause: None }
    }
}

impl From<TryReserveError> for Error {
    fn from(cause: TryReserveError) -> Self {
        Self::new(vk::Result::ERROR_OUT_OF_HOST_MEMORY, cause)
    }
}

/// A driver has no other way to its user than the program's standard error.
pub fn tell(message: impl Display) {
    let _ = std::io::stderr().write_all(lanecraft_report::printable(&format!("lanecraft: {message}\n")).as_bytes());
}

/// Collects as many items as a program asked for, which may be more than fit in memory.
pub fn try_collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut all = Vec::new();
    all.try_reserve_exact(items.len())?;
    all.extend(items);
    Ok(all)
}
