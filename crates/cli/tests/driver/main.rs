//! The Vulkan driver, used as programs use it: through the Khronos loader, under `lanecraft exec`.
//!
//! The driver's settings belong to a process, so each test starts this binary again to be its program.
#![cfg(target_os = "linux")]
// Nearly every line calls Vulkan, and the one reason for all is that the tests follow its rules of valid usage.
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks, clippy::unwrap_used, clippy::panic, clippy::print_stdout)]

mod barriers;
mod capture;
mod check;
mod commands;
#[path = "../common/mod.rs"]
mod common;
mod descriptors;
mod exec;
mod gpu;
mod image_checks;
mod images;
mod lifetimes;
mod pipelines;
mod queues;
mod refusals;
mod surface;
mod texture;

use std::env;
use std::path::Path;
use std::process::Command;

use common::{Finished, finish};
use gpu::Gpu;
use lanecraft_testing::require;

/// Set for a program, to the case that it is to run.
const CASE: &str = "LANECRAFT_TEST_CASE";

/// The command, with `arguments` split at spaces.
fn lanecraft(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lanecraft"));
    command.args(arguments.split_whitespace()).env("NO_COLOR", "1");
    command.env("LANECRAFT_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command
}

fn has_loader() -> bool {
    require("a Vulkan loader", unsafe { ash::Entry::load() }).is_some()
}

/// The command that runs `program` under `exec`, as one case of the current test. Within a program it is `None`.
fn command_for(case: &str, options: &str, program: impl FnOnce()) -> Option<Command> {
    if let Ok(wanted) = env::var(CASE) {
        if wanted == case {
            program();
            println!("{CASE} ran");
        }
        return None;
    }
    let mut command = lanecraft(&format!("exec {options} --"));
    command.arg(env::current_exe().unwrap()).args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]);
    command.env(CASE, case);
    has_loader().then_some(command)
}

/// Runs `program` with a device, and checks that it came to its end.
fn run_case(case: &str, options: &str, program: impl FnOnce(&Gpu)) -> Option<Finished> {
    Some(finish_program(&mut command_for(case, options, || program(&Gpu::new()))?))
}

fn finish_program(command: &mut Command) -> Finished {
    let finished = finish(command);
    assert!(finished.stdout.contains(&format!("{CASE} ran")), "{command:?}\n{}{}", finished.stdout, finished.stderr);
    finished
}

/// For a program that makes its own assertions, and gives the driver nothing to say.
fn on_driver(program: impl FnOnce(&Gpu)) {
    if let Some(finished) = run_case("only", "", program) {
        assert_eq!(finished.expect(0, &[]).stderr, "");
    }
}

/// The name of Khronos's validation layer, if it is there.
fn validation_layer() -> Option<&'static str> {
    const LAYER: &std::ffi::CStr = c"VK_LAYER_KHRONOS_validation";
    let layers = unsafe { ash::Entry::load().ok().and_then(|entry| entry.enumerate_instance_layer_properties().ok()) };
    let layer = layers.into_iter().flatten().find(|layer| layer.layer_name_as_c_str() == Ok(LAYER));
    require("the validation layer", layer.ok_or("the loader does not list it")).and(LAYER.to_str().ok())
}

/// As [`on_driver`], and the validation layer has nothing to say either.
fn validated(program: impl FnOnce(&Gpu)) {
    let Some(mut command) = command_for("only", "", || program(&Gpu::new())) else { return };
    let finished = finish_program(command.envs(validation_layer().map(|layer| ("VK_INSTANCE_LAYERS", layer))));
    assert!(!finished.stdout.contains("Validation"), "{}", finished.stdout);
    assert_eq!(finished.expect(0, &[]).stderr, "");
}
