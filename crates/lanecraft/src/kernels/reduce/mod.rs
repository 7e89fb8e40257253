//! Launches `reduce.comp`.

mod tiling;

use std::ops::Range;

use super::launch::{BINDING_ALIGNMENT, MOST_LAYERS, aligned_slice, dispatch_layers, pieces, whole_units};
use super::library::{Library, Variant};
use super::{Array, KernelError, Task};
use crate::device::Step;
use crate::{Result, Scalar};
use tiling::Tiling;

/// The most that a slot of `parts.glsl` takes, and more than any result.
const FOLD_BYTES: u64 = 12;
/// From one of `reduce.comp`'s counts to the next.
const COUNT_BYTES: u64 = 128;

/// What to find along an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Reduction {
    Argmax,
    Argmin,
    Sum,
    Min,
    Max,
}

impl Reduction {
    fn operation(self) -> &'static str {
        match self {
            Self::Argmax => "ARGMAX",
            Self::Argmin => "ARGMIN",
            Self::Sum => "SUM",
            Self::Min => "MIN",
            Self::Max => "MAX",
        }
    }

    fn result_type(self, element: Scalar) -> Scalar {
        match self {
            Self::Argmax | Self::Argmin => Scalar::I64,
            Self::Sum => sum_type(element),
            Self::Min | Self::Max => element,
        }
    }
}

/// The type of a sum, as in NumPy.
pub(super) fn sum_type(element: Scalar) -> Scalar {
    match element {
        Scalar::Bool | Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => Scalar::I64,
        Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64 => Scalar::U64,
        Scalar::F16 | Scalar::F32 | Scalar::F64 => element,
    }
}

/// An array as the axes before the one that is reduced, that one, and those after it.
#[derive(Clone, Copy, Debug)]
struct Extent {
    rows: u64,
    steps: u64,
    columns: u64,
}

pub(super) fn prepare(library: &Library, reduction: Reduction, input: &Array, axis: Option<i64>) -> Result<Task> {
    let shape = input.shape();
    let axes = reduced_axes(shape, axis)?;
    let (before, after) = (&shape[..axes.start], &shape[axes.end..]);
    let output = Array::zeros(&library.device, reduction.result_type(input.scalar()), &[before, after].concat())?;
    let [rows, steps, columns] = [before, &shape[axes], after].map(|lengths| lengths.iter().product());
    let launches = match output.count() {
        0 => vec![],
        _ => launches(library, reduction, input, &output, Extent { rows, steps, columns })?,
    };
    Task::new(&library.device, launches, output)
}

fn reduced_axes(shape: &[u64], axis: Option<i64>) -> Result<Range<usize>, KernelError> {
    let dimensions = shape.len() as i64;
    let axes = match axis {
        None => 0..shape.len(),
        Some(axis) if (-dimensions..dimensions).contains(&axis) => {
            let axis = axis.rem_euclid(dimensions) as usize;
            axis..axis + 1
        }
        Some(axis) => return Err(KernelError::Axis { axis, shape: shape.to_vec() }),
    };
    match axes.clone().find(|&axis| shape[axis] == 0) {
        Some(axis) => Err(KernelError::EmptyAxis { axis, shape: shape.to_vec() }),
        None => Ok(axes),
    }
}

/// The largest block that one dispatch can bind, and the steps in a part, of which the block holds a whole number.
fn block_and_part(whole: Extent, tiling: &Tiling, element_size: u64, binding_bytes: u64) -> (Extent, u64) {
    let Extent { rows, steps, columns } = whole;
    let room = binding_bytes - BINDING_ALIGNMENT;
    let reachable_steps = (room / element_size / columns).clamp(1, steps);
    let part_steps = tiling.part_steps.min(reachable_steps);
    let reachable_steps = reachable_steps.min(MOST_LAYERS * part_steps);
    let results = (room / FOLD_BYTES / steps.div_ceil(part_steps)).max(1);
    let block = Extent {
        rows: (room / element_size / (steps * columns)).min(results / columns).clamp(1, rows),
        steps: if reachable_steps == steps { steps } else { whole_units(reachable_steps, part_steps) },
        columns: if results >= columns { columns } else { whole_units(results, tiling.columns()) },
    };
    (block, part_steps)
}

fn launches(
    library: &Library,
    reduction: Reduction,
    input: &Array,
    output: &Array,
    whole: Extent,
) -> Result<Vec<Step>> {
    let tiling = Tiling::choose(library, reduction, whole, input.element_size());
    let (block, part_steps) = block_and_part(whole, &tiling, input.element_size(), library.binding_bytes);
    let parts = whole.steps.div_ceil(part_steps);
    let (most_parts, parts_at_once) = tiling.merging(parts);
    let variant = Variant::new("reduce.comp", tiling.workgroup_size)
        .element(input.scalar())
        .define("OPERATION", reduction.operation())
        .constant("VECTOR", tiling.vector)
        .constant("TEAM", tiling.team)
        .constant("ABREAST", tiling.abreast)
        .constant("STRIPS", tiling.strips)
        .constant("UNROLL", tiling.unroll)
        .constant("ALL_COLUMNS", if tiling.columns() == whole.columns { whole.columns } else { 0 })
        .constant("ALL_STEPS", if tiling.fixes_steps && parts == 1 { whole.steps } else { 0 })
        .constant("ALIGNED", whole.steps.is_multiple_of(tiling.vector) && part_steps.is_multiple_of(tiling.vector))
        .constant("SKIM", tiling.skims)
        .constant("PARTS_AT_ONCE", parts_at_once)
        .constant("MOST_PARTS", most_parts)
        .constant("LONG_AXIS", parts * part_steps > u32::MAX.into())
        .constant("SPLIT", parts > 1);
    let pipeline = library.pipeline(variant)?;

    let scratch = |size| if parts > 1 { library.device.buffer(size) } else { Ok(output.buffer().clone()) };
    let folds = scratch(block.rows * parts * block.columns * FOLD_BYTES)?;
    let counts = scratch(COUNT_BYTES * tiling.tiles(block.rows, block.columns))?;

    let mut launches = vec![];
    for rows in pieces(whole.rows, block.rows) {
        for columns in pieces(whole.columns, block.columns) {
            let first_result = rows.start * whole.columns + columns.start;
            let (results, output_start) =
                aligned_slice(output, first_result..(rows.end - 1) * whole.columns + columns.end)?;
            // Without parts the shader touches neither, and any view will do.
            let [folds, counts] = [&folds, &counts].map(|it| if parts > 1 { it.view() } else { results.clone() });
            for steps in pieces(whole.steps, block.steps) {
                let place = |row, step, column| (row * whole.steps + step) * whole.columns + column;
                let reached =
                    place(rows.start, steps.start, columns.start)..place(rows.end - 1, steps.end - 1, columns.end);
                let (elements, input_start) = aligned_slice(input, reached)?;
                let [height, length, width] = [&rows, &steps, &columns].map(|range| range.end - range.start);
                let arguments = [
                    &[height, length, width, whole.columns, input_start, output_start, tiling.tiles(1, width)][..],
                    &[part_steps, steps.start / part_steps, parts],
                ];
                let (tiles, own_parts) = (tiling.tiles(height, width), length.div_ceil(part_steps));
                let views = [elements, results.clone(), folds.clone(), counts.clone()];
                launches.push(dispatch_layers(&pipeline, tiles, own_parts, views, &arguments.concat()));
            }
        }
    }
    Ok(launches)
}
