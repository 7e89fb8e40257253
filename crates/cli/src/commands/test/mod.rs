//! `lanecraft test`.

pub mod worker;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use lanecraft::script::{self, Case, JunitFile, Options, Outcome, Shard, Tally, Verdict};
use lanecraft::{Device, DeviceName, Diagnostic, Result};

use super::check::CheckArgs;
use crate::{BAD_INPUT, FAILED, options, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// AmberScript files, and folders to search for .amber files
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// cpu, interpreter, gpu or vulkan:N
    #[arg(long, default_value_t)]
    device: DeviceName,
    /// Run each script at these sizes, or at all that the device offers [default: 32, or a Vulkan device's own]
    #[arg(long = "subgroup-size", value_name = "N|all", value_parser = size, value_delimiter = ',')]
    subgroup_sizes: Vec<Size>,
    /// Fail a script if one RUN takes longer [default: its fence_timeout_ms, or 30]
    #[arg(long, value_name = "SECONDS", value_parser = options::seconds)]
    timeout: Option<Duration>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Run only the Kth of N shares of the tests, counting from 1
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Run each script under the checker, and fail it on a finding of severity error
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    checks: CheckArgs,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Size {
    All,
    One(u32),
}

fn size(text: &str) -> Result<Size, &'static str> {
    if text == "all" { Ok(Size::All) } else { text.parse().map(Size::One).map_err(|_| "expected a number or `all`") }
}

pub fn main(args: &Args) -> Result<ExitCode> {
    let scripts = script::find(&args.paths)?;
    let junit = args.junit.as_deref().map(JunitFile::new).transpose()?;
    let on_host = matches!(args.device, DeviceName::Cpu | DeviceName::Interpreter);
    if args.check && !on_host {
        return Err(lanecraft::Error::NeedsCpu);
    }
    let device = options::open(if args.check { DeviceName::Interpreter } else { args.device })?;
    let sizes = match subgroup_sizes(&args.subgroup_sizes, &device) {
        Ok(sizes) => sizes,
        Err(message) => {
            terminal::diagnostics([&Diagnostic::error(message)]);
            return Ok(BAD_INPUT.into());
        }
    };
    // A check goes through its sizes by itself.
    let check = args.check.then(|| args.checks.options(sizes.iter().flatten().copied().collect()));
    let sizes = if args.check { vec![None] } else { sizes };
    let case = |path: &PathBuf, subgroup_size| Case {
        path: path.clone(),
        options: Options { subgroup_size, timeout: args.timeout, check: check.clone() },
    };
    let mut cases: Vec<_> = scripts.iter().flat_map(|path| sizes.iter().map(move |&size| case(path, size))).collect();
    if let Some(shard) = args.shard {
        cases = shard.of(cases);
    }

    let bar = terminal::progress_bar(cases.len() as u64);
    let mut printed = Ok(());
    let finished = |case: &Case, outcome: &Outcome| {
        if printed.is_ok()
            && (outcome.verdict != Verdict::Passed || !outcome.output.is_empty() || !outcome.findings.is_empty())
        {
            printed = bar.suspend(|| show(case, outcome));
        }
        bar.inc(1);
    };
    let outcomes = match device.name() {
        name @ (DeviceName::Cpu | DeviceName::Interpreter) => {
            script::run_all(&cases, || script::runner(name), finished)
        }
        name @ (DeviceName::Gpu | DeviceName::Vulkan(_)) => script::run_all(&cases, || worker::runner(name), finished),
    };
    bar.finish_and_clear();

    let tally = Tally::of(&outcomes);
    let saved = junit.map_or(Ok(()), |file| file.write(device.name(), &cases, &outcomes));
    printed.and(terminal::lines([tally])).and(saved)?;
    Ok(if tally.failed > 0 { FAILED.into() } else { ExitCode::SUCCESS })
}

/// The sizes to run each script at, where `None` is the device's own.
fn subgroup_sizes(asked: &[Size], device: &Device) -> Result<Vec<Option<u32>>, String> {
    let offered = device.subgroup_sizes();
    for size in asked {
        if let Size::One(size) = size
            && !offered.contains(size)
        {
            let offered = offered.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
            return Err(format!("{} has no subgroup size {size}; it offers {offered}", device.name()));
        }
    }
    let wanted = offered.iter().filter(|&&size| asked.contains(&Size::All) || asked.contains(&Size::One(size)));
    Ok(if asked.is_empty() { vec![None] } else { wanted.copied().map(Some).collect() })
}

fn show(case: &Case, outcome: &Outcome) -> Result<()> {
    let (heading, diagnostics) = match &outcome.verdict {
        Verdict::Passed => (format!("PASS {case}"), &[][..]),
        Verdict::Skipped(reason) => (format!("SKIP {case}: {reason}"), &[][..]),
        Verdict::Failed(diagnostics) => (format!("FAIL {case}"), &diagnostics[..]),
    };
    let output = outcome.output.iter().flat_map(|text| text.lines()).map(|line| format!("  {line}"));
    terminal::lines([heading].into_iter().chain(output))?;
    let notes = outcome.findings.iter().filter(|finding| !finding.is_error()).map(|finding| &finding.diagnostic);
    terminal::diagnostics(diagnostics.iter().chain(notes));
    Ok(())
}
