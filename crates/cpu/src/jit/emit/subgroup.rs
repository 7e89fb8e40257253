//! Writes subgroup operations. A gang holds one subgroup, or several side by side.

use lanecraft_ir::{Op, Statement, SubgroupOp, Type, Value};

use super::Emitter;
use super::code::{Ty, Val};

/// Past the two slots that a gather uses where it has to loop.
const SHUFFLE_SLOT: usize = 2;

impl Emitter<'_> {
    pub(super) fn subgroup(&mut self, op: SubgroupOp, statement: &Statement) {
        let (code, result, size) = (self.code, statement.results[0], self.gang.subgroup);
        let (ty, operand) = (self.program.ty(result), || statement.operands[0]);
        // A scalar, where the whole gang gets the same.
        let outcome = match op {
            SubgroupOp::Ballot => return self.ballot(operand(), &statement.results),
            SubgroupOp::Elect => self.elect(),
            SubgroupOp::First => self.first(operand()),
            SubgroupOp::Shuffle => self.shuffle(statement),
            SubgroupOp::Reduce(op @ (Op::And | Op::Or), cluster)
                if ty == Type::Bool && cluster.min(size) == self.gang.width =>
            {
                let votes = self.bits(operand());
                if op == Op::And {
                    self.covers_active(&votes)
                } else {
                    code.compare_with("icmp ne", &code.binary("and", &votes, &self.active()), 0)
                }
            }
            SubgroupOp::Reduce(op, cluster) => self.reduce(op, ty, &self.filled(op, operand()), cluster.min(size)),
            SubgroupOp::InclusiveScan(op) => self.scan(op, ty, &self.filled(op, operand()), size),
            SubgroupOp::ExclusiveScan(op) => self.exclusive_scan(op, ty, &self.filled(op, operand()), size),
        };
        self.values[result] = self.split_for(result, &outcome);
    }

    fn identity(&self, op: Op, ty: Type) -> Val {
        self.code.constant(Ty::of(ty).times(self.gang.width), op.identity(ty).unwrap_or(0))
    }

    /// The value in the active lanes, and the operation's identity in the others.
    pub(super) fn filled(&self, op: Op, value: Value) -> Val {
        let vector = self.vector(value);
        if self.all_on {
            vector
        } else {
            self.code.select(&self.truths(&self.active()), &vector, &self.identity(op, self.program.ty(value)))
        }
    }

    /// Gives a scalar if the cluster is the whole gang.
    pub(super) fn reduce(&self, op: Op, ty: Type, vector: &Val, cluster: u32) -> Val {
        let (code, whole) = (self.code, cluster == self.gang.width);
        (0..cluster.ilog2()).rev().map(|level| 1 << level).fold(vector.clone(), |vector, half| {
            let lanes = 0..if whole { half } else { self.gang.width };
            let halves = if op.is_commutative() && !whole {
                [code.shuffle(&vector, lanes.map(|lane| lane ^ half)), vector]
            } else {
                [
                    code.shuffle(&vector, lanes.clone().map(|lane| lane & !half)),
                    code.shuffle(&vector, lanes.map(|lane| lane | half)),
                ]
            };
            code.operation(op, ty, ty, &halves)
        })
    }

    fn scan(&self, op: Op, ty: Type, vector: &Val, size: u32) -> Val {
        let (code, width) = (self.code, self.gang.width);
        (0..size.ilog2()).map(|level| 1 << level).fold(vector.clone(), |vector, distance: u32| {
            let earlier = code.shuffle(&vector, (0..width).map(|lane| (lane & !(2 * distance - 1)) + distance - 1));
            let combined = code.operation(op, ty, ty, &[earlier, vector.clone()]);
            code.shuffle_two(
                &vector,
                &combined,
                &(0..width).map(|lane| if lane & distance == 0 { lane } else { width + lane }).collect::<Vec<_>>(),
            )
        })
    }

    pub(super) fn exclusive_scan(&self, op: Op, ty: Type, vector: &Val, size: u32) -> Val {
        let (width, identity) = (self.gang.width, self.identity(op, ty));
        if size == 1 {
            return identity;
        }
        let lanes: Vec<_> = (0..width).map(|lane| if lane % size == 0 { width + lane } else { lane - 1 }).collect();
        self.code.shuffle_two(&self.scan(op, ty, vector, size), &identity, &lanes)
    }

    fn elect(&self) -> Val {
        let (code, active, size) = (self.code, self.active(), self.gang.subgroup);
        let mut lower = Val::zero(active.ty);
        if size == self.gang.width {
            lower = code.with("sub", &active, 1);
        } else {
            // Spreads each active lane's bit over the lanes above it in its subgroup.
            let mut spread = active.clone();
            for distance in (0..size.ilog2()).map(|level| 1u32 << level) {
                let inside = code.to_bits(&Val::lanes(
                    Ty::BOOL,
                    (0..self.gang.width).map(|lane| u64::from(lane % size >= distance)),
                ));
                let shifted = code.binary("and", &code.with("shl", &spread, distance.into()), &inside);
                (lower, spread) = (code.binary("or", &lower, &shifted), code.binary("or", &spread, &shifted));
            }
        }
        self.truths(&code.binary("and", &active, &code.with("xor", &lower, u64::MAX)))
    }

    fn first(&self, value: Value) -> Val {
        let (code, size, vector) = (self.code, self.gang.subgroup, self.vector(value));
        if size == self.gang.width {
            return code.extract(&vector, &self.lowest_active());
        }
        let ty = self.program.ty(value).as_integer();
        let bits = code.convert("bitcast", &vector, Ty::of(ty));
        code.convert(
            "bitcast",
            &self.reduce(Op::Or, ty, &code.select(&self.elect(), &bits, &Val::zero(bits.ty)), size),
            vector.ty,
        )
    }

    fn ballot(&mut self, vote: Value, words: &[Value]) {
        let (code, size, width) = (self.code, self.gang.subgroup, self.gang.width);
        let votes = code.binary("and", &self.bits(vote), &self.active());
        for (first, &word) in (0..).step_by(32).zip(words) {
            let of_subgroup = |start: u32| match size.checked_sub(first) {
                Some(lanes @ 1..) => code.resize(
                    "zext",
                    &code.resize("zext", &code.with("lshr", &votes, (start + first).into()), Ty::int(lanes.min(32))),
                    Ty::I32,
                ),
                _ => Val::zero(Ty::I32),
            };
            let subgroups = code.concatenate(&(0..width).step_by(size as usize).map(of_subgroup).collect::<Vec<_>>());
            self.values[word] = self.split_for(word, &code.shuffle(&subgroups, (0..width).map(|lane| lane / size)));
        }
    }

    /// The lane that a shuffle reads for `lane`, if that is a constant.
    pub(super) fn shuffled_lane(&self, index: Value, lane: u32) -> Option<u32> {
        let size = self.gang.subgroup;
        Some(lane - lane % size + self.shape(index).known(lane)? as u32 % size)
    }

    fn shuffle(&mut self, statement: &Statement) -> Val {
        let (code, size, width) = (self.code, self.gang.subgroup, self.gang.width);
        let (vector, index) = (self.vector(statement.operands[0]), statement.operands[1]);
        let shape = self.shape(index);
        if size == 1 {
            return vector;
        } else if shape.known(0).is_some() {
            return code.shuffle(&vector, (0..width).filter_map(|lane| self.shuffled_lane(index, lane)));
        } else if self.analysis.is_uniform(index) && size == width {
            return code.extract(&vector, &code.with("and", &self.lane(index, 0), (size - 1).into()));
        }
        self.remark(statement, "this shuffle's lanes are only known at run time, so it goes through memory");
        let stored = if vector.ty.bits() < 32 { code.convert("zext", &vector, Ty::I32) } else { vector.clone() };
        let starts = Val::lanes(Ty::I32, (0..width).map(|lane| u64::from(lane - lane % size)));
        let lanes = code.binary("or", &code.with("and", &self.vector(index), (size - 1).into()), &starts);
        // Every lane is read, since a shape may take the result from one that is inactive.
        let all_on = std::mem::replace(&mut self.all_on, true);
        let picked = self.gather(
            stored.ty.times(1),
            &self.spill(SHUFFLE_SLOT, &stored),
            &code.with("mul", &lanes, stored.ty.bytes().into()),
            false,
        );
        self.all_on = all_on;
        code.convert("trunc", &picked, vector.ty)
    }
}
