//! Chooses the gang width by estimating what an invocation costs at each.
//!
//! Several registers for each value hide latency and share the scalar work, until they spill. One lane wins where
//! every access would be a gather or a scatter. Costs are rough counts of instructions.

use lanecraft_ir::{Kind, Op, Program, Ranges, Region, Space, Statement, Value};
use rustc_hash::FxHashMap;

use super::analysis::{Analysis, Gang, Origin};
use super::target::Target;

/// How often a loop is taken to go round.
const LOOP_ROUNDS: f64 = 8.0;
/// Processors run about twice as many integer instructions at once as vector ones.
const SCALAR: f64 = 0.5;
/// The instructions that could have run in a cycle spent waiting.
const PER_CYCLE: f64 = 2.5;
/// What doubling the width must save to be worth its compile time.
const DOUBLING: f64 = 1.06;
const MAX_WIDTH: u32 = 128;
/// Larger programs get narrower gangs, since compile time grows with the registers for each value.
const LARGE_PROGRAM: usize = 2000;

fn gang(program: &Program, subgroup: u32, width: u32) -> Gang {
    let invocations = program.declarations.invocations();
    let narrowest = if program.declarations.lockstep { subgroup } else { 1 };
    let width = width.min(MAX_WIDTH).min(invocations).next_power_of_two().max(narrowest);
    Gang { width, count: invocations.div_ceil(width), subgroup }
}

pub(super) fn choose(program: &Program, subgroup: u32, target: Target, wish: Option<u32>) -> Gang {
    wish.map_or_else(|| cheapest(program, subgroup, target).0, |width| gang(program, subgroup, width))
}

/// The best gang, and what a workgroup costs with it.
pub(super) fn cheapest(program: &Program, subgroup: u32, target: Target) -> (Gang, f64) {
    let native = target.vector_bits() / 32;
    let widest = if program.value_count() > LARGE_PROGRAM { 2 * native } else { 4 * native };
    let mut candidates = [1, native, 2 * native, widest].map(|width| gang(program, subgroup, width)).to_vec();
    candidates.dedup_by_key(|gang| gang.width);
    let ranges = Ranges::of(program, program.declarations.invocations());
    let cost = |gang: Gang| {
        let model = Model { program, target, gang, analysis: Analysis::of_gang(program, gang), ranges: &ranges };
        (gang, (model.region(&program.body) + 4.0) * f64::from(gang.count) * DOUBLING.powi(gang.width.ilog2() as i32))
    };
    candidates
        .into_iter()
        .map(cost)
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .unwrap_or((gang(program, subgroup, native), 0.0))
}

struct Model<'p> {
    program: &'p Program,
    target: Target,
    gang: Gang,
    analysis: Analysis,
    ranges: &'p Ranges,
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
            Kind::Loop(label, parameters, _) => {
                let vectors = parameters.iter().filter(|&&parameter| !self.analysis.shape(parameter).is_linear());
                let live: f64 = vectors.map(|&parameter| self.parts(parameter)).sum();
                let spills = (live - 0.5 * f64::from(self.target.vector_registers())).max(0.0);
                // A gang goes round until its slowest lane is done. Counts that come from memory differ the most.
                let spread = if self.has_loaded_limit(statement) { 0.25 } else { 0.03 };
                let waiting = if divergent { 1.0 + spread * f64::from(self.gang.width.ilog2()) } else { 1.0 };
                let rounds =
                    self.ranges.rounds(*label).filter(|it| it.least > 0).map_or(LOOP_ROUNDS, |it| it.least as f64);
                rounds * waiting * (inner + 4.0 * spills + 3.0 * SCALAR).max(PER_CYCLE * self.latency(statement))
            }
            Kind::Load(..) | Kind::Store(..) | Kind::Atomic(..) => self.access(statement),
            Kind::Subgroup(_) => 4.0 * results,
            Kind::Barrier(..) => 3.0,
            _ => inner + results,
        }
    }

    /// Whether a loop first compares a counter that steps evenly with a number from memory.
    fn has_loaded_limit(&self, statement: &Statement) -> bool {
        let Kind::Loop(_, _, body) = &statement.kind else { return false };
        let test = body.statements.iter().find(|inner| matches!(inner.kind, Kind::If(_)));
        let comparison = test.and_then(|test| body.statements.iter().find(|it| it.results.contains(&test.operands[0])));
        comparison.is_some_and(|it| {
            it.operands.iter().any(|&operand| is_counter(statement, operand))
                && self.analysis.shape(it.results[0]).origin() == Origin::Data
        })
    }

    /// The cycles from one round's parameters to the next's. Counters run ahead of the rest.
    fn latency(&self, statement: &Statement) -> f64 {
        let Kind::Loop(_, parameters, body) = &statement.kind else { return 0.0 };
        let mut ready: FxHashMap<_, _> =
            parameters.iter().filter(|&&it| !is_counter(statement, it)).map(|&it| (it, 0)).collect();
        for inner in &body.statements {
            let mut start = None;
            let mut wait =
                |it: &Statement| start = start.max(it.uses().filter_map(|value| ready.get(&value).copied()).max());
            wait(inner);
            inner.regions().for_each(|region| region.walk(&mut wait));
            let cycles = match inner.kind {
                Kind::Compute { op: Op::FDiv | Op::Sqrt | Op::UDiv | Op::URem | Op::SDiv | Op::SRem, .. } => 13,
                Kind::Compute { op: Op::FAdd | Op::FSub | Op::FMul | Op::Fma | Op::IMul | Op::FResize, .. } => 4,
                Kind::Compute { .. } => 1,
                Kind::Load(..) => 30,
                _ => 16,
            };
            ready.extend(inner.results.iter().flat_map(|&result| Some((result, start? + cycles))));
        }
        body.outputs.iter().filter_map(|output| ready.get(output).copied()).max().unwrap_or(0u32).into()
    }

    fn access(&self, statement: &Statement) -> f64 {
        let Some(address) = statement.address() else { return 0.0 };
        let (lanes, count) = (f64::from(self.gang.width), statement.accessed().len() as f64);
        let varying = address.values().filter(|&value| !self.analysis.shape(value).is_linear());
        let checks = address.values().map(|value| self.parts(value)).fold(0.0, f64::max);
        let direct = if self.ranges.encloses(self.program, statement) { 0.5 } else { 3.0 } * checks
            + statement.accessed().iter().map(|&value| self.parts(value)).sum::<f64>();
        let lane_by_lane = lanes * count * if matches!(statement.kind, Kind::Load(..)) { 2.5 } else { 4.5 };
        let uniform = address.values().all(|value| self.analysis.is_uniform(value));
        match varying.map(|value| self.analysis.shape(value).origin()).max() {
            _ if uniform && matches!(statement.kind, Kind::Atomic(..)) => direct + 2.0,
            _ if uniform => direct,
            _ if matches!(statement.kind, Kind::Atomic(..)) => direct + 0.4 * lane_by_lane,
            _ if self.program.space(address) == Some(&Space::Private) => direct + lane_by_lane,
            None if self.is_sparse(statement) => direct + 0.5 * lane_by_lane,
            None => direct,
            Some(Origin::Ids | Origin::Scaled) => 2.0 * direct + 0.15 * lane_by_lane,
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

/// Whether a loop's parameter only has something added to it in each round, which nothing else in the round waits for.
fn is_counter(statement: &Statement, value: Value) -> bool {
    let Kind::Loop(_, parameters, body) = &statement.kind else { return false };
    let next = parameters.iter().zip(&body.outputs).find(|&(&parameter, _)| parameter == value);
    next.is_some_and(|(_, next)| {
        let steps =
            |it: &Statement| matches!(it.kind, Kind::Compute { op: Op::IAdd, .. }) && it.operands.contains(&value);
        body.statements.iter().any(|it| it.results.contains(next) && steps(it))
    })
}
