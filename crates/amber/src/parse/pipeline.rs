//! `PIPELINE` and `DERIVE_PIPELINE`.

use super::{GRAPHICS, Named, Parser, RAY_TRACING};
use crate::lexer::integer;
use crate::{Binding, Bound, Descriptor, DescriptorKind, Error, ErrorKind, Pipeline, RequiredSize, Stage};

impl Parser<'_> {
    pub(super) fn pipeline(&mut self, line: u32) -> Result<(), Error> {
        match self.words.peek() {
            Some("graphics") => Err(self.error(GRAPHICS)),
            Some("raytracing") => Err(self.error(RAY_TRACING)),
            _ => self.words.expect("compute"),
        }?;
        let name = self.new_name(Named::Pipeline)?;
        self.pipeline_body(Pipeline { line, name, ..Pipeline::default() })
    }

    pub(super) fn derived_pipeline(&mut self, line: u32) -> Result<(), Error> {
        let name = self.new_name(Named::Pipeline)?;
        self.words.expect("FROM")?;
        let parent = self.known_name(Named::Pipeline)?;
        self.pipeline_body(Pipeline { line, name, ..self.script.pipeline(&parent).cloned().unwrap_or_default() })
    }

    fn pipeline_body(&mut self, mut pipeline: Pipeline) -> Result<(), Error> {
        self.words.end_of_line()?;
        while self.words.in_block("PIPELINE", pipeline.line)? {
            let mut start = self.words;
            match self.words.take(Some).unwrap_or_default() {
                "ATTACH" => self.attach(&mut pipeline),
                "BIND" => self.bind(&mut pipeline),
                "SHADER_OPTIMIZATION" => self.optimizations(&mut pipeline),
                "SUBGROUP" => self.subgroup(&mut pipeline),
                // Amber lets any pipeline have one, and a compute pipeline makes no use of it.
                "FRAMEBUFFER_SIZE" => self.positive().and_then(|_| self.positive()).map(drop),
                _ => Err(start.unexpected("ATTACH, BIND, SHADER_OPTIMIZATION, SUBGROUP or END")),
            }?;
            self.words.end_of_line()?;
        }
        if pipeline.shader.is_empty() {
            return Err(ErrorKind::Rule("a pipeline must ATTACH a shader").at(pipeline.line));
        }
        self.script.pipelines.push(pipeline);
        Ok(())
    }

    /// As in Amber, another shader takes the place of the first and keeps its entry point and constants.
    fn attach(&mut self, pipeline: &mut Pipeline) -> Result<(), Error> {
        pipeline.shader = self.known_name(Named::Shader)?;
        if self.words.eat("TYPE") {
            let stage = self.stage()?;
            self.rule(stage == Stage::Compute, "the TYPE of a compute pipeline's shader is compute")?;
        }
        if self.words.eat("ENTRY_POINT") {
            pipeline.entry_point = Some(self.words.word("the name of an entry point")?);
        }
        while self.words.eat("SPECIALIZE") {
            let id = self.words.integer("the id of a constant")?;
            self.words.expect("AS")?;
            pipeline.constants.insert(id, (self.words.keyword()?, self.words.number()?));
        }
        Ok(())
    }

    fn attached_shader(&mut self, pipeline: &Pipeline) -> Result<(), Error> {
        let name = self.known_name(Named::Shader)?;
        self.rule(name == pipeline.shader, "ATTACH this shader to the pipeline first")
    }

    fn optimizations(&mut self, pipeline: &mut Pipeline) -> Result<(), Error> {
        let line = self.words.line;
        self.attached_shader(pipeline)?;
        pipeline.optimizations.clear();
        while self.words.in_block("SHADER_OPTIMIZATION", line)? {
            pipeline.optimizations.push(self.words.word("a flag of spirv-opt")?);
        }
        Ok(())
    }

    fn subgroup(&mut self, pipeline: &mut Pipeline) -> Result<(), Error> {
        let line = self.words.line;
        self.attached_shader(pipeline)?;
        let size = |word| match word {
            "MIN" => Some(RequiredSize::Min),
            "MAX" => Some(RequiredSize::Max),
            _ => integer(word).filter(|&size: &u32| size.is_power_of_two() && size <= 128).map(RequiredSize::Exactly),
        };
        while self.words.in_block("SUBGROUP", line)? {
            if self.words.eat("FULLY_POPULATED") {
                pipeline.subgroup.fully_populated = self.words.keyword()?;
            } else if self.words.eat("VARYING_SIZE") {
                pipeline.subgroup.varying_size = self.words.keyword()?;
            } else if self.words.eat("REQUIRED_SIZE") {
                pipeline.subgroup.required_size = Some(self.words.need("MIN, MAX or a power of two up to 128", size)?);
            } else {
                return Err(self.words.unexpected("FULLY_POPULATED, VARYING_SIZE, REQUIRED_SIZE or END"));
            }
        }
        Ok(())
    }

    fn bind(&mut self, pipeline: &mut Pipeline) -> Result<(), Error> {
        let line = self.words.line;
        let mut start = self.words;
        let mut bound = match self.words.take(Some).unwrap_or_default() {
            what @ ("BUFFER" | "BUFFER_ARRAY") => {
                let mut names = self.names(Named::Buffer, what != "BUFFER", "AS")?;
                self.words.expect("AS")?;
                if self.words.eat("push_constant") {
                    self.rule(names.len() == 1, "push constants come from one buffer")?;
                    pipeline.push_constants = names.pop();
                    return Ok(());
                }
                self.buffers(names)?
            }
            what @ ("SAMPLER" | "SAMPLER_ARRAY") => {
                Bound::Samplers(self.names(Named::Sampler, what != "SAMPLER", "DESCRIPTOR_SET")?)
            }
            "ACCELERATION_STRUCTURE" => return Err(RAY_TRACING.at(line)),
            _ => return Err(start.unexpected("BUFFER, BUFFER_ARRAY, SAMPLER or SAMPLER_ARRAY")),
        };
        self.words.expect("DESCRIPTOR_SET")?;
        let set = self.words.integer("the number of a descriptor set")?;
        self.words.expect("BINDING")?;
        let binding = self.words.integer("the number of a binding")?;
        if let Bound::Buffers { kind, descriptors, base_mip_level, .. } = &mut bound {
            self.buffer_options(*kind, descriptors, base_mip_level)?;
        }
        pipeline.bindings.retain(|old| (old.set, old.binding) != (set, binding));
        pipeline.bindings.push(Binding { line, set, binding, bound });
        Ok(())
    }

    /// One name, or with `several` all of them up to the keyword `until`.
    fn names(&mut self, kind: Named, several: bool, until: &str) -> Result<Vec<String>, Error> {
        let mut names = vec![self.known_name(kind)?];
        while several && self.words.peek().is_some_and(|word| word != until) {
            names.push(self.known_name(kind)?);
        }
        Ok(names)
    }

    fn buffers(&mut self, names: Vec<String>) -> Result<Bound, Error> {
        if matches!(self.words.peek(), Some("color" | "depth_stencil" | "resolve")) {
            return Err(self.error(GRAPHICS));
        }
        let kind = self.words.keyword()?;
        let mut sampler = None;
        if kind == DescriptorKind::CombinedImageSampler {
            self.words.expect("SAMPLER")?;
            sampler = Some(self.known_name(Named::Sampler)?);
        }
        let descriptors = names.into_iter().map(|buffer| Descriptor { buffer, ..Descriptor::default() }).collect();
        Ok(Bound::Buffers { kind, descriptors, sampler, base_mip_level: 0 })
    }

    fn buffer_options(
        &mut self,
        kind: DescriptorKind,
        all: &mut [Descriptor],
        mip_level: &mut u32,
    ) -> Result<(), Error> {
        // -1 is `VK_WHOLE_SIZE`.
        let range = |word: &str| match integer::<i128>(word)? {
            -1 | 0xffff_ffff_ffff_ffff => Some(None),
            bytes => bytes.try_into().ok().map(Some),
        };
        loop {
            if self.words.eat("OFFSET") {
                self.rule(kind.is_dynamic(), "only uniform_dynamic and storage_dynamic take an OFFSET")?;
                self.for_each("OFFSET", all, integer, |it| &mut it.dynamic_offset)?;
            } else if self.words.eat("DESCRIPTOR_OFFSET") {
                self.for_each("DESCRIPTOR_OFFSET", all, integer, |it| &mut it.offset)?;
            } else if self.words.eat("DESCRIPTOR_RANGE") {
                self.for_each("DESCRIPTOR_RANGE", all, range, |it| &mut it.range)?;
            } else if self.words.eat("BASE_MIP_LEVEL") {
                *mip_level = self.words.integer("the number of a level")?;
            } else {
                return Ok(());
            }
        }
    }

    /// Reads the values of an `option`, one into the `field` of each descriptor.
    fn for_each<T>(
        &mut self,
        option: &'static str,
        descriptors: &mut [Descriptor],
        read: fn(&str) -> Option<T>,
        field: fn(&mut Descriptor) -> &mut T,
    ) -> Result<(), Error> {
        let mut values = vec![self.words.need("a number of bytes", read)?];
        values.extend(std::iter::from_fn(|| self.words.take(read)));
        if values.len() != descriptors.len() {
            return Err(self.error(ErrorKind::ValuesPerBuffer {
                option,
                buffers: descriptors.len(),
                values: values.len(),
            }));
        }
        descriptors.iter_mut().zip(values).for_each(|(descriptor, value)| *field(descriptor) = value);
        Ok(())
    }
}
