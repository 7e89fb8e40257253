//! Views as images and samplers.

use lanecraft_ir::image::{Dimension, ImageLayout, ImageType, ImageView, Images, Sampler};

use crate::{Device, Dispatch, Error, Interface, Resource, Result, View};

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

impl View {
    /// Its bytes as an image or a texel buffer, which starts at the first.
    pub fn into_image(mut self, image: impl Into<ImageView>) -> Result<Self> {
        let view @ ImageView { layout, .. } = image.into();
        let most = layout.size.into_iter().max().and_then(u32::checked_ilog2).map_or(0, |log| log + 1);
        let (most, given) = (most.min(ImageLayout::MAX_LEVELS), self.range.end - self.range.start);
        let is_part = |range: &std::ops::Range<u32>, count| !range.is_empty() && range.end <= count;
        let fault = if layout.bytes() == 0 {
            ImageError::Empty
        } else if layout.levels > most {
            ImageError::Levels { given: layout.levels, most }
        } else if !is_part(&view.levels, layout.levels) || !is_part(&view.layers, layout.layers) {
            ImageError::View
        } else if layout.bytes() > given {
            ImageError::Bytes { needed: layout.bytes(), given }
        } else {
            self.descriptor.image = Some(view);
            return Ok(self);
        };
        Err(fault.into())
    }

    /// The image together with a sampler, as a `sampler2D` takes it.
    #[must_use]
    pub fn with_sampler(mut self, sampler: Sampler) -> Self {
        self.descriptor.sampler = Some(sampler);
        self
    }

    /// Refuses what the resource cannot take.
    pub(super) fn check_for(&self, &Resource { set, binding, kind, .. }: &Resource) -> Result<()> {
        let needed = match (kind.image(), &self.descriptor.image) {
            (Some(_), None) => Some("an image"),
            _ if kind.has_sampler() && self.descriptor.sampler.is_none() => Some("a sampler"),
            (Some(ty), Some(view)) => misfit(ty, view),
            (None, _) => None,
        };
        needed.map_or(Ok(()), |needed| Err(Error::Image(ImageError::Unsuited { set, binding, needed })))
    }
}

fn misfit(ty: ImageType, view: &ImageView) -> Option<&'static str> {
    let ([width, height, depth], layers) = (view.layout.size, view.layers.len());
    match ty.dimension {
        Dimension::Buffer if [height, depth, view.layout.layers, view.layout.levels] != [1; 4] => {
            Some("a texel buffer, which is one row")
        }
        Dimension::One if [height, depth] != [1; 2] => Some("an image of one row"),
        Dimension::Two if depth != 1 => Some("an image without depth"),
        Dimension::Three if view.layout.layers != 1 => Some("an image without layers"),
        Dimension::Cube if width != height || depth != 1 || layers % 6 != 0 || (layers > 6 && !ty.arrayed) => {
            Some("six square layers for each cube")
        }
        _ if !ty.is_layered() && layers > 1 => Some("a view of one layer"),
        _ => None,
    }
}

impl Device {
    /// A view of nothing but a sampler, as a `sampler` takes it.
    pub fn sampler(&self, sampler: Sampler) -> Result<View> {
        Ok(self.buffer(0)?.view().with_sampler(sampler))
    }
}

impl Dispatch<'_> {
    /// The images and samplers that the shader uses.
    pub(crate) fn images(&self, interface: &Interface) -> Images {
        let mut images = Images::default();
        for resource in interface.resources.iter().filter(|it| it.used && !it.kind.is_buffer()) {
            let bound = self.bindings.iter().find(|it| (it.set, it.binding) == (resource.set, resource.binding));
            let views = bound.map_or(&[][..], |it| &it.views);
            images.bind(resource.set, resource.binding, views.iter().map(|view| &view.descriptor));
        }
        images
    }
}
