//! The checks, each of which watches the interpreter.

mod barriers;
mod bounds;
mod endless;
mod footprints;
mod ordering;
mod races;
mod rounding;
mod undefined;

pub(super) use barriers::Barriers;
pub(super) use bounds::Bounds;
pub(super) use endless::Endless;
pub(super) use footprints::Footprints;
pub use footprints::{Access, Footprint};
pub(super) use races::{Races, reads_atomics};
pub(super) use rounding::{Leeway, Rounding, Written, writers};
pub(super) use undefined::Undefined;
