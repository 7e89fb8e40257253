//! Writes one LLVM function as text. Only numbers and our own names go into it, never a name from the shader.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fmt::{self, Display, Write};
use std::rc::Rc;

use lanecraft_ir::Type;
use rustc_hash::FxHashMap;

use super::split::{self, Split};
use crate::jit::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Element {
    Int(u32),
    Float(u32),
    Pointer,
}

/// An LLVM type. One lane is a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Ty {
    pub element: Element,
    pub lanes: u32,
}

impl Ty {
    pub const BOOL: Self = Self::int(1);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const POINTER: Self = Self { element: Element::Pointer, lanes: 1 };

    pub const fn int(bits: u32) -> Self {
        Self { element: Element::Int(bits), lanes: 1 }
    }

    pub const fn float(bits: u32) -> Self {
        Self { element: Element::Float(bits), lanes: 1 }
    }

    /// An `f16` is held as an integer, since it is only moved and converted.
    pub fn of(ty: Type) -> Self {
        if matches!(ty, Type::F32 | Type::F64) { Self::float(ty.bits()) } else { Self::int(ty.bits()) }
    }

    pub fn times(self, lanes: u32) -> Self {
        Self { lanes, ..self }
    }

    /// The bits of one element.
    pub fn bits(self) -> u32 {
        match self.element {
            Element::Int(bits) | Element::Float(bits) => bits,
            Element::Pointer => 64,
        }
    }

    /// The bytes of one element.
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// How it is spelled in the name of an intrinsic.
    pub fn suffix(self) -> String {
        let lanes = if self.lanes > 1 { format!("v{}", self.lanes) } else { String::new() };
        match self.element {
            Element::Int(bits) => format!("{lanes}i{bits}"),
            Element::Float(bits) => format!("{lanes}f{bits}"),
            Element::Pointer => format!("{lanes}p0"),
        }
    }
}

impl Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.element {
            _ if self.lanes > 1 => write!(f, "<{} x {}>", self.lanes, self.times(1)),
            Element::Int(bits) => write!(f, "i{bits}"),
            Element::Float(16) => f.write_str("half"),
            Element::Float(32) => f.write_str("float"),
            Element::Float(_) => f.write_str("double"),
            Element::Pointer => f.write_str("ptr"),
        }
    }
}

/// An LLVM value, which prints with its type.
#[derive(Clone, Debug)]
pub(super) struct Val {
    pub ty: Ty,
    pub name: Rc<str>,
    /// The bits of every lane, if that is known.
    pub constant: Option<u64>,
}

impl Val {
    pub fn named(ty: Ty, name: &str) -> Self {
        Self { ty, name: name.into(), constant: None }
    }

    pub fn zero(ty: Ty) -> Self {
        Self { ty, name: "zeroinitializer".into(), constant: Some(0) }
    }

    /// A scalar. An integer wider than 64 bits is sign-extended.
    pub fn scalar(ty: Ty, bits: u64) -> Self {
        let unused = 64u32.saturating_sub(ty.bits());
        let name = match ty.element {
            Element::Float(width) => format!("bitcast (i{width} {} to {ty})", (bits << unused) as i64 >> unused),
            Element::Int(1) => (bits & 1 != 0).to_string(),
            _ => ((bits << unused) as i64 >> unused).to_string(),
        };
        Self { ty, name: name.into(), constant: Some(bits << unused >> unused) }
    }

    /// A constant with these lanes.
    pub fn lanes(element: Ty, lanes: impl IntoIterator<Item = u64>) -> Self {
        let lanes: Vec<_> = lanes.into_iter().map(|bits| Self::scalar(element, bits)).collect();
        match &lanes[..] {
            [only] => only.clone(),
            _ => Self::named(element.times(lanes.len() as u32), &format!("<{}>", list(&lanes))),
        }
    }
}

impl Display for Val {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

pub(super) fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut text = String::new();
    for (place, item) in items.into_iter().enumerate() {
        let _ = write!(text, "{}{item}", if place > 0 { ", " } else { "" });
    }
    text
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Block(u32, &'static str);

impl Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.1, self.0)
    }
}

/// When the memory that a load reads may change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Change {
    Never,
    ByStores,
    AtAnyTime,
}

/// Paths that meet in one block, each with its own values.
pub(super) struct Join {
    block: Block,
    incoming: Vec<(Block, Vec<Val>)>,
}

impl Join {
    pub fn is_empty(&self) -> bool {
        self.incoming.is_empty()
    }
}

pub(super) struct Code {
    pub target: Target,
    /// What runs once, before the body.
    entry: RefCell<String>,
    body: RefCell<String>,
    declarations: RefCell<BTreeSet<String>>,
    names: Cell<u32>,
    current: Cell<Block>,
    /// The number of names at the last conditional branch.
    last_branch: Cell<u32>,
    targeted: RefCell<BTreeSet<Block>>,
    /// The number of names at the last cut, if there has been one.
    last_cut: Cell<Option<u32>>,
    /// By their numbers, the type of each value and what each variable holds.
    values: RefCell<FxHashMap<u32, Ty>>,
    variables: RefCell<FxHashMap<u32, Ty>>,
}

impl Code {
    pub fn new(target: Target) -> Self {
        let (entry, body, declarations, targeted, last_cut, values, variables) = Default::default();
        Self {
            target,
            entry,
            body,
            declarations,
            names: 1.into(),
            current: Block(0, "entry").into(),
            last_branch: 0.into(),
            targeted,
            last_cut,
            values,
            variables,
        }
    }

    /// The module. If the function was cut, `find_frame` makes room for so many bytes, and defines `%frame` as them.
    pub fn finish<E>(self, name: &str, find_frame: impl FnOnce(u64) -> Result<String, E>) -> Result<String, E> {
        let declarations: String = self.declarations.into_inner().into_iter().collect();
        let text = &format!("entry0:\n{}{}", self.entry.into_inner(), self.body.into_inner());
        let functions = if self.last_cut.get().is_some() {
            let (values, variables) = (&self.values.into_inner(), &self.variables.into_inner());
            let split = Split::new(split::Function { text, values, variables });
            split.write(name, &find_frame(split.frame_bytes)?)
        } else {
            format!("define i32 @{name}(ptr %context) nounwind \"probe-stack\"=\"inline-asm\" {{\n{text}}}\n")
        };
        Ok(format!(
            "{declarations}\n{functions}\n\
             !0 = !{{!\"branch_weights\", i32 10000, i32 1}}\n!1 = !{{!\"branch_weights\", i32 7, i32 1}}\n!2 = !{{}}\n"
        ))
    }

    /// Starts another piece of the function; see [`split`]. No [`Join`] may be open.
    pub fn cut(&self) {
        self.fall_into(self.block(split::PIECE));
        self.last_cut.set(Some(self.names.get()));
    }

    /// About how many instructions have been written since the last cut.
    pub fn piece_length(&self) -> u32 {
        self.names.get() - self.last_cut.get().unwrap_or(0)
    }

    fn number(&self) -> u32 {
        self.names.replace(self.names.get() + 1)
    }

    /// Writes an instruction that has no result.
    pub fn line(&self, text: fmt::Arguments<'_>) {
        let _ = writeln!(self.body.borrow_mut(), "  {text}");
    }

    /// A name for a value that is defined later.
    pub fn reserve(&self, ty: Ty) -> Val {
        let number = self.number();
        self.values.borrow_mut().insert(number, ty);
        Val::named(ty, &format!("%v{number}"))
    }

    pub fn value(&self, ty: Ty, text: fmt::Arguments<'_>) -> Val {
        let value = self.reserve(ty);
        self.line(format_args!("{} = {text}", value.name));
        value
    }

    /// Puts what `write` writes, which must not branch, at the function's start.
    pub fn at_entry<T>(&self, write: impl FnOnce() -> T) -> T {
        self.body.swap(&self.entry);
        let outcome = write();
        self.body.swap(&self.entry);
        outcome
    }

    pub fn block(&self, name: &'static str) -> Block {
        Block(self.number(), name)
    }

    pub fn current(&self) -> Block {
        self.current.get()
    }

    /// About how many instructions have been written since the last conditional branch.
    pub fn block_length(&self) -> u32 {
        self.names.get() - self.last_branch.get()
    }

    pub fn enter(&self, block: Block) {
        let _ = writeln!(self.body.borrow_mut(), "{block}:");
        self.current.set(block);
    }

    /// Enters the block if anything branches to it, and returns whether it did.
    pub fn enter_if_targeted(&self, block: Block) -> bool {
        self.targeted.borrow().contains(&block).then(|| self.enter(block)).is_some()
    }

    pub fn jump(&self, block: Block) {
        self.targeted.borrow_mut().insert(block);
        self.line(format_args!("br label %{block}"));
    }

    pub fn fall_into(&self, block: Block) {
        self.jump(block);
        self.enter(block);
    }

    pub fn branch(&self, condition: &Val, then: Block, otherwise: Block) {
        self.weighted_branch(condition, then, otherwise, "");
    }

    fn weighted_branch(&self, condition: &Val, then: Block, otherwise: Block, weights: &str) {
        self.last_branch.set(self.names.get());
        self.targeted.borrow_mut().extend([then, otherwise]);
        self.line(format_args!("br {condition}, label %{then}, label %{otherwise}{weights}"));
    }

    fn proceed_with(&self, condition: &Val, otherwise: Block, weights: &str) {
        if condition.constant != Some(1) {
            let next = self.block("then");
            self.weighted_branch(condition, next, otherwise, weights);
            self.enter(next);
        }
    }

    /// Goes on if the condition holds, and else to `otherwise`.
    pub fn proceed_if(&self, condition: &Val, otherwise: Block) {
        self.proceed_with(condition, otherwise, "");
    }

    /// As [`Code::proceed_if`], for a condition that mostly holds.
    pub fn hope(&self, condition: &Val, otherwise: Block) {
        self.proceed_with(condition, otherwise, ", !prof !1");
    }

    /// As [`Code::proceed_if`], for a condition that all but always holds.
    pub fn expect(&self, condition: &Val, otherwise: Block) {
        self.proceed_with(condition, otherwise, ", !prof !0");
    }

    pub fn join(&self) -> Join {
        Join { block: self.block("join"), incoming: Vec::new() }
    }

    pub fn arrive(&self, join: &mut Join, values: Vec<Val>) {
        join.incoming.push((self.current(), values));
        self.jump(join.block);
    }

    pub fn meet(&self, join: Join) -> Vec<Val> {
        self.enter(join.block);
        let phi = |(place, first): (usize, &Val)| {
            let sources =
                list(join.incoming.iter().map(|(block, values)| format!("[{}, %{block}]", values[place].name)));
            self.value(first.ty, format_args!("phi {} {sources}", first.ty))
        };
        join.incoming.first().map_or_else(Vec::new, |(_, first)| first.iter().enumerate().map(phi).collect())
    }

    /// A loop that runs at least once. `body` returns the next state and whether to go round again.
    pub fn repeat(&self, initial: &Val, body: impl FnOnce(&Val) -> (Val, Val)) {
        let (state, head, end) = (self.variable(initial), self.block("repeat"), self.block("done"));
        self.fall_into(head);
        let (next, again) = body(&self.load(initial.ty, &state));
        self.store(&next, &state);
        self.branch(&again, head, end);
        self.enter(end);
    }

    /// Runs `body` with each `i32` below `count`, of which there is at least one.
    pub fn count(&self, count: u32, body: impl FnOnce(&Val)) {
        if count == 1 {
            return body(&Val::zero(Ty::I32));
        }
        self.repeat(&Val::zero(Ty::I32), |index| {
            body(index);
            let next = self.with("add", index, 1);
            let again = self.compare_with("icmp ne", &next, count.into());
            (next, again)
        });
    }

    /// A stack slot that keeps its contents from one statement to the next.
    pub fn allocate(&self, ty: Ty) -> Val {
        self.variables.borrow_mut().insert(self.names.get(), ty);
        self.temporary(ty)
    }

    /// A stack slot for use within a statement.
    pub fn temporary(&self, ty: Ty) -> Val {
        self.at_entry(|| {
            self.value(
                Ty::POINTER,
                format_args!("alloca {ty}, align {}", (ty.bytes() * ty.lanes).next_power_of_two().min(64)),
            )
        })
    }

    /// A stack slot that holds `initial` from here on. LLVM turns it into phis.
    pub fn variable(&self, initial: &Val) -> Val {
        let slot = self.allocate(initial.ty);
        self.store(initial, &slot);
        slot
    }

    pub fn call(&self, ty: Option<Ty>, function: &str, arguments: &[&Val]) -> Val {
        let result = ty.map_or("void".into(), |ty| ty.to_string());
        self.declarations
            .borrow_mut()
            .insert(format!("declare {result} @{function}({})\n", list(arguments.iter().map(|argument| argument.ty))));
        let call = format!("call {result} @{function}({})", list(arguments));
        match ty {
            Some(ty) => self.value(ty, format_args!("{call}")),
            None => {
                self.line(format_args!("{call}"));
                Val::zero(Ty::BOOL)
            }
        }
    }
}
