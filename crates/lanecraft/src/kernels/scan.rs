//! Launches `scan.comp`.

use super::launch::{dispatch, pieces, whole_units};
use super::library::{Library, Variant};
use super::reduce::sum_type;
use super::{Array, Tuning};
use crate::Result;
use crate::device::Step;

/// The bytes before the slots of `look_back.glsl`'s board, and the most in each.
const BOARD_HEADER: u64 = 128;
const SLOT_BYTES: u64 = 16;

/// Up to this many elements, a GPU is bound by latency, and the smallest tiles are the fastest.
const FEW: u64 = 1 << 18;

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
    let (most, vector) = (library.workgroup_size(), library.vector());
    let (size, rounds) = match library.tuning {
        Tuning::Cpu => (most, 256),
        Tuning::Gpu if input.count() <= FEW => (most, 1),
        // The registers bound a tile, and more tiles at once hide more of their waiting.
        Tuning::Gpu if output.element_size() == 8 => (most, 8),
        Tuning::Gpu => (most.min(128), 16),
    };
    let variant = Variant::new("scan.comp", size)
        .element(input.scalar())
        .constant("VECTOR", vector)
        .constant("ROUNDS", rounds)
        .constant("EXCLUSIVE", kind == Scan::Exclusive)
        .constant("TICKETS", library.tuning == Tuning::Cpu);
    let (pipeline, tile) = (library.pipeline(variant)?, size * rounds * vector);

    let windows = input.count().div_ceil(tile).div_ceil(size - 1);
    let board = library.device.buffer(BOARD_HEADER + windows * size * SLOT_BYTES)?;
    // A lone tile looks at no slot, but takes a ticket.
    let looks_back = input.count() > tile || library.tuning == Tuning::Cpu;
    let mut steps = Vec::from_iter(looks_back.then(|| Step::Zero(board.view())));
    for piece in pieces(input.count(), whole_units(library.binding_bytes / output.element_size(), tile)) {
        let count = piece.end - piece.start;
        let views = [input.slice(piece.clone())?, output.slice(piece.clone())?, board.view()];
        steps.push(dispatch(&pipeline, count.div_ceil(tile), views, &[count, piece.start / tile]));
    }
    Ok((steps, output))
}
