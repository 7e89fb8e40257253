//! Views as images and samplers.

use lanecraft_ir::image::{ImageError, ImageView, Images, Sampler};

use crate::{Device, Dispatch, Error, Interface, Resource, Result, View};

impl View {
    /// Its bytes as an image or a texel buffer, which starts at the first.
    pub fn into_image(mut self, image: impl Into<ImageView>) -> Result<Self> {
        let view = image.into();
        view.check(self.range.end - self.range.start)?;
        self.descriptor.image = Some(view);
        Ok(self)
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
            (Some(ty), Some(view)) => ty.misfit(view),
            (None, _) => None,
        };
        needed.map_or(Ok(()), |needed| Err(Error::Image(ImageError::Unsuited { set, binding, needed })))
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
