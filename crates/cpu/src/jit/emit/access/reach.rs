//! Finds the memory that an address lies in, and the terms of its offset there.

use std::mem::offset_of;

use lanecraft_ir::{Address, Base, Index, Pointer, Space, Value, Variable};

use crate::jit::analysis::Origin;
use crate::jit::emit::code::{Block, Ty, Val};
use crate::jit::emit::{Emitter, field};
use crate::jit::runtime::Context;
use crate::memory::{Span, Tables};

/// The memory that all active lanes reach, and where in it.
#[derive(Clone)]
pub(super) struct Reach {
    pub start: Val,
    /// In bytes, as an `i64` below 2³¹.
    pub size: Val,
    pub offset: u64,
    pub terms: Vec<Term>,
}

#[derive(Clone)]
pub(super) struct Term {
    pub lanes: Lanes,
    pub stride: u64,
    pub bound: Option<u32>,
    /// The most that the index is in any lane, active or not, read as unsigned.
    pub maximum: u64,
    /// By how much the index is likely to grow from lane to lane, if it does.
    pub step: u64,
}

/// An `i32` in each lane.
#[derive(Clone)]
pub(super) enum Lanes {
    /// A scalar for each run, and an offset from that for each lane.
    Linear {
        bases: Vec<Val>,
        offsets: Vec<i64>,
    },
    Vector(Val, Origin),
}

impl Lanes {
    pub fn is_uniform(&self) -> bool {
        matches!(self, Self::Linear { bases, offsets } if bases.len() == 1 && offsets.iter().all(|&offset| offset == 0))
    }

    pub fn origin(&self) -> Option<Origin> {
        if let Self::Vector(_, origin) = self { Some(*origin) } else { None }
    }
}

/// One entry of the dispatch's [`Tables`], read at the function's start.
#[derive(Clone)]
pub(in crate::jit::emit) struct Spans {
    array: Val,
    count: Val,
    first: (Val, Val),
}

/// Offsets within this many bits fit an `i32` index.
const NEAR_BITS: u32 = 31;

impl Emitter<'_> {
    /// Goes to `slow` if the active lanes do not all lie in one memory.
    pub(super) fn reach(&mut self, address: &Address, slow: Block) -> Option<Reach> {
        let mut terms = Vec::new();
        let (start, size) = match address.base {
            Base::Variable(variable) => self.variable(variable),
            Base::Descriptor { variable, index, .. } => {
                let index = self.agreed(index, 0, slow);
                self.pick(Tables::entry(variable), &index)
            }
            Base::Pointer(pointer) => {
                let shape = self.shape(pointer);
                let varies = !self.analysis.is_uniform(pointer);
                if varies && self.analysis.flat_run(pointer) > 1 && shape.is_linear() {
                    return None;
                }
                if varies {
                    let low = self.code.with(
                        "and",
                        &self.code.convert("trunc", &self.vector(pointer), Ty::I32),
                        (1 << NEAR_BITS) - 1,
                    );
                    terms.push(Term {
                        lanes: Lanes::Vector(low, shape.origin()),
                        stride: 1,
                        bound: None,
                        maximum: u32::MAX.into(),
                        step: 0,
                    });
                }
                let pointer = self.agreed(pointer, if varies { NEAR_BITS } else { 0 }, slow);
                self.allocation(&pointer)
            }
        };
        let mut offset = u64::from(address.offset);
        for index in &address.indices {
            match self
                .program
                .constant(index.value)
                .filter(|&element| element < index.bound.unwrap_or(1 << NEAR_BITS).into())
            {
                Some(element) => offset = offset.saturating_add(element * u64::from(index.stride)),
                None => terms.push(self.term(index)),
            }
        }
        (offset < 1 << NEAR_BITS).then_some(Reach { start, size, offset, terms })
    }

    fn term(&self, index: &Index) -> Term {
        let (value, shape) = (index.value, self.shape(index.value));
        let lanes = if shape.is_linear() {
            let offsets = (0..self.gang.width).map(|lane| i64::from(shape.offset(lane) as i32)).collect();
            Lanes::Linear { bases: self.parts_for(value, value), offsets }
        } else {
            Lanes::Vector(self.vector(value), shape.origin())
        };
        let maximum = self.ranges.get(self.program, value).maximum();
        Term { lanes, stride: index.stride.into(), bound: index.bound, maximum, step: 1 }
    }

    pub(super) fn lanes_vector(&self, lanes: &Lanes) -> Val {
        let code = self.code;
        match lanes {
            Lanes::Vector(vector, _) => vector.clone(),
            Lanes::Linear { bases, offsets } => {
                let run = self.gang.width / bases.len() as u32;
                let bases = code.concatenate(&bases.iter().map(|base| code.splat(base, run)).collect::<Vec<_>>());
                code.binary("add", &bases, &Val::lanes(Ty::I32, offsets.iter().map(|&offset| offset as u64)))
            }
        }
    }

    /// The one value, without its `ignored` low bits, that all active lanes have. Goes to `slow` if they differ.
    fn agreed(&self, value: Value, ignored: u32, slow: Block) -> Val {
        let code = self.code;
        if self.analysis.is_uniform(value) {
            return self.lane(value, 0);
        }
        let vector = code.with("and", &self.vector(value), u64::MAX << ignored);
        let first = code.extract(&vector, &self.lowest_active());
        code.hope(
            &self.covers_active(&code.to_bits(&code.compare("icmp eq", &vector, &code.splat(&first, self.gang.width)))),
            slow,
        );
        first
    }

    fn variable(&mut self, variable: Variable) -> (Val, Val) {
        let (code, info) = (self.code, &self.program.declarations.variables[variable]);
        let size = Val::scalar(Ty::I64, info.size.into());
        let own = || code.advance_by(&self.scratch, self.layout.offset(variable));
        match (&info.space, &self.gang_index) {
            (Space::Private, Some(gang)) if self.layout.resident > 1 => {
                (code.element(&own(), gang, self.layout.gang_stride), size)
            }
            (Space::Private | Space::Shared { .. }, _) => (own(), size),
            (Space::Constant(_), _) => (self.spans(Tables::entry(variable)).first.0, size),
            _ => {
                let (start, size) = self.spans(Tables::entry(variable)).first;
                let known = self.program.declarations.known.sizes[variable];
                (start, known.map_or(size, |size| Val::scalar(Ty::I64, size.into())))
            }
        }
    }

    /// The rest of the allocation that a device address lies in. Any other pointer gets no bytes.
    fn allocation(&mut self, pointer: &Val) -> (Val, Val) {
        let code = self.code;
        let (start, size) = self
            .pick(Tables::ALLOCATIONS, &code.with("sub", &code.with("lshr", pointer, Pointer::OFFSET_BITS.into()), 1));
        let offset = code.with("and", pointer, (1 << Pointer::OFFSET_BITS) - 1);
        (code.advance(&start, &offset), code.intrinsic("usub.sat", &[&size, &offset]))
    }

    /// An index out of range gets the empty span after the others.
    fn pick(&mut self, entry: usize, index: &Val) -> (Val, Val) {
        let (code, spans) = (self.code, self.spans(entry));
        let index = code.intrinsic("umin", &[&code.resize("zext", index, Ty::I64), &spans.count]);
        self.read_span(&code.element(&spans.array, &index, size_of::<Span<'_>>() as u64))
    }

    fn read_span(&self, span: &Val) -> (Val, Val) {
        (
            self.code.load(Ty::POINTER, span),
            self.code.load(Ty::I64, &self.code.advance_by(span, size_of::<usize>() as u64)),
        )
    }

    fn spans(&mut self, entry: usize) -> Spans {
        if let Some(spans) = self.spans.get(&entry) {
            return spans.clone();
        }
        let code = self.code;
        let (all, entries) = (
            field(code, Ty::POINTER, offset_of!(Context, spans)),
            field(code, Ty::POINTER, offset_of!(Context, entries)),
        );
        let spans = code.at_entry(|| {
            let [first, count] =
                [0, 1].map(|word| code.load(Ty::I32, &code.advance_by(&entries, 4 * (2 * entry as u64 + word))));
            let array = code.element(&all, &first, size_of::<Span<'_>>() as u64);
            Spans { first: self.read_span(&array), count: code.resize("zext", &count, Ty::I64), array }
        });
        self.spans.entry(entry).or_insert(spans).clone()
    }

    /// The offsets below which `bytes` still lie within the memory.
    pub(super) fn room(&self, reach: &Reach, bytes: u64) -> Val {
        match reach.size.constant {
            Some(size) => Val::scalar(Ty::I64, size.saturating_sub(bytes - 1)),
            None => self.code.intrinsic("usub.sat", &[&reach.size, &Val::scalar(Ty::I64, bytes - 1)]),
        }
    }
}

impl Term {
    /// The bound that has to be checked.
    pub fn doubtful_bound(&self) -> Option<u32> {
        self.bound.filter(|&bound| self.maximum >= bound.into())
    }

    /// The most that the index is, once that has been checked.
    pub fn last(&self) -> u64 {
        self.doubtful_bound().map_or(self.maximum, |bound| u64::from(bound) - 1)
    }
}

impl Reach {
    /// Whether indices within their bounds keep `bytes` within the memory, so that its size needs no check.
    pub fn is_enclosed(&self, bytes: u64) -> bool {
        let last = |end: u64, term: &Term| end.checked_add(term.last() * term.stride);
        self.terms
            .iter()
            .try_fold(self.offset + bytes, last)
            .zip(self.size.constant)
            .is_some_and(|(end, size)| end <= size)
    }
}
