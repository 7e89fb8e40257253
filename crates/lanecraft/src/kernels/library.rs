//! The kernels' GLSL, the variants compiled from it, and what they may assume of the device.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use super::KernelOptions;
use super::array::element_size;
use crate::{CompileOptions, Device, Pipeline, PipelineOptions, Result, Scalar, Shader, Source};

macro_rules! sources {
    ($($path:literal),*) => { &[$(($path, include_str!(concat!("../../kernels/", $path)))),*] };
}

/// The path and text of each of the kernels' files, to give to [`CompileOptions::virtual_files`] or to an engine.
pub const SOURCES: &[(&str, &str)] = sources!(
    "compact.comp",
    "count.comp",
    "reduce.comp",
    "restride.comp",
    "scan.comp",
    "include/element.glsl",
    "include/fold.glsl",
    "include/input.glsl",
    "include/lanes.glsl",
    "include/look_back.glsl",
    "include/marks.glsl",
    "include/order.glsl",
    "include/parts.glsl",
    "include/result.glsl",
    "include/sum.glsl",
    "include/team.glsl",
    "include/workgroup.glsl"
);

/// About the size of a tile, below which no kernel splits its work.
const LEAST_BINDING_BYTES: u64 = 64 << 10;
/// With this, no sum of two offsets wraps in a shader.
const MOST_BINDING_BYTES: u64 = (1 << 31) - 1;

/// One shader with all its choices made.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Variant {
    file: &'static str,
    defines: Vec<(&'static str, &'static str)>,
    constants: Vec<(&'static str, u64)>,
}

impl Variant {
    pub fn new(file: &'static str, workgroup_size: u64) -> Self {
        Self { file, defines: vec![], constants: vec![("WORKGROUP_SIZE", workgroup_size)] }
    }

    pub fn define(mut self, name: &'static str, value: &'static str) -> Self {
        self.defines.push((name, value));
        self
    }

    pub fn constant(mut self, name: &'static str, value: impl Into<u64>) -> Self {
        self.constants.push((name, value.into()));
        self
    }

    /// Sets the macros of `element.glsl`.
    pub fn element(self, scalar: Scalar) -> Self {
        let bits = ["8", "16", "32", "64"][element_size(scalar).ilog2() as usize];
        let kind = match scalar {
            Scalar::F16 | Scalar::F32 | Scalar::F64 => "FLOAT",
            Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => "SIGNED",
            Scalar::Bool | Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64 => "UNSIGNED",
        };
        self.define("ELEMENT_BITS", bits).define("ELEMENT_KIND", kind)
    }
}

/// A family of launch shapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tuning {
    /// Small workgroups that stream through long runs, an element a lane.
    Cpu,
    /// Large workgroups with short runs, four elements a lane.
    Gpu,
}

#[derive(Debug)]
pub(super) struct Library {
    pub device: Device,
    pub tuning: Tuning,
    /// The most that one binding may reach.
    pub binding_bytes: u64,
    subgroup_size: Option<u32>,
    pipelines: Mutex<HashMap<Variant, Pipeline>>,
}

impl Library {
    pub fn new(device: &Device, options: KernelOptions) -> Self {
        let tuning = if device.vulkan_info().is_some() || options.launch_as_on_gpu { Tuning::Gpu } else { Tuning::Cpu };
        let wanted = options.max_binding_bytes.unwrap_or(u64::MAX).clamp(LEAST_BINDING_BYTES, MOST_BINDING_BYTES);
        Self {
            device: device.clone(),
            tuning,
            binding_bytes: wanted.min(device.max_binding_bytes()),
            subgroup_size: options.subgroup_size,
            pipelines: Mutex::default(),
        }
    }

    /// The invocations in a workgroup, a power of two.
    pub fn workgroup_size(&self) -> u64 {
        let wanted: u32 = if self.tuning == Tuning::Cpu { 32 } else { 256 };
        let Some(info) = self.device.vulkan_info() else { return wanted.into() };
        let lanes = self.subgroup_size.unwrap_or(info.subgroup_size);
        let mut most = info.limits.workgroup_invocations.min(info.limits.workgroup_size[0]);
        if self.subgroup_size.is_some() && info.subgroup_sizes.len() > 1 {
            most = most.min(info.limits.workgroup_subgroups.saturating_mul(lanes));
        }
        1 << wanted.max(lanes).min(most).max(2).ilog2()
    }

    /// The adjacent elements that a lane takes at once, where their alignment allows.
    pub fn vector(&self) -> u64 {
        if self.tuning == Tuning::Cpu { 1 } else { 4 }
    }

    pub fn pipeline(&self, variant: Variant) -> Result<Pipeline> {
        // A panic cannot leave the map invalid, so poison means nothing.
        let pipelines = || self.pipelines.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = pipelines().get(&variant) {
            return Ok(known.clone());
        }
        let compiled = self.compile(&variant)?;
        Ok(pipelines().entry(variant).or_insert(compiled).clone())
    }

    fn compile(&self, variant: &Variant) -> Result<Pipeline> {
        let options = CompileOptions {
            defines: variant.defines.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect(),
            virtual_files: SOURCES.iter().map(|&(path, text)| (path.to_owned(), Source::new(path, text))).collect(),
            target_env: Some("vulkan1.2".parse()?),
            ..CompileOptions::default()
        };
        let shader = Shader::from_glsl(&options.virtual_files[variant.file], &options)?;
        let only_size = <[u32; 1]>::try_from(self.device.subgroup_sizes()).ok().map(|[size]| size);
        let known_size = self.subgroup_size.or(only_size).map(|size| ("SUBGROUP_SIZE", size.into()));
        let options = PipelineOptions {
            constants: shader.constants(variant.constants.iter().copied().chain(known_size))?,
            subgroup_size: self.subgroup_size,
            full_subgroups: self.device.vulkan_info().is_some_and(|info| info.has_feature("computeFullSubgroups")),
            ..PipelineOptions::default()
        };
        self.device.pipeline(&shader, &options)
    }
}
