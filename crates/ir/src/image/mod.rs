//! Images, samplers and texel buffers, spelled out as arithmetic and accesses to buffers, so that no engine knows them.
//!
//! An image is a buffer with an [`ImageLayout`]. What changes the code (the format, the swizzle, the sampler) is a
//! [`State`], which import is given. What only changes numbers (sizes, and where each level starts) lies in a table
//! beside each binding, which the program reads like a uniform block. [`Images`] holds both for one dispatch.
//!
//! The rules are those of the Vulkan specification's chapter "Image Operations".

mod access;
mod bound;
mod cube;
mod description;
mod format;
mod packing;
mod sample;
mod transfer;
mod validity;

pub use access::{Handle, Image};
pub use bound::{Descriptor, Images, State, States};
pub use description::{AddressMode, Border, Dimension, Filter, ImageLayout, ImageType, ImageView, Sampler, Swizzle};
pub use format::{Encoding, ImageFormat, Numeric};
pub use sample::{Lod, Sampling};
pub use transfer::{Blit, blit_program, conversion_program};
pub use validity::ImageError;

use crate::Term;

/// Red, green, blue and alpha, as a shader sees them.
pub type Texel<'b> = [Term<'b>; 4];

/// The channels that a format has, in that order. Normalised ones are whole numbers still, so that a filter divides once.
type Channels<'b> = Vec<Term<'b>>;
