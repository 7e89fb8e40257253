//! Launches `scan.comp`.

use super::launch::{dispatch, pieces, whole_units};
use super::library::{Library, Variant};
use super::reduce::sum_type;
use super::{Array, Tuning};
use crate::Result;
use crate::device::Step;

/// The most in a slot of `look_back.glsl`'s board.
const SLOT_BYTES: u64 = 16;

/// Up to this many elements, a GPU is bound by latency, and the smallest tiles are the fastest.
pub(super) const FEW: u64 = 1 << 18;

/// Whether a running total counts the element at its own place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scan {
    /// It does, as in NumPy's `cumsum`.
    #[default]
    Inclusive,
    /// It does not, so the first total is zero.
    Exclusive,
}

pub(super) fn steps(library: &Library, input: &Array, kind: Scan) -> Result<(Vec<Step>, Array)> {
    let output = Array::zeros(&library.device, sum_type(input.scalar()), &[input.count()])?;
    let most = library.workgroup_size();
    let (size, vector, rounds) = match library.tuning {
        Tuning::Cpu => (most, 1, 256),
        Tuning::Gpu if input.count() <= FEW => (most, 4, 1),
        // A lane stores 16 bytes at most at once, and these must adjoin its neighbours'.
        Tuning::Gpu if output.element_size() == 8 => (most.min(128), 2, 16),
        // The registers bound a tile, and more tiles at once hide more of their waiting.
        Tuning::Gpu => (most.min(128), 4, 16),
    };
    let variant = Variant::new("scan.comp", size)
        .element(input.scalar())
        .constant("VECTOR", vector)
        .constant("ROUNDS", rounds)
        .constant("EXCLUSIVE", kind == Scan::Exclusive)
        .constant("TICKETS", library.tuning == Tuning::Cpu);
    let (pipeline, tile) = (library.pipeline(variant)?, size * rounds * vector);

    let tiles = input.count().div_ceil(tile);
    let board = library.device.buffer(tiles.div_ceil(size - 1) * size * SLOT_BYTES)?;
    let (marks, tickets) = (library.device.buffer(4 * tiles)?, library.device.buffer(4)?);
    let mut steps = vec![];
    for piece in pieces(input.count(), whole_units(library.binding_bytes / output.element_size(), tile)) {
        let count = piece.end - piece.start;
        let views =
            [input.slice(piece.clone())?, output.slice(piece.clone())?, board.view(), marks.view(), tickets.view()];
        steps.push(dispatch(&pipeline, count.div_ceil(tile), views, &[count, piece.start / tile, tiles]));
    }
    Ok((steps, output))
}
