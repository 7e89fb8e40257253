//! The kernel library, on NumPy's arrays and on buffers.

use lanecraft::kernels::{Array, Kernels, Reduction, Restride, Scan};
use lanecraft::{ArrayInput, Layout, Scalar};
use numpy::{PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::array::{as_array, dtype_of, helpers, lend, scalar_of};
use crate::buffer::{Buffer, upload};
use crate::device::{host_of, open};
use crate::error::bad_input;
use crate::signal::interruptible;

/// Runs a kernel where its first operand lies. The result is a buffer if that is one, and else a NumPy array.
fn apply<'py, const N: usize>(
    operands: [&Bound<'py, PyAny>; N],
    device: Option<&str>,
    as_bytes: bool,
    kernel: impl Send + FnOnce(&Kernels, &[Array]) -> lanecraft::Result<Array>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, resident) = (operands[0].py(), operands[0].cast::<Buffer>().ok());
    let kernels = match (resident, device) {
        (Some(buffer), None) => buffer.get().kernels.clone(),
        _ => open(py, device.unwrap_or("cpu"))?,
    };
    let describe = |operand: &Bound<'py, PyAny>| {
        let (input, dtype) = match operand.cast::<Buffer>() {
            Ok(buffer) => (buffer.get().array.clone(), buffer.get().dtype.bind(py).clone()),
            Err(_) => {
                let array = if as_bytes {
                    helpers(py)?.call_method1("as_bytes", (operand,))?.cast_into()?
                } else {
                    as_array(operand)?
                };
                (lend(&array, &host_of(kernels.device()))?.0, array.dtype())
            }
        };
        Ok(match dtype.kind() {
            _ if as_bytes => (Scalar::U8, vec![input.buffer.size()], input.buffer),
            b'b' => (Scalar::Bool, input.shape, input.buffer),
            _ => (scalar_of(&dtype)?, input.shape, input.buffer),
        })
    };
    let described = operands.into_iter().map(describe).collect::<PyResult<Vec<_>>>()?;
    let result = interruptible(py, || {
        let place = |(scalar, shape, buffer): (_, Vec<u64>, _)| match kernels.device().owns(&buffer) {
            true => Array::new(&buffer, scalar, &shape),
            false => Array::new(&upload(kernels.device(), &buffer)?, scalar, &shape),
        };
        kernel(&kernels, &described.into_iter().map(place).collect::<lanecraft::Result<Vec<_>>>()?)
    })?;
    let dtype = dtype_of(py, result.scalar())?;
    let (item, item_size) = (Layout::Scalar(scalar_of(&dtype)?), dtype.itemsize() as u64);
    let array = ArrayInput { buffer: result.buffer().clone(), item, item_size, shape: result.shape().into() };
    let buffer = Buffer { kernels, array, dtype: dtype.unbind() };
    match resident {
        Some(_) => Ok(Bound::new(py, buffer)?.into_any()),
        None if result.shape().is_empty() => buffer.view(py)?.get_item(()),
        None => buffer.view(py),
    }
}

#[pyfunction]
pub fn reduce<'py>(
    name: &str,
    values: &Bound<'py, PyAny>,
    axis: Option<i64>,
    device: Option<&str>,
) -> PyResult<Bound<'py, PyAny>> {
    let reduction = match name {
        "argmax" => Reduction::Argmax,
        "argmin" => Reduction::Argmin,
        "sum" => Reduction::Sum,
        "min" => Reduction::Min,
        "max" => Reduction::Max,
        _ => return Err(bad_input(format!("there is no reduction `{name}`"))),
    };
    apply([values], device, false, |kernels, arrays| kernels.prepare_reduce(reduction, &arrays[0], axis)?.finish())
}

#[pyfunction]
pub fn scan<'py>(values: &Bound<'py, PyAny>, exclusive: bool, device: Option<&str>) -> PyResult<Bound<'py, PyAny>> {
    let kind = if exclusive { Scan::Exclusive } else { Scan::Inclusive };
    apply([values], device, false, |kernels, arrays| kernels.scan(&arrays[0], kind))
}

#[pyfunction]
pub fn compact<'py>(
    values: &Bound<'py, PyAny>,
    flags: &Bound<'py, PyAny>,
    device: Option<&str>,
) -> PyResult<Bound<'py, PyAny>> {
    apply([values, flags], device, false, |kernels, arrays| kernels.compact(&arrays[0], &arrays[1]))
}

#[pyfunction]
pub fn restride<'py>(
    data: &Bound<'py, PyAny>,
    sizes: (i64, i64, i64),
    device: Option<&str>,
) -> PyResult<Bound<'py, PyAny>> {
    let [Ok(from), Ok(to), Ok(offset)] = <[i64; 3]>::from(sizes).map(u64::try_from) else {
        return Err(bad_input("a stride or an offset is negative"));
    };
    apply([data], device, true, |kernels, arrays| kernels.restride(&arrays[0], Restride { from, to, offset }))
}
