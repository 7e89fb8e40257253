//! Code is generated for each family of processors, whichever one runs the tests.

use lanecraft_cpu::{Engine, Options, Stage, Target, emit};

use crate::generator::{Dialect, generate};
use crate::{compile, has_jit, import, in_parallel, options};

const SAXPY: &str = include_str!("../../../../bench/shaders/saxpy.comp");

fn assembly(glsl: &str, target: Target) -> String {
    let options = Options { target: Some(target), ..options(Engine::Jit, 32, None) };
    emit(&import(&compile(glsl)), &options, Stage::Assembly)
        .unwrap_or_else(|error| panic!("{target:?}: {error}\n{glsl}"))
}

#[test]
fn saxpy_uses_each_family_s_vectors_and_no_gather() {
    if !has_jit() {
        return;
    }
    for (target, instruction, register) in
        [(Target::Avx2, "vfmadd", "%ymm"), (Target::Avx512, "vfmadd", "%zmm"), (Target::Neon, "fmla", ".4s")]
    {
        let text = assembly(SAXPY, target);
        assert!(text.lines().any(|line| line.contains(instruction) && line.contains(register)), "{target:?}:\n{text}");
        assert!(!text.contains("gather"), "{target:?}:\n{text}");
    }
}

#[test]
fn generated_programs_compile_for_each_family_without_library_calls() {
    if !has_jit() {
        return;
    }
    in_parallel(30, |seed| {
        let target = [Target::Avx2, Target::Avx512, Target::Neon][seed % 3];
        let text = assembly(&generate(seed as u64, Dialect::Host).glsl, target);
        let is_direct_call =
            |line: &&str| line.trim_start().starts_with("bl\t") || (line.contains("call") && !line.contains('*'));
        assert_eq!(text.lines().find(is_direct_call), None, "seed {seed} for {target:?}");
    });
}
