//! The three functions by which the Khronos loader finds all others.

use std::ffi::c_char;

use ash::vk;

use super::commands;
use super::entry::guard;
use super::input::text;

/// From version 5 on, the loader deals with a program's API version. Later ones add nothing for Linux.
const INTERFACE_VERSION: u32 = 5;

/// # Safety
/// `version` can be read and written.
#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: *mut u32) -> vk::Result {
    // SAFETY: the caller's promise.
    unsafe { *version = INTERFACE_VERSION.min(*version) };
    vk::Result::SUCCESS
}

/// # Safety
/// `name` is a string.
#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetInstanceProcAddr(_: vk::Instance, name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: the caller's promise.
    guard("vkGetInstanceProcAddr", || Ok(commands::of_instance(&unsafe { text(name) })))
}

/// The loader asks this of commands that it does not know, and knows all that we have.
#[unsafe(no_mangle)]
extern "system" fn vk_icdGetPhysicalDeviceProcAddr(_: vk::Instance, _: *const c_char) -> vk::PFN_vkVoidFunction {
    None
}
