//! The memory that a shader reaches, and the one checked way to reach it.
//!
//! The interpreter makes every access through [`Memory::access`]. Compiled code has fast paths of its own, and falls
//! back to it for anything that is not plainly in bounds, so only this module decides what is out of them.

mod layout;
mod miss;
mod span;
mod tables;

use lanecraft_ir::{Address, Base, Kind, Pointer, Space, Statement, Value, Variable};
pub(crate) use layout::Layout;
pub(crate) use miss::Miss;
pub use span::View;
pub(crate) use span::{Scratch, Span};
pub(crate) use tables::{Entry, Needs, Tables};

use crate::{Bounds, Kernel};

/// The most bytes in one buffer, so that an offset fits the 32-bit lanes of a gather.
pub const MAX_BUFFER_BYTES: usize = i32::MAX as usize;

/// The address by which a shader reaches the first byte of `Dispatch::allocations[index]`.
pub fn device_address(index: usize) -> u64 {
    Pointer::Allocation(index as u64).encode()
}

/// The memory of one thread in a dispatch.
pub(crate) struct Memory<'d> {
    kernel: &'d Kernel,
    pub tables: &'d Tables<'d>,
    /// The running workgroup's shared and private memory.
    pub scratch: Scratch,
}

impl<'d> Memory<'d> {
    pub fn new(kernel: &'d Kernel, tables: &'d Tables<'d>) -> Self {
        Self { kernel, tables, scratch: Scratch::new(kernel.layout.bytes()) }
    }

    /// Clears the shared variables that start as zeros, and returns whether there are any.
    pub fn start_workgroup(&mut self) -> bool {
        self.kernel.layout.zeroed.iter().for_each(|range| self.scratch.clear(range.clone()));
        !self.kernel.layout.zeroed.is_empty()
    }

    /// Runs a load, a store, an atomic or a size query for the invocation `local`, whose values `get` gives.
    #[inline]
    pub fn access(&self, statement: &Statement, local: u32, get: &impl Fn(Value) -> u64) -> Result<[u64; 4], Miss> {
        let (program, mut results) = (&self.kernel.program, [0; 4]);
        let Some(address) = statement.address() else { return Ok(results) };
        let (span, start) = self.base(address, get)?;
        if matches!(statement.kind, Kind::BufferSize(_)) {
            return Ok([span.len().saturating_sub(start), 0, 0, 0]);
        }
        let (ty, count) = (program.ty(statement.accessed()[0]), statement.accessed().len());
        let (size, offset) = (u64::from(ty.bytes()), self.offset(address, start, get)?);
        let private =
            address.variable().filter(|&variable| program.declarations.variables[variable].space == Space::Private);
        let limit = private.map_or(span.len(), |variable| program.declarations.variables[variable].size.into());
        let outside = || Miss::Bytes { offset, length: size * count as u64, limit, index: runtime_index(address, get) };
        let offset = u64::try_from(offset)
            .ok()
            .filter(|offset| offset.saturating_add(size * count as u64) <= limit)
            .ok_or_else(outside)?;
        let (offset, step) = match private {
            Some(variable) => self.kernel.layout.private(variable, local, offset, size),
            None => (offset, size),
        };
        let operand = |place: usize| statement.operands.get(place).map_or(0, |&value| get(value));
        for (place, result) in results.iter_mut().enumerate().take(count) {
            let cell = span.cell(offset + place as u64 * step, ty).ok_or_else(outside)?;
            match statement.kind {
                Kind::Store(..) => cell.write(operand(place)),
                Kind::Atomic(op, ..) => {
                    *result = cell.update(op, operand(0), operand(1)).ok_or(Miss::Misaligned { offset })?
                }
                _ => *result = cell.read(),
            }
        }
        Ok(results)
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
