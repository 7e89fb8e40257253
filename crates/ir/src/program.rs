//! Programs, regions and statements.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Address, AtomicOp, Contents, Index, Op, Ordering, Scope, Space, Type, VariableInfo};

macro_rules! entities {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

entities! {
    /// One scalar in each invocation.
    Value "v";
    /// A named piece of memory.
    Variable "var";
    /// A block or a loop, as the target of exits.
    Label "label";
    /// A line of the source.
    Line "line";
    /// What a `Print` statement says.
    Format "format";
}

/// A short list of values.
pub type Values = SmallVec<[Value; 4]>;

/// One entry point, with its calls inlined and its specialization constants fixed.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// What passes carry over unchanged, apart from adding variables.
    pub declarations: Declarations,
    /// What each invocation runs.
    pub body: Region,
    values: PrimaryMap<Value, ValueInfo>,
    interned: FxHashMap<ValueInfo, Value>,
    labels: u32,
}

/// The tables that statements refer to.
#[derive(Clone, Debug, Default)]
pub struct Declarations {
    /// Invocations in a workgroup along x, y and z.
    pub workgroup_size: [u32; 3],
    /// Whether the shader has subgroup operations, and so may rely on a subgroup running in lockstep.
    pub lockstep: bool,
    /// All memory.
    pub variables: PrimaryMap<Variable, VariableInfo>,
    /// The source lines that statements come from.
    pub lines: PrimaryMap<Line, SourceLine>,
    /// What `Print` statements print.
    pub formats: PrimaryMap<Format, FormatInfo>,
    /// What a specialized program takes for granted.
    pub known: Known,
}

/// Facts about the only dispatch that a program will run.
#[derive(Clone, Debug, Default)]
pub struct Known {
    /// The ids of the workgroups that run it, along each axis. None of the ranges is empty.
    pub workgroups: Option<[std::ops::Range<u32>; 3]>,
    /// The bytes of buffers and push constants. For an array of descriptors, those of the first.
    pub sizes: SecondaryMap<Variable, Option<u32>>,
    /// The variables that the dispatch writes no byte of, under any name.
    pub unwritten: SecondaryMap<Variable, bool>,
}

impl Declarations {
    /// How many invocations a workgroup has.
    pub fn invocations(&self) -> u32 {
        self.workgroup_size.iter().product()
    }
}

/// A line of a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceLine {
    /// The file, as the module names it.
    pub file: Arc<str>,
    /// The line, from 1.
    pub line: u32,
}

/// What a `Print` statement says.
#[derive(Clone, Debug)]
pub struct FormatInfo {
    /// The format string.
    pub text: String,
    /// Each argument's scalar type and component count.
    pub arguments: Vec<(Type, usize)>,
    /// Whom it is for.
    pub purpose: Purpose,
}

/// What becomes of a `Print` statement's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It is the shader's own, from `debugPrintfEXT`.
    Message,
    /// It describes a texel outside its image, and counts as an access out of bounds.
    OutOfBounds,
    /// It describes an image that is not what the shader declares. Only the checker reports it.
    WrongFormat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct ValueInfo {
    ty: Type,
    source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Source {
    Statement,
    Constant(u64),
    Undefined,
}

impl Program {
    /// A program with no statements.
    pub fn new(declarations: Declarations) -> Self {
        Self { declarations, ..Self::default() }
    }

    /// One more than the highest value's number.
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// A value's type.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// The bits of a value that no statement defines. An undefined one counts as zero.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<u64> {
        match self.values[value].source {
            Source::Statement => None,
            Source::Constant(bits) => Some(bits),
            Source::Undefined => Some(0),
        }
    }

    /// Whether the shader may not rely on this constant.
    pub fn is_undefined(&self, value: Value) -> bool {
        self.values[value].source == Source::Undefined
    }

    /// Who owns the memory at `address`, unless it goes through a pointer.
    #[inline]
    pub fn space(&self, address: &Address) -> Option<&Space> {
        address.variable().map(|variable| &self.declarations.variables[variable].space)
    }

    /// The coordinates of an address in an image. They follow its two real indices with a stride of zero, until lowering.
    pub fn texel<'a>(&self, address: &'a Address) -> Option<&'a [Index]> {
        address.indices.get(2..).filter(|_| self.space(address).and_then(Space::contents) == Some(Contents::Texels))
    }

    /// The byte offset of an address whose indices are all constants within their bounds.
    pub fn constant_offset(&self, address: &Address) -> Option<u32> {
        address.indices.iter().try_fold(address.offset, |offset, index| {
            let element = self.constant(index.value)? as u32;
            let inside = element < index.bound.unwrap_or(1 << 31);
            offset.checked_add(element.checked_mul(index.stride).filter(|_| inside)?)
        })
    }

    /// The source line of a statement, if the module has lines.
    pub fn source_line(&self, location: Location) -> Option<&SourceLine> {
        location.line.map(|line| &self.declarations.lines[line])
    }

    pub(crate) fn new_value(&mut self, ty: Type) -> Value {
        self.values.push(ValueInfo { ty, source: Source::Statement })
    }

    pub(crate) fn new_constant(&mut self, ty: Type, bits: u64) -> Value {
        self.intern(ValueInfo { ty, source: Source::Constant(bits & ty.ones()) })
    }

    pub(crate) fn new_undefined(&mut self, ty: Type) -> Value {
        self.intern(ValueInfo { ty, source: Source::Undefined })
    }

    fn intern(&mut self, info: ValueInfo) -> Value {
        *self.interned.entry(info).or_insert_with(|| self.values.push(info))
    }

    pub(crate) fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    /// An unnamed variable that holds one scalar.
    pub(crate) fn new_scalar_variable(&mut self, ty: Type, space: Space) -> Variable {
        self.declarations.variables.push(VariableInfo::new("", space, ty.bytes()))
    }
}

/// Statements that run in order, and where control goes after them.
#[derive(Clone, Debug, Default)]
pub struct Region {
    /// The statements.
    pub statements: Vec<Statement>,
    /// The enclosing block or loop that the region leaves at its end. With none, it yields to its own construct.
    pub exit: Option<Label>,
    /// The values that it hands over.
    pub outputs: Values,
}

impl Region {
    /// Calls `visit` on every statement at any depth, outer ones first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Statement)) {
        for statement in &self.statements {
            visit(statement);
            statement.regions().for_each(|region| region.walk(visit));
        }
    }

    /// Whether `test` holds for a statement at any depth.
    pub fn any(&self, test: &impl Fn(&Statement) -> bool) -> bool {
        self.statements.iter().any(|statement| statement.any(test))
    }

    /// Whether this region, or one within it, ends in an exit for which `test` holds.
    pub fn exits(&self, test: &impl Fn(Label) -> bool) -> bool {
        self.exit.is_some_and(test) || self.statements.iter().any(|statement| statement.exits(test))
    }

    /// Whether it does nothing but yield.
    pub fn is_empty(&self) -> bool {
        self.statements.is_empty() && self.exit.is_none()
    }
}

/// Where a statement comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// Its source line, if the module has lines.
    pub line: Option<Line>,
    /// The offset, in words, of its SPIR-V instruction.
    pub word: u32,
}

/// One step of a region.
#[derive(Clone, Debug)]
pub struct Statement {
    /// What it does.
    pub kind: Kind,
    /// The values that it reads, apart from those in its address.
    pub operands: Values,
    /// The values that it defines.
    pub results: Values,
    /// Where it comes from.
    pub location: Location,
}

/// What a statement does.
#[derive(Clone, Debug)]
pub enum Kind {
    /// Applies a row of the operation table.
    Compute {
        /// The row.
        op: Op,
        /// Whether it must be rounded by itself, and not fused with another.
        precise: bool,
    },
    /// Gives an `i32` that tells the invocation where it is.
    Builtin(Builtin),
    /// Reads adjacent scalars of one type, one for each result. It is in or out of bounds as a whole.
    Load(Address, Ordering),
    /// Writes its operands, which have one type, next to each other. Of lanes that collide, the highest wins.
    Store(Address, Ordering),
    /// Reads and writes one scalar in a single step, lane by lane from the lowest.
    Atomic(AtomicOp, Address, Ordering),
    /// Gives, as an `i32`, the bytes from the address's base to the end of its buffer.
    BufferSize(Address),
    /// Exchanges values between the active lanes of a subgroup.
    Subgroup(SubgroupOp),
    /// Waits for the invocations in the scope that have not returned, and orders memory.
    Barrier(Scope, Ordering),
    /// Prints its operands, or complains with them: see [`Purpose`].
    Print(Format),
    /// Runs the first region where its operand is true, and the second elsewhere.
    If(Box<[Region; 2]>),
    /// Runs the region once.
    Block(Label, Box<Region>),
    /// Runs the region until it exits. The parameters start as the operands, and then take what the region yields.
    Loop(Label, Values, Box<Region>),
}

/// What an invocation can ask about its place. Import derives every other built-in from these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    /// Its index in the workgroup, with x running fastest.
    LocalIndex,
    /// Its index in the subgroup. Lowering replaces it.
    Lane,
    /// Its subgroup's index in the workgroup. Lowering replaces it.
    SubgroupId,
    /// The subgroup size. Lowering replaces it.
    SubgroupSize,
    /// The number of subgroups in the workgroup. Lowering replaces it.
    SubgroupCount,
    /// The workgroup's place along an axis.
    WorkgroupId(u8),
    /// The number of workgroups along an axis.
    WorkgroupCount(u8),
}

/// An exchange between the active lanes of a subgroup. Inactive lanes count as the operation's identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SubgroupOp {
    /// Gives four `i32`s, with a bit set for each active lane whose operand is true.
    Ballot,
    /// Whether this is the lowest active lane.
    Elect,
    /// The operand of the lowest active lane.
    First,
    /// The first operand of the lane that the second names. An inactive or absent lane gives an undefined value.
    Shuffle,
    /// Combines each cluster of at most this many lanes: its upper half into its lower, until one lane is left.
    Reduce(Op, u32),
    /// Combines the lanes up to this one. For d = 1, 2, 4, ..., each lane whose index has the bit d set takes in
    /// the last lane of the d before its own d (Sklansky's order).
    InclusiveScan(Op),
    /// The inclusive scan at the lane before; the identity in the first.
    ExclusiveScan(Op),
}

impl SubgroupOp {
    /// A cluster that covers any subgroup.
    pub const WHOLE: u32 = 1 << 31;
}

impl Statement {
    /// The regions directly within it.
    pub fn regions(&self) -> impl Iterator<Item = &Region> {
        match &self.kind {
            Kind::If(arms) => arms.iter(),
            Kind::Block(_, body) | Kind::Loop(_, _, body) => std::slice::from_ref(&**body).iter(),
            _ => [].iter(),
        }
    }

    /// The regions directly within it, to change them.
    pub fn regions_mut(&mut self) -> impl Iterator<Item = &mut Region> {
        match &mut self.kind {
            Kind::If(arms) => arms.iter_mut(),
            Kind::Block(_, body) | Kind::Loop(_, _, body) => std::slice::from_mut(&mut **body).iter_mut(),
            _ => [].iter_mut(),
        }
    }

    /// A block's or a loop's label.
    #[inline]
    pub fn label(&self) -> Option<Label> {
        match self.kind {
            Kind::Block(label, _) | Kind::Loop(label, ..) => Some(label),
            _ => None,
        }
    }

    /// A loop's parameters; none for any other statement.
    #[inline]
    pub fn parameters(&self) -> &[Value] {
        match &self.kind {
            Kind::Loop(_, parameters, _) => parameters,
            _ => &[],
        }
    }

    /// The values that its regions yield to: a loop's parameters, or else its results.
    pub fn yield_targets(&self) -> &[Value] {
        if let Kind::Loop(_, parameters, _) = &self.kind { parameters } else { &self.results }
    }

    /// The memory that it refers to.
    #[inline]
    pub fn address(&self) -> Option<&Address> {
        match &self.kind {
            Kind::Load(address, _)
            | Kind::Store(address, _)
            | Kind::Atomic(_, address, _)
            | Kind::BufferSize(address) => Some(address),
            _ => None,
        }
    }

    /// The scalars that a load, a store or an atomic moves: only their type and number are of use.
    #[inline]
    pub fn accessed(&self) -> &[Value] {
        if self.results.is_empty() { &self.operands } else { &self.results }
    }

    /// The values that it reads itself, not counting its regions.
    pub fn inputs(&self) -> impl Iterator<Item = Value> {
        self.operands.iter().copied().chain(self.address().into_iter().flat_map(Address::values))
    }

    /// The values that it reads, and those that its own regions hand over.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.inputs().chain(self.regions().flat_map(|region| region.outputs.iter().copied()))
    }

    pub(crate) fn inputs_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let address = match &mut self.kind {
            Kind::Load(address, _)
            | Kind::Store(address, _)
            | Kind::Atomic(_, address, _)
            | Kind::BufferSize(address) => Some(address),
            _ => None,
        };
        self.operands.iter_mut().chain(address.into_iter().flat_map(Address::values_mut))
    }

    /// Whether its results depend on its operands and its invocation alone, so that it may run anywhere.
    pub fn is_pure(&self) -> bool {
        matches!(self.kind, Kind::Compute { .. } | Kind::Builtin(_))
    }

    /// Whether it waits for the whole workgroup.
    #[inline]
    pub fn is_workgroup_barrier(&self) -> bool {
        matches!(self.kind, Kind::Barrier(Scope::Workgroup | Scope::Device, _))
    }

    /// Whether `test` holds for it or for a statement within it.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.regions().any(|region| region.any(test))
    }

    /// Whether a region within it ends in an exit for which `test` holds.
    pub fn exits(&self, test: &impl Fn(Label) -> bool) -> bool {
        self.regions().any(|region| region.exits(test))
    }
}
