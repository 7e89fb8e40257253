//! Files as editors and other programs save them give the same results as clean ones.

use crate::*;

const SHADER: &str = "// größe
#version 450
#include \"the term.txt\"
#define TWICE(x) \\
    (2 * (x)) /* café */
layout(binding = 0) buffer Values { int values[]; };
void main() { values[0] = TWICE(values[0]) + term() + 100 * __LINE__; } // é
";
const INCLUDE: &str = "// größe\n#define TEN \\\n    10\nint term() { return TEN * __LINE__; } // é\n";
/// From 1: twice that, ten times the line of `term`, and a hundred times the line of `main`.
const RESULT: &str = "values = [742]\n";
const SCRIPT: &str = "#!amber
# größe
SHADER compute shader GLSL FILE \"my shader\"
BUFFER values DATA_TYPE int32 \\
    DATA 1 END
PIPELINE compute pipeline
  ATTACH shader # café
  BIND BUFFER values AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN pipeline 1 1 1
EXPECT values IDX 0 EQ 742
";

/// The text in each encoding, with each line ending, and without its last.
fn forms(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{text}");
    let utf16 = |order: fn(u16) -> [u8; 2]| marked.replace('\n', "\r\n").encode_utf16().flat_map(order).collect();
    let latin1 = text.chars().map(|character| character as u8).collect();
    let endings = [text.replace('\n', "\r\n"), text.replace('\n', "\r"), text.trim_end().into(), marked.clone()];
    endings
        .map(String::into_bytes)
        .into_iter()
        .chain([latin1, utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
        .collect()
}

fn folder(shader: impl AsRef<[u8]>, include: impl AsRef<[u8]>) -> Folder {
    Folder::new().with("my files/my shader", shader).with("my files/the term.txt", include)
}

fn run(folder: &Folder, file: &str, source: &str) -> String {
    finish(folder.command("run --in").args([&format!("Values={source}"), file])).expect(0, &[]).stdout
}

#[test]
fn shaders_includes_and_json() {
    for ((shader, include), json) in forms(SHADER).into_iter().zip(forms(INCLUDE)).zip(forms("{\n\"values\": [1]\n}\n"))
    {
        let folder = folder(shader, include).with("my data.JSON", json);
        assert_eq!(run(&folder, "my files/my shader", "my data.JSON"), RESULT);
    }
}

#[test]
fn an_error_names_the_same_line_in_every_form() {
    for shader in forms(&SHADER.replace("term()", "mistake")) {
        let run = finish(folder(shader, INCLUDE).command("run").arg("my files/my shader"));
        run.expect(2, &["my files/my shader:7:", "7 | void main() {"]);
    }
}

#[test]
fn scripts_under_any_name() {
    for script in forms(SCRIPT) {
        let folder = folder(SHADER, INCLUDE).with("my files/my test.txt", script);
        let run = |command| finish(folder.command(command).arg("my files/my test.txt")).expect(0, &[]).stdout;
        assert_eq!([run("test"), run("check")], ["1 passed, 0 failed, 0 skipped\n", "no findings\n"]);
    }
}

#[test]
fn assembly() {
    let folder = folder(SHADER, INCLUDE);
    let text = finish(folder.command("inspect --emit spirv").arg("my files/my shader")).expect(0, &[]).stdout;
    for assembly in forms(&text.replace("OpCapability Shader", "OpCapability Shader ; größe")) {
        assert_eq!(run(&Folder::new().with("my shader.SPVASM", assembly), "my shader.SPVASM", "[1]"), RESULT);
    }
}

#[test]
fn spirv_in_either_byte_order_and_under_any_name() {
    let swapped = add_as_spirv().chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    for module in [add_as_spirv(), swapped] {
        for name in ["add.spv", "add.spirv", "add.comp"] {
            for device in all_devices() {
                let arguments = format!("{} --device {device}", RUN_ADD.replace("add.comp", name));
                let run = Folder::new().with(name, &module).run(&arguments);
                assert_eq!(run.expect(0, &[]).stdout, "values = [11, 12, 13, 14]\n");
            }
        }
    }
}
