//! `lanecraft bench`.

use std::time::Instant;

use lanecraft::{DeviceName, Result};

use crate::options::{self, Format, JobArgs};
use crate::terminal::{self, milliseconds};

#[derive(clap::Args)]
pub struct Args {
    /// cpu, interpreter, gpu or vulkan:N; give several to compare them. --out saves the first one's results
    #[arg(long = "device", value_name = "DEVICE", default_value = "cpu", value_delimiter = ',')]
    devices: Vec<DeviceName>,
    /// Timed runs on each device [default: as many as fit in a second, and at least 5]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    runs: Option<u32>,
    #[command(flatten)]
    pub job: JobArgs,
}

#[derive(serde::Serialize)]
struct Row {
    device: DeviceName,
    groups: [u32; 3],
    subgroup_size: u32,
    runs: usize,
    median_ms: f64,
    min_ms: f64,
    max_ms: f64,
    compile_ms: f64,
}

pub fn main(args: &Args) -> Result<()> {
    let (shader, pipeline_options) = args.job.shader.load()?;
    let bench = options::bench_options(args.runs);
    // A device that is missing, or refuses the shader, should not waste the others' runs.
    let pipelines = args.devices.iter().map(|&name| {
        let (device, start) = (options::open(name)?, Instant::now());
        Ok((device.pipeline(&shader, &pipeline_options)?, start.elapsed()))
    });
    let (mut rows, mut first_files) = (vec![], None);
    for (pipeline, compile_time) in pipelines.collect::<Result<Vec<_>>>()? {
        let (job, files) = args.job.prepare(&pipeline)?;
        let timings = job.bench(&bench)?;
        first_files.get_or_insert(files);
        rows.push(Row {
            device: pipeline.device().name(),
            groups: job.groups(),
            subgroup_size: pipeline.subgroup_size(),
            runs: timings.runs().len(),
            median_ms: milliseconds(timings.median()),
            min_ms: milliseconds(timings.min()),
            max_ms: milliseconds(timings.max()),
            compile_ms: milliseconds(compile_time + timings.start_up()),
        });
    }
    first_files.map_or(Ok(()), |files| files.save())?;
    match args.job.shader.format {
        Format::Text => terminal::lines(table(&rows)),
        Format::Json => terminal::json(&serde_json::json!({ "results": rows })),
    }
}

fn table(rows: &[Row]) -> Vec<String> {
    let best = rows.iter().map(|row| row.median_ms).fold(f64::INFINITY, f64::min);
    let mut cells =
        vec![["device", "median", "min", "max", "runs", "compile", "against the fastest"].map(str::to_owned)];
    cells.extend(rows.iter().map(|row| {
        let ratio = if row.median_ms > best { format!("{:.2}x slower", row.median_ms / best) } else { "-".to_owned() };
        let [median, min, max, compile] = [row.median_ms, row.min_ms, row.max_ms, row.compile_ms].map(terminal::time);
        [row.device.to_string(), median, min, max, row.runs.to_string(), compile, ratio]
    }));
    terminal::table(&cells)
}
