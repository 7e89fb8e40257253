//! Tuned kernels, on arrays that stay on their device: argmax and argmin, sum, min and max, scan, compact, restride.
//!
//! ```
//! use lanecraft::Device;
//! use lanecraft::kernels::{Array, Kernels};
//!
//! let kernels = Kernels::new(&Device::cpu());
//! let scores = Array::from_slice(kernels.device(), &[1.0f32, 7.0, 7.0, 9.0, 2.0, 3.0], &[2, 3])?;
//! assert_eq!(kernels.argmax(&scores, Some(1))?.to_vec::<i64>()?, [1, 0]);
//! # Ok::<(), lanecraft::Error>(())
//! ```
//!
//! Each kernel is one GLSL shader, in [`SOURCES`]. The code here only chooses its constants and its launch.

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/kernels.md")]
struct ExamplesInTheManual;

mod array;
mod compact;
mod error;
mod file;
mod launch;
mod library;
mod reduce;
mod restride;
mod scan;
mod task;

pub use array::Array;
pub use error::KernelError;
pub use file::ArrayFile;
pub use library::SOURCES;
pub use reduce::Reduction;
pub use restride::Restride;
pub use scan::Scan;
pub use task::Task;

use crate::{Device, Result};
use library::{Library, Tuning};

/// The kernels on one device. Each variant is compiled on its first use and kept. Clones share them.
#[derive(Clone, Debug)]
pub struct Kernels {
    library: std::sync::Arc<Library>,
}

/// Departures from what suits the device, for testing the kernels as other devices would run them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KernelOptions {
    /// One of [`Device::subgroup_sizes`].
    pub subgroup_size: Option<u32>,
    /// Has `cpu` or `interpreter` use the launch shapes of a GPU.
    pub launch_as_on_gpu: bool,
    /// Splits the work as if one binding reached only this many bytes, or 64 KiB if that is more.
    pub max_binding_bytes: Option<u64>,
}

impl Kernels {
    /// The kernels as they run best on `device`.
    pub fn new(device: &Device) -> Self {
        Self::with_options(device, KernelOptions::default())
    }

    /// The kernels as `options` has them.
    pub fn with_options(device: &Device, options: KernelOptions) -> Self {
        Self { library: Library::new(device, options).into() }
    }

    /// The device that they run on.
    pub fn device(&self) -> &Device {
        &self.library.device
    }

    /// The index of the first maximum or the first NaN along `axis`, or in the flattened array, as `i64`.
    pub fn argmax(&self, input: &Array, axis: Option<i64>) -> Result<Array> {
        self.prepare_reduce(Reduction::Argmax, input, axis)?.finish()
    }

    /// The index of the first minimum or the first NaN along `axis`, or in the flattened array, as `i64`.
    pub fn argmin(&self, input: &Array, axis: Option<i64>) -> Result<Array> {
        self.prepare_reduce(Reduction::Argmin, input, axis)?.finish()
    }

    /// The sum along `axis`, or of everything. Integers add up in 64 bits.
    pub fn sum(&self, input: &Array, axis: Option<i64>) -> Result<Array> {
        self.prepare_reduce(Reduction::Sum, input, axis)?.finish()
    }

    /// The minimum along `axis`, or of everything; NaN if there is one.
    pub fn min(&self, input: &Array, axis: Option<i64>) -> Result<Array> {
        self.prepare_reduce(Reduction::Min, input, axis)?.finish()
    }

    /// The maximum along `axis`, or of everything; NaN if there is one.
    pub fn max(&self, input: &Array, axis: Option<i64>) -> Result<Array> {
        self.prepare_reduce(Reduction::Max, input, axis)?.finish()
    }

    /// The running totals of the flattened array. Integers add up in 64 bits.
    pub fn scan(&self, input: &Array, kind: Scan) -> Result<Array> {
        self.prepare_scan(input, kind)?.finish()
    }

    /// The values whose flag is not zero, in order, as one dimension.
    pub fn compact(&self, values: &Array, flags: &Array) -> Result<Array> {
        self.prepare_compact(values, flags)?.finish()
    }

    /// The array's bytes as records of another size, in a `u8` array with a row for each.
    pub fn restride(&self, input: &Array, strides: Restride) -> Result<Array> {
        self.prepare_restride(input, strides)?.finish()
    }

    /// Compiles, plans and allocates for a reduction, without running it.
    pub fn prepare_reduce(&self, reduction: Reduction, input: &Array, axis: Option<i64>) -> Result<Task> {
        reduce::prepare(&self.library, reduction, input, axis)
    }

    /// Compiles, plans and allocates for [`Kernels::scan`], without running it.
    pub fn prepare_scan(&self, input: &Array, kind: Scan) -> Result<Task> {
        let (steps, output) = scan::steps(&self.library, input, kind)?;
        Task::new(self.device(), steps, output)
    }

    /// Compiles and plans for [`Kernels::compact`], without running it.
    pub fn prepare_compact(&self, values: &Array, flags: &Array) -> Result<Task> {
        compact::prepare(&self.library, values, flags)
    }

    /// Compiles, plans and allocates for [`Kernels::restride`], without running it.
    pub fn prepare_restride(&self, input: &Array, strides: Restride) -> Result<Task> {
        restride::prepare(&self.library, input, strides)
    }
}
