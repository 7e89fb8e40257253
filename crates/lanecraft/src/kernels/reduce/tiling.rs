//! Chooses how workgroups share a reduction, from its shape.

use super::{Extent, Reduction};
use crate::kernels::Tuning;
use crate::kernels::library::Library;

/// The longest run that a lane adds up by itself, which bounds a float sum's error.
const MOST_STEPS_IN_LANE: u64 = 4096;

/// More parts than this would keep one subgroup longer than the barriers of a whole workgroup do.
const MOST_FEW_PARTS: u64 = 128;
const USUAL_SUBGROUP: u64 = 32;

/// Enough workgroups to share among many cores, each long enough to be worth handing out.
const CPU_GROUPS: u64 = 64;
const CPU_LEAST_BLOCKS: u64 = 128;
/// In a shorter row, the blocks that are searched in full are too large a share. In a long one they may be larger.
const CPU_LEAST_SKIMMED: u64 = 2048;
const CPU_LONG_ROW: u64 = 16384;
/// A tile's folds still fit the first-level cache.
const CPU_STRIPS: u64 = 64;

/// So many workgroups, with so many bytes in flight in each invocation, saturate the largest GPUs' memory.
const GPU_GROUPS: u64 = 512;
const GPU_BYTES_IN_FLIGHT: u64 = 64;
/// Along a row or with wide elements, more loads than this cost more in registers than they gain.
const GPU_MOST_UNROLL: u64 = 4;
/// A team grows only once each member has this many loads, which pay for the merging.
const GPU_LOADS: u64 = 8;
/// A job is short if [`GPU_GROUPS`] workgroups have no more loads than this for each invocation.
const GPU_SHORT_LOADS: u64 = 4;
const GPU_LEAST_ABREAST: u64 = 32;
const GPU_MANY_LINES: u64 = 8192;

/// The constants of `reduce.comp`, which says what they mean.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tiling {
    pub workgroup_size: u64,
    pub vector: u64,
    pub team: u64,
    pub abreast: u64,
    pub strips: u64,
    pub unroll: u64,
    pub skims: bool,
    pub part_steps: u64,
    /// Whether to compile for this number of steps alone.
    pub fixes_steps: bool,
    /// Whether vectors run along the axis, and not across the columns.
    along: bool,
}

impl Tiling {
    pub fn choose(library: &Library, reduction: Reduction, extent: Extent, element_size: u64) -> Self {
        let along = extent.columns == 1;
        // Four wide columns at once cost registers, and make four times the parts to merge where there are few lines.
        let narrow = element_size < 4 || element_size == 4 && extent.rows * extent.columns >= GPU_MANY_LINES;
        let fits_vector = if along { extent.steps >= 4 } else { extent.columns.is_multiple_of(4) && narrow };
        let plain = Self {
            workgroup_size: library.workgroup_size(),
            vector: if fits_vector { library.vector() } else { 1 },
            team: 1,
            abreast: 1,
            strips: 1,
            unroll: 4,
            part_steps: extent.steps,
            skims: false,
            fixes_steps: false,
            along,
        };
        match library.tuning {
            Tuning::Cpu => plain.for_cpu(extent, matches!(reduction, Reduction::Argmax | Reduction::Argmin)),
            Tuning::Gpu => plain.for_gpu(extent, element_size),
        }
    }

    /// The columns in a tile.
    pub fn columns(&self) -> u64 {
        if self.along { 1 } else { self.abreast * self.vector * self.strips }
    }

    pub fn tiles(&self, rows: u64, columns: u64) -> u64 {
        rows.div_ceil(self.workgroup_size / (self.team * self.abreast)) * columns.div_ceil(self.columns())
    }

    /// `MOST_PARTS` and `PARTS_AT_ONCE` for so many `parts`, rounded so that similar shapes share a variant.
    pub fn merging(&self, parts: u64) -> (u64, u64) {
        if self.team == self.workgroup_size && (2..=MOST_FEW_PARTS).contains(&parts) {
            let each = parts.div_ceil(USUAL_SUBGROUP).next_power_of_two();
            return (each * USUAL_SUBGROUP, each);
        }
        (0, 1)
    }

    /// The steps that an invocation's one load takes.
    fn steps_in_load(&self) -> u64 {
        if self.along { self.vector } else { 1 }
    }

    /// Lanes lie on adjacent elements, unless a row is too short to be worth merging them.
    fn for_cpu(self, extent: Extent, finds_index: bool) -> Self {
        let (lanes, Extent { steps, columns, .. }) = (self.workgroup_size, extent);
        let team = lanes / columns.min(lanes);
        // Merging costs more through shared memory than within a subgroup.
        let least_steps = if columns.is_power_of_two() { 2 * team } else { 8 * team };
        let tiling = if columns > lanes {
            Self { abreast: lanes, strips: CPU_STRIPS, ..self }
        } else if steps < least_steps {
            // Each lane then reads a row of its own, and with twice the lanes their values spill.
            let workgroup_size = if self.along { lanes / 2 } else { lanes };
            Self { workgroup_size, abreast: columns, fixes_steps: true, ..self }
        } else if finds_index && self.along && steps >= CPU_LEAST_SKIMMED {
            Self { team, unroll: if steps < CPU_LONG_ROW { 8 } else { 16 }, skims: true, ..self }
        } else {
            Self { abreast: columns, team, ..self }
        };
        tiling.split(extent, CPU_GROUPS, CPU_LEAST_BLOCKS)
    }

    /// The narrowest tile whose loads cover whole cache lines and that leaves few invocations idle.
    fn for_gpu(self, extent: Extent, element_size: u64) -> Self {
        let across = if self.along { 1 } else { extent.columns / self.vector };
        let loads = extent.steps.div_ceil(self.steps_in_load());
        let (lines, busy) = (extent.rows * across, GPU_GROUPS * self.workgroup_size);
        let loads_each = if lines * loads <= busy {
            // With little to do, only latency counts.
            1
        } else if !self.along && lines >= 2 * busy {
            // Neighbouring columns already share their cache lines, so a team would only add its merging.
            8 * GPU_LOADS
        } else {
            GPU_LOADS
        };
        let with_abreast = |abreast: u64| {
            let team = loads.div_ceil(loads_each).next_power_of_two().min(self.workgroup_size / abreast);
            Self { abreast, team, ..self }
        };
        let slots = |it: &Self| it.tiles(extent.rows, extent.columns) * loads.div_ceil(it.team);
        let widths = (GPU_LEAST_ABREAST.ilog2()..=self.workgroup_size.ilog2()).map(|bits| 1 << bits);
        let widths = widths.filter(|&width| width < across).chain([across.min(self.workgroup_size)]);
        let better = |best: Self, wider: Self| if slots(&wider) * 8 < slots(&best) * 7 { wider } else { best };
        let tiling = widths.map(with_abreast).reduce(better).unwrap_or(self);

        let load_bytes = self.vector * element_size;
        let most_loads = match (self.along, element_size) {
            (true, _) => (GPU_BYTES_IN_FLIGHT / load_bytes).min(GPU_MOST_UNROLL),
            (false, 8) => GPU_MOST_UNROLL,
            (false, _) => (GPU_BYTES_IN_FLIGHT / load_bytes).min(GPU_LOADS),
        };
        let unroll = most_loads.min(loads.div_ceil(tiling.team).next_power_of_two());
        let groups = match tiling.tiles(extent.rows, extent.columns) {
            // They would run in two or three waves, the last mostly empty.
            tiles if tiles > 2 * GPU_GROUPS => 6 * GPU_GROUPS,
            _ if self.along && unroll * load_bytes < GPU_BYTES_IN_FLIGHT => 2 * GPU_GROUPS,
            _ => GPU_GROUPS,
        };
        // In a short job, memory answers sooner than a lane works through its loads.
        let unroll = if self.along && lines * loads <= GPU_SHORT_LOADS * busy { unroll.min(2) } else { unroll };
        Self { unroll, ..tiling }.split(extent, groups, 1)
    }

    /// Splits the axis to make about `groups` workgroups, each with at least `least_blocks` unrolled blocks of loads.
    fn split(self, extent: Extent, groups: u64, least_blocks: u64) -> Self {
        let block = self.team * self.unroll * self.steps_in_load();
        let parts = (groups / self.tiles(extent.rows, extent.columns)).max(1);
        let part_steps = extent.steps.div_ceil(parts).min(MOST_STEPS_IN_LANE * self.team).max(least_blocks * block);
        Self { part_steps: part_steps.next_multiple_of(block).min(extent.steps), ..self }
    }
}
