//! Matches a dispatch's buffers to a kernel's variables.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use lanecraft_ir::{Address, BufferBinding, Contents, Kind, Program, Space, Variable};

use super::{MAX_BUFFER_BYTES, Span};
use crate::executable::Executable;
use crate::{Dispatch, DispatchError, View};

/// A variable whose memory comes from outside the thread's scratch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Needs {
    pub variable: Variable,
    /// The size of the widest atomic on it.
    alignment: u32,
}

impl Needs {
    pub fn of(program: &Program) -> Vec<Self> {
        let variables = &program.declarations.variables;
        let mut alignments: BTreeMap<_, _> =
            variables.iter().filter(|(_, info)| info.addressed).map(|(variable, _)| (variable, 1)).collect();
        program.body.walk(&mut |statement| {
            let Some(variable) = statement.address().and_then(Address::variable) else { return };
            let size = if matches!(statement.kind, Kind::Atomic(..)) {
                program.ty(statement.accessed()[0]).bytes()
            } else {
                1
            };
            alignments.entry(variable).and_modify(|alignment| *alignment = size.max(*alignment)).or_insert(size);
        });
        alignments.retain(|&variable, _| !matches!(variables[variable].space, Space::Private | Space::Shared { .. }));
        alignments.into_iter().map(|(variable, alignment)| Self { variable, alignment }).collect()
    }
}

/// A stretch of the spans. An empty span follows it, to which compiled code clamps an index out of range.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Entry {
    first: u32,
    count: u32,
}

/// The memory that all threads of a dispatch share.
#[derive(Clone)]
pub(crate) struct Tables<'d> {
    pub spans: Vec<Span<'d>>,
    /// The allocations' entry, and then each variable's.
    pub entries: Vec<Entry>,
}

impl<'d> Tables<'d> {
    /// The allocations' place among the entries.
    pub const ALLOCATIONS: usize = 0;

    pub fn new(kernel: &'d Executable, dispatch: &Dispatch<'d>) -> Result<Self, DispatchError> {
        let variables = &kernel.program.declarations.variables;
        let entries = vec![Entry::default(); kernel.needs.last().map_or(0, |needs| needs.variable.index() + 1) + 1];
        let mut tables = Self { spans: Vec::with_capacity(2 * kernel.needs.len() + 1), entries };
        tables.entries[Self::ALLOCATIONS] = tables.add(dispatch.allocations)?;
        for &Needs { variable, alignment } in &kernel.needs {
            tables.entries[Self::entry(variable)] = match &variables[variable].space {
                &Space::Buffer(BufferBinding { set, binding, contents: Contents::ImageTable, .. }) => {
                    let table = dispatch.images.and_then(|images| images.table(set, binding));
                    tables.add(&[View(Span::read_only(table.ok_or(DispatchError::Unbound { set, binding })?))])?
                }
                Space::Buffer(at) => {
                    let (set, binding) = (at.set, at.binding);
                    let bound = dispatch.bindings.iter().find(|bound| (bound.set, bound.binding) == (set, binding));
                    let views = &bound.ok_or(DispatchError::Unbound { set, binding })?.views;
                    if views
                        .iter()
                        .any(|view| view.0.len() > 0 && !view.0.start().addr().is_multiple_of(alignment as usize))
                    {
                        return Err(DispatchError::Misaligned { set, binding, alignment });
                    }
                    tables.add(views)?
                }
                Space::Constant(table) => tables.add(&[View(Span::read_only(table))])?,
                _ => tables.add(&[View(Span::read_only(dispatch.push_constants))])?,
            };
        }
        Ok(tables)
    }

    fn add(&mut self, views: &[View<'d>]) -> Result<Entry, DispatchError> {
        if let Some(view) = views.iter().find(|view| view.0.len() > MAX_BUFFER_BYTES as u64) {
            return Err(DispatchError::BufferSize(view.0.len() as usize));
        }
        let entry = Entry { first: self.spans.len() as u32, count: views.len() as u32 };
        self.spans.extend(views.iter().map(|view| view.0).chain([Span::default()]));
        Ok(entry)
    }

    /// A variable's place among the entries.
    pub fn entry(variable: Variable) -> usize {
        variable.index() + 1
    }

    pub fn descriptors(&self, variable: Variable) -> &[Span<'d>] {
        self.spans_of(self.entries.get(Self::entry(variable)).copied().unwrap_or_default())
    }

    pub fn allocations(&self) -> &[Span<'d>] {
        self.spans_of(self.entries[Self::ALLOCATIONS])
    }

    fn spans_of(&self, entry: Entry) -> &[Span<'d>] {
        &self.spans[entry.first as usize..][..entry.count as usize]
    }
}
