//! The one door to libLLVM, which is loaded at run time so that nobody has to build or link it.
#![allow(unsafe_code)]

mod api;
mod find;
mod identity;

use std::ffi::{CStr, CString};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::LazyLock;

use api::{Api, Message, Ref};
pub(super) use identity::Identity;
use libloading::Library;

use super::target::{Machine, X86_TUNING};
use crate::CompileError;

const OLDEST_VERSION: u32 = 15;

/// Our own passes have done the rest, and compile time is part of speed.
pub(super) const PASSES: &str = "function(sroa,early-cse,simplifycfg,loop-mssa(licm),adce)";

/// Why there is no JIT, and what to do about it.
#[derive(Clone, Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum JitUnavailable {
    #[error(
        "no libLLVM 15 or later was found: install one (`apt install libllvm15`, `brew install llvm`) or set LANECRAFT_LIBLLVM"
    )]
    NotFound,
    #[error("LANECRAFT_LIBLLVM names {}, which is not a usable libLLVM 15 or later: {reason}", .path.display())]
    Unusable { path: PathBuf, reason: String },
    #[error("the JIT needs aarch64, or x86-64 with AVX2, FMA and F16C")]
    Processor,
}

#[derive(Clone, Copy)]
pub(super) enum Output {
    Assembly = 0,
    Object = 1,
}

pub(super) struct Llvm {
    api: Api,
    pub path: PathBuf,
    pub version: String,
    pub host: Machine,
    _library: Library,
}

/// A reference that is disposed of when it goes out of scope.
struct Owned(Ref, unsafe extern "C" fn(Ref));

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: each is made from a fresh reference and the function that disposes of its type.
        unsafe { self.1(self.0) };
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

impl Llvm {
    pub fn get() -> Result<&'static Self, JitUnavailable> {
        static LLVM: LazyLock<Result<Llvm, JitUnavailable>> = LazyLock::new(|| match find::chosen() {
            Some(path) => Llvm::open(&path).map_err(|reason| JitUnavailable::Unusable { path, reason }),
            None => find::candidates().find_map(|path| Llvm::open(&path).ok()).ok_or(JitUnavailable::NotFound),
        });
        LLVM.as_ref().map_err(Clone::clone)
    }

    fn open(path: &Path) -> Result<Self, String> {
        // SAFETY: libLLVM's initialisers only set up its own state. Its symbols stay local, apart from any other LLVM's.
        let library = unsafe { Library::new(path) }.map_err(|error| error.to_string())?;
        let api = Api::load(&library).map_err(|error| error.to_string())?;
        let version = api::version(&library).ok_or("it is too old")?;
        api::initialize_targets(&library);
        // SAFETY: each call returns a message that is ours to dispose of.
        let [triple, cpu, mut features] =
            [api.LLVMGetDefaultTargetTriple, api.LLVMGetHostCPUName, api.LLVMGetHostCPUFeatures]
                .map(|get| unsafe { take(get(), api.LLVMDisposeMessage) });
        if cfg!(target_arch = "x86_64") {
            features = format!("{features},{X86_TUNING}");
        }
        Ok(Self { api, path: path.into(), version, host: Machine { triple, cpu, features }, _library: library })
    }

    /// Calls a function that reports failure by its status, and its reason through a message.
    fn checked(&self, call: impl FnOnce(*mut Message) -> i32) -> Result<(), CompileError> {
        let mut message = null_mut();
        let failed = call(&mut message) != 0;
        // SAFETY: the call left either null or a message that is ours to dispose of.
        let reason = unsafe { take(message, self.api.LLVMDisposeMessage) };
        if failed { Err(CompileError::Internal(reason)) } else { Ok(()) }
    }

    /// # Safety
    /// `error` is null or an `LLVMErrorRef` that has not been consumed.
    unsafe fn succeeded(&self, error: Ref) -> Result<(), CompileError> {
        if error.is_null() {
            return Ok(());
        }
        // SAFETY: the caller's promise; the call consumes the error and returns a message of ours.
        Err(CompileError::Internal(unsafe {
            take((self.api.LLVMGetErrorMessage)(error), self.api.LLVMDisposeErrorMessage)
        }))
    }

    fn buffer(&self, bytes: &[u8]) -> Ref {
        // SAFETY: it copies `bytes`, which are valid for their length.
        unsafe { (self.api.LLVMCreateMemoryBufferWithMemoryRangeCopy)(bytes.as_ptr(), bytes.len(), c"shader".as_ptr()) }
    }

    /// Optimises LLVM IR and generates code. Calls share nothing, so threads may compile at once.
    pub fn compile(&self, text: &str, machine: &Machine, output: Output) -> Result<Vec<u8>, CompileError> {
        let api = &self.api;
        let [triple, cpu, features, passes] = [&machine.triple, &machine.cpu, &machine.features, PASSES].map(c_string);
        let (mut target, mut module, mut code) = (null_mut(), null_mut(), null_mut());
        // SAFETY: every reference comes from a call that succeeded, and outlives its uses. Parsing consumes its
        // buffer, and the context owns the module.
        unsafe {
            self.checked(|message| (api.LLVMGetTargetFromTriple)(triple.as_ptr(), &mut target, message))?;
            let (level, relocation, model) = (api::OPTIMIZE_DEFAULT, api::RELOCATE_PIC, api::CODE_MODEL_SMALL);
            let machine = (api.LLVMCreateTargetMachine)(
                target,
                triple.as_ptr(),
                cpu.as_ptr(),
                features.as_ptr(),
                level,
                relocation,
                model,
            );
            let machine = Owned(machine, api.LLVMDisposeTargetMachine);
            let layout = Owned((api.LLVMCreateTargetDataLayout)(machine.0), api.LLVMDisposeTargetData);
            let options = Owned((api.LLVMCreatePassBuilderOptions)(), api.LLVMDisposePassBuilderOptions);
            let context = Owned((api.LLVMContextCreate)(), api.LLVMContextDispose);
            self.checked(|message| {
                (api.LLVMParseIRInContext)(context.0, self.buffer(text.as_bytes()), &mut module, message)
            })?;
            (api.LLVMSetTarget)(module, triple.as_ptr());
            (api.LLVMSetModuleDataLayout)(module, layout.0);
            self.checked(|message| (api.LLVMVerifyModule)(module, api::RETURN_STATUS, message))?;
            self.succeeded((api.LLVMRunPasses)(module, passes.as_ptr(), machine.0, options.0))?;
            self.checked(|message| {
                (api.LLVMTargetMachineEmitToMemoryBuffer)(machine.0, module, output as u32, message, &mut code)
            })?;
            let code = Owned(code, api.LLVMDisposeMemoryBuffer);
            Ok(std::slice::from_raw_parts((api.LLVMGetBufferStart)(code.0), (api.LLVMGetBufferSize)(code.0)).to_vec())
        }
    }

    /// Links an object from [`Llvm::compile`] into this process.
    pub fn load(&'static self, object: &[u8]) -> Result<Loaded, CompileError> {
        let (api, name, mut jit) = (&self.api, c_string(super::runtime::ENTRY), null_mut());
        // SAFETY: the JIT is used only after it was made, and adding the object consumes its buffer.
        unsafe {
            self.succeeded((api.LLVMOrcCreateLLJIT)(&mut jit, null_mut()))?;
            let mut loaded = Loaded { llvm: self, jit, entry: 0 };
            self.succeeded((api.LLVMOrcLLJITAddObjectFile)(
                jit,
                (api.LLVMOrcLLJITGetMainJITDylib)(jit),
                self.buffer(object),
            ))?;
            self.succeeded((api.LLVMOrcLLJITLookup)(jit, &mut loaded.entry, name.as_ptr()))?;
            Ok(loaded)
        }
    }
}

/// # Safety
/// `message` is null, or a string that `dispose` frees and nothing else will.
unsafe fn take(message: Message, dispose: unsafe extern "C" fn(Message)) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        dispose(message);
        text
    }
}

/// Machine code, which is unmapped when this is dropped.
pub(super) struct Loaded {
    llvm: &'static Llvm,
    jit: Ref,
    /// The address of its function.
    pub entry: u64,
}

// SAFETY: the JIT is touched again only to dispose of it, which any thread may do.
unsafe impl Send for Loaded {}
// SAFETY: a shared reference gives only the address.
unsafe impl Sync for Loaded {}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: the JIT is ours, and nothing runs its code once its owner is dropped. A failure only leaks.
        let _ = unsafe { self.llvm.succeeded((self.llvm.api.LLVMOrcDisposeLLJIT)(self.jit)) };
    }
}
