//! Dispatches and transfers, checked and gathered into one submission.

use std::sync::Arc;
use std::time::Duration;

use lanecraft_spirv::Resource;

use crate::error::within;
use crate::pipeline::slot;
use crate::vulkan::{Command, Context, Slot, Span};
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

        let bound = pipeline.buffers().map(|resource| self.bind(resource, dispatch.bindings));
        let (slots, descriptors) = bound.collect::<Result<(Vec<_>, Vec<_>), _>>()?;
        let pipeline = pipeline.compiled(slots)?;
        self.commands.push(Command::Dispatch { pipeline, descriptors, push_constants, groups });
        Ok(self)
    }

    /// Adds a copy between two views of one length.
    pub fn copy(&mut self, View(from): View, View(to): View) -> Result<&mut Self, Error> {
        self.own(from.memory.context())?;
        self.own(to.memory.context())?;
        if from.length != to.length {
            return Err(Error::CopyLength { from: from.length, to: to.length });
        }
        if Arc::ptr_eq(&from.memory, &to.memory) && from.offset.abs_diff(to.offset) < from.length {
            return Err(Error::CopyOverlap);
        }
        if from.length > 0 {
            self.commands.push(Command::Copy { from, to });
        }
        Ok(self)
    }

    /// Adds a command that sets every four bytes of a view to `word`.
    pub fn fill(&mut self, View(span): View, word: u32) -> Result<&mut Self, Error> {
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
    /// Returns how long they took by the device's clock, or by the host's where the device has none.
    pub fn submit(&self, timeout: Option<Duration>) -> Result<Duration, Error> {
        self.context.submit(&self.commands, timeout)
    }

    /// As [`Batch::submit`], but timed as if other work came before it in the submission.
    ///
    /// A submission's first dispatch takes an H100 a microsecond longer than any later one. Here an empty dispatch
    /// pays that before the clock starts. It makes the whole call slower, so this is only for benchmarks.
    pub fn submit_behind_work(&self, timeout: Option<Duration>) -> Result<Duration, Error> {
        let mut commands = self.commands.clone();
        let Some(Command::Dispatch { groups, .. }) = commands.first_mut() else { return self.submit(timeout) };
        *groups = [0; 3];
        commands.insert(1, self.commands[0].clone());
        self.context.submit_after(1, &commands, timeout)
    }

    fn own(&self, context: &Arc<Context>) -> Result<(), Error> {
        if Arc::ptr_eq(&self.context, context) { Ok(()) } else { Err(Error::OtherDevice) }
    }

    fn bind(&self, resource: &Resource, bindings: &[Binding]) -> Result<(Slot, Vec<Option<Span>>), Error> {
        let Resource { set, binding, .. } = *resource;
        if !resource.used {
            let slot = slot(resource, 1);
            return Ok((slot, vec![self.nothing()?; slot.count as usize]));
        }
        let found = bindings.iter().find(|it| (it.set, it.binding) == (set, binding) && !it.views.is_empty());
        let views = &found.ok_or(Error::Unbound { set, binding })?.views;
        let slot = slot(resource, views.len() as u32);
        if views.len() != slot.count as usize {
            return Err(Error::DescriptorCount { set, binding, expected: slot.count, given: views.len() });
        }
        Ok((slot, views.iter().map(|View(span)| self.descriptor(slot, span)).collect::<Result<_, _>>()?))
    }

    fn descriptor(&self, Slot { set, binding, uniform, .. }: Slot, span: &Span) -> Result<Option<Span>, Error> {
        self.own(span.memory.context())?;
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
        Ok(Some(Buffer::new(&self.context, 1, &[])?.view().0))
    }
}
