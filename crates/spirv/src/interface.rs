//! What a shader asks of its caller: bindings, their layouts, constants and the workgroup size.

use std::collections::BTreeMap;
use std::fmt;

use lanecraft_ir::image::ImageType;
use spirv::Capability;

/// One entry point's interface, after specialization.
#[derive(Clone, Debug, PartialEq)]
pub struct Interface {
    /// The entry point's name.
    pub entry: String,
    /// Invocations in a workgroup along x, y and z.
    pub workgroup_size: [u32; 3],
    /// Every binding that the module declares, in order of set and binding.
    pub resources: Vec<Resource>,
    /// The push constant block, if the entry point uses one.
    pub push_constants: Option<Block>,
    /// Bytes of shared memory that the entry point uses.
    pub shared_bytes: u64,
    /// The capabilities that the module declares.
    pub capabilities: Vec<Capability>,
}

impl Interface {
    /// Whether the shader may be able to tell the subgroup size.
    pub fn has_subgroups(&self) -> bool {
        use Capability::*;
        self.capabilities.iter().any(|it| {
            (GroupNonUniform..=GroupNonUniformQuad).contains(it)
                || matches!(it, SubgroupBallotKHR | SubgroupVoteKHR | GroupNonUniformRotateKHR)
        })
    }
}

/// One descriptor binding.
#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    /// The descriptor set.
    pub set: u32,
    /// The binding within the set.
    pub binding: u32,
    /// The descriptor type.
    pub kind: ResourceKind,
    /// How many descriptors the binding holds.
    pub descriptors: Descriptors,
    /// The name of an image or a sampler; empty for a buffer, or if the module was stripped.
    pub name: String,
    /// The blocks that alias this binding, used ones first. Empty unless it is a buffer.
    pub blocks: Vec<Block>,
    /// Whether the entry point refers to it.
    pub used: bool,
    /// Whether the entry point may write to it.
    pub written: bool,
    /// Whether it is an image that the entry point writes, and never reads.
    pub write_only: bool,
}

/// The type of a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceKind {
    /// A `buffer` block.
    StorageBuffer,
    /// A `uniform` block.
    UniformBuffer,
    /// An `image2D` or the like. An `imageBuffer` is a storage texel buffer.
    StorageImage(ImageType),
    /// A `texture2D` or the like. A `textureBuffer` or a `samplerBuffer` is a uniform texel buffer.
    SampledImage(ImageType),
    /// A `sampler2D` or the like: an image with its own sampler.
    CombinedImage(ImageType),
    /// A `sampler`.
    Sampler,
    /// One that lanecraft cannot bind, such as a multisampled image or an acceleration structure.
    Opaque,
}

impl ResourceKind {
    /// Whether it is a block.
    pub fn is_buffer(self) -> bool {
        matches!(self, Self::StorageBuffer | Self::UniformBuffer)
    }

    /// Its type, if it is an image or a texel buffer.
    pub fn image(self) -> Option<ImageType> {
        match self {
            Self::StorageImage(ty) | Self::SampledImage(ty) | Self::CombinedImage(ty) => Some(ty),
            _ => None,
        }
    }

    /// Whether it is a sampler, or has one.
    pub fn has_sampler(self) -> bool {
        matches!(self, Self::CombinedImage(_) | Self::Sampler)
    }
}

/// How many descriptors a binding holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Descriptors {
    /// One, which is not an array.
    Single,
    /// An array of this length.
    Array(u32),
    /// An array as long as the caller makes it.
    Unbounded,
}

/// A buffer or push constant block.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    /// The block's own name; empty if the module was stripped.
    pub name: String,
    /// The instance's name; empty if it has none.
    pub instance: String,
    /// Its members, in order of declaration.
    pub members: Vec<Member>,
}

/// A member of a block or a structure.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// Its name, or `_0`, `_1`, ... if the module was stripped.
    pub name: String,
    /// Bytes from the start of the enclosing structure.
    pub offset: u32,
    /// Its type.
    pub layout: Layout,
}

/// A type, and where its parts lie in memory.
#[derive(Clone, Debug, PartialEq)]
pub enum Layout {
    /// One number.
    Scalar(Scalar),
    /// Adjacent numbers.
    Vector {
        /// The type of each.
        scalar: Scalar,
        /// How many there are.
        length: u32,
    },
    /// A matrix, whose element (column, row) lies at `column * column_stride + row * row_stride`.
    Matrix {
        /// The type of each element.
        scalar: Scalar,
        /// How many columns there are.
        columns: u32,
        /// How many rows there are.
        rows: u32,
        /// Bytes between two columns.
        column_stride: u32,
        /// Bytes between two rows.
        row_stride: u32,
    },
    /// Elements at a fixed distance.
    Array {
        /// The type of each.
        element: Box<Layout>,
        /// Bytes between two elements; never zero.
        stride: u32,
        /// `None` for a runtime array.
        length: Option<u32>,
    },
    /// Named members.
    Struct {
        /// The structure's name; empty if the module was stripped.
        name: String,
        /// Its members, in order of declaration.
        members: Vec<Member>,
    },
    /// A 64-bit device address (a `buffer_reference`).
    Address,
}

impl Layout {
    /// Bytes from its start to the end of its last number. A runtime array counts as empty.
    pub fn size(&self) -> u64 {
        match self {
            Self::Scalar(scalar) => scalar.size().into(),
            Self::Vector { scalar, length } => u64::from(scalar.size() * length),
            Self::Matrix { scalar, columns, rows, column_stride, row_stride } => {
                u64::from(columns - 1) * u64::from(*column_stride)
                    + u64::from(rows - 1) * u64::from(*row_stride)
                    + u64::from(scalar.size())
            }
            Self::Array { length: None | Some(0), .. } => 0,
            Self::Array { element, stride, length: Some(length) } => {
                (u64::from(length - 1) * u64::from(*stride)).saturating_add(element.size())
            }
            Self::Struct { members, .. } => extent(members),
            Self::Address => 8,
        }
    }
}

impl Block {
    /// The fewest bytes that hold the block. A runtime array counts as empty.
    pub fn size(&self) -> u64 {
        extent(&self.members)
    }
}

fn extent(members: &[Member]) -> u64 {
    members.iter().map(|member| member.layout.size().saturating_add(member.offset.into())).max().unwrap_or(0)
}

/// The type of one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Scalar {
    /// Four bytes, as the Vulkan API passes it. Only specialization constants have this type.
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
}

impl Scalar {
    /// Its size in bytes.
    pub fn size(self) -> u32 {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::Bool | Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }
}

/// Its name in GLSL.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bool => "bool",
            Self::I8 => "int8_t",
            Self::I16 => "int16_t",
            Self::I32 => "int",
            Self::I64 => "int64_t",
            Self::U8 => "uint8_t",
            Self::U16 => "uint16_t",
            Self::U32 => "uint",
            Self::U64 => "uint64_t",
            Self::F16 => "float16_t",
            Self::F32 => "float",
            Self::F64 => "double",
        })
    }
}

/// A constant that the caller may set when the pipeline is made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpecConstant {
    /// Its `constant_id`.
    pub id: u32,
    /// Its name; empty if it has none.
    pub name: String,
    /// Its type.
    pub scalar: Scalar,
    /// The bits of its default value, zero-extended.
    pub default: u64,
}

/// The bits of specialization constants, by `constant_id`. Ids that the module lacks are ignored, as in Vulkan.
pub type Specialization = BTreeMap<u32, u64>;
