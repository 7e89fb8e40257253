//! Saves a dispatch as one AmberScript file: its shader, its constants, its buffers, and what they held afterwards.

mod areas;
mod images;

use std::collections::BTreeSet;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use lanecraft_amber::{self as amber, Action, Number, Scalar};
use lanecraft_cache::Draft;
use lanecraft_ir::image::Numeric;
use lanecraft_ir::{AtomicOp, Kind, Program};
use lanecraft_spirv::ResourceKind;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use self::areas::{Area, areas, buffer, parts};
use super::journal::Event;
use crate::Settings;
use crate::commands::Resources;
use crate::pipeline::Pipeline;

const NAME: &str = "captured";
const NULL_DESCRIPTOR: &str = "AmberScript has no null descriptors";

/// Whether the order of atomics can show in the results. It cannot if they all only add integers up, or the like.
pub fn depends_on_order(program: &Program) -> bool {
    let mut used = FxHashSet::default();
    program.body.walk(&mut |statement| used.extend(statement.uses()));
    program.body.any(&|statement| match statement.kind {
        Kind::Atomic(AtomicOp::Update(_), ..) => {
            statement.results.iter().any(|&old| used.contains(&old) || program.ty(old).is_float())
        }
        Kind::Atomic(..) => true,
        _ => false,
    })
}

/// A dispatch as it was before it ran.
pub struct Capture<'d> {
    settings: &'d Settings,
    folder: &'d Path,
    number: u64,
    pipeline: &'d Pipeline,
    resources: &'d Resources<'d>,
    areas: Result<Vec<Area>, String>,
}

impl<'d> Capture<'d> {
    pub fn begin(
        settings: &'d Settings,
        number: u64,
        pipeline: &'d Pipeline,
        resources: &'d Resources<'d>,
    ) -> Option<Self> {
        static SEEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        let folder = settings.capture.as_deref()?;
        let is_first = || SEEN.lock().insert(format!("{:?}", pipeline.variant));
        let chosen =
            settings.dispatches.as_ref().map_or_else(|| settings.check || is_first(), |it| it.contains(number));
        chosen.then(|| Self { settings, folder, number, pipeline, resources, areas: areas(pipeline, resources) })
    }

    /// A `faulty` dispatch has no results to expect.
    pub fn finish(self, faulty: bool) {
        if faulty || !self.settings.check || self.settings.dispatches.is_some() {
            let failed = |cause| Event::NotCaptured(format!("dispatch {} was not saved: {cause}", self.number));
            self.save(!faulty && !self.pipeline.depends_on_order)
                .map_or_else(failed, Event::Captured)
                .report(self.settings);
        }
    }

    fn save(&self, expects: bool) -> Result<PathBuf, Box<dyn std::error::Error>> {
        let text = amber::print(&self.script(self.areas.as_deref().map_err(String::clone)?, expects)?)?;
        let path = self.folder.join(format!("dispatch-{:06}-{}.amber", self.number, self.pipeline.variant.name()));
        std::fs::create_dir_all(self.folder)?;
        let draft = Draft::private(&path)?;
        draft.file().write_all(text.as_bytes())?;
        draft.commit()?;
        Ok(path)
    }

    fn script(&self, areas: &[Area], expects: bool) -> Result<amber::Script, String> {
        let samplers = self.samplers()?;
        let command = |action| amber::Command { line: 0, action };
        let mut script = amber::Script {
            shaders: vec![self.shader()],
            buffers: areas
                .iter()
                .enumerate()
                .map(|(index, area)| area.buffer(format!("buffer{index}"), &area.before))
                .collect(),
            pipelines: vec![self.script_pipeline(areas, &samplers)?],
            samplers: samplers.concat(),
            commands: vec![command(Action::Run { pipeline: NAME.into(), groups: self.resources.groups, timed: false })],
            ..Default::default()
        };
        if let Some(block) = &self.pipeline.interface.push_constants {
            let bytes = self.resources.push_constants;
            script
                .buffers
                .push(buffer("constants".into(), &bytes[..bytes.len().min(block.size().next_multiple_of(4) as usize)]));
            script.pipelines[0].push_constants = Some("constants".into());
        }
        for (index, area) in areas.iter().enumerate().filter(|(_, area)| expects && area.written) {
            let other = format!("result{index}");
            script.buffers.push(area.buffer(other.clone(), &area.read()));
            let expectation = amber::Expectation::Equal { other };
            script.commands.push(command(Action::Expect { buffer: format!("buffer{index}"), expectation }));
        }
        Ok(script)
    }

    /// Those of each binding.
    fn samplers(&self) -> Result<Vec<Vec<amber::Sampler>>, String> {
        let all = &self.resources.bindings;
        let is_integer = |ty: lanecraft_ir::image::ImageType| ty.numeric != Numeric::Float;
        // A border must be of its image's kind, and only the shader knows which images a separate sampler meets.
        let only_integers =
            all.iter().all(|it| !matches!(it.resource.kind, ResourceKind::SampledImage(ty) if !is_integer(ty)));
        all.iter().map(|it| images::samplers(it, it.resource.kind.image().map_or(only_integers, is_integer))).collect()
    }

    fn shader(&self) -> amber::Shader {
        let line = |words: &[u32]| {
            let bytes: Vec<_> =
                words.iter().flat_map(|word| word.to_le_bytes()).map(|byte| format!("0x{byte:02x}")).collect();
            bytes.join(" ") + "\n"
        };
        let (module, (major, minor)) = (&self.pipeline.module, self.pipeline.module.version());
        amber::Shader {
            line: 0,
            name: NAME.into(),
            stage: amber::Stage::Compute,
            language: amber::Language::Hex,
            target_env: Some(format!("spv{major}.{minor}")),
            code: amber::Code::Inline(amber::Text { line: 0, text: module.words().chunks(6).map(line).collect() }),
        }
    }

    fn script_pipeline(&self, areas: &[Area], samplers: &[Vec<amber::Sampler>]) -> Result<amber::Pipeline, String> {
        let variant = &self.pipeline.variant;
        let constants = self.pipeline.module.spec_constants().iter().filter_map(|constant| {
            let size = constant.scalar.size();
            let ty = [Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64][size.ilog2() as usize];
            let bits = variant.constants.get(&constant.id)? & (u64::MAX >> (64 - 8 * size));
            Some((constant.id, (ty, Number::Int(bits.into()))))
        });
        let descriptor = |range: Range<usize>| {
            let index = areas.partition_point(|area| area.range.end <= range.start);
            let (offset, whole) = (range.start - areas[index].range.start, range == areas[index].range);
            let range = Some(range.len() as u64).filter(|_| !whole);
            amber::Descriptor { buffer: format!("buffer{index}"), dynamic_offset: 0, offset: offset as u64, range }
        };
        let bindings = self.resources.bindings.iter().zip(samplers).map(|(held, samplers)| {
            let (resource, mut names) = (held.resource, samplers.iter().map(|it| it.name.clone()));
            let descriptors = parts(held)?.iter().map(|(_, region)| descriptor(region.range())).collect();
            let bound = match resource.kind {
                ResourceKind::Sampler => amber::Bound::Samplers(names.collect()),
                kind => amber::Bound::Buffers {
                    kind: images::descriptor_kind(kind),
                    descriptors,
                    sampler: names.next(),
                    base_mip_level: 0,
                },
            };
            Ok(amber::Binding { line: 0, set: resource.set, binding: resource.binding, bound })
        });
        let has_subgroups = self.pipeline.interface.has_subgroups();
        let required_size = has_subgroups.then_some(amber::RequiredSize::Exactly(variant.subgroup_size));
        Ok(amber::Pipeline {
            name: NAME.into(),
            shader: NAME.into(),
            entry_point: Some(variant.entry.clone()),
            constants: constants.collect(),
            subgroup: amber::Subgroup { required_size, ..Default::default() },
            bindings: bindings.collect::<Result<_, String>>()?,
            ..Default::default()
        })
    }
}
