//! Deals the invocations of a dispatch into other workgroups, where the program cannot tell.
//!
//! An 8×8 workgroup makes poor vectors, and tiles walk through memory in an order that no prefetcher follows. If its
//! invocations have nothing to do with each other, the same grid can run as rows.

use super::replace::replace;
use crate::{Builder, Builtin, Kind, Op, Program, Purpose, Region, Space, Statement, Term};

/// The invocations in a new workgroup, unless the old ones were longer along x.
const ROW: u32 = 32;

/// The program with workgroups that are parts of rows, and how many of those there are. Every invocation keeps its
/// global id. There is none if that changes nothing, or could change a result.
pub fn regroup(program: &Program, groups: [u32; 3]) -> Option<(Program, [u32; 3])> {
    let size = program.declarations.workgroup_size;
    let length = size[0].max(ROW);
    if size == [length, 1, 1]
        || !size[0].is_power_of_two()
        || program.declarations.lockstep
        || program.body.any(&|it| is_social(program, it))
    {
        return None;
    }
    let [x, y, z] = [0, 1, 2].map(|axis| groups[axis].checked_mul(size[axis]).filter(|&all| all < 1 << 31));
    let (width, mut program) = (x?, program.clone());
    program.declarations.workgroup_size = [length, 1, 1];
    let mut program = replace(program, &mut |builder, statement| {
        let local = |axis: u8| global_id(builder, axis, length).binary(Op::URem, builder.int(size[usize::from(axis)]));
        let value = match statement.kind {
            Kind::Builtin(Builtin::LocalIndex) => {
                local(0) + (local(1) + local(2) * i64::from(size[1])) * i64::from(size[0])
            }
            Kind::Builtin(Builtin::WorkgroupId(axis)) => {
                global_id(builder, axis, length).binary(Op::UDiv, builder.int(size[usize::from(axis)]))
            }
            Kind::Builtin(Builtin::WorkgroupCount(axis)) => builder.int(groups[usize::from(axis)]),
            _ => return None,
        };
        Some([value.value][..].into())
    });
    let (body, builder) = (std::mem::take(&mut program.body), Builder::new(program));
    let (guarded, ()) = builder
        .collect(|| builder.when(global_id(&builder, 0, length).binary(Op::ULt, builder.int(width)).value, body));
    let mut program = builder.finish();
    program.body = Region { statements: guarded, ..Region::default() };
    Some((program, [width.div_ceil(length), y?, z?]))
}

fn global_id(builder: &Builder, axis: u8, length: u32) -> Term<'_> {
    let group = builder.builtin(Builtin::WorkgroupId(axis));
    if axis == 0 { group * i64::from(length) + builder.builtin(Builtin::LocalIndex) } else { group }
}

/// Whether it involves the workgroup, shows the order of invocations, or may wait for an earlier one.
fn is_social(program: &Program, statement: &Statement) -> bool {
    let polls = |inner: &Statement| match inner.kind {
        Kind::Load(_, ordering) => ordering.is_shared_live(),
        _ => matches!(inner.kind, Kind::Atomic(..)),
    };
    let shares = || {
        program.declarations.variables.values().any(|info| info.addressed && matches!(info.space, Space::Shared { .. }))
    };
    match &statement.kind {
        Kind::Barrier(..) => true,
        Kind::Print(format) => program.declarations.formats[*format].purpose == Purpose::Message,
        Kind::Loop(..) => statement.any(&polls),
        _ => statement.address().is_some_and(|address| {
            program.space(address).map_or_else(shares, |space| matches!(space, Space::Shared { .. }))
        }),
    }
}
