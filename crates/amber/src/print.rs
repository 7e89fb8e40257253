//! Writes a script as text that reads back as the same script.

use std::fmt::{self, Display};

use crate::lexer::{find_end, is_word};
use crate::*;

const VALUES_PER_LINE: usize = 16;

/// The text of a script: its declarations kind by kind, then its commands.
pub fn print(script: &Script) -> Result<String, Unprintable> {
    let mut out = Printer { text: "#!amber\n".to_owned() };
    for requirement in &script.requirements {
        out.word(requirement.kind).name(&requirement.name)?.end();
    }
    if let Some(timeout) = script.timeout_ms {
        out.word("SET ENGINE_DATA fence_timeout_ms").word(timeout).end();
    }
    for (path, text) in &script.virtual_files {
        out.end().word("VIRTUAL_FILE").path(path)?.text(path, text)?;
    }
    script.shaders.iter().try_for_each(|it| out.end().shader(it))?;
    script.structs.iter().try_for_each(|it| out.end().structure(it))?;
    script.buffers.iter().try_for_each(|it| out.end().buffer(it))?;
    script.samplers.iter().try_for_each(|it| out.end().sampler(it))?;
    script.pipelines.iter().try_for_each(|it| out.end().pipeline(it))?;
    out.end();
    script.commands.iter().try_for_each(|it| out.command(it))?;
    Ok(out.text)
}

struct Printer {
    text: String,
}

impl Printer {
    fn word(&mut self, word: impl Display) -> &mut Self {
        if !self.text.ends_with(['\n', ' ']) {
            self.text.push(' ');
        }
        self.text += &word.to_string();
        self
    }

    fn words(&mut self, words: impl IntoIterator<Item = impl Display>) -> &mut Self {
        words.into_iter().fold(self, Self::word)
    }

    fn option(&mut self, keyword: &str, value: Option<impl Display>) -> &mut Self {
        self.words(value.map(|value| format!("{keyword} {value}")))
    }

    fn end(&mut self) -> &mut Self {
        self.text.push('\n');
        self
    }

    fn name(&mut self, name: &str) -> Result<&mut Self, Unprintable> {
        if is_word(name) && name != "END" { Ok(self.word(name)) } else { Err(Unprintable::Name(name.to_owned())) }
    }

    fn path(&mut self, path: &str) -> Result<&mut Self, Unprintable> {
        if is_word(path) || path.contains('\n') {
            return self.name(path);
        }
        Ok(self.word(format_args!("\"{}\"", path.replace('\\', "\\\\").replace('"', "\\\""))))
    }

    fn text(&mut self, name: &str, Text { text, .. }: &Text) -> Result<(), Unprintable> {
        if find_end(text).is_some() {
            return Err(Unprintable::Text(name.to_owned()));
        }
        self.end().text += text;
        if !self.text.ends_with('\n') {
            self.end();
        }
        self.word("END").end();
        Ok(())
    }

    fn data_type(&mut self, data_type: &DataType) -> Result<&mut Self, Unprintable> {
        self.name(&data_type.to_string())
    }

    fn shader(&mut self, shader: &Shader) -> Result<(), Unprintable> {
        self.word("SHADER").word(shader.stage).name(&shader.name)?.word(shader.language);
        if let Some(target_env) = &shader.target_env {
            self.word("TARGET_ENV").name(target_env)?;
        }
        match &shader.code {
            Code::Inline(text) => return self.text(&shader.name, text),
            Code::File(path) => self.word("FILE").path(path)?.end(),
            Code::VirtualFile(path) => self.word("VIRTUAL_FILE").path(path)?.end(),
        };
        Ok(())
    }

    fn structure(&mut self, structure: &Struct) -> Result<(), Unprintable> {
        // It would hide that type from the buffers, which are printed after it.
        if Element::parse(&structure.name).is_some() {
            return Err(Unprintable::Name(structure.name.clone()));
        }
        self.word("STRUCT").name(&structure.name)?.option("STRIDE", structure.stride).end();
        for member in &structure.members {
            self.word("  ").data_type(&member.data_type)?.name(&member.name)?.option("OFFSET", member.offset);
            self.option("ARRAY_STRIDE", member.array_stride).option("MATRIX_STRIDE", member.matrix_stride).end();
        }
        self.word("END").end();
        Ok(())
    }

    fn buffer(&mut self, buffer: &Buffer) -> Result<(), Unprintable> {
        let Buffer { name, data_type, extent, mip_levels, data, .. } = buffer;
        let std140 = Some(buffer.packing).filter(|&packing| packing == Packing::Std140);
        let is_image =
            mip_levels.is_some() || matches!(extent, Some(Extent::Image(Dimensions::One | Dimensions::Three, _)));
        let is_format = extent.is_none() && !matches!(data, Some(Data::Values(_)));
        self.word(if is_image && !is_format { "IMAGE" } else { "BUFFER" }).name(name)?;
        self.word(if is_format { "FORMAT" } else { "DATA_TYPE" }).data_type(data_type)?.words(std140);
        self.option("MIP_LEVELS", *mip_levels);
        match *extent {
            None => &mut *self,
            Some(Extent::Size(size)) => self.word("SIZE").word(size),
            Some(Extent::Image(dimensions, [width, height, depth])) => self
                .words(is_image.then_some(dimensions))
                .option("WIDTH", Some(width))
                .option("HEIGHT", (dimensions != Dimensions::One).then_some(height))
                .option("DEPTH", (dimensions == Dimensions::Three).then_some(depth)),
        };
        match data {
            None => self,
            Some(Data::Fill(value)) => self.word("FILL").word(value),
            Some(Data::Series { from, step }) => self.word("SERIES_FROM").word(from).word("INC_BY").word(step),
            Some(Data::File(kind, path)) => self.word("FILE").word(kind).path(path)?,
            Some(Data::Values(values)) => {
                let lines = values.chunks(VALUES_PER_LINE);
                lines.fold(self.word("DATA").end(), |out, line| out.word("  ").words(line).end()).word("END")
            }
        }
        .end();
        Ok(())
    }

    fn sampler(&mut self, sampler: &Sampler) -> Result<(), Unprintable> {
        self.word("SAMPLER").name(&sampler.name)?;
        self.word("MAG_FILTER").word(sampler.mag_filter).word("MIN_FILTER").word(sampler.min_filter);
        for (axis, mode) in "UVW".chars().zip(sampler.address_modes) {
            self.word(format_args!("ADDRESS_MODE_{axis} {mode}"));
        }
        self.word("BORDER_COLOR").word(sampler.border_color);
        self.word(if sampler.normalized_coords { "NORMALIZED_COORDS" } else { "UNNORMALIZED_COORDS" });
        self.word("MIN_LOD").word(Number::Float(sampler.min_lod)).word("MAX_LOD").word(Number::Float(sampler.max_lod));
        self.words(sampler.compare.then_some("COMPARE on")).word("COMPARE_OP").word(sampler.compare_op).end();
        Ok(())
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Result<(), Unprintable> {
        self.word("PIPELINE compute").name(&pipeline.name)?.end().word("  ATTACH").name(&pipeline.shader)?;
        if let Some(entry_point) = &pipeline.entry_point {
            self.word("TYPE compute ENTRY_POINT").name(entry_point)?;
        }
        for (id, (scalar, value)) in &pipeline.constants {
            self.word(format_args!("\\\n    SPECIALIZE {id} AS {scalar} {value}"));
        }
        self.end();
        if !pipeline.optimizations.is_empty() {
            self.word("  SHADER_OPTIMIZATION").word(&pipeline.shader).end();
            for flag in &pipeline.optimizations {
                self.word("    ").name(flag)?.end();
            }
            self.word("  END").end();
        }
        self.subgroup(&pipeline.shader, pipeline.subgroup);
        if let Some(buffer) = &pipeline.push_constants {
            self.word("  BIND BUFFER").name(buffer)?.word("AS push_constant").end();
        }
        pipeline.bindings.iter().try_for_each(|binding| self.binding(binding))?;
        self.word("END").end();
        Ok(())
    }

    fn subgroup(&mut self, shader: &str, subgroup: Subgroup) {
        if subgroup == Subgroup::default() {
            return;
        }
        self.word("  SUBGROUP").word(shader).end();
        self.words(subgroup.fully_populated.then_some("    FULLY_POPULATED on\n"));
        self.words(subgroup.varying_size.then_some("    VARYING_SIZE on\n"));
        self.words(subgroup.required_size.map(|size| format!("    REQUIRED_SIZE {size}\n")));
        self.word("  END").end();
    }

    fn names<'a>(&mut self, what: &str, names: impl ExactSizeIterator<Item = &'a String>) -> Result<(), Unprintable> {
        self.word(format_args!("  BIND {what}{}", if names.len() > 1 { "_ARRAY" } else { "" }));
        names.into_iter().try_for_each(|name| self.name(name).map(drop))
    }

    fn binding(&mut self, Binding { set, binding, bound, .. }: &Binding) -> Result<(), Unprintable> {
        let place = format!("DESCRIPTOR_SET {set} BINDING {binding}");
        match bound {
            Bound::Samplers(names) => {
                self.names("SAMPLER", names.iter())?;
                self.word(place);
            }
            Bound::Buffers { kind, descriptors, sampler, base_mip_level } => {
                let all = || descriptors.iter();
                self.names("BUFFER", all().map(|it| &it.buffer))?;
                self.word("AS").word(kind);
                if let Some(sampler) = sampler {
                    self.word("SAMPLER").name(sampler)?;
                }
                self.word(place).option("BASE_MIP_LEVEL", Some(base_mip_level).filter(|&&level| level > 0));
                if kind.is_dynamic() {
                    self.word("OFFSET").words(all().map(|it| it.dynamic_offset));
                }
                if all().any(|it| it.offset > 0) {
                    self.word("DESCRIPTOR_OFFSET").words(all().map(|it| it.offset));
                }
                if all().any(|it| it.range.is_some()) {
                    self.word("DESCRIPTOR_RANGE").words(all().map(|it| it.range.map_or(-1, i128::from)));
                }
            }
        }
        self.end();
        Ok(())
    }

    fn command(&mut self, command: &Command) -> Result<(), Unprintable> {
        match &command.action {
            Action::Run { pipeline, groups, timed } => {
                self.word("RUN").words(timed.then_some("TIMED_EXECUTION")).name(pipeline)?.words(groups)
            }
            Action::Copy { from, to } => self.word("COPY").name(from)?.word("TO").name(to)?,
            Action::Expect { buffer, expectation } => self.word("EXPECT").name(buffer)?.expectation(expectation)?,
            Action::Repeat { count, commands } => {
                self.word("REPEAT").word(count).end();
                commands.iter().try_for_each(|command| self.word("  ").command(command))?;
                self.word("END")
            }
        }
        .end();
        Ok(())
    }

    fn expectation(&mut self, expectation: &Expectation) -> Result<&mut Self, Unprintable> {
        let tolerance = |value: &f64| format!("TOLERANCE {}", Number::Float(*value));
        Ok(match expectation {
            Expectation::Values { offset, tolerances, comparison, values } => {
                self.word("IDX").word(offset).tolerances(tolerances).word(comparison).words(values)
            }
            Expectation::Color { origin, size, color, tolerances } => {
                self.word("IDX").words(origin).word("SIZE").words(size);
                self.word(if color.len() == 3 { "EQ_RGB" } else { "EQ_RGBA" }).words(color).tolerances(tolerances)
            }
            Expectation::Equal { other } => self.word("EQ_BUFFER").name(other)?,
            Expectation::Rmse { other, tolerance: most } => self.word("RMSE_BUFFER").name(other)?.word(tolerance(most)),
            Expectation::Histogram { other, tolerance: most } => {
                self.word("EQ_HISTOGRAM_EMD_BUFFER").name(other)?.word(tolerance(most))
            }
        })
    }

    fn tolerances(&mut self, tolerances: &[Tolerance]) -> &mut Self {
        self.words(tolerances.first().map(|_| "TOLERANCE")).words(tolerances)
    }
}

impl Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Absolute(value) => write!(f, "{}", Number::Float(value)),
            Self::Percent(value) => write!(f, "{}%", Number::Float(value)),
        }
    }
}

impl Display for RequiredSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Min => f.write_str("MIN"),
            Self::Max => f.write_str("MAX"),
            Self::Exactly(size) => write!(f, "{size}"),
        }
    }
}
