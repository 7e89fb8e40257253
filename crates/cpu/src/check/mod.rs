//! Finds the faults that a GPU hides, by running the shader as it was written under [`observers`], and again in each
//! other way that Vulkan allows ([`sweep`]).

mod byte_set;
mod finding;
mod observers;
mod quote;
mod shadow;
mod sweep;
mod trace;

use std::time::Instant;

pub use byte_set::ByteSet;
pub use finding::{Finding, FindingKind, Site};
use lanecraft_ir::passes::{self, Reads};
use lanecraft_ir::{Program, SourceLine, Space, Type, with_deep_stack};
pub use observers::{Access, Footprint};
pub use quote::Quoter;
use sweep::{Initial, Sweep, Variation};
pub use trace::{TracedLine, Tracer};

use crate::dispatch::Schedule;
use crate::executable::Executable;
use crate::memory::Tables;
use crate::{CompileError, DEFAULT_SUBGROUP_SIZE, Dispatch, DispatchError, Options, SUBGROUP_SIZES};

/// What Vulkan guarantees: 1.3 for memory, and 1.4 for invocations, where 1.3's 128 is below any device in use.
const SHARED_BYTES: u64 = 16384;
const PUSH_CONSTANT_BYTES: u64 = 128;
const INVOCATIONS: u64 = 256;

/// The ways in which to run a shader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckOptions {
    /// The subgroup sizes to try. The others are held against 32, or without it against the first.
    pub subgroup_sizes: Vec<u32>,
    /// Whether to try subgroups that are only partly filled, besides a workgroup's last.
    pub partial_subgroups: bool,
}

impl Default for CheckOptions {
    fn default() -> Self {
        Self {
            subgroup_sizes: SUBGROUP_SIZES.into_iter().filter(|&size| size >= 4).collect(),
            partial_subgroups: false,
        }
    }
}

impl CheckOptions {
    fn first_size(&self) -> u32 {
        self.subgroup_sizes
            .first()
            .copied()
            .filter(|_| !self.subgroup_sizes.contains(&DEFAULT_SUBGROUP_SIZE))
            .unwrap_or(DEFAULT_SUBGROUP_SIZE)
    }
}

/// How far a check has come, in workgroups.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// Those that have been run.
    pub done: u64,
    /// Those of all runs.
    pub total: u64,
}

/// The statement that last wrote some byte.
#[derive(Clone, Debug)]
pub struct Writer {
    /// Its line, if the module has lines.
    pub line: Option<SourceLine>,
    /// The scalar that holds the byte, as the source names it.
    pub element: String,
    /// That scalar's type.
    pub ty: Type,
}

impl Writer {
    /// The scalar that starts `bytes`, as text.
    pub fn show(&self, bytes: &[u8]) -> String {
        finding::show(
            self.ty,
            bytes.iter().take(self.ty.bytes() as usize).rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
        )
    }
}

/// What one run under the checker showed.
#[derive(Debug)]
pub struct Pass {
    /// The findings, errors first.
    pub findings: Vec<Finding>,
    /// What it touched.
    pub footprints: Vec<Footprint>,
}

/// A shader, ready to check.
#[derive(Debug)]
pub struct Checker {
    kernel: Executable,
    reads: Reads,
    options: CheckOptions,
}

impl Checker {
    /// Prepares a verified program.
    pub fn new(program: &Program, options: &CheckOptions) -> Result<Self, CompileError> {
        if let Some(&size) = options.subgroup_sizes.iter().find(|size| !SUBGROUP_SIZES.contains(size)) {
            return Err(CompileError::SubgroupSize(size));
        }
        with_deep_stack(|| {
            let (program, reads) = passes::for_checking(program);
            let together = program.declarations.invocations();
            Ok(Self {
                kernel: Executable::interpreted(program, together, &Options::default())?,
                reads,
                options: options.clone(),
            })
        })
    }

    fn sweep<'p>(
        &'p self,
        dispatch: &Dispatch<'_>,
        tables: &'p Tables<'p>,
        runs: usize,
        progress: &'p (dyn Fn(Progress) + Sync),
    ) -> Result<Sweep<'p>, DispatchError> {
        let schedule = Schedule::new(dispatch)?;
        let ranges = sweep::written_ranges(&self.kernel.program, tables);
        Ok(Sweep {
            kernel: &self.kernel,
            reads: &self.reads,
            tables,
            initial: Initial::new(ranges, tables, runs > 1),
            usual: self.options.first_size(),
            deadline: dispatch.timeout.and_then(|timeout| Instant::now().checked_add(timeout)),
            progress,
            total: schedule.total.saturating_mul(runs as u64),
            done: 0.into(),
            explained: Default::default(),
            schedule,
        })
    }

    /// Returns the findings that `accepts` does not, errors first. The buffers end as the first run leaves them.
    ///
    /// If that run has a fault, no other is made, since they would only show its effects.
    pub fn check(
        &self,
        dispatch: &Dispatch<'_>,
        accepts: &dyn Fn(&Finding) -> bool,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Vec<Finding>, DispatchError> {
        let (findings, interrupted) = crate::interrupt::watched(|| self.check_all(dispatch, accepts, progress));
        if interrupted { Err(DispatchError::Interrupted) } else { findings }
    }

    fn check_all(
        &self,
        dispatch: &Dispatch<'_>,
        accepts: &dyn Fn(&Finding) -> bool,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Vec<Finding>, DispatchError> {
        let (program, tables) = (&self.kernel.program, Tables::new(&self.kernel, dispatch)?);
        let variations = Variation::all(program, &self.options, Schedule::new(dispatch)?.total);
        let sweep = self.sweep(dispatch, &tables, 1 + variations.len(), progress)?;
        let (mut first, ()) = sweep.first(());
        let (accepted, mut findings): (Vec<_>, Vec<_>) = first.findings.drain(..).partition(|finding| accepts(finding));
        drop_effects(&mut findings);
        if first.finished && !variations.is_empty() && !findings.iter().any(|finding| finding.is_error) {
            for finding in sweep.vary(&variations, !accepted.iter().any(|finding| finding.is_error)) {
                let same = |other: &Finding| {
                    other.is_error == finding.is_error
                        && other
                            .sites
                            .iter()
                            .any(|site| finding.sites.first().is_some_and(|first| first.is_beside(site)))
                };
                if !accepts(&finding) && !accepted.iter().chain(&findings).any(same) {
                    findings.push(finding);
                }
            }
        }
        findings.extend(self.limits().filter(|finding| !accepts(finding)));
        findings.sort_by_key(|finding| !finding.is_error);
        Ok(findings)
    }

    /// Makes only the first run. It says nothing of limits, which a program that has a device can ask for.
    pub fn check_once(
        &self,
        dispatch: &Dispatch<'_>,
        accepts: &dyn Fn(&Finding) -> bool,
    ) -> Result<Pass, DispatchError> {
        let tables = Tables::new(&self.kernel, dispatch)?;
        let (mut run, footprints) = self.sweep(dispatch, &tables, 1, &|_| ())?.first(observers::Footprints::default());
        run.findings.retain(|finding| !accepts(finding));
        drop_effects(&mut run.findings);
        run.findings.sort_by_key(|finding| !finding.is_error);
        Ok(Pass { findings: run.findings, footprints: footprints.into_list() })
    }

    fn limits(&self) -> impl Iterator<Item = Finding> {
        let declarations = &self.kernel.program.declarations;
        let bytes = |wanted: fn(&Space) -> bool| {
            declarations
                .variables
                .values()
                .filter(|info| wanted(&info.space))
                .map(|info| u64::from(info.size))
                .sum::<u64>()
        };
        let uses = [
            (bytes(|space| matches!(space, Space::Shared { .. })), SHARED_BYTES, "bytes of shared memory"),
            (bytes(|space| *space == Space::Push), PUSH_CONSTANT_BYTES, "bytes of push constants"),
            (declarations.invocations().into(), INVOCATIONS, "invocations in a workgroup"),
        ];
        uses.into_iter().filter(|(used, limit, _)| used > limit).map(|(used, limit, what)| {
            Finding::note(
                FindingKind::Limit,
                format!("the shader has {used} {what}, but Vulkan guarantees only {limit}"),
                "query the device's limit before using it",
            )
        })
    }

    /// Runs on copies of the buffers, and says for each (index of a binding, descriptor, byte offset) who wrote it last.
    pub fn writers(
        &self,
        dispatch: &Dispatch<'_>,
        bytes: &[(usize, usize, usize)],
    ) -> Result<Vec<Option<Writer>>, DispatchError> {
        let (program, tables) = (&self.kernel.program, Tables::new(&self.kernel, dispatch)?);
        let sweep = self.sweep(dispatch, &tables, 2, &|_| ())?;
        let run = sweep.explained();
        let writer = |&(binding, descriptor, offset): &(usize, usize, usize)| {
            let address = dispatch.bindings.get(binding)?.views.get(descriptor)?.0.range().start + offset;
            let area = sweep.initial.ranges.iter().position(|range| range.contains(&address))?;
            let statement = run?.about(area, address - sweep.initial.ranges[area].start).1?;
            let (line, ty) = (program.source_line(statement.location).cloned(), program.ty(statement.accessed()[0]));
            Some(Writer { line, element: sweep::element(&sweep, statement, address), ty })
        };
        Ok(bytes.iter().map(writer).collect())
    }
}

/// A loop that runs on zeros from out of bounds, or on values that mean nothing, need not end.
fn drop_effects(findings: &mut Vec<Finding>) {
    use FindingKind::*;
    if findings.iter().any(|finding| matches!(finding.kind, OutOfBounds | Uninitialized | UndefinedOperation)) {
        findings.retain(|finding| finding.kind != NoProgress);
    }
}
