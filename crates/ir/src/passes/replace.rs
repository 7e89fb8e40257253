//! Walks a program and lets a pass replace single statements.

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};

use crate::{Builder, Program, Region, Statement, Value, Values};

/// Which values stand for which.
#[derive(Default)]
pub(super) struct Substitution(SecondaryMap<Value, PackedOption<Value>>);

impl Substitution {
    pub fn insert(&mut self, old: &[Value], new: &[Value]) {
        for (&old, &new) in old.iter().zip(new) {
            self.0[old] = new.into();
        }
    }

    pub fn get(&self, value: Value) -> Option<Value> {
        self.0[value].expand()
    }

    pub fn apply<'a>(&self, values: impl IntoIterator<Item = &'a mut Value>) {
        for value in values {
            *value = self.get(*value).unwrap_or(*value);
        }
    }
}

/// Calls `rule` on each statement in order. Where it returns values, what it appended takes the statement's place
/// and the values take the place of its results.
pub(super) fn replace(mut program: Program, rule: &mut impl FnMut(&Builder, &Statement) -> Option<Values>) -> Program {
    let mut body = std::mem::take(&mut program.body);
    let builder = Builder::new(program);
    replace_in(&mut body, &builder, &mut Substitution::default(), rule);
    let mut program = builder.finish();
    program.body = body;
    program
}

fn replace_in(
    region: &mut Region,
    builder: &Builder,
    substitution: &mut Substitution,
    rule: &mut impl FnMut(&Builder, &Statement) -> Option<Values>,
) {
    let statements = std::mem::take(&mut region.statements);
    (region.statements, ()) = builder.collect(|| {
        for mut statement in statements {
            substitution.apply(statement.inputs_mut());
            statement.regions_mut().for_each(|inner| replace_in(inner, builder, substitution, rule));
            builder.locate(statement.location);
            match rule(builder, &statement) {
                Some(values) => substitution.insert(&statement.results, &values),
                None => builder.append(statement),
            }
        }
    });
    substitution.apply(&mut region.outputs);
}
