//! Translates an entry point to IR. Composites become lists of scalars, calls are inlined, and phis become variables.

mod arithmetic;
mod atomic;
mod builtin;
mod composite;
mod constant;
mod control;
mod conversion;
mod extended;
mod image;
mod linear_algebra;
mod memory;
mod pointer;
mod subgroup;
mod variable;

use std::rc::Rc;

use lanecraft_ir::image::States;
use lanecraft_ir::passes::{self, FloatControls};
use lanecraft_ir::{Builder, Line, Location, Program, Term, Value, Variable};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Op};

use crate::error::Limit;
use crate::module::Instruction;
use crate::types::{Shape, Types};
use crate::usage::Usage;
use crate::{Error, Id, Layout, Module, Result, Specialization};
use pointer::Place;

pub(crate) fn import(module: &Module, function: Id, constants: &Specialization, images: &States) -> Result<Program> {
    let builder = Builder::new(Program::default());
    let mut importer = Importer::specialize(module, function, constants, &builder)?;
    importer.images = images.clone();
    for &span in module.globals.iter().filter(|span| span.op == Op::Variable) {
        importer.located(module.read(span), Importer::global_variable)?;
    }
    importer.inline(function, None)?;
    let controls = importer.controls;
    let program = passes::close(builder.finish());
    // The verifier is what checks the types of most instructions' operands.
    lanecraft_ir::verify(&program).map_err(|error| Error {
        line: program.source_line(error.location).cloned(),
        ..Error::invalid(format!("in the instruction at word {}, {error}", error.location.word))
    })?;
    Ok(controls.apply(program))
}

/// What an id stands for.
#[derive(Clone)]
struct Item {
    ty: Id,
    data: Data,
}

#[derive(Clone)]
enum Data {
    Scalars(Rc<[Value]>),
    Pointer(Place),
    /// A composite too large to take apart, in memory that nothing else writes.
    Stored(Place),
    Opaque(Rc<image::Opaque>),
    Texel(Rc<image::TexelPointer>),
    /// A constant that cannot be translated, which only matters if it is used.
    Failed(Box<Error>),
}

/// The scalars of a value.
type Terms<'b> = Vec<Term<'b>>;

pub(crate) struct Importer<'a> {
    module: &'a Module,
    builder: &'a Builder,
    pub types: Types<'a>,
    pub usage: Usage,
    images: States,
    items: FxHashMap<Id, Item>,
    constants: FxHashSet<Id>,
    layouts: FxHashMap<(Id, bool), Rc<Layout>>,
    /// The constants that have been put in memory.
    tables: FxHashMap<Id, Place>,
    lines: FxHashMap<(Id, u32), Line>,
    controls: FloatControls,
    precise_by_default: bool,
    /// The memory that all explicitly laid out workgroup blocks share.
    workgroup_blocks: Option<Variable>,
    calls: Vec<Id>,
    depth: u64,
    steps: u64,
}

impl<'a> Importer<'a> {
    /// Reads the types, the constants and the execution modes, which is all that reflection needs.
    pub fn specialize(
        module: &'a Module,
        function: Id,
        constants: &Specialization,
        builder: &'a Builder,
    ) -> Result<Self> {
        let mut importer = Self {
            module,
            builder,
            types: Types::new(module),
            usage: Usage::of(module, function)?,
            images: States::new(),
            items: FxHashMap::default(),
            constants: FxHashSet::default(),
            layouts: FxHashMap::default(),
            tables: FxHashMap::default(),
            lines: FxHashMap::default(),
            controls: FloatControls::default(),
            precise_by_default: false,
            workgroup_blocks: None,
            calls: Vec::new(),
            depth: 0,
            steps: 0,
        };
        for &span in module.globals.iter().filter(|span| span.op != Op::Variable) {
            importer
                .located(module.read(span), |importer, instruction| importer.declaration(instruction, constants))?;
        }
        importer.execution_modes(function)?;
        Ok(importer)
    }

    /// Runs `translate` with the instruction's line given to its statements and its errors.
    fn located<T>(
        &mut self,
        instruction: Instruction<'a>,
        translate: impl FnOnce(&mut Self, Instruction<'a>) -> Result<T>,
    ) -> Result<T> {
        let span = instruction.span;
        let line = span.line.and_then(|key| match self.lines.get(&key) {
            Some(&line) => Some(line),
            None => {
                let line = self.builder.program_mut().declarations.lines.push(self.module.source_line(span)?);
                Some(*self.lines.entry(key).or_insert(line))
            }
        });
        self.builder.locate(Location { line, word: span.start });
        let outcome = self.spend(1).and_then(|()| translate(self, instruction));
        outcome.map_err(|error| Error { line: error.line.or_else(|| self.module.source_line(span)), ..error })
    }

    /// Counts work, so that calls which multiply are refused before they fill the memory.
    fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps as u64;
        Limit::INLINED_SIZE.check(self.steps.max(self.builder.program().value_count() as u64)).map(drop)
    }

    /// Translates an instruction that is not control flow.
    fn instruction(&mut self, instruction: Instruction<'a>) -> Result<()> {
        match instruction.op {
            Op::Variable => self.local_variable(instruction),
            Op::Undef => self.filled(instruction),
            Op::FunctionCall => self.call(instruction),
            _ if self.passes_opaque(instruction) => self.pass_opaque(instruction),
            Op::Image | Op::SampledImage => self.pass_opaque(instruction),
            Op::ImageTexelPointer => self.texel_pointer(instruction),
            Op::ImageWrite => self.image_write(instruction),
            Op::Load | Op::Store | Op::CopyMemory => self.access(instruction),
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.access_chain(instruction)
            }
            Op::ControlBarrier | Op::MemoryBarrier => self.barrier(instruction),
            Op::AtomicStore => self.atomic_store(instruction),
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR | Op::CompositeExtract => self.extract(instruction),
            Op::ExtInst => self.extended(instruction),
            Op::AssumeTrueKHR | Op::LifetimeStart | Op::LifetimeStop => Ok(()),
            _ => self.expression(instruction),
        }
    }

    /// Asks each family of instructions in turn for the result.
    fn expression(&mut self, instruction: Instruction<'a>) -> Result<()> {
        let families = [
            Self::arithmetic,
            Self::conversion,
            Self::composite,
            Self::linear_algebra,
            Self::subgroup,
            Self::atomic,
            Self::image,
            Self::pointer_arithmetic,
        ];
        self.builder.set_precise(instruction.word(1).is_ok_and(|id| self.is_precise(id)));
        for family in families {
            if let Some(terms) = family(self, instruction)? {
                return self.define(instruction, &terms);
            }
        }
        Err(instruction.unsupported())
    }

    fn is_precise(&self, id: Id) -> bool {
        let contract = spirv::FPFastMathMode::ALLOW_CONTRACT | spirv::FPFastMathMode::FAST;
        self.module.has(id, Decoration::NoContraction)
            || self
                .module
                .decoration(id, None, Decoration::FPFastMathMode)
                .map_or(self.precise_by_default, |mode| mode & contract.bits() == 0)
    }

    /// Gives the instruction's result these scalars, if they fit its type.
    fn define(&mut self, instruction: Instruction<'_>, terms: &[Term<'_>]) -> Result<()> {
        let ty = instruction.word(0)?;
        if !self.types.flatten(ty)?.into_iter().eq(terms.iter().map(|term| term.ty())) {
            return Err(instruction.invalid("has operands that do not fit its result type"));
        }
        self.spend(terms.len())?;
        let data = match self.types.shape(ty)? {
            Shape::Pointer { .. } => Data::Pointer(self.decode(ty, terms[0].value)?),
            _ => Data::Scalars(terms.iter().map(|term| term.value).collect()),
        };
        self.bind(instruction, data)
    }

    fn bind(&mut self, instruction: Instruction<'_>, data: Data) -> Result<()> {
        self.items.insert(instruction.word(1)?, Item { ty: instruction.word(0)?, data });
        Ok(())
    }

    fn item(&self, id: Id) -> Result<&Item> {
        match self.items.get(&id) {
            Some(Item { data: Data::Failed(error), .. }) => Err((**error).clone()),
            Some(item) => Ok(item),
            None => Err(Error::invalid(format!("%{id} is used but not defined"))),
        }
    }

    fn terms(&self, id: Id) -> Result<Terms<'a>> {
        match &self.item(id)?.data {
            Data::Scalars(values) => Ok(values.iter().map(|&value| self.builder.term(value)).collect()),
            Data::Pointer(place) => Ok(vec![self.encode(place)?]),
            Data::Stored(place) => self.read(place),
            Data::Opaque(_) | Data::Texel(_) => Err(crate::types::held_descriptor()),
            Data::Failed(error) => Err((**error).clone()),
        }
    }

    fn operand(&self, instruction: Instruction<'_>, place: usize) -> Result<Terms<'a>> {
        let terms = self.terms(instruction.word(place)?)?;
        if terms.is_empty() { Err(instruction.invalid("has an operand with no components")) } else { Ok(terms) }
    }

    fn scalar(&self, id: Id) -> Result<Term<'a>> {
        match self.terms(id)?[..] {
            [term] => Ok(term),
            _ => Err(Error::invalid(format!("%{id} is not a scalar"))),
        }
    }

    fn constant(&self, id: Id) -> Result<u64> {
        self.scalar(id)?.constant().ok_or_else(|| Error::invalid(format!("%{id} is not a constant")))
    }

    /// Applies `compute` to each component of the `N` operands from `first` on. A scalar stands for every component.
    fn each<const N: usize>(
        &self,
        instruction: Instruction<'_>,
        first: usize,
        compute: impl Fn([Term<'a>; N]) -> Term<'a>,
    ) -> Result<Terms<'a>> {
        let operands = (first..first + N).map(|place| self.operand(instruction, place)).collect::<Result<Vec<_>>>()?;
        let length = operands.iter().map(Vec::len).max().unwrap_or(0);
        if operands.iter().any(|operand| operand.len() != 1 && operand.len() != length) {
            return Err(instruction.invalid("has operands of different lengths"));
        }
        Ok((0..length)
            .map(|component| compute(std::array::from_fn(|place| operands[place][component % operands[place].len()])))
            .collect())
    }

    fn layout(&mut self, ty: Id, decorated: bool) -> Result<Rc<Layout>> {
        if let Some(layout) = self.layouts.get(&(ty, decorated)) {
            return Ok(layout.clone());
        }
        let layout = Rc::new(self.types.layout(ty, decorated)?);
        self.layouts.insert((ty, decorated), layout.clone());
        Ok(layout)
    }
}
