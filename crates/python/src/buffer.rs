//! An array that stays on a device.

use lanecraft::kernels::Kernels;
use lanecraft::{ArrayInput, Device};
use numpy::{PyArrayDescr, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::array::{as_array, helpers, lend};
use crate::device::{host_of, open};
use crate::error::OrRaise;
use crate::memory::bytes_of;

#[pyclass(frozen, module = "lanecraft")]
pub struct Buffer {
    pub kernels: Kernels,
    pub array: ArrayInput,
    #[pyo3(get)]
    pub dtype: Py<PyArrayDescr>,
}

/// A copy of a CPU's buffer on `device`.
pub fn upload(device: &Device, source: &lanecraft::Buffer) -> lanecraft::Result<lanecraft::Buffer> {
    source.with_bytes(|bytes| device.buffer_from(bytes))?
}

#[pymethods]
impl Buffer {
    #[new]
    #[pyo3(signature = (values, device = "cpu"))]
    fn new(py: Python<'_>, values: &Bound<'_, PyAny>, device: &str) -> PyResult<Self> {
        let (kernels, values) = (open(py, device)?, as_array(values)?);
        let (array, _) = lend(&values, &host_of(kernels.device()))?;
        let buffer = py.detach(|| upload(kernels.device(), &array.buffer)).or_raise()?;
        let dtype = values.dtype().call_method1("newbyteorder", ("=",))?.cast_into()?.unbind();
        Ok(Self { kernels, array: ArrayInput { buffer, ..array }, dtype })
    }

    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.array.shape)
    }

    #[getter]
    fn device(&self) -> String {
        self.kernels.device().name().to_string()
    }

    #[getter]
    fn address(&self) -> PyResult<u64> {
        self.array.buffer.address().or_raise()
    }

    fn numpy<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let array = self.view(py)?;
        if self.array.buffer.host_pointer().is_some() { array.call_method0("copy") } else { Ok(array) }
    }

    fn write(&self, py: Python<'_>, values: &Bound<'_, PyAny>) -> PyResult<()> {
        let fitted = helpers(py)?.call_method1("fitted", (as_array(values)?, &self.dtype, self.shape(py)?))?;
        let (source, _) = lend(fitted.cast()?, &Device::interpreter())?;
        py.detach(|| source.buffer.with_bytes(|bytes| self.array.buffer.write(0, bytes))?).or_raise()
    }

    #[pyo3(signature = (dtype = None, copy = None))]
    fn __array__<'py>(
        &self,
        py: Python<'py>,
        dtype: Option<Bound<'py, PyAny>>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if copy == Some(false) {
            return Err(pyo3::exceptions::PyValueError::new_err("a Buffer is only read by copying"));
        }
        helpers(py)?.getattr("np")?.call_method1("asarray", (self.numpy(py)?, dtype))
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("Buffer(shape={}, dtype={}, device='{}')", self.shape(py)?, self.dtype, self.device()))
    }
}

impl Buffer {
    /// Its own bytes on the CPU, and otherwise a copy.
    pub fn view<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let bytes = bytes_of(py, &self.array.buffer, 0..self.array.buffer.size())?;
        py.get_type::<numpy::PyUntypedArray>().call1((self.shape(py)?, &self.dtype, bytes))
    }
}
