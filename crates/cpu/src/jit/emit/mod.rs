//! Writes a program as LLVM IR.
//!
//! A value of a linear [`Shape`] is held as one scalar for each run of lanes: that of the run's first lane. Any other
//! is one vector. The active lanes are the bits of one integer, which is never zero while code runs. Inactive lanes
//! hold garbage, but never poison, since addresses are computed from them before they are masked.

mod access;
mod bundle;
mod code;
mod compute;
mod control;
mod dot;
mod instructions;
mod mask;
mod phase;
mod serve;
mod split;
mod subgroup;

use std::mem::offset_of;

use code::{Block, Code, Ty, Val};
use cranelift_entity::{EntitySet, SecondaryMap};
use lanecraft_ir::{Builtin, Kind, Label, Line, Location, Program, Ranges, Scope, Statement, Value};
use rustc_hash::FxHashMap;

use super::analysis::{Analysis, Gang, Shape};
use super::plan::{self, Homes};
use super::runtime::{self, Context, Site};
use super::target::Target;
use crate::CompileError;
use crate::memory::Layout;

/// LLVM's time grows with the square of a block's instructions, and it joins any two that no branch parts.
const LONGEST_BLOCK: u32 = 1400;
/// A function with more instructions than this is [`split`] into pieces of about the second length.
const LONGEST_FUNCTION: usize = 30_000;
const PIECE_LENGTH: u32 = 1500;
/// A piece runs on for this many lengths more at most, so as not to end within a loop.
const MAX_OVERRUN: usize = 4;

pub(super) struct Emitted {
    pub text: String,
    pub width: u32,
    pub layout: Layout,
    pub sites: Vec<Site>,
    pub remarks: Vec<(Location, String)>,
}

/// With a `piece_length`, even a short function is split.
pub(super) fn emit(
    program: &Program,
    gang: Gang,
    target: Target,
    piece_length: Option<u32>,
) -> Result<Emitted, CompileError> {
    let emitted = write(program, gang, target, piece_length)?;
    if piece_length.is_none() && emitted.text.lines().count() > LONGEST_FUNCTION {
        return write(program, gang, target, Some(PIECE_LENGTH));
    }
    Ok(emitted)
}

fn write(program: &Program, gang: Gang, target: Target, piece_length: Option<u32>) -> Result<Emitted, CompileError> {
    let (code, analysis) = (Code::new(target), Analysis::of_gang(program, gang));
    let (steps, homes) = plan::plan(program, gang, &analysis);
    let mut layout = Layout::new(program, gang.width, gang.width)?;
    let slots = phase::reserve_slots(program, gang, &analysis, &homes, &mut layout)?;
    let mut used = EntitySet::new();
    program.body.walk(&mut |statement| used.extend(statement.uses()));
    let mut emitter = Emitter {
        program,
        gang,
        target,
        piece_length,
        analysis: &analysis,
        // The lanes that pad the last gang compute addresses too.
        ranges: Ranges::of(program, gang.width * gang.count),
        homes: &homes,
        layout: &layout,
        slots,
        code: &code,
        values: SecondaryMap::new(),
        shortcuts: SecondaryMap::new(),
        known_bits: SecondaryMap::new(),
        bundles: Default::default(),
        used,
        scratch: field(&code, Ty::POINTER, offset_of!(Context, scratch)),
        limit: field(&code, Ty::POINTER, offset_of!(Context, limit)),
        group: Val::zero(Ty::I64),
        group_x: Val::zero(Ty::I32),
        gang_index: None,
        mask: code.allocate(Ty::int(gang.width)),
        all_on: true,
        possible: u128::MAX,
        unpolled: 0,
        skips: Vec::new(),
        targets: FxHashMap::default(),
        stops: FxHashMap::default(),
        spans: FxHashMap::default(),
        exchange: serve::Exchange::new(&code, program, gang),
        remarks: Vec::new(),
    };
    emitter.row_of_workgroups(&steps);
    let Emitter { exchange, remarks, .. } = emitter;
    let text = code.finish(runtime::ENTRY, |bytes| layout.reserve(bytes).map(frame_in_scratch))?;
    Ok(Emitted { text, width: gang.width, layout, sites: exchange.sites, remarks })
}

fn frame_in_scratch(offset: u64) -> String {
    format!(
        "  %field = getelementptr i8, ptr %context, i64 {}\n  %scratch = load ptr, ptr %field\n  \
         %frame = getelementptr i8, ptr %scratch, i64 {offset}\n",
        offset_of!(Context, scratch)
    )
}

/// Points to a field of the [`Context`].
fn context(code: &Code, offset: usize) -> Val {
    code.advance_by(&Val::named(Ty::POINTER, "%context"), offset as u64)
}

/// Reads a field of the [`Context`] at the function's start.
fn field(code: &Code, ty: Ty, offset: usize) -> Val {
    code.at_entry(|| code.load(ty, &context(code, offset)))
}

/// The LLVM types of the parts that hold a value.
fn part_types(program: &Program, gang: Gang, shape: &Shape, value: Value) -> Vec<Ty> {
    let ty = Ty::of(program.ty(value));
    if shape.is_linear() { vec![ty; (gang.width / shape.run()) as usize] } else { vec![ty.times(gang.width)] }
}

struct Emitter<'a> {
    program: &'a Program,
    gang: Gang,
    target: Target,
    piece_length: Option<u32>,
    analysis: &'a Analysis,
    ranges: Ranges,
    homes: &'a Homes<'a>,
    layout: &'a Layout,
    /// Where in the scratch the first gang saves a value.
    slots: FxHashMap<Value, u64>,
    code: &'a Code,
    values: SecondaryMap<Value, Vec<Val>>,
    /// The bits of varying `bool`s that have a quicker way than their vector.
    shortcuts: SecondaryMap<Value, Option<Val>>,
    /// The bits of `bool`s that depend on the lane alone.
    known_bits: SecondaryMap<Value, Option<u128>>,
    bundles: bundle::Bundles<'a>,
    /// The values that anything reads.
    used: EntitySet<Value>,
    scratch: Val,
    limit: Val,
    /// The running workgroup's index, and its place along x.
    group: Val,
    group_x: Val,
    /// Which gang is running; none outside the phases.
    gang_index: Option<Val>,
    /// The variable that holds the active lanes.
    mask: Val,
    /// Whether every lane is known to be active.
    all_on: bool,
    /// The lanes that may be active. Conditions on the lane alone rule some out.
    possible: u128,
    /// The most rounds, without a poll, of the loops so far in the innermost loop.
    unpolled: u64,
    /// Where to go on when no lane is left, innermost last.
    skips: Vec<Block>,
    targets: FxHashMap<Label, control::Destination>,
    /// The blocks that return because the workgroup was stopped at some line.
    stops: FxHashMap<Option<Line>, Block>,
    spans: FxHashMap<usize, access::Spans>,
    exchange: serve::Exchange,
    remarks: Vec<(Location, String)>,
}

impl<'a> Emitter<'a> {
    fn row_of_workgroups(&mut self, steps: &[plan::Step<'a>]) {
        let code = self.code;
        let (first, first_x) =
            (field(code, Ty::I64, offset_of!(Context, group)), field(code, Ty::I32, offset_of!(Context, workgroup)));
        let length = field(code, Ty::I32, offset_of!(Context, row_length));
        code.repeat(&Val::zero(Ty::I32), |index| {
            self.group = code.binary("add", &first, &code.resize("zext", index, Ty::I64));
            self.group_x = code.binary("add", &first_x, index);
            code.store(&self.group, &context(code, offset_of!(Context, group)));
            self.steps(steps);
            // At the start, it would keep LLVM from moving what all workgroups load out of this loop.
            self.poll(None);
            let next = code.with("add", index, 1);
            let again = code.compare("icmp ult", &next, &length);
            (next, again)
        });
        code.line(format_args!("ret i32 {}", runtime::FINISHED));
        let mut stops: Vec<_> = self.stops.iter().collect();
        stops.sort();
        for (line, &block) in stops {
            code.enter(block);
            code.line(format_args!("ret i32 {}", runtime::STOPPED + line.map_or(0, |line| line.as_u32() + 1)));
        }
    }

    /// Returns if this workgroup is no longer wanted.
    fn poll(&mut self, line: Option<Line>) {
        let limit = self.code.value(Ty::I64, format_args!("load volatile i64, {}, align 8", self.limit));
        let stop = *self.stops.entry(line).or_insert_with(|| self.code.block("stop"));
        self.code.expect(&self.code.compare("icmp ult", &self.group, &limit), stop);
    }

    fn remark(&mut self, statement: &Statement, message: impl Into<String>) {
        self.remarks.push((statement.location, message.into()));
    }

    fn statement(&mut self, statement: &'a Statement) {
        let depth = (self.targets.len() + usize::from(self.gang_index.is_some())).min(MAX_OVERRUN) as u32;
        if self.piece_length.is_some_and(|length| self.code.piece_length() / (1 + depth) > length) {
            self.code.cut();
        }
        if self.code.block_length() > LONGEST_BLOCK {
            self.poll(statement.location.line);
        }
        self.bundles.definitions.extend(statement.results.first().map(|&result| (result, statement)));
        match &statement.kind {
            Kind::Compute { op, .. } => self.compute(*op, statement),
            Kind::Builtin(builtin) => self.values[statement.results[0]] = vec![self.builtin(*builtin)],
            Kind::Load(address, _)
            | Kind::Store(address, _)
            | Kind::Atomic(_, address, _)
            | Kind::BufferSize(address) => self.access(statement, address),
            Kind::Subgroup(op) => self.subgroup(*op, statement),
            // One thread runs the whole workgroup, so only other workgroups can see the order.
            Kind::Barrier(_, ordering) if ordering.scope == Scope::Device => {
                self.code.line(format_args!("fence acq_rel"))
            }
            Kind::Barrier(..) => {}
            Kind::Print(_) => _ = self.serve(statement),
            Kind::If(_) | Kind::Block(..) | Kind::Loop(..) => self.construct(statement, None),
        }
    }

    fn builtin(&self, builtin: Builtin) -> Val {
        let component = |start: usize, axis: u8| field(self.code, Ty::I32, start + 4 * usize::from(axis));
        match builtin {
            Builtin::WorkgroupId(0) => self.group_x.clone(),
            Builtin::WorkgroupId(axis) => component(offset_of!(Context, workgroup), axis),
            Builtin::WorkgroupCount(axis) => component(offset_of!(Context, groups), axis),
            // Lowering leaves only the local index.
            _ => self.first_lane(),
        }
    }

    /// The local index of the running gang's first lane.
    fn first_lane(&self) -> Val {
        self.gang_index
            .as_ref()
            .map_or(Val::zero(Ty::I32), |index| self.code.with("mul", index, self.gang.width.into()))
    }

    fn ty(&self, value: Value) -> Ty {
        Ty::of(self.program.ty(value))
    }

    fn shape(&self, value: Value) -> &'a Shape {
        self.analysis.shape(value)
    }

    fn part_types(&self, value: Value) -> Vec<Ty> {
        part_types(self.program, self.gang, self.shape(value), value)
    }

    /// The first lane of each run of a linear value.
    fn run_starts(&self, value: Value) -> impl Iterator<Item = u32> + use<> {
        (0..self.gang.width).step_by(self.shape(value).run() as usize)
    }

    fn lane(&self, value: Value, lane: u32) -> Val {
        let shape = self.shape(value);
        match shape.known(lane) {
            Some(bits) => Val::scalar(self.ty(value), bits),
            None if shape.is_linear() => {
                self.code.with("add", &self.values[value][(lane / shape.run()) as usize], shape.offset(lane))
            }
            None => self.code.shuffle(&self.values[value][0], [lane]),
        }
    }

    fn vector(&self, value: Value) -> Val {
        let (code, shape, ty, lanes) = (self.code, self.shape(value), self.ty(value), 0..self.gang.width);
        if !shape.is_linear() {
            return self.values[value][0].clone();
        } else if self.analysis.is_uniform(value) {
            return code.splat(&self.lane(value, 0), self.gang.width);
        } else if shape.known(0).is_some() {
            return Val::lanes(ty, lanes.filter_map(|lane| shape.known(lane)));
        }
        let bases =
            code.concatenate(&self.values[value].iter().map(|base| code.splat(base, shape.run())).collect::<Vec<_>>());
        let flat = self.analysis.flat_run(value) == shape.run();
        if flat { bases } else { code.binary("add", &bases, &Val::lanes(ty, lanes.map(|lane| shape.offset(lane)))) }
    }

    /// `value` in the parts that hold `target`, whose shape covers its own.
    fn parts_for(&self, target: Value, value: Value) -> Vec<Val> {
        if self.shape(target).is_linear() {
            self.run_starts(target).map(|lane| self.lane(value, lane)).collect()
        } else {
            vec![self.vector(value)]
        }
    }

    /// A vector in the parts that hold `target`.
    fn split_for(&self, target: Value, vector: &Val) -> Vec<Val> {
        if self.shape(target).is_linear() {
            self.run_starts(target).map(|lane| self.code.shuffle(vector, [lane])).collect()
        } else {
            vec![vector.clone()]
        }
    }
}
