//! Writes the steps of a [plan](crate::jit::plan): loops over gangs, and the saving of values between them.

use cranelift_entity::EntityRef;
use lanecraft_ir::{Program, Value};
use rustc_hash::FxHashMap;

use super::code::{Ty, Val};
use super::{Emitter, part_types};
use crate::CompileError;
use crate::jit::analysis::{Analysis, Gang};
use crate::jit::plan::{Home, Homes, Phase, Step};
use crate::memory::Layout;

/// A vector of `bool`s is saved as bits.
fn part_bytes(ty: Ty) -> u64 {
    (ty.bits() * ty.lanes).div_ceil(8).into()
}

pub(super) fn reserve_slots(
    program: &Program,
    gang: Gang,
    analysis: &Analysis,
    homes: &Homes<'_>,
    layout: &mut Layout,
) -> Result<FxHashMap<Value, u64>, CompileError> {
    let restored = (0..program.value_count()).map(Value::new).filter(|&value| homes.restored.contains(value));
    let bytes =
        |value| part_types(program, gang, analysis.shape(value), value).into_iter().map(part_bytes).sum::<u64>();
    restored.map(|value| Ok((value, layout.reserve(bytes(value) * u64::from(gang.count))?))).collect()
}

impl<'a> Emitter<'a> {
    pub(super) fn steps(&mut self, steps: &[Step<'a>]) {
        for step in steps {
            match step {
                Step::Once(statement) => self.statement(statement),
                Step::Phase(phase) => self.code.count(self.gang.count, |index| self.gang(phase, index)),
                Step::Construct(statement, regions) => self.construct(statement, Some(regions)),
            }
        }
    }

    fn gang(&mut self, phase: &Phase<'a>, index: &Val) {
        let (code, Gang { width, count, .. }) = (self.code, self.gang);
        let padding = width * count - self.program.declarations.invocations();
        let mut present = self.active();
        if padding > 0 {
            let is_last = code.compare_with("icmp eq", index, (count - 1).into());
            present = code.select(&is_last, &code.with("lshr", &present, padding.into()), &present);
        }
        code.store(&present, &self.mask);
        (self.gang_index, self.all_on) = (Some(index.clone()), padding == 0);
        self.bundles = Default::default();
        for &input in &phase.inputs {
            self.shortcuts[input] = None;
            match self.homes.of[input] {
                Home::Recomputed(statement, _) => self.statement(statement),
                _ => {
                    self.values[input] =
                        self.slot(input, index).iter().map(|(ty, pointer)| code.load(*ty, pointer)).collect()
                }
            }
        }
        for statement in &phase.statements {
            self.statement(statement);
            statement.results.iter().for_each(|&result| self.save(result, result, index));
        }
        phase.moves.iter().for_each(|&(target, source)| self.save(target, source, index));
        (self.gang_index, self.all_on, self.possible) = (None, true, u128::MAX);
    }

    fn save(&self, target: Value, source: Value, gang: &Val) {
        if self.slots.contains_key(&target) {
            self.parts_for(target, source)
                .iter()
                .zip(self.slot(target, gang))
                .for_each(|(part, (_, pointer))| self.code.store(part, &pointer));
        }
    }

    /// Where a gang saves each part of a value.
    fn slot(&self, value: Value, gang: &Val) -> Vec<(Ty, Val)> {
        let types = self.part_types(value);
        let (first, bytes) = (self.code.advance_by(&self.scratch, self.slots[&value]), part_bytes(types[0]));
        let start = self.code.element(&first, gang, bytes * types.len() as u64);
        (0..).zip(types).map(|(place, ty)| (ty, self.code.advance_by(&start, place * bytes))).collect()
    }
}
