//! `VkBuffer`.

use std::sync::{Arc, OnceLock};

use ash::vk;

use super::{Addresses, Backing, DeviceMemory, Region};
use crate::error::{Error, Result};
use crate::ffi::Valid;
use crate::physical::limits::BUFFER_BYTES;

pub struct Buffer {
    pub size: u64,
    backing: Backing,
    addresses: Arc<Addresses>,
    /// Its place in `addresses`, once the program has asked for its address.
    index: OnceLock<usize>,
}

impl Buffer {
    pub fn new(addresses: &Arc<Addresses>, info: &Valid<vk::BufferCreateInfo<'_>>) -> Result<Self> {
        if info.flags.contains(vk::BufferCreateFlags::SPARSE_BINDING) {
            return Err(Error::unsupported("sparse buffers"));
        } else if info.size > BUFFER_BYTES {
            let cause = format!("a buffer of {} bytes is over the limit of {BUFFER_BYTES}", info.size);
            return Err(Error::new(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, cause));
        }
        Ok(Self { size: info.size, backing: Backing::default(), addresses: addresses.clone(), index: OnceLock::new() })
    }

    pub fn bind(&self, memory: &DeviceMemory, offset: u64) -> Result<()> {
        self.backing.bind(memory, offset, self.size)
    }

    pub fn region(&self, offset: u64, size: u64) -> Result<Region> {
        self.backing.get()?.part(offset, size)
    }

    pub fn address(&self) -> Result<u64> {
        let whole = self.backing.get()?;
        Ok(lanecraft_cpu::device_address(*self.index.get_or_init(|| self.addresses.add(whole.clone()))))
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.index.get().inspect(|&&index| self.addresses.remove(index));
    }
}
