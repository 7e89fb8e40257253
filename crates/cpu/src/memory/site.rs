//! Carries out an access that has been found to be in bounds.

use lanecraft_ir::{Address, Kind, Statement, Type, Value, Variable};

use super::Span;

/// What is the same about a load, a store or an atomic in every lane.
pub(crate) struct Site<'s> {
    pub(super) statement: &'s Statement,
    pub(super) address: &'s Address,
    pub(super) ty: Type,
    pub(super) count: usize,
    /// The memory, unless it depends on the lane.
    pub(super) span: Option<Span<'s>>,
    /// A private variable, and its size.
    pub(super) private: Option<(Variable, u64)>,
}

/// Where one lane's access lands.
#[derive(Clone, Copy)]
pub(crate) struct Place<'s> {
    /// The memory from its first byte on.
    pub(super) span: Span<'s>,
    /// The bytes between its scalars.
    pub(super) step: u64,
}

impl Place<'_> {
    /// The host address of its first byte.
    pub fn address(self) -> usize {
        self.span.range().start
    }
}

impl<'s> Site<'s> {
    /// Finds the offsets of many lanes at once, given each index's row of lanes, and returns their memory. Like
    /// compiled code, it gives up unless all are plainly in bounds.
    #[inline]
    pub fn plain_offsets<'r>(&self, row: impl Fn(Value) -> &'r [u64], offsets: &mut [u64]) -> Option<Span<'s>> {
        let span = self.span.filter(|_| self.private.is_none() && !matches!(self.statement.kind, Kind::Atomic(..)))?;
        let room = span.len().checked_sub(u64::from(self.ty.bytes()) * self.count as u64)?;
        offsets.fill(self.address.offset.into());
        let mut inside = self.address.offset as u64 <= room;
        for index in &self.address.indices {
            let bound = index.bound.map_or(1 << 31, u64::from);
            for (offset, &element) in offsets.iter_mut().zip(row(index.value)) {
                *offset = offset.wrapping_add(u64::from(element as u32) * u64::from(index.stride));
                inside &= (element < bound) & (*offset <= room);
            }
        }
        inside.then_some(span)
    }

    /// What the memory holds now.
    #[inline]
    pub fn peek(&self, place: Place<'_>) -> [u64; 4] {
        let mut scalars = [0; 4];
        for (index, scalar) in (0..).zip(&mut scalars[..self.count]) {
            *scalar = place.span.cell(index * place.step, self.ty).map_or(0, |cell| cell.read());
        }
        scalars
    }

    /// Returns the statement's results.
    #[inline]
    pub fn perform(&self, place: Place<'_>, get: &impl Fn(Value) -> u64) -> [u64; 4] {
        let operands = &self.statement.operands;
        match self.statement.kind {
            Kind::Store(..) => {
                for (index, &operand) in (0..).zip(operands) {
                    place.span.cell(index * place.step, self.ty).inspect(|cell| cell.write(get(operand)));
                }
                [0; 4]
            }
            Kind::Atomic(op, ..) => {
                let [operand, expected] = [0, 1].map(|index| operands.get(index).map_or(0, |&value| get(value)));
                [place.span.cell(0, self.ty).and_then(|cell| cell.update(op, operand, expected)).unwrap_or(0), 0, 0, 0]
            }
            _ => self.peek(place),
        }
    }
}
