//! Images, texel buffers and samplers.
//!
//! An image is a [`Buffer`](crate::Buffer) whose bytes have an [`ImageLayout`]. [`View::into_image`](crate::View::into_image)
//! makes it ready to bind.

pub use lanecraft_ir::image::{
    AddressMode, Border, Dimension, Encoding, Filter, ImageFormat, ImageLayout, ImageType, ImageView, Numeric, Sampler,
    Swizzle,
};

pub use crate::device::ImageError;
pub use crate::job::{ImageOptions, parse_sampler};
