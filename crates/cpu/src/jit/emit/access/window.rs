//! Loads whose lanes lie close together in no fixed pattern, as when a picture is scaled.
//!
//! Two registers' worth of memory and a permutation by the lanes' distances cost far less than a gather.

use lanecraft_ir::Kind;

use super::Access;
use super::reach::{Lanes, Reach};
use crate::jit::Target;
use crate::jit::emit::Emitter;
use crate::jit::emit::code::{Change, Code, Join, Ty, Val};

impl Emitter<'_> {
    /// Does the load if each register's lanes lie within a window that starts at the first of them, and otherwise
    /// falls through. Returns whether it is the kind of load for which that can be tried.
    pub(super) fn window(&mut self, access: &Access<'_>, reach: &Reach, done: &mut Join) -> bool {
        let (code, width) = (self.code, self.gang.width);
        let lanes = self.row_length().min(self.target.vector_bits() / 32);
        let mut varying = reach.terms.iter().enumerate().filter(|(_, term)| term.lanes.origin().is_some());
        let (Some((place, term)), None) = (varying.next(), varying.next()) else { return false };
        let is_word = access.bytes() == 4 && access.count == 1 && term.stride == 4 && term.doubtful_bound().is_none();
        let is_plain = matches!(access.statement.kind, Kind::Load(..)) && access.change != Change::AtAnyTime;
        let is_flat = |other: &Lanes| match other {
            Lanes::Linear { bases, offsets } => {
                bases.len() as u32 * lanes <= width && offsets.iter().all(|&it| it == 0)
            }
            Lanes::Vector(..) => true,
        };
        if !(is_word && is_plain && reach.terms.iter().all(|term| is_flat(&term.lanes)))
            || lanes < 8
            || self.target == Target::Neon
        {
            return false;
        }
        let (indices, firsts, next) =
            (self.lanes_vector(&term.lanes), (0..width).step_by(lanes as usize), code.block("guess"));
        let mut starts = reach.clone();
        let bases = firsts.clone().map(|first| code.shuffle(&indices, [first])).collect();
        starts.terms[place].lanes = Lanes::Linear { bases, offsets: vec![0; width as usize] };
        let distances = code.binary("sub", &indices, &self.lanes_vector(&starts.terms[place].lanes));
        code.hope(
            &self.covers_active(&code.to_bits(&code.compare_with("icmp ult", &distances, (2 * lanes).into()))),
            next,
        );

        let window = Access { count: 2 * lanes, ..*access };
        let runs = firsts.clone().map(|first| self.run(&window, &starts, first as usize..(first + lanes) as usize));
        match runs.collect::<Option<Vec<_>>>() {
            Some(runs) => {
                code.expect(
                    &runs.iter().fold(Val::scalar(Ty::BOOL, 1), |all, run| code.binary("and", &all, &run.inside)),
                    next,
                );
                let pick = |(run, first): (&super::linear::Run, u32)| {
                    let start = code.advance(&reach.start, &run.offset);
                    let half = |bytes: u32| {
                        code.load_as(Ty::I32.times(lanes), &code.advance_by(&start, bytes.into()), access.change)
                    };
                    code.permute([half(0), half(4 * lanes)], &code.shuffle(&distances, first..first + lanes))
                };
                let words = code.concatenate(&runs.iter().zip(firsts).map(pick).collect::<Vec<_>>());
                code.arrive(done, self.loaded(access, vec![code.reinterpret(&words, access.ty.times(width))]));
            }
            None => code.jump(next),
        }
        code.enter(next);
        true
    }
}

impl Code {
    /// For each lane, the word of two registers that its index names.
    fn permute(&self, [low, high]: [Val; 2], indices: &Val) -> Val {
        let (ty, lanes) = (low.ty, low.ty.lanes);
        if self.target == Target::Avx512 {
            return self.call(
                Some(ty),
                &format!("llvm.x86.avx512.vpermi2var.d.{}", 32 * lanes),
                &[&low, indices, &high],
            );
        }
        let [low, high] = [low, high].map(|half| self.call(Some(ty), "llvm.x86.avx2.permd", &[&half, indices]));
        self.select(&self.compare_with("icmp sgt", indices, (lanes - 1).into()), &high, &low)
    }
}
