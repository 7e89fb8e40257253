//! `lanecraft run`.

use std::collections::BTreeMap;

use lanecraft::{DeviceName, Message, Output, Result};

use crate::options::{self, Format, JobArgs};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// cpu, interpreter, gpu or vulkan:N
    #[arg(long, default_value_t)]
    device: DeviceName,
    #[command(flatten)]
    pub job: JobArgs,
}

#[derive(serde::Serialize)]
struct Report<'a> {
    device: DeviceName,
    groups: [u32; 3],
    workgroup_size: [u32; 3],
    subgroup_size: u32,
    messages: &'a [Message],
    buffers: BTreeMap<&'a str, &'a Output>,
}

pub fn main(args: &Args) -> Result<()> {
    let (shader, pipeline_options) = args.job.shader.load()?;
    let pipeline = options::open(args.device)?.pipeline(&shader, &pipeline_options)?;
    let (job, files) = args.job.prepare(&pipeline)?;
    let run = job.run()?;
    let shown = if args.job.outputs.is_empty() { job.written()? } else { vec![] };
    match args.job.shader.format {
        Format::Text => {
            terminal::lines(&run.messages)?;
            shown
                .iter()
                .try_for_each(|output| terminal::lines([format!("{} = {}", output.name(), output.summary()?)]))?;
            files.save()
        }
        // Saving comes first, so that a failure leaves one JSON value on standard output: the error.
        Format::Json => files.save().and_then(|()| {
            terminal::json(&Report {
                device: pipeline.device().name(),
                groups: job.groups(),
                workgroup_size: pipeline.interface().workgroup_size,
                subgroup_size: pipeline.subgroup_size(),
                messages: &run.messages,
                buffers: shown.iter().map(|output| (output.name(), output)).collect(),
            })
        }),
    }
}
