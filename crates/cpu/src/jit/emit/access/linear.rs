//! Accesses in which the distances between lanes are constants.
//!
//! The range check covers inactive lanes too, so loads can ignore the mask.

use lanecraft_ir::Kind;

use super::Access;
use super::reach::{Lanes, Reach};
use crate::jit::emit::Emitter;
use crate::jit::emit::code::{Block, Change, Join, Ty, Val};

/// Lanes further apart than this cannot all be in bounds.
const MAX_EXTENT: u64 = 1 << 31;

const MAX_KNOWN_LANES: usize = 8;

/// Some consecutive lanes' memory.
pub(super) struct Run {
    /// The offset of the lowest byte, as an `i64`.
    pub offset: Val,
    /// Each lane's bytes from there.
    distances: Vec<u64>,
    /// Whether all of it is in bounds.
    pub inside: Val,
}

impl Run {
    fn is_dense(&self, access: &Access<'_>) -> bool {
        (0..).zip(&self.distances).all(|(lane, &distance)| distance == lane * access.bytes())
    }
}

impl Emitter<'_> {
    /// Does the access, or goes to `otherwise` if some lane might be out of bounds.
    pub(super) fn linear(&mut self, access: &Access<'_>, reach: &Reach, otherwise: Block, done: &mut Join) {
        let code = self.code;
        let bases = |lanes: &Lanes| if let Lanes::Linear { bases, .. } = lanes { bases.len() } else { 1 };
        let length = self.gang.width as usize / reach.terms.iter().map(|term| bases(&term.lanes)).max().unwrap_or(1);
        let starts = (0..self.gang.width as usize).step_by(length);
        let Some(mut runs) =
            starts.map(|first| self.run(access, reach, first..first + length)).collect::<Option<Vec<_>>>()
        else {
            return code.jump(otherwise);
        };
        self.excuse_idle_runs(access, &mut runs);
        let inside = runs.iter().fold(Val::scalar(Ty::BOOL, 1), |all, run| code.binary("and", &all, &run.inside));
        code.expect(&inside, otherwise);
        // Without a slow way, what is loaded here is at hand wherever the results are.
        if let Some(starts) =
            self.whole_vectors(access, reach, &runs).filter(|_| inside.constant == Some(1) && done.is_empty())
            && matches!(access.statement.kind, Kind::Load(..))
            && access.statement.inputs().all(|it| self.shape(it).is_linear())
        {
            let (results, length) = (&access.statement.results, length as u32);
            let ty = self.ty(results[0]).times(results.len() as u32 * length);
            let pieces: Vec<_> = starts.iter().map(|start| code.load_as(ty, start, access.change)).collect();
            self.bundles.loaded.insert(results.clone(), code.concatenate(&pieces));
        }
        let results = match access.statement.kind {
            Kind::Atomic(op, ..) => self.atomic_on_one(op, access, &code.advance(&reach.start, &runs[0].offset)),
            _ if access.private => {
                self.private(access, &code.element(&reach.start, &runs[0].offset, self.gang.width.into()))
            }
            Kind::Load(..) => self.load_runs(access, reach, &runs),
            _ => return self.store_runs(access, reach, &runs, done),
        };
        code.arrive(done, results);
    }

    /// A run with no active lane may be out of bounds, and then uses the memory's start, where one that is inside fits too.
    fn excuse_idle_runs(&self, access: &Access<'_>, runs: &mut [Run]) {
        let (code, length) = (self.code, runs[0].distances.len() as u32);
        let flat = access
            .statement
            .results
            .iter()
            .any(|&result| self.shape(result).is_linear() && self.shape(result).run() > length);
        if self.all_on || flat || runs.len() == 1 || runs.iter().any(|run| run.distances != runs[0].distances) {
            return;
        }
        for (place, run) in (0..).zip(runs).filter(|(_, run)| run.inside.constant != Some(1)) {
            let lanes =
                code.resize("zext", &code.with("lshr", &self.active(), (place * length).into()), Ty::int(length));
            run.offset = code.select(&run.inside, &run.offset, &Val::zero(Ty::I64));
            run.inside = code.binary("or", &run.inside, &code.compare_with("icmp eq", &lanes, 0));
        }
    }

    /// Where each run starts, if the access moves short vectors that lie side by side.
    fn whole_vectors(&self, access: &Access<'_>, reach: &Reach, runs: &[Run]) -> Option<Vec<Val>> {
        let several = access.statement.accessed().len() > 1 && runs[0].distances.len() > 1;
        let fit = several
            && !access.private
            && access.change != Change::AtAnyTime
            && runs.iter().all(|run| run.is_dense(access));
        fit.then(|| runs.iter().map(|run| self.code.advance(&reach.start, &run.offset)).collect())
    }

    /// There is none if its lanes can never all be in bounds.
    pub(super) fn run(&self, access: &Access<'_>, reach: &Reach, lanes: std::ops::Range<usize>) -> Option<Run> {
        let (code, offset) = (self.code, Val::scalar(Ty::I64, reach.offset));
        let mut run = Run { offset, distances: vec![0; lanes.len()], inside: Val::scalar(Ty::BOOL, 1) };
        // A lane that is never active here goes where the last possible one before it does, or else the first.
        let possible = |lane: &usize| self.possible >> lane & 1 != 0;
        let stand_in =
            |lane: usize| (lanes.start..=lane).rfind(possible).or(lanes.clone().find(possible)).unwrap_or(lane);
        let flat = access.statement.results.iter().any(|&result| self.shape(result).is_linear());
        let loads = matches!(access.statement.kind, Kind::Load(..));
        let stand_ins: Vec<_> = lanes.clone().map(|lane| if flat || !loads { lane } else { stand_in(lane) }).collect();
        for term in &reach.terms {
            let Lanes::Linear { bases, offsets } = &term.lanes else { return None };
            let base = &bases[lanes.start * bases.len() / offsets.len()];
            let offsets: Vec<_> = stand_ins.iter().map(|&lane| offsets[lane]).collect();
            let (least, most) = (*offsets.iter().min()?, *offsets.iter().max()?);
            let lowest = code.with("add", base, least as u64);
            if let Some(bound) = term.doubtful_bound() {
                let room = u64::from(bound).checked_sub(most.abs_diff(least)).filter(|&room| room > 0)?;
                run.inside = code.binary("and", &run.inside, &code.compare_with("icmp ult", &lowest, room));
            }
            // Read as unsigned, a negative index lies beyond any memory.
            run.offset =
                code.binary("add", &run.offset, &code.with("mul", &code.resize("zext", &lowest, Ty::I64), term.stride));
            for (distance, offset) in run.distances.iter_mut().zip(offsets) {
                *distance = distance
                    .checked_add(offset.abs_diff(least) * term.stride)
                    .filter(|&distance| distance < MAX_EXTENT)?;
            }
        }
        if !reach.is_enclosed(access.bytes()) {
            let room = self.room(reach, run.distances.iter().max()? + access.bytes());
            run.inside = code.binary("and", &run.inside, &code.compare("icmp ult", &run.offset, &room));
        }
        Some(run)
    }

    /// The lanes' copies of each scalar are adjacent.
    fn private(&self, access: &Access<'_>, start: &Val) -> Vec<Val> {
        let (code, ty) = (self.code, access.ty.times(self.gang.width));
        let pointers = (0..access.count).map(|place| code.advance_by(start, (place * ty.bytes() * ty.lanes).into()));
        if matches!(access.statement.kind, Kind::Load(..)) {
            return pointers.map(|pointer| code.load(ty, &pointer)).collect();
        }
        self.stored(access, None)
            .iter()
            .zip(pointers)
            .for_each(|(vector, pointer)| self.blend(vector, &pointer, &self.active()));
        Vec::new()
    }

    /// Stores some lanes by rewriting all, which only the memory's one thread may do.
    fn blend(&self, vector: &Val, pointer: &Val, lanes: &Val) {
        let code = self.code;
        let merged = if self.all_on {
            vector.clone()
        } else {
            code.select(&self.truths(lanes), vector, &code.load(vector.ty, pointer))
        };
        code.store(&merged, pointer);
    }

    fn load_runs(&self, access: &Access<'_>, reach: &Reach, runs: &[Run]) -> Vec<Val> {
        let (code, result) = (self.code, access.statement.results[0]);
        let load = |run: &Run, lanes: std::ops::Range<usize>| {
            self.load_lanes(access, &code.advance(&reach.start, &run.offset), &run.distances[lanes])
        };
        let length = runs[0].distances.len();
        if !self.shape(result).is_linear() {
            return self.loaded(access, self.side_by_side(runs.iter().map(|run| load(run, 0..length)).collect()));
        }
        let scalars = |lane: usize| self.loaded(access, load(&runs[lane / length], lane % length..lane % length + 1));
        let by_run: Vec<_> = self.run_starts(result).map(|lane| scalars(lane as usize)).collect();
        (0..access.statement.results.len())
            .flat_map(|component| by_run.iter().map(move |scalars| scalars[component].clone()))
            .collect()
    }

    /// Joins the lanes of several lists of components.
    fn side_by_side(&self, pieces: Vec<Vec<Val>>) -> Vec<Val> {
        (0..pieces[0].len())
            .map(|component| {
                self.code.concatenate(&pieces.iter().map(|piece| piece[component].clone()).collect::<Vec<_>>())
            })
            .collect()
    }

    /// Whether LLVM can be trusted with one shuffle for this many lanes; it takes much wider ones apart lane by lane.
    fn fits_register(&self, access: &Access<'_>, lanes: usize) -> bool {
        lanes as u32 * access.ty.bits() <= self.target.vector_bits()
    }

    /// Loads all that the lanes span and shuffles it, where that wastes little; and else takes each half by itself.
    fn load_lanes(&self, access: &Access<'_>, start: &Val, distances: &[u64]) -> Vec<Val> {
        let (code, size) = (self.code, u64::from(access.ty.bytes()));
        let least = distances.iter().copied().min().unwrap_or(0);
        let span =
            distances.iter().map(|distance| (distance - least) / size).max().unwrap_or(0) + u64::from(access.count);
        let aligned = distances.iter().all(|distance| (distance - least).is_multiple_of(size));
        let dense = span <= distances.len() as u64 * if self.fits_register(access, distances.len()) { 4 } else { 1 };
        if !(aligned && dense) {
            return self.side_by_side(
                distances.chunks(distances.len() / 2).map(|half| self.load_lanes(access, start, half)).collect(),
            );
        }
        let load = |ty, bytes| code.load_as(ty, &code.advance_by(start, bytes), access.change);
        if span == u64::from(access.count) {
            return (0..span)
                .map(|component| code.splat(&load(access.ty, least + component * size), distances.len() as u32))
                .collect();
        }
        let whole = load(access.ty.times(span as u32), least);
        (0..access.count)
            .map(|component| {
                code.shuffle(&whole, distances.iter().map(|distance| ((distance - least) / size) as u32 + component))
            })
            .collect()
    }

    fn store_runs(&mut self, access: &Access<'_>, reach: &Reach, runs: &[Run], done: &mut Join) {
        let (code, active, length) = (self.code, self.active(), runs[0].distances.len() as u32);
        let start = |run: &Run| code.advance(&reach.start, &run.offset);
        if let [run] = runs
            && run.distances.iter().all(|&distance| distance == 0)
        {
            let unused = code.resize("zext", &code.count_zeros("ctlz", &active), Ty::I32);
            let highest = code.binary("sub", &Val::scalar(Ty::I32, (length - 1).into()), &unused);
            self.store_lanes(access, &start(run), &[0], &self.stored(access, Some(&highest)));
            return code.arrive(done, Vec::new());
        }
        let vectors = self.stored(access, None);
        let own = |place: u32| {
            vectors.iter().map(|vector| code.shuffle(vector, place * length..(place + 1) * length)).collect::<Vec<_>>()
        };
        let partial = code.block("partial");
        code.hope(&self.is_full(), partial);
        match self
            .whole_vectors(access, reach, runs)
            .and_then(|starts| Some((starts, self.bundle(&access.statement.operands)?)))
        {
            Some((starts, bundle)) => {
                let each = bundle.ty.lanes / runs.len() as u32;
                (0..).zip(&starts).for_each(|(place, start)| {
                    code.store(&code.shuffle(&bundle, place * each..(place + 1) * each), start)
                });
            }
            None => (0..)
                .zip(runs)
                .for_each(|(place, run)| self.store_lanes(access, &start(run), &run.distances, &own(place))),
        }
        code.arrive(done, Vec::new());
        if !code.enter_if_targeted(partial) {
            return;
        }
        self.store_known_lanes(access, reach, runs, done);
        if access.count == 1
            && runs.iter().all(|run| run.is_dense(access))
            && (access.owned || self.target.has_masked_store(access.ty.bytes()))
        {
            for (place, run) in (0..).zip(runs) {
                let lanes = code.resize("zext", &code.with("lshr", &active, (place * length).into()), Ty::int(length));
                self.store_masked(access, &own(place)[0], &start(run), &lanes);
            }
        } else {
            let offsets = |run: &Run| {
                let first = code.splat(&code.resize("zext", &run.offset, Ty::I32), length);
                code.binary("add", &first, &Val::lanes(Ty::I32, run.distances.iter().copied()))
            };
            self.scatter(
                false,
                &vectors,
                &reach.start,
                &code.concatenate(&runs.iter().map(offsets).collect::<Vec<_>>()),
                access.ty.bytes().into(),
            );
        }
        code.arrive(done, Vec::new());
    }

    /// Under a condition such as `lane % 4 == 0`, the few lanes that may be active mostly all are.
    fn store_known_lanes(&self, access: &Access<'_>, reach: &Reach, runs: &[Run], done: &mut Join) {
        let (code, length) = (self.code, runs[0].distances.len());
        let lanes: Vec<_> = (0..self.gang.width).filter(|lane| self.possible >> lane & 1 != 0).collect();
        if lanes.len() > MAX_KNOWN_LANES || lanes.len() == self.gang.width as usize || self.gang.width > 64 {
            return;
        }
        let others = code.block("partial");
        code.hope(&code.compare_with("icmp eq", &self.active(), self.possible as u64), others);
        for lane in lanes {
            let (run, scalars) =
                (&runs[lane as usize / length], self.stored(access, Some(&Val::scalar(Ty::I32, lane.into()))));
            self.store_lanes(
                access,
                &code.advance(&reach.start, &run.offset),
                &[run.distances[lane as usize % length]],
                &scalars,
            );
        }
        code.arrive(done, Vec::new());
        code.enter(others);
    }

    fn store_masked(&self, access: &Access<'_>, vector: &Val, pointer: &Val, lanes: &Val) {
        let code = self.code;
        if access.owned {
            return self.blend(vector, pointer, lanes);
        } else if vector.ty.lanes == 1 {
            let after = code.block("after");
            code.proceed_if(lanes, after);
            code.store(vector, pointer);
            return code.fall_into(after);
        }
        let name = format!("llvm.masked.store.{}.p0", vector.ty.suffix());
        code.call(None, &name, &[vector, pointer, &Val::scalar(Ty::I32, 1), &self.truths(lanes)]);
    }

    /// Stores all lanes: in one piece where they fill it without gaps or overlaps, and else each half in turn.
    fn store_lanes(&self, access: &Access<'_>, start: &Val, distances: &[u64], components: &[Val]) {
        let (code, length) = (self.code, distances.len() as u32);
        let mut order: Vec<u32> = (0..length).collect();
        order.sort_by_key(|&lane| distances[lane as usize]);
        let least = distances[order[0] as usize];
        let tiled = (0..).zip(&order).all(|(place, &lane)| distances[lane as usize] == least + place * access.bytes());
        if length == 1 {
            (0..).zip(components).for_each(|(place, scalar)| {
                code.store(scalar, &code.advance_by(start, least + place * u64::from(access.ty.bytes())))
            });
        } else if tiled && (access.count == 1 || self.fits_register(access, distances.len())) {
            let picks =
                order.iter().flat_map(|&lane| (0..access.count).map(move |component| component * length + lane));
            code.store(&code.shuffle(&code.concatenate(components), picks), &code.advance_by(start, least));
        } else {
            for half in [0..length / 2, length / 2..length] {
                let components: Vec<_> =
                    components.iter().map(|component| code.shuffle(component, half.clone())).collect();
                self.store_lanes(access, start, &distances[half.start as usize..half.end as usize], &components);
            }
        }
    }
}
