//! `lanecraft exec`.

mod journal;
mod manifest;
mod supervise;

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use journal::Journal;
use lanecraft::{Diagnostic, Error, FindingKind, Result};
use lanecraft_driver::{DeviceType, Dispatches, Settings};
use supervise::supervise;

use crate::{BAD_INPUT, FAILED, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Print the path of the driver's ICD manifest, for VK_DRIVER_FILES
    #[arg(long, exclusive = true)]
    manifest: bool,
    /// Give the device this subgroup size and no other [default: 32, and 4 to 128 on request]
    #[arg(long, value_name = "N", value_parser = Settings::parse_subgroup_size)]
    subgroup_size: Option<u32>,
    /// What the device says that it is: cpu, discrete, integrated, virtual or other
    #[arg(long, value_name = "TYPE", default_value_t)]
    device_type: DeviceType,
    /// Run every dispatch under the checker, and look for missing pipeline barriers
    #[arg(long)]
    check: bool,
    /// Do not report findings of this kind
    #[arg(long, value_name = "KIND", value_delimiter = ',', requires = "check")]
    allow: Vec<FindingKind>,
    /// Save dispatches here as AmberScript: each pipeline's first, or with --check those with errors
    #[arg(long, value_name = "DIR")]
    capture: Option<PathBuf>,
    /// The dispatches to save instead, from 1: all, or a list such as 3,10-12
    #[arg(long, value_name = "LIST", requires = "capture")]
    dispatches: Option<Dispatches>,
    /// The program and its arguments
    #[arg(required_unless_present = "manifest", trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    let Some(manifest) = manifest::path()? else {
        terminal::diagnostics([&manifest::missing()]);
        return Ok(BAD_INPUT.into());
    };
    let [program, arguments @ ..] = &args.command[..] else {
        return terminal::lines([manifest.display()]).map(|()| ExitCode::SUCCESS);
    };
    // The program may change its folder.
    let prepare = |path: &PathBuf| {
        let folder = std::fs::create_dir_all(path).and_then(|()| path.canonicalize());
        folder.map_err(|cause| Error::Write { path: path.clone(), cause })
    };
    let mut journal = Journal::new()?;
    let settings = Settings {
        subgroup_size: args.subgroup_size,
        device_type: args.device_type,
        check: args.check,
        allow: args.allow.clone(),
        capture: args.capture.as_ref().map(prepare).transpose()?,
        dispatches: args.dispatches.clone(),
        journal: Some(journal.path().into()),
    };
    let mut command = Command::new(program);
    command.args(arguments).envs(settings.variables());
    // Loaders before 1.3.207 know only the second name, and the filters would hide the driver.
    command.env("VK_DRIVER_FILES", &manifest).env("VK_ICD_FILENAMES", &manifest);
    command.env_remove("VK_LOADER_DRIVERS_SELECT").env_remove("VK_LOADER_DRIVERS_DISABLE");
    let status = match supervise(&mut command, &mut journal) {
        Ok(status) => status,
        Err(cause) => {
            terminal::diagnostics([&Diagnostic::error(format!("cannot run `{}`: {cause}", program.display()))]);
            return Ok(BAD_INPUT.into());
        }
    };
    let passed = journal.conclude(&settings);
    // As a shell gives it.
    let code = status.code().or(status.signal().map(|signal| 128 + signal)).map_or(FAILED, |code| code as u8);
    Ok(ExitCode::from(if journal.errors > 0 || (code == 0 && !passed) { FAILED } else { code }))
}
