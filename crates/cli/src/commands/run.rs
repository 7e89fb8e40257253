//! `lanecraft run`.

use std::collections::BTreeMap;
use std::process::ExitCode;

use lanecraft::{Device, DeviceName, Diagnostic, Message, Output, PipelineOptions, Result, TracedLine};

use crate::options::{self, Format, JobArgs};
use crate::{FAILED, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// cpu, interpreter, gpu or vulkan:N
    #[arg(long, default_value_t)]
    device: DeviceName,
    /// Print each line that the invocation with this global id runs, with its values
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = options::position)]
    trace: Option<[u32; 3]>,
    /// Run on this device too, and show where the buffers first differ
    #[arg(long, value_name = "DEVICE")]
    compare: Option<DeviceName>,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<&'a [TracedLine]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    differences: Option<&'a [Diagnostic]>,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    let (shader, mut pipeline_options) = args.job.shader.load()?;
    let (device, other) = (options::open(args.device)?, args.compare.map(options::open).transpose()?);
    if let (Some(other), None) = (&other, pipeline_options.subgroup_size) {
        // By themselves, the two might take different sizes.
        let both_offer = |size: &u32| [&device, other].iter().all(|device| device.subgroup_sizes().contains(size));
        pipeline_options.subgroup_size = [device.subgroup_size(), other.subgroup_size()].into_iter().find(both_offer);
    }
    let pipeline = device.pipeline(&shader, &pipeline_options)?;
    let (job, files) = args.job.prepare(&pipeline)?;
    let interpreted = || {
        let options = PipelineOptions { subgroup_size: Some(pipeline.subgroup_size()), ..pipeline_options.clone() };
        args.job.build(&Device::interpreter().pipeline(&shader, &options)?)
    };
    // The trace comes first, so that it is there to read if the run then faults.
    let trace = args.trace.map(|invocation| interpreted()?.trace(invocation)).transpose()?;
    if args.job.shader.format == Format::Text {
        terminal::lines(trace.iter().flatten().map(traced_line))?;
    }
    let run = job.run()?;
    let compare = |other: Device| {
        let other = args.job.build(&other.pipeline(&shader, &pipeline_options)?)?;
        other.run()?;
        job.compare(&other, interpreted)
    };
    let differences = other.map(compare).transpose()?;
    let shown = if args.job.outputs.is_empty() { job.written()? } else { vec![] };
    match args.job.shader.format {
        Format::Text => {
            terminal::paragraphs(&run.messages)?;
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
                trace: trace.as_deref(),
                differences: differences.as_deref(),
            })
        }),
    }?;
    terminal::diagnostics(differences.iter().flatten());
    if let Some(other) = args.compare.filter(|_| differences.as_ref().is_some_and(Vec::is_empty)) {
        terminal::status(&format!("compare: {} and {other} agree", args.device));
    }
    Ok(if differences.is_some_and(|found| !found.is_empty()) { FAILED.into() } else { ExitCode::SUCCESS })
}

fn traced_line(TracedLine { location, values }: &TracedLine) -> String {
    let (place, text) = location
        .as_ref()
        .map_or_else(Default::default, |at| (format!("{}:{}", at.file, at.line), at.text.clone().unwrap_or_default()));
    let arrow = if values.is_empty() { "" } else { "  => " };
    format!("{place}: {}{arrow}{}", text.trim(), values.join(", "))
}
