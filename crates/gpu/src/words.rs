//! Walks a module's words, for the few facts that only a Vulkan device cares about.

use lanecraft_spirv::Module;
use spirv::{ExecutionMode, ExecutionModel, Op};

/// Each instruction's opcode, if it is known, and its operands.
pub(crate) fn instructions(module: &Module) -> impl Iterator<Item = (Option<Op>, &[u32])> {
    let mut rest = module.words().get(5..).unwrap_or_default();
    std::iter::from_fn(move || {
        let (instruction, after) = rest.split_at_checked((rest.first()? >> 16) as usize)?;
        let (head, operands) = instruction.split_first()?;
        rest = after;
        Some((Op::from_u32(head & 0xffff), operands))
    })
}

/// Whether `words` start with the literal string `text`.
pub(crate) fn spells(words: &[u32], text: &str) -> bool {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).eq(text.bytes())
}

/// The execution modes of a compute entry point, each with its first operand or else zero.
pub(crate) fn execution_modes(module: &Module, entry: &str) -> impl Iterator<Item = (ExecutionMode, u32)> {
    let function = instructions(module).find_map(|instruction| match instruction {
        (Some(Op::EntryPoint), &[model, id, ref name @ ..]) if model == ExecutionModel::GLCompute as u32 => {
            spells(name, entry).then_some(id)
        }
        _ => None,
    });
    instructions(module).filter_map(move |instruction| match instruction {
        (Some(Op::ExecutionMode | Op::ExecutionModeId), &[id, mode, ref operands @ ..]) if function == Some(id) => {
            Some((ExecutionMode::from_u32(mode)?, operands.first().copied().unwrap_or(0)))
        }
        _ => None,
    })
}
