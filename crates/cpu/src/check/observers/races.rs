//! Unordered accesses to one byte.
//!
//! Each granule of shared memory and of the written buffers remembers a few accesses that later ones could race
//! with: a write replaces them all, and a read those that it is ordered after. A record is 32 bits: a lane, and the
//! number of an event that the lanes of a subgroup share.

use std::ops::Range;

use cranelift_entity::EntitySet;
use lanecraft_ir::{AtomicOp, Kind, Scope, Space, Statement, Value};
use rustc_hash::FxHashMap;

use super::ordering::{BUFFER, IMAGE, Moment, Order, SHARED};
use crate::check::finding::{Findings, Spot, spot};
use crate::check::shadow::ShadowMemory;
use crate::interpreter::{Arrangement, Landing, Lanes, Observer, Step};
use crate::worker::{Stop, Worker};
use crate::{Finding, FindingKind, Invocation};

/// The records in a granule of 1, 2 and 4 bytes: at most eight bytes of shadow for each byte.
const DEPTHS: [usize; 3] = [2, 3, 3];
const LANE_BITS: u32 = 7;
const MAX_EVENTS: usize = 1 << (32 - LANE_BITS);

/// One statement, as run by one subgroup between two of its fences.
#[derive(Clone, Copy)]
struct Event<'p> {
    statement: &'p Statement,
    group: u32,
    time: u32,
    subgroup: u16,
    writes: bool,
    /// The scope of an atomic.
    atomic: Option<Scope>,
    coherent: bool,
}

/// The accesses to one kind of memory.
struct History<'p> {
    shadow: ShadowMemory<u32>,
    /// Numbered from one, since a record of zero is empty.
    events: Vec<Event<'p>>,
    latest: FxHashMap<(*const Statement, usize), u32>,
    /// The number of events at which to drop those that no record names.
    crowded: usize,
}

impl<'p> History<'p> {
    fn new(ranges: impl IntoIterator<Item = Range<usize>>) -> Self {
        Self {
            shadow: ShadowMemory::new(ranges, DEPTHS),
            events: Vec::new(),
            latest: FxHashMap::default(),
            crowded: 1 << 20,
        }
    }

    fn number(&mut self, event: Event<'p>) -> u32 {
        let key = (std::ptr::from_ref(event.statement), event.subgroup.into());
        let current = |&&number: &&u32| {
            (self.events[number as usize - 1].group, self.events[number as usize - 1].time) == (event.group, event.time)
        };
        if let Some(&number) = self.latest.get(&key).filter(current) {
            return number;
        } else if self.events.len() >= self.crowded {
            self.compact();
        }
        self.events.push(event);
        self.latest.insert(key, self.events.len() as u32);
        self.events.len() as u32
    }

    /// With too many events in use to number, the oldest are forgotten, and races with them may be missed.
    fn compact(&mut self) {
        let mut numbers = vec![0u32; self.events.len() + 1];
        self.shadow.cells().for_each(|record| numbers[(*record >> LANE_BITS) as usize] = 1);
        let mut forgotten = numbers.iter().sum::<u32>().saturating_sub(MAX_EVENTS as u32 / 4 * 3);
        let (old, mut kept) = (std::mem::take(&mut self.events), Vec::new());
        for (number, event) in numbers[1..].iter_mut().zip(old).filter(|(number, _)| **number != 0) {
            kept.extend((forgotten == 0).then_some(event));
            (*number, forgotten) = (if forgotten == 0 { kept.len() as u32 } else { 0 }, forgotten.saturating_sub(1));
        }
        numbers[0] = 0;
        for record in self.shadow.cells() {
            let number = numbers[(*record >> LANE_BITS) as usize];
            *record = if number == 0 { 0 } else { (number << LANE_BITS) | (*record % (1 << LANE_BITS)) };
        }
        (self.crowded, self.events) = ((4 * kept.len()).clamp(self.crowded, MAX_EVENTS - 2), kept);
        self.latest.clear();
    }
}

pub(in crate::check) struct Races<'p> {
    arrangement: &'p Arrangement,
    /// Of shared memory, and of buffers and images, which may alias.
    histories: [History<'p>; 2],
    order: Order,
    /// Whether any atomic's result is used. If none is, atomics order nothing.
    synchronizes: bool,
    pub findings: Findings<(bool, Spot, Spot)>,
}

/// Whether anything uses what an atomic read.
pub(in crate::check) fn reads_atomics(program: &lanecraft_ir::Program) -> bool {
    let mut used = EntitySet::<Value>::new();
    program.body.walk(&mut |statement| used.extend(statement.uses()));
    program.body.any(&|statement| {
        matches!(statement.kind, Kind::Atomic(..)) && statement.results.iter().any(|&result| used.contains(result))
    })
}

impl<'p> Races<'p> {
    pub fn new(worker: &Worker<'p>, arrangement: &'p Arrangement, written: &[Range<usize>]) -> Self {
        let shared = worker.memory.scratch.span().part(0, worker.kernel.layout.shared_bytes).range();
        Self {
            arrangement,
            histories: [History::new([shared]), History::new(written.iter().cloned())],
            order: Order::new(arrangement.subgroups.len(), arrangement.lanes as usize),
            synchronizes: reads_atomics(&worker.kernel.program),
            findings: Findings::default(),
        }
    }

    fn access(&mut self, step: &Step<'_, 'p>, landing: &Landing, lanes: Lanes, memory: usize, event: Event<'p>) {
        let (width, bytes) = (self.arrangement.lanes as usize, step.scalar_bytes() * step.statement.accessed().len());
        let number = self.histories[memory.min(BUFFER)].number(event);
        let History { shadow, events, .. } = &mut self.histories[memory.min(BUFFER)];
        let (mut last, mut repeats) = (0, 0);
        // Neighbouring lanes mostly meet the same events in the same slots.
        let mut relations = [Relation::default(); DEPTHS[2]];
        for lane in lanes {
            let (address, position) = (landing.addresses[lane], step.subgroup * width + lane);
            // Two readers of one place are as good as all.
            (last, repeats) = (address, if address == last { repeats + 1 } else { 0 });
            if repeats > 1 && !event.writes {
                continue;
            }
            for records in shadow.granules(address, bytes) {
                // The record to replace, and how little would be lost with it.
                let mut spare = (records.len() - 1, 0);
                for (slot, (record, relation)) in records.iter_mut().zip(&mut relations).enumerate() {
                    if *record == 0 {
                        spare = (slot, u8::MAX);
                        continue;
                    } else if *record >> LANE_BITS != relation.number {
                        *relation = Relation::new(events, *record >> LANE_BITS, &event, width);
                    }
                    let other = relation.first.position + (*record % (1 << LANE_BITS)) as usize;
                    let moment = Moment { position: other, ..relation.first };
                    let ordered = self.order.is_plainly_before(moment, position, memory);
                    if relation.conflicts && !ordered {
                        let earlier = &events[relation.number as usize - 1];
                        let synchronized = self.order.is_synchronized(moment, position, memory);
                        let hidden =
                            earlier.group != event.group && earlier.writes && !(earlier.coherent && event.coherent);
                        if !synchronized || hidden {
                            let changed = landing.changed.contains(lane);
                            let race = Race { earlier, other, event, lane, memory, synchronized, changed };
                            race.report(step, self.arrangement, &mut self.findings);
                        }
                    }
                    if relation.replaces[usize::from(ordered)] {
                        (*record, spare) = (0, (slot, u8::MAX));
                    } else if relation.cheapness >= spare.1 {
                        spare = (slot, relation.cheapness);
                    }
                }
                records[spare.0] = number << LANE_BITS | lane as u32;
            }
        }
    }
}

/// How an access stands to an earlier event, whatever the lanes.
#[derive(Clone, Copy, Default)]
struct Relation {
    number: u32,
    /// The earlier event, in its subgroup's first lane.
    first: Moment,
    conflicts: bool,
    /// Whether the access makes the event's record needless: if they are unordered, and if they are ordered.
    replaces: [bool; 2],
    /// How little would be lost with the record.
    cheapness: u8,
}

impl Relation {
    fn new(events: &[Event<'_>], number: u32, event: &Event<'_>, width: usize) -> Self {
        let earlier = &events[number as usize - 1];
        let (apart, overwrites) = (distance(earlier, event), event.writes && event.atomic.is_none());
        let alike = (earlier.writes, earlier.atomic) == (event.writes, event.atomic);
        Self {
            number,
            first: Moment { group: earlier.group, position: usize::from(earlier.subgroup) * width, time: earlier.time },
            conflicts: (earlier.writes || event.writes)
                && earlier.atomic.min(event.atomic).is_none_or(|scope| scope < apart),
            replaces: [overwrites, overwrites || alike],
            cheapness: if alike { 8 - apart as u8 } else { 1 + u8::from(!earlier.writes) },
        }
    }
}

/// The smallest scope that holds both.
fn distance(a: &Event<'_>, b: &Event<'_>) -> Scope {
    match (a.group == b.group, a.subgroup == b.subgroup) {
        (true, true) => Scope::Subgroup,
        (true, false) => Scope::Workgroup,
        (false, _) => Scope::Device,
    }
}

struct Race<'a, 'p> {
    earlier: &'a Event<'p>,
    other: usize,
    event: Event<'p>,
    lane: usize,
    memory: usize,
    /// Whether the accesses are ordered, and only lack `coherent`.
    synchronized: bool,
    changed: bool,
}

impl Race<'_, '_> {
    #[cold]
    fn report(&self, step: &Step<'_, '_>, arrangement: &Arrangement, findings: &mut Findings<(bool, Spot, Spot)>) {
        let (earlier, event, program) = (self.earlier, &self.event, step.program);
        let harmless = !self.changed && [earlier, event].iter().all(|event| event.writes && event.atomic.is_none());
        let spots = [earlier, event].map(|event| spot(event.statement.location));
        findings.add((harmless, spots[0].min(spots[1]), spots[0].max(spots[1])), || {
            let local = arrangement.subgroups[usize::from(earlier.subgroup)][self.other % arrangement.lanes as usize];
            let other = Invocation::new(
                step.worker.schedule.workgroup(earlier.group.into()),
                local,
                program.declarations.workgroup_size,
            );
            let (name, apart) = (step.name(self.lane), distance(earlier, event));
            let between = ["", "lanes of one subgroup", "subgroups of one workgroup", "workgroups"][apart as usize];
            let finding = if harmless {
                let message = format!("several invocations write the same value to {name}");
                Finding::note(
                    FindingKind::DataRace,
                    message,
                    "this works in practice; to be strict, let one write it, or use an atomic",
                )
            } else {
                Finding::error(
                    FindingKind::DataRace,
                    format!("data race on {name} between {between}"),
                    self.help(apart),
                )
            };
            let verb = |event: &Event<'_>| match (event.writes, event.atomic) {
                (true, None) => "writes it",
                (false, None) => "reads it",
                (true, Some(_)) => "updates it atomically",
                (false, Some(_)) => "reads it atomically",
            };
            let finding = finding.at(program, earlier.statement.location, format!("{other} {}", verb(earlier)));
            finding.at(program, event.statement.location, format!("{} {}", step.invocation(self.lane), verb(event)))
        });
    }

    fn help(&self, apart: Scope) -> &'static str {
        match (self.memory, apart) {
            _ if self.synchronized => {
                "the accesses are ordered, but between workgroups the buffer or image must also be `coherent`"
            }
            _ if self.earlier.atomic.and(self.event.atomic).is_some() => {
                "give the atomics a scope that holds both invocations"
            }
            _ if self.event.writes
                && std::ptr::eq(self.earlier.statement, self.event.statement)
                && apart != Scope::Device =>
            {
                "give each invocation a place of its own, let only one write, or use atomics"
            }
            (SHARED, _) => "put `barrier()` between the two, or use atomics",
            (IMAGE, Scope::Device) => {
                "write to another image than the one that is read, or use atomics or two dispatches"
            }
            (IMAGE, _) => {
                "put `memoryBarrierImage(); barrier();` between the two, or use atomics. `barrier()` and `memoryBarrierBuffer()` order no image"
            }
            (_, Scope::Device) => {
                "use atomics or two dispatches; or a `coherent` buffer and an atomic flag, with a release (`memoryBarrierBuffer()`) \
                before setting it and an acquire (the same) after seeing it"
            }
            _ => {
                "put `memoryBarrierBuffer(); barrier();` between the two, or use atomics. `barrier()` alone orders only shared memory"
            }
        }
    }
}

impl<'p> Observer<'p> for Races<'p> {
    fn starting(&mut self, worker: &Worker<'p>) {
        let shared = &mut self.histories[SHARED];
        shared.shadow.cells().for_each(|record| *record = 0);
        shared.events.clear();
        shared.latest.clear();
        self.order.start(worker.group as u32);
    }

    fn accessed(&mut self, step: &Step<'_, 'p>, landing: &Landing) {
        let (address, ordering, writes, atomic) = match &step.statement.kind {
            Kind::Load(address, ordering) => (address, *ordering, false, None),
            Kind::Store(address, ordering) => (address, *ordering, true, None),
            Kind::Atomic(op, address, ordering) => (address, *ordering, *op != AtomicOp::Load, Some(*op)),
            _ => return,
        };
        let shared = match step.program.space(address) {
            Some(Space::Shared { .. }) => landing.hit,
            Some(Space::Buffer(_)) => Lanes::NONE,
            Some(_) => return,
            None => landing
                .hit
                .filter_lanes(|lane| step.worker.memory.scratch.span().range().contains(&landing.addresses[lane])),
        };
        self.order.release(step.subgroup, landing.hit, ordering);
        let event = Event {
            statement: step.statement,
            group: step.worker.group as u32,
            time: self.order.time(step.subgroup),
            subgroup: step.subgroup as u16,
            writes,
            atomic: atomic.map(|_| ordering.scope),
            coherent: ordering.is_shared_live() || (ordering.non_private && ordering.scope == Scope::Invocation),
        };
        let outside = if step.program.texel(address).is_some() { IMAGE } else { BUFFER };
        for (memory, lanes) in [(SHARED, shared), (outside, landing.hit.without(shared))] {
            for lane in if atomic.is_some() && self.synchronizes { lanes } else { Lanes::NONE } {
                let position = step.subgroup * self.arrangement.lanes as usize + lane;
                let succeeded = writes && (atomic != Some(AtomicOp::CompareExchange) || landing.changed.contains(lane));
                self.order.atomic(position, landing.addresses[lane], memory, succeeded);
                self.order.acquire(position, ordering);
            }
            // A view lies in a written range either whole or not at all, so one lane speaks for a plain variable.
            let sample = if address.base_value().is_none() { Lanes(lanes.0 & lanes.0.wrapping_neg()) } else { lanes };
            if sample.any_lane(|lane| self.histories[memory.min(BUFFER)].shadow.covers(landing.addresses[lane])) {
                self.access(step, landing, lanes, memory, event);
            }
        }
    }

    fn fenced(&mut self, step: &Step<'_, 'p>, _: u64) {
        let Kind::Barrier(scope, ordering) = step.statement.kind else { return };
        let positions = step.active.map(|lane| step.subgroup * self.arrangement.lanes as usize + lane);
        self.order.release(step.subgroup, step.active, ordering);
        if scope == Scope::Subgroup {
            self.order.meet(positions.clone());
        }
        if self.synchronizes {
            positions.for_each(|position| self.order.acquire(position, ordering));
        }
    }

    fn gathered(&mut self, _: &Worker<'p>) -> Result<(), Stop> {
        self.order.meet_all();
        Ok(())
    }
}
