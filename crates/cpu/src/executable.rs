//! One form of a program that workers can run.

use lanecraft_ir::Program;

use crate::interpreter::Arrangement;
use crate::jit::{self, Compiled};
use crate::memory::{Layout, Needs};
use crate::{Bounds, CompileError, Options};

pub(crate) struct Executable {
    pub program: Program,
    pub layout: Layout,
    pub needs: Vec<Needs>,
    pub bounds: Bounds,
    pub arrangement: Arrangement,
    /// `None` for the interpreter.
    pub compiled: Option<Compiled>,
}

impl Executable {
    /// `together` is how many invocations run in lockstep.
    pub fn interpreted(program: Program, together: u32, options: &Options) -> Result<Self, CompileError> {
        let layout = Layout::new(&program, 1, together)?;
        Ok(Self::new(program, layout, None, options))
    }

    /// The program is a lowered one.
    pub fn compiled(program: Program, options: &Options) -> Result<Self, CompileError> {
        let lanes = Arrangement::lanes_of(&program, options.subgroup_size);
        let (program, layout, compiled) = jit::compile(program, lanes, options)?;
        Ok(Self::new(program, layout, Some(compiled), options))
    }

    fn new(program: Program, layout: Layout, compiled: Option<Compiled>, options: &Options) -> Self {
        let (needs, arrangement) = (Needs::of(&program), Arrangement::in_order(&program, options.subgroup_size));
        Self { program, layout, needs, bounds: options.bounds, arrangement, compiled }
    }
}

impl std::fmt::Debug for Executable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Executable").field("compiled", &self.compiled.is_some()).finish_non_exhaustive()
    }
}
