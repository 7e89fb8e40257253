//! The processors that the JIT writes code for.

use super::JitUnavailable;

/// A family of vector instructions. All get the same portable LLVM IR, apart from what each has hardware for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// x86-64 with AVX2, FMA and F16C.
    Avx2,
    /// x86-64 with AVX-512 F, BW, DQ and VL.
    Avx512,
    /// aarch64.
    Neon,
}

/// A processor as LLVM names it.
#[derive(Clone, Debug)]
pub(super) struct Machine {
    pub triple: String,
    pub cpu: String,
    pub features: String,
}

/// Without this LLVM takes gathers apart on processors that it does not know to be good at them, into far more code.
pub(super) const X86_TUNING: &str = "+fast-gather";

impl Target {
    pub(super) fn host() -> Result<Self, JitUnavailable> {
        #[cfg(target_arch = "x86_64")]
        {
            use std::is_x86_feature_detected as has;
            if has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl") {
                return Ok(Self::Avx512);
            } else if has!("avx2") && has!("fma") && has!("f16c") {
                return Ok(Self::Avx2);
            }
        }
        if cfg!(target_arch = "aarch64") { Ok(Self::Neon) } else { Err(JitUnavailable::Processor) }
    }

    pub(super) fn vector_bits(self) -> u32 {
        match self {
            Self::Avx2 => 256,
            Self::Avx512 => 512,
            Self::Neon => 128,
        }
    }

    pub(super) fn vector_registers(self) -> u32 {
        if self == Self::Avx2 { 16 } else { 32 }
    }

    pub(super) fn has_gather(self) -> bool {
        self != Self::Neon
    }

    pub(super) fn has_scatter(self) -> bool {
        self == Self::Avx512
    }

    pub(super) fn has_masked_store(self, bytes: u32) -> bool {
        self == Self::Avx512 || (self == Self::Avx2 && bytes >= 4)
    }

    /// A typical processor of the family.
    pub(super) fn machine(self) -> Machine {
        let (triple, cpu, features) = match self {
            Self::Avx2 => ("x86_64-unknown-linux-gnu", "x86-64-v3", X86_TUNING),
            Self::Avx512 => ("x86_64-unknown-linux-gnu", "x86-64-v4", X86_TUNING),
            Self::Neon => ("aarch64-unknown-linux-gnu", "generic", "+neon"),
        };
        Machine { triple: triple.into(), cpu: cpu.into(), features: features.into() }
    }
}
