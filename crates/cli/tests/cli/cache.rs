//! Whatever befalls the cache costs a recompile and nothing else.
#![cfg(target_os = "linux")]

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use crate::*;

const RESULT: &str = "values = [11, 12, 13, 14]\n";

/// Runs with a cache of the folder's own, and checks that it succeeds with nothing to say but the launch.
#[track_caller]
fn run_cached(folder: &Folder, mut command: Command) -> String {
    let run = finish(command.env("LANECRAFT_CACHE", folder.path("cache"))).expect(0, &[]);
    assert_eq!(run.stderr.lines().count(), 1, "{}", run.stderr);
    run.stdout
}

fn children(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

fn entries(folder: &Folder) -> Vec<PathBuf> {
    let mut all: Vec<_> = children(&folder.path("cache")).iter().flat_map(|shard| children(shard)).collect();
    all.sort();
    all
}

fn jit_folder() -> Option<Folder> {
    available(&["cpu"]).first().map(|_| Folder::new())
}

#[test]
fn every_kind_of_entry_is_kept_and_is_made_again_when_damaged() {
    let Some(folder) = jit_folder() else { return };
    let run = || assert_eq!(run_cached(&folder, folder.command(RUN_ADD)), RESULT);
    let state =
        || Vec::from_iter(entries(&folder).iter().map(|it| (it.metadata().unwrap().ino(), fs::read(it).unwrap())));
    run();
    let whole = state();
    // SPIR-V, the dispatches' facts and machine code; on x86-64 also the compiler's identity.
    assert_eq!(whole.len(), if cfg!(target_arch = "x86_64") { 4 } else { 3 });
    run();
    assert!(state() == whole, "a second run wrote to the cache");
    let damages: [fn(&mut Vec<u8>); 3] =
        [Vec::clear, |bytes| bytes.truncate(bytes.len() - 1), |bytes| *bytes.last_mut().unwrap() ^= 1];
    for damage in damages {
        for (entry, (_, mut bytes)) in entries(&folder).iter().zip(state()) {
            damage(&mut bytes);
            fs::write(entry, bytes).unwrap();
        }
        run();
        assert!(state().iter().map(|(_, bytes)| bytes).eq(whole.iter().map(|(_, bytes)| bytes)));
    }
}

#[test]
fn all_that_changes_the_code_changes_the_key() {
    let shader = "#version 450
        #extension GL_KHR_shader_subgroup_arithmetic : require
        #include <term.glsl>
        layout(local_size_x = 8) in;
        layout(constant_id = 0) const int C = 0;
        layout(push_constant) uniform P { int n; };
        layout(binding = 0) buffer B { int b[]; };
        void main() { int sum = subgroupAdd(D + C + TERM); if (gl_LocalInvocationIndex == 0) b[n] = sum; }
        void other() { b[0] = -n; }";
    let Some(folder) = jit_folder() else { return };
    let mut folder = folder.with("s.comp", shader).with("one/term.glsl", "#define TERM 0");
    let check = |folder: &Folder, options: &str, expected: &str| {
        let command = folder.command(&format!("run s.comp -I zero -I one {options}"));
        assert_eq!(run_cached(folder, command), format!("b = {expected}\n"), "{options}");
    };
    for (options, expected) in [
        ("-D D=1 --in n=0 --in b=zeros:2", "[8, 0]"),
        ("-D D=2 --in n=0 --in b=zeros:2", "[16, 0]"),
        ("-D D=1 --in n=1 --in b=zeros:2", "[0, 8]"),
        ("-D D=1 --in n=1 --in b=zeros:1 --robust", "[0]"),
        ("-D D=1 --in n=0 --in b=zeros:2 --const C=2", "[24, 0]"),
        ("-D D=1 --in n=0 --in b=zeros:2 --subgroup-size 4", "[4, 0]"),
        ("-D D=1 --in n=1 --in b=zeros:2 --entry other", "[-1, 0]"),
    ] {
        check(&folder, options, expected);
    }
    for (file, term, expected) in [("one/term.glsl", 4, "[40, 0]"), ("zero/term.glsl", 5, "[48, 0]")] {
        folder = folder.with(file, format!("#define TERM {term}"));
        check(&folder, "-D D=1 --in n=0 --in b=zeros:2", expected);
    }
}

#[test]
fn a_limit_on_the_size_of_files_only_keeps_entries_out() {
    let Some(folder) = jit_folder() else { return };
    assert_eq!(run_cached(&folder, folder.shell(&format!("ulimit -f 0; lanecraft {RUN_ADD}"))), RESULT);
    assert!(entries(&folder).is_empty());
}

#[test]
fn a_folder_that_cannot_be_written_only_keeps_entries_out() {
    let Some(folder) = jit_folder() else { return };
    let (cache, copy) = (folder.path("cache"), folder.path("lanecraft"));
    fs::create_dir(&cache).unwrap();
    fs::set_permissions(&cache, fs::Permissions::from_mode(0o555)).unwrap();
    let mut command = folder.command(RUN_ADD);
    if cache.metadata().unwrap().uid() == 0 {
        // Nothing is read-only to root, so another user runs a copy that they can reach.
        fs::set_permissions(folder.0.path(), fs::Permissions::from_mode(0o755)).unwrap();
        finish(Command::new("cp").arg(env!("CARGO_BIN_EXE_lanecraft")).arg(&copy)).expect(0, &[]);
        command = folder.program(copy.to_str().unwrap());
        command.args(RUN_ADD.split(' ')).uid(65534).gid(65534);
    }
    assert_eq!(finish(command.env("LANECRAFT_CACHE", &cache)).expect(0, &[]).stdout, RESULT);
    assert!(children(&cache).is_empty());
}

#[test]
fn sixteen_processes_fill_one_cache_at_once() {
    let Some(folder) = jit_folder() else { return };
    let start = |_| {
        let mut command = folder.command(RUN_ADD);
        command.env("LANECRAFT_CACHE", folder.path("cache")).stdout(Stdio::piped()).stderr(Stdio::null());
        command.spawn().unwrap()
    };
    for child in Vec::from_iter((0..16).map(start)) {
        assert_eq!(child.wait_with_output().unwrap().stdout, RESULT.as_bytes());
    }
    let left = entries(&folder);
    assert!((3..=4).contains(&left.len()), "{left:?}");
    assert_eq!(run_cached(&folder, folder.command(RUN_ADD)), RESULT);
}
