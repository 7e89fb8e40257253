//! Launches `restride.comp`.

use super::launch::{BINDING_ALIGNMENT, dispatch, pieces, whole_units};
use super::library::{Library, Variant};
use super::{Array, KernelError, Task, Tuning};
use crate::device::Step;
use crate::{Buffer, Result, Scalar};

/// The longest period that the CPU's kernel is unrolled for.
const MOST_CPU_ROUNDS: u64 = 40;
/// What a workgroup on the CPU writes at most, where it takes whole records.
const CPU_TILE_BYTES: u64 = 16 << 10;

/// The sizes of a record before and after, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Restride {
    /// The size in the input.
    pub from: u64,
    /// The size in the output. A record is padded with zeros, or cut, at its end.
    pub to: u64,
    /// Where in the input the first record starts.
    pub offset: u64,
}

impl Restride {
    fn kept(self) -> u64 {
        self.from.min(self.to)
    }

    fn records_in(self, size: u64) -> Result<u64, KernelError> {
        let Self { from, to, offset } = self;
        if from == 0 || to == 0 {
            return Err(KernelError::ZeroStride { from, to });
        }
        let size = size.checked_sub(offset).ok_or(KernelError::Offset { offset, size })?;
        // An offset that picks a field out of each record leaves the last one short, of bytes that are cut anyway.
        let missing = (from - size % from) % from;
        if missing > offset.min(from - self.kept()) {
            return Err(KernelError::PartialRecord { size, offset, from });
        }
        Ok(size.div_ceil(from))
    }
}

pub(super) fn prepare(library: &Library, input: &Array, strides: Restride) -> Result<Task> {
    let records = strides.records_in(input.buffer().size())?;
    let output = Array::zeros(&library.device, Scalar::U8, &[records, strides.to])?;
    let reachable = (library.binding_bytes - BINDING_ALIGNMENT) / strides.from.max(strides.to);
    let steps = if reachable >= BINDING_ALIGNMENT {
        // So many records keep every piece of the output aligned.
        launches(library, input.buffer(), output.buffer(), strides, whole_units(reachable, BINDING_ALIGNMENT))?
    } else {
        copies(input.buffer(), output.buffer(), strides)?
    };
    Task::new(&library.device, steps, output)
}

fn launches(library: &Library, input: &Buffer, output: &Buffer, strides: Restride, each: u64) -> Result<Vec<Step>> {
    let Restride { from, to, offset } = strides;
    let size = library.workgroup_size();
    let word_rounds = word_rounds(library.tuning, size, to);
    let (rounds, byte_rounds) = (word_rounds.unwrap_or(1), if library.tuning == Tuning::Cpu { 128 } else { 1 });
    let records = if library.tuning == Tuning::Cpu && strides.kept() >= size { CPU_TILE_BYTES / to } else { 0 };
    let variant = Variant::new("restride.comp", size)
        .constant("FROM", from)
        .constant("TO", to)
        .constant("VECTOR", library.vector())
        .constant("ROUNDS", rounds)
        .constant("BYTE_ROUNDS", byte_rounds)
        .constant("RECORDS", records)
        .constant("SKEW", offset % 4);
    let (pipeline, tile_bytes) = (library.pipeline(variant)?, 4 * size * rounds * library.vector());
    let launch = |piece: std::ops::Range<u64>| {
        let (start, end) = (offset + piece.start * from, input.size().min(offset + piece.end * from));
        let (before, output_size) = (start % BINDING_ALIGNMENT, (piece.end - piece.start) * to);
        // Reading by words may go four bytes past what a record keeps.
        let roomy_records = (end - start).checked_sub(strides.kept() + 4).map_or(0, |room| room / from + 1);
        let tiles = word_rounds.map_or(0, |_| (roomy_records * to).min(output_size) / tile_bytes);
        let groups = match records {
            0 => tiles + (output_size - tiles * tile_bytes).div_ceil(size * byte_rounds),
            _ => (piece.end - piece.start).div_ceil(records),
        };
        let views = [input.slice(start - before..end)?, output.slice(piece.start * to..piece.end * to)?];
        Ok(dispatch(&pipeline, groups, views, &[before / 4, tiles, output_size]))
    };
    pieces(output.size() / to, each).map(launch).collect()
}

/// On the CPU, a tile of whole periods turns every gather into a shuffle. Without that, bytes are faster than words.
fn word_rounds(tuning: Tuning, workgroup_size: u64, to: u64) -> Option<u64> {
    let period = to >> to.trailing_zeros().min(workgroup_size.trailing_zeros());
    match tuning {
        Tuning::Cpu => (period <= MOST_CPU_ROUNDS).then(|| whole_units(8, period)),
        Tuning::Gpu => Some(2),
    }
}

/// Records of megabytes are few, and a plain copy of each is as fast as anything. Their padding is zero already.
fn copies(input: &Buffer, output: &Buffer, strides: Restride) -> Result<Vec<Step>> {
    let part = |buffer: &Buffer, start| buffer.slice(start..start + strides.kept());
    let copy = |record| {
        Ok(Step::Copy {
            from: part(input, strides.offset + record * strides.from)?,
            to: part(output, record * strides.to)?,
        })
    };
    (0..output.size() / strides.to).map(copy).collect()
}
