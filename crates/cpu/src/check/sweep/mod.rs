//! Runs a dispatch in several ways, and sorts out what only some of them show.
//!
//! Each run is one thread, so that it is repeatable and its shadow needs no locks; the runs go side by side.

mod compare;
mod copies;
mod variation;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Instant;

pub(super) use compare::{Explained, element};
use copies::Copy;
pub(super) use copies::{Initial, written_ranges};
use lanecraft_ir::passes::Reads;
pub(super) use variation::Variation;

use super::observers::{Barriers, Bounds, Endless, Races, Rounding, Undefined, writers};
use super::shadow::ShadowMemory;
use crate::dispatch::{Schedule, with_timeout};
use crate::executable::Executable;
use crate::interpreter::{Arrangement, Interpreter, Observer};
use crate::memory::Tables;
use crate::worker::Worker;
use crate::{Finding, FindingKind, Progress, Site, pool};

const SIZE_HELP: &str = "use `gl_SubgroupSize`, `gl_NumSubgroups` and whole ballots; if the pipeline fixes its size, give that as `--subgroup-size`";
const MAPPING_HELP: &str = "Vulkan does not say which invocations form a subgroup: index by `gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID`";

const SPARSE_HELP: &str = "without full subgroups, a workgroup may have more subgroups than its size divided by theirs";

/// Runs go side by side only while their copies and shadows fit in this.
const SHARED_BUDGET: usize = 256 << 20;

pub(super) struct Sweep<'p> {
    pub kernel: &'p Executable,
    pub reads: &'p Reads,
    pub tables: &'p Tables<'p>,
    pub initial: Initial,
    pub schedule: Schedule,
    /// The first run's subgroup size.
    pub usual: u32,
    pub deadline: Option<Instant>,
    pub progress: &'p (dyn Fn(Progress) + Sync),
    /// The workgroups of all runs, and how many have been run.
    pub total: u64,
    pub done: AtomicU64,
    pub explained: OnceLock<Option<Explained<'p>>>,
}

/// What one run found, and whether it got to its end.
pub(super) struct Run {
    pub findings: Vec<Finding>,
    pub finished: bool,
}

impl<'p> Sweep<'p> {
    /// Runs every workgroup. Returns the observer, and a finding if time ran out.
    fn observe<'a, O: Observer<'a>>(
        &self,
        variation: Variation,
        arrangement: &'a Arrangement,
        mut worker: Worker<'a>,
        observer: O,
    ) -> (O, Run) {
        let (mut interpreter, schedule) = (Interpreter::new(arrangement, observer), worker.schedule);
        let finished = with_timeout(
            self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())),
            schedule,
            || {
                variation.workgroups(schedule.total).all(|group| {
                    (self.progress)(Progress {
                        done: self.done.fetch_add(1, Relaxed).min(self.total),
                        total: self.total,
                    });
                    worker.report.messages.clear();
                    worker.run(group..group + 1, &mut interpreter).is_ok()
                })
            },
        );
        let timeout = worker.report.stopped.map(|line| {
            let finding = Finding::error(
                FindingKind::NoProgress,
                "the check was still running at its timeout".into(),
                "give it longer, or less work",
            );
            finding.at(&self.kernel.program, lanecraft_ir::Location { line, word: 0 }, "it was here")
        });
        (interpreter.observer, Run { findings: timeout.into_iter().collect(), finished })
    }

    /// The first run, on the buffers themselves.
    pub fn first<O: for<'a> Observer<'a>>(&self, extra: O) -> (Run, O) {
        let (mut run, extra) = self.check(Variation::Size(self.usual), self.tables, &self.initial.ranges, extra);
        run.findings.iter_mut().for_each(|finding| finding.subgroup_sizes = vec![self.usual]);
        (run, extra)
    }

    /// One run under all the checks, and an `extra` observer.
    fn check<O: for<'a> Observer<'a>>(
        &self,
        variation: Variation,
        tables: &Tables<'_>,
        written: &[Range<usize>],
        extra: O,
    ) -> (Run, O) {
        let (arrangement, schedule) = (variation.arrangement(&self.kernel.program, self.usual), self.schedule.fresh());
        let worker = Worker::new(self.kernel, tables, &schedule);
        let watchers = (Barriers::default(), Endless::new(&worker));
        let accesses = (Bounds::default(), Races::new(&worker, &arrangement, written));
        let observers = (Undefined::new(&worker, &arrangement, self.reads), (accesses, (watchers, extra)));
        let ((undefined, ((bounds, races), ((barriers, endless), extra))), mut run) =
            self.observe(variation, &arrangement, worker, observers);
        // A fault is reported at its cause: a read that races may well come too early, and a bad index goes anywhere.
        let racing = || races.findings.list.iter().filter(|race| race.is_error).flat_map(|race| &race.sites);
        let raced = |finding: &Finding| racing().any(|site| site.word == finding.sites[0].word);
        let values = undefined
            .findings
            .list
            .into_iter()
            .filter(|finding| finding.kind != FindingKind::Uninitialized || !raced(finding));
        let misses =
            bounds.findings.list.into_iter().filter(|finding| !undefined.misaddressed.contains(&finding.sites[0].word));
        let faulty = |site: &Site| racing().any(|other| other.is_beside(site));
        let races = races.findings.list.iter().filter(|race| race.is_error || !race.sites.iter().any(faulty)).cloned();
        // What stopped the run comes last, since it may be an effect of the others.
        run.findings.splice(..0, races.chain(misses).chain(values).chain(barriers.finding).chain(endless.finding));
        (run, extra)
    }

    /// Runs on copies of the buffers, and notes who wrote what with how much leeway.
    fn explain(&self, variation: Variation) -> Option<Explained<'p>> {
        let (program, mut copies) = (&self.kernel.program, self.initial.copies());
        let written: Vec<_> = copies.iter().map(Copy::range).collect();
        let (tables, schedule) = (self.initial.redirect(self.tables, &mut copies), self.schedule.fresh());
        let (arrangement, worker) =
            (variation.arrangement(program, self.usual), Worker::new(self.kernel, &tables, &schedule));
        let rounding = Rounding::new(&worker, arrangement.lanes as usize, &written);
        let (rounding, run) = self.observe(variation, &arrangement, worker, rounding);
        run.finished.then_some(Explained { copies, shadow: rounding.memory, writers: writers(program) })
    }

    /// The first run, explained.
    pub fn explained(&self) -> Option<&Explained<'p>> {
        self.explained.get_or_init(|| self.explain(Variation::Size(self.usual))).as_ref()
    }

    /// What the other runs show. With `compares`, their results are held against those now in the buffers.
    pub fn vary(&self, variations: &[Variation], compares: bool) -> Vec<Finding> {
        let expected = copies::contents(&self.initial.ranges, self.tables);
        let (next, outcomes) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let work = || {
            while let Some((place, &variation)) =
                Some(next.fetch_add(1, Relaxed)).and_then(|place| Some((place, variations.get(place)?)))
            {
                let mut copies = self.initial.copies();
                let written: Vec<_> = copies.iter().map(Copy::range).collect();
                let (run, ()) = self.check(variation, &self.initial.redirect(self.tables, &mut copies), &written, ());
                // The first run's leeway mostly explains a difference by itself, which spares explaining this one.
                let differs = compares && run.finished && !copies.iter().map(Copy::bytes).eq(&expected) && {
                    let other = Explained { copies, shadow: ShadowMemory::new([], [1; 3]), writers: Vec::new() };
                    self.explained().is_some_and(|usual| compare::compare(self, variation, [usual, &other]).is_some())
                };
                outcomes.lock().unwrap_or_else(PoisonError::into_inner).push((place, run, differs));
            }
        };
        let bytes: usize = expected.iter().map(Vec::len).sum();
        if bytes.saturating_mul(5 * pool::threads()) <= SHARED_BUDGET {
            pool::run(&work)
        } else {
            work()
        }
        let mut outcomes = outcomes.into_inner().unwrap_or_else(PoisonError::into_inner);
        outcomes.sort_by_key(|(place, ..)| *place);
        drop(expected);
        self.conclude(outcomes.into_iter().map(|(place, run, differs)| (variations[place], run, differs)).collect())
    }

    fn conclude(&self, outcomes: Vec<(Variation, Run, bool)>) -> Vec<Finding> {
        let (mut findings, mut suspects) = (Vec::new(), Vec::new());
        for (variation, run, differs) in outcomes {
            // Waiting for an earlier workgroup is common and works, so failing to in another order says nothing.
            let waited = |finding: &Finding| {
                variation.changes_order()
                    && finding.kind == FindingKind::NoProgress
                    && self.deadline.is_none_or(|end| Instant::now() < end)
            };
            suspects.extend((differs && !run.findings.iter().any(|finding| finding.is_error)).then_some(variation));
            findings.extend(
                run.findings
                    .into_iter()
                    .filter(|finding| !waited(finding))
                    .map(|finding| self.under(variation, finding)),
            );
        }
        let Some(usual) = suspects.first().and_then(|_| self.explained()) else {
            return findings;
        };
        for variation in suspects {
            // One difference is enough, and a fault that the sweep has found explains any.
            if findings.iter().any(|finding| finding.is_error) {
                break;
            }
            let difference =
                self.explain(variation).and_then(|other| compare::compare(self, variation, [usual, &other]));
            findings
                .extend(difference.map(|finding| Finding { subgroup_sizes: self.sizes(variation, true), ..finding }));
        }
        findings
    }

    fn sizes(&self, variation: Variation, compared: bool) -> Vec<u32> {
        match variation {
            Variation::Size(size) if compared => vec![self.usual, size],
            Variation::Size(size) => vec![size],
            _ => vec![self.usual],
        }
    }

    /// A fault that takes other subgroups to appear is a dependence on them.
    fn under(&self, variation: Variation, finding: Finding) -> Finding {
        let finding = Finding { subgroup_sizes: self.sizes(variation, false), ..finding };
        if variation.changes_order() || !finding.is_error {
            return finding;
        }
        let help = match variation {
            Variation::Size(_) => SIZE_HELP,
            Variation::Remapped => MAPPING_HELP,
            _ => SPARSE_HELP,
        };
        Finding {
            kind: FindingKind::SubgroupDependent,
            message: format!("{}: {}", variation.describe(), finding.message),
            help: [finding.help, vec![help]].concat(),
            ..finding
        }
    }
}
