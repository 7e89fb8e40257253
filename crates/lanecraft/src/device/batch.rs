//! Dispatches and transfers that are gathered once, and then run as one, any number of times.

use std::time::{Duration, Instant};

use super::Backend;
use crate::{Binding, Device, Dispatch, Pipeline, Result, View};

/// One step of a [`Batch`].
pub(crate) enum Step {
    Dispatch {
        pipeline: Pipeline,
        groups: [u32; 3],
        bindings: Vec<Binding>,
        push_constants: Vec<u8>,
    },
    /// Between views of one length. Both buffers are locked at once, so one of them must be the batch's alone.
    Copy {
        from: View,
        to: View,
    },
}

/// Steps that run in order, each seeing all that the earlier ones wrote. On Vulkan they are one submission.
pub(crate) enum Batch {
    Host(Vec<Step>),
    Vulkan(lanecraft_gpu::Batch),
}

impl Batch {
    pub fn new(device: &Device, steps: Vec<Step>) -> Result<Self> {
        let Backend::Vulkan(device) = &device.backend else { return Ok(Self::Host(steps)) };
        let mut batch = device.batch();
        for step in &steps {
            match step {
                Step::Dispatch { pipeline, groups, bindings, push_constants } => pipeline
                    .record(&mut batch, &Dispatch { groups: *groups, bindings, push_constants, timeout: None })?,
                Step::Copy { from, to } => drop(batch.copy(from.on_vulkan()?, to.on_vulkan()?)?),
            }
        }
        Ok(Self::Vulkan(batch))
    }

    /// Returns how long the steps took, by a Vulkan device's own clock where there is one.
    pub fn run(&self) -> Result<Duration> {
        match self {
            Self::Vulkan(batch) => Ok(batch.submit(None)?),
            Self::Host(steps) => {
                let start = Instant::now();
                steps.iter().try_for_each(run_on_host).map(|()| start.elapsed())
            }
        }
    }
}

fn run_on_host(step: &Step) -> Result<()> {
    match step {
        Step::Dispatch { pipeline, groups, bindings, push_constants } => {
            pipeline.dispatch(&Dispatch { groups: *groups, bindings, push_constants, timeout: None }).map(drop)
        }
        Step::Copy { from, to } => from.on_host(|source| to.on_host(|target| target.copy_from_slice(source)))?,
    }
}
