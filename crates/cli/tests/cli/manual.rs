//! Runs the commands that the README and the manual show in `sh` blocks, one a line.
//!
//! A `text` block right after one shows lines that its last command prints, in order; `...` stands for any others.
//! That command fails if they hold an error, and every other command succeeds.
#![cfg(target_os = "linux")]

use crate::*;

/// A command that holds one of these is not run.
const LEFT_OUT: &[&str] = &[
    // Building, installing and the tests themselves.
    "cargo ",
    "pip install",
    "micromamba ",
    "packaging/",
    // Benchmarks.
    "bench/",
    // Other people's programs.
    "-- python ",
    "-- ./",
    // A real GPU.
    "--device gpu",
];

/// What the pages' commands read from the checkout.
const INPUTS: [&str; 2] = ["examples", "docs"];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Each `sh` block of a page, with the output that is shown for it.
fn examples(page: &str) -> Vec<(&str, Option<&str>)> {
    let example = |rest| {
        let (commands, after) = str::split_once(rest, "\n```").unwrap();
        let shown = after.trim_start().strip_prefix("```text\n").map(|rest| rest.split_once("\n```").unwrap().0);
        (commands, shown)
    };
    page.split("\n```sh\n").skip(1).map(example).collect()
}

#[track_caller]
fn assert_shows(printed: &str, shown: &str, command: &str) {
    let lines: Vec<_> = printed.lines().map(str::trim_end).collect();
    let (shown, mut rest) = (Vec::from_iter(shown.lines()), &lines[..]);
    for run in shown.split(|line| *line == "...").filter(|run| !run.is_empty()) {
        let place = rest.windows(run.len()).position(|window| window == run);
        let place = place.unwrap_or_else(|| panic!("`{command}` printed\n{printed}\nand not\n{}", run.join("\n")));
        rest = &rest[place + run.len()..];
    }
}

/// Returns how many commands it ran. They share a folder, so that one may read what another wrote.
fn follow(page: &str) -> usize {
    let (folder, mut count) = (Folder::new(), 0);
    finish(Command::new("cp").current_dir(root()).arg("-R").args(INPUTS).arg(folder.0.path())).expect(0, &[]);
    for (block, shown) in examples(page) {
        let block = block.replace("\\\n", "");
        for (index, command) in block.lines().enumerate() {
            let needs = [("vulkan:0", "vulkan:0"), ("lanecraft", "cpu")];
            let lacking = needs.iter().any(|&(word, device)| command.contains(word) && available(&[device]).is_empty());
            if lacking || LEFT_OUT.iter().any(|words| command.contains(words)) {
                continue;
            }
            let shown = shown.filter(|_| index + 1 == block.lines().count()).unwrap_or_default();
            let run = finish(&mut folder.shell(&format!("exec 2>&1\n{command}")));
            let fails = shown.lines().any(|line| line.starts_with("error"));
            assert_eq!(run.status != Some(0), fails, "`{command}` printed\n{}", run.stdout);
            assert_shows(&run.stdout, shown, command);
            count += 1;
        }
    }
    count
}

#[test]
fn the_commands_do_what_the_pages_show() {
    let pages = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.extension() == Some("md".as_ref())).chain([root().join("README.md")]);
    let count: usize = pages.map(|path| follow(&fs::read_to_string(path).unwrap())).sum();
    assert!(
        count >= lanecraft::FindingKind::ALL.len() || available(&["cpu"]).is_empty(),
        "only {count} commands were found"
    );
}

#[test]
fn each_kind_of_finding_has_an_example() {
    let page = fs::read_to_string(root().join("docs/checking.md")).unwrap();
    let shown: String = examples(&page).into_iter().filter_map(|(_, shown)| shown).collect();
    for kind in lanecraft::FindingKind::ALL {
        assert_contains(&shown, &[&format!("[{}]: ", kind.name())]);
    }
}

#[test]
fn the_script_on_the_page_is_the_example() {
    let [page, script] = ["docs/testing.md", "examples/double.amber"].map(|it| fs::read_to_string(root().join(it)));
    assert_contains(&page.unwrap(), &[&script.unwrap()]);
}
