//! Aligned zeros in the host's memory, which cost nothing until they are touched.

use std::ops::{Deref, DerefMut, Range};

use memmap2::MmapMut;

use crate::{Error, Result};

/// A cache line, and the widest vector.
const ALIGNMENT: usize = 64;
/// From here on, huge pages spare most page faults and misses in the TLB.
const LARGE: usize = 4 << 20;

pub(super) enum Bytes {
    /// The bytes lie within a plain allocation, since an aligned one would be zeroed byte by byte.
    Small(Box<[u8]>, Range<usize>),
    Large(MmapMut),
    /// The caller's own.
    Lent(Box<dyn DerefMut<Target = [u8]> + Send>),
}

impl Bytes {
    pub fn zeroed(size: u64) -> Result<Self> {
        let allocate = |size| if size < LARGE { Self::small(size) } else { Self::large(size) };
        usize::try_from(size).ok().and_then(allocate).ok_or(Error::OutOfMemory(size))
    }

    fn small(size: usize) -> Option<Self> {
        let allocation: Box<[u8]> = bytemuck::try_zeroed_slice_box(size + ALIGNMENT).ok()?;
        let start = allocation.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        Some(Self::Small(allocation, start..start + size))
    }

    fn large(size: usize) -> Option<Self> {
        let pages = MmapMut::map_anon(size).ok()?;
        // A system without huge pages refuses, and then small pages serve.
        #[cfg(target_os = "linux")]
        let _ = pages.advise(memmap2::Advice::HugePage);
        Some(Self::Large(pages))
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Small(allocation, range) => &allocation[range.clone()],
            Self::Large(pages) => pages,
            Self::Lent(memory) => memory,
        }
    }
}

impl DerefMut for Bytes {
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Small(allocation, range) => &mut allocation[range.clone()],
            Self::Large(pages) => pages,
            Self::Lent(memory) => memory,
        }
    }
}
