//! Assembly, validation and optimisation.

use lanecraft_glsl::{TargetEnv, assemble, disassemble, optimize, validate};

use crate::*;

fn module(env: &str) -> (Vec<u32>, TargetEnv) {
    let options = Options { target_env: Some(env.parse().unwrap()), ..Options::default() };
    let text = format!("{HEAD}uint twice(uint v) {{ return 2 * v; }}\nvoid main() {{ x = twice(21); }}");
    (build(&text, &options).unwrap().words, env.parse().unwrap())
}

#[test]
fn disassembly_assembles_to_a_valid_module_of_the_same_version() {
    for env in ["vulkan1.0", "spv1.4", "vulkan1.3"] {
        let (words, env) = module(env);
        let again = assemble(&Source::new("a.spvasm", disassemble(&words).unwrap()), None).unwrap();
        assert_eq!((again[1], again.len()), (words[1], words.len()));
        validate(&again, env).unwrap();
    }
}

#[test]
fn an_assembly_error_has_its_line() {
    let source = Source::new("t.amber", "OpCapability Shader\nOpNonsense\n").starting_at(7);
    let text = assemble(&source, None).unwrap_err().to_string();
    assert!(text.contains("t.amber:8") && text.contains("8 | OpNonsense"), "{text}");
}

#[test]
fn the_optimiser_takes_command_line_flags() {
    let (words, env) = module("vulkan1.1");
    let constants = |words: &[u32]| operands(words, 43).iter().map(|constant| constant[2]).collect::<Vec<_>>();
    assert!(!constants(&words).contains(&42));
    assert!(constants(&optimize(&words, env, &["--graphics-robust-access", "-O"]).unwrap()).contains(&42));
    for flag in ["--no-such-pass", "", "-", "O"] {
        assert!(matches!(optimize(&words, env, &[flag]), Err(Error::OptimizerFlag(named)) if named == flag));
    }
    assert!(matches!(optimize(&words[..words.len() - 1], env, &["-O"]), Err(Error::InvalidModule(_))));
}
