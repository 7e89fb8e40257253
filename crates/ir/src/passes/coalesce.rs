//! Joins loads of neighbouring scalars, such as a structure's members, into one load of a short vector.
//!
//! A vector is out of bounds as a whole, so this is only for accesses that are known to be inside.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::{Address, Kind, Op, Program, Ranges, Region, Statement, Type, Value};

pub(super) fn coalesce(mut program: Program) -> Program {
    let (ranges, mut constants) = (Ranges::of(&program, program.declarations.invocations()), SecondaryMap::new());
    program.body.walk(&mut |statement| {
        if let (&Kind::Compute { op, .. }, &[value, constant]) = (&statement.kind, &statement.operands[..]) {
            constants[statement.results[0]] = program.constant(constant).map(|bits| (op, value, bits));
        }
    });
    let mut body = std::mem::take(&mut program.body);
    Coalescer { program: &program, ranges, constants }.region(&mut body);
    program.body = body;
    program
}

struct Coalescer<'p> {
    program: &'p Program,
    ranges: Ranges,
    /// For a value that is `x op c` with a constant `c`, those three.
    constants: SecondaryMap<Value, Option<(Op, Value, u64)>>,
}

impl Coalescer<'_> {
    fn region(&self, region: &mut Region) {
        let mut neighbours: FxHashMap<(Address, Type), Vec<(u32, usize)>> = FxHashMap::default();
        for (place, statement) in region.statements.iter_mut().enumerate() {
            statement.regions_mut().for_each(|inner| self.region(inner));
            if !self.ranges.encloses(self.program, statement) {
                continue;
            }
            let (Kind::Load(address, ordering) | Kind::Store(address, ordering)) = &mut statement.kind else {
                continue;
            };
            let Some(variable) = address.variable().filter(|&it| self.program.declarations.known.sizes[it].is_some())
            else {
                continue;
            };
            self.fold_constants(address);
            if self.program.declarations.known.unwritten[variable]
                && !ordering.is_shared_live()
                && !statement.results.is_empty()
            {
                let key = (Address { offset: 0, ..address.clone() }, self.program.ty(statement.results[0]));
                neighbours.entry(key).or_default().push((address.offset, place));
            }
        }
        let mut gone = vec![false; region.statements.len()];
        for ((address, ty), mut loads) in neighbours {
            loads.sort_unstable();
            let (room, mut rest) = (self.least_step(&address), &loads[..]);
            while let [(offset, _), ..] = *rest {
                let group = rest.split_off(..group_length(rest, &region.statements, ty, room)).unwrap_or_default();
                let results = group.iter().flat_map(|&(_, place)| region.statements[place].results.clone()).collect();
                let first = group.iter().map(|&(_, place)| place).min().unwrap_or_default();
                group.iter().for_each(|&(_, place)| gone[place] = place != first);
                if let Statement { kind: Kind::Load(own, _), results: joined, .. } = &mut region.statements[first] {
                    (own.offset, *joined) = (offset, results);
                }
            }
        }
        let mut gone = gone.into_iter();
        region.statements.retain(|_| gone.next() == Some(false));
    }

    /// Moves the constant parts of the indices into the offset. No sum wraps, since the access is inside.
    fn fold_constants(&self, address: &mut Address) {
        let offset = &mut address.offset;
        address.indices.retain(|index| {
            let own = self.program.constant(index.value);
            let part = self.constants[index.value].filter(|&(op, value, bits)| {
                op == Op::IAdd
                    && self.ranges.get(self.program, value).maximum() + bits
                        <= self.ranges.get(self.program, index.value).maximum()
            });
            *offset += own.or(part.map(|(.., bits)| bits)).unwrap_or(0) as u32 * index.stride;
            index.value = part.map_or(index.value, |(_, value, _)| value);
            own.is_none()
        });
    }

    /// The fewest bytes between two invocations' places. Longer loads would overlap, which makes poor vectors.
    fn least_step(&self, address: &Address) -> u64 {
        let factor = |value| self.constants[value].filter(|(op, ..)| *op == Op::IMul).map_or(1, |(.., bits)| bits);
        address.indices.iter().map(|index| factor(index.value) * u64::from(index.stride)).min().unwrap_or(0)
    }
}

/// How many of the loads, from the first, make one of two or four scalars.
fn group_length(loads: &[(u32, usize)], statements: &[Statement], ty: Type, room: u64) -> usize {
    let (mut scalars, mut best) = (0, 1);
    for (taken, &(offset, place)) in loads.iter().enumerate() {
        let adjacent = offset == loads[0].0 + scalars * ty.bytes();
        scalars += statements[place].results.len() as u32;
        if !adjacent || scalars > 4 || u64::from(scalars * ty.bytes()) > room {
            break;
        } else if scalars != 3 {
            best = taken + 1;
        }
    }
    best
}
