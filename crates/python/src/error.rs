//! The library's errors as exceptions, with the text that the command prints.

use lanecraft::Diagnostic;
use pyo3::exceptions::{PyException, PyKeyboardInterrupt};
use pyo3::{PyErr, PyResult, create_exception};

create_exception!(lanecraft, Error, PyException, "The base of lanecraft's exceptions.");
create_exception!(lanecraft, CompileError, Error, "A shader that does not compile.");
create_exception!(lanecraft, InputError, Error, "A name, a value or an option that does not suit.");
create_exception!(lanecraft, Unsupported, Error, "Something that the device, or lanecraft, lacks.");
create_exception!(lanecraft, Fault, Error, "An access out of bounds, a timeout or a lost device.");

pub fn text(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n")
}

pub fn bad_input(message: impl Into<String>) -> PyErr {
    InputError::new_err(Diagnostic::error(message).to_string())
}

pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for lanecraft::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| {
            let text = text(&error.diagnostics());
            match error {
                _ if error.is_interruption() => PyKeyboardInterrupt::new_err(()),
                _ if error.is_unsupported() => Unsupported::new_err(text),
                lanecraft::Error::Fault(_) => Fault::new_err(text),
                lanecraft::Error::Compile(_) | lanecraft::Error::Module { .. } => CompileError::new_err(text),
                _ => InputError::new_err(text),
            }
        })
    }
}
