//! What a program passes in.

use std::ffi::{CStr, c_char};
use std::ops::Deref;

use ash::vk::{self, TaggedStructure};

/// A structure or a handle that follows Vulkan's rules of valid usage, so that its pointers may be followed.
#[repr(transparent)]
pub struct Valid<T>(T);

impl<T> Deref for Valid<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Valid<T> {
    /// # Safety
    /// `value` is valid for as long as the result lives.
    pub(super) unsafe fn new(value: T) -> Self {
        Self(value)
    }
}

impl<T: TaggedStructure> Valid<T> {
    /// The structure of this type in its `pNext` chain.
    pub fn next<S: TaggedStructure>(&self) -> Option<&Valid<S>> {
        // SAFETY: a tagged structure starts as `BaseInStructure` does, and the tag says what follows.
        unsafe {
            let first = (&raw const self.0).cast::<vk::BaseInStructure<'_>>();
            let mut chain = std::iter::successors(Some(first), |&link| Some((*link).p_next).filter(|it| !it.is_null()));
            chain.find(|&link| (*link).s_type == S::STRUCTURE_TYPE).map(|link| one(link.cast()))
        }
    }
}

/// # Safety
/// `pointer` leads to a valid `T` for `'a`.
pub unsafe fn one<'a, T>(pointer: *const T) -> &'a Valid<T> {
    // SAFETY: the caller's promise; `Valid` is transparent.
    unsafe { &*pointer.cast() }
}

/// # Safety
/// As for [`plain`], and the elements are valid.
pub unsafe fn many<'a, T>(pointer: *const T, count: u32) -> &'a [Valid<T>] {
    // SAFETY: the caller's promise; `Valid` is transparent.
    unsafe { plain(pointer.cast(), count as usize) }
}

/// # Safety
/// `pointer` is null, or leads to `count` elements for `'a`. With a count of zero it may be anything.
pub unsafe fn plain<'a, T>(pointer: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if count == 0 || pointer.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(pointer, count) } }
}

/// # Safety
/// `pointer` is null, or leads to a string for `'a`.
pub unsafe fn text<'a>(pointer: *const c_char) -> std::borrow::Cow<'a, str> {
    // SAFETY: the caller's promise.
    if pointer.is_null() { "".into() } else { unsafe { CStr::from_ptr(pointer) }.to_string_lossy() }
}
