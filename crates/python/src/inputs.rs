//! Turns a call's keywords into a job, and copies results back into the arrays that it could not use in place.

use std::path::PathBuf;
use std::time::Duration;

use lanecraft::image::parse_sampler;
use lanecraft::{ArrayInput, Device, Input, Job, JobBuilder, Pipeline, ValueError};
use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use serde_json::Value;

use crate::array::{as_array, helpers, lend};
use crate::buffer::Buffer;
use crate::device::host_of;
use crate::error::{OrRaise, bad_input};
use crate::memory::{extent, is_writable};
use crate::results::to_numpy;
use crate::signal::interruptible;

/// As deep as a shader's types may be.
const MAX_DEPTH: usize = 64;

/// An array that was given for a resource.
struct Given<'py> {
    name: String,
    object: Bound<'py, PyAny>,
    input: ArrayInput,
    /// Whether `input` is its own memory, and not a copy.
    is_own: bool,
}

/// One call's inputs.
pub struct Inputs<'py> {
    py: Python<'py>,
    host: Device,
    values: Vec<(String, Input<'static>)>,
    arrays: Vec<Given<'py>>,
}

impl<'py> Inputs<'py> {
    /// Runs `work` on the job, and then gives each array what the shader has written to it.
    pub fn run<T: Send>(
        pipeline: &Pipeline,
        py: Python<'py>,
        [by_name, keywords]: [Option<&Bound<'py, PyDict>>; 2],
        work: impl Send + FnOnce(&Job) -> lanecraft::Result<T>,
    ) -> PyResult<(Job, T)> {
        let mut inputs = Self { py, host: host_of(pipeline.device()), values: vec![], arrays: vec![] };
        let mut builder = pipeline.job();
        for (name, value) in by_name.into_iter().flatten() {
            inputs.add(name.extract()?, &value)?;
        }
        for (name, value) in keywords.into_iter().flatten() {
            builder = inputs.keyword(builder, name.extract()?, &value)?;
        }
        let builder = inputs.values.drain(..).fold(builder, |builder, (name, input)| builder.input(name, input));
        let job = py.detach(|| builder.build()).or_raise()?;
        inputs.check_writes(&job)?;
        let outcome = interruptible(py, || work(&job))?;
        inputs.copy_back(&job)?;
        Ok((job, outcome))
    }

    fn keyword(
        &mut self,
        builder: JobBuilder<'static>,
        name: String,
        value: &Bound<'py, PyAny>,
    ) -> PyResult<JobBuilder<'static>> {
        let settings =
            || value.cast::<PyDict>()?.iter().map(|(name, words)| Ok((name.extract()?, words.extract()?))).collect();
        let settings = || -> PyResult<Vec<(String, String)>> { settings() };
        match &*name {
            "groups" | "invocations" | "timeout" | "samplers" | "images" if value.is_none() => Ok(builder),
            "groups" => Ok(builder.groups(triple(&name, value)?)),
            "invocations" => Ok(builder.invocations(triple(&name, value)?)),
            "timeout" => Ok(builder.timeout(seconds(value.extract()?)?)),
            "samplers" => settings()?.into_iter().try_fold(builder, |builder, (name, words)| {
                Ok(builder.sampler(&name, parse_sampler(&words).map_err(|cause| blame(&name, &cause))?))
            }),
            "images" => settings()?.into_iter().try_fold(builder, |builder, (name, words)| {
                Ok(builder.image(&name, words.parse().map_err(|cause| blame(&name, &cause))?))
            }),
            _ => self.add(name, value).map(|()| builder),
        }
    }

    fn add(&mut self, name: String, value: &Bound<'py, PyAny>) -> PyResult<()> {
        let is_array =
            |value: &Bound<'_, PyAny>| value.is_instance_of::<PyUntypedArray>() || value.is_instance_of::<Buffer>();
        let input = if let Ok(buffer) = value.cast::<Buffer>() {
            self.remember(&name, value, buffer.get().array.clone(), true)
        } else if let Ok(source) = value.cast::<PyString>() {
            source.to_cow()?.parse().map_err(|cause| blame(&name, &cause))?
        } else if let Some(members) =
            value.cast::<PyDict>().ok().filter(|it| it.iter().any(|(_, member)| is_array(&member)))
        {
            // As members of their own, the arrays can be written back.
            return members.iter().try_for_each(|(member, value)| match value.cast::<PyDict>() {
                Ok(_) => {
                    json(&name, &value, 0).map(|value| self.values.push((format!("{name}.{member}"), value.into())))
                }
                Err(_) => self.add(format!("{name}.{member}"), &value),
            });
        } else if value.is_instance_of::<PyBytes>() || value.is_instance_of::<PyByteArray>() {
            Input::OwnedBytes(value.extract::<std::borrow::Cow<'_, [u8]>>()?.into())
        } else if !is_array(value) && is_plain(value)? {
            Input::Json(json(&name, value, 0)?)
        } else if !is_array(value) && value.hasattr("__fspath__")? {
            Input::File(value.extract::<PathBuf>()?)
        } else {
            let array = as_array(value)?;
            // One array under two names is one buffer.
            let twin = self.arrays.iter().find(|given| given.object.is(&array));
            let (input, is_own) =
                twin.map_or_else(|| lend(&array, &self.host), |it| Ok((it.input.clone(), it.is_own)))?;
            self.remember(&name, &array, input, is_own)
        };
        self.values.push((name, input));
        Ok(())
    }

    fn remember(&mut self, name: &str, object: &Bound<'py, PyAny>, input: ArrayInput, is_own: bool) -> Input<'static> {
        self.arrays.push(Given { name: name.into(), object: object.clone(), input: input.clone(), is_own });
        Input::Array(input)
    }

    fn given(&self, name: &str) -> impl Iterator<Item = &Given<'py>> {
        self.arrays.iter().filter(move |given| given.name == name)
    }

    /// Refuses what would lose a write, or let one show where the shader does not expect it.
    fn check_writes(&self, job: &Job) -> PyResult<()> {
        for written in job.written_arrays() {
            for Given { name, object, input, .. } in self.given(&written.name) {
                let refuse = |why: &str| Err(bad_input(format!("the shader writes `{name}`, {why}")));
                let Ok(array) = object.cast::<PyUntypedArray>() else {
                    if written.in_place {
                        continue;
                    }
                    return refuse(
                        "so its Buffer must be on the shader's device, and fill the block with the type and padding that it has",
                    );
                };
                let repeats =
                    array.shape().iter().zip(array.strides()).any(|(&length, &stride)| length > 1 && stride == 0);
                if !is_writable(array) || (repeats && !array.is_empty()) {
                    return refuse("but its array is read-only");
                } else if written.is_image && !written.in_place {
                    let stored = to_numpy(self.py, &job.output(name).or_raise()?)?;
                    if !helpers(self.py)?.call_method1("is_alike", (array, &stored))?.is_truthy()? {
                        let (dtype, shape) = (stored.getattr("dtype")?, stored.getattr("shape")?);
                        return refuse(&format!(
                            "so its array must hold the texels as they are stored: {dtype} of shape {shape}"
                        ));
                    }
                }
                for other in self.arrays.iter().filter(|other| other.name != *name) {
                    let is_same_buffer = other.object.is(object)
                        && written.in_place
                        && job
                            .output(&other.name)
                            .is_ok_and(|it| it.buffer().host_pointer() == input.buffer.host_pointer());
                    if !is_same_buffer && self.overlap(array, &other.object)? {
                        return refuse(&format!(
                            "but its array overlaps that of `{}`; give a copy, or \"@{name}\" for one buffer",
                            other.name
                        ));
                    }
                }
            }
        }
        Ok(())
    }

    fn overlap(&self, array: &Bound<'py, PyUntypedArray>, other: &Bound<'py, PyAny>) -> PyResult<bool> {
        let Ok(other) = other.cast::<PyUntypedArray>() else { return Ok(false) };
        let (a, b) = (extent(array), extent(other));
        let near = a.start < b.end && b.start < a.end;
        Ok(near && helpers(self.py)?.getattr("np")?.call_method1("shares_memory", (array, other))?.is_truthy()?)
    }

    fn copy_back(&self, job: &Job) -> PyResult<()> {
        for written in job.written_arrays() {
            for given in self.given(&written.name).filter(|given| !(written.in_place && given.is_own)) {
                let result = to_numpy(self.py, &job.output(&given.name).or_raise()?)?;
                helpers(self.py)?.call_method1("copy_back", (&given.object, result, &given.name))?;
            }
        }
        Ok(())
    }
}

fn blame(name: &str, cause: &ValueError) -> PyErr {
    bad_input(format!("`{name}`: {cause}"))
}

pub fn seconds(seconds: f64) -> PyResult<Duration> {
    Duration::try_from_secs_f64(seconds)
        .ok()
        .filter(|it| !it.is_zero())
        .ok_or_else(|| bad_input("`timeout` must be a positive number of seconds"))
}

fn triple(name: &str, value: &Bound<'_, PyAny>) -> PyResult<[u32; 3]> {
    let numbers = if value.is_instance_of::<PyTuple>() { None } else { value.extract().ok().map(|only| vec![only]) };
    let numbers = numbers.or_else(|| value.extract::<Vec<u32>>().ok()).filter(|it| (1..=3).contains(&it.len()));
    let numbers =
        numbers.ok_or_else(|| bad_input(format!("`{name}` must be one to three whole numbers below 2^32")))?;
    Ok([0, 1, 2].map(|axis| numbers.get(axis).copied().unwrap_or(1)))
}

/// Whether it is one of Python's own numbers or containers, or one of NumPy's numbers.
fn is_plain(value: &Bound<'_, PyAny>) -> PyResult<bool> {
    let is_number = value.is_instance_of::<PyInt>() || value.is_instance_of::<PyFloat>() || value.is_none();
    let is_container =
        value.is_instance_of::<PyDict>() || value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>();
    Ok(is_number || is_container || value.is_instance(&helpers(value.py())?.getattr("NUMBERS")?)?)
}

fn json(name: &str, value: &Bound<'_, PyAny>, depth: usize) -> PyResult<Value> {
    let inner = |value: Bound<'_, PyAny>| json(name, &value, depth + 1);
    if depth > MAX_DEPTH {
        Err(bad_input(format!("`{name}` is nested more than {MAX_DEPTH} deep")))
    } else if let Ok(truth) = value.cast::<PyBool>() {
        Ok(truth.is_true().into())
    } else if let Ok(float) = value.cast::<PyFloat>() {
        Ok(if float.value().is_finite() { float.value().into() } else { float.value().to_string().into() })
    } else if value.is_instance_of::<PyInt>() {
        value.extract::<i64>().map(Value::from).or_else(|_| Ok(value.str()?.to_string().into()))
    } else if let Ok(members) = value.cast::<PyDict>() {
        members
            .iter()
            .map(|(key, member)| Ok((key.extract()?, inner(member)?)))
            .collect::<PyResult<_>>()
            .map(Value::Object)
    } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        value.try_iter()?.map(|item| inner(item?)).collect()
    } else if let Ok(text) = value.cast::<PyString>() {
        Ok(text.to_cow()?.into())
    } else if value.hasattr("tolist")? {
        inner(value.call_method0("tolist")?)
    } else {
        Err(bad_input(format!(
            "`{name}`: expected a number, a list, a dict or an array, found {}",
            value.get_type().name()?
        )))
    }
}
