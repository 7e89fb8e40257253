//! The `lanecraft` command, run as users run it.
#![allow(clippy::unwrap_used, clippy::panic)]

mod bad_input;
mod cache;
mod check;
#[path = "../common/mod.rs"]
mod common;
mod faults;
mod images;
mod kernel;
mod limits;
mod manual;
mod mutants;
mod names;
mod other_commands;
mod outputs;
mod reference;
mod run;
mod saved_files;
mod scripts;
mod suites;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use common::{Finished, assert_contains, finish};
use lanecraft_testing::require;
use serde_json::Value;

/// Adds `amount` to each of `values`, and does not check its index.
const ADD: &str = "#version 450
layout(local_size_x = 4) in;
layout(push_constant) uniform Arguments { int amount; };
layout(binding = 0) buffer Values { int values[]; };
void main() {
    values[gl_GlobalInvocationID.x] += amount;
}
";
const RUN_ADD: &str = "run add.comp --in values=[1,2,3,4] --in amount=10";

/// A working folder that holds `add.comp`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap()).with("add.comp", ADD)
    }

    fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The command, with `arguments` split at spaces.
    fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_lanecraft"));
        command.args(arguments.split_whitespace());
        command
    }

    /// A shell that runs `script`, and finds the command by its name.
    fn shell(&self, script: &str) -> Command {
        let (mut command, ours) = (self.program("sh"), Path::new(env!("CARGO_BIN_EXE_lanecraft")).parent().unwrap());
        command.args(["-c", script]).env("PATH", format!("{}:{}", ours.display(), std::env::var("PATH").unwrap()));
        command
    }

    fn program(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command.current_dir(self.0.path()).env("NO_COLOR", "1");
        command.env("LANECRAFT_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        command
    }

    fn run(&self, arguments: &str) -> Finished {
        finish(&mut self.command(arguments))
    }
}

impl Finished {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// Those of `names` that this machine has.
fn available(names: &[&'static str]) -> Vec<&'static str> {
    let devices = lanecraft::devices();
    let find = |name: &'static str| match devices.iter().find(|device| device.name.to_string() == name) {
        Some(device) if device.available => Ok(name),
        other => Err(other.map_or("no Vulkan device is listed", |device| &device.description)),
    };
    names.iter().filter_map(|&name| require(if name == "cpu" { "libLLVM" } else { "lavapipe" }, find(name))).collect()
}

fn all_devices() -> Vec<&'static str> {
    available(&["cpu", "interpreter", "vulkan:0"])
}

fn host_devices() -> Vec<&'static str> {
    available(&["cpu", "interpreter"])
}

fn add_as_spirv() -> Vec<u8> {
    let shader = lanecraft::Shader::from_glsl(&lanecraft::Source::new("add.comp", ADD), &Default::default()).unwrap();
    bytemuck::cast_slice(shader.module().words()).to_vec()
}
