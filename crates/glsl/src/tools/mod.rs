//! SPIRV-Tools: the assembler, disassembler, validator and optimiser.

mod optimizer;

use lanecraft_report::{Diagnostic, Source};
use spirv_tools::TargetEnv as ToolsEnv;
use spirv_tools::assembler::{self, Assembler, AssemblerOptions, DisassembleOptions};
use spirv_tools::val::{self, Validator, ValidatorOptions};

use crate::isolated::{self, Budget};
use crate::{Error, TargetEnv};
use optimizer::Failure;

const MAX_ASSEMBLY_BYTES: usize = 64 << 20;

/// Assembles SPIR-V. With no `target_env`, its version is that of the `; Version:` comment that disassemblers write,
/// else the default.
pub fn assemble(source: &Source, target_env: Option<TargetEnv>) -> Result<Vec<u32>, Error> {
    Error::unless_within(&source.file, source.text.len(), MAX_ASSEMBLY_BYTES)?;
    let header = source.text.lines().map_while(|line| line.trim().strip_prefix(';'));
    let mut declared = header.filter_map(|line| format!("spv{}", line.trim().strip_prefix("Version: ")?).parse().ok());
    let env = universal(target_env.or_else(|| declared.next()).unwrap_or_default());
    let assembled = isolated::run(Budget::new("spirv-as", source.text.len()), |_| {
        let binary = assembler::create(Some(env)).assemble(&source.text, AssemblerOptions::default());
        let line = |error: &spirv_tools::Error| error.diagnostic.as_ref().map(|found| found.line as u32);
        binary.map(|binary| binary.as_words().to_vec()).map_err(|error| (line(&error), reason(error)))
    })?;
    assembled.map_err(|(line, reason)| {
        Diagnostic::error(reason).at(line.map(|line| source.locate(source.first_line.saturating_add(line)))).into()
    })
}

/// The module as assembly, with the names that it gives its ids.
pub fn disassemble(words: &[u32]) -> Result<String, Error> {
    let text = isolated::run(Budget::new("spirv-dis", size_of_val(words)), |_| {
        assembler::create(Some(ToolsEnv::Universal_1_6))
            .disassemble(words, DisassembleOptions::default())
            .map_err(reason)
    })?;
    text.map(Option::unwrap_or_default).map_err(Error::InvalidModule)
}

/// Runs `spirv-val` with Vulkan's rules, allowing scalar block layout.
pub fn validate(words: &[u32], target_env: TargetEnv) -> Result<(), Error> {
    let verdict = isolated::run(Budget::new("spirv-val", size_of_val(words)).patient(), |_| {
        let options = ValidatorOptions { scalar_block_layout: true, ..ValidatorOptions::default() };
        val::create(Some(vulkan(target_env))).validate(words, Some(options)).map_err(reason)
    })?;
    verdict.map_err(Error::InvalidModule)
}

/// Runs `spirv-opt` with the flags of its command line, such as `-O` or `--merge-return`, on a valid module.
pub fn optimize(words: &[u32], target_env: TargetEnv, flags: &[impl AsRef<str>]) -> Result<Vec<u32>, Error> {
    // The passes assume a valid module, and may crash on another.
    validate(words, target_env)?;
    let flags: Vec<_> = flags.iter().map(AsRef::as_ref).collect();
    let optimized = isolated::run(Budget::new("spirv-opt", size_of_val(words)).patient(), |_| {
        optimizer::run(words, vulkan(target_env), &flags)
    })?;
    optimized.map_err(|failure| match failure {
        Failure::Flag(flag) => Error::OptimizerFlag(flag),
        Failure::Pass(messages) => Error::InvalidModule(format!("spirv-opt failed: {}", messages.join("; "))),
    })
}

fn universal(env: TargetEnv) -> ToolsEnv {
    use ToolsEnv::*;
    [Universal_1_0, Universal_1_1, Universal_1_2, Universal_1_3, Universal_1_4, Universal_1_5, Universal_1_6]
        [usize::from(env.spirv_minor)]
}

fn vulkan(env: TargetEnv) -> ToolsEnv {
    use ToolsEnv::*;
    match (env.vulkan_minor, env.spirv_minor) {
        (1, 4) => Vulkan_1_1_Spirv_1_4,
        (minor, _) => [Vulkan_1_0, Vulkan_1_1, Vulkan_1_2, Vulkan_1_3, Vulkan_1_4][usize::from(minor)],
    }
}

fn reason(error: spirv_tools::Error) -> String {
    match error.diagnostic {
        Some(found) => format!("{}\n{}", found.message, found.notes).trim_end().to_owned(),
        None => error.inner.to_string(),
    }
}
