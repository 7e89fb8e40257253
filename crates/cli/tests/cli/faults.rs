//! A fault in the shader's run gives status 1 and its line.

use crate::*;

const ENDLESS: &str = "#version 450
layout(binding = 0) buffer B { uint turns; };
void main() {
    while (turns != 1) turns += 2;
}";

#[test]
fn an_access_out_of_bounds_fails_unless_robust() {
    for device in host_devices() {
        let folder = Folder::new().with("out.json", "precious");
        let arguments =
            format!("run add.comp --in values=[1,2,3] --in amount=1 --out values=out.json --device {device}");
        let words =
            ["error[out-of-bounds]", "add.comp:6", "6 |     values[gl_GlobalInvocationID.x] += amount;", "--robust"];
        folder.run(&arguments).expect(1, &words);
        assert_eq!(
            folder.run(&format!("{arguments} --format json")).expect(1, &words).json()["errors"][0]["kind"],
            "out-of-bounds"
        );
        folder.run(&arguments.replace("run ", "bench ")).expect(1, &words);
        assert_eq!(folder.read("out.json"), b"precious");
        folder.run(&format!("{arguments} --robust")).expect(0, &[]);
        assert_eq!(folder.read("out.json"), b"[2,3,4]\n");
    }
}

#[test]
fn a_module_without_its_source_still_names_the_line() {
    Folder::new()
        .with("a.spv", add_as_spirv())
        .run("run a.spv --in values=[1] --in amount=1")
        .expect(1, &["add.comp:6"]);
}

#[test]
fn a_timeout_names_the_loop() {
    for device in host_devices() {
        let run = Folder::new()
            .with("s.comp", ENDLESS)
            .run(&format!("run s.comp --in B=0 --groups 9 --timeout 0.05 --device {device}"));
        run.expect(1, &["error[timeout]", "s.comp:4", "while (turns != 1)"]);
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_an_endless_shader_and_leaves_no_file() {
    use std::io::{BufRead, BufReader};
    use std::os::unix::process::ExitStatusExt;
    for device in host_devices() {
        let folder = Folder::new().with("s.comp", ENDLESS);
        let mut command =
            folder.command(&format!("run s.comp --in B=0 --out B=out.bin --timeout 60 --device {device}"));
        let mut child = command.stderr(std::process::Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().starts_with("launch:")));
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
        let status = child.wait().unwrap();
        assert!(status.signal() == Some(2) || status.code() == Some(130), "{status}");
        assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 2);
    }
}
