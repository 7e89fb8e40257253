//! Gathers a job's inputs.

use std::time::Duration;

use super::bind::Binder;
use super::{ImageOptions, Job};
use crate::image::{Dimension, Sampler};
use crate::{Input, Pipeline, Result};

/// A [`Job`] whose inputs are still being named. [`Pipeline::job`] makes one.
#[derive(Clone, Debug)]
#[must_use]
pub struct JobBuilder<'a> {
    pub(super) pipeline: Pipeline,
    launch: Option<Launch>,
    timeout: Option<Duration>,
    pub(super) inputs: Vec<(String, Input<'a>)>,
    pub(super) samplers: Vec<(String, Sampler)>,
    pub(super) images: Vec<(String, ImageOptions)>,
}

#[derive(Clone, Copy, Debug)]
enum Launch {
    Groups([u32; 3]),
    Invocations([u32; 3]),
}

impl Pipeline {
    /// Starts a job whose resources are filled by name. By default it has an invocation for each texel of the first
    /// image that the shader writes, or else one workgroup.
    pub fn job<'a>(&self) -> JobBuilder<'a> {
        JobBuilder {
            pipeline: self.clone(),
            launch: None,
            timeout: None,
            inputs: vec![],
            samplers: vec![],
            images: vec![],
        }
    }
}

impl<'a> JobBuilder<'a> {
    /// Sets the workgroups along x, y and z.
    pub fn groups(self, groups: [u32; 3]) -> Self {
        Self { launch: Some(Launch::Groups(groups)), ..self }
    }

    /// Sets as many workgroups as hold these invocations.
    pub fn invocations(self, invocations: [u32; 3]) -> Self {
        Self { launch: Some(Launch::Invocations(invocations)), ..self }
    }

    /// Makes it a fault for a run to take longer.
    pub fn timeout(self, timeout: impl Into<Option<Duration>>) -> Self {
        Self { timeout: timeout.into(), ..self }
    }

    /// Fills a block, one member, or an image. `name` is the block's, its instance's, the member's or the image's, or
    /// `SET:BINDING`. `[i]` picks from an array of descriptors; without it each descriptor gets a buffer of its own
    /// from `input`.
    pub fn input(mut self, name: impl Into<String>, input: impl Into<Input<'a>>) -> Self {
        self.inputs.push((name.into(), input.into()));
        self
    }

    /// Sets a sampler, or that of an image which has its own. By default it is linear, and clamps to the edge.
    pub fn sampler(mut self, name: impl Into<String>, sampler: Sampler) -> Self {
        self.samplers.push((name.into(), sampler));
        self
    }

    /// Says how an image is made from its input.
    pub fn image(mut self, name: impl Into<String>, options: ImageOptions) -> Self {
        self.images.push((name.into(), options));
        self
    }

    /// Checks the names, then reads the inputs onto the device.
    pub fn build(self) -> Result<Job> {
        let mut job = Binder::bind(&self)?;
        let size = self.pipeline.interface().workgroup_size;
        let written = job.bound.values().filter(|bound| bound.written).filter_map(|bound| bound.image);
        let cover = written.into_iter().find(|image| image.ty.dimension != Dimension::Buffer).map(|image| {
            let sides = image.sides();
            Launch::Invocations([0, 1, 2].map(|axis| sides.get(axis).copied().unwrap_or(1)))
        });
        let (width, height);
        (job.groups, [width, height, _]) = match self.launch.or(cover).unwrap_or(Launch::Groups([1; 3])) {
            Launch::Groups(groups) => (groups, [0, 1, 2].map(|axis| groups[axis].saturating_mul(size[axis]))),
            Launch::Invocations(all) => ([0, 1, 2].map(|axis| all[axis].div_ceil(size[axis].max(1))), all),
        };
        job.picture_sizes.push([width, height]);
        Ok(Job { timeout: self.timeout, ..job })
    }
}
