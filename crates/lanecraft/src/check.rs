//! Looks for the faults that a GPU hides, and follows them up.

use lanecraft_cpu::{Checker, Engine, Tracer};
pub use lanecraft_cpu::{FindingKind, Progress};
use lanecraft_report::{Diagnostic, Location, Severity};

use crate::{Dispatch, Pipeline, Result, Shader};

/// What starts the comment by which a line accepts findings, as in `// lanecraft: allow(data-race)`.
const ALLOW_MARK: &str = "lanecraft: allow";

/// What to try, and what to let pass.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CheckOptions {
    /// The subgroup sizes to try. With none: the pipeline's, if it asks for one, and else 4 to 128.
    pub subgroup_sizes: Vec<u32>,
    /// Whether to try subgroups that are only partly filled, besides a workgroup's last.
    pub partial_subgroups: bool,
    /// The kinds not to report.
    pub allow: Vec<FindingKind>,
}

/// One fault, however often it happened. It serializes as its diagnostic.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(transparent)]
pub struct Finding {
    /// Its class.
    #[serde(skip)]
    pub kind: FindingKind,
    /// The subgroup sizes that it takes to see it.
    #[serde(skip)]
    pub subgroup_sizes: Vec<u32>,
    /// Its severity, message, lines, count and advice.
    pub diagnostic: Diagnostic,
}

impl Finding {
    /// Whether it is a fault, and not only worth knowing.
    pub fn is_error(&self) -> bool {
        self.diagnostic.severity == Severity::Error
    }

    fn quote(found: &lanecraft_cpu::Finding, shader: &Shader) -> Self {
        let severity = if found.is_error { Severity::Error } else { Severity::Note };
        let mut diagnostic = Diagnostic::new(severity, &found.message).with_kind(found.kind.name());
        diagnostic.help.extend(found.help.iter().map(ToString::to_string));
        let mut unlocated = Vec::new();
        for site in &found.sites {
            match (site.line.as_ref().map(|line| shader.locate(line)), diagnostic.locations.last_mut()) {
                (Some(next), Some(Location { file, line, label: Some(label), .. }))
                    if (&*file, *line) == (&next.file, next.line) =>
                {
                    *label = format!("{label}; {}", site.label);
                }
                (Some(location), _) => diagnostic.locations.push(location.labelled(&site.label)),
                (None, _) => unlocated.push(format!("word {}: {}", site.word, site.label)),
            }
        }
        if !unlocated.is_empty() {
            diagnostic = diagnostic.with_detail("instructions", unlocated.join("; "));
        }
        Self {
            kind: found.kind,
            subgroup_sizes: found.subgroup_sizes.clone(),
            diagnostic: diagnostic.with_detail("count", found.count),
        }
    }

    fn is_accepted(&self, options: &CheckOptions) -> bool {
        let comments =
            self.diagnostic.locations.iter().filter_map(|location| location.text.as_ref()?.split_once(ALLOW_MARK));
        let mut words = comments.flat_map(|(_, kinds)| {
            kinds.split(')').next().unwrap_or(kinds).split(|c: char| !c.is_alphabetic() && c != '-')
        });
        options.allow.contains(&self.kind) || words.any(|word| word == self.kind.name())
    }
}

/// One line that an invocation ran.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct TracedLine {
    /// The line, if the module has lines.
    pub location: Option<Location>,
    /// What it read from shared memory and buffers, what it wrote, and how its conditions came out.
    pub values: Vec<String>,
}

impl Pipeline {
    pub(crate) fn checker(&self, options: &CheckOptions) -> Result<Checker> {
        let asked = Some(options.subgroup_sizes.clone())
            .filter(|sizes| !sizes.is_empty())
            .or(self.options().subgroup_size.map(|size| vec![size]));
        let subgroup_sizes = asked.unwrap_or(lanecraft_cpu::CheckOptions::default().subgroup_sizes);
        let options = lanecraft_cpu::CheckOptions { subgroup_sizes, partial_subgroups: options.partial_subgroups };
        Ok(Checker::new(&self.shader().import(&self.options().constants)?, &options)?)
    }

    /// Runs the dispatch under the checker, and returns what it finds, errors first. The pipeline must be of `cpu` or
    /// `interpreter`. The buffers end as one run leaves them.
    pub fn check(
        &self,
        dispatch: &Dispatch<'_>,
        options: &CheckOptions,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Vec<Finding>> {
        let (checker, quote) =
            (self.checker(options)?, |found: &lanecraft_cpu::Finding| Finding::quote(found, self.shader()));
        let found =
            self.on_host(dispatch, |lent| checker.check(lent, &|found| quote(found).is_accepted(options), progress))?;
        Ok(found.iter().map(quote).collect())
    }

    /// The lines that the invocation with this `gl_GlobalInvocationID` runs, up to a million. The dispatch stops after
    /// that invocation's workgroup.
    pub fn trace(&self, dispatch: &Dispatch<'_>, invocation: [u32; 3]) -> Result<Vec<TracedLine>> {
        let tracer = Tracer::new(
            &self.shader().import(&self.options().constants)?,
            &self.options().for_host(Engine::Reference),
        )?;
        let lines = self.on_host(dispatch, |lent| tracer.trace(lent, invocation))?;
        let mut quoted = std::collections::HashMap::new();
        let mut locate = |line| quoted.entry(line).or_insert_with_key(|line| self.shader().locate(line)).clone();
        Ok(lines
            .into_iter()
            .map(|traced| TracedLine { location: traced.line.map(&mut locate), values: traced.values })
            .collect())
    }
}
