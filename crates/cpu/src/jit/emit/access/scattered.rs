//! Accesses in which each lane has an offset of its own.

use lanecraft_ir::Kind;

use super::Access;
use super::reach::Reach;
use crate::jit::emit::Emitter;
use crate::jit::emit::code::{Block, Change, Join, Ty, Val};

/// No memory is this large, and two offsets below it add up without wrapping.
const FAR: u64 = 1 << 31;

impl Emitter<'_> {
    pub(super) fn scattered(&mut self, access: &Access<'_>, reach: &Reach, slow: Block, done: &mut Join) {
        let (code, width, size) = (self.code, self.gang.width, u64::from(access.ty.bytes()));
        let mut offsets = self.checked_offsets(access, reach, slow);
        let (mut step, volatile) = (size, access.change == Change::AtAnyTime);
        if access.private {
            let own = Val::lanes(Ty::I32, (0..width).map(|lane| u64::from(lane) * size));
            (offsets, step) =
                (code.binary("add", &code.with("mul", &offsets, width.into()), &own), size * u64::from(width));
        }
        let results = match access.statement.kind {
            Kind::Atomic(op, ..) => self.atomic_on_each(op, access, &reach.start, &offsets),
            Kind::Load(..)
                if size < 4 && access.count == 1 && !access.private && !volatile && self.target.has_gather() =>
            {
                self.loaded(access, vec![self.gather_narrow(access.ty, reach, &offsets, slow)])
            }
            Kind::Load(..) => {
                let gather = |place| {
                    self.gather(access.ty, &code.advance_by(&reach.start, u64::from(place) * step), &offsets, volatile)
                };
                self.loaded(access, (0..access.count).map(gather).collect())
            }
            _ => {
                self.scatter(true, &self.stored(access, None), &reach.start, &offsets, step);
                Vec::new()
            }
        };
        code.arrive(done, results);
    }

    /// Each lane's offset as an `i32`. Goes to `slow` unless all active lanes are in bounds.
    fn checked_offsets(&self, access: &Access<'_>, reach: &Reach, slow: Block) -> Val {
        let (code, ty) = (self.code, Ty::I32.times(self.gang.width));
        let room = code.splat(&code.resize("zext", &self.room(reach, access.bytes()), Ty::I32), ty.lanes);
        let (mut offsets, mut largest, mut checks) = (code.constant(ty, reach.offset), reach.offset, Vec::new());
        for term in &reach.terms {
            if largest >= FAR {
                checks.push(code.compare("icmp ult", &offsets, &room));
                largest = FAR - 1;
            }
            let (index, reachable) = (self.lanes_vector(&term.lanes), FAR.div_ceil(term.stride.max(1)));
            let bound = term.bound.map_or(reachable, |bound| reachable.min(bound.into()));
            if term.maximum >= bound {
                checks.push(code.compare_with("icmp ult", &index, bound));
            }
            offsets = code.binary("add", &offsets, &code.with("mul", &index, term.stride));
            largest += term.maximum.min(bound - 1) * term.stride;
        }
        if !reach.is_enclosed(access.bytes()) {
            checks.push(code.compare("icmp ult", &offsets, &room));
        }
        if let Some(inside) = checks.into_iter().reduce(|all, check| code.binary("and", &all, &check)) {
            code.expect(&self.covers_active(&code.to_bits(&inside)), slow);
        }
        offsets
    }

    /// Loads one scalar in each active lane.
    pub(in crate::jit::emit) fn gather(&self, ty: Ty, start: &Val, offsets: &Val, volatile: bool) -> Val {
        let (code, vector) = (self.code, ty.times(self.gang.width));
        if volatile || ty.bytes() < 4 || vector.lanes == 1 || !self.target.has_gather() {
            let change = if volatile { Change::AtAnyTime } else { Change::ByStores };
            let load = |offset: &[Val]| vec![code.load_as(ty, &code.advance(start, &offset[0]), change)];
            return self.each_lane(std::slice::from_ref(offsets), &[ty], !volatile, load).remove(0);
        }
        let pointers = code.advance(start, offsets);
        let name = format!("llvm.masked.gather.{}.{}", vector.suffix(), pointers.ty.suffix());
        code.call(
            Some(vector),
            &name,
            &[&pointers, &Val::scalar(Ty::I32, 1), &self.truths(&self.active()), &Val::zero(vector)],
        )
    }

    /// Gathers the words that hold the scalars. At the end of the memory those start earlier.
    fn gather_narrow(&self, ty: Ty, reach: &Reach, offsets: &Val, slow: Block) -> Val {
        let code = self.code;
        code.expect(&code.compare_with("icmp uge", &reach.size, 4), slow);
        let last = code.splat(&code.resize("zext", &code.with("sub", &reach.size, 4), Ty::I32), self.gang.width);
        let starts = code.intrinsic("umin", &[offsets, &last]);
        let skipped = code.with("and", &code.with("shl", &code.binary("sub", offsets, &starts), 3), 31);
        code.convert("trunc", &code.binary("lshr", &self.gather(Ty::I32, &reach.start, &starts, false), &skipped), ty)
    }

    /// Stores components `step` bytes apart in each active lane, from the lowest.
    pub(super) fn scatter(&self, busy: bool, components: &[Val], start: &Val, offsets: &Val, step: u64) {
        let code = self.code;
        if self.target.has_scatter() && components[0].ty.bytes() >= 4 && offsets.ty.lanes > 1 {
            for (place, component) in (0..).zip(components) {
                let pointers = code.advance(&code.advance_by(start, place * step), offsets);
                let name = format!("llvm.masked.scatter.{}.{}", component.ty.suffix(), pointers.ty.suffix());
                code.call(None, &name, &[component, &pointers, &Val::scalar(Ty::I32, 1), &self.truths(&self.active())]);
            }
            return;
        }
        self.each_lane(&[std::slice::from_ref(offsets), components].concat(), &[], busy, |scalars| {
            let pointer = code.advance(start, &scalars[0]);
            (0..)
                .zip(&scalars[1..])
                .for_each(|(place, scalar)| code.store(scalar, &code.advance_by(&pointer, place * step)));
            Vec::new()
        });
    }
}
