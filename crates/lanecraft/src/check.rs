//! Looks for the faults that a GPU hides, and follows them up.

use lanecraft_cpu::{Checker, Engine, Quoter, Tracer};
pub use lanecraft_cpu::{FindingKind, Progress};
use lanecraft_ir::Program;
use lanecraft_report::{Diagnostic, Location, Severity};

use crate::{Dispatch, Pipeline, PipelineOptions, Result, Shader};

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
        Self { kind: found.kind, subgroup_sizes: found.subgroup_sizes.clone(), diagnostic: found.quote(shader) }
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

impl CheckOptions {
    pub(crate) fn checker(&self, program: &Program, pipeline: &PipelineOptions) -> Result<Checker> {
        let asked = Some(self.subgroup_sizes.clone())
            .filter(|sizes| !sizes.is_empty())
            .or(pipeline.subgroup_size.map(|size| vec![size]));
        let subgroup_sizes = asked.unwrap_or(lanecraft_cpu::CheckOptions::default().subgroup_sizes);
        Ok(Checker::new(
            program,
            &lanecraft_cpu::CheckOptions { subgroup_sizes, partial_subgroups: self.partial_subgroups },
        )?)
    }
}

impl Pipeline {
    pub(crate) fn checker(&self, dispatch: &Dispatch<'_>, options: &CheckOptions) -> Result<Checker> {
        options.checker(&self.program(dispatch)?, self.options())
    }

    /// Runs the dispatch under the checker, and returns what it finds, errors first. The pipeline must be of `cpu` or
    /// `interpreter`. The buffers end as one run leaves them.
    pub fn check(
        &self,
        dispatch: &Dispatch<'_>,
        options: &CheckOptions,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Vec<Finding>> {
        self.check_with(&self.checker(dispatch, options)?, dispatch, options, progress)
    }

    pub(crate) fn check_with(
        &self,
        checker: &Checker,
        dispatch: &Dispatch<'_>,
        options: &CheckOptions,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Vec<Finding>> {
        let found = self.on_host(dispatch, |lent| {
            checker.check(lent, &|found| found.kind.is_accepted(&found.quote(self.shader()), &options.allow), progress)
        })?;
        Ok(found.iter().map(|found| Finding::quote(found, self.shader())).collect())
    }

    /// The lines that the invocation with this `gl_GlobalInvocationID` runs, up to a million. The dispatch stops after
    /// that invocation's workgroup.
    pub fn trace(&self, dispatch: &Dispatch<'_>, invocation: [u32; 3]) -> Result<Vec<TracedLine>> {
        let tracer = Tracer::new(&self.program(dispatch)?, &self.options().for_host(Engine::Reference))?;
        let lines = self.on_host(dispatch, |lent| tracer.trace(lent, invocation))?;
        let mut quoted = std::collections::HashMap::new();
        let mut locate = |line| quoted.entry(line).or_insert_with_key(|line| self.shader().locate(line)).clone();
        Ok(lines
            .into_iter()
            .map(|traced| TracedLine { location: traced.line.map(&mut locate), values: traced.values })
            .collect())
    }
}
