//! `lanecraft check`, `test --check`, `run --trace` and `run --compare`.

use crate::*;

fn project(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(relative)
}

fn cases(ending: &str) -> Vec<PathBuf> {
    let all = lanecraft::script::find(&[project("tests/faults")]).unwrap();
    let cases: Vec<_> = all.into_iter().filter(|path| path.to_string_lossy().ends_with(ending)).collect();
    assert!(cases.len() > 5, "{ending}");
    cases
}

fn findings(path: &Path, status: i32) -> Vec<Value> {
    let finished = finish(Folder::new().command("check --format json").arg(path));
    assert_eq!(finished.status, Some(status), "{}: {}", path.display(), finished.stderr);
    assert_eq!(finished.json()["errors"], Value::Null, "{}", path.display());
    finished.json()["findings"].as_array().unwrap().clone()
}

/// Whether the finding has a line whose comment gives its kind after `mark`.
fn is_marked(finding: &Value, script: &str, mark: &str) -> bool {
    let comment = format!("{mark}: {}", finding["kind"].as_str().unwrap());
    let lines =
        finding["locations"].as_array().unwrap().iter().map(|location| location["line"].as_u64().unwrap() as usize);
    lines.filter_map(|line| script.lines().nth(line - 1)).any(|text| text.contains(&comment))
}

#[test]
fn each_faulty_script_gives_its_kind_on_its_line_first() {
    for path in cases(".bad.amber") {
        let (found, script) = (findings(&path, 1), fs::read_to_string(&path).unwrap());
        assert!(is_marked(&found[0], &script, "fault"), "{}: {found:#?}", path.display());
    }
}

#[test]
fn each_correct_script_gives_nothing() {
    for path in cases(".good.amber") {
        assert_eq!(findings(&path, 0), [Value::Null; 0], "{}", path.display());
    }
}

#[test]
fn common_idioms_give_only_notes() {
    for path in cases(".note.amber") {
        let (found, script) = (findings(&path, 0), fs::read_to_string(&path).unwrap());
        let expected = |finding: &Value| finding["kind"] == "limit" || is_marked(finding, &script, "note");
        assert!(!found.is_empty() && found.iter().all(expected), "{}: {found:#?}", path.display());
    }
}

const RACY: &str = "#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Sums { uint total; };
void main() {
    total += gl_LocalInvocationIndex + 1u;
}
";

#[test]
fn a_finding_quotes_its_line_and_gives_a_command_that_shows_it_again() {
    let folder = Folder::new().with("racy.comp", RACY).with("old.bin", "old");
    let words = ["error[data-race]", "`total`", "racy.comp:5", "invocation (1, 0, 0)", "help:", "count:"];
    let finished = folder.run("check racy.comp --in total=0 --groups 500 --out total=old.bin").expect(1, &words);
    assert_eq!((finished.stdout.as_str(), &folder.read("old.bin")[..]), ("1 error, 0 notes\n", &b"old"[..]));
    let command = finished.stderr.lines().find_map(|line| line.split_once("reproduce: lanecraft ")).unwrap().1;
    folder.run(&command.replace('\'', "")).expect(1, &words);
}

#[test]
fn a_finding_can_be_accepted_by_an_option_or_a_comment() {
    let commented = RACY.replace("1u;", "1u; // lanecraft: allow(non-finite, data-race)");
    let folder = Folder::new().with("racy.comp", RACY).with("known.comp", commented);
    assert_eq!(folder.run("check known.comp --in total=0").expect(0, &[]).stdout, "no findings\n");
    folder.run("check racy.comp --in total=0 --allow data-race").expect(0, &[]);
    folder.run("check racy.comp --in total=0 --allow non-finite").expect(1, &["data-race"]);
    folder.run("check racy.comp --in total=0 --allow races").expect(2, &["the kinds are data-race"]);
}

#[test]
fn the_sweep_can_be_narrowed_and_widened() {
    let ballot = project("tests/faults/ballot_low_word_only.bad.amber");
    finish(Folder::new().command("check --subgroup-size 8,32").arg(&ballot)).expect(0, &[]);
    finish(Folder::new().command("check --subgroup-size 32,128").arg(&ballot)).expect(1, &["at subgroup size 128"]);
    let partials = project("tests/faults/partials_sized_for_32_lanes.bad.amber");
    finish(Folder::new().command("check --subgroup-size 32").arg(&partials)).expect(0, &[]);
    finish(Folder::new().command("check --subgroup-size 32 --partial-subgroups").arg(&partials))
        .expect(1, &["partly filled"]);
    finish(Folder::new().command("check --subgroup-size 24").arg(&partials)).expect(2, &["24"]);
}

#[test]
fn test_with_check_fails_a_script_whose_expectations_hold() {
    let scripts = ["bad", "good"].map(|verdict| project(&format!("tests/faults/ballot_low_word_only.{verdict}.amber")));
    assert_contains(
        &finish(Folder::new().command("test").args(&scripts)).expect(0, &[]).stdout,
        &["2 passed, 0 failed"],
    );
    let checked = finish(Folder::new().command("test --check").args(&scripts)).expect(1, &["subgroup-dependent"]);
    assert_contains(&checked.stdout, &["1 passed, 1 failed, 0 skipped"]);
}

#[test]
fn the_reference_shaders_race_only_where_they_share_their_four_buffers() {
    let Some(folder) = lanecraft_testing::shared("seeds") else { return };
    let check =
        |name: &str, options: &str| finish(Folder::new().command(&format!("check {options}")).arg(folder.join(name)));
    for name in ["arb_ballot.comp", "quad_extended_types.comp"] {
        check(name, "--in data=random").expect(1, &["error[data-race]"]);
    }
    let argmax = |lanes: u32| {
        format!(
            r#"-D FLOAT=float --in uInput=random:3000 --in uOutput=zeros:6 --in uConst={{"size":[2,500,3,{lanes}]}} --groups 6"#
        )
    };
    let stride = "--in stride_arguments=[3,5,999,2] --in in_s=random:1001 --in out_s=zeros:1665 --groups 2".into();
    let clean = [
        ("argmax.comp", argmax(256)),
        ("argmax.comp", argmax(8)),
        ("argmax.comp", argmax(1)),
        ("change_stride.comp", stride),
    ];
    for (name, options) in clean.into_iter().chain([("subgroup_operations.comp", String::new())]) {
        assert_eq!(check(name, &options).expect(0, &[]).stdout, "no findings\n");
    }
}

#[test]
fn a_trace_shows_one_invocation_s_lines_and_values() {
    let finished = Folder::new().run(&format!("{RUN_ADD} --trace 2")).expect(0, &[]);
    let line =
        "add.comp:6: values[gl_GlobalInvocationID.x] += amount;  => amount is 10, values[2] is 3, values[2] = 13\n";
    assert_eq!(finished.stdout, format!("{line}values = [11, 12, 13, 14]\n"));
    let astray = Folder::new().run(&format!("{RUN_ADD} --groups 2 --trace 5")).expect(1, &["out of bounds"]);
    assert_contains(&astray.stdout, &["values[5] is out of bounds"]);
    Folder::new().run(&format!("{RUN_ADD} --trace 4")).expect(2, &["no invocation (4, 0, 0)"]);
}

#[test]
fn a_comparison_names_the_first_element_that_differs_and_its_line() {
    Folder::new().run(&format!("{RUN_ADD} --compare interpreter")).expect(0, &["agree"]);
    // The JIT's `exp` and lavapipe's round differently.
    let exp = ADD.replace(
        "values[gl_GlobalInvocationID.x] += amount",
        "for (int i = 1; i < 4; i++) values[i] = floatBitsToInt(exp(0.7 * values[i] + amount))",
    );
    for device in available(&["vulkan:0"]) {
        let words = ["error[difference]", "`values[", " on vulkan:0", "add.comp:6", "this line wrote it"];
        Folder::new().with("add.comp", &exp).run(&format!("{RUN_ADD} --compare {device}")).expect(1, &words);
    }
}
