//! Names from shaders, scripts and folders stay text wherever they are shown.
#![cfg(unix)]

use quick_xml::events::Event;

use crate::*;

/// It would end a string, an element or a line in each format, clear a terminal, and turn its text around.
const NAME: &str = "a\"'\\<&]]>\u{1b}[2J\u{9b}2J\u{202e}\nforged";

/// A module that writes past its buffer, whose every name is `name`.
fn assembly(name: &str) -> String {
    let name = format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""));
    format!(
        "OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main {name} %buffer
        OpExecutionMode %main LocalSize 1 1 1
        %file = OpString {name}
        OpName %Block {name}  OpMemberName %Block 0 {name}  OpName %buffer {name}  OpName %index {name}
        OpDecorate %Block Block  OpMemberDecorate %Block 0 Offset 0  OpDecorate %array ArrayStride 4
        OpDecorate %buffer DescriptorSet 0  OpDecorate %buffer Binding 0  OpDecorate %index SpecId 0
        %void = OpTypeVoid  %function = OpTypeFunction %void  %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0  %index = OpSpecConstant %uint 1
        %array = OpTypeRuntimeArray %uint  %Block = OpTypeStruct %array
        %to_block = OpTypePointer StorageBuffer %Block  %to_uint = OpTypePointer StorageBuffer %uint
        %buffer = OpVariable %to_block StorageBuffer
        %main = OpFunction %void None %function  %start = OpLabel
        OpLine %file 1 1
        %place = OpAccessChain %to_uint %buffer %zero %index  OpStore %place %index
        OpReturn  OpFunctionEnd"
    )
}

#[track_caller]
fn assert_harmless(run: &Finished) {
    let shown = format!("{}{}", run.stdout, run.stderr);
    assert!(shown.contains("forged"), "the name is not shown:\n{shown}");
    assert!(!shown.contains(['\u{1b}', '\u{9b}', '\u{202e}']) && !shown.contains("\nforged"), "{shown}");
}

#[test]
fn in_the_terminal_and_in_json() {
    let folder = Folder::new().with("s.spvasm", assembly(NAME));
    for (arguments, status) in [
        ("inspect s.spvasm", 0),
        ("inspect s.spvasm --emit spirv", 0),
        ("run s.spvasm", 2),
        ("run s.spvasm --entry main", 2),
        ("run s.spvasm --in 0:0=[0]", 1),
        ("run s.spvasm --in 0:0=[0,0] --trace 0", 0),
        ("check s.spvasm --in 0:0=[0]", 1),
    ] {
        // Assembly is for an assembler, to which a newline within a string is part of the name.
        if !arguments.ends_with("spirv") {
            assert_harmless(&folder.run(arguments).expect(status, &[]));
        }
        let run = folder.run(&format!("{arguments} --format json")).expect(status, &[]);
        assert_harmless(&run);
        assert!(run.json().is_object());
    }
    assert_eq!(folder.run("inspect s.spvasm --format json").json()["entry"], NAME);
    assert_eq!(folder.run("run s.spvasm --in 0:0=[0,0] --format json").json()["buffers"][NAME][1], 1);
}

#[test]
fn in_compiled_code_and_the_profilers_map() {
    let Some(_) = available(&["cpu"]).first() else { return };
    let file = format!("{NAME}.spvasm");
    let folder = Folder::new().with(&file, assembly(NAME));
    let llvm = finish(folder.command("inspect --emit llvm").arg(&file)).expect(0, &[]).stdout;
    assert!(llvm.contains("define") && !llvm.contains("forged"), "{llvm}");

    let mut command = folder.command("run --in 0:0=[0,0] --out 0:0=out.json");
    let mut child =
        command.arg(&file).env("LANECRAFT_PERF_MAP", "1").stderr(std::process::Stdio::null()).spawn().unwrap();
    assert!(child.wait().unwrap().success());
    let path = format!("/tmp/perf-{}.map", child.id());
    let map = fs::read_to_string(&path).unwrap();
    fs::remove_file(path).unwrap();
    assert!(map.lines().count() == 1 && map.contains("\\nforged") && !map.contains('\u{1b}'), "{map}");
}

#[test]
fn in_a_suites_output_and_its_junit_report() {
    let buffer = NAME.lines().next().unwrap();
    let script = format!("#!amber\nBUFFER {buffer} DATA_TYPE int32 DATA 1 END\nEXPECT {buffer} IDX 0 EQ 2\n");
    let folder = Folder::new().with(&format!("suite/{NAME}.amber"), script);
    assert_harmless(&folder.run("test suite --junit out.xml").expect(1, &[]));

    let text = String::from_utf8(folder.read("out.xml")).unwrap();
    assert!(!text.contains(['\u{1b}', '\u{9b}', '\u{202e}']) && !text.contains("]]>"), "{text}");
    let (mut reader, mut elements) = (quick_xml::Reader::from_str(&text), vec![]);
    loop {
        match reader.read_event().unwrap() {
            Event::Start(element) => elements.push(element.into_owned()),
            Event::Eof => break,
            _ => {}
        }
    }
    assert_eq!(elements.len(), 4, "{text}");
    let name = elements[2].try_get_attribute("name").unwrap().unwrap();
    let name = name.normalized_value(quick_xml::XmlVersion::Explicit1_0).unwrap();
    assert_eq!(name, format!("suite/{}.amber", lanecraft::one_line(NAME)));
}

#[cfg(target_os = "linux")]
#[test]
fn in_a_captured_script() {
    let Some(_) = available(&["vulkan:0"]).first() else { return };
    let capture = |name| {
        let folder = Folder::new().with("s.spvasm", assembly(name));
        let command = "lanecraft exec --capture saved -- lanecraft run s.spvasm --in 0:0=[0,0] --device vulkan:0";
        (finish(&mut folder.shell(command)), folder)
    };
    let (run, folder) = capture(NAME.lines().next().unwrap());
    run.expect(0, &["saved 1 dispatch"]);
    assert_eq!(folder.run("test saved").expect(0, &[]).stdout, "1 passed, 0 failed, 0 skipped\n");
    // A script has no way to quote this one.
    assert_harmless(&capture(NAME).0.expect(0, &["was not saved", "saved 0 dispatches"]));
}
