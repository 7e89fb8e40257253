//! A buffer with an element type and a shape.

use std::ops::Range;

use super::KernelError;
use crate::{Buffer, Device, Element, Result, Scalar, View};

/// Elements on a device, in C order and without padding. Clones refer to the same elements.
///
/// As in NumPy, a [`Scalar::Bool`] is one byte here, 0 or 1.
#[derive(Clone, Debug)]
pub struct Array {
    buffer: Buffer,
    scalar: Scalar,
    shape: Vec<u64>,
}

impl Array {
    /// Takes all of `buffer` as an array, without a copy.
    pub fn new(buffer: &Buffer, scalar: Scalar, shape: &[u64]) -> Result<Self> {
        if size_of(scalar, shape) != Some(buffer.size()) {
            return Err(KernelError::Shape { shape: shape.to_vec(), scalar, size: buffer.size() }.into());
        }
        Ok(Self { buffer: buffer.clone(), scalar, shape: shape.to_vec() })
    }

    /// Copies `values` to a device.
    pub fn from_slice<T: Element>(device: &Device, values: &[T], shape: &[u64]) -> Result<Self> {
        Self::new(&device.buffer_from(values)?, T::SCALAR, shape)
    }

    /// An array of zeros.
    pub fn zeros(device: &Device, scalar: Scalar, shape: &[u64]) -> Result<Self> {
        let size = size_of(scalar, shape).ok_or_else(|| KernelError::TooLarge(shape.to_vec()))?;
        Self::new(&device.buffer(size)?, scalar, shape)
    }

    /// The buffer that holds it, which any shader on the device can bind.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// The type of its elements.
    pub fn scalar(&self) -> Scalar {
        self.scalar
    }

    /// Its length along each axis. A single number has none.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// How many elements it has.
    pub fn count(&self) -> u64 {
        self.buffer.size() / self.element_size()
    }

    /// A copy of its elements, which must be of type `T`. Booleans are read as `u8`.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        if stored_as(self.scalar) != T::SCALAR {
            return Err(KernelError::ElementType { held: self.scalar, asked: T::SCALAR }.into());
        }
        self.buffer.to_vec()
    }

    pub(super) fn element_size(&self) -> u64 {
        element_size(self.scalar)
    }

    /// The elements in `range`, to bind.
    pub(super) fn slice(&self, range: Range<u64>) -> Result<View> {
        self.buffer.slice(range.start * self.element_size()..range.end * self.element_size())
    }
}

pub(super) fn stored_as(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool { Scalar::U8 } else { scalar }
}

pub(super) fn element_size(scalar: Scalar) -> u64 {
    stored_as(scalar).size().into()
}

/// `None` on overflow, even beside an empty axis, so that any of an array's lengths can be multiplied.
fn size_of(scalar: Scalar, shape: &[u64]) -> Option<u64> {
    let size = shape.iter().try_fold(element_size(scalar), |size, &length| size.checked_mul(length.max(1)))?;
    Some(if shape.contains(&0) { 0 } else { size })
}
