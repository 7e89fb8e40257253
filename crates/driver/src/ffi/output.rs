//! What a program gets back through pointers.

use ash::vk::{self, TaggedStructure};

/// A structure for the driver to fill, with those in its `pNext` chain.
pub struct Reply(*mut vk::BaseOutStructure<'static>);

impl Reply {
    /// # Safety
    /// `first` is null, or starts a chain that can be written for as long as the result lives.
    pub(super) unsafe fn new(first: *mut impl TaggedStructure) -> Self {
        Self(first.cast())
    }

    /// Fills the structure of this type, if the program asked for it.
    pub fn set<S: TaggedStructure>(&mut self, value: S) {
        let mut link = self.0;
        while !link.is_null() {
            // SAFETY: each link starts as `BaseOutStructure` does, and its tag says what follows.
            unsafe {
                let header = link.read();
                if header.s_type == S::STRUCTURE_TYPE {
                    link.cast::<S>().write(value);
                    return link.write(header);
                }
                link = header.p_next;
            }
        }
    }
}

/// Vulkan's idiom of two calls: one for the count, and one for as many items as there is room for.
///
/// # Safety
/// `count` can be read and written, and `out` is null or has room for that many.
pub unsafe fn enumerate<T>(count: *mut u32, out: *mut T, items: impl IntoIterator<Item = T>) -> vk::Result {
    // SAFETY: the caller's promise.
    unsafe { enumerate_with(count, out, items, |place, item| place.write(item)) }
}

/// For structures with a `pNext` chain, which must be kept.
///
/// # Safety
/// As for [`enumerate`], and the structures are tagged.
pub unsafe fn enumerate_tagged<T: TaggedStructure>(
    count: *mut u32,
    out: *mut T,
    items: impl IntoIterator<Item = T>,
) -> vk::Result {
    // SAFETY: the caller's promise.
    unsafe { enumerate_with(count, out, items, |place, item| Reply::new(place).set(item)) }
}

/// # Safety
/// As for [`enumerate`]. `write` is given only places that `out` has room for.
unsafe fn enumerate_with<T>(
    count: *mut u32,
    out: *mut T,
    items: impl IntoIterator<Item = T>,
    write: impl Fn(*mut T, T),
) -> vk::Result {
    let mut items = items.into_iter();
    // SAFETY: as the callers were promised.
    unsafe {
        let given = match out.is_null() {
            true => items.by_ref().count(),
            false => (0..*count as usize).zip(&mut items).map(|(index, item)| write(out.add(index), item)).count(),
        };
        count.write(given as u32);
    }
    if items.next().is_some() { vk::Result::INCOMPLETE } else { vk::Result::SUCCESS }
}

/// Writes all that a command made, or defaults, which are null handles, with the error.
///
/// # Safety
/// `out` has room for `count`.
pub unsafe fn put_all<T: Default, E>(
    out: *mut T,
    count: u32,
    made: Result<impl IntoIterator<Item = T>, E>,
) -> Result<(), E> {
    // SAFETY: the caller's promise.
    let put = |(index, item)| unsafe { out.add(index).write(item) };
    let places = 0..count as usize;
    places.clone().map(|index| (index, T::default())).for_each(put);
    made.map(|items| places.zip(items).for_each(put))
}
