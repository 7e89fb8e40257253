//! NumPy's arrays and types as lanecraft's, and back.

use lanecraft::{ArrayInput, Device, Layout, Member, Scalar};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::error::{OrRaise, bad_input};
use crate::memory::Lent;

/// `lanecraft._arrays`, which has what is best said with NumPy's own functions.
pub fn helpers(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static HELPERS: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    Ok(HELPERS.get_or_try_init(py, || py.import("lanecraft._arrays").map(Bound::unbind))?.bind(py))
}

const SCALARS: [(u8, Scalar); 11] = {
    use Scalar::*;
    [
        (b'f', F32),
        (b'u', U32),
        (b'i', I32),
        (b'u', U8),
        (b'i', I8),
        (b'f', F16),
        (b'u', U16),
        (b'i', I16),
        (b'f', F64),
        (b'u', U64),
        (b'i', I64),
    ]
};

/// The type of a plain number. A boolean counts as a byte.
pub fn scalar_of(dtype: &Bound<'_, PyArrayDescr>) -> PyResult<Scalar> {
    let (kind, size) = (if dtype.kind() == b'b' { b'u' } else { dtype.kind() }, dtype.itemsize());
    let found = SCALARS.into_iter().find(|&(own, scalar)| (own, scalar.size() as usize) == (kind, size));
    found
        .map(|(_, scalar)| scalar)
        .ok_or_else(|| bad_input(format!("NumPy's type {dtype} has no counterpart in a shader")))
}

pub fn dtype_of(py: Python<'_>, scalar: Scalar) -> PyResult<Bound<'_, PyArrayDescr>> {
    let found = SCALARS.into_iter().find(|&(_, own)| own == scalar);
    PyArrayDescr::new(py, found.map_or("?".into(), |(kind, _)| format!("{}{}", char::from(kind), scalar.size())))
}

/// There is none if a number is in the other byte order.
fn layout_of(dtype: &Bound<'_, PyArrayDescr>) -> PyResult<Option<Layout>> {
    if dtype.has_subarray() {
        let nest = |(element, stride): (Layout, usize), &length: &usize| {
            (
                Layout::Array { element: element.into(), stride: stride as u32, length: Some(length as u32) },
                stride * length,
            )
        };
        return Ok(
            layout_of(&dtype.base())?.map(|it| dtype.shape().iter().rev().fold((it, dtype.base().itemsize()), nest).0)
        );
    }
    let Some(names) = dtype.names() else {
        return Ok(Some(Layout::Scalar(scalar_of(dtype)?)).filter(|_| dtype.is_native_byteorder() != Some(false)));
    };
    let member = |name: String| {
        let (dtype, offset) = dtype.get_field(&name)?;
        Ok(layout_of(&dtype)?.map(|layout| Member { name, offset: offset as u32, layout }))
    };
    let members: PyResult<Option<_>> = names.into_iter().map(member).collect();
    Ok(members?.map(|members| Layout::Struct { name: String::new(), members }))
}

/// The array's own memory as a buffer of a CPU device, or else a copy's. Also returns whether it is its own.
pub fn lend(array: &Bound<'_, PyUntypedArray>, host: &Device) -> PyResult<(ArrayInput, bool)> {
    let describe = |array: &Bound<'_, PyUntypedArray>| {
        let Some((item, memory)) = layout_of(&array.dtype())?.zip(Lent::new(array)) else { return Ok(None) };
        let (item_size, shape) = (array.dtype().itemsize() as u64, array.shape().iter().map(|&it| it as u64).collect());
        PyResult::Ok(Some(ArrayInput { buffer: host.buffer_over(memory).or_raise()?, item, item_size, shape }))
    };
    if let Some(input) = describe(array)? {
        return Ok((input, true));
    }
    let copy = describe(helpers(array.py())?.call_method1("plain_copy", (array,))?.cast()?)?;
    Ok((copy.ok_or_else(|| bad_input("the array cannot be made contiguous"))?, false))
}

/// Anything that NumPy makes an array of, or that has the buffer protocol.
pub fn as_array<'py>(value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyUntypedArray>> {
    match value.cast_exact::<PyUntypedArray>() {
        Ok(array) => Ok(array.clone()),
        Err(_) => Ok(helpers(value.py())?.call_method1("as_array", (value,))?.cast_into()?),
    }
}
