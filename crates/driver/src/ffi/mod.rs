//! The C boundary: the only code that follows a program's pointers.
//!
//! All of it rests on one promise, which every Vulkan driver takes from its caller: the arguments follow the
//! specification's rules of valid usage. So a pointer leads to as many elements as its count says, and a handle is null
//! or names a live object of its type. [`Valid`] carries that promise into safe code.
#![allow(unsafe_code)]

mod commands;
mod descriptor_writes;
mod entry;
mod fields;
mod handle;
mod input;
mod loader;
mod output;

pub use entry::guard;
pub use handle::LoaderData;
pub use input::Valid;
pub use output::Reply;
