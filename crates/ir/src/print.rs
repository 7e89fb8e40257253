//! Prints programs for people.

use std::fmt::{self, Display, Formatter};

use crate::{Address, AtomicOp, Base, Contents, Kind, Line, Program, Region, Space, Statement, Type, Value, Variable};

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.declarations.workgroup_size;
        writeln!(f, "workgroup {x} x {y} x {z}")?;
        let mut used = std::collections::BTreeSet::new();
        self.body.walk(&mut |statement| used.extend(statement.address().and_then(Address::variable)));
        let mut printer = Printer { program: self, line: None };
        for variable in used {
            writeln!(f, "{}: {}", printer.variable(variable), printer.space(variable))?;
        }
        printer.region(f, &self.body, 0)
    }
}

/// One statement, without its regions.
pub(crate) fn heading(program: &Program, statement: &Statement) -> String {
    Printer { program, line: None }.heading(statement)
}

struct Printer<'p> {
    program: &'p Program,
    line: Option<Line>,
}

impl Printer<'_> {
    fn region(&mut self, f: &mut Formatter<'_>, region: &Region, depth: usize) -> fmt::Result {
        let indent = "  ".repeat(depth);
        for statement in &region.statements {
            write!(f, "{indent}{}", self.heading(statement))?;
            let mut regions = statement.regions().peekable();
            let nested = regions.peek().is_some();
            f.write_str(if nested { " {" } else { "" })?;
            if std::mem::replace(&mut self.line, statement.location.line) != statement.location.line
                && let Some(source) = self.program.source_line(statement.location)
            {
                write!(f, "  ; line {}", source.line)?;
            }
            writeln!(f)?;
            for (place, inner) in regions.enumerate() {
                if place > 0 && !(inner.is_empty() && inner.outputs.is_empty()) {
                    writeln!(f, "{indent}}} else {{")?;
                }
                self.region(f, inner, depth + 1)?;
            }
            if nested {
                writeln!(f, "{indent}}}")?;
            }
        }
        match region.exit {
            Some(label) => writeln!(f, "{indent}{}", format!("exit {label} {}", self.list(&region.outputs)).trim_end()),
            None if region.outputs.is_empty() => Ok(()),
            None => writeln!(f, "{indent}yield {}", self.list(&region.outputs)),
        }
    }

    fn heading(&self, statement: &Statement) -> String {
        let operands = self.list(&statement.operands);
        let action = match &statement.kind {
            Kind::Compute { op, precise } => format!("{op}{} {operands}", if *precise { ".precise" } else { "" }),
            Kind::Builtin(builtin) => format!("{builtin:?}"),
            Kind::Load(address, _) => format!("load {}", self.address(address)),
            Kind::Store(address, _) => format!("store {} <- {operands}", self.address(address)),
            Kind::Atomic(AtomicOp::Update(op), address, _) => {
                format!("atomic {op} {} <- {operands}", self.address(address))
            }
            Kind::Atomic(op, address, _) => format!("atomic {op:?} {} {operands}", self.address(address)),
            Kind::BufferSize(address) => format!("size {}", self.address(address)),
            Kind::Subgroup(op) => format!("subgroup {op:?} {operands}"),
            Kind::Barrier(scope, ordering) => format!("barrier {scope:?}, memory {:?}", ordering.scope),
            Kind::Print(format) => format!("print {:?} {operands}", self.program.declarations.formats[*format].text),
            Kind::If(_) => format!("if {operands}"),
            Kind::Block(label, _) => format!("block {label}"),
            Kind::Loop(label, parameters, _) => {
                let pairs = parameters.iter().zip(&statement.operands);
                format!(
                    "loop {label} ({})",
                    join(pairs.map(|(parameter, &first)| format!("{parameter} = {}", self.value(first))))
                )
            }
        };
        let results = join(statement.results.iter().map(|&result| format!("{result}: {}", self.program.ty(result))));
        format!("{results}{}{}", if results.is_empty() { "" } else { " = " }, action.trim_end())
    }

    fn list(&self, values: &[Value]) -> String {
        join(values.iter().map(|&value| self.value(value)))
    }

    fn value(&self, value: Value) -> String {
        match (self.program.constant(value), self.program.ty(value)) {
            (None, _) => value.to_string(),
            _ if self.program.is_undefined(value) => "undefined".into(),
            (Some(bits), Type::Bool) => (bits != 0).to_string(),
            (Some(bits), Type::F64) => format!("{:?}", f64::from_bits(bits)),
            (Some(bits), ty) if ty.is_float() => format!("{:?}", ty.decode(bits) as f32),
            (Some(bits), ty) => ty.signed(bits).to_string(),
        }
    }

    fn variable(&self, variable: Variable) -> String {
        match &*self.program.declarations.variables[variable].name {
            "" => variable.to_string(),
            name => format!("{}.{}", name.escape_debug(), variable.as_u32()),
        }
    }

    fn space(&self, variable: Variable) -> String {
        let info = &self.program.declarations.variables[variable];
        match &info.space {
            Space::Private => format!("private, {} bytes", info.size),
            Space::Shared { zeroed } => format!("shared, {} bytes{}", info.size, if *zeroed { ", zeroed" } else { "" }),
            Space::Constant(_) => format!("constant, {} bytes", info.size),
            Space::Push => "push constants".into(),
            Space::Buffer(at) => {
                let kind = match at.contents {
                    Contents::Storage => "buffer",
                    Contents::Uniform => "uniform",
                    Contents::Texels => "image",
                    Contents::ImageTable => "image table",
                };
                format!("{kind} {}:{}", at.set, at.binding)
            }
        }
    }

    fn address(&self, address: &Address) -> String {
        let mut text = match address.base {
            Base::Variable(variable) => self.variable(variable),
            Base::Descriptor { variable, index, .. } => format!("{}<{}>", self.variable(variable), self.value(index)),
            Base::Pointer(pointer) => format!("*{}", self.value(pointer)),
        };
        if address.offset != 0 {
            text += &format!("+{}", address.offset);
        }
        for index in &address.indices {
            let bound = index.bound.map(|bound| format!(" of {bound}")).unwrap_or_default();
            text += &format!("[{}{bound} * {}]", self.value(index.value), index.stride);
        }
        text
    }
}

fn join(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}
