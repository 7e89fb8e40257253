//! Carries out a script's commands.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use lanecraft_amber::{Action, Command, Descriptor, Expectation, Script};
use lanecraft_ir::image::{Dimension, ImageType};
use lanecraft_report::Diagnostic;

use super::contents::Contents;
use super::file::{ScriptFile, Stop, parse};
use super::pipeline::{Prepared, UsedBinding, prepare};
use super::{DEFAULT_TIMEOUT, Options, Outcome, expect, image, requirements, shader};
use crate::{Binding, Buffer, CheckOptions, Device, Dispatch, Finding, Progress, View};

/// A script stops after this many failed `EXPECT`s, and at the first other command after any.
const MAX_FAILURES: usize = 8;

/// Runs the script at `path`, adding its output and findings to `outcome` as it goes.
pub(super) fn run(
    path: &Path,
    device: &Device,
    options: &Options,
    progress: &(dyn Fn(Progress) + Sync),
    outcome: &mut Outcome,
) -> Result<(), Stop> {
    let file = &ScriptFile::open(path)?;
    let script = &parse(&file.source, lanecraft_amber::parse)?;
    requirements::check(script, device)?;
    if script.pipelines.is_empty() && script.commands.is_empty() {
        return Err(file.error(1, "the script has no pipeline and no command, so it tests nothing"));
    }
    let mut buffers = HashMap::new();
    for buffer in &script.buffers {
        let host = Contents::initial(file, script, buffer)?;
        buffers.insert(buffer.name.as_str(), Mirrored { host, image: None, device: None, device_is_newer: false });
    }
    let pipelines = &pipelines(file, script, device, options)?;
    for used in script.pipelines.iter().flat_map(|declared| &pipelines[declared.name.as_str()].bindings) {
        for descriptor in used.descriptors {
            let image = used.image.filter(|ty| ty.dimension != Dimension::Buffer);
            buffers.entry(&descriptor.buffer).and_modify(|mirrored| mirrored.image = mirrored.image.or(image));
        }
    }
    let own_timeout = script.timeout_ms.map(|milliseconds| Duration::from_millis(milliseconds.into()));
    let timeout = options.timeout.or(own_timeout).unwrap_or(DEFAULT_TIMEOUT);
    Session { file, device, timeout, options, progress, pipelines, buffers, outcome }.commands(&script.commands)
}

fn pipelines<'a>(
    file: &ScriptFile,
    script: &'a Script,
    device: &Device,
    options: &Options,
) -> Result<HashMap<&'a str, Prepared<'a>>, Stop> {
    let mut pipelines = HashMap::new();
    for declared in &script.shaders {
        let mut users = script.pipelines.iter().filter(|pipeline| pipeline.shader == declared.name).peekable();
        if users.peek().is_some() {
            let shader = shader::compile(file, script, declared)?;
            for pipeline in users {
                pipelines.insert(pipeline.name.as_str(), prepare(file, script, pipeline, &shader, device, options)?);
            }
        }
    }
    Ok(pipelines)
}

/// A buffer on the host and, once a shader has needed it, on the device.
struct Mirrored<'a> {
    host: Contents<'a>,
    /// What it is first bound as, which decides the size of the further levels that only the device has.
    image: Option<ImageType>,
    device: Option<Buffer>,
    device_is_newer: bool,
}

/// The parser has checked every name, so each is a key of its map.
struct Session<'a> {
    file: &'a ScriptFile,
    device: &'a Device,
    timeout: Duration,
    pipelines: &'a HashMap<&'a str, Prepared<'a>>,
    buffers: HashMap<&'a str, Mirrored<'a>>,
    options: &'a Options,
    progress: &'a (dyn Fn(Progress) + Sync),
    outcome: &'a mut Outcome,
}

impl<'a> Session<'a> {
    fn commands(&mut self, commands: &'a [Command]) -> Result<(), Stop> {
        let mut failures = Vec::new();
        for Command { line, action } in commands {
            match action {
                Action::Expect { buffer, expectation } if failures.len() < MAX_FAILURES => {
                    failures.extend(self.expect(*line, buffer, expectation)?);
                }
                Action::Run { pipeline, groups, timed } if failures.is_empty() => {
                    self.dispatch(*line, pipeline, *groups, *timed)?
                }
                Action::Copy { from, to } if failures.is_empty() => self.copy(*line, from, to)?,
                Action::Repeat { count, commands } if failures.is_empty() => {
                    (0..*count).try_for_each(|_| self.commands(commands))?
                }
                _ => break,
            }
        }
        if failures.is_empty() { Ok(()) } else { Err(Stop::Failed(failures)) }
    }

    fn dispatch(&mut self, line: u32, name: &str, groups: [u32; 3], timed: bool) -> Result<(), Stop> {
        let prepared = &self.pipelines[name];
        let mut push_constants = Vec::new();
        if let Some((name, block)) = prepared.push_constants.zip(prepared.pipeline.interface().push_constants.as_ref())
        {
            self.fetch(line, name)?;
            push_constants.clone_from(&self.buffers[name].host.bytes);
            // Vulkan lets a shader declare members that are never pushed.
            push_constants.resize(block.size() as usize, 0);
        }
        let mut bindings = Vec::new();
        for used in &prepared.bindings {
            bindings.push(Binding { set: used.declared.set, binding: used.declared.binding, views: self.views(used)? });
        }
        let dispatch =
            Dispatch { groups, bindings: &bindings, push_constants: &push_constants, timeout: Some(self.timeout) };
        if let Some(options) = &self.options.check {
            return self.check(line, prepared, &Dispatch { timeout: self.options.timeout, ..dispatch }, options);
        }
        let run = prepared.pipeline.dispatch(&dispatch).map_err(|error| {
            self.outcome.output.extend(error.fault().iter().flat_map(|fault| &fault.messages).map(ToString::to_string));
            self.file.stop(line, &error)
        })?;
        self.outcome.output.extend(run.messages.iter().map(ToString::to_string));
        self.outcome.output.extend(timed.then(|| format!("line {line}: RUN {name} took {:.3?}", run.elapsed)));
        Ok(())
    }

    fn check(
        &mut self,
        line: u32,
        prepared: &Prepared<'_>,
        dispatch: &Dispatch<'_>,
        options: &CheckOptions,
    ) -> Result<(), Stop> {
        // A pipeline that requires a subgroup size is only ever run at that.
        let sizes =
            prepared.pipeline.options().subgroup_size.map_or_else(|| options.subgroup_sizes.clone(), |size| vec![size]);
        let found = prepared.pipeline.check(
            dispatch,
            &CheckOptions { subgroup_sizes: sizes, ..options.clone() },
            self.progress,
        );
        let findings = &mut self.outcome.findings;
        let lines =
            |finding: &Finding| finding.diagnostic.locations.iter().map(|location| location.line).collect::<Vec<_>>();
        for mut finding in found.map_err(|error| self.file.stop(line, &error))? {
            if finding.diagnostic.locations.is_empty() {
                finding.diagnostic.locations.push(self.file.source.locate(line));
            }
            if !findings.iter().any(|earlier| {
                !earlier.is_error()
                    && earlier.kind == finding.kind
                    && lines(earlier) == lines(&finding)
                    && !finding.is_error()
            }) {
                findings.push(finding);
            }
        }
        let errors: Vec<_> =
            findings.iter().filter(|finding| finding.is_error()).map(|finding| finding.diagnostic.clone()).collect();
        if errors.is_empty() { Ok(()) } else { Err(Stop::Failed(errors)) }
    }

    /// A binding's descriptors, for a shader that is about to run.
    fn views(&mut self, used: &UsedBinding<'_>) -> Result<Vec<View>, Stop> {
        if used.descriptors.is_empty() {
            let views = used.samplers.iter().map(|&sampler| self.device.sampler(sampler));
            return views.collect::<Result<_, _>>().map_err(|error| self.file.stop(used.declared.line, &error));
        }
        let views = used.descriptors.iter().enumerate().map(|(index, descriptor)| {
            Ok(used.samplers.get(index).copied().into_iter().fold(self.view(used, descriptor)?, View::with_sampler))
        });
        views.collect()
    }

    /// The part of a buffer that a descriptor reaches.
    fn view(&mut self, used: &UsedBinding<'_>, descriptor: &Descriptor) -> Result<View, Stop> {
        let (file, line) = (self.file, used.declared.line);
        let stop = |error| file.stop(line, &error);
        let buffer = self.upload(line, &descriptor.buffer)?;
        let host = &self.buffers[descriptor.buffer.as_str()].host;
        let start = descriptor.offset.saturating_add(descriptor.dynamic_offset);
        let end = descriptor.range.map_or(start.max(host.bytes.len() as u64), |range| start.saturating_add(range));
        let part = buffer.slice(start..end).map_err(stop)?;
        let Some(ty) = used.image else { return Ok(part) };
        let layout = image::layout(file, line, host, ty, end - start)?;
        match ty.dimension {
            Dimension::Buffer => part.into_image(layout).map_err(stop),
            _ if start > 0 || descriptor.range.is_some() => {
                Err(file.error(line, "an image is bound whole, with no DESCRIPTOR_OFFSET or DESCRIPTOR_RANGE"))
            }
            _ => buffer.view().into_image(image::view(layout, used.base_level)).map_err(stop),
        }
    }

    /// A buffer's copy on the device, which a shader may go on to change.
    fn upload(&mut self, line: u32, name: &str) -> Result<Buffer, Stop> {
        let (file, device) = (self.file, self.device);
        let Mirrored { host, image, device: copy, device_is_newer } = self.mirrored(name);
        *device_is_newer = true;
        let made = match (&copy, image.filter(|_| host.levels > 1)) {
            (Some(buffer), _) => return Ok(buffer.clone()),
            (None, None) => device.buffer_from(&host.bytes),
            (None, Some(ty)) => {
                let layout = image::layout(file, line, host, ty, host.bytes.len() as u64)?;
                device.buffer_from(&image::with_levels(&host.bytes, &layout))
            }
        };
        Ok(copy.insert(made.map_err(|error| file.stop(line, &error))?).clone())
    }

    fn mirrored(&mut self, name: &str) -> &mut Mirrored<'a> {
        self.buffers.get_mut(name).expect("the parser checks names")
    }

    /// Brings the host's copy of a buffer up to date.
    fn fetch(&mut self, line: u32, name: &str) -> Result<(), Stop> {
        let file = self.file;
        let Mirrored { host, device, device_is_newer, .. } = self.mirrored(name);
        match device.as_ref().filter(|_| std::mem::take(device_is_newer)) {
            Some(buffer) => buffer.read(0, &mut host.bytes).map_err(|error| file.stop(line, &error)),
            None => Ok(()),
        }
    }

    /// As in Amber, the target takes the size of the source.
    fn copy(&mut self, line: u32, from: &str, to: &str) -> Result<(), Stop> {
        self.fetch(line, from)?;
        let source = &self.buffers[from].host;
        let copy = (source.bytes.clone(), source.sides);
        let target = self.mirrored(to);
        (target.host.bytes, target.host.sides) = copy;
        target.device = None;
        Ok(())
    }

    /// Why the expectation does not hold, if it does not.
    fn expect(&mut self, line: u32, name: &str, expectation: &Expectation) -> Result<Option<Diagnostic>, Stop> {
        use Expectation::*;
        self.fetch(line, name)?;
        if let Equal { other } | Rmse { other, .. } | Histogram { other, .. } = expectation {
            self.fetch(line, other)?;
        }
        let host = |name: &str| &self.buffers[name].host;
        let outcome = match expectation {
            Values { offset, tolerances, comparison, values } => {
                expect::values(host(name), *offset, tolerances, *comparison, values)
            }
            Color { origin, size, color, tolerances } => expect::color(host(name), *origin, *size, color, tolerances),
            Equal { other } => expect::equal(host(name), host(other)),
            Rmse { other, tolerance } => expect::rmse(host(name), host(other), *tolerance),
            Histogram { other, tolerance } => expect::histogram(host(name), host(other), *tolerance),
        };
        Ok(outcome.err().map(|failure| failure.at([self.file.source.locate(line)])))
    }
}
