//! What the checker has found.

use pyo3::prelude::*;

#[pyclass(frozen, get_all, module = "lanecraft")]
pub struct Location {
    file: String,
    line: u32,
    text: Option<String>,
    label: Option<String>,
}

#[pymethods]
impl Location {
    fn __repr__(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}

#[pyclass(frozen, module = "lanecraft")]
pub struct Finding(pub lanecraft::Finding);

#[pymethods]
impl Finding {
    #[getter]
    fn kind(&self) -> &'static str {
        self.0.kind.name()
    }

    #[getter]
    fn severity(&self) -> String {
        format!("{:?}", self.0.diagnostic.severity).to_lowercase()
    }

    #[getter]
    fn is_error(&self) -> bool {
        self.0.is_error()
    }

    #[getter]
    fn message(&self) -> &str {
        &self.0.diagnostic.message
    }

    #[getter]
    fn locations(&self) -> Vec<Location> {
        let all = self.0.diagnostic.locations.iter().cloned();
        all.map(|it| Location { file: it.file, line: it.line, text: it.text, label: it.label }).collect()
    }

    #[getter]
    fn help(&self) -> Vec<String> {
        self.0.diagnostic.help.clone()
    }

    #[getter]
    fn subgroup_sizes(&self) -> Vec<u32> {
        self.0.subgroup_sizes.clone()
    }

    fn __str__(&self) -> String {
        self.0.diagnostic.to_string()
    }

    fn __repr__(&self) -> String {
        let place = self.locations().first().map(|at| format!(" at {}", at.__repr__())).unwrap_or_default();
        lanecraft::printable(&format!("<{}[{}]{place}: {}>", self.severity(), self.kind(), self.message()))
    }
}
