//! Every function of LLVM's C API that lanecraft calls.

use std::ffi::{c_char, c_int, c_uint, c_void};

use libloading::Library;

/// Any of the API's opaque references.
pub(super) type Ref = *mut c_void;
type Text = *const c_char;
/// A string that `LLVMDisposeMessage` must free.
pub(super) type Message = *mut c_char;

macro_rules! api {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub(super) struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Api {
            /// The functions are valid for as long as `library` is open.
            pub fn load(library: &Library) -> Result<Self, libloading::Error> {
                // SAFETY: each signature is the one in LLVM's `llvm-c` headers, which are stable.
                unsafe { Ok(Self { $($name: *library.get(concat!(stringify!($name), "\0").as_bytes())?,)* }) }
            }
        }
    };
}

api! {
    // Core.h, Error.h, IRReader.h, Analysis.h
    LLVMContextCreate() -> Ref;
    LLVMContextDispose(Ref);
    LLVMDisposeMessage(Message);
    LLVMGetErrorMessage(Ref) -> Message;
    LLVMDisposeErrorMessage(Message);
    LLVMCreateMemoryBufferWithMemoryRangeCopy(*const u8, usize, Text) -> Ref;
    LLVMGetBufferStart(Ref) -> *const u8;
    LLVMGetBufferSize(Ref) -> usize;
    LLVMDisposeMemoryBuffer(Ref);
    LLVMParseIRInContext(Ref, Ref, *mut Ref, *mut Message) -> c_int;
    LLVMVerifyModule(Ref, c_uint, *mut Message) -> c_int;
    LLVMSetTarget(Ref, Text);

    // Target.h, TargetMachine.h
    LLVMGetDefaultTargetTriple() -> Message;
    LLVMGetHostCPUName() -> Message;
    LLVMGetHostCPUFeatures() -> Message;
    LLVMGetTargetFromTriple(Text, *mut Ref, *mut Message) -> c_int;
    LLVMCreateTargetMachine(Ref, Text, Text, Text, c_uint, c_uint, c_uint) -> Ref;
    LLVMDisposeTargetMachine(Ref);
    LLVMCreateTargetDataLayout(Ref) -> Ref;
    LLVMSetModuleDataLayout(Ref, Ref);
    LLVMDisposeTargetData(Ref);
    LLVMTargetMachineEmitToMemoryBuffer(Ref, Ref, c_uint, *mut Message, *mut Ref) -> c_int;

    // Transforms/PassBuilder.h
    LLVMCreatePassBuilderOptions() -> Ref;
    LLVMDisposePassBuilderOptions(Ref);
    LLVMRunPasses(Ref, Text, Ref, Ref) -> Ref;

    // LLJIT.h
    LLVMOrcCreateLLJIT(*mut Ref, Ref) -> Ref;
    LLVMOrcDisposeLLJIT(Ref) -> Ref;
    LLVMOrcLLJITGetMainJITDylib(Ref) -> Ref;
    LLVMOrcLLJITAddObjectFile(Ref, Ref, Ref) -> Ref;
    LLVMOrcLLJITLookup(Ref, *mut u64, Text) -> Ref;
}

pub(super) const RETURN_STATUS: c_uint = 2;
pub(super) const OPTIMIZE_DEFAULT: c_uint = 2;
pub(super) const RELOCATE_PIC: c_uint = 2;
pub(super) const CODE_MODEL_SMALL: c_uint = 3;

/// `LLVMGetVersion` came with 16; 15 is the first to have opaque pointers by default, and a switch for them.
pub(super) fn version(library: &Library) -> Option<String> {
    let mut parts = [0; 3];
    // SAFETY: the first signature is the one in `llvm-c/Core.h`, and the second symbol is not called.
    unsafe {
        let Ok(get) = library.get::<unsafe extern "C" fn(*mut c_uint, *mut c_uint, *mut c_uint)>(b"LLVMGetVersion\0")
        else {
            return library
                .get::<Ref>(b"LLVMContextSetOpaquePointers\0")
                .is_ok()
                .then(|| super::OLDEST_VERSION.to_string());
        };
        let [major, minor, patch] = &mut parts;
        get(major, minor, patch);
    }
    Some(parts.map(|part| part.to_string()).join("."))
}

/// Registers the back ends that this build of LLVM has.
pub(super) fn initialize_targets(library: &Library) {
    for family in ["X86", "AArch64"] {
        for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter"] {
            // SAFETY: these take nothing and return nothing, and may be called more than once.
            unsafe {
                if let Ok(initialize) =
                    library.get::<unsafe extern "C" fn()>(format!("LLVMInitialize{family}{part}").as_bytes())
                {
                    initialize();
                }
            }
        }
    }
}
