//! Runs a queue's dispatches under the checker, and reports each finding once.

use std::collections::BTreeSet;
use std::sync::Arc;

use lanecraft_cpu::{Access, ByteSet, Checker, Finding, FindingKind, Outcome, Site};
use lanecraft_report::Diagnostic;
use parking_lot::Mutex;

use super::hazards::{Hazard, Hazards, Stage, Use};
use super::journal::Event;
use crate::Settings;
use crate::commands::{Command, Resources, Rows};
use crate::memory::Region;
use crate::pipeline::Pipeline;

/// What made an access.
#[derive(Clone)]
enum Origin {
    Shader(Arc<Pipeline>, Site),
    /// As a message names it.
    Command(&'static str),
}

impl Origin {
    /// The same for all variants of a shader, and for all instructions on a line.
    fn key(&self) -> String {
        match self {
            Self::Shader(pipeline, site) => site_key(pipeline, site),
            Self::Command(name) => (*name).into(),
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::Shader(pipeline, _) => format!("a dispatch of shader {}", pipeline.variant.name()),
            Self::Command(name) => (*name).into(),
        }
    }
}

fn site_key(pipeline: &Pipeline, site: &Site) -> String {
    let place = site.line.as_ref().map_or(site.word.to_string(), |at| format!("{}:{}", at.file, at.line));
    format!("{} {place}", pipeline.variant.name())
}

pub struct Checks {
    settings: &'static Settings,
    hazards: Hazards<Origin>,
}

impl Checks {
    pub fn new(settings: &'static Settings) -> Self {
        Self { settings, hazards: Hazards::default() }
    }

    pub fn synchronize(&mut self) {
        self.hazards = Hazards::default();
    }

    /// Takes in all of a command but its shader's run.
    pub fn before(&mut self, command: &Command) {
        let by = |name, stage, access, bytes| {
            let origin = Origin::Command(name);
            Use { key: origin.key(), origin, stage, access, bytes }
        };
        let rows = |rows: &Rows| rows.iter().map(|row| row.range()).collect::<ByteSet>();
        let whole = |region: &Region| [region.range()].into_iter().collect::<ByteSet>();
        let uses = match command {
            Command::Barrier(barrier) => return self.hazards.barrier(barrier),
            Command::SetEvent(event) => return self.hazards.mark(event),
            Command::Copy(sides) => vec![
                by("a copy", Stage::Transfer, Access::Read, rows(&sides[0])),
                by("a copy", Stage::Transfer, Access::Write, rows(&sides[1])),
            ],
            Command::Blit(blit) => vec![
                by("a blit", Stage::Transfer, Access::Read, rows(&blit.rows[0])),
                by("a blit", Stage::Transfer, Access::Write, rows(&blit.rows[1])),
            ],
            Command::Clear(target, _) => {
                vec![by("vkCmdClearColorImage", Stage::Transfer, Access::Write, whole(target))]
            }
            Command::Fill(target, _) => vec![by("vkCmdFillBuffer", Stage::Transfer, Access::Write, whole(target))],
            Command::Update(target, _) => vec![by("vkCmdUpdateBuffer", Stage::Transfer, Access::Write, whole(target))],
            Command::Dispatch(dispatch) => {
                let counts = dispatch.indirect.iter();
                counts.map(|it| by("vkCmdDispatchIndirect", Stage::Indirect, Access::Read, whole(it))).collect()
            }
            _ => return,
        };
        self.look_for_hazards(uses, None);
    }

    /// Also returns whether it found a new error within the dispatch.
    pub fn dispatch(
        &mut self,
        checker: &Checker,
        number: u64,
        pipeline: &Arc<Pipeline>,
        resources: &Resources<'_>,
    ) -> (Outcome, bool) {
        let quote = |finding: &Finding| finding.quote(&**pipeline);
        let accepts = |finding: &Finding| finding.kind.is_accepted(&quote(finding), &self.settings.allow);
        let pass = match resources.lend(|lent| checker.check_once(lent, &accepts)) {
            Ok(pass) => pass,
            Err(error) => return (Outcome { messages: vec![], result: Err(error) }, false),
        };
        let mut faulty = false;
        for finding in &pass.findings {
            let sites: BTreeSet<_> = finding.sites.iter().map(|site| site_key(pipeline, site)).collect();
            let shader = format!("{} (entry point `{}`)", pipeline.variant.name(), pipeline.variant.entry);
            let key = format!("{} {} {shader} {sites:?}", finding.kind, finding.is_error);
            let diagnostic = quote(finding).with_detail("shader", shader).with_detail("dispatch", number);
            faulty |= self.report(key, &diagnostic) && finding.is_error;
        }
        let uses = pass.footprints.into_iter().map(|footprint| {
            let origin = Origin::Shader(pipeline.clone(), footprint.site);
            Use { key: origin.key(), origin, stage: Stage::Compute, access: footprint.access, bytes: footprint.bytes }
        });
        self.look_for_hazards(uses.collect(), Some(number));
        Event::Checked.report(self.settings);
        (Outcome { messages: vec![], result: Ok(()) }, faulty)
    }

    fn look_for_hazards(&mut self, uses: Vec<Use<Origin>>, dispatch: Option<u64>) {
        for hazard in self.hazards.command(uses) {
            let diagnostic = describe(&hazard);
            if !FindingKind::DataRace.is_accepted(&diagnostic, &self.settings.allow) {
                // One barrier mends all that two commands disagree on.
                let key = format!("barrier {} {}", hazard.earlier.0.describe(), hazard.later.0.describe());
                self.report(
                    key,
                    &dispatch.into_iter().fold(diagnostic, |it, number| it.with_detail("dispatch", number)),
                );
            }
        }
    }

    /// Returns whether it is new.
    fn report(&self, key: String, diagnostic: &Diagnostic) -> bool {
        static REPORTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        let is_new = REPORTED.lock().insert(key.clone());
        if is_new {
            Event::found(key, diagnostic, self.settings).report(self.settings);
        }
        is_new
    }
}

fn describe(Hazard { earlier, later, advice }: &Hazard<Origin>) -> Diagnostic {
    let verbs = |access| match access {
        Access::Read => ["reads", "read"],
        Access::Write => ["writes", "wrote"],
        Access::Atomic => ["updates", "updated"],
    };
    let message = format!(
        "missing pipeline barrier: {} {} bytes that {} {} before",
        later.0.describe(),
        verbs(later.1)[0],
        earlier.0.describe(),
        verbs(earlier.1)[1],
    );
    let mut diagnostic = Diagnostic::error(message).with_kind(FindingKind::DataRace.name()).with_help(advice);
    for ((origin, access), when) in [(earlier, "first"), (later, "then")] {
        if let Origin::Shader(pipeline, site) = origin {
            let label = format!("{when}, this {} {}", verbs(*access)[0], site.label);
            diagnostic = Site { label, ..site.clone() }.add_to(diagnostic, &**pipeline);
        }
    }
    diagnostic
}
