//! A shader, compiled for one device.

use std::path::PathBuf;

use lanecraft::{BenchOptions, CheckOptions, CompileOptions, Device, Job, Pipeline, PipelineOptions, Source};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict};

use crate::device::open;
use crate::error::{OrRaise, bad_input};
use crate::finding::Finding;
use crate::inputs::Inputs;
use crate::results::Results;
use crate::signal::interruptible;

#[pyclass(frozen, module = "lanecraft")]
pub struct Shader {
    shader: lanecraft::Shader,
    options: PipelineOptions,
    pipeline: Pipeline,
}

/// Names with values, as the command line would spell them.
fn pairs(values: &Bound<'_, PyAny>) -> PyResult<Vec<(String, String)>> {
    let spell = |value: Bound<'_, PyAny>| match value.cast::<PyBool>() {
        Ok(truth) => u8::from(truth.is_true()).to_string(),
        Err(_) if value.is_none() => "1".into(),
        Err(_) => value.to_string(),
    };
    Ok(values.cast::<PyDict>()?.iter().map(|(name, value)| (name.to_string(), spell(value))).collect())
}

impl Shader {
    fn compile(
        py: Python<'_>,
        keywords: Option<&Bound<'_, PyDict>>,
        read: impl Send + FnOnce(&CompileOptions) -> lanecraft::Result<lanecraft::Shader>,
    ) -> PyResult<Self> {
        let (mut compiling, mut options) = (CompileOptions::default(), PipelineOptions::default());
        let (mut device, mut constants) = ("cpu".to_owned(), vec![]);
        for (name, value) in keywords.into_iter().flatten().filter(|(_, value)| !value.is_none()) {
            match &*name.to_string() {
                "defines" => compiling.defines.extend(pairs(&value)?),
                "include_dirs" => compiling.include_dirs = value.extract()?,
                "entry" => compiling.entry = value.extract()?,
                "target_env" => compiling.target_env = Some(value.to_string().parse().map_err(Into::into).or_raise()?),
                "strict" => compiling.strict = value.extract()?,
                "constants" => constants = pairs(&value)?,
                "device" => device = value.extract()?,
                "subgroup_size" => options.subgroup_size = value.extract()?,
                "robust" => options.robust = value.extract()?,
                other => return Err(PyTypeError::new_err(format!("Shader has no option '{other}'"))),
            }
        }
        let kernels = open(py, &device)?;
        interruptible(py, || {
            let shader = read(&compiling)?;
            let options = PipelineOptions { constants: shader.constants(constants)?, ..options };
            Ok(Self { pipeline: kernels.device().pipeline(&shader, &options)?, shader, options })
        })
    }
}

#[pymethods]
impl Shader {
    #[new]
    #[pyo3(signature = (path, **options))]
    fn new(py: Python<'_>, path: PathBuf, options: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        Self::compile(py, options, |options| lanecraft::Shader::open(path, options))
    }

    #[staticmethod]
    #[pyo3(signature = (source, name = "shader.comp", **options))]
    fn from_glsl(py: Python<'_>, source: &str, name: &str, options: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        Self::compile(py, options, |options| {
            lanecraft::Shader::from_glsl(&Source::decode(name, source.as_bytes()), options)
        })
    }

    #[staticmethod]
    #[pyo3(signature = (module, name = "shader.spv", **options))]
    fn from_spirv(py: Python<'_>, module: Vec<u8>, name: &str, options: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        Self::compile(py, options, |options| {
            Ok(lanecraft::Shader::from_spirv(name, &module)?.with_entry(options.entry.as_deref()))
        })
    }

    #[pyo3(signature = (inputs = None, /, **keywords))]
    fn run<'py>(
        &self,
        py: Python<'py>,
        inputs: Option<&Bound<'py, PyDict>>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Results> {
        Inputs::run(&self.pipeline, py, [inputs, keywords], Job::run).map(|(job, run)| Results { job, run })
    }

    #[pyo3(signature = (inputs = None, /, *, subgroup_sizes = vec![], partial_subgroups = false, allow = vec![], **keywords))]
    fn check<'py>(
        &self,
        py: Python<'py>,
        inputs: Option<&Bound<'py, PyDict>>,
        subgroup_sizes: Vec<u32>,
        partial_subgroups: bool,
        allow: Vec<String>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Vec<Finding>> {
        let kind =
            |name: &String| name.parse().map_err(|kinds| bad_input(format!("`{name}` is no kind of finding; {kinds}")));
        let options =
            CheckOptions { subgroup_sizes, partial_subgroups, allow: allow.iter().map(kind).collect::<PyResult<_>>()? };
        let pipeline = match self.pipeline.device().vulkan_info() {
            Some(_) => interruptible(py, || Device::interpreter().pipeline(&self.shader, &self.options))?,
            None => self.pipeline.clone(),
        };
        let (_, findings) = Inputs::run(&pipeline, py, [inputs, keywords], |job| job.check(&options, &|_| ()))?;
        Ok(findings.into_iter().map(Finding).collect())
    }

    #[pyo3(signature = (inputs = None, /, *, runs = None, **keywords))]
    fn bench<'py>(
        &self,
        py: Python<'py>,
        inputs: Option<&Bound<'py, PyDict>>,
        runs: Option<u32>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Vec<f64>> {
        let usual = BenchOptions::default();
        let options = runs.map_or(usual, |runs| BenchOptions { min_runs: runs, max_runs: runs, ..usual });
        let (_, timings) = Inputs::run(&self.pipeline, py, [inputs, keywords], |job| job.bench(&options))?;
        Ok(timings.runs().iter().map(std::time::Duration::as_secs_f64).collect())
    }

    #[getter]
    fn device(&self) -> String {
        self.pipeline.device().name().to_string()
    }

    #[getter]
    fn workgroup_size(&self) -> (u32, u32, u32) {
        self.pipeline.interface().workgroup_size.into()
    }

    #[getter]
    fn subgroup_size(&self) -> u32 {
        self.pipeline.subgroup_size()
    }

    #[getter]
    fn notes(&self) -> Vec<String> {
        self.shader.notes().iter().map(ToString::to_string).collect()
    }

    #[getter]
    fn spirv(&self) -> Vec<u8> {
        self.shader.module().words().iter().flat_map(|word| word.to_le_bytes()).collect()
    }
}
