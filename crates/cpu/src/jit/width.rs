//! Chooses the gang width by estimating what an invocation costs at each.
//!
//! Several registers for each value hide latency and share the scalar work, until they spill. One lane wins where
//! every access would be a gather or a scatter. Costs are rough counts of instructions.

use lanecraft_ir::{Kind, Program, Region, Space, Statement, Value};

use super::analysis::{Analysis, Gang, Origin};
use super::target::Target;

/// How often a loop is taken to go round.
const LOOP_ROUNDS: f64 = 8.0;
/// Processors run about twice as many integer instructions at once as vector ones.
const SCALAR: f64 = 0.5;
/// What doubling the width must save to be worth its compile time.
const DOUBLING: f64 = 1.04;
const MAX_WIDTH: u32 = 128;
/// Larger programs get narrower gangs, since compile time grows with the registers for each value.
const LARGE_PROGRAM: usize = 2000;

pub(super) fn choose(program: &Program, subgroup: u32, target: Target, wish: Option<u32>) -> Gang {
    let invocations = program.declarations.invocations();
    let narrowest = if program.declarations.lockstep { subgroup } else { 1 };
    let gang = |width: u32| {
        let width = width.min(MAX_WIDTH).min(invocations).next_power_of_two().max(narrowest);
        Gang { width, count: invocations.div_ceil(width), subgroup }
    };
    if let Some(width) = wish {
        return gang(width);
    }
    let native = target.vector_bits() / 32;
    let widest = if program.value_count() > LARGE_PROGRAM { 2 * native } else { 4 * native };
    let mut candidates = [1, native, 2 * native, widest].map(gang).to_vec();
    candidates.dedup_by_key(|gang| gang.width);
    if let [only] = candidates[..] {
        return only;
    }
    let cost = |gang: Gang| {
        let model = Model { program, target, gang, analysis: Analysis::of_gang(program, gang) };
        (model.region(&program.body) + 4.0) * f64::from(gang.count) * DOUBLING.powi(gang.width.ilog2() as i32)
    };
    candidates
        .into_iter()
        .map(|gang| (cost(gang), gang))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(gang(native), |(_, gang)| gang)
}

struct Model<'p> {
    program: &'p Program,
    target: Target,
    gang: Gang,
    analysis: Analysis,
}

impl Model<'_> {
    fn region(&self, region: &Region) -> f64 {
        region.statements.iter().map(|statement| self.statement(statement)).sum()
    }

    /// The cost of one operation on the vector registers, or else the scalars, that hold a value.
    fn parts(&self, value: Value) -> f64 {
        let shape = self.analysis.shape(value);
        let bits = self.program.ty(value).bits().max(32) * self.gang.width;
        if shape.is_linear() {
            f64::from(self.gang.width / shape.run()) * if self.program.ty(value).is_float() { 1.0 } else { SCALAR }
        } else {
            bits.div_ceil(self.target.vector_bits()).into()
        }
    }

    fn statement(&self, statement: &Statement) -> f64 {
        let inner: f64 = statement.regions().map(|region| self.region(region)).sum();
        let results: f64 = statement.results.iter().map(|&result| self.parts(result)).sum();
        let divergent = self.analysis.is_divergent(statement);
        match &statement.kind {
            Kind::If(_) if divergent => inner + results + 4.0 + self.parts(statement.operands[0]),
            Kind::If(_) => inner + SCALAR,
            Kind::Loop(_, parameters, _) => {
                let vectors = parameters.iter().filter(|&&parameter| !self.analysis.shape(parameter).is_linear());
                let live: f64 = vectors.map(|&parameter| self.parts(parameter)).sum();
                let spills = (live - 0.5 * f64::from(self.target.vector_registers())).max(0.0);
                // A gang goes round until its slowest lane is done.
                let waiting = if divergent { 1.0 + 0.03 * f64::from(self.gang.width.ilog2()) } else { 1.0 };
                LOOP_ROUNDS * waiting * (inner + 2.0 * spills + 3.0 * SCALAR)
            }
            Kind::Load(..) | Kind::Store(..) | Kind::Atomic(..) => self.access(statement),
            Kind::Subgroup(_) => 4.0 * results,
            Kind::Barrier(..) => 3.0,
            _ => inner + results,
        }
    }

    fn access(&self, statement: &Statement) -> f64 {
        let Some(address) = statement.address() else { return 0.0 };
        let (lanes, count) = (f64::from(self.gang.width), statement.accessed().len() as f64);
        let varying = address.values().filter(|&value| !self.analysis.shape(value).is_linear());
        let checks = address.values().map(|value| self.parts(value)).fold(0.0, f64::max);
        let direct = 2.0 * checks + statement.accessed().iter().map(|&value| self.parts(value)).sum::<f64>();
        let lane_by_lane = lanes * count * if matches!(statement.kind, Kind::Load(..)) { 2.5 } else { 4.5 };
        let uniform = address.values().all(|value| self.analysis.is_uniform(value));
        match varying.map(|value| self.analysis.shape(value).origin()).max() {
            _ if uniform => direct,
            _ if matches!(statement.kind, Kind::Atomic(..)) => direct + 0.4 * lane_by_lane,
            _ if self.program.space(address) == Some(&Space::Private) => direct + lane_by_lane,
            None if self.is_sparse(statement) => direct + 0.5 * lane_by_lane,
            None => direct,
            Some(Origin::Ids) => 2.0 * direct + 0.15 * lane_by_lane,
            Some(_) => direct + lane_by_lane,
        }
    }

    /// Whether neighbouring lanes lie too far apart to share a vector access.
    fn is_sparse(&self, statement: &Statement) -> bool {
        let indices = statement.address().into_iter().flat_map(|address| &address.indices);
        let distance: i64 = indices
            .map(|index| i64::from(self.analysis.shape(index.value).offset(1) as i32) * i64::from(index.stride))
            .fold(0, i64::saturating_add);
        distance.unsigned_abs() > 4 * u64::from(self.program.ty(statement.accessed()[0]).bytes())
    }
}
