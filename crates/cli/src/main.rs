//! The `lanecraft` command: a thin shell around the library.

mod commands;
mod options;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use commands::{bench, check, completions, devices, exec, inspect, kernel, run, test};
use options::Format;

/// A fault in the shader's run, a finding of severity error, or a failed test.
const FAILED: u8 = 1;
/// Bad usage or input. clap exits with this too.
const BAD_INPUT: u8 = 2;

/// Runs, tests and checks GLSL and SPIR-V compute shaders on any CPU or GPU.
#[derive(Parser)]
#[command(name = "lanecraft", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a shader once; print or save its buffers
    Run(run::Args),
    /// Look for races and other faults in a shader or an AmberScript file
    Check(check::Args),
    /// Time a shader; with several --device, side by side
    Bench(bench::Args),
    /// Show a shader's bindings, layouts and constants, and why a line is slow
    Inspect(inspect::Args),
    /// Run AmberScript tests
    Test(test::Args),
    #[command(hide = true)]
    TestWorker(test::worker::Args),
    /// Run a tuned kernel on files: argmax, argmin, sum, min, max, scan, compact or restride
    Kernel(kernel::Args),
    /// Run a Vulkan program on lanecraft's driver; check or capture its dispatches
    Exec(exec::Args),
    /// List the devices of this machine
    Devices(devices::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
}

fn main() -> ExitCode {
    match Cli::parse().command {
        Command::Run(args) => run::main(&args).unwrap_or_else(|error| conclude(Err(error), args.job.shader.format)),
        Command::Check(args) => check::main(&args).unwrap_or_else(|error| conclude(Err(error), args.job.shader.format)),
        Command::Bench(args) => conclude(bench::main(&args), args.job.shader.format),
        Command::Inspect(args) => conclude(inspect::main(&args), args.shader.format),
        Command::Test(args) => test::main(&args).unwrap_or_else(|error| conclude(Err(error), Format::Text)),
        Command::TestWorker(args) => conclude(test::worker::main(&args), Format::Text),
        Command::Kernel(args) => conclude(kernel::main(&args), args.format),
        Command::Exec(args) => exec::main(&args).unwrap_or_else(|error| conclude(Err(error), Format::Text)),
        Command::Completions(args) => conclude(completions::main(&args, Cli::command()), Format::Text),
        Command::Devices(args) => conclude(devices::main(&args), args.format),
    }
}

/// Reports a command's error, and gives the exit status that its type calls for.
fn conclude(result: lanecraft::Result<()>, format: Format) -> ExitCode {
    let Err(error) = result else { return ExitCode::SUCCESS };
    let (diagnostics, messages) = (error.diagnostics(), error.fault().map_or(&[][..], |fault| &fault.messages));
    // There is already an error to report, and it matters more than one in printing.
    let _ = match format {
        Format::Text => terminal::paragraphs(messages),
        Format::Json => terminal::json(&serde_json::json!({ "errors": diagnostics, "messages": messages })),
    };
    terminal::diagnostics(&diagnostics);
    ExitCode::from(if error.fault().is_some() { FAILED } else { BAD_INPUT })
}
