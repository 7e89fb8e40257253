//! Which images can exist, and which suit a shader.

use std::ops::Range;

use super::{Dimension, ImageType, ImageView};

/// An image that cannot exist, or that does not suit the shader.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ImageError {
    #[error("an image needs at least one texel, layer and level")]
    Empty,
    #[error("an image of this size has at most {most} levels, but {given} are given")]
    Levels { given: u32, most: u32 },
    #[error("the view reaches no level or layer, or one that its image lacks")]
    View,
    #[error("the image takes {needed} bytes, but its buffer has {given}")]
    Bytes { needed: u64, given: u64 },
    #[error("the shader needs {needed} at binding {set}:{binding}")]
    Unsuited { set: u32, binding: u32, needed: &'static str },
}

impl ImageView {
    /// Checks that its image can exist in a buffer of `bytes`, and has all that it reaches.
    pub fn check(&self, bytes: u64) -> Result<(), ImageError> {
        let (layout, most) = (&self.layout, self.layout.most_levels());
        let is_part = |range: &Range<u32>, count| !range.is_empty() && range.end <= count;
        if layout.bytes() == 0 {
            Err(ImageError::Empty)
        } else if layout.levels > most {
            Err(ImageError::Levels { given: layout.levels, most })
        } else if !is_part(&self.levels, layout.levels) || !is_part(&self.layers, layout.layers) {
            Err(ImageError::View)
        } else if layout.bytes() > bytes {
            Err(ImageError::Bytes { needed: layout.bytes(), given: bytes })
        } else {
            Ok(())
        }
    }
}

impl ImageType {
    /// What it needs, if the view is not that.
    pub fn misfit(self, view: &ImageView) -> Option<&'static str> {
        let ([width, height, depth], layers) = (view.layout.size, view.layers.len());
        match self.dimension {
            Dimension::Buffer if [height, depth, view.layout.layers, view.layout.levels] != [1; 4] => {
                Some("a texel buffer, which is one row")
            }
            Dimension::One if [height, depth] != [1; 2] => Some("an image of one row"),
            Dimension::Two if depth != 1 => Some("an image without depth"),
            Dimension::Three if view.layout.layers != 1 => Some("an image without layers"),
            Dimension::Cube if width != height || depth != 1 || layers % 6 != 0 || (layers > 6 && !self.arrayed) => {
                Some("six square layers for each cube")
            }
            _ if !self.is_layered() && layers > 1 => Some("a view of one layer"),
            _ => None,
        }
    }
}
