//! Compiles a program to vectorised machine code.
//!
//! A *gang* is the invocations that one vector holds. The steps: make the control flow around barriers uniform
//! ([`predicate`]), choose the gang width ([`width`]), find how each value varies between lanes ([`analysis`]), cut
//! the program at barriers into loops over gangs ([`plan`]), write LLVM IR ([`emit`](mod@emit)), and compile and
//! load it ([`llvm`]).

mod analysis;
mod emit;
mod link;
mod llvm;
mod plan;
mod predicate;
mod profiler;
mod runtime;
mod stream;
mod target;
mod width;

use std::path::PathBuf;

use lanecraft_cache::Cache;
use lanecraft_ir::{Kind, Program, SourceLine, with_deep_stack};
pub use llvm::JitUnavailable;
use llvm::{Identity, Llvm, Output};
pub(crate) use runtime::Compiled;
pub use target::Target;

use crate::interpreter::Arrangement;
use crate::memory::Layout;
use crate::{CompileError, Options};

/// The libLLVM in use, and the processor that it compiles for.
#[derive(Clone, Debug)]
pub struct JitInfo {
    /// The library's file.
    pub library: PathBuf,
    /// LLVM's version.
    pub version: String,
    /// LLVM's name for the processor.
    pub cpu: String,
    /// The width of its vector registers.
    pub vector_bits: u32,
}

/// Finds libLLVM, and describes it.
pub fn jit_info() -> Result<JitInfo, JitUnavailable> {
    let (target, llvm) = (Target::host()?, Identity::get()?);
    Ok(JitInfo {
        library: llvm.path.clone(),
        version: llvm.version.clone(),
        cpu: llvm.cpu.clone(),
        vector_bits: target.vector_bits(),
    })
}

/// A form that a program takes on its way to machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The lowered IR, which both engines run.
    Ir,
    /// The LLVM IR that the JIT writes.
    Llvm,
    /// The machine code.
    Assembly,
}

/// A program as text, at one stage of compiling it. Only assembly needs libLLVM.
pub fn emit(program: &Program, options: &Options, stage: Stage) -> Result<String, CompileError> {
    with_deep_stack(|| print_stage(program, options, stage))
}

fn print_stage(program: &Program, options: &Options, stage: Stage) -> Result<String, CompileError> {
    let (program, lanes) = options.lower(program)?;
    if stage == Stage::Ir {
        return Ok(program.to_string());
    }
    let (_, emitted) = translate(program, lanes, options)?;
    if stage == Stage::Llvm {
        return Ok(emitted.text);
    }
    let llvm = Llvm::get()?;
    let machine = options.target.map_or_else(|| llvm.host.clone(), Target::machine);
    Ok(String::from_utf8_lossy(&llvm.compile(&emitted.text, &machine, Output::Assembly)?).into_owned())
}

/// How the JIT runs a program.
#[derive(Clone, Debug)]
pub struct Explanation {
    /// The invocations in one vector.
    pub gang_width: u32,
    /// Why some lines are slow, in order of line.
    pub remarks: Vec<Remark>,
}

/// Why a line is slow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    /// The line, if the module has lines.
    pub line: Option<SourceLine>,
    /// What it does that is slow.
    pub message: String,
}

/// Says how the JIT runs a program, and which lines gather, scatter or diverge.
pub fn explain(program: &Program, options: &Options) -> Result<Explanation, CompileError> {
    let (program, emitted) =
        with_deep_stack(|| options.lower(program).and_then(|(program, lanes)| translate(program, lanes, options)))?;
    let mut remarks: Vec<_> = emitted
        .remarks
        .into_iter()
        .map(|(location, message)| Remark { line: program.source_line(location).cloned(), message })
        .collect();
    remarks.sort_by_key(|remark| {
        (remark.line.as_ref().map(|line| (line.file.clone(), line.line)), remark.message.clone())
    });
    remarks.dedup();
    Ok(Explanation { gang_width: emitted.width, remarks })
}

/// Returns the program that the code was written from, which has variables of its own.
fn translate(program: Program, subgroup: u32, options: &Options) -> Result<(Program, emit::Emitted), CompileError> {
    let target = options.target.map_or_else(Target::host, Ok)?;
    let gang = width::choose(&program, subgroup, target, options.gang_width);
    let program = if gang.count > 1 { predicate::make_barriers_uniform(program) } else { program };
    let program = stream::keep_gangs_in_step(program, gang);
    let emitted = emit::emit(&program, gang, target, options.piece_length)?;
    Ok((program, emitted))
}

pub(crate) fn compile(
    program: Program,
    subgroup: u32,
    options: &Options,
) -> Result<(Program, Layout, Compiled), CompileError> {
    let compiler = Identity::get()?;
    let (program, emitted) = translate(program, subgroup, &Options { target: None, ..options.clone() })?;
    // The text holds everything about the shader and about this compiler that could change the code.
    let (cache, key) = (Cache::from_env(), compiler.key_of(&emitted.text));
    let object = match cache.get(&key) {
        Some(object) => object,
        None => {
            let llvm = Llvm::get()?;
            llvm.compile(&emitted.text, &llvm.host, Output::Object).inspect(|object| cache.put(&key, object))?
        }
    };
    let code = link::Linked::new(&object)?;
    profiler::announce(code.entry()..code.entry() + object.len() as u64, &options.name);
    Ok((program, emitted.layout, Compiled::new(code, emitted.sites)))
}

/// About how many instructions a workgroup of a lowered program takes.
pub(crate) fn cost(program: &Program, options: &Options) -> f64 {
    let lanes = Arrangement::lanes_of(program, options.subgroup_size);
    Target::host().map_or(0.0, |target| width::cheapest(program, lanes, target).1)
}

/// How much longer a program takes in rows than its instructions say: neighbours leave a loop together more often in
/// a tile.
pub(crate) fn cost_of_rows(program: &Program) -> f64 {
    let analysis = analysis::Analysis::of_workgroup(program);
    let tiled = program.declarations.workgroup_size[1] > 1;
    if tiled && program.body.any(&|it| matches!(it.kind, Kind::Loop(..)) && analysis.is_divergent(it)) {
        1.3
    } else {
        1.0
    }
}

/// Narrow gangs compile fastest.
pub(crate) fn for_cold_code(options: &Options) -> Options {
    let one_register = Target::host().ok().map(|target| target.vector_bits() / 32);
    Options { gang_width: options.gang_width.or(one_register), ..options.clone() }
}
