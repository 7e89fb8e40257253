//! The names that `--device` takes.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// Which device to open: `cpu`, `interpreter`, `gpu` or `vulkan:N`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum DeviceName {
    /// The SIMD JIT.
    #[default]
    Cpu,
    /// The interpreter.
    Interpreter,
    /// The first Vulkan device that is a real GPU.
    Gpu,
    /// The Vulkan device at this place in the loader's list, from 0.
    Vulkan(usize),
}

impl FromStr for DeviceName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let vulkan = || text.strip_prefix("vulkan:")?.parse().ok().map(Self::Vulkan);
        let plain = [Self::Cpu, Self::Interpreter, Self::Gpu].into_iter().find(|name| name.to_string() == text);
        plain.or_else(vulkan).ok_or_else(|| Error::DeviceName(text.to_owned()))
    }
}

impl fmt::Display for DeviceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => f.write_str("cpu"),
            Self::Interpreter => f.write_str("interpreter"),
            Self::Gpu => f.write_str("gpu"),
            Self::Vulkan(index) => write!(f, "vulkan:{index}"),
        }
    }
}

impl serde::Serialize for DeviceName {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
