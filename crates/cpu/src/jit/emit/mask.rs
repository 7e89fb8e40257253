//! Sets of lanes as the bits of an integer, which is how branches test them.

use lanecraft_ir::{Op, Operands, Statement, Type, Value};

use super::Emitter;
use super::code::{Ty, Val};
use crate::jit::Target;

impl Emitter<'_> {
    /// The active lanes.
    pub(super) fn active(&self) -> Val {
        let ty = Ty::int(self.gang.width);
        if self.all_on { Val::scalar(ty, u64::MAX) } else { self.code.load(ty, &self.mask) }
    }

    /// Whether every lane is active.
    pub(super) fn is_full(&self) -> Val {
        if self.all_on { Val::scalar(Ty::BOOL, 1) } else { self.code.compare_with("icmp eq", &self.active(), u64::MAX) }
    }

    /// Whether each active lane has its bit set.
    pub(super) fn covers_active(&self, bits: &Val) -> Val {
        let missing = self.code.binary("and", &self.active(), &self.code.with("xor", bits, u64::MAX));
        self.code.compare_with("icmp eq", &missing, 0)
    }

    /// The lowest active lane's index.
    pub(super) fn lowest_active(&self) -> Val {
        if self.all_on {
            Val::zero(Ty::I32)
        } else {
            self.code.resize("zext", &self.code.count_zeros("cttz", &self.active()), Ty::I32)
        }
    }

    /// A vector of `bool`s from its bits.
    pub(super) fn truths(&self, bits: &Val) -> Val {
        let (code, lanes) = (self.code, bits.ty.bits());
        if self.target == Target::Avx512 || lanes == 1 || bits.constant.is_some() {
            return code.reinterpret(bits, Ty::BOOL.times(lanes));
        }
        // Without mask registers, LLVM may build the vector of a bitcast one bit at a time.
        let word = |first: u32| {
            code.splat(&code.resize("zext", &code.with("lshr", bits, first.into()), Ty::I32), lanes.min(32))
        };
        let words = code.concatenate(&(0..lanes).step_by(32).map(word).collect::<Vec<_>>());
        let own = Val::lanes(Ty::I32, (0..lanes).map(|lane| 1 << (lane % 32)));
        code.compare("icmp eq", &code.binary("and", &words, &own), &own)
    }

    /// The lanes in which a `bool` is true.
    pub(super) fn bits(&self, condition: Value) -> Val {
        if let Some(bits) = &self.shortcuts[condition] {
            bits.clone()
        } else if self.shape(condition).is_linear() {
            let run = self.shape(condition).run();
            self.by_run(run, |first| self.code.resize("sext", &self.lane(condition, first), Ty::int(run)))
        } else {
            self.code.to_bits(&self.vector(condition))
        }
    }

    /// The lanes in which a comparison holds, if each lane compares constants.
    pub(super) fn compare_known(&self, op: Op, statement: &Statement) -> Option<u128> {
        let (&[left, right], result) = (&statement.operands[..], self.program.ty(statement.results[0])) else {
            return None;
        };
        (0..self.gang.width).try_fold(0, |all, lane| {
            let bits =
                [self.shape(left).known(lane).filter(|_| result == Type::Bool)?, self.shape(right).known(lane)?, 0, 0];
            Some(all | u128::from(op.evaluate(&Operands { ty: self.program.ty(left), result, bits })) << lane)
        })
    }

    /// Joins the bits of each run of lanes.
    fn by_run(&self, run: u32, bits: impl Fn(u32) -> Val) -> Val {
        let (code, ty) = (self.code, Ty::int(self.gang.width));
        let placed = |first: u32| code.with("shl", &code.resize("zext", &bits(first), ty), first.into());
        (0..self.gang.width)
            .step_by(run as usize)
            .fold(Val::zero(ty), |all, first| code.binary("or", &all, &placed(first)))
    }

    /// The bits of a varying `bool`, where scalar arithmetic gives them sooner than its vector would.
    pub(super) fn shortcut(&self, op: Op, statement: &Statement) -> Option<Val> {
        let &[left, right] = &statement.operands[..] else { return None };
        let ty = self.program.ty(left);
        if self.program.ty(statement.results[0]) != Type::Bool {
            return None;
        } else if ty == Type::Bool {
            let known =
                self.shortcuts[left].is_some() || self.shortcuts[right].is_some() || self.analysis.is_uniform(right);
            let logical = known && matches!(op, Op::And | Op::Or | Op::Xor);
            return logical.then(|| self.code.binary(&op.to_string(), &self.bits(left), &self.bits(right)));
        }
        let run = self.shape(left).run().min(self.shape(right).run()).min(32);
        let counts_up = |value| {
            (0..self.gang.width).all(|lane| self.shape(value).offset(lane) == u64::from(lane % self.shape(value).run()))
        };
        let faces =
            |counter, limit| ty == Type::I32 && run > 1 && counts_up(counter) && self.analysis.flat_run(limit) >= run;
        let (counter, limit, mirrored) = if faces(left, right) {
            (left, right, false)
        } else {
            faces(right, left).then_some((right, left, true))?
        };
        Some(
            self.by_run(run, |first| self.compare_counter(op, mirrored, counter, &self.lane(limit, first), first, run)),
        )
    }

    /// Compares `run` consecutive numbers, from the lane `first` on, with one. `mirrored` has the limit on the left.
    fn compare_counter(&self, op: Op, mirrored: bool, counter: Value, limit: &Val, first: u32, run: u32) -> Val {
        let (code, start) = (self.code, self.lane(counter, first));
        let word = |bits: u64| Val::scalar(Ty::I64, bits);
        let bit = |place: &Val| code.binary("shl", &word(1), &code.intrinsic("umin", &[place, &word(run.into())]));
        let below = |count: &Val| code.with("sub", &bit(count), 1);
        let (bits, negated) = if matches!(op, Op::Eq | Op::Ne) {
            (bit(&code.resize("zext", &code.binary("sub", limit, &start), Ty::I64)), op == Op::Ne)
        } else {
            // Flipping the top bit puts signed numbers in unsigned order.
            let flip = if matches!(op, Op::SLt | Op::SLe) { 1 << 31 } else { 0 };
            let [start, limit] =
                [&start, limit].map(|number| code.resize("zext", &code.with("xor", number, flip), Ty::I64));
            let end = code.with("add", &limit, u64::from(matches!(op, Op::ULe | Op::SLe) != mirrored));
            let mut bits = below(&code.intrinsic("usub.sat", &[&end, &start]));
            if !self.shape(counter).is_multiple(first, run) {
                let wrap = code.binary("sub", &word(1 << 32), &start);
                bits = code.binary(
                    "or",
                    &bits,
                    &code.binary("xor", &below(&code.binary("add", &wrap, &end)), &below(&wrap)),
                );
            }
            (bits, mirrored)
        };
        code.with("xor", &code.resize("zext", &bits, Ty::int(run)), if negated { u64::MAX } else { 0 })
    }
}
