//! Finds where two devices disagree.

use lanecraft_cpu::Quoter;
use lanecraft_report::Diagnostic;

use crate::{CheckOptions, Job, Result};

/// The bytes of one buffer that differ.
struct Difference {
    /// Its set, binding and descriptor.
    place: (u32, u32, u32),
    first: usize,
    count: usize,
    contents: [Vec<u8>; 2],
}

impl Job {
    /// Says where each buffer that the shader writes first differs from `other`'s, after both have run.
    ///
    /// If any does, `unrun` must give the same job on `cpu` or `interpreter`, as it was before running: that is how
    /// the line that wrote the element is found.
    pub fn compare(&self, other: &Self, unrun: impl FnOnce() -> Result<Self>) -> Result<Vec<Diagnostic>> {
        let mut differences = Vec::new();
        for (place, ours) in self.bound.iter().filter(|(_, bound)| bound.written) {
            let Some(theirs) = other.bound.get(place) else { continue };
            let contents = [ours.buffer.to_vec::<u8>()?, theirs.buffer.to_vec()?];
            let mut offsets =
                contents[0].iter().zip(&contents[1]).enumerate().filter(|(_, (a, b))| a != b).map(|(offset, _)| offset);
            if let Some(first) = offsets.next() {
                differences.push(Difference { place: *place, first, count: 1 + offsets.count(), contents });
            }
        }
        if differences.is_empty() {
            return Ok(Vec::new());
        }
        let unrun = unrun()?;
        let binding = |(set, binding, _)| {
            unrun.bindings.iter().position(|it| (it.set, it.binding) == (set, binding)).unwrap_or(usize::MAX)
        };
        let bytes: Vec<_> = differences.iter().map(|it| (binding(it.place), it.place.2 as usize, it.first)).collect();
        let checker = unrun.pipeline.checker(
            &unrun.dispatch(),
            &CheckOptions { subgroup_sizes: vec![self.pipeline.subgroup_size()], ..CheckOptions::default() },
        )?;
        let writers = unrun.pipeline.on_host(&unrun.dispatch(), |lent| checker.writers(lent, &bytes))?;
        let [ours, theirs] = [self, other].map(|job| job.pipeline.device().name());
        let describe = |(difference, writer): (Difference, Option<lanecraft_cpu::Writer>)| {
            let Difference { place: (set, binding, _), first, count, contents } = difference;
            let (element, [a, b]) = match &writer {
                Some(writer) => (
                    writer.element.clone(),
                    contents.map(|bytes| writer.show(&bytes[first - first % writer.ty.bytes() as usize..])),
                ),
                None => (
                    format!("byte {first} of binding {set}:{binding}, which the interpreter does not write,"),
                    contents.map(|bytes| bytes[first].to_string()),
                ),
            };
            let line = writer
                .and_then(|writer| writer.line)
                .map(|line| self.pipeline.shader().locate(&line).labelled("this line wrote it"));
            let diagnostic = Diagnostic::error(format!("{element} is {a} on {ours}, but {b} on {theirs}"))
                .with_kind("difference")
                .at(line);
            diagnostic
                .with_detail("binding", format!("{set}:{binding}"))
                .with_detail("first_byte", first)
                .with_detail("differing_bytes", count)
        };
        Ok(differences.into_iter().zip(writers).map(describe).collect())
    }
}
