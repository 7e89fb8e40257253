//! Turns a job's named inputs into bindings.

use std::collections::BTreeMap;

use lanecraft_spirv::Descriptors;

use super::image::{Image, ImageLoader};
use super::load::{Loader, blame};
use super::names::{Place, Target};
use super::plan::{Entry, Layers, plan};
use super::{Bound, Job, JobBuilder};
use crate::image::{AddressMode, Filter, ImageType, Numeric, Sampler};
use crate::{ArrayInput, Binding, Buffer, Input, Interface, NameError, ResourceKind, Result, View, WrittenArray};

/// As many as Vulkan guarantees in all.
const MAX_SAMPLERS: u32 = 4000;

/// What an input has made of a descriptor.
struct Filled {
    buffer: Buffer,
    image: Option<Image>,
    /// The arrays that went into it.
    arrays: Vec<WrittenArray>,
}

pub(super) struct Binder<'a> {
    builder: &'a JobBuilder<'a>,
    interface: &'a Interface,
    loader: Loader<'a>,
    entries: BTreeMap<Place, Entry<'a>>,
    /// All but those that share another's buffer.
    own: BTreeMap<Place, Filled>,
}

impl<'a> Binder<'a> {
    /// The job, without its launch.
    pub fn bind(builder: &'a JobBuilder<'a>) -> Result<Job> {
        let (pipeline, interface) = (builder.pipeline.clone(), builder.pipeline.interface());
        let loader = Loader::new(builder.pipeline.device());
        let mut binder = Self { builder, interface, loader, entries: BTreeMap::new(), own: BTreeMap::new() };
        binder.check_settings(&builder.samplers, "sampler", ResourceKind::has_sampler)?;
        binder.check_settings(&builder.images, "image", |kind| kind.image().is_some())?;
        let push_constants = binder.load(plan(interface, &builder.inputs)?)?;
        let (mut bound, mut views, mut written_arrays) = (BTreeMap::new(), binder.lone_samplers()?, vec![]);
        for (&place, entry) in &binder.entries {
            let (view, held) = binder.descriptor(place, entry)?;
            written_arrays.extend(binder.follow(place)?.arrays.iter().filter(|_| held.written).cloned());
            views.insert(place, view);
            bound.insert(place, held);
        }
        let mut bindings = Vec::<Binding>::new();
        for ((set, binding, _), view) in views {
            match bindings.last_mut().filter(|last| (last.set, last.binding) == (set, binding)) {
                Some(last) => last.views.push(view),
                None => bindings.push(Binding { set, binding, views: vec![view] }),
            }
        }
        let Loader { addressed, picture_sizes, .. } = binder.loader;
        Ok(Job {
            pipeline,
            groups: [1; 3],
            timeout: None,
            bindings,
            push_constants,
            bound,
            addressed,
            picture_sizes,
            written_arrays,
        })
    }

    fn check_settings<T>(
        &self,
        settings: &[(String, T)],
        what: &'static str,
        suits: fn(ResourceKind) -> bool,
    ) -> Result<()> {
        for (name, _) in settings {
            if !Target::find(self.interface, name)?.resource.is_some_and(|it| suits(it.kind)) {
                return Err(NameError::WrongKind { name: name.clone(), what }.into());
            }
        }
        Ok(())
    }

    /// The last that names the descriptor itself, or else the last that names its binding.
    fn setting<T: Copy>(&self, settings: &[(String, T)], (set, binding, index): Place) -> Option<T> {
        let targets = settings.iter().filter_map(|(name, it)| Some((Target::find(self.interface, name).ok()?, *it)));
        let own =
            targets.filter(|(it, _)| it.binding() == Some((set, binding)) && it.index.is_none_or(|it| it == index));
        own.max_by_key(|(target, _)| target.index.is_some()).map(|(_, setting)| setting)
    }

    /// Returns the push constants.
    fn load(&mut self, mut planned: Vec<Layers<'a>>) -> Result<Vec<u8>> {
        let mut push_constants = vec![];
        // An image with no size of its own takes that of one which has.
        planned.sort_by_key(|layers| layers[0].input.lacks_size() && layers[0].target.image().is_some());
        for layers in planned {
            let first = layers[0];
            if first.target.resource.is_none() {
                push_constants = self.loader.push_constants(&layers)?;
                continue;
            }
            let place = first.target.place(first.name)?;
            if !matches!((first.input, &layers[..], first.target.member), (Input::SameAs(_), [_], None)) {
                let filled = self.fill(place, &layers)?;
                self.own.insert(place, filled);
            }
            self.entries.insert(place, first);
        }
        Ok(push_constants)
    }

    fn fill(&mut self, place: Place, layers: &[Entry<'a>]) -> Result<Filled> {
        // An input for a whole array of descriptors only gives each its first contents.
        let is_own = |entry: &Entry<'_>| entry.target.index.is_none() || entry.name.contains('[');
        let (first, is_whole) = (layers[0], matches!(layers, [only] if only.target.member.is_none()));
        let lent = match first.input {
            Input::Array(array) if is_whole && is_own(&first) && self.loader.device.owns(&array.buffer) => Some(array),
            _ => None,
        };
        let lies_right = |array: &ArrayInput| array.open().is_ok_and(|array| array.lies_as(first.target.shape()));
        let (buffer, image, in_place) = match (first.target.image(), first.input, lent) {
            (Some(ty), ..) => {
                let (buffer, image, in_place) = self.image_loader(place, first, ty).load(lent)?;
                (buffer, Some(image), in_place)
            }
            (_, Input::Buffer(buffer), _) if is_whole => (buffer.clone(), None, false),
            (.., Some(array)) if lies_right(array) => (array.buffer.clone(), None, true),
            _ => (self.loader.buffer(layers)?, None, false),
        };
        let arrays = layers.iter().filter(|entry| matches!(entry.input, Input::Array(_)) && is_own(entry));
        let arrays = arrays.map(|entry| WrittenArray { name: entry.name.into(), in_place, is_image: image.is_some() });
        Ok(Filled { buffer, image, arrays: arrays.collect() })
    }

    fn image_loader(&self, place: Place, entry: Entry<'a>, ty: ImageType) -> ImageLoader<'_> {
        let model = self.own.values().filter_map(|filled| filled.image).find(|it| it.ty.axes() == ty.axes());
        let options = self.setting(&self.builder.images, place).unwrap_or_default();
        ImageLoader { loader: &self.loader, entry, ty, options, model }
    }

    fn descriptor(&self, place: Place, entry: &Entry<'a>) -> Result<(View, Bound)> {
        let (&Filled { ref buffer, image, .. }, whole) = (self.follow(place)?, Target { member: None, ..entry.target });
        whole.shape().fitted_to_bytes(buffer.size()).map_err(|cause| cause.of(entry.name))?;
        let image = match (whole.image(), image) {
            (None, _) => None,
            (Some(ty), Some(shared)) => Some(Image { ty, ..shared }),
            (Some(ty), None) => Some(
                self.image_loader(place, *entry, ty).over_bytes(None, buffer.size()).map_err(|it| blame(entry, it))?,
            ),
        };
        let mut view = image.map_or(Ok(buffer.view()), |image| buffer.view().into_image(image.layout))?;
        if let Some(image) = image.filter(|_| whole.resource.is_some_and(|it| it.kind.has_sampler())) {
            view = view.with_sampler(self.sampler(place, [image.ty]));
        }
        let written = whole.resource.is_some_and(|resource| resource.written);
        let block = whole.resource.and_then(|it| it.blocks.iter().position(|block| std::ptr::eq(block, whole.block)));
        Ok((view, Bound { buffer: buffer.clone(), image, block: block.unwrap_or(0), written }))
    }

    /// By default it is linear, unless it may meet integers.
    fn sampler(&self, place: Place, images: impl IntoIterator<Item = ImageType>) -> Sampler {
        let filter =
            if images.into_iter().all(|it| it.numeric == Numeric::Float) { Filter::Linear } else { Filter::Nearest };
        self.setting(&self.builder.samplers, place).unwrap_or(Sampler::new(filter, AddressMode::ClampToEdge))
    }

    fn lone_samplers(&self) -> Result<BTreeMap<Place, View>> {
        let used = || self.interface.resources.iter().filter(|it| it.used);
        let textures =
            || used().filter_map(|it| if let ResourceKind::SampledImage(ty) = it.kind { Some(ty) } else { None });
        let mut views = BTreeMap::new();
        for resource in used().filter(|it| it.kind == ResourceKind::Sampler) {
            let named = self.builder.samplers.iter().filter_map(|(name, _)| Target::find(self.interface, name).ok());
            let indices = named.filter(|it| it.resource == Some(resource)).filter_map(|it| it.index);
            let last = match resource.descriptors {
                Descriptors::Array(length) => length - 1,
                _ => indices.max().unwrap_or(0),
            };
            if last >= MAX_SAMPLERS {
                return Err(
                    NameError::PastTheEnd { name: format!("{}[{last}]", resource.name), length: MAX_SAMPLERS }.into()
                );
            }
            for place in (0..=last).map(|index| (resource.set, resource.binding, index)) {
                views.insert(place, self.loader.device.sampler(self.sampler(place, textures()))?);
            }
        }
        Ok(views)
    }

    /// What lies at the end of a chain of `@NAME`s.
    fn follow(&self, start: Place) -> Result<&Filled, NameError> {
        let (mut place, mut name) = (start, "");
        for _ in 0..=self.entries.len() {
            let Some(Input::SameAs(next)) = self.entries.get(&place).map(|entry| entry.input) else {
                return self.own.get(&place).ok_or_else(|| NameError::NoBuffer(name.to_owned()));
            };
            let target = Target::find(self.interface, next)?;
            if target.member.is_some() {
                return Err(NameError::CannotShare(next.clone()));
            }
            (place, name) = (target.place(next)?, next);
        }
        Err(NameError::Circular(format!("@{name}")))
    }
}
