//! Compute pipelines, with their shaders, layouts and caches.

mod cache;

use std::sync::Arc;
use std::time::Instant;

use ash::vk;
pub use cache::PipelineCache;
use lanecraft_cache::Key;
use lanecraft_cpu::{Bounds, ByImages, CheckOptions, Checker, Engine, Kernel, Options, Quoter};
use lanecraft_ir::Program;
use lanecraft_ir::image::{Images, States};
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
    sets: Vec<Option<Arc<SetLayout>>>,
}

impl PipelineLayout {
    pub fn new(info: &Valid<vk::PipelineLayoutCreateInfo<'_>>) -> Result<Self> {
        Ok(Self { sets: try_collect(info.sets().iter().map(Valid::optional))? })
    }

    pub fn set(&self, number: u32) -> Result<&Arc<SetLayout>> {
        let set = self.sets.get(number as usize).and_then(Option::as_ref);
        set.ok_or_else(|| Error::misuse(format!("the layout has no set {number}")))
    }
}

/// All that the code of a pipeline depends on, but for its images.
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

    fn refuse(&self, cause: impl std::fmt::Display) -> Error {
        Error::misuse(format!("shader {}: {cause}", self.name()))
    }

    fn blame(&self, error: lanecraft_spirv::Error) -> Error {
        let place = error.line.as_ref().map_or(String::new(), |at| format!("{}:{}: ", at.file, at.line));
        let lacking = matches!(error.kind, lanecraft_spirv::ErrorKind::Unsupported(_));
        let code = if lacking { vk::Result::ERROR_FEATURE_NOT_PRESENT } else { vk::Result::ERROR_UNKNOWN };
        Error { code, ..self.refuse(format!("{place}{error}")) }
    }

    fn import(&self, module: &Module, images: &States) -> Result<Program> {
        module.import(Some(&self.entry), &self.constants, images).map_err(|error| self.blame(error))
    }

    /// With no engine, it is for the checker.
    fn code(&self, program: &Program, engine: Option<Engine>) -> Result<Code> {
        let subgroup_size = self.subgroup_size;
        let code = match engine {
            Some(engine) => {
                let (bounds, name) = (Bounds::Robust, self.name());
                let options = Options { engine, subgroup_size, bounds, name, ..Options::default() };
                Kernel::new(program, &options).map(Box::new).map(Code::Plain)
            }
            None => {
                let options = CheckOptions { subgroup_sizes: vec![subgroup_size], partial_subgroups: false };
                Checker::new(program, &options).map(Box::new).map(Code::Checked)
            }
        };
        code.map_err(|error| self.refuse(error))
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
    engine: Option<Engine>,
    code: ByImages<Code>,
}

impl Pipeline {
    pub fn new(
        device: &Device,
        cache: Option<&PipelineCache>,
        info: &Valid<vk::ComputePipelineCreateInfo<'_>>,
    ) -> Result<Arc<Self>> {
        let (start, stage) = (Instant::now(), info.stage());
        let shader = match (stage.module().optional(), stage.next()) {
            (None, Some(inline)) => Shader::new(inline)?.into(),
            _ => stage.module().get()?,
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
        let blame = |error| variant.blame(error);
        let module = shader.module.clone().map_err(blame)?;
        let interface = module.interface(Some(&variant.entry), &variant.constants).map_err(blame)?;
        let program = variant.import(&module, &States::new())?;
        let engine = (!device.physical.settings.check).then_some(device.engine);
        Ok(Self {
            engine,
            code: ByImages::new(variant.code(&program, engine)?),
            uses_addresses: interface.capabilities.contains(&Capability::PhysicalStorageBufferAddresses),
            depends_on_order: crate::tools::capture::depends_on_order(&program),
            variant,
            module,
            interface,
        })
    }

    /// The code for a dispatch's formats and samplers, which is made when they first come.
    pub fn code(&self, images: &Images) -> Result<Arc<Code>> {
        let build = |states: &States| self.variant.code(&self.variant.import(&self.module, states)?, self.engine);
        self.code.get(images, |states| lanecraft_cpu::with_default_floats(|| build(states)))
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
