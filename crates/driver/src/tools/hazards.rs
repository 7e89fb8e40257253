//! Finds accesses by two commands of a queue that no barrier orders, by the rules of Vulkan's chapter "Synchronization
//! and Cache Control". It goes by the bytes that commands really touched, not by the ranges that were bound.
//!
//! - A write after a read needs an execution dependency.
//! - A write after a write also needs the first to be made available.
//! - A read after a write also needs it to be made visible to the reader's stage.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::sync::Arc;

use ash::vk::{AccessFlags2 as Accesses, PipelineStageFlags2 as Stages};
use lanecraft_cpu::{Access, ByteSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::commands::{Barrier, Dependency};
use crate::queue::Counter;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stage {
    Indirect,
    Compute,
    Transfer,
}

impl Stage {
    const ALL: [Self; 3] = [Self::Indirect, Self::Compute, Self::Transfer];

    fn flag(self) -> Stages {
        match self {
            Self::Indirect => Stages::DRAW_INDIRECT,
            Self::Compute => Stages::COMPUTE_SHADER,
            Self::Transfer => Stages::TRANSFER,
        }
    }

    fn reads(self) -> Accesses {
        Accesses::MEMORY_READ
            | match self {
                Self::Indirect => Accesses::INDIRECT_COMMAND_READ,
                Self::Compute => {
                    Accesses::SHADER_READ
                        | Accesses::SHADER_STORAGE_READ
                        | Accesses::SHADER_SAMPLED_READ
                        | Accesses::UNIFORM_READ
                }
                Self::Transfer => Accesses::TRANSFER_READ,
            }
    }

    fn writes(self) -> Accesses {
        let own = if self == Self::Transfer {
            Accesses::TRANSFER_WRITE
        } else {
            Accesses::SHADER_WRITE | Accesses::SHADER_STORAGE_WRITE
        };
        Accesses::MEMORY_WRITE | own
    }

    /// Its stage and its access, as a barrier spells them.
    fn spell(self, access: Access) -> String {
        let [stage, actor] = match self {
            Self::Indirect => ["DRAW_INDIRECT", "INDIRECT_COMMAND"],
            Self::Compute => ["COMPUTE_SHADER", "SHADER"],
            Self::Transfer => ["TRANSFER", "TRANSFER"],
        };
        match access {
            Access::Read => format!("{stage} ({actor}_READ)"),
            Access::Write => format!("{stage} ({actor}_WRITE)"),
            Access::Atomic => format!("{stage} ({actor}_READ | {actor}_WRITE)"),
        }
    }
}

/// A mask with the stages that its shorthands stand for. The kinds of transfer count as one.
fn spelled_out(mask: Stages) -> Stages {
    let implied = |by: Stages, stages: Stages| if mask.intersects(by) { stages } else { Stages::NONE };
    mask | implied(Stages::ALL_COMMANDS, Stages::from_raw(!0))
        | implied(Stages::ALL_GRAPHICS, Stages::DRAW_INDIRECT)
        | implied(Stages::COPY | Stages::CLEAR | Stages::BLIT | Stages::RESOLVE, Stages::TRANSFER)
}

/// The stages that a dependency orders: with those before its source, and those after its target.
fn execution_scopes(stages: [Stages; 2]) -> [Stages; 2] {
    let widen = |mask: Stages, end: Stages, [near, far]: [Stages; 2]| match spelled_out(mask) {
        mask if mask.intersects(end) => Stages::from_raw(!0),
        mask if mask.intersects(near) => mask | far,
        mask => mask,
    };
    [
        widen(stages[0], Stages::BOTTOM_OF_PIPE, [Stages::COMPUTE_SHADER, Stages::DRAW_INDIRECT]),
        widen(stages[1], Stages::TOP_OF_PIPE, [Stages::DRAW_INDIRECT, Stages::COMPUTE_SHADER]),
    ]
}

/// The bytes that one part of a command touches. Origins with one key are as good as each other.
pub struct Use<O> {
    pub key: String,
    pub origin: O,
    pub stage: Stage,
    pub access: Access,
    pub bytes: ByteSet,
}

pub struct Hazard<O> {
    pub earlier: (O, Access),
    pub later: (O, Access),
    pub advice: String,
}

/// An access, and what the barriers since have done for it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Standing {
    stage: Stage,
    access: Access,
    /// The stages that wait for it.
    ordered: Stages,
    available: bool,
    /// The stages whose reads see it.
    visible: Stages,
    /// The events that have been set since.
    events: u64,
}

/// Events that share a bit can only hide a hazard.
fn bit(event: &Arc<Counter>) -> u64 {
    1 << (FxBuildHasher.hash_one(Arc::as_ptr(event)) % 64)
}

impl Standing {
    fn allows(self, stage: Stage, access: Access) -> bool {
        match (self.access, access) {
            (Access::Read, Access::Read) | (Access::Atomic, Access::Atomic) => true,
            (Access::Read, _) => self.ordered.contains(stage.flag()),
            (_, Access::Write) => self.ordered.contains(stage.flag()) && self.available,
            _ => self.visible.contains(stage.flag()),
        }
    }

    fn allows_all(self) -> bool {
        Stage::ALL.iter().all(|&stage| self.allows(stage, Access::Read) && self.allows(stage, Access::Write))
    }

    /// Adds what a dependency does for an access that stood as `before` when the barrier came. The dependencies of one
    /// barrier do not form chains with each other.
    fn after(mut self, before: Self, dependency: &Dependency, covered: bool) -> Self {
        let [source, target] = execution_scopes(dependency.stages);
        if !source.intersects(before.ordered | self.stage.flag()) {
            return self;
        }
        self.ordered |= target;
        let [writers, readers] = dependency.stages.map(spelled_out);
        let flushes = writers.contains(self.stage.flag()) && dependency.access[0].intersects(self.stage.writes());
        if covered && self.access != Access::Read && (flushes || before.available) {
            let sees = |stage: &Stage| readers.contains(stage.flag()) && dependency.access[1].intersects(stage.reads());
            self.available = true;
            self.visible = Stage::ALL.into_iter().filter(sees).fold(self.visible, |all, stage| all | stage.flag());
        }
        self
    }
}

/// The accesses that some later command could still collide with.
pub struct Hazards<O>(FxHashMap<(String, Standing), (O, ByteSet)>);

impl<O> Default for Hazards<O> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<O: Clone> Hazards<O> {
    pub fn command(&mut self, uses: Vec<Use<O>>) -> Vec<Hazard<O>> {
        let mut hazards = Vec::new();
        for later in &uses {
            for ((_, standing), (origin, bytes)) in &self.0 {
                if !standing.allows(later.stage, later.access) && bytes.overlaps(&later.bytes) {
                    let (source, target) = (standing.stage.spell(standing.access), later.stage.spell(later.access));
                    hazards.push(Hazard {
                        earlier: (origin.clone(), standing.access),
                        later: (later.origin.clone(), later.access),
                        advice: format!(
                            "put a barrier between them that covers these bytes, from {source} to {target}"
                        ),
                    });
                }
            }
        }
        // Whatever is ordered after a write is ordered after all that the write was.
        for write in uses.iter().filter(|it| it.access == Access::Write) {
            self.0.retain(|_, (_, bytes)| {
                bytes.remove(&write.bytes);
                !bytes.is_empty()
            });
        }
        for Use { key, origin, stage, access, bytes } in uses {
            let standing =
                Standing { stage, access, ordered: Stages::NONE, available: false, visible: Stages::NONE, events: 0 };
            self.remember(key, standing, origin, bytes);
        }
        hazards
    }

    /// Notes that an event was set after all accesses so far.
    pub fn mark(&mut self, event: &Arc<Counter>) {
        for ((key, standing), (origin, bytes)) in std::mem::take(&mut self.0) {
            self.remember(key, Standing { events: standing.events | bit(event), ..standing }, origin, bytes);
        }
    }

    pub fn barrier(&mut self, Barrier { dependencies, events }: &Barrier) {
        for ((key, before), (origin, bytes)) in std::mem::take(&mut self.0) {
            let mut parts = vec![(before, bytes)];
            let applies = events.is_empty() || events.iter().any(|event| before.events & bit(event) != 0);
            for dependency in dependencies.iter().filter(|_| applies) {
                let mut covered = Vec::new();
                for (standing, bytes) in &mut parts {
                    for range in dependency.bytes.iter().flatten().filter(|_| before.access != Access::Read) {
                        covered.push((standing.after(before, dependency, true), bytes.take(range.clone())));
                    }
                    *standing = standing.after(before, dependency, dependency.bytes.is_none());
                }
                parts.extend(covered);
                parts.retain(|(_, bytes)| !bytes.is_empty());
            }
            for (standing, bytes) in parts.into_iter().filter(|(standing, _)| !standing.allows_all()) {
                self.remember(key.clone(), standing, origin.clone(), bytes);
            }
        }
    }

    fn remember(&mut self, key: String, standing: Standing, origin: O, bytes: ByteSet) {
        match self.0.entry((key, standing)) {
            Entry::Occupied(mut same) => same.get_mut().1.merge(bytes),
            Entry::Vacant(place) => _ = place.insert((origin, bytes)),
        }
    }
}
