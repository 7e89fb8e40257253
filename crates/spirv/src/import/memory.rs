//! Loads, stores and copies of values of any type.

use lanecraft_ir::{Address, Kind, Region, Space, Term, Type, Values};
use spirv::{MemoryAccess, Op};

use super::{Data, Importer, Place, Terms};
use crate::error::Limit;
use crate::module::Instruction;
use crate::types::ir_type;
use crate::{Error, Id, Layout, Result, Scalar};

/// A value with more scalars than this stays in memory, and is copied by loops.
pub(super) const LARGE: u64 = 256;

/// Adjacent scalars that one statement moves: their offset, type and number.
type Run = (u32, Type, usize);

pub(super) fn runs(layout: &Layout) -> Result<Vec<Run>> {
    Limit::SCALARS.check(scalar_count(layout))?;
    let mut runs = Vec::new();
    collect_runs(layout, 0, &mut runs)?;
    Ok(runs)
}

fn scalar_count(layout: &Layout) -> u64 {
    match layout {
        Layout::Scalar(_) | Layout::Address => 1,
        Layout::Vector { length, .. } => (*length).into(),
        Layout::Matrix { columns, rows, .. } => (columns * rows).into(),
        Layout::Array { element, length, .. } => {
            scalar_count(element).max(1).saturating_mul(length.unwrap_or(0).into())
        }
        Layout::Struct { members, .. } => {
            members.iter().fold(0, |sum, member| scalar_count(&member.layout).saturating_add(sum))
        }
    }
}

fn collect_runs(layout: &Layout, offset: u64, runs: &mut Vec<Run>) -> Result<()> {
    let mut vector = |offset: u64, scalar: Scalar, length: u32, stride: u32| -> Result<()> {
        let ty = ir_type(scalar);
        let (count, each) = if stride == ty.bytes() { (1, length) } else { (length, 1) };
        for place in 0..count {
            runs.push((Limit::OFFSET.check(offset + u64::from(place * stride))?, ty, each as usize));
        }
        Ok(())
    };
    match *layout {
        Layout::Address => vector(offset, Scalar::U64, 1, 8),
        Layout::Scalar(scalar) => vector(offset, scalar, 1, scalar.size()),
        Layout::Vector { scalar, length } => vector(offset, scalar, length, scalar.size()),
        Layout::Matrix { scalar, columns, rows, column_stride, row_stride } => (0..columns)
            .try_for_each(|column| vector(offset + u64::from(column * column_stride), scalar, rows, row_stride)),
        Layout::Array { length: None, .. } => Err(Error::invalid("a runtime array is accessed whole")),
        Layout::Array { ref element, stride, length: Some(length) } => {
            (0..length).try_for_each(|index| collect_runs(element, offset + u64::from(index) * u64::from(stride), runs))
        }
        Layout::Struct { ref members, .. } => {
            members.iter().try_for_each(|member| collect_runs(&member.layout, offset + u64::from(member.offset), runs))
        }
    }
}

fn moved(address: &Address, offset: u32) -> Result<Address> {
    Ok(Address { offset: Limit::OFFSET.check(u64::from(address.offset) + u64::from(offset))?, ..address.clone() })
}

impl<'a> Importer<'a> {
    pub(super) fn access(&mut self, instruction: Instruction<'a>) -> Result<()> {
        let (first, second) = (instruction.word(0)?, instruction.word(1)?);
        match instruction.op {
            Op::Load => {
                let (place, _) = self.with_operands(instruction.word(2)?, instruction.rest(3))?;
                self.fetch(instruction, &place)
            }
            Op::Store => {
                let (place, _) = self.with_operands(first, instruction.rest(2))?;
                if place.preloaded { Ok(()) } else { self.assign(&place, second) }
            }
            _ => {
                let (target, rest) = self.with_operands(first, instruction.rest(2))?;
                let (source, _) =
                    self.with_operands(second, if rest.is_empty() { instruction.rest(2) } else { rest })?;
                self.copy(&target, &source)
            }
        }
    }

    /// The place that `pointer` leads to, under the memory operands that start `words`; and the words after them.
    fn with_operands<'w>(&self, pointer: Id, words: &'w [u32]) -> Result<(Place, &'w [u32])> {
        let (mut place, mut words) = (self.place(pointer)?, words.iter());
        let flags = MemoryAccess::from_bits_retain(words.next().copied().unwrap_or(0));
        place.ordering.volatile |= flags.contains(MemoryAccess::VOLATILE);
        place.ordering.non_private = flags.contains(MemoryAccess::NON_PRIVATE_POINTER);
        if flags.contains(MemoryAccess::ALIGNED) {
            words.next();
        }
        for _ in (flags & (MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE)).iter() {
            place.ordering.scope = self.scope(words.next().copied().unwrap_or(0))?;
        }
        Ok((place, words.as_slice()))
    }

    /// Gives the instruction's result the value that `place` holds now.
    pub(super) fn fetch(&mut self, instruction: Instruction<'_>, place: &Place) -> Result<()> {
        let ty = instruction.word(0)?;
        if self.types.scalar_count(ty)? <= LARGE {
            return self.define(instruction, &self.read(place)?);
        }
        let snapshot = self.allocate("", ty, Space::Private)?;
        self.copy(&snapshot, place)?;
        self.bind(instruction, Data::Stored(snapshot))
    }

    pub(super) fn assign(&mut self, place: &Place, value: Id) -> Result<()> {
        match self.item(value)?.data.clone() {
            Data::Stored(source) => self.copy(place, &source),
            _ if self.is_large_constant(value) => {
                let table = self.table_of(value)?;
                self.copy(place, &table)
            }
            _ => self.write(place, &self.terms(value)?),
        }
    }

    pub(super) fn read(&self, place: &Place) -> Result<Terms<'a>> {
        let mut terms = Vec::new();
        for (offset, ty, count) in runs(&place.layout)? {
            let load = Kind::Load(moved(&place.address, offset)?, place.ordering);
            terms.extend(self.builder.terms(load, &[], std::iter::repeat_n(ty, count)));
        }
        Ok(terms)
    }

    pub(super) fn write(&mut self, place: &Place, terms: &[Term<'_>]) -> Result<()> {
        let runs = runs(&place.layout)?;
        if !runs
            .iter()
            .flat_map(|&(_, ty, count)| std::iter::repeat_n(ty, count))
            .eq(terms.iter().map(|term| term.ty()))
        {
            return Err(Error::invalid("a stored value does not have its pointer's type"));
        }
        self.spend(runs.len())?;
        let mut values = terms.iter().map(|term| term.value);
        for (offset, _, count) in runs {
            let operands: Values = values.by_ref().take(count).collect();
            self.builder.push(Kind::Store(moved(&place.address, offset)?, place.ordering), &operands, []);
        }
        Ok(())
    }

    fn copy(&mut self, target: &Place, source: &Place) -> Result<()> {
        let builder = self.builder;
        match (&*target.layout, &*source.layout) {
            _ if scalar_count(&source.layout) <= LARGE => self.write(target, &self.read(source)?),
            (Layout::Struct { members, .. }, Layout::Struct { .. }) => {
                (0..members.len() as u32).try_for_each(|member| {
                    self.copy(&target.step(builder.int(member))?, &source.step(builder.int(member))?)
                })
            }
            (Layout::Array { length: Some(length), .. }, Layout::Array { length: other, .. })
                if Some(*length) == *other =>
            {
                let (counter, label) = (builder.scalar_variable(Type::I32, Space::Private), builder.label());
                builder.set(counter, builder.int(0).value);
                let (statements, outcome) = builder.collect(|| {
                    let index = builder.get(counter, Type::I32);
                    builder.when(
                        (!index.below(i64::from(*length))).value,
                        Region { exit: Some(label), ..Region::default() },
                    );
                    builder.set(counter, (index + 1).value);
                    self.copy(&target.step(index)?, &source.step(index)?)
                });
                builder.push(
                    Kind::Loop(label, Values::new(), Region { statements, ..Region::default() }.into()),
                    &[],
                    [],
                );
                outcome
            }
            _ => Err(Error::invalid("a copy's source and target differ in type")),
        }
    }
}
