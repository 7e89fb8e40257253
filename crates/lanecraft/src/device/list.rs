//! What each device name stands for on this machine.

use lanecraft_cpu::{DEFAULT_SUBGROUP_SIZE, SUBGROUP_SIZES};
use lanecraft_gpu::DeviceInfo;

use crate::DeviceName;

/// One line of `lanecraft devices`.
#[derive(Clone, Debug, serde::Serialize)]
pub struct DeviceDescription {
    /// The name to open it by.
    pub name: DeviceName,
    /// Whether the machine has it.
    pub available: bool,
    /// What it is, or what to install.
    pub description: String,
    /// The subgroup size of a pipeline that asks for none.
    pub subgroup_size: Option<u32>,
    /// The subgroup sizes on offer.
    pub subgroup_sizes: Vec<u32>,
}

/// Describes `cpu`, `interpreter`, `gpu` and each `vulkan:N`, without opening any.
pub fn devices() -> Vec<DeviceDescription> {
    let threads = lanecraft_cpu::threads();
    let cpu = match lanecraft_cpu::jit_info() {
        Ok(jit) => {
            let (library, lanecraft_cpu::JitInfo { cpu, vector_bits, version, .. }) = (jit.library.display(), &jit);
            host(
                DeviceName::Cpu,
                format!("{cpu}, {vector_bits}-bit vectors, {threads} threads, LLVM {version} ({library})"),
            )
        }
        Err(reason) => missing(DeviceName::Cpu, format!("runs on the interpreter: {reason}")),
    };
    let found = lanecraft_gpu::devices();
    let gpu = match found.as_ref().map(|all| all.iter().find(|info| info.kind.is_gpu())) {
        Ok(Some(info)) => vulkan(DeviceName::Gpu, info),
        Ok(None) => missing(DeviceName::Gpu, "no Vulkan device is a real GPU".to_owned()),
        Err(reason) => missing(DeviceName::Gpu, reason.to_string()),
    };
    let numbered = found.iter().flatten().map(|info| vulkan(DeviceName::Vulkan(info.index), info));
    [cpu, host(DeviceName::Interpreter, format!("{threads} threads")), gpu].into_iter().chain(numbered).collect()
}

fn host(name: DeviceName, description: String) -> DeviceDescription {
    let (subgroup_size, subgroup_sizes) = (Some(DEFAULT_SUBGROUP_SIZE), SUBGROUP_SIZES.to_vec());
    DeviceDescription { name, available: true, description, subgroup_size, subgroup_sizes }
}

fn vulkan(name: DeviceName, info: &DeviceInfo) -> DeviceDescription {
    let (major, minor, patch) = info.version;
    DeviceDescription {
        name,
        available: true,
        description: format!("{}, {}, {}, Vulkan {major}.{minor}.{patch}", info.name, info.kind, info.driver),
        subgroup_size: Some(info.subgroup_size),
        subgroup_sizes: info.subgroup_sizes.clone(),
    }
}

fn missing(name: DeviceName, description: String) -> DeviceDescription {
    DeviceDescription { name, available: false, description, subgroup_size: None, subgroup_sizes: vec![] }
}
