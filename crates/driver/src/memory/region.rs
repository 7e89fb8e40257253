//! Bytes that the program, shaders and transfers all reach at once, so that no reference to them is ever made.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk;
use lanecraft_cpu::View;
use memmap2::{MmapOptions, MmapRaw};

use crate::error::{Error, Result};
use crate::physical::limits::ALIGNMENT;

/// From here on, memory comes from the system, and costs nothing until it is touched.
const MAPPED_BYTES: usize = 64 << 10;

enum Block {
    Small(NonNull<u8>, Layout),
    Mapped(MmapRaw),
}

// SAFETY: a block owns its bytes, and they are reached only through raw pointers.
unsafe impl Send for Block {}
// SAFETY: as for `Send`.
unsafe impl Sync for Block {}

impl Block {
    fn zeroed(size: usize) -> Option<Self> {
        if size < MAPPED_BYTES {
            let layout = Layout::from_size_align(size.max(1), ALIGNMENT as usize).ok()?;
            // SAFETY: the size is not zero.
            return Some(Self::Small(NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?, layout));
        }
        let pages = MmapRaw::from(MmapOptions::new().len(size).map_anon().ok()?);
        // A system without huge pages refuses, and then small pages serve.
        #[cfg(target_os = "linux")]
        let _ = pages.advise(memmap2::Advice::HugePage);
        Some(Self::Mapped(pages))
    }

    fn start(&self) -> *mut u8 {
        match self {
            Self::Small(start, _) => start.as_ptr(),
            Self::Mapped(pages) => pages.as_mut_ptr(),
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Self::Small(start, layout) = *self {
            // SAFETY: it was allocated with this layout.
            unsafe { alloc::dealloc(start.as_ptr(), layout) };
        }
    }
}

/// A range of an allocation, which it keeps alive. Operations on two regions cover the shorter.
#[derive(Clone)]
pub struct Region {
    block: Arc<Block>,
    offset: usize,
    len: usize,
}

impl Region {
    /// `code` says whose memory has run out, if it does.
    pub fn zeroed(size: u64, code: vk::Result) -> Result<Self> {
        let block = usize::try_from(size).ok().and_then(Block::zeroed);
        let block = block.ok_or_else(|| Error::new(code, format!("the system refused {size} bytes")))?;
        Ok(Self { block: block.into(), offset: 0, len: size as usize })
    }

    pub fn len(&self) -> u64 {
        self.len as u64
    }

    pub fn start(&self) -> *mut u8 {
        self.block.start().wrapping_add(self.offset)
    }

    /// Its host addresses.
    pub fn range(&self) -> Range<usize> {
        self.start().addr()..self.start().addr() + self.len
    }

    /// `size` may be `VK_WHOLE_SIZE`.
    pub fn part(&self, offset: u64, size: u64) -> Result<Self> {
        let rest = self.len().checked_sub(offset);
        let len =
            rest.and_then(|rest| if size == vk::WHOLE_SIZE { Some(rest) } else { (size <= rest).then_some(size) });
        let outside = || Error::misuse(format!("{} bytes at offset {offset} are not within {}", size as i64, self.len));
        Ok(Self {
            len: len.ok_or_else(outside)? as usize,
            offset: self.offset + offset as usize,
            block: self.block.clone(),
        })
    }

    /// The same length, further into its allocation, as far as that goes.
    pub fn shifted(&self, bytes: u32) -> Self {
        let size = match &*self.block {
            Block::Small(_, layout) => layout.size(),
            Block::Mapped(pages) => pages.len(),
        };
        let offset = size.min(self.offset + bytes as usize);
        Self { block: self.block.clone(), offset, len: self.len.min(size - offset) }
    }

    pub fn view(&self) -> View<'_> {
        // SAFETY: the bytes live as long as the region, and no reference to them exists.
        unsafe { View::from_raw(self.start(), self.len) }
    }

    pub fn copy_from(&self, source: &Self) {
        // SAFETY: both lie within live blocks.
        unsafe { self.start().copy_from(source.start(), self.len.min(source.len)) };
    }

    pub fn write(&self, bytes: &[u8]) {
        // SAFETY: the region lies within a live block, which no slice overlaps.
        unsafe { self.start().copy_from_nonoverlapping(bytes.as_ptr(), self.len.min(bytes.len())) };
    }

    pub fn read(&self, bytes: &mut [u8]) {
        // SAFETY: as for `write`.
        unsafe { self.start().copy_to_nonoverlapping(bytes.as_mut_ptr(), self.len.min(bytes.len())) };
    }

    /// Fills its whole words.
    pub fn fill(&self, word: u32) {
        let words = self.start().cast::<u32>();
        // SAFETY: each word lies within a live block.
        (0..self.len / 4).for_each(|index| unsafe { words.add(index).write_unaligned(word) });
    }

    /// Fills it with copies of `pattern`, which is not empty.
    pub fn repeat(&self, pattern: &[u8]) {
        self.write(pattern);
        let mut done = pattern.len();
        while done < self.len {
            // What is copied from stays in the first cache.
            let step = done.min(pattern.len() << 10).min(self.len - done);
            // SAFETY: both ranges lie within the region.
            unsafe { self.start().add(done).copy_from(self.start(), step) };
            done += step;
        }
    }

    /// Gives the whole allocation's pages back to the system. It reads as zeros from then on.
    pub fn release_pages(&self) {
        #[cfg(unix)]
        if let Block::Mapped(pages) = &*self.block {
            // SAFETY: no reference to the bytes exists. A refusal only keeps the pages for longer.
            let _ = unsafe { pages.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
        }
    }
}
