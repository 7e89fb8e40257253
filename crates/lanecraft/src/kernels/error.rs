//! Why a kernel refuses its arguments.

use crate::Scalar;
use crate::value::type_name;

/// Why a kernel refuses its arguments.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum KernelError {
    #[error("an array of {} with shape {shape:?} does not take up exactly the {size} bytes given", type_name(*.scalar))]
    Shape { shape: Vec<u64>, scalar: Scalar, size: u64 },
    #[error("the array holds {}, not {}", type_name(*.held), type_name(*.asked))]
    ElementType { held: Scalar, asked: Scalar },
    #[error("axis {axis} is out of range for an array of shape {shape:?}")]
    Axis { axis: i64, shape: Vec<u64> },
    #[error("cannot reduce an empty axis: axis {axis} of shape {shape:?} has no elements")]
    EmptyAxis { axis: usize, shape: Vec<u64> },
    #[error("the flags have shape {flags:?}, but the values have shape {values:?}")]
    FlagsShape { values: Vec<u64>, flags: Vec<u64> },
    #[error("flags must be booleans or integers, not {}", type_name(*.0))]
    FlagsType(Scalar),
    #[error("a stride cannot be zero, but records would go from {from} to {to} bytes")]
    ZeroStride { from: u64, to: u64 },
    #[error("the offset {offset} lies past the end of the input's {size} bytes")]
    Offset { offset: u64, size: u64 },
    #[error("the input ends within a record: the {size} bytes from offset {offset} on are no multiple of {from}")]
    PartialRecord { size: u64, offset: u64, from: u64 },
    #[error("a result of shape {0:?} would take more than 2^64 bytes")]
    TooLarge(Vec<u64>),
}
