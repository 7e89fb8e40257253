//! Opens each device once, so that all shaders on it can share its buffers.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use lanecraft::kernels::Kernels;
use lanecraft::{Device, DeviceName};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::OrRaise;

/// The device of that name, with its kernels.
pub fn open(py: Python<'_>, name: &str) -> PyResult<Kernels> {
    static OPENED: LazyLock<Mutex<HashMap<DeviceName, Kernels>>> = LazyLock::new(Mutex::default);
    let opened = || OPENED.lock().unwrap_or_else(PoisonError::into_inner);
    let name = name.parse().or_raise()?;
    if let Some(known) = opened().get(&name).filter(|known| known.device().is_usable()) {
        return Ok(known.clone());
    }
    let device = py.detach(|| Device::open(name)).or_raise()?;
    if let Some(note) = device.note() {
        py.import("warnings")?
            .call_method1("warn", (&note.message, py.get_type::<pyo3::exceptions::PyRuntimeWarning>()))?;
    }
    let mut opened = opened();
    opened.retain(|_, known| known.device().is_usable());
    Ok(opened.entry(name).or_insert_with(|| Kernels::new(&device)).clone())
}

/// A device that can hold NumPy's memory: this one, if it is the CPU.
pub fn host_of(device: &Device) -> Device {
    if device.vulkan_info().is_some() { Device::interpreter() } else { device.clone() }
}

#[pyfunction]
pub fn devices(py: Python<'_>) -> PyResult<Vec<Bound<'_, PyDict>>> {
    let describe = |it: lanecraft::DeviceDescription| {
        let fields = PyDict::new(py);
        fields.set_item("name", it.name.to_string())?;
        fields.set_item("available", it.available)?;
        fields.set_item("description", it.description)?;
        fields.set_item("subgroup_size", it.subgroup_size)?;
        fields.set_item("subgroup_sizes", it.subgroup_sizes)?;
        Ok(fields)
    };
    py.detach(lanecraft::devices).into_iter().map(describe).collect()
}
