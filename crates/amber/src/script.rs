//! A parsed script. Each `line` counts from 1 and is that of the statement's first word.

use std::collections::BTreeMap;

use crate::keywords::*;
use crate::{DataType, Number};

/// A whole script. Its parts refer to each other by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    /// What it requires of a device.
    pub requirements: Vec<Requirement>,
    /// `SET ENGINE_DATA fence_timeout_ms`: how long one dispatch may take.
    pub timeout_ms: Option<u32>,
    /// `VIRTUAL_FILE`s, by path.
    pub virtual_files: BTreeMap<String, Text>,
    /// `SHADER`s.
    pub shaders: Vec<Shader>,
    /// `STRUCT`s, each after those that it holds.
    pub structs: Vec<Struct>,
    /// `BUFFER`s and `IMAGE`s.
    pub buffers: Vec<Buffer>,
    /// `SAMPLER`s.
    pub samplers: Vec<Sampler>,
    /// `PIPELINE`s. A derived one holds all that it inherits.
    pub pipelines: Vec<Pipeline>,
    /// What to do, in order.
    pub commands: Vec<Command>,
}

/// A feature, a property or an extension that the device must have.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Requirement {
    pub line: u32,
    pub kind: RequirementKind,
    /// As written, such as `Float16Int8Features.shaderInt8`.
    pub name: String,
}

/// Lines that the script holds word for word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Text {
    /// The line of the script on which they start.
    pub line: u32,
    /// The lines.
    pub text: String,
}

/// `SHADER`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Shader {
    pub line: u32,
    pub name: String,
    pub stage: Stage,
    pub language: Language,
    /// As written, such as `spv1.3`.
    pub target_env: Option<String>,
    pub code: Code,
}

/// Where a shader's code is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Code {
    /// In the script.
    Inline(Text),
    /// At this path, relative to the script.
    File(String),
    /// In the virtual file with this path.
    VirtualFile(String),
}

/// `STRUCT`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Struct {
    pub line: u32,
    pub name: String,
    /// Its size in bytes, if that is not left to the packing rules.
    pub stride: Option<u32>,
    pub members: Vec<Member>,
}

/// A member of a [`Struct`]. What is `None` is left to the packing rules.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Member {
    pub name: String,
    pub data_type: DataType,
    pub offset: Option<u32>,
    pub array_stride: Option<u32>,
    pub matrix_stride: Option<u32>,
}

/// `BUFFER` or `IMAGE`.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Buffer {
    pub line: u32,
    pub name: String,
    pub data_type: DataType,
    pub packing: Packing,
    /// `None` if its data, or a `COPY` into it, decides.
    pub extent: Option<Extent>,
    pub mip_levels: Option<u32>,
    pub data: Option<Data>,
}

/// How many elements a buffer has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// `SIZE`.
    Size(u32),
    /// The width, height and depth of an image, which are 1 beyond its dimensions.
    Image(Dimensions, [u32; 3]),
}

impl Extent {
    /// The number of elements.
    pub fn elements(self) -> u64 {
        match self {
            Self::Size(size) => size.into(),
            Self::Image(_, sides) => sides.iter().fold(1, |product, &side| product.saturating_mul(side.into())),
        }
    }
}

/// What a buffer starts with.
#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    /// `DATA`: every number of every element, without padding.
    Values(Vec<Number>),
    /// `FILL`.
    Fill(Number),
    /// `SERIES_FROM`.
    Series {
        /// The first value.
        from: Number,
        /// `INC_BY`.
        step: Number,
    },
    /// `FILE`, with a path relative to the script.
    File(FileKind, String),
}

/// `SAMPLER`.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Sampler {
    pub line: u32,
    pub name: String,
    pub mag_filter: Filter,
    pub min_filter: Filter,
    /// Along u, v and w.
    pub address_modes: [AddressMode; 3],
    pub border_color: BorderColor,
    pub min_lod: f64,
    pub max_lod: f64,
    pub normalized_coords: bool,
    pub compare: bool,
    pub compare_op: CompareOp,
}

/// A compute `PIPELINE`.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Pipeline {
    pub line: u32,
    pub name: String,
    pub shader: String,
    /// `main` if `None`.
    pub entry_point: Option<String>,
    /// `SPECIALIZE`, by id.
    pub constants: BTreeMap<u32, (Scalar, Number)>,
    /// `SHADER_OPTIMIZATION`: flags for spirv-opt.
    pub optimizations: Vec<String>,
    pub subgroup: Subgroup,
    /// The buffer that is bound as `push_constant`.
    pub push_constants: Option<String>,
    /// At most one for each set and binding.
    pub bindings: Vec<Binding>,
}

/// `SUBGROUP`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Subgroup {
    pub fully_populated: bool,
    pub varying_size: bool,
    pub required_size: Option<RequiredSize>,
}

/// `REQUIRED_SIZE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequiredSize {
    /// The device's smallest.
    Min,
    /// The device's largest.
    Max,
    /// A power of two up to 128.
    Exactly(u32),
}

/// `BIND`, to a descriptor set.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Binding {
    pub line: u32,
    pub set: u32,
    pub binding: u32,
    pub bound: Bound,
}

/// What a binding holds: one item for each descriptor.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Bound {
    Buffers {
        kind: DescriptorKind,
        descriptors: Vec<Descriptor>,
        /// That of a `combined_image_sampler`.
        sampler: Option<String>,
        base_mip_level: u32,
    },
    Samplers(Vec<String>),
}

/// A buffer, or a part of one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Descriptor {
    /// The buffer's name.
    pub buffer: String,
    /// `OFFSET`, in bytes. It adds to `offset`.
    pub dynamic_offset: u64,
    /// `DESCRIPTOR_OFFSET`, in bytes.
    pub offset: u64,
    /// `DESCRIPTOR_RANGE`, in bytes; `None` for the rest of the buffer.
    pub range: Option<u64>,
}

/// One step of a script.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Command {
    pub line: u32,
    pub action: Action,
}

/// What a step does.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Action {
    Run {
        pipeline: String,
        groups: [u32; 3],
        timed: bool,
    },
    Copy {
        from: String,
        to: String,
    },
    Expect {
        buffer: String,
        expectation: Expectation,
    },
    /// None of `commands` is another `Repeat`.
    Repeat {
        count: u32,
        commands: Vec<Command>,
    },
}

/// What `EXPECT` asks of a buffer.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Expectation {
    /// Its numbers from the byte `offset` on, skipping padding.
    Values { offset: u64, tolerances: Vec<Tolerance>, comparison: Comparison, values: Vec<Number> },
    /// Every texel of a rectangle has a colour: red, green, blue and perhaps alpha.
    Color { origin: [u32; 2], size: [u32; 2], color: Vec<u8>, tolerances: Vec<Tolerance> },
    /// `EQ_BUFFER`: the same bytes as another.
    Equal { other: String },
    /// `RMSE_BUFFER`: a root mean square difference from another of at most `tolerance`.
    Rmse { other: String, tolerance: f64 },
    /// `EQ_HISTOGRAM_EMD_BUFFER`: an earth mover's distance between the histograms of at most `tolerance`.
    Histogram { other: String, tolerance: f64 },
}

/// How far a value may be from the expected one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    /// By this much.
    Absolute(f64),
    /// By this many percent of the expected value.
    Percent(f64),
}

impl Script {
    /// The shader of this name.
    pub fn shader(&self, name: &str) -> Option<&Shader> {
        self.shaders.iter().find(|it| it.name == name)
    }

    /// The structure of this name.
    pub fn structure(&self, name: &str) -> Option<&Struct> {
        self.structs.iter().find(|it| it.name == name)
    }

    /// The buffer or image of this name.
    pub fn buffer(&self, name: &str) -> Option<&Buffer> {
        self.buffers.iter().find(|it| it.name == name)
    }

    /// The sampler of this name.
    pub fn sampler(&self, name: &str) -> Option<&Sampler> {
        self.samplers.iter().find(|it| it.name == name)
    }

    /// The pipeline of this name.
    pub fn pipeline(&self, name: &str) -> Option<&Pipeline> {
        self.pipelines.iter().find(|it| it.name == name)
    }
}
