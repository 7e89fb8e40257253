//! Turns a script's `SHADER` into SPIR-V.

use lanecraft_amber::{Code, Language, Script, Text};
use lanecraft_glsl::TargetEnv;
use lanecraft_report::Source;

use super::file::{ScriptFile, Stop, parse};
use crate::{CompileOptions, Result, Shader};

/// What is tried, in order, for a shader without `TARGET_ENV`. The conformance suite sets that from outside its
/// scripts. The oldest comes first since later versions drop `BufferBlock` and have other rules for interfaces.
const TARGET_ENVS: [&str; 4] = ["spv1.3", "spv1.4", "spv1.5", "spv1.6"];

/// Compiles a shader. Its lines are those of the script, or of the file that it names.
pub(super) fn compile(file: &ScriptFile, script: &Script, shader: &lanecraft_amber::Shader) -> Result<Shader, Stop> {
    let in_script = |Text { line, text }: &Text| Source::new(&file.source.file, text).starting_at(*line);
    let stop = |error| file.stop(shader.line, &error);
    let (source, bytes) = match &shader.code {
        Code::Inline(text) => (in_script(text), vec![]),
        Code::VirtualFile(path) => (in_script(&script.virtual_files[path]), vec![]),
        Code::File(path) => {
            let (name, bytes) = file.neighbour(shader.line, path)?;
            (Source::decode(name, &bytes), bytes)
        }
    };
    let envs = shader.target_env.as_deref().map_or(TARGET_ENVS.to_vec(), |env| vec![env]);
    let envs =
        envs.into_iter().map(str::parse).collect::<Result<Vec<TargetEnv>, _>>().map_err(|error| stop(error.into()))?;
    let virtual_files = script.virtual_files.iter().map(|(path, text)| (path.clone(), in_script(text))).collect();
    let mut options = CompileOptions { virtual_files, ..CompileOptions::default() };
    let mut for_env = |env, from: fn(&Source, &CompileOptions) -> Result<Shader>| {
        options.target_env = Some(env);
        from(&source, &options)
    };
    let compiled = match shader.language {
        Language::Glsl => first_success(&envs, |env| for_env(env, Shader::from_glsl)),
        Language::Assembly if envs.len() == 1 => for_env(envs[0], Shader::from_assembly),
        // The CPU runs modules that the validator rejects, so it is only asked which version suits.
        Language::Assembly => first_success(&envs, |env| for_env(env, Shader::from_assembly).and_then(validated))
            .or_else(|_| for_env(envs[0], Shader::from_assembly)),
        Language::Hex => Shader::from_spirv(&source.file, &parse(&source, lanecraft_amber::parse_hex)?),
        Language::Binary => Shader::from_spirv(&source.file, &bytes),
    };
    compiled.map_err(stop)
}

/// The result for the first environment that works, or else the error for the first of all.
fn first_success(envs: &[TargetEnv], mut attempt: impl FnMut(TargetEnv) -> Result<Shader>) -> Result<Shader> {
    attempt(envs[0]).or_else(|error| envs[1..].iter().find_map(|&env| attempt(env).ok()).ok_or(error))
}

fn validated(shader: Shader) -> Result<Shader> {
    shader.validate().map(|()| shader)
}
