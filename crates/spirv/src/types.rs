//! A module's types after specialization, and their layouts in memory.

use std::cell::Cell;

use lanecraft_ir::Type;
use lanecraft_ir::image::{Dimension, ImageFormat, ImageType, Numeric};
use rustc_hash::FxHashMap;
use spirv::{Decoration, Dim, Op, StorageClass};

use crate::error::Limit;
use crate::module::{Instruction, operation_name};
use crate::{Error, Id, Layout, Member, Module, ResourceKind, Result, Scalar};

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Void,
    Scalar(Scalar),
    Vector {
        component: Id,
        length: u32,
    },
    Matrix {
        column: Id,
        columns: u32,
    },
    Array {
        element: Id,
        length: Option<u32>,
    },
    Struct(Vec<Id>),
    Pointer {
        class: StorageClass,
        pointee: Id,
    },
    /// An image or a sampler.
    Descriptor(ResourceKind),
    /// One that lanecraft has no values of, by name.
    Opaque(String),
}

#[derive(Clone, Debug)]
struct TypeInfo {
    shape: Shape,
    /// How many scalars a value has.
    scalars: u64,
    /// How many nodes its layout has, which is exponential in the depth for a hostile module.
    parts: u64,
    depth: u64,
}

pub(crate) struct Types<'m> {
    module: &'m Module,
    table: FxHashMap<Id, TypeInfo>,
    /// The members in all layouts so far. A layout spells out each use of a structure, so they multiply.
    laid_out: Cell<u64>,
}

/// The scalar that an `OpTypeBool`, `OpTypeInt` or `OpTypeFloat` declares.
pub(crate) fn scalar(instruction: Instruction<'_>) -> Result<Scalar> {
    instruction.word(0)?;
    Ok(match (instruction.op, instruction.rest(1)) {
        (Op::TypeBool, _) => Scalar::Bool,
        (Op::TypeInt, [8, 0]) => Scalar::U8,
        (Op::TypeInt, [16, 0]) => Scalar::U16,
        (Op::TypeInt, [32, 0]) => Scalar::U32,
        (Op::TypeInt, [64, 0]) => Scalar::U64,
        (Op::TypeInt, [8, _]) => Scalar::I8,
        (Op::TypeInt, [16, _]) => Scalar::I16,
        (Op::TypeInt, [32, _]) => Scalar::I32,
        (Op::TypeInt, [64, _]) => Scalar::I64,
        (Op::TypeFloat, [16]) => Scalar::F16,
        (Op::TypeFloat, [32]) => Scalar::F32,
        (Op::TypeFloat, [64]) => Scalar::F64,
        (Op::TypeFloat, [_, _]) => {
            let encoding = instruction.enumerant(2, spirv::FPEncoding::from_u32)?;
            return Err(Error::unsupported(format!("the float encoding {encoding:?}")));
        }
        _ => return Err(Error::unsupported(format!("a number of {} bits", instruction.word(1)?))),
    })
}

pub(crate) fn ir_type(scalar: Scalar) -> Type {
    match scalar {
        Scalar::Bool => Type::Bool,
        Scalar::I8 | Scalar::U8 => Type::I8,
        Scalar::I16 | Scalar::U16 => Type::I16,
        Scalar::I32 | Scalar::U32 => Type::I32,
        Scalar::I64 | Scalar::U64 => Type::I64,
        Scalar::F16 => Type::F16,
        Scalar::F32 => Type::F32,
        Scalar::F64 => Type::F64,
    }
}

/// Whether memory of this class is laid out by the module's decorations. Elsewhere they are ignored, as Vulkan says.
pub(crate) fn is_decorated(class: StorageClass) -> bool {
    !matches!(class, StorageClass::Function | StorageClass::Private | StorageClass::Input)
}

impl<'m> Types<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self { module, table: FxHashMap::default(), laid_out: 0.into() }
    }

    /// Adds the type that `instruction` declares; `length` gives the value of an array's length.
    pub fn declare(&mut self, instruction: Instruction<'_>, length: impl FnOnce(Id) -> Result<u64>) -> Result<()> {
        let (id, word) = (instruction.word(0)?, |place| instruction.word(place));
        let count = |place| {
            word(place).and_then(|count| {
                if (2..=4).contains(&count) { Ok(count) } else { Err(instruction.invalid("needs 2 to 4 components")) }
            })
        };
        let shape = match instruction.op {
            Op::TypeVoid | Op::TypeFunction => Shape::Void,
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => match scalar(instruction) {
                Err(Error { kind: crate::ErrorKind::Unsupported(name), .. }) => Shape::Opaque(name),
                other => Shape::Scalar(other?),
            },
            Op::TypeVector => Shape::Vector { component: word(1)?, length: count(2)? },
            Op::TypeMatrix => Shape::Matrix { column: word(1)?, columns: count(2)? },
            Op::TypeArray => match i32::try_from(length(word(2)?)?) {
                Ok(length @ 1..) => Shape::Array { element: word(1)?, length: Some(length as u32) },
                _ => return Err(instruction.invalid("has a length that is not from 1 to 2147483647")),
            },
            Op::TypeRuntimeArray => Shape::Array { element: word(1)?, length: None },
            Op::TypeStruct => Shape::Struct(instruction.rest(1).into()),
            Op::TypePointer => {
                Shape::Pointer { class: instruction.enumerant(1, StorageClass::from_u32)?, pointee: word(2)? }
            }
            Op::TypeForwardPointer => Shape::Pointer { class: StorageClass::PhysicalStorageBuffer, pointee: 0 },
            Op::TypeImage => self.image(instruction)?,
            Op::TypeSampler => Shape::Descriptor(ResourceKind::Sampler),
            Op::TypeSampledImage => match self.shape(word(1)?)? {
                &Shape::Descriptor(ResourceKind::SampledImage(ty)) if ty.dimension != Dimension::Buffer => {
                    Shape::Descriptor(ResourceKind::CombinedImage(ty))
                }
                same @ (Shape::Descriptor(_) | Shape::Opaque(_)) => same.clone(),
                _ => return Err(instruction.invalid("is not of an image")),
            },
            op => Shape::Opaque(operation_name(op)),
        };
        // Only a forward pointer is declared again; anything else could make a type contain itself.
        match (self.table.get(&id).map(|info| &info.shape), &shape) {
            (None, _) | (Some(Shape::Pointer { .. }), Shape::Pointer { .. }) => {}
            _ => return Err(instruction.invalid("declares an id again")),
        }
        let info = self.measure(shape)?;
        self.table.insert(id, info);
        Ok(())
    }

    fn image(&self, instruction: Instruction<'_>) -> Result<Shape> {
        let dimension = match instruction.enumerant(2, Dim::from_u32)? {
            _ if instruction.word(5)? != 0 => return Ok(Shape::Opaque("a multisampled image".into())),
            Dim::Dim1D => Dimension::One,
            Dim::Dim2D => Dimension::Two,
            Dim::Dim3D => Dimension::Three,
            Dim::DimCube => Dimension::Cube,
            Dim::DimBuffer => Dimension::Buffer,
            other => return Ok(Shape::Opaque(format!("an image of the kind {other:?}"))),
        };
        let format = ImageFormat::from_spirv(instruction.word(7)?);
        let numeric = match self.shape(instruction.word(1)?)? {
            Shape::Scalar(Scalar::F16 | Scalar::F32) => Numeric::Float,
            Shape::Scalar(Scalar::I32 | Scalar::I64) => Numeric::Signed,
            Shape::Scalar(Scalar::U32 | Scalar::U64) => Numeric::Unsigned,
            _ => return Err(instruction.invalid("has texels of a type that Vulkan does not allow")),
        };
        let ty = ImageType { dimension, arrayed: instruction.word(4)? != 0, numeric, format };
        let is_storage = instruction.word(6)? == 2;
        Ok(Shape::Descriptor(if is_storage { ResourceKind::StorageImage(ty) } else { ResourceKind::SampledImage(ty) }))
    }

    fn measure(&self, shape: Shape) -> Result<TypeInfo> {
        let (members, repeats) = members(&shape);
        let mut info = TypeInfo { scalars: 0, parts: 1, depth: 0, shape: Shape::Void };
        for &member in members {
            let member = self.info(member)?;
            info.scalars = info.scalars.saturating_add(member.scalars.saturating_mul(repeats.into()));
            info.parts = Limit::TYPE_PARTS.check(info.parts + member.parts)?.into();
            info.depth = Limit::TYPE_NESTING.check(info.depth.max(member.depth + 1))?.into();
        }
        if matches!(shape, Shape::Scalar(_) | Shape::Pointer { .. } | Shape::Descriptor(_) | Shape::Opaque(_)) {
            info.scalars = 1;
        }
        Ok(TypeInfo { shape, ..info })
    }

    fn info(&self, id: Id) -> Result<&TypeInfo> {
        self.table.get(&id).ok_or_else(|| Error::invalid(format!("%{id} is not a type")))
    }

    pub fn shape(&self, id: Id) -> Result<&Shape> {
        Ok(&self.info(id)?.shape)
    }

    pub fn scalar_count(&self, id: Id) -> Result<u64> {
        Ok(self.info(id)?.scalars)
    }

    /// A pointer type's class and pointee.
    pub fn pointer(&self, id: Id) -> Result<(StorageClass, Id)> {
        match *self.shape(id)? {
            Shape::Pointer { class, pointee } => Ok((class, pointee)),
            Shape::Opaque(ref name) => Err(Error::unsupported(name)),
            _ => Err(Error::invalid(format!("%{id} is not a pointer type"))),
        }
    }

    /// The type of each scalar of a value, in order. A pointer is one `i64`.
    pub fn flatten(&self, id: Id) -> Result<Vec<Type>> {
        Limit::SCALARS.check(self.scalar_count(id)?)?;
        let shape = self.shape(id)?;
        let (members, repeats) = members(shape);
        match shape {
            Shape::Scalar(scalar) => Ok(vec![ir_type(*scalar)]),
            Shape::Pointer { .. } => Ok(vec![Type::I64]),
            Shape::Opaque(name) => Err(Error::unsupported(name)),
            Shape::Descriptor(_) => Err(held_descriptor()),
            _ => Ok(members
                .iter()
                .map(|&member| self.flatten(member))
                .collect::<Result<Vec<_>>>()?
                .concat()
                .repeat(repeats as usize)),
        }
    }

    /// The type of a scalar, or of a vector's or a matrix's components.
    pub fn component(&self, id: Id) -> Result<Type> {
        self.flatten(id)?.first().copied().ok_or_else(|| Error::invalid(format!("the type %{id} has no components")))
    }

    /// The type of the part of a composite that `path` leads to, and the number of scalars before it.
    pub fn part(&self, mut id: Id, path: &[u32]) -> Result<(Id, usize)> {
        let mut before = 0u64;
        for &index in path {
            let (members, repeats) = members(self.shape(id)?);
            id = match members {
                [element] if index < repeats => {
                    before = before.saturating_add(self.scalar_count(*element)?.saturating_mul(index.into()));
                    *element
                }
                _ if repeats == 1 && (index as usize) < members.len() => {
                    for &earlier in &members[..index as usize] {
                        before = before.saturating_add(self.scalar_count(earlier)?);
                    }
                    members[index as usize]
                }
                _ => return Err(Error::invalid(format!("the type %{id} has no part {index}"))),
            };
        }
        Ok((id, before as usize))
    }

    /// Where a type's parts lie: by its decorations if `decorated` and it has them, and else tightly packed.
    pub fn layout(&self, id: Id, decorated: bool) -> Result<Layout> {
        self.layout_within(id, decorated, None)
    }

    /// `owner` is the structure member whose decorations say how matrices are laid out.
    fn layout_within(&self, id: Id, decorated: bool, owner: Option<(Id, u32)>) -> Result<Layout> {
        let names =
            self.module.name(id).len() + owner.map_or(0, |(id, place)| self.module.member_name(id, place).len());
        // A long name takes the memory of several members.
        self.laid_out.set(Limit::LAID_OUT.check(self.laid_out.get() + 1 + names as u64 / 128)?.into());
        let decoration = |id, member, decoration| self.module.decoration(id, member, decoration).filter(|_| decorated);
        Ok(match *self.shape(id)? {
            Shape::Scalar(scalar) => Layout::Scalar(scalar),
            Shape::Pointer { .. } => Layout::Address,
            Shape::Vector { component, length } => match self.layout(component, decorated)? {
                Layout::Scalar(scalar) => Layout::Vector { scalar, length },
                _ => return Err(Error::invalid(format!("the vector type %{id} is not made of scalars"))),
            },
            Shape::Matrix { column, columns } => {
                let Layout::Vector { scalar, length: rows } = self.layout(column, decorated)? else {
                    return Err(Error::invalid(format!("the matrix type %{id} is not made of vectors")));
                };
                let inherited = |kind| owner.and_then(|(id, member)| decoration(id, Some(member), kind));
                let stride = |packed: u32| {
                    Limit::VARIABLE_BYTES
                        .check(inherited(Decoration::MatrixStride).unwrap_or(packed * scalar.size()).into())
                };
                let (column_stride, row_stride) = match inherited(Decoration::RowMajor) {
                    Some(_) => (scalar.size(), stride(columns)?),
                    None => (stride(rows)?, scalar.size()),
                };
                Layout::Matrix { scalar, columns, rows, column_stride, row_stride }
            }
            Shape::Array { element, length } => {
                let element = self.layout_within(element, decorated, owner)?;
                let stride = decoration(id, None, Decoration::ArrayStride).filter(|&stride| stride > 0);
                let stride = Limit::OFFSET.check(stride.map_or(packed_stride(&element), u64::from))?;
                Layout::Array { element: element.into(), stride, length }
            }
            Shape::Struct(ref types) => {
                let (mut members, mut end) = (Vec::new(), 0u64);
                for (place, &ty) in (0..).zip(types) {
                    let layout = self.layout_within(ty, decorated, Some((id, place)))?;
                    let offset = decoration(id, Some(place), Decoration::Offset).map(u64::from);
                    let offset = Limit::OFFSET.check(offset.unwrap_or(align(end, &layout)))?;
                    end = layout.size().saturating_add(offset.into());
                    let name = Some(self.module.member_name(id, place)).filter(|name| !name.is_empty());
                    members.push(Member {
                        name: name.map_or_else(|| format!("_{place}"), String::from),
                        offset,
                        layout,
                    });
                }
                Layout::Struct { name: self.module.name(id).into(), members }
            }
            Shape::Opaque(ref name) => return Err(Error::unsupported(name)),
            Shape::Descriptor(_) => return Err(held_descriptor()),
            Shape::Void => return Err(Error::invalid(format!("the type %{id} has no layout"))),
        })
    }
}

pub(crate) fn held_descriptor() -> Error {
    Error::unsupported("an image or a sampler in a variable, a structure or a function's result")
}

/// The types that a shape is made of, and how often they repeat.
fn members(shape: &Shape) -> (&[Id], u32) {
    match shape {
        Shape::Vector { component: member, length: count } | Shape::Matrix { column: member, columns: count } => {
            (std::slice::from_ref(member), *count)
        }
        Shape::Array { element, length } => (std::slice::from_ref(element), length.unwrap_or(0)),
        Shape::Struct(members) => (members, 1),
        _ => (&[], 0),
    }
}

/// The stride of an array of `element` that has no decoration.
pub(crate) fn packed_stride(element: &Layout) -> u64 {
    align(element.size().max(1), element)
}

fn align(offset: u64, layout: &Layout) -> u64 {
    offset.checked_next_multiple_of(alignment(layout).into()).unwrap_or(u64::MAX)
}

fn alignment(layout: &Layout) -> u32 {
    match layout {
        Layout::Scalar(scalar) | Layout::Vector { scalar, .. } | Layout::Matrix { scalar, .. } => scalar.size(),
        Layout::Array { element, .. } => alignment(element),
        Layout::Struct { members, .. } => members.iter().map(|member| alignment(&member.layout)).max().unwrap_or(1),
        Layout::Address => 8,
    }
}
