//! The door to glslang's C interface.
#![allow(unsafe_code)]

mod callbacks;
mod limits;

use std::ffi::{CStr, CString, c_char};
use std::sync::{Mutex, Once, PoisonError};

use glslang_sys as sys;
use lanecraft_report::Source;
use serde::{Deserialize, Serialize};

use crate::include::{Includer, Trace};
use crate::isolated::{self, Budget, Extend};
use crate::{Error, Options, TargetEnv};

const STAGE: sys::glslang_stage_t = sys::glslang_stage_t::Compute;

/// No string here holds a NUL.
pub(crate) struct Input<'a> {
    pub code: String,
    /// What follows `#version` in the code.
    pub version: &'a str,
    pub file: &'a str,
    pub entry: &'a str,
    pub target_env: TargetEnv,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Output {
    /// Empty if the compile failed.
    pub words: Vec<u32>,
    pub log: String,
}

/// Deletes an object of glslang's when dropped.
struct Owned<T>(*mut T, unsafe extern "C" fn(*mut T));

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: each is made from a new object and the function that deletes that type.
        unsafe { self.1(self.0) }
    }
}

pub(crate) fn version() -> String {
    let mut version = sys::glslang_version_t { major: 0, minor: 0, patch: 0, flavor: std::ptr::null() };
    // SAFETY: it only fills the structure.
    unsafe { sys::glslang_get_version(&mut version) };
    format!("{}.{}.{}", version.major, version.minor, version.patch)
}

/// Afterwards `includer` has read every file that the shader includes, and the trace says what glslang was given.
pub(crate) fn run(input: &Input<'_>, includer: &mut Includer<'_>) -> Result<(Output, Trace), Error> {
    build_tables(input);
    let (output, trace): (Output, Trace) = isolated::run(Budget::new("glslang", input.code.len()), |extend| {
        let mut includer = includer.clone();
        (compile(input, &mut includer, extend), includer.trace)
    })?;
    // A file that has gone since then only cannot be quoted.
    trace.iter().for_each(|(request, _)| drop(includer.include(request.clone())));
    Ok((output, trace))
}

/// glslang's tables of built-ins for a version take many times as long as a compile, so each child inherits them.
fn build_tables(input: &Input<'_>) {
    static BUILT: Mutex<Vec<(String, TargetEnv)>> = Mutex::new(Vec::new());
    isolated::prepare(|| {
        let (mut built, key) =
            (BUILT.lock().unwrap_or_else(PoisonError::into_inner), (input.version, input.target_env));
        if !built.iter().any(|(version, env)| (&**version, *env) == key) {
            let empty =
                Input { code: format!("#version {}\nvoid main() {{}}\n", input.version), entry: "main", ..*input };
            compile(&empty, &mut Includer::new(&Source::new("", ""), &Options::default()), &mut |_| ());
            built.push((input.version.to_owned(), input.target_env));
        }
    });
}

fn compile(input: &Input<'_>, includer: &mut Includer<'_>, extend: Extend<'_>) -> Output {
    static INITIALIZE: Once = Once::new();
    // SAFETY: it has no preconditions; afterwards any thread may compile objects of its own.
    INITIALIZE.call_once(|| _ = unsafe { sys::glslang_initialize_process() });

    let [code, file, entry] = [&input.code, input.file, input.entry].map(|text| CString::new(text).unwrap_or_default());
    let limits = limits::for_compute();
    let mut context = callbacks::Context::new(includer, extend);
    let raw = sys::glslang_input_t {
        language: sys::glslang_source_t::GLSL,
        stage: STAGE,
        client: sys::glslang_client_t::Vulkan,
        client_version: client_version(input.target_env),
        target_language: sys::glslang_target_language_t::SPIRV,
        target_language_version: language_version(input.target_env),
        code: code.as_ptr(),
        // glslang also takes this for the value of the VULKAN macro.
        default_version: 100,
        default_profile: sys::glslang_profile_t::None,
        force_default_version_and_profile: 0,
        forward_compatible: 0,
        messages: sys::glslang_messages_t::SPV_RULES | sys::glslang_messages_t::VULKAN_RULES,
        resource: &limits,
        callbacks: callbacks::TABLE,
        callbacks_ctx: (&raw mut context).cast(),
    };
    // SAFETY: `raw` and all that it points to outlive the shader, and the shader outlives the program that refers to
    // it. The calls come in the order that glslang asks for, and each only after the one before has succeeded.
    unsafe {
        let shader = Owned(sys::glslang_shader_create(&raw), sys::glslang_shader_delete);
        // The parser expands macros too. Only includes need the separate pass, which doubles the time.
        sys::glslang_shader_set_preprocessed_code(shader.0, code.as_ptr());
        let preprocessed = !may_include(&input.code) || sys::glslang_shader_preprocess(shader.0, &raw) != 0;
        // Not earlier: preprocessing puts the name back to `main`.
        sys::glslang_shader_set_entry_point(shader.0, entry.as_ptr());
        sys::glslang_shader_set_source_entry_point(shader.0, c"main".as_ptr());
        let parsed = preprocessed && sys::glslang_shader_parse(shader.0, &raw) != 0;
        let mut output = Output { words: vec![], log: text(sys::glslang_shader_get_info_log(shader.0)) };
        if parsed {
            let program = Owned(sys::glslang_program_create(), sys::glslang_program_delete);
            sys::glslang_program_add_shader(program.0, shader.0);
            let linked = sys::glslang_program_link(program.0, raw.messages.0) != 0;
            output.log += &text(sys::glslang_program_get_info_log(program.0));
            if linked {
                generate(&program, &file, &mut output);
            }
        }
        output
    }
}

/// Whether the word `include` occurs other than within an extension's name.
fn may_include(code: &str) -> bool {
    code.match_indices("include").any(|(position, _)| !code[..position].ends_with('_'))
}

/// # Safety
/// `program` is linked.
unsafe fn generate(program: &Owned<sys::glslang_program_t>, file: &CStr, output: &mut Output) {
    // SAFETY: all zeros is `false` and null in the options, which glslang takes for its defaults. The words are
    // copied to room of the size that glslang gives.
    unsafe {
        let mut options =
            sys::glslang_spv_options_t { generate_debug_info: true, disable_optimizer: true, ..std::mem::zeroed() };
        sys::glslang_program_set_source_file(program.0, STAGE, file.as_ptr());
        sys::glslang_program_SPIRV_generate_with_options(program.0, STAGE, &mut options);
        let messages = text(sys::glslang_program_SPIRV_get_messages(program.0));
        // The back end has no status: it reports that a module is incomplete only in its log.
        if !messages.contains("error: ") && !messages.contains("Missing functionality: ") {
            output.words = vec![0; sys::glslang_program_SPIRV_get_size(program.0)];
            sys::glslang_program_SPIRV_get(program.0, output.words.as_mut_ptr());
        }
        output.log += &messages;
    }
}

/// # Safety
/// `pointer` is null or a C string.
unsafe fn text(pointer: *const c_char) -> String {
    if pointer.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned()
}

fn client_version(env: TargetEnv) -> sys::glslang_target_client_version_t {
    use sys::glslang_target_client_version_t::*;
    [Vulkan1_0, Vulkan1_1, Vulkan1_2, Vulkan1_3, Vulkan1_4][usize::from(env.vulkan_minor)]
}

fn language_version(env: TargetEnv) -> sys::glslang_target_language_version_t {
    use sys::glslang_target_language_version_t::*;
    [SPIRV1_0, SPIRV1_1, SPIRV1_2, SPIRV1_3, SPIRV1_4, SPIRV1_5, SPIRV1_6][usize::from(env.spirv_minor)]
}
