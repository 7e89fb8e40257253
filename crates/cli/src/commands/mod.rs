//! A file for each command.

pub mod bench;
pub mod check;
pub mod completions;
pub mod devices;
pub mod exec;
pub mod inspect;
pub mod kernel;
pub mod run;
pub mod test;
