//! Routes values that are used outside their region through variables.
//!
//! SPIR-V lets a value be used wherever its definition dominates, such as after the loop that computes it. Lanes
//! leave a loop at different times, so here that must be explicit. Promotion later turns the variables into results.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use crate::{Builder, Program, Region, Space, Value, Variable};

/// Makes every use of a value lie within the region that defines it.
pub fn close(mut program: Program) -> Program {
    let mut body = std::mem::take(&mut program.body);
    let mut closer = Closer { builder: Builder::new(program), visible: EntitySet::new(), homes: FxHashMap::default() };
    closer.load_escaped(&mut body, &[]);
    if !closer.homes.is_empty() {
        closer.store_escaped(&mut body, &[]);
    }
    let mut program = closer.builder.finish();
    program.body = body;
    program
}

struct Closer {
    builder: Builder,
    visible: EntitySet<Value>,
    homes: FxHashMap<Value, Variable>,
}

impl Closer {
    fn load_escaped(&mut self, region: &mut Region, parameters: &[Value]) {
        self.visible.extend(parameters.iter().copied());
        let mut statements = Vec::with_capacity(region.statements.len());
        for mut statement in std::mem::take(&mut region.statements) {
            self.builder.locate(statement.location);
            statement.inputs_mut().for_each(|value| self.reach(value, &mut statements));
            let parameters = statement.parameters().to_vec();
            statement.regions_mut().for_each(|inner| self.load_escaped(inner, &parameters));
            self.visible.extend(statement.results.iter().copied());
            statements.push(statement);
        }
        region.outputs.iter_mut().for_each(|value| self.reach(value, &mut statements));
        for &value in statements.iter().flat_map(|statement| &statement.results).chain(parameters) {
            self.visible.remove(value);
        }
        region.statements = statements;
    }

    fn reach(&mut self, value: &mut Value, statements: &mut Vec<crate::Statement>) {
        let builder = &self.builder;
        if self.visible.contains(*value) || builder.bits(*value).is_some() {
            return;
        }
        let ty = builder.ty(*value);
        let home = *self.homes.entry(*value).or_insert_with(|| builder.scalar_variable(ty, Space::Private));
        let (load, loaded) = builder.collect(|| builder.get(home, ty).value);
        statements.extend(load);
        *value = loaded;
    }

    fn store_escaped(&self, region: &mut Region, parameters: &[Value]) {
        let store = |values: &[Value]| {
            for value in values {
                self.homes.get(value).inspect(|&&home| self.builder.set(home, *value));
            }
        };
        let statements = std::mem::take(&mut region.statements);
        (region.statements, ()) = self.builder.collect(|| {
            store(parameters);
            for mut statement in statements {
                let (parameters, results) = (statement.parameters().to_vec(), statement.results.clone());
                statement.regions_mut().for_each(|inner| self.store_escaped(inner, &parameters));
                self.builder.locate(statement.location);
                self.builder.append(statement);
                store(&results);
            }
        });
    }
}
