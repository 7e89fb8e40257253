//! The memory that a shader reaches, and the one checked way to reach it.
//!
//! The interpreter makes every access through [`Memory::locate`]. Compiled code has fast paths of its own, and falls
//! back to it for anything that is not plainly in bounds, so only this module decides what is out of them.

mod layout;
mod miss;
mod site;
mod span;
mod tables;

use lanecraft_ir::{Address, Base, Kind, Pointer, Space, Statement, Value, Variable};
pub(crate) use layout::Layout;
pub(crate) use miss::Miss;
pub(crate) use site::{Place, Site};
pub use span::View;
pub(crate) use span::{Scratch, Span};
pub(crate) use tables::{Entry, Needs, Tables};

use crate::Bounds;
use crate::executable::Executable;

/// The most bytes in one buffer, so that an offset fits the 32-bit lanes of a gather.
pub const MAX_BUFFER_BYTES: usize = i32::MAX as usize;

/// The address by which a shader reaches the first byte of `Dispatch::allocations[index]`.
pub fn device_address(index: usize) -> u64 {
    Pointer::Allocation(index as u64).encode()
}

/// The memory of one thread in a dispatch.
pub(crate) struct Memory<'d> {
    kernel: &'d Executable,
    pub tables: &'d Tables<'d>,
    /// The running workgroup's shared and private memory.
    pub scratch: Scratch,
}

impl<'d> Memory<'d> {
    pub fn new(kernel: &'d Executable, tables: &'d Tables<'d>) -> Self {
        Self { kernel, tables, scratch: Scratch::new(kernel.layout.bytes()) }
    }

    /// Clears the shared variables that start as zeros, and returns whether there are any.
    pub fn start_workgroup(&mut self) -> bool {
        self.kernel.layout.zeroed.iter().for_each(|range| self.scratch.clear(range.clone()));
        !self.kernel.layout.zeroed.is_empty()
    }

    /// What is the same about an access in every lane.
    #[inline]
    pub fn site<'s>(&'s self, statement: &'s Statement, address: &'s Address) -> Site<'s> {
        let (program, variables) = (&self.kernel.program, &self.kernel.program.declarations.variables);
        let (ty, count) = (program.ty(statement.accessed()[0]), statement.accessed().len());
        let whole = if let Base::Variable(variable) = address.base { Some(variable) } else { None };
        let private =
            whole.map(|variable| (variable, &variables[variable])).filter(|(_, info)| info.space == Space::Private);
        let private = private.map(|(variable, info)| (variable, info.size.into()));
        Site { statement, address, ty, count, span: whole.map(|variable| self.variable(variable)), private }
    }

    /// Where an access of the invocation `local`, whose values `get` gives, lands.
    #[inline]
    pub fn locate<'s>(&'s self, site: &Site<'s>, local: u32, get: &impl Fn(Value) -> u64) -> Result<Place<'s>, Miss> {
        let (span, start) = site.span.map_or_else(|| self.base(site.address, get), |span| Ok((span, 0)))?;
        let (size, offset) = (u64::from(site.ty.bytes()), self.offset(site.address, start, get)?);
        let (length, limit) = (size * site.count as u64, site.private.map_or(span.len(), |(_, size)| size));
        let inside = u64::try_from(offset).ok().filter(|offset| offset.saturating_add(length) <= limit);
        let offset =
            inside.ok_or_else(|| Miss::Bytes { offset, length, limit, index: runtime_index(site.address, get) })?;
        let (offset, step) = site
            .private
            .map_or((offset, size), |(variable, _)| self.kernel.layout.private(variable, local, offset, size));
        let place = Place { span: span.part(offset, u64::MAX), step };
        if matches!(site.statement.kind, Kind::Atomic(..)) && !place.address().is_multiple_of(size as usize) {
            return Err(Miss::Misaligned { offset });
        }
        Ok(place)
    }

    /// The bytes from an address's base to the end of its buffer.
    pub fn size(&self, address: &Address, get: &impl Fn(Value) -> u64) -> Result<u64, Miss> {
        self.base(address, get).map(|(span, start)| span.len().saturating_sub(start))
    }

    /// The memory that an address counts from, and how far into it. For a private variable, the whole scratch.
    #[inline]
    fn base(&self, address: &Address, get: &impl Fn(Value) -> u64) -> Result<(Span<'_>, u64), Miss> {
        match address.base {
            Base::Variable(variable) => Ok((self.variable(variable), 0)),
            Base::Descriptor { variable, index, .. } => {
                let (spans, index) = (self.tables.descriptors(variable), get(index) as u32);
                spans
                    .get(index as usize)
                    .map(|&span| (span, 0))
                    .ok_or(Miss::Descriptor { index: index as i32, count: spans.len() })
            }
            Base::Pointer(pointer) => {
                let (target, offset) = Pointer::decode(get(pointer));
                self.pointee(target).map(|span| (span, offset)).ok_or(Miss::Pointer(get(pointer)))
            }
        }
    }

    #[inline]
    fn variable(&self, variable: Variable) -> Span<'_> {
        let info = &self.kernel.program.declarations.variables[variable];
        match info.space {
            Space::Private => self.scratch.span(),
            Space::Shared { .. } => self.scratch.span().part(self.kernel.layout.offset(variable), info.size.into()),
            _ => self.tables.descriptors(variable).first().copied().unwrap_or_default(),
        }
    }

    /// A shader can forge a pointer, so it leads only to writable memory whose address the shader takes.
    fn pointee(&self, pointer: Pointer) -> Option<Span<'_>> {
        match pointer {
            Pointer::Allocation(index) => self.tables.allocations().get(usize::try_from(index).ok()?).copied(),
            Pointer::Variable(variable, descriptor) => {
                match self.kernel.program.declarations.variables.get(variable).filter(|info| info.addressed)?.space {
                    Space::Shared { .. } => Some(self.variable(variable)).filter(|_| descriptor == 0),
                    Space::Buffer(_) => self.tables.descriptors(variable).get(descriptor as usize).copied(),
                    _ => None,
                }
            }
        }
    }

    #[inline]
    fn offset(&self, address: &Address, start: u64, get: &impl Fn(Value) -> u64) -> Result<i64, Miss> {
        let mut offset = (start + u64::from(address.offset)) as i64;
        for subscript in &address.indices {
            let index = get(subscript.value) as i32;
            let inside = match subscript.bound {
                Some(bound) => (index as u32) < bound,
                None => index >= 0 || matches!(address.base, Base::Pointer(_)),
            };
            if !inside && self.kernel.bounds == Bounds::Fault {
                return Err(Miss::Index { index, bound: subscript.bound });
            }
            offset = offset.saturating_add(i64::from(index) * i64::from(subscript.stride));
        }
        Ok(offset)
    }
}

/// The element of the runtime array that the address lies in.
fn runtime_index(address: &Address, get: &impl Fn(Value) -> u64) -> Option<miss::Element> {
    let subscript =
        address.indices.iter().find(|index| index.bound.is_none()).filter(|_| address.variable().is_some())?;
    Some(miss::Element { index: get(subscript.value) as i32, stride: subscript.stride })
}
