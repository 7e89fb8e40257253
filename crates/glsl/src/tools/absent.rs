//! What a build without the `spirv-tools` feature answers, so that callers need no `cfg`.

use lanecraft_report::Source;

use crate::{Error, TargetEnv};

/// Fails: assembling needs the `spirv-tools` feature.
pub fn assemble(_: &Source, _: Option<TargetEnv>) -> Result<Vec<u32>, Error> {
    Err(Error::NeedsSpirvTools("assembling SPIR-V"))
}

/// Fails: disassembling needs the `spirv-tools` feature.
pub fn disassemble(_: &[u32]) -> Result<String, Error> {
    Err(Error::NeedsSpirvTools("disassembling SPIR-V"))
}

/// Fails: validating needs the `spirv-tools` feature.
pub fn validate(_: &[u32], _: TargetEnv) -> Result<(), Error> {
    Err(Error::NeedsSpirvTools("validating SPIR-V"))
}

/// Fails: optimising needs the `spirv-tools` feature.
pub fn optimize(_: &[u32], _: TargetEnv, _: &[impl AsRef<str>]) -> Result<Vec<u32>, Error> {
    Err(Error::NeedsSpirvTools("optimising SPIR-V"))
}
