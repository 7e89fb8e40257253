//! Variables, and how a statement names a place in one.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::{Op, Value, Variable};

/// A named piece of memory.
#[derive(Clone, Debug, PartialEq)]
pub struct VariableInfo {
    /// Its name in the source; empty for the compiler's own.
    pub name: Arc<str>,
    /// Who owns it.
    pub space: Space,
    /// Its size in bytes. A buffer's real size is known only at dispatch.
    pub size: u32,
    /// Whether a pointer value may lead to it, so that accesses which do not name it may touch it.
    pub addressed: bool,
    /// Whether it is never turned into values, since that would take too long.
    pub stays_in_memory: bool,
    /// For a structure or a block, each member's offset and its name as the source spells it.
    pub members: Vec<(u32, Arc<str>)>,
}

impl VariableInfo {
    /// A variable with no members, to which nothing points.
    pub fn new(name: &str, space: Space, size: u32) -> Self {
        Self { name: name.into(), space, size, addressed: false, stays_in_memory: false, members: Vec::new() }
    }

    /// The name of the member that an address's offset lies in, or else its own.
    pub fn name_at(&self, offset: u32) -> &str {
        let member = self.members.iter().filter(|(start, _)| *start <= offset).max_by_key(|(start, _)| *start);
        member.map_or(&self.name, |(_, name)| name)
    }
}

/// Who owns a variable.
#[derive(Clone, Debug, PartialEq)]
pub enum Space {
    /// Each invocation has its own. One offset is always accessed with one type.
    Private,
    /// Each workgroup has its own.
    Shared {
        /// Whether it starts as zeros, rather than undefined.
        zeroed: bool,
    },
    /// A table that is part of the program.
    Constant(Arc<[u8]>),
    /// The dispatch's push constants.
    Push,
    /// A descriptor binding. Several variables may alias one.
    Buffer(BufferBinding),
}

/// Where a buffer variable is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferBinding {
    /// The descriptor set.
    pub set: u32,
    /// The binding within the set.
    pub binding: u32,
    /// What it holds.
    pub contents: Contents,
    /// Whether it is an array of descriptors, reached through [`Base::Descriptor`].
    pub array: bool,
}

/// What a buffer variable holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    /// A storage block.
    Storage,
    /// A uniform block, which nothing writes during a dispatch.
    Uniform,
    /// An image's texels. See [`Program::texel`](crate::Program::texel).
    Texels,
    /// Not the binding's own bytes, but its [`Images::table`](crate::image::Images::table).
    ImageTable,
}

impl Space {
    /// What it holds, if it is a buffer.
    pub fn contents(&self) -> Option<Contents> {
        if let Self::Buffer(binding) = self { Some(binding.contents) } else { None }
    }

    /// Whether nothing changes it during a dispatch.
    pub fn is_read_only(&self) -> bool {
        matches!(self, Self::Constant(_) | Self::Push)
            || matches!(self.contents(), Some(Contents::Uniform | Contents::ImageTable))
    }
}

/// A place in memory: `offset + Σ index × stride` bytes past a base, computed without overflow.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// What the offset counts from.
    pub base: Base,
    /// The bytes that structure members add.
    pub offset: u32,
    /// The array, vector and matrix indices, outermost first.
    pub indices: SmallVec<[Index; 2]>,
}

/// What an address counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    /// The start of a variable.
    Variable(Variable),
    /// The start of one buffer in an array of descriptors.
    Descriptor {
        /// The array.
        variable: Variable,
        /// An `i32`.
        index: Value,
        /// Whether the shader says that the index may differ between invocations.
        non_uniform: bool,
    },
    /// An `i64` that holds a [`Pointer`].
    Pointer(Value),
}

/// One subscript of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Index {
    /// A signed `i32`.
    pub value: Value,
    /// Bytes between two elements.
    pub stride: u32,
    /// How many elements there are; `None` where only the memory's size limits them. Such an index may be
    /// negative only after a pointer.
    pub bound: Option<u32>,
}

impl Address {
    /// The first byte of `base`.
    pub fn start(base: Base) -> Self {
        Self { base, offset: 0, indices: SmallVec::new() }
    }

    /// The variable that it lies in, unless it goes through a pointer.
    #[inline]
    pub fn variable(&self) -> Option<Variable> {
        match self.base {
            Base::Variable(variable) | Base::Descriptor { variable, .. } => Some(variable),
            Base::Pointer(_) => None,
        }
    }

    /// The descriptor index or the pointer.
    #[inline]
    pub fn base_value(&self) -> Option<Value> {
        match self.base {
            Base::Variable(_) => None,
            Base::Descriptor { index: value, .. } | Base::Pointer(value) => Some(value),
        }
    }

    /// Every value that it reads.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.base_value().into_iter().chain(self.indices.iter().map(|index| index.value))
    }

    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let base = match &mut self.base {
            Base::Variable(_) => None,
            Base::Descriptor { index: value, .. } | Base::Pointer(value) => Some(value),
        };
        base.into_iter().chain(self.indices.iter_mut().map(|index| &mut index.value))
    }
}

/// What a pointer value means. The high bits name the memory, so that its bounds are one look-up away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pointer {
    /// A device address in the dispatch's allocation of this index.
    Allocation(u64),
    /// A place in a variable, and in which of its descriptors.
    Variable(Variable, u32),
}

impl Pointer {
    /// The low bits hold the byte offset: enough that no 32-bit overshoot reaches the next allocation.
    pub const OFFSET_BITS: u32 = 36;
    /// The bits above the offset that hold a descriptor index.
    pub const DESCRIPTOR_BITS: u32 = 13;
    /// Variables numbered below this can be pointed to.
    pub const VARIABLE_LIMIT: u32 = 1 << 14;
    const VARIABLE_TAG: u64 = 1 << 63;

    /// The pointer to its first byte. No pointer is zero, which stays free for null.
    pub fn encode(self) -> u64 {
        match self {
            Self::Allocation(index) => (index + 1) << Self::OFFSET_BITS,
            Self::Variable(variable, descriptor) => {
                let memory = u64::from(variable.as_u32()) << Self::DESCRIPTOR_BITS | u64::from(descriptor);
                Self::VARIABLE_TAG | memory << Self::OFFSET_BITS
            }
        }
    }

    /// The memory that `bits` point into, and the byte offset there.
    pub fn decode(bits: u64) -> (Self, u64) {
        let memory = (bits & !Self::VARIABLE_TAG) >> Self::OFFSET_BITS;
        let pointer = if bits & Self::VARIABLE_TAG == 0 {
            Self::Allocation(memory.wrapping_sub(1))
        } else {
            let variable = Variable::from_u32((memory >> Self::DESCRIPTOR_BITS) as u32);
            Self::Variable(variable, (memory % (1 << Self::DESCRIPTOR_BITS)) as u32)
        };
        (pointer, bits % (1 << Self::OFFSET_BITS))
    }
}

/// A set of invocations, from the smallest to the largest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Scope {
    #[default]
    Invocation,
    Subgroup,
    Workgroup,
    Device,
}

/// How an access or a barrier takes part in the memory model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ordering {
    /// For an atomic or a barrier, its memory scope; for a load or a store, the scope in which it is coherent.
    pub scope: Scope,
    /// SPIR-V's memory semantics bits.
    pub semantics: u32,
    /// Whether the Vulkan memory model's barriers order this load or store for other invocations.
    pub non_private: bool,
    /// Whether every access must really happen.
    pub volatile: bool,
}

impl Ordering {
    /// Whether the shader may be waiting for another workgroup to change the memory.
    pub fn is_shared_live(self) -> bool {
        self.volatile || self.scope == Scope::Device
    }
}

/// What an atomic does to the memory. All but `Store` give the value that was there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// Nothing.
    Load,
    /// Writes its operand.
    Store,
    /// Writes its operand.
    Exchange,
    /// Writes its first operand if the memory equals its second.
    CompareExchange,
    /// Combines the memory with its operand.
    Update(Op),
}
