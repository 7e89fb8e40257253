//! What `inspect` says of a shader, in the form of its JSON.

use lanecraft::image::{Dimension, ImageFormat, ImageType, Numeric};
use lanecraft::{Constant, Descriptors, Diagnostic, Explanation, Interface, Layout, ResourceKind, Scalar};
use serde::Serialize;

#[derive(Serialize)]
pub struct Description {
    pub entry: String,
    pub workgroup_size: [u32; 3],
    pub shared_bytes: u64,
    pub capabilities: Vec<String>,
    pub resources: Vec<Resource>,
    pub push_constants: Option<Block>,
    pub constants: Vec<Constant>,
    /// `None` if the JIT cannot run the shader.
    pub gang_width: Option<u32>,
    pub remarks: Vec<Diagnostic>,
}

#[derive(Serialize)]
pub struct Resource {
    pub set: u32,
    pub binding: u32,
    pub kind: &'static str,
    /// Of an image or a sampler.
    pub name: String,
    pub image: Option<Image>,
    pub is_array: bool,
    /// `None` if the caller chooses how many.
    pub descriptors: Option<u32>,
    pub used: bool,
    pub written: bool,
    pub blocks: Vec<Block>,
}

#[derive(Serialize)]
pub struct Image {
    /// Such as `2D array`.
    pub shape: String,
    /// `float`, `int` or `uint`.
    #[serde(rename = "type")]
    pub type_name: &'static str,
    /// As GLSL names it, if the shader declares one.
    pub format: Option<&'static str>,
}

#[derive(Serialize)]
pub struct Block {
    pub name: String,
    pub instance: String,
    /// Without its runtime array.
    pub size: u64,
    pub members: Vec<Member>,
}

#[derive(Serialize)]
pub struct Member {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    /// From the start of the enclosing block or structure.
    pub offset: u32,
    /// Of each dimension of an array, then of a matrix's columns and rows.
    pub strides: Vec<u32>,
    /// Of a structure, or of the structures in an array.
    pub members: Vec<Member>,
}

impl Description {
    pub fn new(
        interface: &Interface,
        constants: Vec<Constant>,
        Explanation { gang_width, remarks }: Explanation,
    ) -> Self {
        Self {
            entry: interface.entry.clone(),
            workgroup_size: interface.workgroup_size,
            shared_bytes: interface.shared_bytes,
            capabilities: interface.capabilities.iter().map(|capability| format!("{capability:?}")).collect(),
            resources: interface.resources.iter().map(resource).collect(),
            push_constants: interface.push_constants.as_ref().map(block),
            constants,
            gang_width,
            remarks,
        }
    }
}

fn resource(resource: &lanecraft::Resource) -> Resource {
    let lanecraft::Resource { set, binding, used, written, .. } = *resource;
    let kind = match resource.kind {
        ResourceKind::StorageBuffer => "buffer",
        ResourceKind::UniformBuffer => "uniform",
        ResourceKind::StorageImage(_) => "storage image",
        ResourceKind::SampledImage(_) => "sampled image",
        ResourceKind::CombinedImage(_) => "sampled image with sampler",
        ResourceKind::Sampler => "sampler",
        ResourceKind::Opaque => "opaque",
    };
    let (is_array, descriptors) = match resource.descriptors {
        Descriptors::Single => (false, Some(1)),
        Descriptors::Array(length) => (true, Some(length)),
        Descriptors::Unbounded => (true, None),
    };
    Resource {
        set,
        binding,
        kind,
        name: resource.name.clone(),
        image: resource.kind.image().map(image),
        is_array,
        descriptors,
        used,
        written,
        blocks: resource.blocks.iter().map(block).collect(),
    }
}

fn image(ty: ImageType) -> Image {
    let dimension = match ty.dimension {
        Dimension::One => "1D",
        Dimension::Two => "2D",
        Dimension::Three => "3D",
        Dimension::Cube => "cube",
        Dimension::Buffer => "buffer",
    };
    let type_name = match ty.numeric {
        Numeric::Float => "float",
        Numeric::Signed => "int",
        Numeric::Unsigned => "uint",
    };
    let shape = format!("{dimension}{}", if ty.arrayed { " array" } else { "" });
    Image { shape, type_name, format: ty.format.and_then(ImageFormat::qualifier) }
}

fn block(block: &lanecraft::Block) -> Block {
    let members = block.members.iter().map(member).collect();
    Block { name: block.name.clone(), instance: block.instance.clone(), size: block.size(), members }
}

fn member(declared: &lanecraft::Member) -> Member {
    let (mut layout, mut brackets, mut strides, mut members) = (&declared.layout, String::new(), vec![], vec![]);
    let element = loop {
        match layout {
            Layout::Array { element, stride, length } => {
                brackets += &length.map_or("[]".to_owned(), |length| format!("[{length}]"));
                strides.push(*stride);
                layout = element;
            }
            Layout::Scalar(scalar) => break scalar.to_string(),
            Layout::Address => break "address".to_owned(),
            Layout::Vector { scalar, length } => break format!("{}vec{length}", prefix(*scalar)),
            Layout::Matrix { scalar, columns, rows, column_stride, row_stride } => {
                strides.extend([column_stride, row_stride]);
                break format!("{}mat{columns}x{rows}", prefix(*scalar));
            }
            Layout::Struct { name, members: inner } => {
                members.extend(inner.iter().map(member));
                break format!("struct {name}").trim_end().to_owned();
            }
        }
    };
    Member { name: declared.name.clone(), type_name: element + &brackets, offset: declared.offset, strides, members }
}

/// What GLSL puts before `vec` and `mat`.
fn prefix(scalar: Scalar) -> String {
    let initial = scalar.to_string()[..1].to_owned();
    match scalar {
        Scalar::F32 => String::new(),
        Scalar::Bool | Scalar::I32 | Scalar::U32 | Scalar::F64 => initial,
        _ => format!("{initial}{}", 8 * scalar.size()),
    }
}
