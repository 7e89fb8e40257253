//! `lanecraft exec` as the parent of a program.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::{command_for, finish, lanecraft};

const UNUSED: &str = "the program never used the device";

fn shell(options: &str, script: &str) -> Command {
    let mut command = lanecraft(&format!("exec {options} -- sh -c"));
    command.arg(script);
    command
}

#[test]
fn the_programs_status_is_passed_on() {
    let cases: [(&str, &str, i32, &[&str]); 5] = [
        ("", "exit 0", 0, &[UNUSED]),
        ("", "exit 42", 42, &[UNUSED]),
        ("", "kill -KILL $$", 137, &[]),
        ("--check", "exit 0", 1, &[UNUSED, "checked 0 dispatches"]),
        ("--check", "exit 3", 3, &["checked 0 dispatches"]),
    ];
    for (options, script, status, words) in cases {
        finish(&mut shell(options, script)).expect(status, words);
    }
    assert_eq!(finish(&mut lanecraft("exec echo --check -n")).expect(0, &[]).stdout, "--check -n\n");
}

#[test]
fn bad_usage_exits_with_2() {
    let cases = [
        ("exec", "<COMMAND>"),
        ("exec -- ./no-such-program", "cannot run `./no-such-program`"),
        ("exec --subgroup-size 24 -- true", "the sizes are"),
        ("exec --device-type tpu -- true", "the types are"),
        ("exec --allow data-race -- true", "--check"),
        ("exec --capture x --dispatches 0 -- true", "numbers from 1"),
        ("exec --capture /dev/null/x -- true", "/dev/null/x"),
    ];
    for (arguments, words) in cases {
        finish(&mut lanecraft(arguments)).expect(2, &[words]);
    }
}

#[test]
fn signals_reach_the_program() {
    for (signal, name) in [(Signal::TERM, "TERM"), (Signal::USR1, "USR1"), (Signal::INT, "INT")] {
        // A shell's `&` ignores interrupts, and so would the program.
        let mut command = Command::new("env");
        command.args(["--default-signal", env!("CARGO_BIN_EXE_lanecraft"), "exec", "sh", "-c"]);
        command.arg(format!("trap 'exit 7' {name}; echo; for i in $(seq 400); do sleep 0.05; done"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(7), "{name}");
    }
}

#[test]
fn a_signal_that_is_ignored_stays_so() {
    let mut command = Command::new("nohup");
    command.args([env!("CARGO_BIN_EXE_lanecraft"), "exec", "sh", "-c", "kill -HUP $$; exit 5"]);
    finish(&mut command).expect(5, &[]);
}

#[test]
fn the_manifest_names_the_driver() {
    let path = std::path::PathBuf::from(finish(&mut lanecraft("exec --manifest")).expect(0, &[]).stdout.trim());
    let manifest: serde_json::Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    assert!(
        path.is_absolute() && path.parent().unwrap().join(manifest["ICD"]["library_path"].as_str().unwrap()).is_file()
    );
}

#[test]
fn a_bad_setting_is_named() {
    let program = || unsafe {
        std::env::set_var("LANECRAFT_SUBGROUP_SIZE", "24");
        assert!(ash::Entry::load().unwrap().create_instance(&Default::default(), None).is_err());
    };
    let words = ["LANECRAFT_SUBGROUP_SIZE is \"24\"", UNUSED];
    command_for("only", "", program).map(|mut command| finish(&mut command).expect(0, &words));
}
