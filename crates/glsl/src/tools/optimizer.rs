//! The optimiser through its C interface, since the `spirv-tools` crate cannot take flags.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_void};

use serde::{Deserialize, Serialize};
use spirv_tools_sys::diagnostics::{MessageLevel, Position};
use spirv_tools_sys::{opt, shared};

unsafe extern "C" {
    /// In `libspirv.h`. Its optimizer is the same C++ object that `optimizer_create` makes.
    fn spvOptimizerRegisterPassFromFlag(optimizer: *mut opt::Optimizer, flag: *const c_char) -> bool;
}

#[derive(Serialize, Deserialize)]
pub(super) enum Failure {
    /// A flag that it does not take.
    Flag(String),
    /// What the passes said.
    Pass(Vec<String>),
}

struct Optimizer(*mut opt::Optimizer, *mut opt::OptimizerOptions);

impl Drop for Optimizer {
    fn drop(&mut self) {
        // SAFETY: both were made in `run`, and nothing else owns them.
        unsafe {
            opt::optimizer_destroy(self.0);
            opt::optimizer_options_destroy(self.1);
        }
    }
}

/// `words` must be a valid module.
pub(super) fn run(words: &[u32], env: shared::TargetEnv, flags: &[&str]) -> Result<Vec<u32>, Failure> {
    // SAFETY: neither has preconditions.
    let optimizer = unsafe { Optimizer(opt::optimizer_create(env), opt::optimizer_options_create()) };
    for &flag in flags {
        // SAFETY: the optimizer is alive, and the flag is a C string.
        let register = |flag: CString| unsafe { spvOptimizerRegisterPassFromFlag(optimizer.0, flag.as_ptr()) };
        if !CString::new(flag).is_ok_and(register) {
            return Err(Failure::Flag(flag.to_owned()));
        }
    }
    let (mut binary, mut messages) = (std::ptr::null_mut(), Vec::<String>::new());
    // SAFETY: `collect` gets the vector that it expects, and only during the run. On success `binary` is ours.
    unsafe {
        // The caller has validated the module, with more layouts allowed than this validator's default.
        opt::optimizer_options_run_validator(optimizer.1, false);
        let context = (&raw mut messages).cast();
        let status =
            opt::optimizer_run(optimizer.0, words.as_ptr(), words.len(), &mut binary, collect, context, optimizer.1);
        if status != shared::SpirvResult::Success || binary.is_null() {
            return Err(Failure::Pass(messages));
        }
        let optimized = std::slice::from_raw_parts((*binary).code, (*binary).size).to_vec();
        shared::binary_destroy(binary);
        Ok(optimized)
    }
}

extern "C" fn collect(
    _: MessageLevel,
    _: *const c_char,
    _: *const Position,
    text: *const c_char,
    messages: *mut c_void,
) {
    // SAFETY: the optimizer passes a C string, and the vector that `run` gave it.
    unsafe { (*messages.cast::<Vec<String>>()).push(CStr::from_ptr(text).to_string_lossy().into_owned()) }
}
