//! Writes loads, stores and atomics, each as a row of ever slower ways that ends with the Rust side's.
//!
//! 1. Where every index is linear, the lanes' distances are constants: one range check for each run, and then wide
//!    loads and stores with shuffles ([`linear`]).
//! 2. Where an index is not, it often turns out so at run time: test that, and do the same. One that comes from a float
//!    seldom does, but its lanes often lie close together ([`window`]).
//! 3. Check each lane, and gather or scatter ([`scattered`]).
//!
//! A fast way only has to notice that it might not be in bounds. What happens then is not decided here.

mod atomic;
mod linear;
mod reach;
mod scattered;
mod window;

use lanecraft_ir::{Address, Base, Kind, Space, Statement};
pub(super) use reach::Spans;
use reach::{Lanes, Reach};

use super::Emitter;
use super::code::{Block, Change, Join, Ty, Val};
use crate::jit::analysis::Origin;

/// The Rust side takes about this many times as long as a fast way.
const STRAY_SHARE: i128 = 100;

/// One access, as the fast ways see it.
struct Access<'s> {
    statement: &'s Statement,
    /// The type and number of the adjacent scalars that a lane moves.
    ty: Ty,
    count: u32,
    /// Whether the lanes' memory is interleaved, as private variables are.
    private: bool,
    /// Whether no other thread can see the memory.
    owned: bool,
    change: Change,
}

impl Access<'_> {
    fn bytes(&self) -> u64 {
        (self.ty.bytes() * self.count).into()
    }
}

impl Emitter<'_> {
    pub(super) fn access(&mut self, statement: &Statement, address: &Address) {
        let (code, slow, mut done) = (self.code, self.code.block("slow"), self.code.join());
        match self.reach(address, slow) {
            Some(reach) if matches!(statement.kind, Kind::BufferSize(_)) && reach.terms.is_empty() => {
                let size = code.splat(&code.resize("zext", &reach.size, Ty::I32), self.gang.width);
                code.arrive(&mut done, self.split_for(statement.results[0], &size));
            }
            Some(reach) if !matches!(statement.kind, Kind::BufferSize(_)) => {
                self.fast_ways(statement, address, reach, slow, &mut done)
            }
            _ => code.jump(slow),
        }
        if code.enter_if_targeted(slow) {
            let parts = self.serve(statement);
            code.arrive(&mut done, parts);
        }
        let mut parts = code.meet(done).into_iter();
        for &result in &statement.results {
            self.values[result] = parts.by_ref().take(self.part_types(result).len()).collect();
        }
    }

    fn describe<'s>(&self, statement: &'s Statement, address: &Address) -> Access<'s> {
        let (ty, count) = (self.ty(statement.accessed()[0]), statement.accessed().len() as u32);
        let space = self.program.space(address);
        let private = space == Some(&Space::Private);
        // Short vectors of small scalars move as one word, which needs no shuffles and only one gather.
        let packs = !private && ty.bits() < 32 && matches!(count, 2 | 4);
        Access {
            statement,
            ty: if packs { Ty::int(ty.bits() * count) } else { ty },
            count: if packs { 1 } else { count },
            private,
            owned: private || matches!(space, Some(Space::Shared { .. })),
            change: match (&statement.kind, address.base) {
                (Kind::Load(_, ordering), _) if ordering.is_shared_live() => Change::AtAnyTime,
                (_, Base::Variable(variable)) if self.program.declarations.known.unwritten[variable] => Change::Never,
                _ => Change::ByStores,
            },
        }
    }

    fn fast_ways(&mut self, statement: &Statement, address: &Address, reach: Reach, slow: Block, done: &mut Join) {
        let (code, access) = (self.code, self.describe(statement, address));
        let uniform = reach.terms.iter().all(|term| term.lanes.is_uniform());
        let origin = reach.terms.iter().filter_map(|term| term.lanes.origin()).max();
        let is_atomic = matches!(statement.kind, Kind::Atomic(..));
        if is_atomic && !self.has_fast_atomic(&access, address) {
            self.remark(statement, "this atomic runs lane by lane outside the compiled code");
            return code.jump(slow);
        } else if uniform || (origin.is_none() && !access.private && !is_atomic) {
            // Lanes that a guard has switched off often reach outside a shared array, so that must not be slow.
            let flat = statement.results.iter().any(|&result| self.shape(result).is_linear());
            let retry = ((access.owned || self.often_strays(address, &reach)) && !self.all_on && !uniform && !flat)
                .then(|| code.block("partial"));
            self.linear(&access, &reach, retry.unwrap_or(slow), done);
            if !retry.is_some_and(|retry| code.enter_if_targeted(retry)) {
                return;
            }
        } else {
            let near = |this: &mut Self, done| origin == Some(Origin::Scaled) && this.window(&access, &reach, done);
            let guessed =
                !access.private && !is_atomic && (near(self, &mut *done) || self.guess(&access, &reach, origin, done));
            let action = match statement.kind {
                Kind::Load(..) => "this load gathers",
                Kind::Store(..) => "this store scatters",
                _ => "this atomic runs lane by lane",
            };
            self.remark(
                statement,
                if guessed { format!("{action}, unless the lanes turn out to be adjacent") } else { action.into() },
            );
        }
        self.scattered(&access, &reach, slow, done);
    }

    /// Whether a fair share of the places that the lanes name, active or not, is known to lie outside the memory.
    fn often_strays(&self, address: &Address, reach: &Reach) -> bool {
        let (mut low, mut high) = (i128::from(address.offset), i128::from(address.offset));
        for index in &address.indices {
            let (least, most) = self.ranges.get(self.program, index.value).ends(true);
            (low, high) = (low + least * i128::from(index.stride), high + most * i128::from(index.stride));
        }
        let outside = |size: u64| (-low).max(0) + (high - i128::from(size)).max(0);
        high - low < 1 << 31 && reach.size.constant.is_some_and(|size| outside(size) * STRAY_SHARE > high - low)
    }

    /// Tries the patterns that varying indices often have, and returns whether adjacency is among them.
    fn guess(&mut self, access: &Access<'_>, reach: &Reach, origin: Option<Origin>, done: &mut Join) -> bool {
        let code = self.code;
        let innermost = reach.terms.iter().rposition(|term| term.lanes.origin().is_some());
        let adjacent =
            innermost.filter(|&term| origin <= Some(Origin::Scaled) && reach.terms[term].stride <= 4 * access.bytes());
        let same = origin < Some(Origin::Data) && matches!(access.statement.kind, Kind::Load(..));
        for stepping in adjacent.map(Some).into_iter().chain(same.then_some(None)) {
            let (next, mut guessed) = (code.block("guess"), reach.clone());
            for (place, term) in guessed.terms.iter_mut().enumerate() {
                if let Lanes::Vector(vector, _) = &term.lanes {
                    let lanes = self.likely_lanes(vector, stepping.map(|stepping| stepping == place), term.step);
                    code.hope(
                        &self.covers_active(&code.to_bits(&code.compare(
                            "icmp eq",
                            vector,
                            &self.lanes_vector(&lanes),
                        ))),
                        next,
                    );
                    (term.lanes, term.maximum) = (lanes, u32::MAX.into());
                }
            }
            self.linear(access, &guessed, next, done);
            code.enter(next);
        }
        adjacent.is_some()
    }

    /// The same index in every lane; or else, in each row of the workgroup, indices that do or do not step.
    fn likely_lanes(&self, vector: &Val, steps: Option<bool>, step: u64) -> Lanes {
        let (code, width) = (self.code, self.gang.width);
        let Some(steps) = steps else {
            return Lanes::Linear {
                bases: vec![code.extract(vector, &self.lowest_active())],
                offsets: vec![0; width as usize],
            };
        };
        let row = self.row_length().max(width.div_ceil(4));
        Lanes::Linear {
            bases: (0..width).step_by(row as usize).map(|lane| code.shuffle(vector, [lane])).collect(),
            offsets: (0..width).map(|lane| i64::from(lane % row) * i64::from(steps) * step as i64).collect(),
        }
    }

    /// How many consecutive lanes lie in one row of the workgroup.
    fn row_length(&self) -> u32 {
        let [x, y, z] = self.program.declarations.workgroup_size;
        if y * z == 1 { self.gang.width } else { self.gang.width.min(1 << x.trailing_zeros()) }
    }

    /// What a store writes, as the access's scalars. They are vectors, unless one lane is asked for.
    fn stored(&self, access: &Access<'_>, lane: Option<&Val>) -> Vec<Val> {
        let (code, operands) = (self.code, &access.statement.operands);
        let get = |&operand| match lane {
            Some(_) if self.analysis.is_uniform(operand) => self.lane(operand, 0),
            Some(lane) => code.extract(&self.vector(operand), lane),
            None => self.vector(operand),
        };
        let scalars: Vec<_> = operands.iter().map(get).collect();
        if scalars.len() == access.count as usize {
            return scalars;
        }
        let placed = (0..).zip(&scalars).map(|(place, scalar)| {
            code.with("shl", &code.convert("zext", scalar, access.ty), place * u64::from(scalar.ty.bits()))
        });
        placed.reduce(|word, next| code.binary("or", &word, &next)).into_iter().collect()
    }

    /// The statement's results, from the access's scalars or vectors.
    fn loaded(&self, access: &Access<'_>, scalars: Vec<Val>) -> Vec<Val> {
        let results = &access.statement.results;
        if results.len() == scalars.len() {
            return scalars;
        }
        let part = |(place, &result): (u64, _)| {
            let ty = self.ty(result);
            self.code.convert("trunc", &self.code.with("lshr", &scalars[0], place * u64::from(ty.bits())), ty)
        };
        (0u64..).zip(results).map(part).collect()
    }
}
