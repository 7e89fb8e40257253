//! Cuts work into pieces that one binding reaches, and makes a dispatch of each.

use std::ops::Range;

use super::Array;
use crate::device::Step;
use crate::{Binding, Pipeline, Result, View};

/// No Vulkan device asks more of a binding's offset.
pub(super) const BINDING_ALIGNMENT: u64 = 256;
/// Every Vulkan device takes this many workgroups along z.
pub(super) const MOST_LAYERS: u64 = 65_535;

/// `0..total` in consecutive ranges of at most `each`.
pub(super) fn pieces(total: u64, each: u64) -> impl Iterator<Item = Range<u64>> {
    (0..total.div_ceil(each)).map(move |number| number * each..total.min((number + 1).saturating_mul(each)))
}

/// The largest multiple of `unit` up to `limit`, or one unit.
pub(super) fn whole_units(limit: u64, unit: u64) -> u64 {
    (limit / unit).max(1) * unit
}

/// Binds the elements in `range` from an aligned offset, and says how many elements lie between that and them.
pub(super) fn aligned_slice(array: &Array, range: Range<u64>) -> Result<(View, u64)> {
    let before = range.start % (BINDING_ALIGNMENT / array.element_size());
    Ok((array.slice(range.start - before..range.end)?, before))
}

/// At least `groups` workgroups, with `views` bound in order. Each argument is a `uint`, and taken modulo 2³².
pub(super) fn dispatch(
    pipeline: &Pipeline,
    groups: u64,
    views: impl IntoIterator<Item = View>,
    arguments: &[u64],
) -> Step {
    dispatch_layers(pipeline, groups, 1, views, arguments)
}

/// As [`dispatch`], in each of at most [`MOST_LAYERS`] along z.
pub(super) fn dispatch_layers(
    pipeline: &Pipeline,
    groups: u64,
    layers: u64,
    views: impl IntoIterator<Item = View>,
    arguments: &[u64],
) -> Step {
    let widest = pipeline.device().vulkan_info().map_or(u32::MAX, |info| info.limits.groups[0]);
    let rows = groups.div_ceil(widest.into()).max(1);
    Step::Dispatch {
        pipeline: pipeline.clone(),
        groups: [groups.div_ceil(rows) as u32, rows as u32, layers as u32],
        bindings: (0..).zip(views).map(|(binding, view)| Binding { set: 0, binding, views: vec![view] }).collect(),
        push_constants: arguments.iter().flat_map(|&argument| (argument as u32).to_ne_bytes()).collect(),
    }
}
