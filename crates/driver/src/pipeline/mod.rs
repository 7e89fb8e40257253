//! Compute pipelines, with their shaders, layouts and caches.

mod cache;

use std::sync::Arc;
use std::time::Instant;

use ash::vk;
pub use cache::PipelineCache;
use lanecraft_cache::Key;
use lanecraft_cpu::{Bounds, CheckOptions, Checker, Kernel, Options, Quoter};
use lanecraft_report::{Location, Source};
use lanecraft_spirv::{Capability, Interface, Module, Specialization};

use crate::descriptors::SetLayout;
use crate::device::Device;
use crate::error::{Error, Result, try_collect};
use crate::ffi::Valid;

/// `VkShaderModule`.
pub struct Shader {
    /// A module may be for drawing and never be used, so what is wrong with it is said only of a pipeline.
    module: Result<Arc<Module>, lanecraft_spirv::Error>,
    hash: Key,
}

impl Shader {
    pub fn new(info: &Valid<vk::ShaderModuleCreateInfo<'_>>) -> Result<Self> {
        let words = try_collect(info.code().as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)))?;
        Ok(Self { module: Module::from_words(words).map(Arc::new), hash: Key::new("shader", &[info.code()]) })
    }
}

pub struct PipelineLayout {
    pub sets: Vec<Option<Arc<SetLayout>>>,
}

impl PipelineLayout {
    pub fn new(info: &Valid<vk::PipelineLayoutCreateInfo<'_>>) -> Result<Self> {
        Ok(Self { sets: try_collect(info.sets().iter().map(Valid::optional))? })
    }
}

/// All that the code of a pipeline depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub shader: Key,
    pub entry: String,
    pub constants: Specialization,
    pub subgroup_size: u32,
}

impl Variant {
    /// Programs give their shaders no names, so one goes by the start of its hash.
    pub fn name(&self) -> String {
        self.shader.as_bytes()[..4].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

pub enum Code {
    Plain(Box<Kernel>),
    Checked(Box<Checker>),
}

pub struct Pipeline {
    pub variant: Variant,
    pub module: Arc<Module>,
    pub interface: Interface,
    pub uses_addresses: bool,
    /// Whether the order of atomics may change its results.
    pub depends_on_order: bool,
    pub code: Code,
}

impl Pipeline {
    pub fn new(
        device: &Device,
        cache: Option<&PipelineCache>,
        info: &Valid<vk::ComputePipelineCreateInfo<'_>>,
    ) -> Result<Arc<Self>> {
        let (start, stage) = (Instant::now(), info.stage());
        let shader = match stage.next() {
            Some(inline) => Shader::new(inline)?.into(),
            None => stage.module().get()?,
        };
        let required = stage.next::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo<'_>>();
        let variant = Variant {
            shader: shader.hash,
            entry: stage.entry().into_owned(),
            constants: stage.specialization().map_or(Ok(Specialization::new()), constants)?,
            subgroup_size: required.map_or(device.physical.subgroup_size(), |it| it.required_subgroup_size),
        };
        let mut flags = vk::PipelineCreationFeedbackFlags::VALID;
        let pipeline = match cache.and_then(|cache| cache.get(&variant)) {
            Some(pipeline) => {
                flags |= vk::PipelineCreationFeedbackFlags::APPLICATION_PIPELINE_CACHE_HIT;
                pipeline
            }
            None if info.flags.contains(vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED) => {
                return Err(vk::Result::PIPELINE_COMPILE_REQUIRED.into());
            }
            None => Arc::new(lanecraft_cpu::with_default_floats(|| Self::compile(device, &shader, variant))?),
        };
        cache.inspect(|cache| cache.put(&pipeline));
        let feedback = vk::PipelineCreationFeedback { flags, duration: start.elapsed().as_nanos() as u64 };
        info.next::<vk::PipelineCreationFeedbackCreateInfo<'_>>().inspect(|asked| asked.give(feedback));
        Ok(pipeline)
    }

    fn compile(device: &Device, shader: &Shader, variant: Variant) -> Result<Self> {
        let refuse = |cause: &dyn std::fmt::Display| Error::misuse(format!("shader {}: {cause}", variant.name()));
        let blame = |error: lanecraft_spirv::Error| {
            let place = error.line.as_ref().map_or(String::new(), |at| format!("{}:{}: ", at.file, at.line));
            let lacking = matches!(error.kind, lanecraft_spirv::ErrorKind::Unsupported(_));
            let code = if lacking { vk::Result::ERROR_FEATURE_NOT_PRESENT } else { vk::Result::ERROR_UNKNOWN };
            Error { code, ..refuse(&format!("{place}{error}")) }
        };
        let Variant { entry, constants, subgroup_size, .. } = &variant;
        let module = shader.module.clone().map_err(blame)?;
        let interface = module.interface(Some(entry), constants).map_err(blame)?;
        let program = module.import(Some(entry), constants, &Default::default()).map_err(blame)?;
        let code = if device.physical.settings.check {
            let options = CheckOptions { subgroup_sizes: vec![*subgroup_size], partial_subgroups: false };
            Checker::new(&program, &options).map(Box::new).map(Code::Checked)
        } else {
            let (engine, bounds) = (device.engine, Bounds::Robust);
            let options =
                Options { engine, subgroup_size: *subgroup_size, bounds, name: variant.name(), ..Options::default() };
            Kernel::new(&program, &options).map(Box::new).map(Code::Plain)
        };
        Ok(Self {
            code: code.map_err(|error| refuse(&error))?,
            uses_addresses: interface.capabilities.contains(&Capability::PhysicalStorageBufferAddresses),
            depends_on_order: crate::tools::capture::depends_on_order(&program),
            variant,
            module,
            interface,
        })
    }
}

impl Quoter for Pipeline {
    fn locate(&self, at: &lanecraft_ir::SourceLine) -> Location {
        let text = self.module.source(&at.file).unwrap_or_default();
        let mut location = Source::new(&*at.file, text).locate(at.line);
        // With no text at all, its label would not be shown.
        location.text.get_or_insert_with(|| "(the module does not hold its source)".into());
        location
    }

    fn instruction(&self, word: u32) -> String {
        self.module.describe(word)
    }
}

fn constants(info: &Valid<vk::SpecializationInfo<'_>>) -> Result<Specialization> {
    let read = |entry: &vk::SpecializationMapEntry| {
        let bytes = info.data().get(entry.offset as usize..).and_then(|rest| rest.get(..entry.size));
        let outside = || Error::misuse(format!("the constant {} lies outside its data", entry.constant_id));
        Ok((
            entry.constant_id,
            bytes.ok_or_else(outside)?.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
        ))
    };
    info.entries().iter().map(read).collect()
}
