//! `VkInstance`.

use std::sync::Arc;

use ash::vk;

use crate::error::Result;
use crate::ffi::{LoaderData, Valid};
use crate::physical::{PhysicalDevice, extensions};

#[repr(C)]
pub struct Instance {
    loader: LoaderData,
    pub physical: Arc<PhysicalDevice>,
}

impl Instance {
    pub fn new(info: &Valid<vk::InstanceCreateInfo<'_>>) -> Result<Self> {
        extensions::enable(extensions::INSTANCE, &info.extensions())?;
        let engine = info.application().map(|it| it.engine()).unwrap_or_default();
        Ok(Self { loader: LoaderData::default(), physical: PhysicalDevice::new(&engine)?.into() })
    }
}
