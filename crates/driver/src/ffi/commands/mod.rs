//! Every command, by name.

mod instance;
mod objects;
mod recording;
mod refused;
mod submission;

use ash::vk;

use crate::device::Device;
use crate::physical::extensions::{self, Extension};

/// Any command at all.
pub fn of_instance(name: &str) -> vk::PFN_vkVoidFunction {
    let offered = extensions::INSTANCE.iter().chain(extensions::DEVICE);
    find(name, offered, |name| instance::find(name).or_else(|| on_devices(name)))
}

fn of_device(device: &Device, name: &str) -> vk::PFN_vkVoidFunction {
    find(name, device.extensions.iter().copied(), on_devices)
}

fn on_devices(name: &str) -> vk::PFN_vkVoidFunction {
    [objects::find, submission::find, recording::find, refused::find, refused::in_command_buffers]
        .iter()
        .find_map(|table| table(name))
}

/// An extension's command is found only with the extension. One that has joined the core is the core's.
fn find<'e>(
    name: &str,
    mut extensions: impl Iterator<Item = &'e Extension>,
    table: impl Fn(&str) -> vk::PFN_vkVoidFunction,
) -> vk::PFN_vkVoidFunction {
    match name.strip_suffix("KHR").or(name.strip_suffix("EXT")) {
        Some(core) => extensions.find(|extension| extension.has(name)).and_then(|_| table(name).or(table(core))),
        None => table(name),
    }
}
