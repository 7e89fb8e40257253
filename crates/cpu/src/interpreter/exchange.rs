//! Subgroup operations, in the order of combining that the IR lays down.

use lanecraft_ir::{Op, Operands, Statement, SubgroupOp, Type};

use super::registers::{Lanes, Registers};

pub(super) fn exchange(op: SubgroupOp, statement: &Statement, ty: Type, registers: &mut Registers, active: Lanes) {
    let (size, lowest) = (registers.lanes, active.0.trailing_zeros() as usize);
    let operand = |place: usize, lane| registers.get(statement.operands[place], lane);
    let filled = |op: Op| {
        (0..size)
            .map(|lane| if active.contains(lane) { operand(0, lane) } else { op.identity(ty).unwrap_or(0) })
            .collect()
    };
    let results: Vec<u64> = match op {
        SubgroupOp::Ballot => {
            let votes = registers.true_lanes(statement.operands[0], active).0;
            for (place, &word) in statement.results.iter().enumerate() {
                active.for_each(|lane| registers.set(word, lane, u64::from((votes >> (32 * place)) as u32)));
            }
            return;
        }
        SubgroupOp::Elect => (0..size).map(|lane| u64::from(lane == lowest)).collect(),
        SubgroupOp::First => vec![operand(0, lowest); size],
        SubgroupOp::Shuffle => (0..size).map(|lane| operand(0, operand(1, lane) as usize % size)).collect(),
        SubgroupOp::Reduce(op, cluster) => reduce(op, ty, filled(op), size.min(cluster as usize)),
        SubgroupOp::InclusiveScan(op) => scan(op, ty, filled(op)),
        SubgroupOp::ExclusiveScan(op) => op.identity(ty).into_iter().chain(scan(op, ty, filled(op))).collect(),
    };
    active.for_each(|lane| registers.set(statement.results[0], lane, results[lane]));
}

fn reduce(op: Op, ty: Type, mut lanes: Vec<u64>, cluster: usize) -> Vec<u64> {
    for cluster in lanes.chunks_mut(cluster) {
        for half in (0..cluster.len().ilog2()).rev().map(|level| 1 << level) {
            (0..half)
                .for_each(|lane| cluster[lane] = op.evaluate(&Operands::pair(ty, cluster[lane], cluster[lane + half])));
        }
        cluster.fill(cluster[0]);
    }
    lanes
}

fn scan(op: Op, ty: Type, mut lanes: Vec<u64>) -> Vec<u64> {
    for distance in (0..lanes.len().ilog2()).map(|level| 1 << level) {
        for lane in (0..lanes.len()).filter(|lane| lane & distance != 0) {
            lanes[lane] = op.evaluate(&Operands::pair(ty, lanes[(lane & !(distance - 1)) - 1], lanes[lane]));
        }
    }
    lanes
}
