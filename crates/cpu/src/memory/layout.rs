//! Where shared and private variables lie in a thread's scratch memory.

use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};
use lanecraft_ir::{Address, Program, Space, Statement, Variable};

use crate::CompileError;

const MAX_SCRATCH_BYTES: u64 = 1 << 29;

/// Shared variables come first, then each gang's private ones. Within a gang the lanes' copies of each scalar are
/// adjacent, so that a private array with a uniform index is read as one vector.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    /// For a private variable, in the first gang.
    offsets: SecondaryMap<Variable, u64>,
    pub zeroed: Vec<Range<u64>>,
    /// Where the shared variables end.
    pub shared_bytes: u64,
    /// The lanes in a gang.
    width: u32,
    /// The bytes between two gangs' private memory.
    pub gang_stride: u64,
    /// How many gangs have private memory at once. Without barriers they take turns.
    pub resident: u32,
    bytes: u64,
}

impl Layout {
    /// `together` is how many invocations run in lockstep.
    pub fn new(program: &Program, width: u32, together: u32) -> Result<Self, CompileError> {
        let mut used = EntitySet::new();
        program.body.walk(&mut |statement| used.extend(statement.address().and_then(Address::variable)));
        let variables = || {
            program.declarations.variables.iter().filter(|&(variable, info)| used.contains(variable) || info.addressed)
        };
        let alive = if program.body.any(&Statement::is_workgroup_barrier) {
            program.declarations.invocations()
        } else {
            together
        };
        let mut layout = Self {
            offsets: SecondaryMap::new(),
            zeroed: Vec::new(),
            shared_bytes: 0,
            width,
            gang_stride: 0,
            resident: alive.div_ceil(width),
            bytes: 0,
        };
        for (variable, info) in variables() {
            if let Space::Shared { zeroed } = info.space {
                let start = layout.reserve(info.size.into())?;
                layout.offsets[variable] = start;
                layout.zeroed.extend(zeroed.then_some(start..start + u64::from(info.size)));
            }
        }
        layout.shared_bytes = layout.bytes;
        for (variable, info) in variables().filter(|(_, info)| info.space == Space::Private) {
            layout.offsets[variable] = layout.bytes + layout.gang_stride;
            layout.gang_stride += u64::from(info.size.next_multiple_of(8)) * u64::from(width);
        }
        layout.reserve(layout.gang_stride.saturating_mul(layout.resident.into()))?;
        Ok(layout)
    }

    /// Adds room for something else, and returns its offset.
    pub fn reserve(&mut self, bytes: u64) -> Result<u64, CompileError> {
        let (start, needed) = (self.bytes, self.bytes.saturating_add(bytes));
        if needed > MAX_SCRATCH_BYTES {
            return Err(CompileError::Memory { needed, limit: MAX_SCRATCH_BYTES });
        }
        self.bytes = needed.next_multiple_of(64);
        Ok(start)
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn offset(&self, variable: Variable) -> u64 {
        self.offsets[variable]
    }

    /// Where one invocation keeps the scalar of `size` bytes at `offset` in a private variable, and the distance
    /// to its next scalar.
    pub fn private(&self, variable: Variable, local: u32, offset: u64, size: u64) -> (u64, u64) {
        if self.width == 1 && local < self.resident {
            return (self.offsets[variable] + u64::from(local) * self.gang_stride + offset, size);
        }
        let (gang, lane, width) =
            (u64::from(local / self.width % self.resident), u64::from(local % self.width), u64::from(self.width));
        (self.offsets[variable] + gang * self.gang_stride + offset * width + lane * size, size * width)
    }
}
