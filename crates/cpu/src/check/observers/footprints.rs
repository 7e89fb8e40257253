//! Notes which bytes of buffers each line touches, so that a driver can hold one dispatch against the next.

use std::ops::Range;

use lanecraft_ir::{AtomicOp, Contents, Kind};
use rustc_hash::FxHashMap;

use crate::check::finding::{Spot, spot};
use crate::interpreter::{Landing, Observer, Step};
use crate::{ByteSet, Site};

/// What a statement does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Access {
    Read,
    Write,
    Atomic,
}

/// The bytes of buffers that one line touched in one way.
#[derive(Clone, Debug)]
pub struct Footprint {
    /// Its label names the memory.
    pub site: Site,
    /// The way.
    pub access: Access,
    /// Their host addresses.
    pub bytes: ByteSet,
}

#[derive(Default)]
pub(in crate::check) struct Footprints(FxHashMap<(Spot, Access, Option<lanecraft_ir::Variable>), Footprint>);

impl Footprints {
    pub fn into_list(self) -> Vec<Footprint> {
        let mut list: Vec<_> = self.0.into_values().collect();
        list.sort_by_key(|footprint| footprint.site.word);
        list
    }
}

impl<'p> Observer<'p> for Footprints {
    fn accessed(&mut self, step: &Step<'_, 'p>, landing: &Landing) {
        let (statement, program) = (step.statement, step.program);
        let Some(address) = statement.address() else { return };
        if program.space(address).is_some_and(|space| matches!(space.contents(), None | Some(Contents::ImageTable))) {
            return;
        }
        let access = match statement.kind {
            Kind::Load(..) => Access::Read,
            Kind::Store(..) => Access::Write,
            Kind::Atomic(AtomicOp::Load, ..) => Access::Read,
            _ => Access::Atomic,
        };
        let footprint = self.0.entry((spot(statement.location), access, address.variable())).or_insert_with(|| {
            let name = address.variable().map(|it| program.declarations.variables[it].name_at(address.offset));
            let label =
                name.filter(|name| !name.is_empty()).map_or("a buffer".into(), |it| format!("`{}`", it.escape_debug()));
            Footprint { site: Site::new(program, statement.location, label), access, bytes: ByteSet::default() }
        });
        // A variable pointer may lead to shared memory.
        let (size, scratch) =
            (step.scalar_bytes() * statement.accessed().len(), step.worker.memory.scratch.span().range());
        let mut run: Range<usize> = 0..0;
        for start in landing.hit.map(|lane| landing.addresses[lane]).filter(|start| !scratch.contains(start)) {
            if !(run.start..=run.end).contains(&start) {
                footprint.bytes.insert(std::mem::replace(&mut run, start..start));
            }
            run.end = run.end.max(start + size);
        }
        footprint.bytes.insert(run);
    }
}
