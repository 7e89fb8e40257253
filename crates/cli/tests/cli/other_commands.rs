//! `bench`, `inspect` and `devices`.

use serde_json::json;

use crate::*;

#[test]
fn bench_puts_devices_side_by_side_and_saves_one_runs_result() {
    let (folder, devices) = (Folder::new(), all_devices());
    let options: String = devices.iter().map(|device| format!(" --device {device}")).collect();
    let arguments = format!("{} --runs 3 --out values=v.json{options}", RUN_ADD.replace("run ", "bench "));
    let table = folder.run(&arguments).expect(0, &[]).stdout;
    let first_column: Vec<_> = table.lines().skip(1).map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!((first_column, folder.read("v.json")), (devices.clone(), b"[11,12,13,14]\n".to_vec()));
    let report = folder.run(&format!("{arguments} --format json")).expect(0, &[]).json();
    for (index, device) in devices.into_iter().enumerate() {
        let row = &report["results"][index];
        assert_eq!([&row["device"], &row["runs"]], [&json!(device), &json!(3)]);
        assert!(["min_ms", "median_ms", "max_ms"].map(|name| row[name].as_f64().unwrap()).is_sorted());
    }
}

const LAYOUTS: &str = "#version 450
layout(local_size_x = 8, local_size_y_id = 4) in;
layout(constant_id = 1) const float GAIN = 0.1;
struct Light { vec3 at; mat2 turn; };
layout(set = 1, binding = 2) uniform Scene { uint count; Light lights[2]; } scene;
layout(binding = 0) buffer Out { float data[]; } outs[3];
layout(binding = 1) buffer Spare { dvec2 spare; };
shared float tile[16];
void main() {
    tile[gl_LocalInvocationIndex] = scene.lights[1].at.x * GAIN;
    barrier();
    outs[1].data[uint(outs[0].data[gl_GlobalInvocationID.x])] = tile[scene.count];
}";

#[test]
fn inspect_shows_bindings_layouts_and_constants() {
    let folder = Folder::new().with("s.comp", LAYOUTS);
    let text = folder.run("inspect s.comp --const 4=2").expect(0, &[]).stdout;
    let squeezed = text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    let expected = [
        "workgroup size 8x2\nshared memory 64 bytes",
        "0:0 buffer Out outs[3] (written, 0 fixed bytes)\n data float[] offset 0 stride 4",
        "0:1 buffer Spare (unused, 16 fixed bytes)\n spare dvec2",
        "lights struct Light[2] offset 16 stride 48\n at vec3 offset 0\n turn mat2x2 offset 16 stride 16, 4",
        "id 1 float GAIN = 0.1",
    ];
    assert_contains(&squeezed, &expected);
    let report = folder.run("inspect s.comp --format json").expect(0, &[]).json();
    assert_eq!(report["resources"][2]["blocks"][0]["members"][1]["offset"], 16);
}

#[test]
fn inspect_says_which_line_is_slow_and_emits_each_stage() {
    if available(&["cpu"]).is_empty() {
        return;
    }
    let folder = Folder::new().with("s.comp", LAYOUTS);
    assert_contains(&folder.run("inspect s.comp").expect(0, &[]).stdout, &["s.comp:12", "12 |     outs[1].data["]);
    for (stage, word) in [("spirv", "OpEntryPoint GLCompute"), ("ir", "store"), ("llvm", "define "), ("asm", "ret")] {
        assert_contains(&folder.run(&format!("inspect add.comp --emit {stage}")).expect(0, &[]).stdout, &[word]);
    }
}

#[test]
fn devices_lists_each_name() {
    let text = Folder::new().run("devices").expect(0, &[]).stdout;
    assert_contains(&text, &["\ncpu ", "\ninterpreter ", "1 2 4 8 16 [32] 64 128", "\ngpu "]);
    assert_contains(&text, &all_devices());
}

#[cfg(target_os = "linux")]
#[test]
fn bash_completes_commands_and_options() {
    let script = r#"source <(lanecraft completions bash)
        offer() { COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _lanecraft "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"; }
        offer lanecraft insp
        offer lanecraft run --subg"#;
    let folder = Folder::new().with("complete.bash", script);
    assert_eq!(finish(&mut folder.shell("bash complete.bash")).stdout, "inspect\n--subgroup-size\n");
}

#[test]
fn without_a_vulkan_driver_only_vulkan_is_missing() {
    let folder = Folder::new();
    let absent = folder.path("absent.json");
    let run = |arguments: &str| {
        finish(folder.command(arguments).env("VK_DRIVER_FILES", &absent).env("VK_ICD_FILENAMES", &absent))
    };
    let devices = run("devices --format json").expect(0, &[]).json()["devices"].take();
    assert_eq!(
        [&devices[2]["name"], &devices[2]["available"], &devices[3]],
        [&json!("gpu"), &json!(false), &Value::Null]
    );
    run(RUN_ADD).expect(0, &[]);
    run(&format!("{RUN_ADD} --device gpu")).expect(2, &["Vulkan"]);
}
