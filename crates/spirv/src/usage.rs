//! Which variables an entry point refers to, and which it may write.
//!
//! This reads only how pointers flow, so it also works on modules that import cannot translate.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use crate::module::Instruction;
use crate::{Id, Module, Result};

#[derive(Default)]
pub(crate) struct Usage {
    used: FxHashSet<Id>,
    /// Pointers that may be written other than by a single direct `OpStore`.
    changed: FxHashSet<Id>,
    /// The first value stored straight to each pointer.
    stored: FxHashMap<Id, Id>,
    /// The pointers that each pointer may be derived from.
    origins: FxHashMap<Id, Vec<Id>>,
    /// The pointer that each value was loaded through, and the storage images that are written and read.
    loads: FxHashMap<Id, Id>,
    written_images: FxHashSet<Id>,
    read_images: FxHashSet<Id>,
}

impl Usage {
    pub fn of(module: &Module, entry: Id) -> Result<Self> {
        let mut usage = Self::default();
        let (mut pending, mut seen) = (vec![entry], FxHashSet::default());
        while let Some(function) = pending.pop() {
            if seen.insert(function) {
                for &span in &module.code[module.function(function)?.code.clone()] {
                    pending.extend(usage.instruction(module, module.read(span))?);
                }
            }
        }
        [usage.written_images, usage.read_images] =
            [&usage.written_images, &usage.read_images].map(|it| usage.with_sources(it));
        usage.changed.extend(&usage.written_images);
        let mut pending: Vec<_> = usage.changed.iter().chain(usage.stored.keys()).copied().collect();
        while let Some(pointer) = pending.pop() {
            let origins = usage.origins.remove(&pointer).unwrap_or_default();
            pending.extend(origins.into_iter().filter(|&origin| usage.changed.insert(origin)));
        }
        Ok(usage)
    }

    /// The images, and all that they may have come through.
    fn with_sources(&self, images: &FxHashSet<Id>) -> FxHashSet<Id> {
        let (mut pending, mut all) = (Vec::from_iter(images), FxHashSet::default());
        while let Some(image) = pending.pop() {
            if all.insert(*image) {
                pending.extend(self.loads.get(image).into_iter().chain(self.origins.get(image).into_iter().flatten()));
            }
        }
        all
    }

    pub fn is_write_only_image(&self, variable: Id) -> bool {
        self.written_images.contains(&variable) && !self.read_images.contains(&variable)
    }

    pub fn is_used(&self, variable: Id) -> bool {
        self.used.contains(&variable)
    }

    pub fn is_written(&self, variable: Id) -> bool {
        self.changed.contains(&variable) || self.stored.contains_key(&variable)
    }

    /// The one value that is ever written to the variable, if it is written whole and in one place.
    pub fn only_value(&self, variable: Id) -> Option<Id> {
        self.stored.get(&variable).copied().filter(|_| !self.changed.contains(&variable))
    }

    fn derive(&mut self, pointer: Id, origins: impl IntoIterator<Item = Id>) {
        for origin in origins {
            self.used.insert(origin);
            self.origins.entry(pointer).or_default().push(origin);
        }
    }

    fn change(&mut self, pointers: &[Id]) {
        self.used.extend(pointers);
        self.changed.extend(pointers);
    }

    /// Returns the function that it calls, if any.
    fn instruction(&mut self, module: &Module, instruction: Instruction<'_>) -> Result<Option<Id>> {
        let word = |place| instruction.word(place);
        match instruction.op {
            Op::Load => {
                self.used.insert(word(2)?);
                self.loads.insert(word(1)?, word(2)?);
            }
            Op::ImageWrite => _ = self.written_images.insert(word(0)?),
            Op::ImageRead => _ = self.read_images.insert(word(2)?),
            Op::ImageTexelPointer => {
                self.read_images.insert(word(2)?);
                self.derive(word(1)?, [word(2)?]);
            }
            Op::AtomicLoad
            | Op::ArrayLength
            | Op::CooperativeMatrixLoadKHR
            | Op::CooperativeMatrixLoadNV
            | Op::CooperativeMatrixLoadTensorNV => {
                self.used.insert(word(2)?);
            }
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => self.used.extend(instruction.rest(2)),
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
            | Op::CopyObject => {
                self.derive(word(1)?, [word(2)?]);
            }
            Op::Select => self.derive(word(1)?, [word(3)?, word(4)?]),
            Op::Phi => self.derive(word(1)?, instruction.rest(2).iter().copied().step_by(2)),
            Op::Store => {
                self.used.insert(word(0)?);
                if self.stored.insert(word(0)?, word(1)?).is_some() {
                    self.change(&[word(0)?]);
                }
                // A pointer that is stored, returned or put in a composite is no longer followed.
                self.change(&[word(1)?]);
            }
            Op::CopyMemory | Op::CopyMemorySized => {
                self.change(&[word(0)?]);
                self.used.insert(word(1)?);
            }
            Op::ReturnValue
            | Op::AtomicStore
            | Op::CooperativeMatrixStoreKHR
            | Op::CooperativeMatrixStoreNV
            | Op::CooperativeMatrixStoreTensorNV => {
                self.change(&[word(0)?]);
            }
            Op::CompositeConstruct | Op::Bitcast | Op::ConvertPtrToU => self.change(instruction.rest(2)),
            Op::ExtInst => self.change(instruction.rest(4)),
            Op::CompositeInsert | Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => self.change(&[word(2)?]),
            op if (Op::AtomicExchange as u32..=Op::AtomicXor as u32).contains(&(op as u32)) => self.change(&[word(2)?]),
            Op::FunctionCall => {
                for (&parameter, &argument) in module.function(word(2)?)?.parameters.iter().zip(instruction.rest(3)) {
                    self.derive(parameter, [argument]);
                }
                return Ok(Some(word(2)?));
            }
            _ => {}
        }
        Ok(None)
    }
}
