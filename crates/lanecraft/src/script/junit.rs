//! Writes outcomes as JUnit XML, which CI systems read.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use lanecraft_report::{one_line, printable};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{Case, Outcome, Tally, Verdict};
use crate::files::Destination;
use crate::{DeviceName, Result};

/// A file that a JUnit report can be written to.
#[derive(Clone, Debug)]
pub struct JunitFile(Destination);

impl JunitFile {
    /// Checks the path without touching the file, so that a mistake shows before the scripts run.
    pub fn new(path: &Path) -> Result<Self> {
        Destination::new(path).map(Self)
    }

    /// Replaces the file with a report of `cases`, whose outcomes on `device` are `outcomes`.
    pub fn write(&self, device: DeviceName, cases: &[Case], outcomes: &[Outcome]) -> Result<()> {
        self.0.stage(|file| report(&mut Writer::new_with_indent(file, ' ', 2), device, cases, outcomes))?.commit()
    }
}

/// XML 1.0 cannot hold control characters or these two, not even escaped.
fn legal(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn seconds(duration: Duration) -> String {
    format!("{:.3}", duration.as_secs_f64())
}

fn report(xml: &mut Writer<impl Write>, device: DeviceName, cases: &[Case], outcomes: &[Outcome]) -> io::Result<()> {
    let (suite, tally) = (format!("lanecraft.{device}"), Tally::of(outcomes));
    let totals = [
        ("name", suite.clone()),
        ("tests", outcomes.len().to_string()),
        ("failures", tally.failed.to_string()),
        ("errors", 0.to_string()),
        ("skipped", tally.skipped.to_string()),
        ("time", seconds(outcomes.iter().map(|outcome| outcome.elapsed).sum())),
    ];
    let totals = || totals.iter().map(|(name, value)| (*name, value.as_str()));
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(totals()).write_inner_content(|xml| {
        let each = |xml: &mut Writer<_>| {
            cases.iter().zip(outcomes).try_for_each(|(case, it)| test_case(xml, &suite, case, it))
        };
        xml.create_element("testsuite").with_attributes(totals()).write_inner_content(each).map(drop)
    })?;
    writeln!(xml.get_mut())
}

fn test_case(xml: &mut Writer<impl Write>, suite: &str, case: &Case, outcome: &Outcome) -> io::Result<()> {
    let (name, time) = (legal(&one_line(&case.to_string())), seconds(outcome.elapsed));
    let element =
        xml.create_element("testcase").with_attributes([("name", &*name), ("classname", suite), ("time", &time)]);
    if outcome.verdict == Verdict::Passed && outcome.output.is_empty() {
        return element.write_empty().map(drop);
    }
    element.write_inner_content(|xml| details(xml, outcome)).map(drop)
}

fn details(xml: &mut Writer<impl Write>, outcome: &Outcome) -> io::Result<()> {
    match &outcome.verdict {
        Verdict::Passed => {}
        Verdict::Skipped(reason) => {
            xml.create_element("skipped").with_attribute(("message", &*legal(reason))).write_empty()?;
        }
        Verdict::Failed(diagnostics) => {
            let gravest = diagnostics.iter().rev().max_by_key(|diagnostic| diagnostic.severity);
            let message = legal(gravest.map_or("", |diagnostic| &diagnostic.message));
            let text = legal(&diagnostics.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"));
            xml.create_element("failure")
                .with_attribute(("message", &*message))
                .write_text_content(BytesText::new(&text))?;
        }
    }
    if !outcome.output.is_empty() {
        xml.create_element("system-out").write_text_content(BytesText::new(&legal(&outcome.output.join("\n"))))?;
    }
    Ok(())
}
