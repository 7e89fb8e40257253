//! Runs scripts for a Vulkan device in child processes.
//!
//! Only the end of its process stops a shader that hangs there, and a driver that crashes should fail one script and
//! not the whole run. A child reads one case a line, as JSON, and answers each with a line.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use lanecraft::script::{self, Case, Options, Outcome, Verdict};
use lanecraft::{DeviceName, Diagnostic, Error, Location, Result, Severity};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::terminal;

/// Starts an answer. Drivers and layers write to standard output too.
const MARK: &str = "lanecraft-outcome:";

#[derive(clap::Args)]
pub struct Args {
    device: DeviceName,
}

type Request = (OsString, Option<u32>, Option<Duration>);

#[derive(Serialize, Deserialize)]
struct Answer {
    skipped: Option<String>,
    failed: Option<Vec<SentDiagnostic>>,
    output: Vec<String>,
    elapsed: Duration,
}

/// All of a [`Diagnostic`], whose own JSON is for users and leaves some out.
#[derive(Serialize, Deserialize)]
struct SentDiagnostic {
    kind: Option<String>,
    severity: usize,
    message: String,
    /// The file and the line, then the text, the label and the focus.
    locations: Vec<(String, u32, [Option<String>; 3])>,
    help: Vec<String>,
    details: Map<String, Value>,
}

/// The child's side.
pub fn main(args: &Args) -> Result<()> {
    let mut run = script::runner(args.device);
    for request in serde_json::Deserializer::from_reader(io::stdin().lock()).into_iter::<Request>() {
        let (path, subgroup_size, timeout) =
            request.map_err(|cause| Error::Read { path: "standard input".into(), cause: cause.into() })?;
        let answer =
            Answer::from(run(&Case { path: path.into(), options: Options { subgroup_size, timeout, check: None } }));
        // In one write, so that nothing comes between its parts.
        let line = format!("{MARK}{}\n", serde_json::json!(answer));
        io::stdout()
            .write_all(line.as_bytes())
            .map_err(|cause| Error::Write { path: "standard output".into(), cause })?;
    }
    Ok(())
}

/// The parent's side: runs cases in a child, and starts another whenever a script has broken it.
pub fn runner(device: DeviceName) -> impl FnMut(&Case) -> Outcome {
    let mut kept = None;
    move |case| {
        let asked = kept
            .take()
            .map_or_else(|| Worker::start(device), Ok)
            .and_then(|mut worker| Ok((worker.ask(case)?, worker)));
        let (outcome, worker) = match asked {
            Ok(answered) => answered,
            Err(cause) => {
                return Outcome::failed(vec![Diagnostic::error(format!("cannot run the script on {device}: {cause}"))]);
            }
        };
        let is_fault = |diagnostic: &Diagnostic| matches!(diagnostic.kind, Some("timeout" | "device-lost"));
        if !matches!(&outcome.verdict, Verdict::Failed(diagnostics) if diagnostics.iter().any(is_fault)) {
            kept = Some(worker);
        }
        outcome
    }
}

struct Worker {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Worker {
    fn start(device: DeviceName) -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        let mut child =
            command.args(["test-worker", &device.to_string()]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { child, answers })
    }

    fn ask(&mut self, Case { path, options }: &Case) -> io::Result<Outcome> {
        let request: Request = (path.into(), options.subgroup_size, options.timeout);
        let requests = self.child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        requests.write_all(format!("{}\n", serde_json::json!(request)).as_bytes())?;
        for line in (&mut self.answers).split(b'\n') {
            let line = String::from_utf8_lossy(&line?).into_owned();
            match line.split_once(MARK) {
                Some((_, answer)) => return Ok(serde_json::from_str::<Answer>(answer)?.into()),
                None => terminal::status(&line),
            }
        }
        Err(io::Error::other(format!("the process crashed, most likely in the driver ({})", self.child.wait()?)))
    }
}

impl Drop for Worker {
    /// A child's exit could wait for a shader that hangs, and it has nothing to save.
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl From<Outcome> for Answer {
    fn from(Outcome { verdict, output, elapsed, .. }: Outcome) -> Self {
        let (skipped, failed) = match verdict {
            Verdict::Passed => (None, None),
            Verdict::Skipped(reason) => (Some(reason), None),
            Verdict::Failed(diagnostics) => (None, Some(diagnostics.into_iter().map(SentDiagnostic::from).collect())),
        };
        Self { skipped, failed, output, elapsed }
    }
}

impl From<Answer> for Outcome {
    fn from(Answer { skipped, failed, output, elapsed }: Answer) -> Self {
        let failed = failed.map(|diagnostics| Verdict::Failed(diagnostics.into_iter().map(Diagnostic::from).collect()));
        Self {
            verdict: failed.or(skipped.map(Verdict::Skipped)).unwrap_or(Verdict::Passed),
            output,
            findings: vec![],
            elapsed,
        }
    }
}

impl From<Diagnostic> for SentDiagnostic {
    fn from(Diagnostic { kind, severity, message, locations, help, details }: Diagnostic) -> Self {
        let locations = locations.into_iter().map(|it| (it.file, it.line, [it.text, it.label, it.focus])).collect();
        Self { kind: kind.map(str::to_owned), severity: severity as usize, message, locations, help, details }
    }
}

impl From<SentDiagnostic> for Diagnostic {
    fn from(SentDiagnostic { kind, severity, message, locations, help, details }: SentDiagnostic) -> Self {
        let location = |(file, line, [text, label, focus]): (_, _, [_; 3])| Location { file, line, text, label, focus };
        let severity = [Severity::Note, Severity::Warning]
            .into_iter()
            .find(|&it| it as usize == severity)
            .unwrap_or(Severity::Error);
        // A kind is one short word, and the outcome lives until the process ends anyway.
        let kind = kind.map(|kind| &*kind.leak());
        Self { kind, severity, message, locations: locations.into_iter().map(location).collect(), help, details }
    }
}
