//! The upper layer: a pipeline whose resources are filled and read by name.

mod array;
mod bench;
mod bind;
mod builder;
mod compare;
mod image;
mod input;
mod load;
mod names;
mod output;
mod plan;

use std::collections::BTreeMap;
use std::time::Duration;

use lanecraft_spirv::Descriptors;

pub use array::{ArrayInput, WrittenArray};
pub use bench::{BenchOptions, Timings};
pub use builder::JobBuilder;
pub use image::{ImageOptions, parse_sampler};
pub use input::Input;
pub use names::NameError;
pub use output::{Output, OutputFiles};

use crate::{Binding, Buffer, CheckOptions, Dispatch, Finding, Pipeline, Progress, Result, Run, TracedLine};
use load::Addressed;
use names::{Place, Target};

/// A pipeline with all its buffers on the device. They stay there, so each run starts from what the last one left.
#[derive(Debug)]
pub struct Job {
    pipeline: Pipeline,
    groups: [u32; 3],
    timeout: Option<Duration>,
    bindings: Vec<Binding>,
    push_constants: Vec<u8>,
    bound: BTreeMap<Place, Bound>,
    addressed: BTreeMap<String, Addressed>,
    /// The sizes at which a block may be saved as a picture.
    picture_sizes: Vec<[u32; 2]>,
    written_arrays: Vec<WrittenArray>,
}

/// What one descriptor holds.
#[derive(Debug)]
struct Bound {
    buffer: Buffer,
    image: Option<image::Image>,
    /// Which of the binding's blocks it was filled through.
    block: usize,
    written: bool,
}

impl Job {
    /// What it runs.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// Workgroups along x, y and z.
    pub fn groups(&self) -> [u32; 3] {
        self.groups
    }

    /// Those of its [`Input::Array`]s that the shader may write.
    pub fn written_arrays(&self) -> &[WrittenArray] {
        &self.written_arrays
    }

    /// Runs the shader once.
    pub fn run(&self) -> Result<Run> {
        self.pipeline.dispatch(&self.dispatch())
    }

    /// Runs the shader under the checker; see [`Pipeline::check`].
    pub fn check(&self, options: &CheckOptions, progress: &(dyn Fn(Progress) + Sync)) -> Result<Vec<Finding>> {
        self.pipeline.check(&self.dispatch(), options, progress)
    }

    /// Follows one invocation; see [`Pipeline::trace`].
    pub fn trace(&self, invocation: [u32; 3]) -> Result<Vec<TracedLine>> {
        self.pipeline.trace(&self.dispatch(), invocation)
    }

    fn dispatch(&self) -> Dispatch<'_> {
        let Self { groups, timeout, ref bindings, ref push_constants, .. } = *self;
        Dispatch { groups, bindings, push_constants, timeout }
    }

    /// A block, a member or an image, named as for [`JobBuilder::input`], or the buffer at the address `&FILE`.
    pub fn output(&self, name: &str) -> Result<Output> {
        if let Some(addressed) = self.addressed.get(name) {
            return Ok(Output::addressed(name, addressed));
        }
        let target = Target::find(self.pipeline.interface(), name)?;
        let bound = self.bound.get(&target.place(name)?).ok_or_else(|| NameError::NoBuffer(name.to_owned()))?;
        Output::new(name.to_owned(), target, bound)
    }

    /// Each block and image that the shader may write to, and each buffer that it has changed through an address.
    pub fn written(&self) -> Result<Vec<Output>> {
        let interface = self.pipeline.interface();
        let mut outputs = vec![];
        for (&(set, binding, index), bound) in self.bound.iter().filter(|(_, bound)| bound.written) {
            let block = Target::all(interface).filter(|it| it.binding() == Some((set, binding))).nth(bound.block);
            if let Some(block) = block {
                let target = Target { index: (block.descriptors() != Descriptors::Single).then_some(index), ..block };
                outputs.push(Output::new(target.name(interface), target, bound)?);
            }
        }
        for (name, addressed) in &self.addressed {
            outputs.extend(addressed.has_changed()?.then(|| Output::addressed(name, addressed)));
        }
        Ok(outputs)
    }
}
