//! `lanecraft run` when all goes well.

use serde_json::json;

use crate::*;

const ADDED: &str = "values = [11, 12, 13, 14]\n";

#[test]
fn the_example_gives_running_totals_at_every_subgroup_size() {
    let folder = Folder::new().with("total.comp", include_str!("../../../../examples/running_total.comp"));
    for device in all_devices() {
        let sizes: &[&str] = if device == "vulkan:0" {
            &[""]
        } else {
            &["", "--subgroup-size 1", "--subgroup-size 4", "--subgroup-size 128"]
        };
        for size in sizes {
            let run = folder.run(&format!("run total.comp --in values=[3,1,4,1,5,9,2,6] --device {device} {size}"));
            assert_eq!(run.expect(0, &[device]).stdout, "values = [3, 4, 8, 9, 14, 23, 25, 31]\n");
        }
    }
}

#[test]
fn the_launch_size_is_printed_and_is_in_the_json() {
    let arguments =
        "run add.comp --in values=zeros:8 --in amount=-1 --invocations 5 --device interpreter --subgroup-size 2";
    let run =
        Folder::new().run(&format!("{arguments} --format json")).expect(0, &["2 workgroups of 4 = 8 invocations"]);
    let expected = json!({
        "device": "interpreter", "groups": [2, 1, 1], "workgroup_size": [4, 1, 1], "subgroup_size": 2,
        "messages": [], "buffers": { "values": [-1, -1, -1, -1, -1, -1, -1, -1] },
    });
    assert_eq!(run.json(), expected);
}

#[test]
fn spirv_in_either_byte_order_and_assembly_run_as_glsl_does() {
    let swapped: Vec<u8> = add_as_spirv().chunks(4).flat_map(|word| [word[3], word[2], word[1], word[0]]).collect();
    let assembly = Folder::new().run("inspect add.comp --emit spirv --target-env vulkan1.0").expect(0, &[]).stdout;
    let folder = Folder::new()
        .with("a.spv", add_as_spirv())
        .with("b.SPV", swapped)
        .with("c.spvasm", assembly.replace('\n', "\r\n"));
    let folder = folder.with("no_extension", format!("\u{feff}{}", ADD.replace('\n', "\r\n")));
    for device in all_devices() {
        for file in ["a.spv", "b.SPV", "c.spvasm", "no_extension"] {
            let run = folder.run(&format!("{} --device {device}", RUN_ADD.replace("add.comp", file)));
            assert_eq!(run.expect(0, &[]).stdout, ADDED, "{file} on {device}");
        }
    }
}

#[test]
fn a_stripped_module_goes_by_its_bindings() {
    let stripped =
        lanecraft::Shader::from_spirv("add", &add_as_spirv()).unwrap().optimized(&["--strip-debug"]).unwrap();
    let folder = Folder::new().with("a.spv", bytemuck::cast_slice(stripped.module().words()));
    folder.run("run a.spv").expect(2, &["--in 0:0=zeros:N --in push_constant=zeros"]);
    assert_eq!(
        folder.run("run a.spv --in 0:0=[1,2,3,4] --in push_constant=1").expect(0, &[]).stdout,
        "0:0 = [2, 3, 4, 5]\n"
    );
}

#[test]
fn compile_options_reach_the_shader_and_a_changed_include_is_seen() {
    let shader = "#include <base.h>\nlayout(constant_id = 3) const int K = 0;\nlayout(binding = 0) buffer B { int x; };
        void main() {}\nvoid second() { x = BASE + TENS * 10 + FLAG * 100 + K; }";
    let mut folder = Folder::new().with("s.comp", shader);
    for (base, expected) in [("1000", "x = 1127\n"), ("2000", "x = 2127\n")] {
        folder = folder.with("lib/base.h", format!("#define BASE {base}"));
        let run = folder.run("run s.comp -I lib -DTENS=2 -D FLAG --entry second --const K=7 --in x=0");
        assert_eq!(run.expect(0, &["note: s.comp has no #version"]).stdout, expected);
    }
}

#[test]
fn files_fill_resources_by_their_extension() {
    let folder = Folder::new()
        .with("v.bin", bytemuck::cast_slice(&[1_i32, 2, 3, 4]))
        .with("a.json", "\u{feff}{\"amount\": 10}\r\n");
    assert_eq!(folder.run("run add.comp --in 0:0=v.bin --in Arguments=a.json").expect(0, &[]).stdout, ADDED);
    folder.run("run add.comp --in 0:0=v.bin --in amount=5 --out values=v.npy").expect(0, &[]);
    assert_eq!(folder.run("run add.comp --in values=v.npy --in amount=5").expect(0, &[]).stdout, ADDED);
}

#[test]
fn printed_messages_carry_their_invocation_and_stay_text() {
    let shader = r#"#version 450
        #extension GL_EXT_debug_printf : require
        layout(local_size_y = 2) in;
        void main() { debugPrintfEXT("\x1b[2J\"%u\"\n", gl_LocalInvocationIndex + 10 * gl_WorkGroupID.x); }"#;
    let folder = Folder::new().with("s.comp", shader);
    for device in host_devices() {
        let arguments = format!("run s.comp --groups 2 --device {device}");
        let expected = [("0,0", 0), ("0,1", 1), ("1,0", 10), ("1,1", 11)];
        let expected =
            expected.map(|(invocation, value)| format!("[invocation {invocation},0] \u{fffd}[2J\"{value}\"\n"));
        assert_eq!(folder.run(&arguments).expect(0, &[]).stdout, expected.concat());
        let last = folder.run(&format!("{arguments} --format json")).json()["messages"][3].take();
        assert_eq!(
            [&last["text"], &last["invocation"], &last["location"]["line"]],
            [&json!("\x1b[2J\"11\"\n"), &json!([1, 1, 0]), &json!(4)]
        );
    }
}

#[test]
fn without_libllvm_the_interpreter_stands_in_with_a_note() {
    let folder = Folder::new();
    let run = finish(folder.command(RUN_ADD).env("LANECRAFT_LIBLLVM", folder.path("absent.so")))
        .expect(0, &["on interpreter"]);
    assert_eq!(run.stdout, ADDED);
    assert!(run.stderr.starts_with("note: ") && run.stderr.lines().count() == 2, "{}", run.stderr);
}

#[test]
fn the_cache_is_where_the_environment_says_and_may_be_damaged_or_off() {
    let folder = Folder::new();
    let run_with =
        |cache: &str| assert_eq!(finish(folder.command(RUN_ADD).env("LANECRAFT_CACHE", cache)).stdout, ADDED);
    run_with("off");
    assert!(!folder.path("off").exists());
    run_with("kept");
    let list = |path: PathBuf| fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
    let entries: Vec<_> = list(folder.path("kept")).flat_map(list).collect();
    assert!(!entries.is_empty());
    entries.iter().for_each(|entry| fs::write(entry, [0x90; 500]).unwrap());
    run_with("kept");
    run_with("add.comp");
}
