//! Appends statements to a program.

use std::cell::{Cell, Ref, RefCell, RefMut};

use crate::{
    Address, Base, Builtin, Kind, Label, Location, Op, Operands, Ordering, Program, Region, Signature, Space,
    Statement, Term, Type, Value, Values, Variable,
};

/// Appends statements to a program, folding integer constants.
///
/// Its methods take `&self`, so that [`Term`]s can be combined as expressions. It checks no types: the verifier does.
#[derive(Debug)]
pub struct Builder {
    program: RefCell<Program>,
    statements: RefCell<Vec<Statement>>,
    location: Cell<Location>,
    precise: Cell<bool>,
}

impl Builder {
    /// Starts a new body for `program`, whose tables and values are kept.
    pub fn new(program: Program) -> Self {
        Self {
            program: program.into(),
            statements: RefCell::default(),
            location: Cell::default(),
            precise: Cell::default(),
        }
    }

    /// The program, with the statements appended so far as its body.
    pub fn finish(self) -> Program {
        let mut program = self.program.into_inner();
        program.body = Region { statements: self.statements.into_inner(), ..Region::default() };
        program
    }

    /// The program being built. Drop it before appending more.
    pub fn program(&self) -> Ref<'_, Program> {
        self.program.borrow()
    }

    /// The program being built, to add to its tables. Drop it before appending more.
    pub fn program_mut(&self) -> RefMut<'_, Program> {
        self.program.borrow_mut()
    }

    /// Sets where the following statements come from.
    pub fn locate(&self, location: Location) {
        self.location.set(location);
    }

    /// Sets whether the following operations are `precise`, and returns the former setting.
    pub fn set_precise(&self, precise: bool) -> bool {
        self.precise.replace(precise)
    }

    /// A value's type.
    pub fn ty(&self, value: Value) -> Type {
        self.program().ty(value)
    }

    /// A constant's bits.
    pub fn bits(&self, value: Value) -> Option<u64> {
        self.program().constant(value)
    }

    /// A value as part of an expression.
    pub fn term(&self, value: Value) -> Term<'_> {
        Term { builder: self, value }
    }

    /// The constant with these bits.
    pub fn constant(&self, ty: Type, bits: u64) -> Term<'_> {
        let value = self.program_mut().new_constant(ty, bits);
        self.term(value)
    }

    /// An `i32` constant.
    pub fn int(&self, number: u32) -> Term<'_> {
        self.constant(Type::I32, number.into())
    }

    /// A `bool` constant.
    pub fn boolean(&self, truth: bool) -> Term<'_> {
        self.constant(Type::Bool, truth.into())
    }

    /// A value that the shader may not rely on.
    pub fn undefined(&self, ty: Type) -> Value {
        self.program_mut().new_undefined(ty)
    }

    /// A label for a block or a loop.
    pub fn label(&self) -> Label {
        self.program_mut().new_label()
    }

    /// Values of these types, for a statement to define.
    pub fn values(&self, types: impl IntoIterator<Item = Type>) -> Values {
        types.into_iter().map(|ty| self.program_mut().new_value(ty)).collect()
    }

    /// Appends a statement as it is.
    pub fn append(&self, statement: Statement) {
        self.statements.borrow_mut().push(statement);
    }

    /// Appends a statement, and returns its results.
    pub fn push(&self, kind: Kind, operands: &[Value], types: impl IntoIterator<Item = Type>) -> Values {
        let results = self.values(types);
        self.append(Statement {
            kind,
            operands: operands.into(),
            results: results.clone(),
            location: self.location.get(),
        });
        results
    }

    /// Appends a statement, and returns its results as parts of expressions.
    pub fn terms(&self, kind: Kind, operands: &[Value], types: impl IntoIterator<Item = Type>) -> Vec<Term<'_>> {
        self.push(kind, operands, types).into_iter().map(|value| self.term(value)).collect()
    }

    /// Collects what `build` appends, instead of adding it to the current region.
    pub fn collect<T>(&self, build: impl FnOnce() -> T) -> (Vec<Statement>, T) {
        let (outer, location) = (self.statements.take(), self.location.get());
        let outcome = build();
        self.locate(location);
        (self.statements.replace(outer), outcome)
    }

    /// The region that `build` appends, which yields what `build` returns.
    pub fn region(&self, build: impl FnOnce() -> Values) -> Region {
        let (statements, outputs) = self.collect(build);
        Region { statements, exit: None, outputs }
    }

    /// Appends an `if` with no results.
    pub fn when(&self, condition: Value, then: Region) {
        self.push(Kind::If(Box::new([then, Region::default()])), &[condition], []);
    }

    /// Applies an operation whose result type follows from its operands.
    pub fn apply(&self, op: Op, operands: &[Value]) -> Term<'_> {
        let typed_by = if op == Op::Select { operands.last() } else { operands.first() };
        let ty = match (op.signature(), typed_by) {
            (Signature::Compare(_), _) | (_, None) => Type::Bool,
            (_, Some(&operand)) => self.ty(operand),
        };
        self.compute(op, operands, ty)
    }

    /// Applies an operation. Only integer operations with a defined result are folded: the checker must see the
    /// undefined ones, and float controls may yet change the others.
    pub fn compute(&self, op: Op, operands: &[Value], ty: Type) -> Term<'_> {
        let plain = |&operand: &Value| {
            !self.program().is_undefined(operand) && (op == Op::Bitcast || !self.ty(operand).is_float())
        };
        let defined = operands.iter().all(plain) && (op == Op::Bitcast || !ty.is_float());
        match self.constant_operands(op, operands, ty) {
            Some(constants) if defined && !op.is_undefined(&constants) => self.constant(ty, op.evaluate(&constants)),
            _ => self.term(self.push(Kind::Compute { op, precise: self.precise.get() }, operands, [ty])[0]),
        }
    }

    /// The operands' bits, if they are constants of the right types and `op` gives the same on every machine.
    pub fn constant_operands(&self, op: Op, operands: &[Value], result: Type) -> Option<Operands> {
        let (mut bits, mut types) = ([0; 4], [result; 4]);
        for (place, &operand) in operands.iter().take(4).enumerate() {
            (bits[place], types[place]) = (self.bits(operand)?, self.ty(operand));
        }
        let foldable = !op.is_approximate() && op.accepts(types.get(..operands.len())?, result);
        foldable.then_some(Operands { ty: types[0], result, bits })
    }

    /// Reads a built-in.
    pub fn builtin(&self, builtin: Builtin) -> Term<'_> {
        self.term(self.push(Kind::Builtin(builtin), &[], [Type::I32])[0])
    }

    /// An unnamed variable that holds one scalar.
    pub fn scalar_variable(&self, ty: Type, space: Space) -> Variable {
        self.program_mut().new_scalar_variable(ty, space)
    }

    /// Reads the scalar at the start of a variable.
    pub fn get(&self, variable: Variable, ty: Type) -> Term<'_> {
        self.term(self.push(Kind::Load(Address::start(Base::Variable(variable)), Ordering::default()), &[], [ty])[0])
    }

    /// Writes the scalar at the start of a variable.
    pub fn set(&self, variable: Variable, value: Value) {
        self.push(Kind::Store(Address::start(Base::Variable(variable)), Ordering::default()), &[value], []);
    }
}
