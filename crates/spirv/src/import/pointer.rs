//! Pointers. One stays a path into its variable for as long as it can, and becomes a number only where it must.

use std::rc::Rc;

use lanecraft_ir::{Address, Base, Index, Kind, Op as Ir, Ordering, Pointer, Scope, Space, Term, Type, Value};
use spirv::{Decoration, Op};

use super::{Data, Importer, Terms};
use crate::error::Limit;
use crate::module::Instruction;
use crate::types::{is_decorated, packed_stride};
use crate::{Error, Id, Layout, Module, Result};

/// Where a pointer leads.
#[derive(Clone)]
pub(super) struct Place {
    pub address: Address,
    pub layout: Rc<Layout>,
    pub ordering: Ordering,
    /// The type of the whole variable, while the place is that, for its members' qualifiers.
    pub block: Option<Id>,
    /// Whether it is an array of descriptors, of which `layout` describes one.
    pub descriptors: bool,
    /// Whether it is a table that already holds the one value that the shader stores to it.
    pub preloaded: bool,
}

impl Place {
    /// Adds the `coherent` and `volatile` of a variable or a member.
    pub fn qualified(mut self, module: &Module, id: Id, member: Option<u32>) -> Self {
        self.ordering.volatile |= module.decoration(id, member, Decoration::Volatile).is_some();
        if module.decoration(id, member, Decoration::Coherent).is_some() {
            self.ordering.scope = Scope::Device;
        }
        self
    }

    /// The member or element that `index` picks.
    pub fn step(&self, index: Term<'_>) -> Result<Self> {
        let mut address = self.address.clone();
        let mut subscript = |stride, bound| address.indices.push(Index { value: narrow(index).value, stride, bound });
        let layout = match *self.layout {
            Layout::Struct { ref members, .. } => {
                let member = index.constant().and_then(|place| members.get(usize::try_from(place).ok()?));
                let member =
                    member.ok_or_else(|| Error::invalid("a structure's index is not the number of a member"))?;
                address.offset = Limit::OFFSET.check(u64::from(address.offset) + u64::from(member.offset))?;
                member.layout.clone()
            }
            Layout::Array { ref element, stride, length } => {
                subscript(stride, length);
                (**element).clone()
            }
            Layout::Vector { scalar, length } => {
                subscript(scalar.size(), Some(length));
                Layout::Scalar(scalar)
            }
            Layout::Matrix { scalar, columns, rows, column_stride, row_stride } => {
                subscript(column_stride, Some(columns));
                if row_stride == scalar.size() {
                    Layout::Vector { scalar, length: rows }
                } else {
                    Layout::Array { element: Layout::Scalar(scalar).into(), stride: row_stride, length: Some(rows) }
                }
            }
            Layout::Scalar(_) | Layout::Address => return Err(Error::invalid("a scalar is indexed")),
        };
        Ok(Self { address, layout: layout.into(), block: None, ..*self })
    }
}

/// An index as an `i32`. One that does not fit becomes one that is out of any bounds.
fn narrow(index: Term<'_>) -> Term<'_> {
    let narrowed = index.convert(Ir::SResize, Type::I32);
    if index.ty() == Type::I64 {
        narrowed.convert(Ir::SResize, Type::I64).equals(index).select(narrowed, i64::from(i32::MAX))
    } else {
        narrowed
    }
}

impl<'a> Importer<'a> {
    pub(super) fn place(&self, id: Id) -> Result<Place> {
        match &self.item(id)?.data {
            Data::Pointer(place) => Ok(place.clone()),
            _ => Err(Error::invalid(format!("%{id} is not a pointer"))),
        }
    }

    pub(super) fn access_chain(&mut self, instruction: Instruction<'a>) -> Result<()> {
        let (result, base) = (instruction.word(1)?, instruction.word(2)?);
        let mut place = self.place(base)?;
        let mut path = instruction.rest(3).iter().copied();
        if matches!(instruction.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
            let element = path.next().ok_or_else(|| instruction.invalid("has no element"))?;
            self.advance(&mut place, base, self.scalar(element)?)?;
        }
        for id in path {
            let index = self.scalar(id)?;
            if let (true, Base::Variable(variable)) = (place.descriptors, place.address.base) {
                let non_uniform = [id, result].iter().any(|&id| self.module.has(id, Decoration::NonUniform));
                place.address.base = Base::Descriptor { variable, index: narrow(index).value, non_uniform };
                place.descriptors = false;
                continue;
            }
            let open_ended = self.is_open_ended(&place);
            place = match place.block {
                Some(block) => {
                    place.step(index)?.qualified(self.module, block, index.constant().map(|member| member as u32))
                }
                None => place.step(index)?,
            };
            if let Some(last) = place.address.indices.last_mut().filter(|_| open_ended) {
                last.bound = None;
            }
        }
        self.bind(instruction, Data::Pointer(place))
    }

    /// A buffer's outermost array of one element is how old code spells a runtime array.
    fn is_open_ended(&self, place: &Place) -> bool {
        let in_buffer = matches!(self.builder.program().space(&place.address), None | Some(Space::Buffer(_)));
        in_buffer && place.address.indices.is_empty() && matches!(*place.layout, Layout::Array { length: Some(1), .. })
    }

    /// Moves `place`, the value of the pointer `id`, by whole elements.
    fn advance(&self, place: &mut Place, id: Id, elements: Term<'_>) -> Result<()> {
        if elements.constant() == Some(0) {
            return Ok(());
        }
        let is_block = place.block.is_some_and(|ty| self.module.has(ty, Decoration::Block));
        match &mut place.address.base {
            Base::Descriptor { index, .. } if is_block => *index = (narrow(elements) + self.builder.term(*index)).value,
            base => {
                if !matches!(base, Base::Pointer(_)) {
                    place.address = Address::start(Base::Pointer(self.encode(place)?.value));
                }
                place.address.indices.push(Index {
                    value: narrow(elements).value,
                    stride: self.element_stride(id, place)?,
                    bound: None,
                });
            }
        }
        Ok(())
    }

    fn element_stride(&self, pointer: Id, place: &Place) -> Result<u32> {
        let stride =
            self.module.decoration(self.item(pointer)?.ty, None, Decoration::ArrayStride).filter(|&stride| stride > 0);
        Limit::OFFSET.check(stride.map_or(packed_stride(&place.layout), u64::from))
    }

    /// The place as a number.
    pub(super) fn encode(&self, place: &Place) -> Result<Term<'a>> {
        let builder = self.builder;
        let wide = |value, op| builder.term(value).convert(op, Type::I64);
        let mut pointer = match place.address.base {
            Base::Pointer(pointer) => builder.term(pointer),
            Base::Variable(variable) | Base::Descriptor { variable, .. } => {
                Limit::POINTED_VARIABLE.check(variable.as_u32().into())?;
                match &mut builder.program_mut().declarations.variables[variable] {
                    info if matches!(info.space, Space::Buffer(_) | Space::Shared { .. }) => info.addressed = true,
                    _ => {
                        return Err(Error::unsupported(
                            "a variable pointer to memory other than a buffer or shared memory",
                        ));
                    }
                }
                builder.constant(Type::I64, Pointer::Variable(variable, 0).encode())
            }
        };
        if let Base::Descriptor { index, .. } = place.address.base {
            let index = wide(index, Ir::UResize);
            pointer = index
                .below(1 << Pointer::DESCRIPTOR_BITS)
                .select(pointer + (index << i64::from(Pointer::OFFSET_BITS)), 0);
        }
        let scaled = place.address.indices.iter().map(|index| wide(index.value, Ir::SResize) * i64::from(index.stride));
        Ok(scaled.fold(pointer, |sum, term| sum + term) + i64::from(place.address.offset))
    }

    /// The place that a number of the pointer type `ty` leads to.
    pub(super) fn decode(&mut self, ty: Id, pointer: Value) -> Result<Place> {
        let (class, pointee) = self.types.pointer(ty)?;
        Ok(Place {
            address: Address::start(Base::Pointer(pointer)),
            layout: self.layout(pointee, is_decorated(class))?,
            ordering: Ordering::default(),
            block: Some(pointee),
            descriptors: false,
            preloaded: false,
        })
    }

    pub(super) fn pointer_arithmetic(&mut self, instruction: Instruction<'_>) -> Result<Option<Terms<'a>>> {
        let ty = || self.types.component(instruction.word(0)?);
        Ok(Some(match instruction.op {
            Op::PtrEqual => self.each(instruction, 2, |[a, b]| a.equals(b))?,
            Op::PtrNotEqual => self.each(instruction, 2, |[a, b]| !a.equals(b))?,
            Op::PtrDiff => {
                let (stride, ty) =
                    (self.element_stride(instruction.word(2)?, &self.place(instruction.word(2)?)?)?, ty()?);
                self.each(instruction, 2, |[a, b]| {
                    (a - b).binary(Ir::SDiv, i64::from(stride)).convert(Ir::SResize, ty)
                })?
            }
            Op::ArrayLength => {
                let array = self.place(instruction.word(2)?)?.step(self.builder.int(instruction.word(3)?))?;
                let Layout::Array { stride, .. } = *array.layout else {
                    return Err(instruction.invalid("names no array"));
                };
                let offset = i64::from(array.address.offset);
                let size = self.builder.push(Kind::BufferSize(Address::start(array.address.base)), &[], [Type::I32])[0];
                vec![
                    ((self.builder.term(size).binary(Ir::UMax, offset) - offset) / i64::from(stride))
                        .convert(Ir::UResize, ty()?),
                ]
            }
            _ => return Ok(None),
        }))
    }
}
