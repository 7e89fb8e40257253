//! Memory for resources that notices an access beside them, from compiled code too, which no sanitizer sees into.

use memmap2::MmapMut;

/// A whole number of pages on any system.
const SLOT_BYTES: usize = 1 << 16;
const SLOTS: usize = 48;
/// How many bytes are watched on the side of a resource that has no closed page.
const GUARD_BYTES: usize = 1024;
const GUARD: u8 = 0x5a;

/// The most that one resource can hold.
pub const MAX_BYTES: usize = SLOT_BYTES - GUARD_BYTES;

/// Slots with closed pages between them.
pub struct Arena {
    memory: MmapMut,
    /// Where the guard bytes of each slot in use start.
    guards: Vec<usize>,
}

/// The slots that are still free.
pub struct Slots<'a> {
    rest: std::iter::Enumerate<std::slice::ChunksExactMut<'a, u8>>,
    guards: &'a mut Vec<usize>,
}

impl Arena {
    pub fn new() -> Self {
        let mut memory = MmapMut::map_anon((2 * SLOTS + 1) * SLOT_BYTES).unwrap();
        for gap in memory.chunks_exact_mut(SLOT_BYTES).step_by(2) {
            // SAFETY: the pages are the arena's own, and it never reads or writes a gap.
            assert_eq!(unsafe { libc::mprotect(gap.as_mut_ptr().cast(), gap.len(), libc::PROT_NONE) }, 0);
        }
        Self { memory, guards: vec![] }
    }

    pub fn slots(&mut self) -> Slots<'_> {
        self.guards.clear();
        Slots { rest: self.memory.chunks_exact_mut(SLOT_BYTES).enumerate(), guards: &mut self.guards }
    }

    pub fn is_intact(&self) -> bool {
        self.guards.iter().all(|&start| self.memory[start..][..GUARD_BYTES] == [GUARD; GUARD_BYTES])
    }
}

impl<'a> Slots<'a> {
    /// `size` bytes that end or start at a closed page, or none once the slots have run out.
    pub fn take(&mut self, size: usize, at_end: bool) -> &'a mut [u8] {
        let Some((index, slot)) = self.rest.nth(1) else { return &mut [] };
        let (start, guard) = if at_end { (SLOT_BYTES - size, MAX_BYTES - size) } else { (0, size) };
        slot[guard..][..GUARD_BYTES].fill(GUARD);
        self.guards.push(index * SLOT_BYTES + guard);
        &mut slot[start..][..size]
    }
}
