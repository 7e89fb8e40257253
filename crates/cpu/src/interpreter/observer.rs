//! What the interpreter announces as it runs.

use lanecraft_ir::{Index, Program, Statement, Value};

use super::{Lanes, Registers};
use crate::Invocation;
use crate::memory::Miss;
use crate::worker::{Stop, Worker};

/// A subgroup at one statement.
#[derive(Clone, Copy)]
pub(crate) struct Step<'a, 'p> {
    pub statement: &'p Statement,
    pub program: &'p Program,
    pub worker: &'a Worker<'p>,
    pub registers: &'a Registers,
    /// Which set of registers those are. A subgroup that has finished hands its set on.
    pub file: usize,
    pub active: Lanes,
    /// The subgroup's index in its workgroup, and the local index in each of its lanes.
    pub subgroup: usize,
    pub locals: &'p [u32],
}

impl Step<'_, '_> {
    pub fn invocation(&self, lane: usize) -> Invocation {
        self.worker.invocation(self.locals[lane])
    }

    /// What a lane's access names, such as `tile[3][4]`.
    pub fn name(&self, lane: usize) -> String {
        let Some((address, variable)) =
            self.statement.address().and_then(|address| Some((address, address.variable()?)))
        else {
            return "memory behind a pointer".into();
        };
        let name = self.program.declarations.variables[variable].name_at(address.offset).escape_debug();
        let number = |index: &Index| (self.registers.get(index.value, lane) as i32).to_string();
        match self.program.texel(address) {
            Some(texel) => {
                format!("the texel ({}) of `{name}`", texel.iter().map(number).collect::<Vec<_>>().join(", "))
            }
            None => {
                format!("`{name}{}`", address.indices.iter().map(|it| format!("[{}]", number(it))).collect::<String>())
            }
        }
    }

    /// The bytes of each scalar that an access moves.
    pub fn scalar_bytes(&self) -> usize {
        self.program.ty(self.statement.accessed()[0]).bytes() as usize
    }
}

/// Where the lanes of a load, a store or an atomic landed.
#[derive(Default)]
pub(crate) struct Landing {
    /// The lanes that were in bounds, and the host address of each lane.
    pub hit: Lanes,
    pub addresses: Vec<usize>,
    /// The lanes whose write changed the memory.
    pub changed: Lanes,
    pub misses: Vec<(usize, Miss)>,
}

macro_rules! events {
    ($($(#[$doc:meta])* fn $event:ident($($name:ident: $ty:ty),*) $(-> $outcome:ty)?;)*) => {
        /// Watches a run. Each event comes after the statement has had its effect, unless it says otherwise.
        #[allow(unused_variables)]
        pub(crate) trait Observer<'p> {
            /// Whether it looks at accesses. It then also takes the blame for those out of bounds, which do not stop
            /// the run.
            const CHECKS_ACCESSES: bool = true;

            $($(#[$doc])* fn $event(&mut self, $($name: $ty),*) $(-> $outcome)? { $(<$outcome>::Ok(()))? })*
        }

        impl<'p, A: Observer<'p>, B: Observer<'p>> Observer<'p> for (A, B) {
            $(#[inline] fn $event(&mut self, $($name: $ty),*) $(-> $outcome)? {
                let _first = self.0.$event($($name),*);
                $(let first: $outcome = _first; first?;)?
                self.1.$event($($name),*)
            })*
        }
    };
}

events! {
    /// A workgroup is about to start.
    fn starting(worker: &Worker<'p>);
    /// A computation, a built-in, a size query, a subgroup operation or a print.
    fn computed(step: &Step<'_, 'p>);
    fn accessed(step: &Step<'_, 'p>, landing: &Landing);
    /// The construct's parameters or results are about to take these values.
    fn assigning(step: &Step<'_, 'p>, targets: &[Value], sources: &[Value]);
    /// An `if` is about to split the lanes.
    fn branching(step: &Step<'_, 'p>);
    /// A loop has gone round this often.
    fn repeated(step: &Step<'_, 'p>, rounds: u64) -> Result<(), Stop>;
    /// A barrier of any scope. `iteration` tells apart the rounds of the loops around it.
    fn fenced(step: &Step<'_, 'p>, iteration: u64);
    /// Every subgroup has finished or waits at a barrier, and at least one waits.
    fn gathered(worker: &Worker<'p>) -> Result<(), Stop>;
}

impl Observer<'_> for () {
    const CHECKS_ACCESSES: bool = false;
}
