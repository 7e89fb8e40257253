//! Launches `count.comp`, a scan of its counts, and `compact.comp`.

use std::ops::Range;
use std::sync::Arc;

use super::launch::{BINDING_ALIGNMENT, aligned_slice, dispatch, pieces, whole_units};
use super::library::{Library, Variant};
use super::{Array, KernelError, Scan, Task, Tuning, scan};
use crate::device::Batch;
use crate::{Pipeline, Result, Scalar, View};

/// The second half of a compaction, which moves the values once they have been counted.
pub(super) struct Gather {
    library: Arc<Library>,
    pipeline: Pipeline,
    values: Array,
    /// The flags as bits, in a row of words for each tile.
    marks: Array,
    /// How many values are kept up to the end of each tile.
    tile_ends: Array,
    tile: u64,
    pieces: Vec<Range<u64>>,
}

pub(super) fn prepare(library: &Arc<Library>, values: &Array, flags: &Array) -> Result<Task> {
    let flag_type = match flags.scalar() {
        float @ (Scalar::F16 | Scalar::F32 | Scalar::F64) => return Err(KernelError::FlagsType(float).into()),
        _ => [Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64][flags.element_size().ilog2() as usize],
    };
    if flags.shape() != values.shape() && flags.shape() != [values.count()] {
        return Err(KernelError::FlagsShape { values: values.shape().to_vec(), flags: flags.shape().to_vec() }.into());
    }
    let size = library.workgroup_size();
    let (rounds, blocks, unroll) = match library.tuning {
        Tuning::Cpu => (32, 16, 4u64),
        Tuning::Gpu if values.count() <= scan::FEW => (4, 1, 4),
        Tuning::Gpu => (32, 1, 16),
    };
    let (tile, widest) = (size * rounds * blocks, values.element_size().max(flags.element_size()));
    let each = whole_units((library.binding_bytes - BINDING_ALIGNMENT) / widest, tile);
    let pieces: Vec<_> = pieces(values.count(), each).collect();

    let variant = |file| Variant::new(file, size).constant("ROUNDS", rounds).constant("BLOCKS", blocks);
    let counter = library.pipeline(variant("count.comp").element(flag_type).constant("VECTOR", library.vector()))?;
    let tiles = values.count().div_ceil(tile);
    let marks = Array::zeros(&library.device, Scalar::U32, &[tiles, size * blocks])?;
    // A lone tile's count is its end as well, given a high word.
    let counts = Array::zeros(&library.device, if tiles == 1 { Scalar::U64 } else { Scalar::U32 }, &[tiles])?;
    let mut steps = vec![];
    for piece in &pieces {
        let views = [flags.slice(piece.clone())?, counts.buffer().view(), marks_of(&marks, piece, tile)?];
        let count = piece.end - piece.start;
        steps.push(dispatch(&counter, count.div_ceil(tile), views, &[count, piece.start / tile]));
    }
    let (scanning, tile_ends) =
        if tiles == 1 { (vec![], counts) } else { scan::steps(library, &counts, Scan::Inclusive)? };
    steps.extend(scanning);

    let (stored, held) = [("uint8_t", "uint"), ("uint16_t", "uint"), ("uint", "uint"), ("uvec2", "uvec2")]
        [values.element_size().ilog2() as usize];
    let mover = variant("compact.comp").define("VALUE", stored).define("HELD_VALUE", held);
    let mover = mover.constant("UNROLL", unroll).constant("STREAM", library.tuning == Tuning::Cpu);
    let gather = Gather {
        library: library.clone(),
        pipeline: library.pipeline(mover)?,
        values: values.clone(),
        marks,
        tile_ends,
        tile,
        pieces,
    };
    let nothing_yet = Array::zeros(&library.device, values.scalar(), &[0])?;
    Ok(Task::new(&library.device, steps, nothing_yet)?.followed_by(gather))
}

fn marks_of(marks: &Array, piece: &Range<u64>, tile: u64) -> Result<View> {
    let words = marks.shape()[1];
    marks.slice(piece.start / tile * words..piece.end.div_ceil(tile) * words)
}

impl Gather {
    /// Reads the counts, and replaces `output` unless it is of the right size.
    pub fn plan(&self, output: &mut Array) -> Result<Batch> {
        let device = &self.library.device;
        let ends = self.pieces.iter().map(|piece| self.kept_before(piece.end)).collect::<Result<Vec<_>>>()?;
        let kept = ends.last().copied().unwrap_or(0);
        if output.count() != kept {
            *output = Array::zeros(device, self.values.scalar(), &[kept])?;
        }
        let (mut steps, mut start) = (vec![], 0);
        for (piece, end) in self.pieces.iter().zip(ends) {
            if end > start {
                let (target, before) = aligned_slice(output, start..end)?;
                let marks = marks_of(&self.marks, piece, self.tile)?;
                let views = [marks, target, self.values.slice(piece.clone())?, self.tile_ends.buffer().view()];
                let count = piece.end - piece.start;
                let arguments = [count, piece.start / self.tile, start - before];
                steps.push(dispatch(&self.pipeline, count.div_ceil(self.tile), views, &arguments));
            }
            start = end;
        }
        Batch::new(device, steps)
    }

    /// `end` is the end of a tile.
    fn kept_before(&self, end: u64) -> Result<u64> {
        let mut bytes = [0; 8];
        self.tile_ends.buffer().read((end - 1) / self.tile * 8, &mut bytes)?;
        Ok(u64::from_ne_bytes(bytes))
    }
}
