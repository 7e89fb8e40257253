//! What can go wrong on a Vulkan device.

use std::time::Duration;

use ash::vk;
use lanecraft_ir::image::{ImageError, ImageFormat};

/// Why a Vulkan device did not do what was asked.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error("the Vulkan loader cannot be opened ({0}); install it and a driver for your GPU")]
    NoLoader(String),
    #[error("the Vulkan loader found no driver; install the one for your GPU")]
    NoDriver,
    #[error("there is no device vulkan:{index}; {}", found(.names))]
    NoSuchDevice { index: usize, names: Vec<String> },
    #[error("there is no GPU; {}", found(.names))]
    NoGpu { names: Vec<String> },
    /// The device lacks a version, a feature, a property or an extension.
    #[error("{device} lacks {what}")]
    Lacks { device: String, what: String },
    #[error("{device} has no subgroup size {requested}; it offers {}", list(.offered))]
    SubgroupSize { device: String, requested: u32, offered: Vec<u32> },
    #[error("full subgroups of {subgroup_size} need a workgroup whose width is a multiple of that, not {width}")]
    PartialSubgroup { width: u32, subgroup_size: u32 },
    #[error("{what} is {value}, above the device's limit of {limit} ({name})")]
    Limit { what: String, value: u64, limit: u64, name: &'static str },
    #[error("binding {set}:{binding} starts at byte {offset}, but the device needs a multiple of {alignment}")]
    Misaligned { set: u32, binding: u32, offset: u64, alignment: u64 },
    #[error(
        "binding {set}:{binding} is a multisampled image, an acceleration structure or the like, which cannot be bound"
    )]
    OpaqueResource { set: u32, binding: u32 },
    #[error(transparent)]
    Image(#[from] ImageError),
    #[error("the image at binding {set}:{binding} is {format}, which is not what the shader declares")]
    Format { set: u32, binding: u32, format: ImageFormat },
    #[error("the shader uses binding {set}:{binding}, but nothing is bound to it")]
    Unbound { set: u32, binding: u32 },
    #[error("binding {set}:{binding} holds {expected} descriptors, but {given} are given")]
    DescriptorCount { set: u32, binding: u32, expected: u32, given: usize },
    #[error("the shader needs {needed} bytes of push constants, but {given} are given")]
    PushConstants { needed: u64, given: usize },
    #[error("{length} bytes at offset {offset} do not fit in a buffer of {size} bytes")]
    OutOfRange { offset: u64, length: u64, size: u64 },
    #[error("a copy of {from} bytes cannot fill {to} bytes")]
    CopyLength { from: u64, to: u64 },
    #[error("the source and the target of a copy overlap")]
    CopyOverlap,
    #[error("a fill needs an offset and a length that are multiples of 4, not {offset} and {length}")]
    FillAlignment { offset: u64, length: u64 },
    #[error("a buffer or a pipeline belongs to another device")]
    OtherDevice,
    #[error("the device has no memory left for a buffer of {size} bytes ({cause})")]
    OutOfMemory { size: u64, cause: String },
    /// Vulkan cannot cancel a dispatch, so the device is given up: open it again to go on.
    #[error("the shader did not finish within {0:?}")]
    Timeout(Duration),
    #[error("the device is still busy with a shader that timed out; open it again")]
    Stuck,
    #[error("the device was lost: the shader crashed it, or ran for longer than the system allows")]
    Lost,
    #[error("the Vulkan driver failed in {call} with {code}")]
    Driver { call: &'static str, code: String },
}

impl Error {
    /// Whether the request is sound, but asks for more than this device has.
    pub fn is_unsupported(&self) -> bool {
        matches!(
            self,
            Self::Lacks { .. }
                | Self::SubgroupSize { .. }
                | Self::Limit { .. }
                | Self::Misaligned { .. }
                | Self::OpaqueResource { .. }
        )
    }

    /// Whether the shader is to blame, and not the caller. The device takes no more work after one.
    pub fn is_fault(&self) -> bool {
        matches!(self, Self::Timeout(_) | Self::Lost)
    }

    /// For `map_err` on the result of the Vulkan command `call`.
    pub(crate) fn of(call: &'static str) -> impl Fn(vk::Result) -> Self {
        move |code| match code {
            vk::Result::ERROR_DEVICE_LOST => Self::Lost,
            vk::Result::ERROR_INCOMPATIBLE_DRIVER => Self::NoDriver,
            _ => Self::Driver { call, code: format!("VK_{code:?}") },
        }
    }
}

/// Checks `value` against the limit that Vulkan calls `name`.
pub(crate) fn within(what: &str, value: u64, limit: impl Into<u64>, name: &'static str) -> Result<(), Error> {
    let limit = limit.into();
    if value <= limit { Ok(()) } else { Err(Error::Limit { what: what.to_owned(), value, limit, name }) }
}

fn list(sizes: &[u32]) -> String {
    sizes.iter().map(u32::to_string).collect::<Vec<_>>().join(", ")
}

fn found(names: &[String]) -> String {
    if names.is_empty() {
        return "Vulkan lists no devices".to_owned();
    }
    let names: Vec<_> = names.iter().enumerate().map(|(index, name)| format!("vulkan:{index} ({name})")).collect();
    format!("Vulkan lists {}", names.join(", "))
}
