//! The processor's floating-point mode, which the program that we are part of may have changed.
#![allow(unsafe_code)]

use std::arch::asm;

/// Runs `work` with rounding to nearest, denormals kept and no traps. Inference engines often flush denormals on their
/// threads, and a new thread inherits that.
pub fn with_default_floats<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(u64);

    impl Drop for Restore {
        fn drop(&mut self) {
            set_mode(self.0);
        }
    }

    let mode = mode();
    let _restore = (mode & CONTROLS != DEFAULT).then(|| {
        set_mode(DEFAULT);
        Restore(mode)
    });
    work()
}

/// MXCSR's low six bits only record what has happened.
const CONTROLS: u64 = if cfg!(target_arch = "x86_64") { !0x3f } else { !0 };
const DEFAULT: u64 = if cfg!(target_arch = "x86_64") { 0x1f80 } else { 0 };

fn mode() -> u64 {
    let mut mode = DEFAULT;
    // SAFETY: it only reads the register.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("stmxcsr [{}]", in(reg) &raw mut mode, options(nostack));
        #[cfg(target_arch = "aarch64")]
        asm!("mrs {}, fpcr", out(reg) mode, options(nostack));
    }
    mode
}

fn set_mode(mode: u64) {
    // SAFETY: the mode is the one that Rust assumes, or the one that the caller came with.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("ldmxcsr [{}]", in(reg) &raw const mode, options(nostack));
        #[cfg(target_arch = "aarch64")]
        asm!("msr fpcr, {}", in(reg) mode, options(nostack));
    }
}
