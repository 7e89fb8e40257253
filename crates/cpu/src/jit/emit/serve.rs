//! Hands a statement to the Rust side, lane by lane, and runs short loops over the active lanes in place.

use std::mem::offset_of;

use lanecraft_ir::{Program, Statement, Value};

use super::code::{Change, Code, Ty, Val};
use super::{Emitter, context};
use crate::jit::analysis::Gang;
use crate::jit::runtime::{Context, MASK_BYTES, Site, Slot};

/// The values that a loop over lanes may read and write: an offset, and four components.
const LANE_LOOP_VALUES: usize = 6;
const UNROLLED_LANES: u32 = 8;

/// The stack memory through which vectors are reached one lane at a time.
pub(super) struct Exchange {
    area: Val,
    /// The room for one value.
    slot_bytes: u64,
    pub sites: Vec<Site>,
}

impl Exchange {
    pub fn new(code: &Code, program: &Program, gang: Gang) -> Self {
        let mut most = LANE_LOOP_VALUES;
        program.body.walk(&mut |statement| {
            if statement.regions().next().is_none() {
                most = most.max(statement.inputs().count() + statement.results.len());
            }
        });
        // The first slot is the mask's. Each has room for a word at its last lane.
        let slot_bytes = (8 * u64::from(gang.width)).max(MASK_BYTES);
        let area = code.temporary(Ty::int(8).times(slot_bytes as u32 * (most as u32 + 1)));
        Self { area, slot_bytes, sites: Vec::new() }
    }

    fn offset(&self, slot: usize) -> u64 {
        (slot as u64 + 1) * self.slot_bytes
    }
}

impl Emitter<'_> {
    /// Returns the parts of all the results.
    pub(super) fn serve(&mut self, statement: &Statement) -> Vec<Val> {
        let (code, area) = (self.code, self.exchange.area.clone());
        let inputs: Vec<_> = statement.inputs().filter(|&value| self.program.constant(value).is_none()).collect();
        let slot = |(place, &value): (usize, &Value)| Slot {
            value,
            shape: self.shape(value).clone(),
            offset: self.exchange.offset(place),
        };
        let results = (inputs.len()..).zip(&statement.results).map(slot).collect();
        let site = Site {
            statement: statement.clone(),
            lanes: self.gang.width,
            inputs: inputs.iter().enumerate().map(slot).collect(),
            results,
        };
        code.store(&code.resize("zext", &self.active(), Ty::int(self.gang.width.max(8))), &area);
        for slot in &site.inputs {
            for (place, part) in (0..).zip(self.parts_for(slot.value, slot.value)) {
                let part = if part.ty.bits() == 1 { code.convert("zext", &part, Ty::int(8)) } else { part };
                code.store(&part, &code.advance_by(&area, slot.offset + place * u64::from(part.ty.bytes())));
            }
        }
        // Read here, and not hoisted, so that a cold path holds no register.
        let serve = code.load_as(Ty::POINTER, &context(code, offset_of!(Context, serve)), Change::AtAnyTime).name;
        let (number, first) = (self.exchange.sites.len(), self.first_lane());
        code.line(format_args!("call void {serve}(ptr %context, i32 {number}, {first}, {area}) cold nounwind"));
        let mut parts = Vec::new();
        for slot in &site.results {
            for (place, ty) in (0..).zip(self.part_types(slot.value)) {
                parts.push(code.load(ty, &code.advance_by(&area, slot.offset + place * u64::from(ty.bytes()))));
            }
        }
        self.exchange.sites.push(site);
        parts
    }

    /// Puts a vector where its lanes can be read one by one.
    pub(super) fn spill(&self, slot: usize, vector: &Val) -> Val {
        let pointer = self.code.advance_by(&self.exchange.area, self.exchange.offset(slot));
        self.code.store(vector, &pointer);
        pointer
    }

    /// Runs `body` on the inputs' scalars in each active lane, from the lowest, and returns its results as vectors.
    /// A `busy` loop gets a second, unrolled copy for when all lanes are active.
    pub(super) fn each_lane(
        &self,
        inputs: &[Val],
        results: &[Ty],
        busy: bool,
        body: impl Fn(&[Val]) -> Vec<Val>,
    ) -> Vec<Val> {
        let (code, width) = (self.code, self.gang.width);
        if width == 1 {
            return body(inputs);
        }
        let sources: Vec<_> = inputs
            .iter()
            .enumerate()
            .map(|(slot, input)| input.constant.ok_or_else(|| self.spill(slot, input)))
            .collect();
        let targets: Vec<_> = (0..results.len())
            .map(|slot| code.advance_by(&self.exchange.area, self.exchange.offset(inputs.len() + slot)))
            .collect();
        let one_lane = |lane: &Val, ahead: u32| {
            let at = |array: &Val, ty: Ty| {
                code.advance_by(&code.element(array, lane, ty.bytes().into()), (ahead * ty.bytes()).into())
            };
            let read = |(source, input): (&Result<u64, Val>, &Val)| match source {
                Ok(constant) => Val::scalar(input.ty.times(1), *constant),
                Err(array) => code.load(input.ty.times(1), &at(array, input.ty)),
            };
            let outputs = body(&sources.iter().zip(inputs).map(read).collect::<Vec<_>>());
            outputs.iter().zip(&targets).for_each(|(output, target)| code.store(output, &at(target, output.ty)));
        };
        let (partial, done, step) = (code.block("partial"), code.block("done"), UNROLLED_LANES.min(width));
        if busy {
            code.hope(&self.is_full(), partial);
            code.count(width / step, |round| {
                (0..step).for_each(|ahead| one_lane(&code.with("mul", round, step.into()), ahead))
            });
            code.jump(done);
        }
        if !busy || code.enter_if_targeted(partial) {
            code.repeat(&self.active(), |lanes| {
                one_lane(&code.intrinsic("cttz", &[lanes, &Val::scalar(Ty::BOOL, 1)]), 0);
                let rest = code.binary("and", lanes, &code.with("sub", lanes, 1));
                let again = code.compare_with("icmp ne", &rest, 0);
                (rest, again)
            });
            code.jump(done);
        }
        code.enter(done);
        results.iter().zip(&targets).map(|(ty, target)| code.load(ty.times(width), target)).collect()
    }
}
