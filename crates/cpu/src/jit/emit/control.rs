//! Writes `if`s, blocks and loops: as branches where the lanes stay together, and under a mask where they do not.

use lanecraft_ir::{Kind, Region, Statement, Value};

use super::Emitter;
use super::code::{Block, Ty, Val};
use crate::jit::plan::{Home, Step};

const MAX_UNPOLLED_ROUNDS: u64 = 1 << 16;

/// The variables that hold the parts of some values. There are none for one that is saved for each gang.
type Cells = Vec<(Value, Vec<Val>)>;

/// The end of a construct.
#[derive(Clone)]
pub(super) struct Destination {
    end: Block,
    results: Cells,
    /// For a divergent construct, the variable that gathers the lanes that have reached it.
    arrived: Option<Val>,
}

/// The steps of each region, for a construct that runs once for the workgroup.
type Plans<'s, 'a> = Option<&'s [Vec<Step<'a>>]>;

impl<'a> Emitter<'a> {
    pub(super) fn construct(&mut self, statement: &'a Statement, plans: Plans<'_, 'a>) {
        let (code, entry, all_on, possible) = (self.code, self.active(), self.all_on, self.possible);
        let divergent = self.analysis.is_divergent(statement);
        // Whether some lanes may leave for an outer construct, while others go on after this one.
        let escapes = statement.exits(&|label| self.targets.get(&label).is_some_and(|target| target.arrived.is_some()));
        let arrived = divergent.then(|| code.variable(&Val::zero(entry.ty)));
        let destination = Destination { end: code.block("end"), results: self.cells(&statement.results), arrived };
        self.targets.extend(statement.label().map(|label| (label, destination.clone())));
        match &statement.kind {
            Kind::If(arms) if divergent => self.divergent_if(statement, arms, &destination, escapes),
            Kind::If(arms) => self.uniform_if(statement, arms, plans, &destination),
            _ => {
                self.skips.extend(divergent.then_some(destination.end));
                self.labelled(statement, plans, &destination, divergent || escapes);
                self.skips.truncate(self.skips.len() - usize::from(divergent));
                code.enter(destination.end);
                if let (Some(arrived), true) = (&destination.arrived, escapes) {
                    self.resume(&code.load(entry.ty, arrived));
                }
            }
        }
        if divergent && !escapes {
            code.store(&entry, &self.mask);
        }
        statement.label().and_then(|label| self.targets.remove(&label));
        self.all_on = all_on && !escapes;
        self.possible = statement
            .regions()
            .enumerate()
            .filter(|(_, arm)| matches!(statement.kind, Kind::If(_)) && arm.exit.is_some())
            .fold(possible, |left, (place, _)| left & self.may_take(statement.operands[0], 1 - place));
        self.read(&destination.results);
    }

    /// The lanes that may take an arm of an `if`.
    fn may_take(&self, condition: Value, arm: usize) -> u128 {
        self.known_bits[condition].map_or(u128::MAX, |bits| if arm == 0 { bits } else { !bits })
    }

    /// Goes on with these lanes, or skips ahead if there are none.
    fn resume(&self, lanes: &Val) {
        self.code.store(lanes, &self.mask);
        if let Some(&skip) = self.skips.last() {
            self.code.proceed_if(&self.code.compare_with("icmp ne", lanes, 0), skip);
        }
    }

    fn cells(&self, values: &[Value]) -> Cells {
        let held = |value| self.gang_index.is_some() || matches!(self.homes.of[value], Home::Scalar);
        let cell = |value| {
            self.part_types(value)
                .into_iter()
                .filter(|_| held(value))
                .map(|ty| self.code.variable(&Val::zero(ty)))
                .collect()
        };
        values.iter().map(|&value| (value, cell(value))).collect()
    }

    fn read(&mut self, cells: &Cells) {
        for (value, cell) in cells {
            self.values[*value] =
                cell.iter().zip(self.part_types(*value)).map(|(variable, ty)| self.code.load(ty, variable)).collect();
        }
    }

    /// Sets the cells to `sources`: in all lanes, or only where `lanes` is true.
    fn write(&self, cells: &Cells, sources: &[Value], lanes: Option<&Val>) {
        let code = self.code;
        for ((target, cell), &source) in cells.iter().zip(sources).filter(|((_, cell), _)| !cell.is_empty()) {
            for (variable, part) in cell.iter().zip(self.parts_for(*target, source)) {
                code.store(
                    &lanes.map_or(part.clone(), |lanes| code.select(lanes, &part, &code.load(part.ty, variable))),
                    variable,
                );
            }
        }
    }

    /// Writes a region's statements and its exit, and returns whether it yields instead.
    fn region(&mut self, region: &'a Region, steps: Option<&Vec<Step<'a>>>) -> bool {
        match steps {
            Some(steps) => self.steps(steps),
            None => region.statements.iter().for_each(|statement| self.statement(statement)),
        }
        region.exit.inspect(|label| self.leave(&self.targets[label], &region.outputs)).is_none()
    }

    fn leave(&self, destination: &Destination, outputs: &[Value]) {
        let code = self.code;
        let Some(arrived) = &destination.arrived else {
            self.write(&destination.results, outputs, None);
            return code.jump(destination.end);
        };
        let lanes = self.active();
        let earlier = code.load(lanes.ty, arrived);
        if !outputs.is_empty() {
            // The first lanes to arrive, which are often all, have nobody's values to keep.
            let (blend, written) = (code.block("blend"), code.block("written"));
            code.proceed_if(&code.compare_with("icmp eq", &earlier, 0), blend);
            self.write(&destination.results, outputs, None);
            code.jump(written);
            code.enter(blend);
            self.write(&destination.results, outputs, Some(&self.truths(&lanes)));
            code.fall_into(written);
        }
        code.store(&code.binary("or", &earlier, &lanes), arrived);
        code.store(&Val::zero(lanes.ty), &self.mask);
        code.jump(self.skips.last().copied().unwrap_or(destination.end));
    }

    /// A block or a loop. `thins` says whether it may lose lanes on the way.
    fn labelled(&mut self, statement: &'a Statement, plans: Plans<'_, 'a>, destination: &Destination, thins: bool) {
        let (code, steps) = (self.code, plans.map(|plans| &plans[0]));
        match &statement.kind {
            Kind::Loop(label, parameters, body) => {
                if destination.arrived.is_some() {
                    self.remark(
                        statement,
                        "lanes leave this loop at different times, so it runs until the slowest is done",
                    );
                }
                let (cells, head) = (self.cells(parameters), code.block("loop"));
                self.write(&cells, &statement.operands, None);
                self.all_on &= !thins;
                code.fall_into(head);
                self.read(&cells);
                let beside = std::mem::take(&mut self.unpolled);
                let yields = self.region(body, steps);
                let own = self.ranges.rounds(*label).map_or(u64::MAX, |rounds| rounds.most);
                self.unpolled = own.saturating_mul(self.unpolled.max(1));
                if yields {
                    self.write(&cells, &body.outputs, None);
                    // A short loop ends soon by itself, unless it is in a deep nest of them.
                    if self.unpolled > MAX_UNPOLLED_ROUNDS {
                        self.poll(statement.location.line);
                    }
                    code.jump(head);
                }
                self.unpolled =
                    beside.saturating_add(if self.unpolled > MAX_UNPOLLED_ROUNDS { 0 } else { self.unpolled });
            }
            Kind::Block(_, body) if self.region(body, steps) => self.leave(destination, &body.outputs),
            _ => {}
        }
    }

    fn uniform_if(
        &mut self,
        statement: &Statement,
        arms: &'a [Region; 2],
        plans: Plans<'_, 'a>,
        destination: &Destination,
    ) {
        let (code, all_on, possible) = (self.code, self.all_on, self.possible);
        let blocks = [code.block("then"), code.block("else")];
        code.branch(&self.lane(statement.operands[0], 0), blocks[0], blocks[1]);
        for (place, arm) in arms.iter().enumerate() {
            code.enter(blocks[place]);
            (self.all_on, self.possible) = (all_on, possible);
            if self.region(arm, plans.map(|plans| &plans[place])) {
                self.leave(destination, &arm.outputs);
            }
        }
        code.enter(destination.end);
    }

    fn divergent_if(&mut self, statement: &Statement, arms: &'a [Region; 2], destination: &Destination, escapes: bool) {
        let (code, condition, entry, possible) = (self.code, statement.operands[0], self.active(), self.possible);
        if arms.iter().any(|arm| !arm.statements.is_empty()) {
            self.remark(statement, "lanes may disagree at this branch, and then both sides run");
        }
        let taken = code.binary("and", &entry, &self.bits(condition));
        let lanes = [taken.clone(), code.binary("xor", &entry, &taken)];
        // An arm that only yields gives every lane its values first, for the other arm to overwrite.
        let idle = arms.iter().position(Region::is_empty);
        idle.inspect(|&idle| self.write(&destination.results, &arms[idle].outputs, None));
        let mut survivors = idle.map_or(Val::zero(Ty::int(self.gang.width)), |idle| lanes[idle].clone());
        for (place, arm) in arms.iter().enumerate().filter(|&(place, _)| Some(place) != idle) {
            let after = code.block("after");
            // Where no lane takes the only arm, the mask stays as it is and needs no test.
            if idle.is_none() {
                code.store(&lanes[place], &self.mask);
            }
            code.proceed_if(&code.compare_with("icmp ne", &lanes[place], 0), idle.map_or(after, |_| destination.end));
            code.store(&lanes[place], &self.mask);
            (self.all_on, self.possible) = (false, possible & self.may_take(condition, place));
            self.skips.push(after);
            if self.region(arm, None) {
                let own =
                    || if place == 0 { self.vector(condition) } else { code.with("xor", &self.vector(condition), 1) };
                let blends = (idle.is_some() || place == 1) && !arm.outputs.is_empty();
                self.write(&destination.results, &arm.outputs, blends.then(own).as_ref());
                code.jump(after);
            }
            self.skips.pop();
            code.enter(after);
            survivors = code.binary("or", &survivors, &self.active());
        }
        if escapes {
            self.resume(&survivors);
        }
        code.fall_into(destination.end);
    }
}
