//! Explains why two runs left different bytes.

use std::hash::BuildHasher;
use std::ops::Range;

use lanecraft_ir::{Kind, Program, Statement, Type};
use rustc_hash::FxBuildHasher;

use super::copies::Copy;
use super::{Sweep, Variation};
use crate::check::finding::show;
use crate::check::observers::{Leeway, Written, reads_atomics};
use crate::check::shadow::ShadowMemory;
use crate::{Finding, FindingKind};

/// A run's results, with the leeway and the writer of each.
pub(in crate::check) struct Explained<'p> {
    pub copies: Vec<Copy>,
    pub shadow: ShadowMemory<Written>,
    pub writers: Vec<&'p Statement>,
}

impl<'p> Explained<'p> {
    /// `area` is the index of a written range.
    pub fn about(&self, area: usize, offset: usize) -> (Leeway, Option<&'p Statement>) {
        let (leeway, number) = self.shadow.peek(self.copies[area].range().start + offset).unwrap_or_default();
        (leeway, number.map(|number| self.writers[number.get() as usize - 1]))
    }

    fn bits(&self, area: usize, bytes: Range<usize>) -> u64 {
        self.copies[area].bytes()[bytes].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }
}

/// One scalar that two runs disagree on.
struct Difference<'p> {
    /// Its address in the original buffers.
    address: usize,
    ty: Type,
    values: [u64; 2],
    writers: [Option<&'p Statement>; 2],
}

/// Names what `writer` reaches at a host address, such as `sums[3]`.
pub(in crate::check) fn element(sweep: &Sweep<'_>, writer: &Statement, at: usize) -> String {
    let Some((address, variable)) = writer.address().and_then(|address| Some((address, address.variable()?))) else {
        return "memory behind a pointer".into();
    };
    let start = sweep
        .tables
        .descriptors(variable)
        .iter()
        .map(|span| span.range())
        .find(|range| range.contains(&at))
        .map_or(at, |range| range.start);
    let mut rest = (at - start).saturating_sub(address.offset as usize);
    let program = &sweep.kernel.program;
    let name = program.declarations.variables[variable].name_at(address.offset).escape_debug();
    if program.texel(address).is_some() {
        return format!("texel number {} of `{name}`", rest / address.indices[0].stride as usize);
    }
    // A row-major matrix has its longer stride second.
    let mut strides: Vec<_> = address.indices.iter().map(|index| index.stride.max(1) as usize).enumerate().collect();
    strides.sort_by_key(|&(_, stride)| std::cmp::Reverse(stride));
    let mut subscripts = vec![String::new(); strides.len()];
    for (place, stride) in strides {
        (subscripts[place], rest) = (format!("[{}]", rest / stride), rest % stride);
    }
    if writer.accessed().len() > 1 {
        subscripts.push(format!("[{}]", rest / program.ty(writer.accessed()[0]).bytes() as usize));
    }
    format!("`{name}{}`", subscripts.concat())
}

/// A finding, unless rounding explains every difference.
pub(super) fn compare<'p>(sweep: &Sweep<'p>, variation: Variation, runs: [&Explained<'p>; 2]) -> Option<Finding> {
    let program = &sweep.kernel.program;
    let (mut first, mut first_drawn, mut count, mut balance) = (None, None, 0, 0u64);
    for (area, range) in sweep.initial.ranges.iter().enumerate() {
        let mut offset = 0;
        let differs = |&offset: &usize| runs[0].copies[area].bytes()[offset] != runs[1].copies[area].bytes()[offset];
        while let Some(found) = (offset..range.len()).find(differs) {
            let about = runs.map(|run| run.about(area, found));
            let ty = about[0].1.or(about[1].1).map_or(Type::I8, |writer| program.ty(writer.accessed()[0]));
            let start = found.saturating_sub((range.start + found) % ty.bytes() as usize).max(offset);
            offset = (start + ty.bytes() as usize).min(range.len());
            let values = runs.map(|run| run.bits(area, start..offset));
            let (bound, float) = (about[0].0.bound() + about[1].0.bound(), Type::float(ty.bits()));
            let [a, b] = values.map(|bits| float.map_or(f64::NAN, |float| float.decode(bits)));
            if bound.is_infinite()
                || (ty.is_float() && a.is_nan() && b.is_nan())
                || ((ty.is_float() || bound > 0.0) && (a - b).abs() <= bound)
            {
                continue;
            }
            let difference =
                Difference { address: range.start + start, ty, values, writers: about.map(|(_, writer)| writer) };
            count += 1;
            if about.iter().any(|(leeway, _)| matches!(leeway, Leeway::Ticket | Leeway::Placed(_))) {
                first_drawn.get_or_insert(difference);
            } else {
                // The hashes cancel if both runs hold the same values in other places.
                let [a, b] = values.map(|bits| FxBuildHasher.hash_one(FxBuildHasher.hash_one(bits) ^ bits >> 7));
                balance = balance.wrapping_add(a).wrapping_sub(b);
                first.get_or_insert(difference);
            }
        }
    }
    // What a ticket decides is for the runs in other orders to show. In the others it may differ by rounding alone.
    let first_drawn = first_drawn.filter(|_| variation.changes_order());
    let permuted = balance == 0 && reads_atomics(program);
    Some(Finding { count, ..describe(sweep, variation, &first.or(first_drawn)?, permuted) })
}

fn describe(sweep: &Sweep<'_>, variation: Variation, difference: &Difference<'_>, permuted: bool) -> Finding {
    let program = &sweep.kernel.program;
    let name = difference
        .writers
        .iter()
        .flatten()
        .next()
        .map_or("a byte".into(), |writer| element(sweep, writer, difference.address));
    let [usual, other] = difference.values.map(|bits| show(difference.ty, bits));
    let message = format!("{name} is {usual} at subgroup size {}, but {other} {}", sweep.usual, variation.describe());
    let in_order = format!("{name} is {usual} in order, but {other} {}", variation.describe());
    let mut finding = match variation {
        _ if permuted => {
            let message = format!(
                "the results are the same but for their order, which atomics decide; {name} is the first to differ"
            );
            Finding::note(
                FindingKind::OrderDependent,
                message,
                "this is how an atomic append works; sort the results if their order matters",
            )
        }
        Variation::Reversed | Variation::Shuffled => Finding::error(
            FindingKind::OrderDependent,
            in_order,
            "Vulkan runs workgroups in any order: use atomics that commute, or another dispatch",
        ),
        Variation::Size(_) => Finding::error(FindingKind::SubgroupDependent, message, super::SIZE_HELP),
        Variation::Sparse => Finding::error(FindingKind::SubgroupDependent, message, super::SPARSE_HELP),
        Variation::Remapped => Finding::error(FindingKind::SubgroupDependent, message, super::MAPPING_HELP),
    };
    for (writer, value) in difference.writers.into_iter().zip([usual, other]) {
        finding = writer
            .into_iter()
            .fold(finding, |finding, writer| finding.at(program, writer.location, format!("this writes {value}")));
    }
    match first_exchange(program).filter(|_| finding.kind == FindingKind::SubgroupDependent) {
        Some(exchange) => finding.at(program, exchange.location, "the first subgroup operation"),
        None => finding,
    }
}

fn first_exchange(program: &Program) -> Option<&Statement> {
    let mut first = None;
    program
        .body
        .walk(&mut |statement| first = first.or(matches!(statement.kind, Kind::Subgroup(_)).then_some(statement)));
    first
}
