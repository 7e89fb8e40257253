//! `lanecraft._native`: a thin shell around the library. `python/lanecraft/_native.pyi` has its types and its docs.

mod array;
mod buffer;
mod device;
mod error;
mod finding;
mod inputs;
mod kernels;
mod memory;
mod results;
mod script;
mod shader;
mod signal;

#[pyo3::pymodule]
#[pyo3(name = "_native")]
mod native {
    #[pymodule_export]
    use crate::{
        buffer::Buffer,
        device::devices,
        error::{CompileError, Error, Fault, InputError, Unsupported},
        finding::{Finding, Location},
        kernels::{compact, reduce, restride, scan},
        results::Results,
        script::run_script,
        shader::Shader,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
