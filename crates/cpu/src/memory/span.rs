//! Bytes that many threads may read and write at once.
//!
//! Shaders race, and that must not be undefined behaviour of ours, so no reference to these bytes is ever made:
//! each access is a volatile or an atomic one through a raw pointer.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::SeqCst};

use lanecraft_ir::{AtomicOp, Operands, Type};

/// Memory lent to a dispatch. Copies of it may be bound in several places.
///
/// Atomics need its start aligned to their size; 64 bytes is fastest.
#[derive(Clone, Copy, Debug)]
pub struct View<'a>(pub(crate) Span<'a>);

impl<'a> View<'a> {
    /// Lends `bytes`.
    pub fn new(bytes: &'a mut [u8]) -> Self {
        Self(Span { start: bytes.as_mut_ptr(), len: bytes.len() as u64, lifetime: PhantomData })
    }

    /// Lends memory that others may reach meanwhile.
    ///
    /// # Safety
    /// The bytes can be read and written for `'a`, and no reference to them exists during that time.
    pub unsafe fn from_raw(start: *mut u8, len: usize) -> Self {
        Self(Span { start, len: len as u64, lifetime: PhantomData })
    }

    /// A part of it, if the range lies within it.
    pub fn slice(self, range: Range<usize>) -> Option<Self> {
        (range.start <= range.end && range.end as u64 <= self.0.len)
            .then(|| Self(self.0.part(range.start as u64, range.len() as u64)))
    }
}

/// Compiled code reads this layout.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Span<'a> {
    start: *mut u8,
    len: u64,
    lifetime: PhantomData<&'a ()>,
}

// SAFETY: the bytes are borrowed for `'a`, and reached only by volatile and atomic accesses.
unsafe impl Send for Span<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Span<'_> {}

impl Default for Span<'_> {
    fn default() -> Self {
        Self::read_only(&[])
    }
}

impl<'a> Span<'a> {
    /// For push constants and tables, which the IR's verifier lets no statement write.
    pub fn read_only(bytes: &'a [u8]) -> Self {
        Self { start: bytes.as_ptr().cast_mut(), len: bytes.len() as u64, lifetime: PhantomData }
    }

    pub fn len(self) -> u64 {
        self.len
    }

    pub fn start(self) -> *mut u8 {
        self.start
    }

    /// Its host addresses.
    pub fn range(self) -> Range<usize> {
        self.start.addr()..self.start.addr() + self.len as usize
    }

    pub fn bytes(self) -> impl Iterator<Item = u8> {
        (0..self.len).map(move |offset| self.cell(offset, Type::I8).map_or(0, |cell| cell.read() as u8))
    }

    /// As much of the given range as lies within it.
    pub fn part(self, offset: u64, len: u64) -> Self {
        let offset = offset.min(self.len);
        Self { start: self.start.wrapping_add(offset as usize), len: len.min(self.len - offset), ..self }
    }

    #[inline]
    pub fn cell(self, offset: u64, ty: Type) -> Option<Cell<'a>> {
        let span = self.part(offset, ty.bytes().into());
        (span.len == u64::from(ty.bytes())).then_some(Cell { span, ty })
    }
}

/// The bytes of one scalar.
pub(crate) struct Cell<'a> {
    span: Span<'a>,
    ty: Type,
}

/// Lets a volatile access be unaligned.
#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Unaligned<T>(T);

macro_rules! by_size {
    ($cell:expr, |$word:ident, $atomic:ident| $body:expr) => {
        by_size!($cell, $word, $atomic, $body; 1 u8 AtomicU8, 2 u16 AtomicU16, 4 u32 AtomicU32, _ u64 AtomicU64)
    };
    ($cell:expr, $word:ident, $atomic:ident, $body:expr; $($size:tt $plain:ident $shared:ident),*) => {
        match $cell.ty.bytes() {
            $($size => {
                type $word = $plain;
                #[allow(dead_code)]
                type $atomic = $shared;
                $body
            })*
        }
    };
}

#[allow(clippy::useless_conversion)]
impl Cell<'_> {
    #[inline]
    pub fn read(&self) -> u64 {
        // SAFETY: a cell's bytes lie within a live span.
        by_size!(self, |Word, Atomic| u64::from(unsafe { self.span.start.cast::<Unaligned<Word>>().read_volatile().0 }))
            & self.ty.ones()
    }

    #[inline]
    pub fn write(&self, bits: u64) {
        // SAFETY: a cell's bytes lie within a live span, and no statement writes a read-only one.
        by_size!(self, |Word, Atomic| unsafe {
            self.span.start.cast::<Unaligned<Word>>().write_volatile(Unaligned(bits as Word))
        });
    }

    /// Returns what the cell held, or nothing if it is not aligned.
    pub fn update(&self, op: AtomicOp, operand: u64, expected: u64) -> Option<u64> {
        let next = |old: u64| match op {
            AtomicOp::Load => None,
            AtomicOp::Store | AtomicOp::Exchange => Some(operand),
            AtomicOp::CompareExchange => Some(operand).filter(|_| old == expected),
            AtomicOp::Update(op) => Some(op.evaluate(&Operands::pair(self.ty, old, operand))),
        };
        self.span.start.addr().is_multiple_of(self.ty.bytes() as usize).then(|| {
            by_size!(self, |Word, Atomic| {
                // SAFETY: a cell's bytes lie within a live span, and their alignment was just checked.
                let atomic = unsafe { Atomic::from_ptr(self.span.start.cast()) };
                u64::from(
                    atomic
                        .fetch_update(SeqCst, SeqCst, |old| next(old.into()).map(|new| new as Word))
                        .unwrap_or_else(|old| old),
                )
            })
        })
    }
}

/// One thread's zeroed memory, aligned for the widest vector.
pub(crate) struct Scratch(Vec<UnsafeCell<Line>>);

#[repr(align(64))]
struct Line(#[allow(dead_code)] [u8; 64]);

impl Scratch {
    pub fn new(bytes: u64) -> Self {
        Self((0..bytes.div_ceil(64)).map(|_| Line([0; 64]).into()).collect())
    }

    pub fn span(&self) -> Span<'_> {
        Span {
            start: UnsafeCell::raw_get(self.0.as_ptr()).cast(),
            len: size_of_val(&*self.0) as u64,
            lifetime: PhantomData,
        }
    }

    pub fn clear(&mut self, range: Range<u64>) {
        let span = self.span().part(range.start, range.end - range.start);
        // SAFETY: the part lies within the scratch, which is borrowed exclusively.
        unsafe { span.start.write_bytes(0, span.len as usize) };
    }
}
