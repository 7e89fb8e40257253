//! Rewrites a lowered program for what is known of one dispatch. Its results stay the same, bit for bit.
//!
//! Sizes and strides mostly arrive in push constants and uniform blocks. As constants they make indices linear, loops
//! countable and divisions cheap, and they let [`Ranges`] prove accesses to be in bounds.

use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::coalesce::coalesce;
use super::replace::replace;
use super::{checked, optimize, tidy};
use crate::{
    Base, Builtin, Interval, Kind, Known, Op, Program, Ranges, Region, Space, Statement, Type, Value, Variable,
};

/// An integer in push constants or a uniform block.
#[derive(Clone, Copy, Debug)]
pub struct Uniform {
    /// The block.
    pub variable: Variable,
    /// Its bytes from the block's start.
    pub offset: u32,
    /// Its type.
    pub ty: Type,
    value: Value,
}

/// The uniforms that steer the program: those that an index, a branch, a divisor or a shift depends on. Others, such as
/// a time or a seed, would only make dispatches differ for nothing.
pub fn steering_uniforms(program: &Program) -> Vec<Uniform> {
    let steering = steering_values(program);
    let mut uniforms = Vec::new();
    for statement in &program.body.statements {
        if let Kind::Load(address, _) = &statement.kind
            && let (Base::Variable(variable), Some(start)) = (address.base, program.constant_offset(address))
            && program.space(address).is_some_and(|space| space.is_read_only() && !matches!(space, Space::Constant(_)))
        {
            let ty = program.ty(statement.results[0]);
            let all = (0..).zip(&statement.results).map(|(place, &value)| Uniform {
                variable,
                offset: start.saturating_add(place * ty.bytes()),
                ty,
                value,
            });
            uniforms.extend(all.filter(|uniform| steering.contains(uniform.value) && ty.bits() <= 32));
        }
    }
    uniforms
}

fn steering_values(program: &Program) -> EntitySet<Value> {
    let (mut sources, mut open) = (SecondaryMap::<Value, Vec<Value>>::new(), Vec::new());
    let mut results = FxHashMap::default();
    program.body.walk(&mut |statement| {
        results.extend(statement.label().map(|label| (label, &statement.results[..])));
        let mut flow =
            |to: &[Value], from: &[Value]| to.iter().zip(from).for_each(|(&to, &from)| sources[to].push(from));
        flow(statement.parameters(), &statement.operands);
        for region in statement.regions() {
            flow(region.exit.map_or(statement.yield_targets(), |label| results[&label]), &region.outputs);
        }
        open.extend(statement.address().into_iter().flat_map(|address| address.values()));
        match statement.kind {
            Kind::If(_) | Kind::Compute { op: Op::Select, .. } => open.push(statement.operands[0]),
            Kind::Subgroup(_) => open.extend(statement.operands.get(1)),
            Kind::Compute { op: Op::UDiv | Op::URem | Op::SDiv | Op::SRem | Op::Shl | Op::LShr | Op::AShr, .. } => {
                open.push(statement.operands[1])
            }
            _ => {}
        }
        if matches!(statement.kind, Kind::Compute { .. }) {
            sources[statement.results[0]].extend(&statement.operands);
        }
    });
    let mut steering = EntitySet::new();
    while let Some(value) = open.pop() {
        if !program.ty(value).is_float() && steering.insert(value) {
            open.extend(&sources[value]);
        }
    }
    steering
}

/// `uniforms` are some of [`steering_uniforms`], with their bits.
pub fn specialize(program: &Program, uniforms: &[(Uniform, u64)], groups: [u32; 3], known: Known) -> Program {
    let (sizes, mut program) = (known.sizes.clone(), program.clone());
    program.declarations.known = known;
    let bits: FxHashMap<_, _> = uniforms.iter().map(|(uniform, bits)| (uniform.value, *bits)).collect();
    let program = replace(program, &mut |builder, statement| match &statement.kind {
        Kind::Builtin(Builtin::WorkgroupCount(axis)) => {
            Some([builder.int(groups[usize::from(*axis)]).value][..].into())
        }
        Kind::BufferSize(crate::Address { base: Base::Variable(variable), .. }) => {
            Some([builder.int(sizes[*variable]?).value][..].into())
        }
        Kind::Load(..) if statement.results.iter().any(|result| bits.contains_key(result)) => {
            builder.append(statement.clone());
            let known =
                |&result| bits.get(&result).map_or(result, |&bits| builder.constant(builder.ty(result), bits).value);
            Some(statement.results.iter().map(known).collect())
        }
        _ => None,
    });
    settle(optimize(checked("specialize", program)))
}

/// A specialized program, for only the workgroups with these ids.
pub fn narrow(program: &Program, workgroups: [Range<u32>; 3]) -> Program {
    let mut program = program.clone();
    program.declarations.known.workgroups = Some(workgroups);
    settle(tidy(program))
}

/// Uses what is known of loop counters, which simplifying cannot see as it goes.
fn settle(program: Program) -> Program {
    let ranges = Ranges::of(&program, program.declarations.invocations());
    let mut program = replace(program, &mut |builder, statement| {
        let result = *statement.results.first().filter(|_| statement.is_pure())?;
        let known = |value| ranges.anywhere(&builder.program(), value);
        let chosen = match (&statement.kind, &statement.operands[..]) {
            (&Kind::Compute { op, .. }, &[a, b]) => Interval::chosen(op, known(a), known(b)).map(|place| [a, b][place]),
            _ => None,
        };
        let bits = known(result).constant();
        Some([bits.map(|bits| builder.constant(builder.ty(result), bits).value).or(chosen)?][..].into())
    });
    let mut body = std::mem::take(&mut program.body);
    let builder = crate::Builder::new(program);
    count_evenly(&mut body, &builder, &ranges);
    let mut program = builder.finish();
    program.body = body;
    tidy(checked("coalesce", coalesce(tidy(checked("count evenly", program)))))
}

/// Gives a loop that all lanes go round equally often a counter that they share, so that it needs no mask.
fn count_evenly(region: &mut Region, builder: &crate::Builder, ranges: &Ranges) {
    for statement in &mut region.statements {
        statement.regions_mut().for_each(|inner| count_evenly(inner, builder, ranges));
        let Statement { kind: Kind::Loop(label, parameters, body), operands, location, .. } = statement else {
            continue;
        };
        let even = ranges.rounds(*label).filter(|rounds| rounds.least == rounds.most);
        let Some(count) = even.and_then(|rounds| u32::try_from(rounds.most).ok()) else { continue };
        let Some((place, test)) = body.statements.iter().enumerate().find(|(_, inner)| !inner.is_pure()) else {
            continue;
        };
        let condition = test.operands[0];
        let stays = test.regions().next().is_some_and(Region::is_empty);
        let shared = |value: &Value| {
            let first =
                parameters.iter().position(|parameter| parameter == value).map_or(*value, |place| operands[place]);
            builder.bits(first).is_some()
        };
        if body.statements.iter().any(|it| it.results.contains(&condition) && it.operands.iter().all(shared)) {
            continue;
        }
        builder.locate(*location);
        let round = builder.term(builder.values([Type::I32])[0]);
        let (head, [condition, next]) = builder.collect(|| {
            let limit = builder.int(count);
            [if stays { round.binary(Op::ULt, limit) } else { limit.binary(Op::ULe, round) }, round + 1]
        });
        body.statements[place].operands[0] = condition.value;
        body.statements.splice(..0, head);
        parameters.push(round.value);
        operands.push(builder.int(0).value);
        body.outputs.push(next.value);
    }
}
