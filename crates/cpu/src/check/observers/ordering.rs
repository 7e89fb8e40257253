//! Which accesses happen before which, by the Vulkan memory model.
//!
//! Each subgroup has a clock that ticks at its fences. A release fence notes the time up to which an invocation's
//! accesses are released, and a control barrier makes that known to the others in its scope. Atomics carry releases
//! further: each location has a chain of the releases made through it, an atomic read learns how long the chain is,
//! and an acquire fence makes that count. A length, unlike a vector clock, costs the same for any number of
//! workgroups.

use std::rc::Rc;

use lanecraft_ir::Ordering;
use rustc_hash::FxHashMap;

/// The kinds of memory that a fence can cover, as indices.
pub(super) const SHARED: usize = 0;
pub(super) const BUFFER: usize = 1;
pub(super) const IMAGE: usize = 2;
const KINDS: usize = 3;

/// SPIR-V's memory semantics: sequential consistency and acquire-release count as both directions.
const ACQUIRES: u32 = 0x2 | 0x8 | 0x10;
const RELEASES: u32 = 0x4 | 0x8 | 0x10;
const COVERS: [u32; KINDS] = [0x100, 0x40, 0x800];

/// One access, by its workgroup, its lane's position there, and its subgroup's clock.
#[derive(Clone, Copy, Default)]
pub(super) struct Moment {
    pub group: u32,
    pub position: usize,
    pub time: u32,
}

/// How much of each chain is known.
type Knowledge = FxHashMap<usize, usize>;

fn learn(knowledge: &mut Knowledge, more: &Knowledge) {
    for (&chain, &length) in more {
        knowledge.entry(chain).and_modify(|known| *known = length.max(*known)).or_insert(length);
    }
}

/// One invocation. Its arrays go by the kind of memory.
#[derive(Clone, Default)]
struct Agent {
    /// The times of its last release fences of at least subgroup, workgroup and device scope.
    released: [[u32; 3]; KINDS],
    /// Until when its accesses are ordered before those of its subgroup, and of its workgroup.
    seen: [[u32; 2]; KINDS],
    /// What its atomics have read, and what of that it has acquired.
    read: Knowledge,
    acquired: [Knowledge; KINDS],
}

/// What one atomic write passes on.
struct Release {
    chain: usize,
    index: usize,
    position: usize,
    released: [[u32; 3]; KINDS],
    /// How far its workgroup's accesses were ordered before it.
    seen: Rc<[[u32; KINDS]]>,
}

#[derive(Default)]
pub(super) struct Order {
    lanes: usize,
    group: u32,
    clocks: Vec<u32>,
    agents: Vec<Agent>,
    /// What barriers have given the whole workgroup.
    everyone: Agent,
    snapshot: Option<Rc<[[u32; KINDS]]>>,
    /// By host address, and by workgroup for shared memory.
    chain_at: FxHashMap<(usize, u32), usize>,
    /// What each release's author had acquired from other chains.
    chains: Vec<Vec<[Knowledge; KINDS]>>,
    releases: FxHashMap<u32, Vec<Release>>,
}

impl Order {
    pub fn new(subgroups: usize, lanes: usize) -> Self {
        Self { lanes, clocks: vec![0; subgroups], agents: vec![Agent::default(); subgroups * lanes], ..Self::default() }
    }

    pub fn start(&mut self, group: u32) {
        if self.clocks.iter().any(|&time| time > 0) || !self.chains.is_empty() {
            self.agents.fill(Agent::default());
        }
        self.clocks.fill(0);
        (self.group, self.everyone, self.snapshot) = (group, Agent::default(), None);
    }

    pub fn time(&self, subgroup: usize) -> u32 {
        self.clocks[subgroup]
    }

    pub fn release(&mut self, subgroup: usize, lanes: impl Iterator<Item = usize> + Clone, ordering: Ordering) {
        if ordering.semantics & RELEASES == 0 {
            return;
        }
        self.clocks[subgroup] = self.clocks[subgroup].saturating_add(1);
        for memory in (0..KINDS).filter(|&memory| ordering.semantics & COVERS[memory] != 0) {
            for lane in lanes.clone() {
                self.agents[subgroup * self.lanes + lane].released[memory][..ordering.scope as usize]
                    .fill(self.clocks[subgroup]);
            }
        }
    }

    pub fn acquire(&mut self, position: usize, ordering: Ordering) {
        let agent = &mut self.agents[position];
        for memory in
            (0..KINDS).filter(|&memory| ordering.semantics & ACQUIRES != 0 && ordering.semantics & COVERS[memory] != 0)
        {
            learn(&mut agent.acquired[memory], &agent.read);
            learn(&mut agent.acquired[memory], &self.everyone.read);
        }
    }

    /// A control barrier among some lanes of one subgroup.
    pub fn meet(&mut self, positions: impl Iterator<Item = usize> + Clone) {
        let mut pooled = Agent::default();
        positions.clone().for_each(|position| Self::pool(&mut self.agents[position], &mut pooled, 0));
        for position in positions {
            self.agents[position].read.clone_from(&pooled.read);
            self.agents[position].acquired.clone_from(&pooled.acquired);
        }
        self.snapshot = None;
    }

    /// A control barrier of the whole workgroup.
    pub fn meet_all(&mut self) {
        self.agents.iter_mut().for_each(|agent| Self::pool(agent, &mut self.everyone, 1));
        self.snapshot = None;
    }

    fn pool(agent: &mut Agent, pooled: &mut Agent, level: usize) {
        for memory in 0..KINDS {
            for narrower in 0..=level {
                agent.seen[memory][narrower] = agent.released[memory][narrower];
            }
            learn(&mut pooled.acquired[memory], &agent.acquired[memory]);
        }
        learn(&mut pooled.read, &agent.read);
    }

    /// An atomic that reads the location and, if it `writes`, passes on what its invocation has released.
    pub fn atomic(&mut self, position: usize, address: usize, memory: usize, writes: bool) {
        let key = (address, if memory == SHARED { self.group } else { 0 });
        if let Some(&chain) = self.chain_at.get(&key) {
            self.agents[position].read.insert(chain, self.chains[chain].len());
        }
        let agent = &self.agents[position];
        let news = |kind: usize| agent.released[kind][1] > agent.seen[kind][1];
        let reaches_far = memory != SHARED && [BUFFER, IMAGE].iter().any(|&kind| agent.released[kind][2] > 0);
        if !(writes && ((0..KINDS).any(news) || reaches_far)) {
            return;
        }
        let chain = *self.chain_at.entry(key).or_insert(self.chains.len());
        self.chains.resize_with(self.chains.len().max(chain + 1), Vec::new);
        let inherited = [SHARED, BUFFER, IMAGE].map(|kind| {
            let mut knowledge = agent.acquired[kind].clone();
            learn(&mut knowledge, &self.everyone.acquired[kind]);
            knowledge.remove(&chain);
            knowledge
        });
        let seen = self
            .snapshot
            .get_or_insert_with(|| self.agents.iter().map(|agent| agent.seen.map(|seen| seen[0])).collect())
            .clone();
        let releases = self.releases.entry(self.group).or_default();
        if releases
            .last()
            .is_none_or(|last| (last.chain, last.position, last.released) != (chain, position, agent.released))
        {
            releases.push(Release { chain, index: self.chains[chain].len(), position, released: agent.released, seen });
            self.chains[chain].push(inherited);
        }
    }

    /// Whether program order or a control barrier puts `earlier` before what `position` does now.
    #[inline]
    pub fn is_plainly_before(&self, earlier: Moment, position: usize, memory: usize) -> bool {
        earlier.group == self.group && {
            let near = earlier.position ^ position < self.lanes;
            earlier.position == position
                || earlier.time < self.agents[earlier.position].seen[memory][usize::from(!near)]
        }
    }

    /// Whether a chain of atomics and fences does.
    pub fn is_synchronized(&mut self, earlier: Moment, position: usize, memory: usize) -> bool {
        let Some(releases) = self.releases.get(&earlier.group) else { return false };
        let level = if earlier.group == self.group { 1 } else { 2 };
        let covers = |release: &Release| {
            let fenced = release.released[memory][level];
            earlier.time
                < if release.position == earlier.position { fenced } else { release.seen[earlier.position][memory] }
                && fenced > 0
        };
        let holds = |knowledge: &Knowledge| {
            releases
                .iter()
                .rev()
                .any(|it| knowledge.get(&it.chain).is_some_and(|&known| it.index < known) && covers(it))
        };
        [&mut self.agents[position], &mut self.everyone].into_iter().any(|agent| {
            let knowledge = &mut agent.acquired[memory];
            holds(knowledge) || {
                follow(knowledge, &self.chains, memory);
                holds(knowledge)
            }
        })
    }
}

/// Adds what the authors of known releases knew, and so on.
fn follow(knowledge: &mut Knowledge, chains: &[Vec<[Knowledge; KINDS]>], memory: usize) {
    let mut pending: Vec<_> = knowledge.iter().map(|(&chain, &length)| (chain, 0..length)).collect();
    while let Some((chain, range)) = pending.pop() {
        for (&other, &length) in chains[chain][range].iter().flat_map(|inherited| &inherited[memory]) {
            let known = knowledge.entry(other).or_default();
            if length > *known {
                pending.push((other, std::mem::replace(known, length)..length));
            }
        }
    }
}
