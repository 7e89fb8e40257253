//! What compiled code and the Rust around it agree on.
#![allow(unsafe_code)]

use std::sync::atomic::AtomicU64;

use lanecraft_ir::{Kind, Line, Statement, Value};

use super::analysis::Shape;
use super::link::Linked;
use crate::memory::{Entry, Span};
use crate::worker::{Stop, Worker};

/// The compiled function. It runs a row of workgroups, and returns one of the statuses below.
pub(super) const ENTRY: &str = "shader";

pub(super) const FINISHED: u32 = 0;
/// It was stopped, by a fault or from outside. A larger status also gives the line: this plus one for the first.
pub(super) const STOPPED: u32 = 1;

/// The compiled function's only argument.
#[repr(C)]
pub(super) struct Context<'w, 'd> {
    pub spans: *const Span<'d>,
    pub entries: *const Entry,
    pub scratch: *mut u8,
    pub limit: *const AtomicU64,
    /// Takes the context, a site, the gang's first local index and the exchange area.
    pub serve: unsafe extern "C" fn(*mut Context<'w, 'd>, u32, u32, *mut u8),
    /// The index of the running workgroup.
    pub group: u64,
    pub groups: [u32; 3],
    pub workgroup: [u32; 3],
    pub row_length: u32,
    sites: &'d [Site],
    worker: &'w mut Worker<'d>,
}

/// A statement that compiled code may hand to [`Worker::serve`].
///
/// The exchange area holds the mask of active lanes, and then each value in a slot of its own: one
/// scalar for each run of a linear shape, or else one for each lane.
pub(super) struct Site {
    pub statement: Statement,
    pub lanes: u32,
    pub inputs: Vec<Slot>,
    pub results: Vec<Slot>,
}

pub(super) struct Slot {
    pub value: Value,
    pub shape: Shape,
    /// Bytes from the start of the exchange area.
    pub offset: u64,
}

pub(super) const MASK_BYTES: u64 = 16;

pub(crate) struct Compiled {
    code: Linked,
    sites: Vec<Site>,
}

impl Compiled {
    pub(super) fn new(code: Linked, sites: Vec<Site>) -> Self {
        Self { code, sites }
    }

    /// Runs `row_length` workgroups along x, from the worker's current one.
    pub fn run<'d>(&'d self, worker: &mut Worker<'d>, row_length: u32) -> Result<(), Stop> {
        let mut context = Context {
            spans: worker.memory.tables.spans.as_ptr(),
            entries: worker.memory.tables.entries.as_ptr(),
            scratch: worker.memory.scratch.span().start(),
            limit: &*worker.schedule.limit,
            serve,
            group: worker.group,
            groups: worker.schedule.groups,
            workgroup: worker.workgroup(),
            row_length,
            sites: &self.sites,
            worker,
        };
        // SAFETY: the code was generated with this signature, from the program and layout of the worker's kernel. It
        // touches only the scratch and the spans, after checking their bounds.
        let status = unsafe {
            std::mem::transmute::<usize, unsafe extern "C" fn(*mut Context<'_, '_>) -> u32>(self.code.entry() as usize)(
                &mut context,
            )
        };
        if status == FINISHED {
            Ok(())
        } else {
            Err(worker.stop_at(status.checked_sub(STOPPED + 1).map(Line::from_u32)))
        }
    }
}

/// After a fault this does nothing more, and the compiled code runs on to its next poll.
///
/// # Safety
/// `context` is the one that compiled code was called with, and `area` is laid out as the site says.
unsafe extern "C" fn serve(context: *mut Context<'_, '_>, site: u32, first: u32, area: *mut u8) {
    // SAFETY: the caller's promise.
    let (Context { sites, worker, group, .. }, mask) = unsafe { (&mut *context, area.cast::<u128>().read_unaligned()) };
    let (site, program) = (&sites[site as usize], &worker.kernel.program);
    let mut lanes = mask & u128::MAX >> (128 - site.lanes);
    let place = |slot: &Slot, lane: u32| {
        let bytes = program.ty(slot.value).bytes() as usize;
        (area.wrapping_add(slot.offset as usize + (lane >> slot.shape.run().trailing_zeros()) as usize * bytes), bytes)
    };
    let read = |slot: &Slot, lane: u32| {
        // SAFETY: the scalar lies within its slot, and the area has room for a word past the last one.
        let bits = unsafe { place(slot, lane).0.cast::<u64>().read_unaligned() };
        bits.wrapping_add(slot.shape.offset(lane)) & program.ty(slot.value).ones()
    };
    let get = |lane: u32, value| match site.inputs.iter().find(|slot| slot.value == value) {
        Some(slot) => read(slot, lane),
        None => program.constant(value).unwrap_or(0),
    };
    let put = |lane: u32, results: [u64; 4]| {
        for (slot, bits) in site.results.iter().zip(results) {
            let (start, bytes) = place(slot, lane);
            // SAFETY: the scalar lies within its slot.
            unsafe {
                match bytes {
                    4 => start.cast::<u32>().write_unaligned(bits as u32),
                    _ => start.copy_from_nonoverlapping(bits.to_le_bytes().as_ptr(), bytes),
                }
            }
        }
    };
    worker.group = *group;
    let (statement, wanted) = (&site.statement, worker.poll(site.statement.location).is_ok());
    // Mostly it was only inactive lanes that reached out of bounds.
    if let Some(address) = statement.address().filter(|_| wanted && !matches!(statement.kind, Kind::BufferSize(_))) {
        let access = worker.memory.site(statement, address);
        while lanes != 0 {
            let (lane, get) = (lanes.trailing_zeros(), |value| get(lanes.trailing_zeros(), value));
            let Ok(place) = worker.memory.locate(&access, first + lane, &get) else { break };
            put(lane, access.perform(place, &get));
            lanes &= lanes - 1;
        }
    }
    while lanes != 0 {
        let lane = lanes.trailing_zeros();
        lanes &= lanes - 1;
        let served =
            worker.poll(statement.location).and_then(|()| worker.serve(statement, first + lane, |it| get(lane, it)));
        put(lane, served.unwrap_or_default());
    }
}
