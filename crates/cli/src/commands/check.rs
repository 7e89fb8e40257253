//! `lanecraft check`.

use std::process::ExitCode;

use indicatif::ProgressBar;
use lanecraft::script::{self, Verdict};
use lanecraft::{CheckOptions, Device, Diagnostic, Finding, FindingKind, Progress, Result};

use crate::options::{Format, JobArgs};
use crate::{BAD_INPUT, FAILED, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Accepted as for `run`; the checker always runs on the interpreter
    #[arg(long, value_parser = ["cpu", "interpreter"], hide = true)]
    device: Option<String>,
    #[command(flatten)]
    checks: CheckArgs,
    #[command(flatten)]
    pub job: JobArgs,
}

/// The options that `check` and `test --check` share.
#[derive(clap::Args)]
pub struct CheckArgs {
    /// Do not report findings of this kind. In a shader, `// lanecraft: allow(KIND)` does so for one line
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    allow: Vec<FindingKind>,
    /// Also try subgroups that are only partly filled
    #[arg(long)]
    partial_subgroups: bool,
}

impl CheckArgs {
    pub fn options(&self, subgroup_sizes: Vec<u32>) -> CheckOptions {
        CheckOptions { subgroup_sizes, partial_subgroups: self.partial_subgroups, allow: self.allow.clone() }
    }
}

pub fn main(args: &Args) -> Result<ExitCode> {
    let mut options = args.checks.options(args.job.shader.subgroup_sizes.clone());
    options.allow.extend(args.job.shader.robust.then_some(FindingKind::OutOfBounds));
    let bar = terminal::progress_bar(0);
    let progress = |Progress { done, total }| {
        bar.set_length(total);
        bar.set_position(done);
    };
    let outcome = if script::is_script(&args.job.shader.path) {
        Ok(check_script(args, options, &progress))
    } else {
        check_shader(args, &options, &bar, &progress)
    };
    bar.finish_and_clear();
    let (mut findings, errors) = outcome?;
    for finding in findings.iter_mut().filter(|finding| !finding.subgroup_sizes.is_empty()) {
        finding.diagnostic.details.insert("reproduce".into(), reproduction(&finding.subgroup_sizes).into());
    }
    for diagnostic in findings.iter().map(|finding| &finding.diagnostic).chain(&errors) {
        terminal::diagnostics([diagnostic]);
        terminal::status("");
    }
    let faults = findings.iter().filter(|finding| finding.is_error()).count();
    match args.job.shader.format {
        Format::Json if errors.is_empty() => terminal::json(&serde_json::json!({ "findings": findings }))?,
        Format::Json => terminal::json(&serde_json::json!({ "findings": findings, "errors": errors }))?,
        Format::Text if !errors.is_empty() => {}
        Format::Text => terminal::lines([terminal::tally(faults, findings.len() - faults)])?,
    }
    Ok(match errors.last() {
        Some(error) if error.kind.is_none() => BAD_INPUT.into(),
        None if faults == 0 => ExitCode::SUCCESS,
        _ => FAILED.into(),
    })
}

/// The findings, and whatever else went wrong.
type Checked = (Vec<Finding>, Vec<Diagnostic>);

fn check_shader(
    args: &Args,
    options: &CheckOptions,
    bar: &ProgressBar,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Checked> {
    let (job, files) = bar.suspend(|| {
        let (shader, pipeline_options) = args.job.shader.load_for_sweep()?;
        args.job.prepare(&Device::interpreter().pipeline(&shader, &pipeline_options)?)
    })?;
    let findings = job.check(options, progress)?;
    if !findings.iter().any(Finding::is_error) {
        files.save()?;
    }
    Ok((findings, Vec::new()))
}

fn check_script(args: &Args, check: CheckOptions, progress: &(dyn Fn(Progress) + Sync)) -> Checked {
    if !args.job.suits_a_script() {
        return (
            Vec::new(),
            vec![Diagnostic::error(
                "a script brings its own shaders, buffers and launch size, so it takes no options for them",
            )],
        );
    }
    let options = script::Options { subgroup_size: None, timeout: args.job.timeout, check: Some(check) };
    let outcome = script::run_with_progress(&args.job.shader.path, &Device::interpreter(), &options, progress);
    let errors = match outcome.verdict {
        Verdict::Failed(diagnostics) if !outcome.findings.iter().any(Finding::is_error) => diagnostics,
        Verdict::Skipped(reason) => vec![Diagnostic::error(format!("the script cannot be checked: {reason}"))],
        _ => Vec::new(),
    };
    (outcome.findings, errors)
}

/// This command, with its sweep cut down to the sizes that show a finding.
fn reproduction(sizes: &[u32]) -> String {
    let (mut words, mut given) =
        (vec!["lanecraft".to_owned()], std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()));
    while let Some(word) = given.next() {
        match word.as_str() {
            "--subgroup-size" | "--format" => drop(given.next()),
            _ if word.starts_with("--subgroup-size=") || word.starts_with("--format=") => {}
            _ => words.push(word),
        }
    }
    words.splice(2..2, ["--subgroup-size".to_owned(), sizes.iter().map(u32::to_string).collect::<Vec<_>>().join(",")]);
    shell_words::join(words)
}
