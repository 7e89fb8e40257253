//! Splits a module's words into instructions, and files each where later steps look for it.

use rustc_hash::FxHashMap;
use spirv::{Capability, Decoration, ExecutionModel, MAGIC_NUMBER, NonsemanticShaderDebuginfo100Op as Debug, Op};

use super::{Function, Instruction, Module, Span, literal};
use crate::error::Limit;
use crate::{Error, ErrorKind, Id, Result, Scalar, SpecConstant, types};

pub(super) const HEADER_WORDS: usize = 5;

pub(super) fn parse(mut words: Vec<u32>) -> Result<Module> {
    match words.first() {
        Some(&MAGIC_NUMBER) | None => {}
        Some(first) if first.swap_bytes() == MAGIC_NUMBER => {
            words.iter_mut().for_each(|word| *word = word.swap_bytes())
        }
        Some(&first) => return Err(ErrorKind::Magic(first).into()),
    }
    Limit::MODULE_BYTES.check(size_of_val(&*words) as u64)?;
    if words.len() <= HEADER_WORDS {
        return Err(truncated("it ends before its first instruction".into()));
    }
    let mut parser = Parser { source_room: size_of_val(&*words), ..Parser::default() };
    let mut start = HEADER_WORDS;
    while let Some(&first) = words.get(start) {
        let (length, opcode) = ((first >> 16) as u16, first & 0xffff);
        if length == 0 {
            return Err(Error::invalid(format!("the instruction at word {start} has a length of zero")));
        } else if start + usize::from(length) > words.len() {
            return Err(truncated(format!("it ends within the instruction at word {start}")));
        }
        let op = Op::from_u32(opcode).ok_or_else(|| Error::unsupported(format!("the unknown opcode {opcode}")))?;
        parser.instruction(Span { op, start: start as u32, length, line: parser.line }.read(&words))?;
        start += usize::from(length);
    }
    let module = Module { words, ..parser.module };
    if parser.function.is_some() {
        return Err(truncated("it ends within a function".into()));
    } else if module.functions.is_empty() || module.entries.iter().any(|(_, id)| !module.functions.contains_key(id)) {
        return Err(truncated("it ends before the entry point's function".into()));
    }
    Ok(module)
}

fn truncated(how: String) -> Error {
    ErrorKind::Truncated(how).into()
}

#[derive(Default)]
struct Parser {
    module: Module,
    line: Option<(Id, u32)>,
    function: Option<(Id, Function)>,
    block: Option<Id>,
    last_source: Option<Id>,
    /// How much more source text is kept. One string can be appended any number of times.
    source_room: usize,
    scalars: FxHashMap<Id, Scalar>,
    /// What debug instructions refer to: each constant's first word, and each `DebugSource`'s file.
    debug_operands: FxHashMap<Id, u32>,
}

impl Parser {
    fn instruction(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let module = &mut self.module;
        let word = |place| instruction.word(place);
        match instruction.op {
            Op::Nop | Op::MemoryModel | Op::ModuleProcessed | Op::SourceExtension | Op::DecorationGroup => {}
            Op::Capability => module.capabilities.extend(Capability::from_u32(word(0)?)),
            Op::Extension => module.extensions.push(instruction.string(0)),
            Op::String | Op::ExtInstImport => _ = module.strings.insert(word(0)?, instruction.string(1).into()),
            Op::EntryPoint if word(0)? == ExecutionModel::GLCompute as u32 => {
                module.entries.push((instruction.string(2), word(1)?))
            }
            Op::EntryPoint | Op::DecorateString | Op::MemberDecorateString => {}
            Op::ExecutionMode | Op::ExecutionModeId => module.modes.push(instruction.span),
            Op::Name => _ = module.names.insert((word(0)?, None), instruction.string(1)),
            Op::MemberName => _ = module.names.insert((word(0)?, Some(word(1)?)), instruction.string(2)),
            Op::Decorate | Op::DecorateId => self.decorate(word(0)?, None, instruction.rest(1)),
            Op::MemberDecorate => self.decorate(word(0)?, Some(word(1)?), instruction.rest(2)),
            Op::GroupDecorate | Op::GroupMemberDecorate => self.decorate_as_group(instruction)?,
            Op::Source => self.source(instruction.rest(2).first().copied(), &instruction.string(3)),
            Op::SourceContinued => self.source(self.last_source, &instruction.string(0)),
            Op::Line => self.line = Some((word(0)?, word(1)?)).filter(|&(_, line)| line > 0),
            Op::NoLine => self.line = None,
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR if self.non_semantic(instruction)? => {}
            _ => self.definition(instruction)?,
        }
        Ok(())
    }

    fn decorate(&mut self, id: Id, member: Option<u32>, words: &[u32]) {
        let decoration = words.first().map(|&number| (number, words.get(1).copied().unwrap_or(0)));
        let list = self.module.decorations.entry((id, member)).or_default();
        list.extend(decoration.filter(|(number, _)| {
            list.iter().all(|(other, _)| other != number) && Decoration::from_u32(*number).is_some()
        }));
    }

    fn decorate_as_group(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let group = self.module.decorations.get(&(instruction.word(0)?, None)).cloned().unwrap_or_default();
        for target in instruction.rest(1).chunks(if instruction.op == Op::GroupDecorate { 1 } else { 2 }) {
            group
                .iter()
                .for_each(|&(number, operand)| self.decorate(target[0], target.get(1).copied(), &[number, operand]));
        }
        Ok(())
    }

    fn source(&mut self, file: Option<Id>, text: &str) {
        self.last_source = file;
        if let Some(file) = file.filter(|_| (1..=self.source_room).contains(&text.len())) {
            self.source_room -= text.len();
            self.module.sources.entry(file).or_default().push_str(text);
        }
    }

    /// Takes what it can use from a non-semantic instruction, and returns whether the instruction can be dropped.
    fn non_semantic(&mut self, instruction: Instruction<'_>) -> Result<bool> {
        let set = self.module.strings.get(&instruction.word(2)?).cloned().unwrap_or_default();
        if &*set == "NonSemantic.Shader.DebugInfo.100" {
            let text = |id| self.module.strings.get(id).cloned().unwrap_or_default();
            match (Debug::from_u32(instruction.word(3)?), instruction.rest(4)) {
                (Some(Debug::DebugSource), [file, rest @ ..]) => {
                    self.source(Some(*file), &rest.first().map(text).unwrap_or_default());
                    self.debug_operands.insert(instruction.word(1)?, *file);
                }
                (Some(Debug::DebugSourceContinued), [more]) => self.source(self.last_source, &text(more)),
                (Some(Debug::DebugLine), [source, line, ..]) => {
                    self.line = self.debug_operands.get(source).copied().zip(self.debug_operands.get(line).copied());
                }
                _ => {}
            }
        }
        Ok((set.starts_with("NonSemantic.") && &*set != "NonSemantic.DebugPrintf") || &*set == "OpenCL.DebugInfo.100")
    }

    fn definition(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let here = self.module.code.len();
        match (instruction.op, &mut self.function, self.block) {
            (Op::Function, None, _) => {
                self.function = Some((instruction.word(1)?, Function { code: here..here, ..Function::default() }))
            }
            (Op::FunctionParameter, Some((_, function)), None) => function.parameters.push(instruction.word(1)?),
            (Op::Label, Some((_, function)), _) => {
                let label = instruction.word(0)?;
                function.entry.get_or_insert(label);
                function.blocks.insert(label, here..here);
                self.block = Some(label);
            }
            (Op::FunctionEnd, Some(_), _) => {
                self.module.functions.extend(self.function.take());
                (self.block, self.line) = (None, None);
            }
            (_, Some((_, function)), Some(block)) => {
                self.module.code.push(instruction.span);
                function.code.end = here + 1;
                function.blocks.entry(block).or_default().end = here + 1;
            }
            (_, Some(_), None) => return Err(instruction.invalid("is outside any block")),
            (_, None, _) => self.global(instruction)?,
        }
        Ok(())
    }

    fn global(&mut self, instruction: Instruction<'_>) -> Result<()> {
        self.module.globals.push(instruction.span);
        let default = match instruction.op {
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => {
                self.scalars.extend(types::scalar(instruction).ok().map(|scalar| (instruction.operands[0], scalar)));
                return Ok(());
            }
            Op::Constant => {
                self.debug_operands.insert(instruction.word(1)?, instruction.word(2)?);
                return Ok(());
            }
            Op::SpecConstant => literal(instruction.rest(2)),
            Op::SpecConstantTrue | Op::SpecConstantFalse => u64::from(instruction.op == Op::SpecConstantTrue),
            _ => return Ok(()),
        };
        let result = instruction.word(1)?;
        if let (Some(id), Some(&scalar)) =
            (self.module.decoration(result, None, Decoration::SpecId), self.scalars.get(&instruction.word(0)?))
        {
            let default = default & types::ir_type(scalar).ones();
            self.module.spec_constants.push(SpecConstant {
                id,
                name: self.module.name(result).into(),
                scalar,
                default,
            });
        }
        Ok(())
    }
}
