//! `lanecraft kernel`.

use std::path::PathBuf;

use lanecraft::kernels::{Array, ArrayFile, KernelOptions, Kernels, Reduction, Restride, Scan, Task};
use lanecraft::{DeviceName, Result, Timings};

use crate::options::{self, Format};
use crate::terminal::{self, milliseconds};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    kernel: Kernel,
    /// cpu, interpreter, gpu or vulkan:N
    #[arg(long, global = true, default_value_t)]
    device: DeviceName,
    /// On the CPU, any power of two from 1 to 128 [default: 32, or a Vulkan device's own]
    #[arg(long, global = true, value_name = "N")]
    subgroup_size: Option<u32>,
    /// Also time the kernel, without its files, and print the result
    #[arg(long, global = true)]
    bench: bool,
    /// Timed runs [default: as many as fit in a second, and at least 5]
    #[arg(long, global = true, value_name = "N", requires = "bench")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    runs: Option<u32>,
    /// How to print timings and errors
    #[arg(long, global = true, value_enum, default_value_t = Format::Text)]
    pub format: Format,
}

#[derive(clap::Subcommand)]
enum Kernel {
    /// The index of the first maximum, or of the first NaN
    Argmax(ReduceArgs),
    /// The index of the first minimum, or of the first NaN
    Argmin(ReduceArgs),
    /// The sum; of integers, in 64 bits
    Sum(ReduceArgs),
    /// The minimum, or NaN if there is one
    Min(ReduceArgs),
    /// The maximum, or NaN if there is one
    Max(ReduceArgs),
    /// The running totals of the flattened array; of integers, in 64 bits
    Scan {
        #[command(flatten)]
        files: Files,
        /// Leave each element out of its own total, so that the first is zero
        #[arg(long)]
        exclusive: bool,
    },
    /// The elements whose flag is not zero, in order
    Compact {
        /// The values
        #[arg(value_name = "IN.npy")]
        input: PathBuf,
        /// A boolean or an integer for each value
        #[arg(value_name = "FLAGS.npy")]
        flags: PathBuf,
        /// Where to save those that are kept
        #[arg(value_name = "OUT.npy")]
        output: PathBuf,
    },
    /// Records of one size as records of another, padded with zeros or cut
    Restride {
        /// Raw bytes, or the data of a .npy file
        #[arg(value_name = "IN")]
        input: PathBuf,
        /// Raw bytes, or a .npy file with a row of uint8 for each record
        #[arg(value_name = "OUT")]
        output: PathBuf,
        /// The size of a record in IN
        #[arg(long, value_name = "BYTES")]
        from: u64,
        /// The size of a record in OUT
        #[arg(long, value_name = "BYTES")]
        to: u64,
        /// Where in IN the first record starts
        #[arg(long, value_name = "BYTES", default_value_t = 0)]
        offset: u64,
    },
}

#[derive(clap::Args)]
struct Files {
    /// The array to read
    #[arg(value_name = "IN.npy")]
    input: PathBuf,
    /// Where to save the result
    #[arg(value_name = "OUT.npy")]
    output: PathBuf,
}

#[derive(clap::Args)]
struct ReduceArgs {
    #[command(flatten)]
    files: Files,
    /// The axis to reduce; from the last if negative [default: all of the flattened array]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    axis: Option<i64>,
}

pub fn main(args: &Args) -> Result<()> {
    let chosen = KernelOptions { subgroup_size: args.subgroup_size, ..KernelOptions::default() };
    let kernels = Kernels::with_options(&options::open(args.device)?, chosen);
    let (file, mut task) = prepare(&kernels, &args.kernel)?;
    let timings = match args.bench {
        true => Some(task.bench(&options::bench_options(args.runs))?),
        false => task.run().map(|_| None)?,
    };
    file.save(task.output())?;
    timings.map_or(Ok(()), |timings| report(kernels.device().name(), &timings, args.format))
}

/// Checks the output before it reads any input.
fn prepare(kernels: &Kernels, kernel: &Kernel) -> Result<(ArrayFile, Task)> {
    let open = |path| Array::open(kernels.device(), path);
    let reduce = |reduction, ReduceArgs { files, axis }: &ReduceArgs| {
        let file = ArrayFile::npy(&files.output)?;
        Ok((file, kernels.prepare_reduce(reduction, &Array::open(kernels.device(), &files.input)?, *axis)?))
    };
    match kernel {
        Kernel::Argmax(args) => reduce(Reduction::Argmax, args),
        Kernel::Argmin(args) => reduce(Reduction::Argmin, args),
        Kernel::Sum(args) => reduce(Reduction::Sum, args),
        Kernel::Min(args) => reduce(Reduction::Min, args),
        Kernel::Max(args) => reduce(Reduction::Max, args),
        Kernel::Scan { files, exclusive } => {
            let kind = if *exclusive { Scan::Exclusive } else { Scan::Inclusive };
            Ok((ArrayFile::npy(&files.output)?, kernels.prepare_scan(&open(&files.input)?, kind)?))
        }
        Kernel::Compact { input, flags, output } => {
            Ok((ArrayFile::npy(output)?, kernels.prepare_compact(&open(input)?, &open(flags)?)?))
        }
        &Kernel::Restride { ref input, ref output, from, to, offset } => {
            let file = ArrayFile::by_extension(output)?;
            let bytes = Array::open_by_extension(kernels.device(), input)?;
            Ok((file, kernels.prepare_restride(&bytes, Restride { from, to, offset })?))
        }
    }
}

fn report(device: DeviceName, timings: &Timings, format: Format) -> Result<()> {
    let (times, runs) = ([timings.median(), timings.min(), timings.max()].map(milliseconds), timings.runs().len());
    match format {
        Format::Text => {
            let [median, min, max] = times.map(terminal::time);
            terminal::lines([format!("{device}: median {median}, min {min}, max {max}, {runs} runs")])
        }
        Format::Json => terminal::json(&serde_json::json!({
            "device": device, "runs": runs, "median_ms": times[0], "min_ms": times[1], "max_ms": times[2],
        })),
    }
}
