//! All printing. Results go to standard output; notes and errors to standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use lanecraft::{Diagnostic, Error, Result, Style, one_line, printable, write_json};

/// Prints to standard error, in colour if that is a terminal.
pub fn diagnostics<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
    for diagnostic in diagnostics {
        rendered(&diagnostic.render(Style::Colored));
    }
}

/// Prints a diagnostic that is already text.
pub fn rendered(text: &str) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn plural(count: usize, noun: &str) -> String {
    let ending = if noun.ends_with("ch") { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { ending })
}

/// What a check has found.
pub fn tally(errors: usize, notes: usize) -> String {
    if errors + notes == 0 {
        "no findings".into()
    } else {
        format!("{}, {}", plural(errors, "error"), plural(notes, "note"))
    }
}

/// A bar on standard error, if that is a terminal.
pub fn progress_bar(length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {elapsed}").expect("the template is well formed");
    let bar = ProgressBar::new(length).with_style(style);
    bar.enable_steady_tick(Duration::from_secs(1));
    bar
}

/// Prints a line about progress to standard error.
pub fn status(line: &str) {
    let _ = writeln!(io::stderr(), "{}", one_line(line));
}

/// Prints each on a line of its own. Names from shaders can neither steer the terminal nor start a line.
pub fn lines(lines: impl IntoIterator<Item = impl Display>) -> Result<()> {
    to_stdout(|out| lines.into_iter().try_for_each(|line| writeln!(out, "{}", one_line(&line.to_string()))))
}

/// Prints each on as many lines as it has.
pub fn paragraphs(texts: impl IntoIterator<Item = impl Display>) -> Result<()> {
    to_stdout(|out| texts.into_iter().try_for_each(|text| writeln!(out, "{}", printable(&text.to_string()))))
}

/// Prints one JSON value on one line.
pub fn json(value: &impl serde::Serialize) -> Result<()> {
    to_stdout(|out| write_json(&mut *out, value).and_then(|()| writeln!(out)))
}

/// Lines whose cells are in columns.
pub fn table<const N: usize>(rows: &[[String; N]]) -> Vec<String> {
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells =
            row.iter().zip(widths).map(|(cell, width)| cell.clone() + &" ".repeat(width + 2 - cell.chars().count()));
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// A size along three axes, without the trailing ones: `64`, `8x8`.
pub fn extent(size: [u32; 3]) -> String {
    let axes = size.iter().rposition(|&length| length != 1).unwrap_or(0);
    size[..=axes].iter().map(u32::to_string).collect::<Vec<_>>().join("x")
}

pub fn milliseconds(duration: Duration) -> f64 {
    duration.as_nanos() as f64 / 1e6
}

/// Milliseconds, in a unit that suits them.
pub fn time(ms: f64) -> String {
    if ms < 1.0 { format!("{:.1} us", ms * 1e3) } else { format!("{ms:.2} ms") }
}

pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        // A reader such as `head` has seen enough.
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Write { path: "standard output".into(), cause })
        }
        _ => Ok(()),
    }
}
