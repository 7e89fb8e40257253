//! What the compiler makes of ordinary shaders, and of extreme ones.

use lanecraft_cpu::{Engine, Options, Stage, Target, emit, explain};

use crate::{compile, has_jit, import, options, run_on_cpu};

fn benchmark(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../bench/shaders/{name}.comp", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn for_avx2() -> Options {
    Options { target: Some(Target::Avx2), ..Options::default() }
}

#[test]
fn the_lowered_programs_and_their_slow_lines_stay_as_they_are() {
    for name in ["histogram", "mandelbrot", "q8_matvec", "scan"] {
        let program = import(&compile(&benchmark(name)));
        let remarks = explain(&program, &for_avx2()).unwrap().remarks;
        let remarks: String = remarks
            .iter()
            .map(|remark| format!("line {}: {}\n", remark.line.as_ref().unwrap().line, remark.message))
            .collect();
        insta::assert_snapshot!(name, emit(&program, &for_avx2(), Stage::Ir).unwrap() + "\n" + &remarks);
    }
}

#[test]
fn rows_of_a_workgroup_and_interleaved_vectors_need_no_gather() {
    for name in ["matmul", "nbody", "quad_filter", "saxpy", "softmax"] {
        let explanation = explain(&import(&compile(&benchmark(name))), &for_avx2()).unwrap();
        assert!(explanation.gang_width >= 16, "{name}: {explanation:?}");
        let slow = |message: &str| message.contains("gather") || message.contains("scatter");
        assert!(!explanation.remarks.iter().any(|remark| slow(&remark.message)), "{name}: {explanation:?}");
    }
}

#[test]
fn a_shader_that_walks_through_bytes_gets_one_lane() {
    let Some(path) = lanecraft_testing::shared("seeds/change_stride.comp") else { return };
    let program = import(&compile(&std::fs::read_to_string(path).unwrap()));
    assert_eq!(explain(&program, &for_avx2()).unwrap().gang_width, 1);
}

fn on_each_engine(body: &str, input: &[u64], expected: &[u64]) {
    let head = "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\nlayout(local_size_x = 4) in;\n\
        layout(binding = 0) buffer B { uint64_t data[]; };\n#define mine data[gl_LocalInvocationIndex]\n";
    let program = import(&compile(&format!("{head}{body}")));
    for engine in [Engine::Reference, Engine::Interpreter].into_iter().chain(has_jit().then_some(Engine::Jit)) {
        assert_eq!(
            run_on_cpu(&program, &options(engine, 4, None), [1; 3], &[input.to_vec()]).unwrap()[0],
            expected,
            "{engine:?}"
        );
    }
}

#[test]
fn a_chain_of_a_thousand_else_ifs_runs_on_a_small_stack() {
    let chain: String = (0..1000).map(|case| format!("if (x == {case}u) x = {}u; else ", 3 * case)).collect();
    on_each_engine(
        &format!("void main() {{ uint x = uint(mine); {chain} x = 1u; mine = x; }}"),
        &[0, 7, 999, 1000],
        &[0, 21, 2997, 1],
    );
}

#[test]
fn large_arrays_are_copied_whole() {
    let table: Vec<_> = (0..3000).map(|entry| format!("{}u", entry * 7)).collect();
    let body = format!(
        "const uint table[3000] = uint[]({});
        uint[3000] bumped(uint copy[3000], uint at) {{ copy[at] += 1u; return copy; }}
        void main() {{ uint at = uint(mine), own[3000] = bumped(table, at); mine = own[at] * 100000u + table[at]; }}",
        table.join(", ")
    );
    on_each_engine(&body, &[0, 1, 1500, 2999], &[100_000, 800_007, 1_050_110_500, 2_099_420_993]);
}

#[test]
fn an_arm_that_a_constant_switches_off_is_not_imported() {
    let glsl = "#version 450\nlayout(binding = 0) buffer B { float x; };\nlayout(constant_id = 0) const int MODE = 0;
        void main() { if (MODE == 0) x = sin(x); else x = cos(x); }";
    for (mode, expected) in [(0, [true, false]), (1, [false, true])] {
        let shader = compile(glsl);
        let program = shader.module().import(None, &shader.constants([("MODE", mode)]).unwrap(), &Default::default());
        let text = program.unwrap().to_string().to_lowercase();
        assert_eq!(["sin", "cos"].map(|name| text.contains(name)), expected, "{text}");
    }
}

#[test]
fn calls_that_multiply_are_refused() {
    let functions: String =
        (1..40).map(|level| format!("void f{level}() {{ f{0}(); f{0}(); }}\n", level - 1)).collect();
    let glsl = format!(
        "#version 450\nlayout(binding = 0) buffer B {{ uint x; }};\nvoid f0() {{}}\n{functions}void main() {{ f39(); x = 1u; }}"
    );
    let error = compile(&glsl).module().import(None, &Default::default(), &Default::default()).unwrap_err();
    assert!(error.to_string().contains("after inlining is over the limit"), "{error}");
}
