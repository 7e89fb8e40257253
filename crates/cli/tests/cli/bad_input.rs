//! Bad usage and input give status 2 and the cause, and leave output files as they were.

use crate::*;

#[track_caller]
fn refuses(folder: Folder, arguments: &str, words: &[&str]) {
    let folder = folder.with("out.bin", "precious");
    assert_eq!(folder.run(&format!("{arguments} --out 0:0=out.bin")).expect(2, words).stdout, "");
    assert_eq!(folder.read("out.bin"), b"precious");
}

#[test]
fn a_compile_error_underlines_its_line() {
    let folder = Folder::new().with("add.comp", ADD.replace("+= amount", "+= amuont"));
    let underline = format!("\n  | {}^^^^^^\n", " ".repeat(39));
    refuses(folder, RUN_ADD, &["error: `amuont`: undeclared identifier", "add.comp:6", &underline]);
    refuses(
        Folder::new().with("a.spvasm", "OpCapability Shader\nOpOops"),
        "run a.spvasm",
        &["a.spvasm:2", "2 | OpOops"],
    );
}

#[test]
fn wrong_names_come_with_the_right_ones() {
    refuses(Folder::new(), "run add.comp --in value=[1]", &["`value`", "Values, 0:0 (members: values)", "amount"]);
    refuses(Folder::new(), "run add.comp --in amount=1", &["--in values=zeros:N"]);
    refuses(Folder::new(), &format!("{RUN_ADD} --out result=x.npy"), &["`result`", "values"]);
    refuses(Folder::new(), &format!("{RUN_ADD} --const N=1"), &["constant `N`", "it has none"]);
    refuses(Folder::new(), &format!("{RUN_ADD} --entry other"), &["other"]);
    refuses(Folder::new().with("a.spv", add_as_spirv()), "run a.spv --entry other", &["other", "main"]);
}

#[test]
fn unsuitable_files_are_named() {
    let floats = Folder::new().with("f.comp", ADD.replace("int ", "float "));
    floats.run("run f.comp --in values=zeros:4 --in amount=0.5 --out values=f.npy").expect(0, &[]);
    refuses(floats, "run add.comp --in values=f.npy --in amount=1", &["f.npy", "float32", "int32", "0.5"]);
    let with_amount = |file| format!("run add.comp --in values=zeros:4 --in amount={file}");
    refuses(Folder::new().with("a.bin", [0; 3]), &with_amount("a.bin"), &["a.bin", "3 bytes are too short", "needs 4"]);
    refuses(Folder::new().with("a.json", "[1,\n2"), &with_amount("a.json"), &["a.json", "invalid JSON", "line 2"]);
    refuses(Folder::new(), &with_amount("absent.npy"), &["cannot read absent.npy"]);
    refuses(Folder::new(), &with_amount("."), &["cannot read ."]);
    refuses(Folder::new(), "run absent.comp", &["cannot read absent.comp"]);
    refuses(Folder::new().with("a.bin", "#\0v\0"), "run a.bin", &["not GLSL", "UTF-16"]);
}

#[test]
fn truncated_spirv_is_refused_on_every_device() {
    let whole = add_as_spirv();
    for device in all_devices() {
        for length in [0, 3, 20, 101, whole.len() / 8 * 4, whole.len() - 8, whole.len() - 4] {
            let arguments = format!("{} --device {device}", RUN_ADD.replace("add.comp", "cut.spv"));
            refuses(Folder::new().with("cut.spv", &whole[..length]), &arguments, &["error: cut.spv: "]);
        }
    }
}

#[test]
fn an_operation_that_is_not_supported_is_named() {
    let shader =
        "#version 460\n#extension GL_EXT_ray_query : require\nvoid main() { rayQueryEXT q; rayQueryProceedEXT(q); }";
    refuses(Folder::new().with("ray.comp", shader), "run ray.comp", &["RayQuery", "not supported"]);
}

#[test]
fn bad_options_say_what_they_take() {
    for (option, words) in [
        ("--groups 1,2,3,4", &["one to three"][..]),
        ("--groups 4294967296", &["one to three"]),
        ("--groups 1 --invocations 4", &["cannot be used with"]),
        ("--device cuda", &["cpu, interpreter, gpu or vulkan:N"]),
        ("--device vulkan:99", &["Vulkan"]),
        ("--subgroup-size 3", &["3", "128"]),
        ("--timeout 0", &["positive number"]),
        ("--timeout nan", &["positive number"]),
        ("--target-env metal", &["vulkan1.0"]),
        ("--in values", &["`=`"]),
        ("--in values=[1]", &["fill the same thing"]),
        ("--in amount=[NaN]", &["invalid JSON", "\"nan\""]),
        ("-D 1X", &["cannot define"]),
    ] {
        refuses(Folder::new(), &format!("{RUN_ADD} {option}"), words);
    }
    for device in available(&["vulkan:0"]) {
        refuses(
            Folder::new(),
            &format!("{RUN_ADD} --device {device} --subgroup-size 2"),
            &["no subgroup size 2", "it offers"],
        );
    }
}

#[test]
fn json_format_gives_the_error_as_data_too() {
    let run = Folder::new()
        .with("s.comp", "#version 450\nvoid main() { nope; }")
        .run("run s.comp --format json")
        .expect(2, &["nope"]);
    let error = &run.json()["errors"][0];
    assert_eq!((error["severity"].as_str(), error["locations"][0]["line"].as_u64()), (Some("error"), Some(2)));
}

#[test]
fn an_archive_of_arrays_is_not_taken_for_raw_bytes() {
    let folder = Folder::new().with("v.npz", b"PK\x03\x04".repeat(4));
    for arguments in [
        "run add.comp --in amount=1 --in values=v.npz",
        "kernel restride v.npz out.bin --from 1 --to 2",
        &format!("{RUN_ADD} --out values=out.NPZ"),
    ] {
        folder.run(arguments).expect(2, &["archive of arrays", ".npy"]);
    }
}

#[test]
fn an_invalid_module_does_not_reach_a_vulkan_driver() {
    let assembly = "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"
        OpExecutionMode %main LocalSize 1 1 1\n%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%int = OpTypeInt 32 0
        %main = OpFunction %void None %fn\n%entry = OpLabel\n%sum = OpIAdd %int %fn %entry\nOpReturn\nOpFunctionEnd\n";
    for device in available(&["vulkan:0"]) {
        let folder = Folder::new().with("a.spvasm", assembly);
        folder.run(&format!("run a.spvasm --groups 1 --device {device}")).expect(2, &["cannot be a type"]);
    }
}
