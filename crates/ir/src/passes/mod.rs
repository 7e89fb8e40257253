//! The passes that turn an imported program into the one that engines run.

mod close;
mod coalesce;
mod dead_code;
mod expand;
mod float_controls;
mod fuse;
mod images;
mod promote;
mod ration;
mod regroup;
mod replace;
mod simplify;
mod specialize;
mod structure;

pub use close::close;
pub use float_controls::{FloatControls, flush_denormal};
pub use regroup::regroup;
pub use specialize::{Uniform, narrow, specialize, steering_uniforms};

use crate::{Builtin, Kind, Program, Statement, verify};
use dead_code::Loads;
pub use promote::Reads;
use simplify::Unrolling;

/// Rounds of simplification; each can unroll one more level of a loop nest.
const MAX_ROUNDS: usize = 12;

/// Fixes the subgroup size, optimises, and leaves only what an engine must implement: no library rows, no half
/// precision arithmetic, no `bool`s in memory, and no built-ins of the subgroup. A texel out of bounds is still
/// complained of if such accesses are `faults`.
pub fn lower(program: &Program, subgroup_size: u32, faults: bool) -> Program {
    let program = checked("subgroup size", fix_subgroup_size(program.clone(), subgroup_size));
    let program = checked("images", images::strip(program, faults));
    let program = checked("structure", ration::ration(structure::structure(program)));
    let program = checked("fuse", fuse::fuse(optimize(program)));
    let program = checked("expand", expand::expand(program));
    round(program, Unrolling::Never).0
}

/// Promotes variables and simplifies, without unrolling. Tidies up after a pass that works through variables.
pub fn tidy(program: Program) -> Program {
    round(round(program, Unrolling::Never).0, Unrolling::Never).0
}

/// Promotes variables and no more, so that every access and every operation that matters stays as it was written.
/// A read that may find a variable unwritten becomes a copy, and the variable of each copy is returned too.
pub fn for_checking(program: &Program) -> (Program, Reads) {
    let (mut program, mut reads) = (ration::ration(program.clone()), Reads::default());
    promote::promote(&mut program, Some(&mut reads));
    dead_code::remove(&mut program, Loads::Kept);
    (checked("promote", program), reads)
}

/// Replaces the built-ins of the subgroup: each subgroup is a run of `size` consecutive local indices.
fn fix_subgroup_size(program: Program, size: u32) -> Program {
    let count = program.declarations.invocations().div_ceil(size);
    replace::replace(program, &mut |builder, statement| {
        let value = match statement.kind {
            Kind::Builtin(Builtin::SubgroupSize) => builder.int(size),
            Kind::Builtin(Builtin::SubgroupCount) => builder.int(count),
            Kind::Builtin(Builtin::Lane) => builder.builtin(Builtin::LocalIndex) & i64::from(size - 1),
            Kind::Builtin(Builtin::SubgroupId) => builder.builtin(Builtin::LocalIndex) >> i64::from(size.ilog2()),
            _ => return None,
        };
        Some([value.value][..].into())
    })
}

/// Unrolling makes indices constant, which lets arrays be promoted, which makes more trip counts constant.
fn optimize(program: Program) -> Program {
    let mut program = round(program, Unrolling::Never).0;
    let mut unrolling = Unrolling::Innermost;
    for _ in 0..MAX_ROUNDS {
        if !program.body.any(&|statement: &Statement| matches!(statement.kind, Kind::Loop(..))) {
            break;
        }
        let unrolled;
        (program, unrolled) = round(program, unrolling);
        unrolling = match (unrolled, unrolling) {
            (true, _) => Unrolling::Innermost,
            (false, Unrolling::Innermost) => Unrolling::ForArrays,
            (false, _) => return program,
        };
    }
    round(program, Unrolling::Never).0
}

fn round(mut program: Program, unrolling: Unrolling) -> (Program, bool) {
    if promote::promote(&mut program, None) {
        program = checked("promote", program);
        dead_code::remove(&mut program, Loads::Removed);
    }
    let (mut program, unrolled) = simplify::simplify(&program, unrolling);
    dead_code::remove(&mut program, Loads::Removed);
    (checked("simplify", program), unrolled)
}

fn checked(pass: &str, program: Program) -> Program {
    debug_assert_eq!(verify(&program).map_err(|error| error.to_string()), Ok(()), "after {pass}:\n{program}");
    program
}
