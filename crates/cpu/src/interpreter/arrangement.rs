//! Which invocation each lane holds.

use lanecraft_ir::Program;

#[derive(Clone, Debug)]
pub(crate) struct Arrangement {
    pub subgroup_size: u32,
    /// The lanes of a subgroup that can exist.
    pub lanes: u32,
    /// The local index in each lane of each subgroup.
    pub subgroups: Vec<Vec<u32>>,
    /// Whether subgroups run, and lanes do their atomics, from the last to the first.
    pub reversed: bool,
}

impl Arrangement {
    /// No more lanes exist than a workgroup can fill.
    pub fn lanes_of(program: &Program, subgroup_size: u32) -> u32 {
        subgroup_size.min(program.declarations.invocations().next_power_of_two())
    }

    /// Each subgroup holds consecutive local indices.
    pub fn in_order(program: &Program, subgroup_size: u32) -> Self {
        Self::new(program, subgroup_size, subgroup_size, &(0..program.declarations.invocations()).collect::<Vec<_>>())
    }

    /// Deals `locals` out in turn, `filled` to a subgroup.
    pub fn new(program: &Program, subgroup_size: u32, filled: u32, locals: &[u32]) -> Self {
        let subgroups = locals.chunks(filled as usize).map(<[_]>::to_vec).collect();
        Self { subgroup_size, lanes: Self::lanes_of(program, subgroup_size), subgroups, reversed: false }
    }
}
