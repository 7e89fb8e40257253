//! Dispatches and transfers, checked and gathered into one submission.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use lanecraft_spirv::Resource;

use crate::error::within;
use crate::images::{Images, Used, stand_in};
use crate::pipeline::slot;
use crate::vulkan::{Command, Context, Descriptor, Slot, Span};
use crate::{Buffer, Error, Pipeline, View};

/// What one binding holds.
#[derive(Clone)]
pub struct Binding {
    /// The descriptor set.
    pub set: u32,
    /// The binding within the set.
    pub binding: u32,
    /// One for each descriptor.
    pub views: Vec<View>,
}

/// The arguments of one dispatch.
#[derive(Clone, Copy, Default)]
pub struct Dispatch<'a> {
    /// Workgroups along x, y and z.
    pub groups: [u32; 3],
    /// Every binding that the shader uses; others are ignored.
    pub bindings: &'a [Binding],
    /// At least the bytes of the shader's push constant block.
    pub push_constants: &'a [u8],
}

/// Commands that run in order in one submission, each seeing all that the earlier ones wrote.
pub struct Batch {
    context: Arc<Context>,
    commands: Vec<Command>,
}

impl Batch {
    pub(crate) fn new(context: &Arc<Context>) -> Self {
        Self { context: context.clone(), commands: Vec::new() }
    }

    /// Adds a dispatch.
    pub fn dispatch(&mut self, pipeline: &Pipeline, dispatch: &Dispatch<'_>) -> Result<&mut Self, Error> {
        self.own(&pipeline.context)?;
        let groups = dispatch.groups;
        for ((axis, count), limit) in "xyz".chars().zip(groups).zip(self.context.info.limits.groups) {
            within(&format!("the number of workgroups along {axis}"), count.into(), limit, "maxComputeWorkGroupCount")?;
        }
        let needed = pipeline.interface().push_constants.as_ref().map_or(0, |block| block.size());
        let given = dispatch.push_constants;
        let block = given.get(..needed as usize).ok_or(Error::PushConstants { needed, given: given.len() })?;
        let mut push_constants = block.to_vec();
        push_constants.resize(block.len().next_multiple_of(4), 0);

        let mut stand_ins = Vec::new();
        for resource in pipeline.resources().filter(|resource| !resource.used && !resource.kind.is_buffer()) {
            stand_ins.push((resource, vec![stand_in(&self.context, resource)?; slot(resource, 1).count as usize]));
        }
        let used = pipeline.resources().filter(|resource| resource.used);
        let mut used = used.map(|resource| self.views(resource, dispatch.bindings)).collect::<Result<Vec<_>, _>>()?;
        used.extend(stand_ins.iter().map(|(resource, views)| (*resource, &views[..])));
        let images = Images::new(pipeline, &used)?;
        let bound = pipeline.resources().map(|resource| self.bind(resource, &used, &images));
        let (slots, descriptors) = bound.collect::<Result<(Vec<_>, Vec<_>), _>>()?;
        let pipeline = pipeline.compiled(slots)?;
        self.commands.extend(images.loads());
        self.commands.push(Command::Dispatch { pipeline, descriptors, push_constants, groups });
        self.commands.extend(images.stores());
        Ok(self)
    }

    /// Adds a copy between two views of one length.
    pub fn copy(&mut self, View { span: from, .. }: View, View { span: to, .. }: View) -> Result<&mut Self, Error> {
        self.own(from.memory.context())?;
        self.own(to.memory.context())?;
        if from.length != to.length {
            return Err(Error::CopyLength { from: from.length, to: to.length });
        }
        if from.overlaps(&to) {
            return Err(Error::CopyOverlap);
        }
        if from.length > 0 {
            self.commands.push(Command::Copy { from, to });
        }
        Ok(self)
    }

    /// Adds a command that sets every four bytes of a view to `word`.
    pub fn fill(&mut self, View { span, .. }: View, word: u32) -> Result<&mut Self, Error> {
        self.own(span.memory.context())?;
        if !span.offset.is_multiple_of(4) || !span.length.is_multiple_of(4) {
            return Err(Error::FillAlignment { offset: span.offset, length: span.length });
        }
        if span.length > 0 {
            self.commands.push(Command::Fill(span, word));
        }
        Ok(self)
    }

    /// Runs the commands and waits for them. A batch may be submitted many times.
    ///
    /// Returns how long they took by the device's clock, or by the host's where the device has none. The device's
    /// clock leaves out the copies of the first dispatch's images, and those back from the last's.
    pub fn submit(&self, timeout: Option<Duration>) -> Result<Duration, Error> {
        self.context.submit_timing(self.timed(), &self.commands, timeout)
    }

    /// As [`Batch::submit`], but timed as if other work came before it in the submission.
    ///
    /// A submission's first dispatch takes an H100 a microsecond longer than any later one. Here an empty dispatch
    /// pays that before the clock starts. It makes the whole call slower, so this is only for benchmarks.
    pub fn submit_behind_work(&self, timeout: Option<Duration>) -> Result<Duration, Error> {
        let (mut commands, Range { start, end }) = (self.commands.clone(), self.timed());
        let Some(Command::Dispatch { groups, .. }) = commands.get_mut(start) else { return self.submit(timeout) };
        *groups = [0; 3];
        commands.insert(start + 1, self.commands[start].clone());
        self.context.submit_timing(start + 1..end + 1, &commands, timeout)
    }

    fn timed(&self) -> Range<usize> {
        let loads = self.commands.iter().take_while(|command| matches!(command, Command::LoadImage(_)));
        let stores = self.commands.iter().rev().take_while(|command| matches!(command, Command::StoreImage(_)));
        loads.count()..self.commands.len() - stores.count()
    }

    fn own(&self, context: &Arc<Context>) -> Result<(), Error> {
        if Arc::ptr_eq(&self.context, context) { Ok(()) } else { Err(Error::OtherDevice) }
    }

    fn views<'a>(&self, resource: &'a Resource, bindings: &'a [Binding]) -> Result<Used<'a>, Error> {
        let Resource { set, binding, .. } = *resource;
        let found = bindings.iter().find(|it| (it.set, it.binding) == (set, binding) && !it.views.is_empty());
        let views = &found.ok_or(Error::Unbound { set, binding })?.views;
        let expected = slot(resource, views.len() as u32).count;
        if views.len() != expected as usize {
            return Err(Error::DescriptorCount { set, binding, expected, given: views.len() });
        }
        views.iter().try_for_each(|view| self.own(view.span.memory.context()))?;
        Ok((resource, views))
    }

    fn bind(
        &self,
        resource: &Resource,
        used: &[Used<'_>],
        images: &Images<'_>,
    ) -> Result<(Slot, Vec<Descriptor>), Error> {
        let Some((_, views)) = used.iter().find(|(other, _)| std::ptr::eq(*other, resource)) else {
            let slot = slot(resource, 1);
            return Ok((slot, vec![Descriptor::Buffer(self.nothing()?); slot.count as usize]));
        };
        let slot = slot(resource, views.len() as u32);
        let descriptor = |view: &View| match resource.kind.is_buffer() {
            true => self.buffer(slot, &view.span).map(Descriptor::Buffer),
            false => images.descriptor(resource, view),
        };
        Ok((slot, views.iter().map(descriptor).collect::<Result<_, _>>()?))
    }

    fn buffer(&self, Slot { set, binding, ty, .. }: Slot, span: &Span) -> Result<Option<Span>, Error> {
        let uniform = ty == vk::DescriptorType::UNIFORM_BUFFER;
        if span.length == 0 {
            return self.nothing();
        }
        let limits = &self.context.info.limits;
        let alignment = if uniform { limits.uniform_alignment } else { limits.storage_alignment };
        if !span.offset.is_multiple_of(alignment) {
            return Err(Error::Misaligned { set, binding, offset: span.offset, alignment });
        }
        if uniform {
            // The block is known to fit the limit, so the shader cannot tell that the rest is cut off.
            return Ok(Some(Span { length: span.length.min(limits.uniform_range.into()), ..span.clone() }));
        }
        let what = format!("the size of binding {set}:{binding} in bytes");
        within(&what, span.length, limits.storage_range, "maxStorageBufferRange")?;
        Ok(Some(span.clone()))
    }

    /// Vulkan forbids an empty range: a null descriptor stands for one, or failing that a single spare byte.
    fn nothing(&self) -> Result<Option<Span>, Error> {
        if self.context.info.has_feature("nullDescriptor") {
            return Ok(None);
        }
        Ok(Some(Buffer::new(&self.context, 1, &[])?.view().span))
    }
}
