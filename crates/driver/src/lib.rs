//! A Vulkan driver that runs and checks compute programs on the CPU.
//!
//! The library that the Khronos loader opens has Vulkan 1.3's compute and transfer side. `ffi` turns the C API's
//! pointers and handles into references and `Arc`s, so the objects in the other modules are safe Rust.
//!
//! What is public is for whoever starts a program on the driver: the [`Settings`] that it reads from the environment,
//! the [`Event`]s that it reports, and its [`manifest`].

mod commands;
mod descriptors;
mod device;
mod error;
mod ffi;
mod instance;
mod memory;
mod physical;
mod pipeline;
mod pool;
mod private_data;
mod queue;
mod sampler;
mod tools;

pub use tools::journal::Event;
pub use tools::settings::{DeviceType, Dispatches, Settings};

/// The text of the manifest by which the loader finds the driver, whose file is at `library`.
pub fn manifest(library: &str) -> String {
    let [major, minor, patch] = physical::API_VERSION;
    let driver = serde_json::json!({ "library_path": library, "api_version": format!("{major}.{minor}.{patch}") });
    format!("{:#}\n", serde_json::json!({ "file_format_version": "1.0.0", "ICD": driver }))
}
