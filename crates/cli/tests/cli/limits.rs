//! Past each limit of `docs/limits.md` comes a refusal that names it, within a cap on memory and processor time.
#![cfg(target_os = "linux")]

use crate::*;

const HEAD: &str = "#version 450\nlayout(binding = 0) buffer B { int x; int y; };\n";
const ASSEMBLY_HEAD: &str = "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"
    OpExecutionMode %main LocalSize 1 1 1\n%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%t0 = OpTypeInt 32 0
    %one = OpConstant %t0 1\n";
const ASSEMBLY_MAIN: &str = "%main = OpFunction %void None %fn\n%entry = OpLabel\nOpReturn\nOpFunctionEnd\n";
const MIB: u64 = 1 << 20;

impl Folder {
    /// Runs the command with 3 GiB of address space and 30 s of processor time.
    fn run_capped(&self, arguments: &str) -> Finished {
        let (inner, mut shell) = (self.command(arguments), Command::new("sh"));
        shell.args(["-c", r#"ulimit -v 3145728 && ulimit -t 30 && exec "$0" "$@""#]);
        shell.arg(inner.get_program()).args(inner.get_args()).current_dir(self.path("."));
        finish(shell.env("LANECRAFT_CACHE", "off").env("LANECRAFT_THREADS", "1").env("NO_COLOR", "1"))
    }

    /// Adds a file that starts with `start` and takes no room on disk.
    fn with_sparse(self, name: &str, start: &[u8], size: u64) -> Self {
        let folder = self.with(name, start);
        fs::File::options().write(true).open(folder.path(name)).unwrap().set_len(size).unwrap();
        folder
    }
}

fn run_glsl(folder: Folder, declarations: &str, body: &str) -> Finished {
    let shader = format!("{HEAD}{declarations}\nvoid main() {{\n{body}\n}}\n");
    folder.with("a.comp", shader).run_capped("run a.comp --device interpreter --in B=[1,2]")
}

#[track_caller]
fn refuses(declarations: &str, body: &str, words: &[&str]) {
    run_glsl(Folder::new(), declarations, body).expect(2, words);
}

/// A line for each number from 1 to `count`, which also gets the number before.
fn chain(count: u32, line: impl Fn(u32, u32) -> String) -> String {
    (1..=count).map(|number| line(number, number - 1) + "\n").collect()
}

#[test]
fn files_that_are_too_large() {
    let comment = format!("//{}", " ".repeat(16 * MIB as usize));
    refuses(&comment, "", &["a.comp is over the limit of 16777216 bytes"]);
    let magic = 0x0723_0203_u32.to_le_bytes();
    for (name, start, size, words) in [
        ("a.spv", &magic[..], 65 * MIB, "limit of 67108864"),
        ("a.spvasm", b"", 65 * MIB, "limit of 67108864"),
        ("a.comp", b"", 1 << 40, "limit of"),
    ] {
        Folder::new().with_sparse(name, start, size).run_capped(&format!("run {name}")).expect(2, &[name, words]);
    }
}

#[test]
fn includes_that_never_end() {
    let include = |name: &str| format!("#include \"{name}\"\n");
    let folder = Folder::new().with("a.glsl", include("b.glsl")).with("b.glsl", include("a.glsl"));
    run_glsl(folder, &include("a.glsl"), "").expect(2, &["over 100 deep", "include guard"]);
    let doubling = |leaf: String| {
        let level =
            |folder: Folder, n| folder.with(&format!("{n}.glsl"), include(&format!("{}.glsl", n - 1)).repeat(2));
        run_glsl((1..=40).fold(Folder::new().with("0.glsl", leaf), level), &include("40.glsl"), "")
    };
    doubling(String::new()).expect(2, &["number over 10000"]);
    doubling(format!("//{}\n", " ".repeat(1 << 20))).expect(2, &["with repeats", "limit of 67108864"]);
    refuses(&include("/dev/zero"), "", &["not a regular file"]);
    run_glsl(Folder::new().with_sparse("a.glsl", b"", 1 << 40), &include("a.glsl"), "")
        .expect(2, &["limit of 16777216"]);
}

#[test]
fn a_macro_that_doubles_uses_up_the_compilers_time() {
    let macros = chain(60, |n, before| format!("#define M{n} M{before} M{before}"));
    refuses(&format!("#define M0\n{macros}"), "M60", &["glslang ran out of time", "5 s"]);
}

#[test]
fn constants_that_double_use_up_the_compilers_memory() {
    let level = |n, before| {
        format!("struct S{n} {{ S{before} a[64]; }}; const S{n} c{n} = S{n}(S{before}[]({}));", {
            vec![format!("c{before}"); 64].join(",")
        })
    };
    let constants = format!("struct S0 {{ dmat4 a; }}; const S0 c0 = S0(dmat4(1));\n{}", chain(4, level));
    refuses(&constants, "", &["glslang ran out of"]);
}

#[test]
fn deep_nesting() {
    let nested = |open: &str, close: &str, depth| format!("{} x++; {}", open.repeat(depth), close.repeat(depth));
    let run = run_glsl(Folder::new(), "", &nested("if (y > 0) {\n", "}", 1000)).expect(0, &[]);
    assert_contains(&run.stdout, &["x: 2"]);
    refuses("", &nested("{", "}", 100_000), &["nests too deeply"]);
    refuses("", &format!("x = {}y{};", "(".repeat(100_000), ")".repeat(100_000)), &["nests too deeply"]);
    let calls = chain(3000, |n, before| format!("void f{n}() {{ f{before}(); }}"));
    refuses(&format!("void f0() {{ x++; }}\n{calls}"), "f3000();", &["nested control flow and calls", "2048"]);
}

#[test]
fn a_long_expression_runs_and_a_far_longer_one_is_refused() {
    let run = run_glsl(Folder::new(), "", &format!("x = x{};", "+y".repeat(20_000))).expect(0, &[]);
    assert_contains(&run.stdout, &["x: 40001"]);
    refuses("", &format!("int a = x; x = a{};", "+a".repeat(1_000_000)), &["glslang"]);
}

#[test]
fn calls_that_double() {
    let calls = chain(60, |n, before| format!("void f{n}() {{ f{before}(); f{before}(); }}"));
    refuses(&format!("void f0() {{}}\n{calls}"), "f60();", &["operations after inlining", "4194304"]);
}

#[test]
fn many_blocks_of_a_structure_that_doubles() {
    let structures = chain(13, |n, before| format!("struct S{n} {{ S{before} a, b; }};"));
    let blocks = chain(500, |n, _| format!("layout(binding = {n}) buffer B{n} {{ S13 s{n}; }};"));
    refuses(&format!("struct S0 {{ int a; }};\n{structures}{blocks}"), "x++;", &["all variables", "1048576"]);
}

/// As values, each variable would be handed over at each exit.
#[test]
fn many_variables_among_many_exits_stay_in_memory() {
    let (count, lines) = (3000, ["int v# = #;", "v# += x; if (y == #) break;", "x += v#;"]);
    let [declared, changed, summed] = lines.map(|it| chain(count, |n, _| it.replace('#', &n.to_string())));
    let run = run_glsl(Folder::new(), "", &format!("{declared} while (x > 0) {{ {changed} }} {summed}")).expect(0, &[]);
    assert_contains(&run.stdout, &[&format!("x: {}", 3 + count * (count + 1) / 2)]);
}

#[test]
fn too_much_memory() {
    refuses("shared int a[1 << 28];", "x = a[y];", &["a variable's size", "67108864"]);
    refuses("", "int a[1 << 28]; x = a[y];", &["a variable's size", "67108864"]);
    let all_alive = "int a[1 << 22]; a[x] = 1; barrier(); x = a[y];";
    refuses("layout(local_size_x = 1024) in;", all_alive, &["shared and private memory", "536870912"]);
    refuses("layout(local_size_x = 1024, local_size_y = 1024) in;", "x++;", &["invocations in a workgroup", "4096"]);
}

#[test]
fn buffers_that_are_too_large() {
    let folder = Folder::new().with_sparse("a.bin", b"", 1 << 40).with_sparse("a.json", b"[", 1 << 40);
    let folder = folder.with("deep.json", "[".repeat(100_000));
    for (source, words) in [
        ("zeros:536870912", "2147483647"),
        ("random:18446744073709551615", "2147483647"),
        ("a.bin", "2147483647"),
        ("a.json", "268435456"),
        ("deep.json", "recursion limit"),
    ] {
        let arguments = format!("run add.comp --device interpreter --in amount=1 --in values={source}");
        folder.run_capped(&arguments).expect(2, &[words]);
    }
}

#[test]
fn types_that_nest_or_double() {
    let refuses = |types: String, words: &[&str]| {
        let variable = "%pointer = OpTypePointer Private %t100\n%v = OpVariable %pointer Private\n";
        let main = ASSEMBLY_MAIN.replace("OpReturn", "%all = OpLoad %t100 %v\nOpReturn");
        let assembly = format!("{ASSEMBLY_HEAD}{types}{variable}{main}");
        Folder::new().with("a.spvasm", assembly).run_capped("run a.spvasm --device interpreter").expect(2, words);
    };
    refuses(chain(100, |n, before| format!("%t{n} = OpTypeArray %t{before} %one")), &["depth of a type", "64"]);
    refuses(chain(100, |n, before| format!("%t{n} = OpTypeStruct %t{before} %t{before}")), &["over the limit"]);
}

/// The disassembler names a type after its parts, so each of these names is longer than the last.
#[test]
fn a_module_that_swamps_the_disassembler() {
    let types = chain(60_000, |n, before| format!("%t{n} = OpTypeArray %t{before} %one"));
    let folder = Folder::new().with("a.spvasm", format!("{ASSEMBLY_HEAD}{types}{ASSEMBLY_MAIN}"));
    folder.run_capped("inspect a.spvasm --emit spirv").expect(2, &["spirv-dis ran out of"]);
}

#[test]
fn malformed_assembly_and_modules_given_to_the_tools() {
    for text in ["%a = OpTypeInt 999999999999 0", "OpName %a \"never closed", "!0xffff0000 !1", "%a = OpConstant %a 1"]
    {
        let folder = Folder::new().with("a.spvasm", format!("{ASSEMBLY_HEAD}{text}\n{ASSEMBLY_MAIN}"));
        folder.run_capped("inspect a.spvasm --emit spirv").expect(2, &["a.spvasm"]);
    }
    let undefined = ASSEMBLY_MAIN.replace("OpReturn", "OpBranch %nowhere");
    let script = format!(
        "#!amber\nSHADER compute s SPIRV-ASM\n{ASSEMBLY_HEAD}{undefined}END
        PIPELINE compute p\nATTACH s\nSHADER_OPTIMIZATION s\n-O\nEND\nEND\nRUN p 1 1 1\n"
    );
    let run = Folder::new().with("a.amber", script).run_capped("test a.amber --device interpreter").expect(1, &[]);
    assert_contains(&(run.stdout + &run.stderr), &["invalid SPIR-V", "0 passed, 1 failed"]);
}
