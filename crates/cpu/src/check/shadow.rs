//! What observers keep beside the shader's memory and registers.

use std::ops::Range;

use cranelift_entity::EntityRef;
use lanecraft_ir::{Program, Value};

use crate::interpreter::{Lanes, Step};

/// A few cells for each granule of some ranges of host addresses.
///
/// A granule is four bytes until a smaller or unaligned access splits those of its range, so the answer is always
/// the one that cells for each byte would give.
pub(super) struct ShadowMemory<T> {
    areas: Vec<Area<T>>,
    /// The cells in a granule of 1, 2 and 4 bytes.
    depths: [usize; 3],
}

struct Area<T> {
    range: Range<usize>,
    /// The logarithm of a granule's size.
    shift: u32,
    cells: Vec<T>,
}

impl<T: Copy + Default> ShadowMemory<T> {
    pub fn new(ranges: impl IntoIterator<Item = Range<usize>>, depths: [usize; 3]) -> Self {
        let area = |range: Range<usize>| Area {
            cells: vec![T::default(); range.len().div_ceil(4) * depths[2]],
            range,
            shift: 2,
        };
        let mut areas: Vec<_> = ranges.into_iter().map(area).collect();
        areas.sort_by_key(|area| area.range.start);
        Self { areas, depths }
    }

    pub fn covers(&self, address: usize) -> bool {
        self.areas.iter().any(|area| area.range.contains(&address))
    }

    /// The granules of some bytes; none if they lie in no range.
    #[inline(always)]
    pub fn granules(&mut self, address: usize, bytes: usize) -> std::slice::ChunksMut<'_, T> {
        let place =
            if self.areas.len() == 1 { 0 } else { self.areas.partition_point(|area| area.range.end <= address) };
        let Some(area) =
            self.areas.get_mut(place).filter(|area| area.range.start <= address && address + bytes <= area.range.end)
        else {
            return [].chunks_mut(1);
        };
        let offset = address - area.range.start;
        while (offset | bytes) & ((1 << area.shift) - 1) != 0 {
            area.split(self.depths);
        }
        let depth = self.depths[area.shift as usize];
        area.cells[(offset >> area.shift) * depth..][..(bytes >> area.shift) * depth].chunks_mut(depth)
    }

    /// The first cell of the granule that holds a byte.
    pub fn peek(&self, address: usize) -> Option<T> {
        let area = self.areas.iter().find(|area| area.range.contains(&address))?;
        Some(area.cells[((address - area.range.start) >> area.shift) * self.depths[area.shift as usize]])
    }

    pub fn fill(&mut self, address: usize, bytes: usize, cell: T) {
        self.granules(address, bytes).for_each(|granule| granule.fill(cell));
    }

    pub fn cells(&mut self) -> impl Iterator<Item = &mut T> {
        self.areas.iter_mut().flat_map(|area| &mut area.cells)
    }
}

impl<T: Copy> Area<T> {
    #[cold]
    fn split(&mut self, depths: [usize; 3]) {
        let (old, new) = (depths[self.shift as usize], depths[self.shift as usize - 1]);
        let mut cells = Vec::with_capacity(self.cells.len() / old * new * 2);
        self.cells
            .chunks_exact(old)
            .flat_map(|granule| [&granule[..new]; 2])
            .for_each(|half| cells.extend_from_slice(half));
        (self.cells, self.shift) = (cells, self.shift - 1);
    }
}

/// A tag for each lane of each value. Most values have only default tags, and cost one test.
pub(super) struct ShadowRegisters<T> {
    /// What each value starts with, in a file that has not been used.
    initial: Vec<Option<Box<[T]>>>,
    files: Vec<Vec<Option<Box<[T]>>>>,
    lanes: usize,
}

impl<T: Copy + Default + PartialEq> ShadowRegisters<T> {
    pub fn new(program: &Program, lanes: usize, of_undefined: T) -> Self {
        let initial = |index| program.is_undefined(Value::new(index)).then(|| vec![of_undefined; lanes].into());
        Self { initial: (0..program.value_count()).map(initial).collect(), files: Vec::new(), lanes }
    }

    #[inline]
    fn row(&self, step: &Step<'_, '_>, value: Value) -> Option<&[T]> {
        self.files.get(step.file).unwrap_or(&self.initial)[value.index()].as_deref()
    }

    #[inline]
    pub fn is_plain(&self, step: &Step<'_, '_>, value: Value) -> bool {
        self.row(step, value).is_none()
    }

    #[inline]
    pub fn get(&self, step: &Step<'_, '_>, value: Value, lane: usize) -> T {
        self.row(step, value).map_or(T::default(), |row| row[lane])
    }

    #[inline]
    pub fn set(&mut self, step: &Step<'_, '_>, value: Value, lane: usize, tag: T) {
        if tag != self.get(step, value, lane) {
            let lanes = self.lanes;
            self.slot(step, value).get_or_insert_with(|| vec![T::default(); lanes].into())[lane] = tag;
        }
    }

    /// Gives every lane the default tag.
    #[inline]
    pub fn clear(&mut self, step: &Step<'_, '_>, value: Value) {
        if !self.is_plain(step, value) {
            *self.slot(step, value) = None;
        }
    }

    fn slot(&mut self, step: &Step<'_, '_>, value: Value) -> &mut Option<Box<[T]>> {
        if self.files.len() <= step.file {
            self.files.resize(step.file + 1, self.initial.clone());
        }
        &mut self.files[step.file][value.index()]
    }

    pub fn assign(&mut self, step: &Step<'_, '_>, targets: &[Value], sources: &[Value]) {
        let tagged =
            |&(&target, &source): &(&Value, &Value)| !self.is_plain(step, target) || !self.is_plain(step, source);
        let moves: Vec<_> = targets
            .iter()
            .zip(sources)
            .filter(tagged)
            .map(|(&target, &source)| (target, self.row(step, source).map(<[T]>::to_vec)))
            .collect();
        for (target, tags) in moves {
            if tags.is_none() && step.active == Lanes::first(step.locals.len() as u32) {
                self.clear(step, target);
            } else {
                step.active.for_each(|lane| {
                    self.set(step, target, lane, tags.as_ref().map_or(T::default(), |tags| tags[lane]))
                });
            }
        }
    }
}

/// The active lanes whose operands go into one lane's result of a subgroup operation. A shuffle from a lane that
/// is inactive or absent has none.
pub(super) fn sources(op: lanecraft_ir::SubgroupOp, step: &Step<'_, '_>, lane: usize) -> Lanes {
    use lanecraft_ir::SubgroupOp::*;
    let (active, own) = (step.active.0, 1u128 << lane);
    Lanes(
        active
            & match op {
                Elect => 0,
                Ballot => u128::MAX,
                First => active & active.wrapping_neg(),
                Shuffle => 1u128.checked_shl(step.registers.get(step.statement.operands[1], lane) as u32).unwrap_or(0),
                Reduce(_, cluster) => Lanes::first(cluster.min(128)).0 << (lane as u32 / cluster * cluster),
                InclusiveScan(_) => own | (own - 1),
                ExclusiveScan(_) => own - 1,
            },
    )
}
