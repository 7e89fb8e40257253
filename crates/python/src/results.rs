//! What a run leaves.

use std::path::PathBuf;

use lanecraft::{Job, Output, Run};
use numpy::PyArray1;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList};

use crate::array::helpers;
use crate::error::OrRaise;
use crate::memory::bytes_of;

#[pyclass(frozen, mapping, module = "lanecraft")]
pub struct Results {
    pub job: Job,
    pub run: Run,
}

/// The buffer's own bytes where NumPy can describe them, and otherwise a copy.
pub fn to_numpy<'py>(py: Python<'py>, output: &Output) -> PyResult<Bound<'py, PyAny>> {
    let bytes = match output.packed_range() {
        Some(range) => bytes_of(py, output.buffer(), range)?,
        None => PyArray1::from_vec(py, py.detach(|| output.to_bytes()).or_raise()?),
    };
    helpers(py)?.call_method1("typed", (bytes, output.numpy_descr().or_raise()?, output.dimensions()))
}

#[pymethods]
impl Results {
    fn __getitem__<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let output = self.job.output(name).map_err(|error| PyKeyError::new_err(error.to_string()))?;
        let array = to_numpy(py, &output)?;
        // It may be a read-only input's own memory.
        if !output.is_written() {
            array.call_method1("setflags", (false,))?;
        }
        Ok(array)
    }

    fn keys(&self) -> PyResult<Vec<String>> {
        Ok(self.job.written().or_raise()?.iter().map(|output| output.name().into()).collect())
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        PyList::new(py, self.keys()?)?.try_iter()
    }

    fn save(&self, py: Python<'_>, name: &str, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.job.output_files([(name, path)])?.save()).or_raise()
    }

    #[getter]
    fn messages(&self) -> Vec<String> {
        self.run.messages.iter().map(ToString::to_string).collect()
    }

    #[getter]
    fn seconds(&self) -> f64 {
        self.run.elapsed.as_secs_f64()
    }

    #[getter]
    fn groups(&self) -> (u32, u32, u32) {
        self.job.groups().into()
    }

    fn __repr__(&self) -> PyResult<String> {
        Ok(format!("<Results: {}>", lanecraft::printable(&self.keys()?.join(", "))))
    }
}
