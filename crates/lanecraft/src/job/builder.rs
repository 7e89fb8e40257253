//! Gathers a job's inputs, and binds them.

use std::collections::BTreeMap;
use std::time::Duration;

use super::load::Loader;
use super::names::{Place, Target};
use super::plan::{Entry, plan};
use super::{Bound, Job};
use crate::{Binding, Buffer, Input, NameError, Pipeline, Result};

/// A [`Job`] whose inputs are still being named. [`Pipeline::job`] makes one.
#[derive(Clone, Debug)]
#[must_use]
pub struct JobBuilder<'a> {
    pipeline: Pipeline,
    groups: [u32; 3],
    timeout: Option<Duration>,
    inputs: Vec<(String, Input<'a>)>,
}

impl Pipeline {
    /// Starts a job of one workgroup, whose resources are filled by name.
    pub fn job<'a>(&self) -> JobBuilder<'a> {
        JobBuilder { pipeline: self.clone(), groups: [1; 3], timeout: None, inputs: vec![] }
    }
}

impl<'a> JobBuilder<'a> {
    /// Sets the workgroups along x, y and z.
    pub fn groups(self, groups: [u32; 3]) -> Self {
        Self { groups, ..self }
    }

    /// Sets as many workgroups as hold these invocations.
    pub fn invocations(self, invocations: [u32; 3]) -> Self {
        let size = self.pipeline.interface().workgroup_size;
        self.groups([0, 1, 2].map(|axis| invocations[axis].div_ceil(size[axis].max(1))))
    }

    /// Makes it a fault for a run to take longer.
    pub fn timeout(self, timeout: impl Into<Option<Duration>>) -> Self {
        Self { timeout: timeout.into(), ..self }
    }

    /// Fills a block, or one member. `name` is the block's, its instance's or the member's, or `SET:BINDING`. `[i]`
    /// picks from an array of descriptors; without it each descriptor gets a buffer of its own from `input`.
    pub fn input(mut self, name: impl Into<String>, input: impl Into<Input<'a>>) -> Self {
        self.inputs.push((name.into(), input.into()));
        self
    }

    /// Checks the names, then reads the inputs onto the device.
    pub fn build(self) -> Result<Job> {
        let Self { pipeline, groups, timeout, inputs } = self;
        let interface = pipeline.interface();
        let mut loader = Loader { device: pipeline.device(), addressed: BTreeMap::new() };
        let (mut push_constants, mut own, mut places) = (vec![], BTreeMap::new(), BTreeMap::new());
        for layers in plan(interface, &inputs)? {
            let first = layers[0];
            if first.target.resource.is_none() {
                push_constants = loader.push_constants(&layers)?;
                continue;
            }
            let place = first.target.place(first.name)?;
            match (first.input, &layers[..], first.target.member) {
                (Input::SameAs(_), [_], None) => None,
                (Input::Buffer(buffer), [_], None) => own.insert(place, buffer.clone()),
                _ => own.insert(place, loader.buffer(&layers)?),
            };
            places.insert(place, first);
        }

        let (mut bound, mut bindings) = (BTreeMap::new(), Vec::<Binding>::new());
        for (&place @ (set, binding, _), entry) in &places {
            let buffer = follow(&pipeline, place, &places, &own)?;
            let whole = Target { member: None, ..entry.target };
            whole.shape().fitted_to_bytes(buffer.size()).map_err(|cause| cause.of(entry.name))?;
            match bindings.last_mut().filter(|last| (last.set, last.binding) == (set, binding)) {
                Some(last) => last.views.push(buffer.view()),
                None => bindings.push(Binding::new(set, binding, &buffer)),
            }
            let written = whole.resource.is_some_and(|resource| resource.written);
            let block =
                whole.resource.and_then(|it| it.blocks.iter().position(|block| std::ptr::eq(block, whole.block)));
            bound.insert(place, Bound { buffer, block: block.unwrap_or(0), written });
        }
        let addressed = loader.addressed;
        Ok(Job { pipeline, groups, timeout, bindings, push_constants, bound, addressed })
    }
}

/// The buffer at the end of a chain of `@NAME`s.
fn follow(
    pipeline: &Pipeline,
    start: Place,
    entries: &BTreeMap<Place, Entry<'_>>,
    own: &BTreeMap<Place, Buffer>,
) -> Result<Buffer, NameError> {
    let (mut place, mut name) = (start, "");
    for _ in 0..=entries.len() {
        let Some(Input::SameAs(next)) = entries.get(&place).map(|entry| entry.input) else {
            return own.get(&place).cloned().ok_or_else(|| NameError::NoBuffer(name.to_owned()));
        };
        let target = Target::find(pipeline.interface(), next)?;
        if target.member.is_some() {
            return Err(NameError::CannotShare(next.clone()));
        }
        (place, name) = (target.place(next)?, next);
    }
    Err(NameError::Circular(format!("@{name}")))
}
