//! `lanecraft test`: what it makes of scripts, and what it prints.

use crate::{Finished, Folder, assert_contains, available, finish, host_devices};

/// Adds `STEP` to each word of binding 0.
const ADD: &str = "SHADER compute add GLSL
#version 450
layout(constant_id = 0) const uint STEP = 1;
layout(binding = 0) buffer Data { uint data[]; };
void main() { data[gl_WorkGroupID.x] += STEP; }
END
BUFFER data DATA_TYPE uint32 SIZE 8 SERIES_FROM 0 INC_BY 10
PIPELINE compute add
  ATTACH add
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
END
";

/// Stores the subgroup size.
const SIZE: &str = "SHADER compute size GLSL
#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(binding = 0) buffer Out { uint size; };
void main() { size = gl_SubgroupSize; }
END
BUFFER size DATA_TYPE uint32 DATA 0 END
PIPELINE compute size
  ATTACH size
  BIND BUFFER size AS storage DESCRIPTOR_SET 0 BINDING 0
END
";

impl Folder {
    /// The body starts on line 2.
    fn script(self, name: &str, body: &str) -> Self {
        self.with(&format!("{name}.amber"), format!("#!amber\n{body}\n"))
    }

    fn test(&self, arguments: &str) -> Finished {
        self.run(&format!("test {arguments}"))
    }
}

impl Finished {
    /// Checks the closing line, and the exit status that goes with it.
    #[track_caller]
    pub fn counts(self, [passed, failed, skipped]: [usize; 3]) -> Self {
        let finished = self.expect((failed > 0).into(), &[]);
        let closing = format!("{passed} passed, {failed} failed, {skipped} skipped");
        assert_eq!(finished.stdout.lines().last(), Some(&*closing), "{}{}", finished.stdout, finished.stderr);
        finished
    }

    #[track_caller]
    fn says(self, parts: &[&str]) -> Self {
        assert_contains(&format!("{}{}", self.stdout, self.stderr), parts);
        self
    }
}

#[track_caller]
fn passes(body: &str) {
    Folder::new().script("a", body).test(".").counts([1, 0, 0]);
}

#[track_caller]
fn fails(body: &str, parts: &[&str]) {
    Folder::new().script("a", body).test("a.amber").counts([0, 1, 0]).says(parts);
}

#[test]
fn the_example_in_the_docs_passes() {
    let docs = include_str!("../../../../docs/testing.md");
    passes(docs.split_once("#!amber").unwrap().1.split_once("```").unwrap().0);
}

#[test]
fn a_failed_expect_shows_its_line_and_the_first_differences() {
    let body = format!("{ADD}RUN add 2 1 1\nEXPECT data IDX 0 EQ 1 11 21 31\nEXPECT data IDX 28 LT 70");
    fails(
        &body,
        &["a.amber:14", "2 of 4 values", "data[2], byte 8: is 20, expected 21", "a.amber:15", "expected less than 70"],
    );
}

#[test]
fn each_form_of_expect_holds_and_fails_at_its_edge() {
    let buffers = "BUFFER f DATA_TYPE vec3<float> DATA 1 2 nan 100 inf -0.5 END
        BUFFER wide DATA_TYPE uint64 DATA 0xffffffffffffffff END
        BUFFER signed DATA_TYPE int8 DATA -1 END
        BUFFER half DATA_TYPE float16 DATA 0.7 END
        BUFFER a DATA_TYPE B8G8R8A8_UNORM WIDTH 2 HEIGHT 2 DATA 0 0 0 0  0 0 0 0  10 20 30 40  10 20 30 41 END
        BUFFER b DATA_TYPE B8G8R8A8_UNORM WIDTH 2 HEIGHT 2 DATA 0 0 0 0  0 0 0 0  74 20 30 40  10 20 30 41 END
        BUFFER packed DATA_TYPE R5G6B5_UNORM_PACK16 WIDTH 1 HEIGHT 1 FILL 0xf800
        BUFFER copy FORMAT B8G8R8A8_UNORM
        COPY a TO copy";
    let pairs = [
        ("f IDX 0 EQ 1 2 nan 100 inf", "f IDX 0 EQ 1 2 3"),
        ("f IDX 20 EQ inf", "f IDX 16 EQ inf"),
        ("f IDX 16 EQ 100.000001", "f IDX 16 EQ 100.00001"),
        ("f IDX 16 TOLERANCE 2 EQ 102", "f IDX 16 TOLERANCE 2 EQ 102.1"),
        ("f IDX 16 TOLERANCE 25% EQ 80", "f IDX 16 TOLERANCE 25% EQ 79"),
        ("f IDX 0 NE 2 1", "f IDX 0 NE 2 2"),
        ("f IDX 0 LE 1 2", "f IDX 0 LE 1 2 3"),
        ("f IDX 24 GE -0.5", "f IDX 24 GT -0.5"),
        ("f IDX 24 EQ -0.5", "f IDX 24 EQ -0.5 0"),
        ("f IDX 4 EQ 2", "f IDX 1 EQ 2"),
        ("wide IDX 0 EQ -1", "wide IDX 0 EQ 0xfffffffffffffffe"),
        ("signed IDX 0 LT 0", "wide IDX 0 LT 0"),
        ("half IDX 0 EQ 0.69970703125", "half IDX 0 EQ 0.7001953125"),
        ("a IDX 0 1 SIZE 2 1 EQ_RGB 30 20 10", "a IDX 0 1 SIZE 2 1 EQ_RGBA 30 20 10 40"),
        ("a IDX 0 1 SIZE 2 1 EQ_RGBA 30 20 10 40 TOLERANCE 3%", "a IDX 1 0 SIZE 2 1 EQ_RGB 0 0 0"),
        ("packed IDX 0 0 SIZE 1 1 EQ_RGB 255 0 0", "packed IDX 0 0 SIZE 1 1 EQ_RGB 0 0 255"),
        ("a EQ_BUFFER copy", "a EQ_BUFFER b"),
        ("f EQ_BUFFER f", "f EQ_BUFFER a"),
        ("a RMSE_BUFFER b TOLERANCE 16", "a RMSE_BUFFER b TOLERANCE 15.9"),
        ("a EQ_HISTOGRAM_EMD_BUFFER b TOLERANCE 0.0625", "a EQ_HISTOGRAM_EMD_BUFFER b TOLERANCE 0.062"),
    ];
    let folder = pairs.iter().enumerate().fold(Folder::new(), |folder, (index, (holds, fails))| {
        let folder = folder.script(&format!("holds/{index}"), &format!("{buffers}\nEXPECT {holds}"));
        folder.script(&format!("fails/{index}"), &format!("{buffers}\nEXPECT {fails}"))
    });
    folder.test("holds").counts([pairs.len(), 0, 0]);
    folder.test("fails").counts([0, pairs.len(), 0]);
}

#[test]
fn buffers_are_padded_by_their_packing() {
    let structures = "STRUCT light\nvec3<uint32> colour\nuint32 power\nuint32 kind\nEND
        STRUCT pair\nuint32 first\nvec2<uint32> second\nEND
        STRUCT spaced STRIDE 40\nuint32 first OFFSET 4\nmat2x2<uint32> second MATRIX_STRIDE 16\nEND
        BUFFER words FORMAT R32_UINT";
    let cases = [
        ("uint32 STD140 DATA 1 2 END", "1 2"),
        ("uint32[] STD140 DATA 1 2 END", "1 0 0 0 2"),
        ("vec3<uint32> SIZE 2 FILL 7", "7 7 7 0 7 7 7 0"),
        ("mat2x2<uint32> DATA 1 2 3 4 END", "1 2 3 4"),
        ("mat2x2<uint32> STD140 DATA 1 2 3 4 END", "1 2 0 0 3 4 0 0"),
        ("mat2x3<uint32> DATA 1 2 3 4 5 6 END", "1 2 3 0 4 5 6 0"),
        ("light DATA 1 2 3 4 5  6 7 8 9 10 END", "1 2 3 4 5 0 0 0 6"),
        ("pair DATA 1 2 3  4 5 6 END", "1 0 2 3 4"),
        ("spaced DATA 1 2 3 4 5  6 7 8 9 10 END", "0 1 2 3 0 0 4 5 0 0 0 6"),
        ("int16 SIZE 4 SERIES_FROM 1 INC_BY -1", "1 0xfffeffff"),
        ("float SIZE 2 SERIES_FROM 1 INC_BY 0.5", "0x3f800000 0x3fc00000"),
    ];
    let check = |(index, (buffer, words))| {
        format!("BUFFER b{index} DATA_TYPE {buffer}\nCOPY b{index} TO words\nEXPECT words IDX 0 EQ {words}\n")
    };
    passes(&format!("{structures}\n{}", cases.into_iter().enumerate().map(check).collect::<String>()));
}

#[test]
fn commands_see_each_others_results() {
    passes(&format!(
        "{ADD}BUFFER saved DATA_TYPE uint32 SIZE 8 FILL 0
        DERIVE_PIPELINE big FROM add
          ATTACH add SPECIALIZE 0 AS uint32 100
        END
        RUN add 1 1 1
        COPY data TO saved
        REPEAT 3
          RUN big 2 1 1
          EXPECT data IDX 0 GT 100
        END
        EXPECT data IDX 0 EQ 301 310 20
        COPY saved TO data
        RUN add 1 1 1
        EXPECT data IDX 0 EQ 2 10"
    ));
}

#[test]
fn a_shader_may_be_hexadecimal_binary_or_in_a_virtual_file() {
    let glsl = "#version 450\nlayout(binding = 0) buffer Data { uint data; };\nvoid main() { data += 7; }\n";
    let shader = lanecraft::Shader::from_glsl(&lanecraft::Source::new("s.comp", glsl), &Default::default()).unwrap();
    let bytes: Vec<u8> = shader.module().words().iter().flat_map(|word| word.to_le_bytes()).collect();
    let hex: String = bytes.iter().map(|byte| format!("{byte:#04x} ")).collect();
    let mut body = format!(
        "VIRTUAL_FILE lib/s.comp\n{glsl}END\nSHADER compute a GLSL VIRTUAL_FILE ./lib/s.comp
        SHADER compute b SPIRV-HEX\n{hex}\nEND\nSHADER compute c SPIRV-BIN FILE \"my s.spv\"
        BUFFER data DATA_TYPE uint32 DATA 0 END\n"
    );
    for name in ["a", "b", "c"] {
        body += &format!(
            "PIPELINE compute {name}\nATTACH {name}
            BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0\nEND\nRUN {name} 1 1 1\n"
        );
    }
    Folder::new()
        .with("in/my s.spv", bytes)
        .script("in/a", &(body + "EXPECT data IDX 0 EQ 21"))
        .test("in")
        .counts([1, 0, 0]);
}

#[test]
fn shader_optimization_runs_spirv_opt() {
    let with = |flag| {
        format!(
            "{ADD}DERIVE_PIPELINE p FROM add\nSHADER_OPTIMIZATION add\n{flag}\nEND\nEND
            RUN p 1 1 1\nEXPECT data IDX 0 EQ 5"
        )
    };
    passes(&with("--set-spec-const-default-value=0:5"));
    fails(&with("--no-such-pass"), &["no flag `--no-such-pass`", "a.amber:13"]);
}

#[test]
fn mistakes_are_shown_at_the_scripts_lines() {
    fails(&ADD.replace("+= STEP", "+= STRIDE"), &["a.amber:6", "STRIDE"]);
    fails(&ADD.replace("BINDING 0", "BINDING 1"), &["a.amber:9", "AS storage DESCRIPTOR_SET 0 BINDING 0`"]);
    fails(&ADD.replace("AS storage", "AS uniform"), &["a.amber:11", "AS storage here"]);
    fails(
        &(ADD.replace("BINDING 0", "BINDING 0 DESCRIPTOR_OFFSET 256") + "RUN add 1 1 1"),
        &["a.amber:11", "32 bytes"],
    );
    fails(&ADD.replace("ATTACH add", "ATTACH add SPECIALIZE 0 AS double 1"), &["of type uint"]);
    fails(&ADD.replace("ATTACH add", "ATTACH sub"), &["a.amber:10", "no shader named `sub`"]);
    fails(
        "SHADER compute s SPIRV-ASM\nOpCapability Shader\nOpNonsense\nEND\nPIPELINE compute p\nATTACH s\nEND",
        &["a.amber:4"],
    );
    fails("# Nothing yet.", &["tests nothing"]);
    for (buffer, message) in [
        ("vec2<float> DATA 1 2 3 END", "3 numbers do not make whole elements"),
        ("int32 DATA 1.5 END", "1.5 is not a whole number"),
        ("mat4x4<double> SIZE 4000000000 FILL 0", "more than a buffer's limit"),
        ("float SIZE 1 FILE TEXT absent.txt", "cannot read absent.txt"),
    ] {
        fails(&format!("BUFFER b DATA_TYPE {buffer}\nEXPECT b IDX 0 EQ 1"), &["a.amber:2", message]);
    }
}

#[test]
fn scripts_as_windows_saves_them_pass_and_keep_their_lines() {
    let text = format!("#!amber\n{ADD}RUN add 1 1 1\nEXPECT data \\\n IDX 0 EQ 1\nEXPECT data IDX 4 EQ 10\n")
        .replace('\n', "\r\n");
    let saved = |text: &str| [b"\xef\xbb\xbf", text.as_bytes(), b"# caf\xe9"].concat();
    let folder =
        Folder::new().with("good.amber", saved(&text)).with("bad.amber", saved(&text.replace("EQ 10", "EQ 9")));
    folder.test(".").counts([1, 1, 0]).says(&["bad.amber:16"]);
}

#[test]
fn what_the_device_lacks_is_skipped_with_its_reason() {
    let folder = Folder::new()
        .script("graphics", "SHADER vertex v PASSTHROUGH")
        .script("feature", &format!("DEVICE_FEATURE geometryShader\n{ADD}"))
        .script("image", "IMAGE i FORMAT BC7_UNORM_BLOCK WIDTH 4 HEIGHT 4")
        .script("met", &format!("DEVICE_FEATURE SubgroupSupportedOperations.shuffleRelative\n{ADD}"));
    folder.test(".").counts([1, 0, 3]).says(&["needs graphics", "lacks geometryShader", "needs compressed formats"]);
}

/// Samples binding 0.
const SAMPLE: &str = "SHADER compute sample GLSL
#version 450
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) buffer Out { vec4 colour; };
void main() { colour = textureLod(image, vec2(0.5), 0.0); }
END
IMAGE image FORMAT R32_SFLOAT DIM_2D WIDTH 4 HEIGHT 4 FILL 2
BUFFER colour DATA_TYPE vec4<float> SIZE 1 FILL 0
SAMPLER how
PIPELINE compute sample
  ATTACH sample
  BIND BUFFER image AS combined_image_sampler SAMPLER how DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER colour AS storage DESCRIPTOR_SET 0 BINDING 1
END
RUN sample 1 1 1
EXPECT colour IDX 0 EQ 2 0 0 1
";

#[test]
fn images_that_cannot_be_bound_say_why() {
    let changed = |from, to| Folder::new().script("image", &SAMPLE.replace(from, to)).test(".");
    changed("FILL 2", "MIP_LEVELS 3 FILL 2").counts([1, 0, 0]);
    for (from, to, reason) in [
        ("R32_SFLOAT", "D32_SFLOAT", "depth or stencil format D32_SFLOAT"),
        ("FILL 2", "SAMPLES 4 FILL 2", "multisampled images"),
        ("\nSAMPLER how", "\nSAMPLER how COMPARE on", "depth comparison"),
    ] {
        changed(from, to).counts([0, 0, 1]).says(&[reason]);
    }
    for (from, to, reason) in [
        ("combined_image_sampler SAMPLER how", "storage_image", "AS combined_image_sampler here, not AS storage_image"),
        ("BINDING 0", "BINDING 2", "add `BIND BUFFER name AS combined_image_sampler SAMPLER name DESCRIPTOR_SET 0"),
        ("BINDING 0", "BINDING 0 BASE_MIP_LEVEL 1", "no level or layer"),
        ("BINDING 0", "BINDING 0 DESCRIPTOR_OFFSET 16", "bound whole"),
        ("FILL 2", "MIP_LEVELS 4000000000 FILL 2", "at most 3 levels"),
        ("DIM_2D", "DIM_3D DEPTH 2", "an image without depth"),
        ("FORMAT R32_SFLOAT", "DATA_TYPE mat2x2<float>", "no format for a texel"),
    ] {
        changed(from, to).counts([0, 1, 0]).says(&[reason]);
    }
}

#[test]
fn a_script_that_hangs_fails_alone() {
    let endless =
        ADD.replace("data[gl_WorkGroupID.x] += STEP;", "while (data[0] == 0) data[1] += STEP;") + "RUN add 1 1 1";
    let folder = Folder::new()
        .script("a", &format!("SET ENGINE_DATA fence_timeout_ms 50\n{endless}"))
        .script("b", &format!("{ADD}RUN add 1 1 1"));
    for device in host_devices() {
        folder.test(&format!(". --device {device}")).counts([1, 1, 0]).says(&["timeout", "a.amber:7", "RUN add 1 1 1"]);
    }
    Folder::new().script("a", &endless).test(". --timeout 0.05").counts([0, 1, 0]).says(&["timeout"]);
}

#[test]
fn on_vulkan_a_timeout_and_an_invalid_module_fail_alone() {
    // lavapipe cuts every loop short, so it is the number of workgroups that makes this slow.
    let slow = ADD.replace("data[gl_WorkGroupID.x] += STEP;", "while (atomicAdd(data[0], 0) == 0) data[1] += STEP;");
    let invalid = "SHADER compute s SPIRV-ASM
        OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"
        OpExecutionMode %main LocalSize 1 1 1\n%void = OpTypeVoid\n%action = OpTypeFunction %void
        %main = OpFunction %void None %action\n%entry = OpLabel\nOpBranch %entry\nOpFunctionEnd\nEND
        PIPELINE compute p\nATTACH s\nEND";
    let folder = Folder::new()
        .script("a", &format!("SET ENGINE_DATA fence_timeout_ms 50\n{slow}RUN add 60000 60000 1"))
        .script("b", invalid)
        .script("c", &format!("{ADD}RUN add 1 1 1\nEXPECT data IDX 0 EQ 1"))
        .script("d", &format!("{ADD}RUN add 1 1 1\nEXPECT data IDX 0 EQ 2"));
    for device in available(&["vulkan:0"]) {
        let finished = finish(folder.command(&format!("test . --device {device}")).env("LANECRAFT_THREADS", "1"));
        finished.counts([1, 3, 0]).says(&["error[timeout]", "invalid SPIR-V", "d.amber:14", "is 1, expected 2"]);
    }
}

#[test]
fn each_subgroup_size_is_a_test_unless_the_script_requires_one() {
    let required = SIZE.replace("ATTACH size", "ATTACH size\nSUBGROUP size\nREQUIRED_SIZE MAX\nEND");
    let folder = Folder::new()
        .script("small", &format!("{SIZE}RUN size 1 1 1\nEXPECT size IDX 0 LE 32"))
        .script("required", &format!("{required}RUN size 1 1 1\nEXPECT size IDX 0 EQ 128"));
    folder.test(".").counts([2, 0, 0]);
    folder.test(". --subgroup-size 64").counts([1, 1, 0]);
    folder.test(". --subgroup-size all").counts([14, 2, 0]).says(&["small.amber (subgroup size 128)"]);
}

#[test]
fn shards_hold_each_script_once() {
    let folder = (0..7)
        .fold(Folder::new(), |folder, index| folder.script(&format!("d{}/s{index}", index % 2), "PIPELINE graphics p"));
    let shares = [(1, 3), (2, 2), (3, 2)]
        .map(|(k, count)| folder.test(&format!(". --shard {k}/3")).counts([0, 0, count]).stdout);
    assert!((0..7).all(|index| shares.concat().matches(&format!("s{index}.amber")).count() == 1));
    folder.test(". --shard 8/8").counts([0, 0, 0]);
}

#[test]
fn junit_holds_every_verdict_and_keeps_text_as_text() {
    let folder = Folder::new()
        .script("a&b", &format!("{ADD}RUN TIMED_EXECUTION add 1 1 1"))
        .script("failed", &format!("{ADD}EXPECT data IDX 0 EQ 1 # </failure>\u{1}\u{ffff}"))
        .script("skipped", "DEVICE_FEATURE \"<x>");
    folder.test(". --junit report.xml").counts([1, 1, 1]).says(&["line 13: RUN add took"]);
    let xml = String::from_utf8(folder.read("report.xml")).unwrap();
    assert_contains(
        &xml,
        &[
            r#"tests="3" failures="1" errors="0" skipped="1""#,
            "a&amp;b.amber",
            "&lt;/failure&gt;",
            "lacks &quot;&lt;x&gt;",
            "<system-out>line 13",
        ],
    );
    assert!(!xml.contains(['\u{1}', '\u{ffff}']));
}

#[test]
fn bad_usage_exits_with_2_before_anything_runs() {
    let folder = Folder::new().script("a", ADD).with("empty/notes.txt", "");
    for (arguments, message) in [
        ("absent", "cannot read absent"),
        ("empty", "no .amber file"),
        (". --shard 0/2", "K from 1 to N"),
        (". --subgroup-size 24", "offers 1, 2, 4"),
        (". --device tpu", "unknown device"),
        (". --junit absent/report.xml", "cannot write"),
    ] {
        assert_eq!(folder.test(arguments).expect(2, &[message]).stdout, "");
    }
}
