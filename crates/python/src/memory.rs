//! Shares memory between NumPy and buffers.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut, Range};
use std::ptr::NonNull;

use numpy::ndarray::ArrayView1;
use numpy::npyffi::{NPY_ARRAY_ALIGNED, NPY_ARRAY_WRITEABLE};
use numpy::{PyArray1, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

/// A contiguous array's bytes, which it keeps alive.
pub struct Lent {
    _owner: Py<PyUntypedArray>,
    bytes: NonNull<[u8]>,
}

// SAFETY: NumPy's memory belongs to no thread, and PyO3 releases the owner once it has the GIL.
unsafe impl Send for Lent {}

impl Lent {
    /// There are none unless the array is in C order without gaps, and aligned for its type.
    ///
    /// The caller must keep shaders from writing an array that is read-only, or that overlaps another lent one.
    pub fn new(array: &Bound<'_, PyUntypedArray>) -> Option<Self> {
        let start =
            NonNull::new(fields(array).0).filter(|_| array.is_c_contiguous() && has_flag(array, NPY_ARRAY_ALIGNED))?;
        let bytes = NonNull::slice_from_raw_parts(start, array.len() * array.dtype().itemsize());
        Some(Self { _owner: array.clone().unbind(), bytes })
    }
}

impl Deref for Lent {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: NumPy neither frees nor resizes an array to which there is a reference.
        unsafe { self.bytes.as_ref() }
    }
}

impl DerefMut for Lent {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as above. As with NumPy's own functions, threads that share an array must take turns.
        unsafe { self.bytes.as_mut() }
    }
}

fn fields(array: &Bound<'_, PyUntypedArray>) -> (*mut u8, i32) {
    // SAFETY: the pointer is to the array's own object, which the reference keeps alive.
    let object = unsafe { &*numpy::npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr()) };
    (object.data.cast(), object.flags)
}

fn has_flag(array: &Bound<'_, PyUntypedArray>, flag: i32) -> bool {
    fields(array).1 & flag != 0
}

pub fn is_writable(array: &Bound<'_, PyUntypedArray>) -> bool {
    has_flag(array, NPY_ARRAY_WRITEABLE)
}

/// The addresses from its lowest byte to its highest.
pub fn extent(array: &Bound<'_, PyUntypedArray>) -> Range<usize> {
    let start = fields(array).0.addr();
    if array.shape().contains(&0) {
        return start..start;
    }
    let reaches = array.shape().iter().zip(array.strides()).map(|(&length, &stride)| (length - 1) as isize * stride);
    reaches.fold(start..start + array.dtype().itemsize(), |all, reach| {
        all.start.wrapping_add_signed(reach.min(0))..all.end.wrapping_add_signed(reach.max(0))
    })
}

#[pyclass(frozen)]
struct Owner {
    _buffer: lanecraft::Buffer,
}

/// Some of a buffer's bytes as an array of `uint8`: the bytes themselves on the CPU, and otherwise a copy.
pub fn bytes_of<'py>(
    py: Python<'py>,
    buffer: &lanecraft::Buffer,
    range: Range<u64>,
) -> PyResult<Bound<'py, PyArray1<u8>>> {
    use crate::error::OrRaise;
    buffer.slice(range.clone()).or_raise()?;
    let length = (range.end - range.start) as usize;
    let Some(start) = buffer.host_pointer() else {
        let mut bytes = vec![0; length];
        py.detach(|| buffer.read(range.start, &mut bytes)).or_raise()?;
        return Ok(PyArray1::from_vec(py, bytes));
    };
    let owner = Bound::new(py, Owner { _buffer: buffer.clone() })?.into_any();
    // SAFETY: the range lies in the buffer, whose bytes stay where they are for as long as the owner holds it.
    Ok(unsafe {
        PyArray1::borrow_from_array(&ArrayView1::from_shape_ptr(length, start.add(range.start as usize)), owner)
    })
}
