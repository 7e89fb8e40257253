//! The options that several commands share.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use lanecraft::image::{ImageOptions, Sampler, parse_sampler};
use lanecraft::{
    BenchOptions, CompileOptions, Device, DeviceName, Input, Job, JobBuilder, OutputFiles, Pipeline, PipelineOptions,
    Result, Shader, TargetEnv, ValueError,
};

use crate::terminal;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// A shader, and all that changes the code made for it.
#[derive(clap::Args)]
pub struct ShaderArgs {
    /// A SPIR-V module, .spvasm assembly, or GLSL under any other name. `check` also takes AmberScript
    #[arg(value_name = "SHADER")]
    pub path: PathBuf,
    /// Define a macro; as 1 if it has no value
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Look in this folder for included files
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// The entry point [default: the only one, or main]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// vulkan1.0 to vulkan1.4, or spv1.0 to spv1.6 [default: vulkan1.3]
    #[arg(long, value_name = "ENV")]
    target_env: Option<TargetEnv>,
    /// Supply no #version or #extension that the shader leaves out
    #[arg(long)]
    strict: bool,
    /// Set a specialization constant, by name or id
    #[arg(long = "const", value_name = "NAME=VALUE", value_parser = pair)]
    constants: Vec<(String, String)>,
    /// On the CPU, any power of two from 1 to 128 [default: 32, or a Vulkan device's own]
    ///
    /// `check` takes several, and by default tries 4 to 128.
    #[arg(long = "subgroup-size", value_name = "N", value_delimiter = ',')]
    pub subgroup_sizes: Vec<u32>,
    /// Out of bounds, read zero and drop writes instead of failing
    #[arg(long)]
    pub robust: bool,
    /// How to print results
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,
}

impl ShaderArgs {
    /// Compiles the shader to SPIR-V, and shows the compiler's notes.
    pub fn load(&self) -> Result<(Shader, PipelineOptions)> {
        if self.subgroup_sizes.len() > 1 {
            clap::Error::raw(
                clap::error::ErrorKind::TooManyValues,
                "only `check` and `test` take several subgroup sizes\n",
            )
            .exit();
        }
        self.load_for_sweep()
    }

    /// As [`Self::load`], with the first of any number of subgroup sizes.
    pub fn load_for_sweep(&self) -> Result<(Shader, PipelineOptions)> {
        let defines = self.defines.iter().map(|text| text.split_once('=').unwrap_or((text, "1")));
        let options = CompileOptions {
            defines: defines.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
            include_dirs: self.include_dirs.clone(),
            entry: self.entry.clone(),
            target_env: self.target_env,
            strict: self.strict,
            ..CompileOptions::default()
        };
        let shader = Shader::open(&self.path, &options)?;
        terminal::diagnostics(shader.notes());
        let constants = shader.constants(self.constants.iter().cloned())?;
        let (subgroup_size, robust) = (self.subgroup_sizes.first().copied(), self.robust);
        Ok((shader, PipelineOptions { constants, subgroup_size, robust, ..PipelineOptions::default() }))
    }
}

/// A shader, its launch and its buffers.
#[derive(clap::Args)]
pub struct JobArgs {
    /// Fill a block, an instance, a member, an image or SET:BINDING
    ///
    /// SOURCE is a .npy, .json, .png or .jpg file, any other file as raw bytes, inline JSON, zeros[:N],
    /// random[:N[:LOW..HIGH]], or @NAME for the same buffer as NAME. N counts the elements of the runtime array, or
    /// is an image's size, such as 1920x1080. NAME[i] picks from an array of descriptors. In JSON, "&FILE" is the
    /// device address of a buffer read from FILE.
    #[arg(long = "in", value_name = "NAME=SOURCE", value_parser = |text: &str| named(text, Input::<'static>::from_str))]
    inputs: Vec<(String, Input<'static>)>,
    /// Set a sampler [default: linear,clamp]
    ///
    /// The words are nearest or linear; clamp, repeat, mirror, mirror-clamp or border; transparent, black or white for
    /// the border; unnormalized; and bias=N, min-lod=N and max-lod=N. Further filters are for minifying and between
    /// levels, and further address modes for y and z.
    #[arg(long = "sampler", value_name = "NAME=WORD,...", value_parser = |text: &str| named(text, parse_sampler))]
    samplers: Vec<(String, Sampler)>,
    /// Give an image a format, such as srgb or rgba16f, or `mipmaps`
    #[arg(long = "image", value_name = "NAME=WORD,...", value_parser = |text: &str| named(text, ImageOptions::from_str))]
    images: Vec<(String, ImageOptions)>,
    /// Save a buffer or an image: .npy and .json typed by the layout, .png and .jpg as a picture, else raw bytes
    #[arg(long = "out", value_name = "NAME=FILE", value_parser = pair)]
    pub outputs: Vec<(String, String)>,
    /// Workgroups to launch [default: enough for the first image that is written, or else 1]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extent)]
    groups: Option<[u32; 3]>,
    /// Invocations to launch, rounded up to whole workgroups
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extent, conflicts_with = "groups")]
    invocations: Option<[u32; 3]>,
    /// Fail if a run takes longer
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    #[command(flatten)]
    pub shader: ShaderArgs,
}

impl JobArgs {
    /// Reads the inputs, checks that the outputs can be saved, and shows the launch size.
    pub fn prepare(&self, pipeline: &Pipeline) -> Result<(Job, OutputFiles)> {
        let job = self.build(pipeline)?;
        let files = job.output_files(self.outputs.iter().cloned())?;
        terminal::status(&launch(&job));
        Ok((job, files))
    }

    /// Reads the inputs.
    pub fn build(&self, pipeline: &Pipeline) -> Result<Job> {
        let mut job = pipeline.job().timeout(self.timeout);
        job = self.groups.into_iter().fold(job, JobBuilder::groups);
        job = self.invocations.into_iter().fold(job, JobBuilder::invocations);
        job = self.samplers.iter().fold(job, |job, (name, sampler)| job.sampler(name, *sampler));
        job = self.images.iter().fold(job, |job, (name, options)| job.image(name, *options));
        self.inputs.iter().fold(job, |job, (name, input)| job.input(name, input.clone())).build()
    }

    /// Whether it has no option that a script would ignore.
    pub fn suits_a_script(&self) -> bool {
        let ShaderArgs { defines, include_dirs, entry, target_env, constants, .. } = &self.shader;
        let compiles = !(defines.is_empty() && include_dirs.is_empty() && constants.is_empty())
            || entry.is_some()
            || target_env.is_some();
        let binds = self.inputs.len() + self.outputs.len() + self.samplers.len() + self.images.len() > 0;
        !compiles && !binds && self.groups.or(self.invocations).is_none()
    }
}

/// Opens a device, and says so if another stands in for it.
pub fn open(name: DeviceName) -> Result<Device> {
    let device = Device::open(name)?;
    terminal::diagnostics(device.note());
    Ok(device)
}

/// Exactly so many timed runs, or else as many as the library sees fit.
pub fn bench_options(runs: Option<u32>) -> BenchOptions {
    let defaults = BenchOptions::default();
    runs.map_or(defaults, |runs| BenchOptions { min_runs: runs, max_runs: runs, ..defaults })
}

fn launch(job: &Job) -> String {
    let pipeline = job.pipeline();
    let (groups, size) = (job.groups(), pipeline.interface().workgroup_size);
    let total = groups.iter().chain(&size).fold(1, |total: u128, &length| total.saturating_mul(length.into()));
    format!(
        "launch: {groups} workgroup{plural} of {size} = {total} invocation{also_plural} on {device}, subgroup size {lanes}",
        plural = if groups == [1; 3] { "" } else { "s" },
        also_plural = if total == 1 { "" } else { "s" },
        groups = terminal::extent(groups),
        size = terminal::extent(size),
        device = pipeline.device().name(),
        lanes = pipeline.subgroup_size(),
    )
}

fn pair(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("expected a name, `=` and a value")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn named<T>(text: &str, parse: fn(&str) -> Result<T, ValueError>) -> Result<(String, T), String> {
    let (name, value) = pair(text)?;
    Ok((name, parse(&value).map_err(|error| error.to_string())?))
}

fn extent(text: &str) -> Result<[u32; 3], String> {
    triple(text, 1)
}

pub fn position(text: &str) -> Result<[u32; 3], String> {
    triple(text, 0)
}

fn triple(text: &str, default: u32) -> Result<[u32; 3], String> {
    let numbers = text.split(',').map(|number| number.trim().parse().ok()).collect::<Option<Vec<u32>>>();
    let numbers =
        numbers.filter(|it| it.len() <= 3).ok_or("expected one to three whole numbers below 2^32, such as 16,16")?;
    Ok([0, 1, 2].map(|axis| numbers.get(axis).copied().unwrap_or(default)))
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|it| !it.is_zero()).ok_or_else(|| "expected a positive number of seconds".to_owned())
}
