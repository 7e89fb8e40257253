//! Chooses the programs that run one dispatch: with the shader's workgroups or as rows, and with or without an interior.

use std::ops::Range;

use lanecraft_ir::{Program, passes};

use super::facts::{Facts, Questions};
use crate::{Options, Specializing, jit};

/// The fewest invocations that are worth more than the plainest program.
const MIN_INVOCATIONS: f64 = 4096.0;
/// An interior must leave out no more than a third of an axis.
const MIN_MARGINS: usize = 6;
/// What the interior's code may cost, beside that for any workgroup.
const INTERIOR_WORTH: f64 = 0.85;
/// Rows may cost a little more than tiles, since the estimate knows nothing of caches.
const ROWS_WORTH: f64 = 1.1;

pub(super) struct Tailored {
    pub whole: Program,
    /// With the ids of its workgroups.
    pub interior: Option<(Program, [Range<u32>; 3])>,
    pub regrouped: Option<[u32; 3]>,
}

pub(super) fn tailor(program: &Program, questions: &Questions, facts: &Facts, options: &Options) -> Tailored {
    let (all, eager) = (Questions::workgroups(facts), options.specializing == Specializing::Everywhere);
    let whole = questions.specialize(program, facts);
    if !eager && count(&all) * f64::from(program.declarations.invocations()) < MIN_INVOCATIONS {
        return Tailored { whole, interior: None, regrouped: None };
    }
    let from_zero = all.iter().all(|ids| ids.start == 0);
    let rows = passes::regroup(&whole, all.clone().map(|ids| ids.end)).filter(|_| from_zero).map(|(rows, groups)| {
        let ([_, y, z], all) = (whole.declarations.workgroup_size, groups.map(|count| 0..count));
        let (tailored, cost) = with_interior(passes::narrow(&rows, all.clone()), &all, [1, y, z], options);
        (Tailored { regrouped: Some(groups), ..tailored }, cost * jit::cost_of_rows(&whole))
    });
    let (tiles, cost) = with_interior(whole, &all, [1; 3], options);
    rows.filter(|(_, other)| eager || *other < ROWS_WORTH * cost).map_or(tiles, |(rows, _)| rows)
}

fn count(ids: &[Range<u32>; 3]) -> f64 {
    ids.iter().map(|ids| ids.len() as f64).product()
}

/// Also returns what the dispatch costs. A margin is the workgroups at either end of an axis that count as its edge.
fn with_interior(whole: Program, all: &[Range<u32>; 3], margins: [u32; 3], options: &Options) -> (Tailored, f64) {
    let eager = options.specializing == Specializing::Everywhere;
    let inner = [0, 1, 2].map(|axis| match (all[axis].clone(), margins[axis]) {
        (ids, margin) if ids.len() >= margin as usize * if eager { 3 } else { MIN_MARGINS } => {
            ids.start + margin..ids.end - margin
        }
        (ids, _) => ids,
    });
    let each = jit::cost(&whole, options);
    let interior =
        (inner != *all).then(|| passes::narrow(&whole, inner.clone())).map(|it| (jit::cost(&it, options), it));
    let interior = interior.filter(|(cost, _)| eager || *cost < INTERIOR_WORTH * each);
    let saved = interior.as_ref().map_or(0.0, |(cost, _)| (each - cost) * count(&inner));
    (Tailored { whole, interior: interior.map(|(_, it)| (it, inner)), regrouped: None }, each * count(all) - saved)
}
