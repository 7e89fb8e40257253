//! What a dispatch tells the compiler: its workgroups, the sizes of its buffers, and the uniforms that steer it.

use std::collections::BTreeSet;
use std::ops::Range;

use lanecraft_ir::passes::{self, Uniform};
use lanecraft_ir::{Address, Kind, Known, Program, Variable};
use smallvec::SmallVec;

use crate::Dispatch;
use crate::executable::Executable;
use crate::memory::Tables;

/// The answers to a kernel's [`Questions`], in order. Code that is compiled for them is unsafe with any others.
pub(super) type Facts = SmallVec<[u32; 32]>;

/// No size has this bit.
const UNWRITTEN: u32 = 1 << 31;

pub(super) struct Questions {
    variables: Vec<Variable>,
    /// The buffers that the program writes; `None` if it writes through a pointer.
    written: Option<Vec<Variable>>,
    uniforms: Vec<Uniform>,
}

impl Questions {
    pub fn new(general: &Executable) -> Self {
        let variables: Vec<_> = general.needs.iter().map(|needs| needs.variable).collect();
        let mut written = BTreeSet::new();
        general.program.body.walk(&mut |statement| {
            let address = statement.address().filter(|_| matches!(statement.kind, Kind::Store(..) | Kind::Atomic(..)));
            written.extend(address.map(Address::variable).filter(|it| it.is_none_or(|it| variables.contains(&it))));
        });
        Self {
            variables,
            written: written.into_iter().collect(),
            uniforms: passes::steering_uniforms(&general.program),
        }
    }

    /// There are none where workgroups' ids wrap or a block is too short, which only the general code deals with.
    pub fn ask(&self, dispatch: &Dispatch<'_>, tables: &Tables<'_>) -> Option<Facts> {
        let span = |variable| tables.descriptors(variable).first().copied().unwrap_or_default();
        let mut facts = Facts::new();
        for (base, count) in dispatch.base.into_iter().zip(dispatch.groups) {
            facts.extend([base, base.checked_add(count)?]);
        }
        let is_unwritten = |own: Range<usize>| {
            let apart = |other: Range<usize>| other.end <= own.start || own.end <= other.start;
            self.written
                .as_ref()
                .is_some_and(|all| all.iter().flat_map(|&it| tables.descriptors(it)).all(|it| apart(it.range())))
        };
        for span in self.variables.iter().map(|&variable| span(variable)) {
            facts.push(span.len() as u32 | if is_unwritten(span.range()) { UNWRITTEN } else { 0 });
        }
        for uniform in &self.uniforms {
            facts.push(span(uniform.variable).cell(uniform.offset.into(), uniform.ty)?.read() as u32);
        }
        Some(facts)
    }

    /// The ids of the dispatch's workgroups.
    pub fn workgroups(facts: &Facts) -> [Range<u32>; 3] {
        [0, 2, 4].map(|place| facts[place]..facts[place + 1])
    }

    pub fn specialize(&self, program: &Program, facts: &Facts) -> Program {
        let (sizes, bits) = facts[6..].split_at(self.variables.len());
        let mut known = Known { workgroups: Some(Self::workgroups(facts)), ..Known::default() };
        for (&variable, &size) in self.variables.iter().zip(sizes) {
            (known.sizes[variable], known.unwritten[variable]) = (Some(size & !UNWRITTEN), size & UNWRITTEN != 0);
        }
        let uniforms: Vec<_> = self.uniforms.iter().copied().zip(bits.iter().map(|&bits| bits.into())).collect();
        passes::specialize(program, &uniforms, Self::workgroups(facts).map(|ids| ids.len() as u32), known)
    }
}
