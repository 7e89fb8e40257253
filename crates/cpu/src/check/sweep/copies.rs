//! The buffers that a shader may write, and copies of them for further runs.

use std::ops::Range;

use lanecraft_ir::{Kind, Program, Space};

use crate::View;
use crate::memory::{Span, Tables};

/// The memory that a dispatch may write, as it was before.
pub(in crate::check) struct Initial {
    /// Host addresses, in order, with views that overlap joined.
    pub ranges: Vec<Range<usize>>,
    contents: Vec<Vec<u8>>,
}

/// The bytes of one range, placed so that each is aligned as the original is.
pub(in crate::check) struct Copy {
    storage: Vec<u8>,
    start: usize,
}

impl Copy {
    pub fn bytes(&self) -> &[u8] {
        &self.storage[self.start..]
    }

    pub fn range(&self) -> Range<usize> {
        self.bytes().as_ptr().addr()..self.bytes().as_ptr_range().end.addr()
    }
}

fn written<'d>(program: &Program, tables: &Tables<'d>) -> Vec<Span<'d>> {
    let mut spans = Vec::new();
    program.body.walk(&mut |statement| match statement
        .address()
        .filter(|_| matches!(statement.kind, Kind::Store(..) | Kind::Atomic(..)))
    {
        Some(address) if matches!(program.space(address), Some(Space::Buffer(_))) => {
            spans.extend(address.variable().into_iter().flat_map(|variable| tables.descriptors(variable)));
        }
        Some(address) if address.variable().is_none() => {
            let pointed = program
                .declarations
                .variables
                .iter()
                .filter(|(_, info)| info.addressed && matches!(info.space, Space::Buffer(_)));
            spans.extend(pointed.flat_map(|(variable, _)| tables.descriptors(variable)).chain(tables.allocations()));
        }
        _ => {}
    });
    spans
}

/// The ranges of `spans`, joined where they overlap.
fn joined(spans: &[Span<'_>]) -> Vec<Range<usize>> {
    let mut ranges: Vec<_> = spans.iter().map(|span| span.range()).filter(|range| !range.is_empty()).collect();
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, joined| (next.start < joined.end).then(|| joined.end = joined.end.max(next.end)).is_some());
    ranges
}

/// The ranges that may be written, widened to hold every view that overlaps one.
pub(in crate::check) fn written_ranges(program: &Program, tables: &Tables<'_>) -> Vec<Range<usize>> {
    let written = joined(&written(program, tables));
    joined(&tables.spans).into_iter().filter(|range| written.iter().any(|inner| range.contains(&inner.start))).collect()
}

/// What the ranges hold now.
pub(in crate::check) fn contents(ranges: &[Range<usize>], tables: &Tables<'_>) -> Vec<Vec<u8>> {
    let read = |range: &Range<usize>| {
        let mut bytes = Vec::with_capacity(range.len());
        while let Some(span) = tables
            .spans
            .iter()
            .find(|span| bytes.len() < range.len() && span.range().contains(&(range.start + bytes.len())))
        {
            bytes.extend(span.part((range.start + bytes.len() - span.range().start) as u64, u64::MAX).bytes());
        }
        bytes
    };
    ranges.iter().map(read).collect()
}

impl Initial {
    /// The contents are `kept` only if a second run will need them.
    pub fn new(ranges: Vec<Range<usize>>, tables: &Tables<'_>, kept: bool) -> Self {
        Self { contents: if kept { contents(&ranges, tables) } else { Vec::new() }, ranges }
    }

    pub fn copies(&self) -> Vec<Copy> {
        let copy = |(range, bytes): (&Range<usize>, &Vec<u8>)| {
            let mut storage = Vec::<u8>::with_capacity(bytes.len() + 8);
            let start = range.start.wrapping_sub(storage.as_ptr().addr()) % 8;
            storage.resize(start, 0);
            storage.extend_from_slice(bytes);
            Copy { storage, start }
        };
        self.ranges.iter().zip(&self.contents).map(copy).collect()
    }

    /// `tables`, with the copies in place of the originals.
    pub fn redirect<'a>(&self, tables: &Tables<'a>, copies: &'a mut [Copy]) -> Tables<'a> {
        let mut tables = tables.clone();
        let views: Vec<_> = copies.iter_mut().map(|copy| View::new(&mut copy.storage[copy.start..]).0).collect();
        for span in &mut tables.spans {
            if let Some((range, view)) =
                self.ranges.iter().zip(&views).find(|(range, _)| range.contains(&span.range().start))
            {
                *span = view.part((span.range().start - range.start) as u64, span.len());
            }
        }
        tables
    }
}
