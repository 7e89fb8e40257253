//! What a shader did wrong.

use std::fmt;
use std::time::Duration;

use lanecraft_ir::SourceLine;

/// Why a shader's run was stopped.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{kind}")]
pub struct Fault {
    /// What happened.
    pub kind: FaultKind,
    /// The source line that was running, if the module has lines.
    pub line: Option<SourceLine>,
}

/// What stopped a shader's run.
#[derive(Clone, Debug, thiserror::Error)]
pub enum FaultKind {
    /// An access out of bounds, described with its variable, its index and its invocation.
    #[error("{0}")]
    OutOfBounds(String),
    /// The time that it was given ran out.
    #[error("the shader was still running when its timeout of {} s ran out", .0.as_secs_f64())]
    Timeout(Duration),
}

/// Where an invocation lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Invocation {
    /// `gl_WorkGroupID`.
    pub workgroup: [u32; 3],
    /// `gl_LocalInvocationID`.
    pub local: [u32; 3],
    /// `gl_GlobalInvocationID`.
    pub global: [u32; 3],
}

impl Invocation {
    pub(crate) fn new(workgroup: [u32; 3], local_index: u32, size: [u32; 3]) -> Self {
        let local = unflatten(local_index.into(), size);
        Self {
            workgroup,
            local,
            global: [0, 1, 2].map(|axis| workgroup[axis].wrapping_mul(size[axis]).wrapping_add(local[axis])),
        }
    }
}

impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.global;
        write!(f, "invocation ({x}, {y}, {z})")
    }
}

/// The place of the `index`th cell of a grid, with x running fastest.
pub(crate) fn unflatten(index: u64, size: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = size.map(u64::from);
    [index % x, index / x % y, index / x / y].map(|place| place as u32)
}
