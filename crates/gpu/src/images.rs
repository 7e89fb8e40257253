//! The images of one dispatch. Each is a buffer to the caller, and a `VkImage` that mirrors it to the shader.

use std::sync::Arc;

use ash::vk::{self, FormatFeatureFlags2 as Features};
use lanecraft_ir::image::{
    self, Dimension, ImageError, ImageFormat, ImageLayout, ImageType, ImageView, Numeric, Swizzle,
};
use lanecraft_spirv::{Capability, Resource, ResourceKind};

use crate::error::within;
use crate::vulkan::{self, Command, Context, Descriptor, Image, Shape, Span};
use crate::{Buffer, Error, Pipeline, View, sampler};

/// A resource, with its descriptors.
pub(crate) type Used<'a> = (&'a Resource, &'a [View]);

pub(crate) struct Images<'a> {
    pipeline: &'a Pipeline,
    used: &'a [Used<'a>],
    /// Each with whether the shader writes it.
    mirrors: Vec<(Arc<Image>, bool)>,
}

/// One descriptor that holds an image or a texel buffer.
#[derive(Clone, Copy)]
struct Texels<'a> {
    resource: &'a Resource,
    ty: ImageType,
    view: &'a ImageView,
    span: &'a Span,
}

impl<'a> Images<'a> {
    /// Checks every image and texel buffer, and makes the `VkImage`s.
    pub(crate) fn new(pipeline: &'a Pipeline, used: &'a [Used<'a>]) -> Result<Self, Error> {
        let mut shapes: Vec<(Shape, Span, bool)> = Vec::new();
        for texels in used.iter().flat_map(|&(resource, views)| views.iter().map(|view| Texels::of(resource, view))) {
            let Some(texels) = texels? else { continue };
            texels.check(pipeline)?;
            if texels.ty.dimension == Dimension::Buffer {
                continue;
            }
            let (own, written) = (texels.shape(), texels.resource.written);
            match shapes.iter_mut().find(|(shape, span, _)| texels.is_in(shape, span)) {
                Some((shape, _, is_written)) => (*shape, *is_written) = (joined(shape, &own), *is_written || written),
                None => shapes.push((own, texels.bytes(), written)),
            }
        }
        check_aliases(&pipeline.context, used, &shapes)?;
        let mirror = |(shape, span, written)| Ok((Image::new(shape, span)?, written));
        Ok(Self { pipeline, used, mirrors: shapes.into_iter().map(mirror).collect::<Result<_, Error>>()? })
    }

    /// What must come before the dispatch.
    pub(crate) fn loads(&self) -> impl Iterator<Item = Command> {
        self.mirrors.iter().map(|(image, _)| Command::LoadImage(image.clone()))
    }

    /// What must come after it.
    pub(crate) fn stores(&self) -> impl Iterator<Item = Command> {
        self.mirrors.iter().filter(|(_, written)| *written).map(|(image, _)| Command::StoreImage(image.clone()))
    }

    /// The descriptor of an image, a sampler or a texel buffer.
    pub(crate) fn descriptor(&self, resource: &Resource, view: &View) -> Result<Descriptor, Error> {
        let texels = Texels::of(resource, view)?;
        if let Some(texels) = texels.filter(|texels| texels.ty.dimension == Dimension::Buffer) {
            let view = vulkan::BufferView::new(texels.bytes(), texels.view.layout.format, texels.is_storage())?;
            return Ok(Descriptor::Texels(view));
        }
        let image = texels.and_then(|texels| {
            let (image, _) = self.mirrors.iter().find(|(image, _)| texels.is_in(&image.shape, &image.span))?;
            Some(vulkan::ImageView::new(image, texels.ty, texels.view, texels.shape().usage))
        });
        let sampler = resource.kind.has_sampler().then(|| self.sampler(resource, view, texels));
        Ok(Descriptor::Image { image: image.transpose()?, sampler: sampler.transpose()? })
    }

    fn sampler(&self, owner: &Resource, view: &View, own: Option<Texels<'_>>) -> Result<Arc<vulkan::Sampler>, Error> {
        let sampler = view.descriptor.sampler.ok_or(unsuited(owner, "a sampler"))?;
        let mut images: Vec<_> = own.iter().map(|texels| (texels.ty, texels.view)).collect();
        for &(resource, views) in self.used {
            let pair = ((owner.set, owner.binding), (resource.set, resource.binding));
            if pair.0 != pair.1 && self.pipeline.sampler_pairs.contains(&pair) {
                images
                    .extend(views.iter().filter_map(|view| resource.kind.image().zip(view.descriptor.image.as_ref())));
            }
        }
        let context = &self.pipeline.context;
        vulkan::Sampler::new(context, &sampler::describe(context, sampler, &images)?)
    }
}

impl<'a> Texels<'a> {
    fn of(resource: &'a Resource, view: &'a View) -> Result<Option<Self>, Error> {
        let Some(ty) = resource.kind.image() else { return Ok(None) };
        let image = view.descriptor.image.as_ref().ok_or(unsuited(resource, "an image"))?;
        Ok(Some(Self { resource, ty, view: image, span: &view.span }))
    }

    fn is_storage(&self) -> bool {
        matches!(self.resource.kind, ResourceKind::StorageImage(_))
    }

    fn bytes(&self) -> Span {
        Span { length: self.view.layout.bytes(), ..self.span.clone() }
    }

    /// The image that would serve it alone.
    fn shape(&self) -> Shape {
        let is_cube = self.ty.dimension == Dimension::Cube;
        Shape {
            layout: self.view.layout,
            ty: [vk::ImageType::TYPE_1D, vk::ImageType::TYPE_2D, vk::ImageType::TYPE_3D][self.ty.axes() - 1],
            usage: if self.is_storage() { vk::ImageUsageFlags::STORAGE } else { vk::ImageUsageFlags::SAMPLED },
            flags: if is_cube { vk::ImageCreateFlags::CUBE_COMPATIBLE } else { vk::ImageCreateFlags::empty() },
        }
    }

    /// Whether it is a view of that image, perhaps in another format of the same size.
    fn is_in(&self, shape: &Shape, span: &Span) -> bool {
        let (own, format) = (self.shape(), shape.layout.format);
        Arc::ptr_eq(&self.span.memory, &span.memory)
            && (self.span.offset, own.ty, own.layout.format.bytes()) == (span.offset, shape.ty, format.bytes())
            && ImageLayout { format, ..own.layout } == shape.layout
    }

    fn check(&self, pipeline: &Pipeline) -> Result<(), Error> {
        let (info, format, Resource { set, binding, .. }) =
            (&pipeline.context.info, self.view.layout.format, self.resource);
        self.view.check(self.span.length)?;
        if let Some(needed) = self.ty.misfit(self.view) {
            return Err(unsuited(self.resource, needed));
        }
        // Vulkan leaves any other difference undefined too, but only these can take a driver out of bounds.
        if (format.numeric() == Numeric::Float) != (self.ty.numeric == Numeric::Float)
            || self.ty.format.is_some_and(|declared| declared.bytes() != format.bytes())
        {
            return Err(Error::Format { set: *set, binding: *binding, format });
        }
        let is_buffer = self.ty.dimension == Dimension::Buffer;
        if (is_buffer || self.is_storage()) && self.view.swizzle != Swizzle::IDENTITY {
            return Err(info.lacks("swizzles for storage images and texel buffers"));
        }
        let alignment = if is_buffer { info.limits.texel_alignment } else { format.bytes().into() };
        if !self.span.offset.is_multiple_of(alignment) {
            return Err(Error::Misaligned { set: *set, binding: *binding, offset: self.span.offset, alignment });
        }
        self.check_format(pipeline)?;
        if is_buffer {
            let what = format!("the number of texels at binding {set}:{binding}");
            return within(&what, self.view.layout.size[0].into(), info.limits.texels, "maxTexelBufferElements");
        }
        self.shape().check(&pipeline.context)
    }

    fn check_format(&self, pipeline: &Pipeline) -> Result<(), Error> {
        let (format, is_buffer) = (self.view.layout.format, self.ty.dimension == Dimension::Buffer);
        let formatless = |capability| {
            self.is_storage() && self.ty.format.is_none() && pipeline.interface().capabilities.contains(&capability)
        };
        let needs = [
            (!is_buffer && !self.is_storage(), Features::SAMPLED_IMAGE, "sampled images"),
            (!is_buffer && self.is_storage(), Features::STORAGE_IMAGE, "storage images"),
            (is_buffer && !self.is_storage(), Features::UNIFORM_TEXEL_BUFFER, "uniform texel buffers"),
            (is_buffer && self.is_storage(), Features::STORAGE_TEXEL_BUFFER, "storage texel buffers"),
            (
                formatless(Capability::StorageImageReadWithoutFormat),
                Features::STORAGE_READ_WITHOUT_FORMAT,
                "reads without a declared format",
            ),
            (
                formatless(Capability::StorageImageWriteWithoutFormat) && self.resource.written,
                Features::STORAGE_WRITE_WITHOUT_FORMAT,
                "writes without a declared format",
            ),
        ];
        let features = pipeline.context.format_features(format);
        let offered = if is_buffer { features.buffer } else { features.image };
        match needs.into_iter().find(|&(needed, feature, _)| needed && !offered.contains(feature)) {
            Some((.., what)) => Err(pipeline.context.info.lacks(format!("the format {format} for {what}"))),
            None => Ok(()),
        }
    }
}

/// One texel and a sampler, for a binding that is not used. Drivers have crashed on descriptors that were left empty.
pub(crate) fn stand_in(context: &Arc<Context>, resource: &Resource) -> Result<View, Error> {
    let layout = resource.kind.image().map(|ty| ImageLayout {
        layers: if ty.dimension == Dimension::Cube { 6 } else { 1 },
        ..ImageLayout::new(ty.format.unwrap_or(ImageFormat::rgba8(ty.numeric)), [1; 3])
    });
    let descriptor = image::Descriptor { image: layout.map(Into::into), sampler: Some(Default::default()) };
    Ok(Buffer::new(context, layout.map_or(0, |it| it.bytes()), &[])?.view().with_descriptor(descriptor))
}

fn joined(first: &Shape, second: &Shape) -> Shape {
    let mut flags = first.flags | second.flags;
    if first.layout.format != second.layout.format {
        flags |= vk::ImageCreateFlags::MUTABLE_FORMAT | vk::ImageCreateFlags::EXTENDED_USAGE;
    }
    // A format that can be stored to can be sampled too, but not the other way round.
    let base = if first.usage.contains(vk::ImageUsageFlags::STORAGE) { first } else { second };
    Shape { usage: first.usage | second.usage, flags, ..*base }
}

/// A mirror cannot see what is written to its bytes by another way, and would undo it when it is copied back.
fn check_aliases(context: &Context, used: &[Used<'_>], images: &[(Shape, Span, bool)]) -> Result<(), Error> {
    let direct = used.iter().filter(|(resource, _)| {
        resource.kind.is_buffer() || resource.kind.image().is_some_and(|ty| ty.dimension == Dimension::Buffer)
    });
    let direct = direct.flat_map(|&(resource, views)| views.iter().map(|view| (&view.span, resource.written)));
    for (index, (_, span, written)) in images.iter().enumerate() {
        let mut others = direct.clone().chain(images[..index].iter().map(|(_, span, written)| (span, *written)));
        if others.any(|(other, is_written)| (*written || is_written) && span.overlaps(other)) {
            return Err(context
                .info
                .lacks("a way to write bytes that are bound both as an image and as something else"));
        }
    }
    Ok(())
}

fn unsuited(resource: &Resource, needed: &'static str) -> Error {
    ImageError::Unsuited { set: resource.set, binding: resource.binding, needed }.into()
}
