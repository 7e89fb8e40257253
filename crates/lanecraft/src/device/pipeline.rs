//! A shader, compiled for one device.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lanecraft_cpu::{Bounds, ByImages, Checker, DispatchError, Engine, FaultKind, Kernel, Outcome, Quoter};
use lanecraft_ir::Program;
use lanecraft_ir::image::States;
use lanecraft_report::Diagnostic;
use lanecraft_spirv::{Capability, Interface, Specialization};

use super::Backend;
use super::host::Host;
use crate::{Binding, CheckOptions, Device, Dispatch, Error, Fault, Message, Result, Run, Shader, View};

/// All that changes the code made for a shader.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PipelineOptions {
    /// Specialization constants, as [`Shader::constants`] gives them.
    pub constants: Specialization,
    /// One of [`Device::subgroup_sizes`]; the device's own if `None`.
    pub subgroup_size: Option<u32>,
    /// Out of bounds, reads give zero and writes are dropped, instead of being a fault. Vulkan devices always do so.
    pub robust: bool,
    /// Has a Vulkan device put an invocation in every lane. On the CPU only a workgroup's last subgroup can be partial.
    pub full_subgroups: bool,
    /// Lets a Vulkan device depart from its own subgroup size, where none is asked for.
    pub varying_subgroup_size: bool,
}

impl PipelineOptions {
    pub(crate) fn for_host(&self, engine: Engine) -> lanecraft_cpu::Options {
        lanecraft_cpu::Options {
            engine,
            subgroup_size: self.subgroup_size.unwrap_or(lanecraft_cpu::DEFAULT_SUBGROUP_SIZE),
            bounds: if self.robust { Bounds::Robust } else { Bounds::Fault },
            ..lanecraft_cpu::Options::default()
        }
    }

    fn kernel(&self, program: &Program, shader: &Shader, engine: Engine) -> Result<Kernel> {
        Ok(Kernel::new(program, &lanecraft_cpu::Options { name: shader.file().into(), ..self.for_host(engine) })?)
    }

    fn for_vulkan(&self) -> lanecraft_gpu::PipelineOptions {
        let Self { subgroup_size, full_subgroups, varying_subgroup_size, .. } = *self;
        lanecraft_gpu::PipelineOptions { subgroup_size, full_subgroups, varying_subgroup_size }
    }
}

/// A shader that is ready to run on one device, from any thread. Clones are cheap.
#[derive(Clone)]
pub struct Pipeline(Arc<Parts>);

struct Parts {
    device: Device,
    shader: Shader,
    interface: Interface,
    options: PipelineOptions,
    code: Code,
}

enum Code {
    Host(Arc<Host>, ByImages<Kernel>),
    Checked(Arc<Host>, ByImages<Checker>, CheckOptions),
    Vulkan(lanecraft_gpu::Device, Box<lanecraft_gpu::Pipeline>),
}

impl Pipeline {
    pub(super) fn new(device: &Device, shader: &Shader, options: &PipelineOptions) -> Result<Self> {
        let interface = shader.interface(&options.constants)?;
        let code = match &device.backend {
            Backend::Host(host) => {
                let program = shader.import(&options.constants, &States::new())?;
                match host.checks.clone() {
                    Some(checks) => {
                        Code::Checked(host.clone(), ByImages::new(checks.checker(&program, options)?), checks)
                    }
                    None => Code::Host(host.clone(), ByImages::new(options.kernel(&program, shader, host.engine)?)),
                }
            }
            Backend::Vulkan(vulkan) => {
                // A driver may crash on an invalid module.
                shader.validate()?;
                let pipeline =
                    vulkan.pipeline(shader.module(), &interface, &options.constants, &options.for_vulkan())?;
                Code::Vulkan(vulkan.clone(), Box::new(pipeline))
            }
        };
        Ok(Self(Arc::new(Parts {
            device: device.clone(),
            shader: shader.clone(),
            interface,
            options: options.clone(),
            code,
        })))
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Its bindings, their layouts and its workgroup size.
    pub fn interface(&self) -> &Interface {
        &self.0.interface
    }

    /// The subgroup size that it asked for, or else the device's own.
    pub fn subgroup_size(&self) -> u32 {
        self.0.options.subgroup_size.unwrap_or(self.device().subgroup_size())
    }

    pub(crate) fn shader(&self) -> &Shader {
        &self.0.shader
    }

    pub(crate) fn options(&self) -> &PipelineOptions {
        &self.0.options
    }

    /// The program, as it is for this dispatch's images.
    pub(crate) fn program(&self, dispatch: &Dispatch<'_>) -> Result<Program> {
        self.shader().import(&self.options().constants, dispatch.images(self.interface()).states())
    }

    fn uses_addresses(&self) -> bool {
        self.interface().capabilities.contains(&Capability::PhysicalStorageBufferAddresses)
    }

    /// Gives the dispatch's buffers to something other than the pipeline's own code.
    pub(crate) fn on_host<T>(
        &self,
        dispatch: &Dispatch<'_>,
        run: impl FnOnce(&lanecraft_cpu::Dispatch<'_>) -> Result<T, DispatchError>,
    ) -> Result<T> {
        let (Code::Host(host, _) | Code::Checked(host, ..)) = &self.0.code else { return Err(Error::NeedsCpu) };
        dispatch.check(self.interface())?;
        host.lend(dispatch, &dispatch.images(self.interface()), self.uses_addresses(), run)?
            .map_err(|error| Error::CpuDispatch(Box::new(error)))
    }

    /// Runs the shader, and waits until it has finished.
    pub fn dispatch(&self, dispatch: &Dispatch<'_>) -> Result<Run> {
        let start = Instant::now();
        match &self.0.code {
            Code::Checked(host, checkers, options) => {
                let checker = checkers.get(&dispatch.images(self.interface()), |_| self.checker(dispatch, options))?;
                let found = self.check_with(&checker, dispatch, options, &|_| ())?;
                host.findings().extend(found);
                Ok(Run { elapsed: start.elapsed(), messages: vec![] })
            }
            Code::Host(host, kernels) => {
                dispatch.check(self.interface())?;
                let images = dispatch.images(self.interface());
                let kernel = kernels
                    .get(&images, |_| self.options().kernel(&self.program(dispatch)?, self.shader(), host.engine))?;
                let outcome = host.lend(dispatch, &images, self.uses_addresses(), |lent| kernel.dispatch(lent))?;
                self.quote(outcome, start.elapsed())
            }
            Code::Vulkan(device, _) => {
                dispatch.check(self.interface())?;
                let mut batch = device.batch();
                self.record(&mut batch, dispatch)?;
                Ok(Run { elapsed: batch.submit(dispatch.timeout)?, messages: vec![] })
            }
        }
    }

    /// Adds a dispatch to a Vulkan device's batch.
    pub(super) fn record(&self, batch: &mut lanecraft_gpu::Batch, dispatch: &Dispatch<'_>) -> Result<()> {
        let Code::Vulkan(_, pipeline) = &self.0.code else { return Err(Error::OtherDevice) };
        let bindings = &dispatch.bindings.iter().map(on_vulkan).collect::<Result<Vec<_>>>()?;
        let Dispatch { groups, push_constants, .. } = *dispatch;
        batch.dispatch(pipeline, &lanecraft_gpu::Dispatch { groups, bindings, push_constants })?;
        Ok(())
    }

    /// Adds source lines to what the CPU reports.
    fn quote(&self, outcome: Outcome, elapsed: Duration) -> Result<Run> {
        let messages = outcome.messages.into_iter().map(|message| Message {
            invocation: message.invocation.global,
            workgroup: message.invocation.workgroup,
            local: message.invocation.local,
            // There may be millions, so their lines are named and not quoted.
            location: message.line.map(|at| lanecraft_report::Location::new(&*at.file, at.line)),
            text: message.text,
        });
        let fault = match outcome.result {
            Ok(()) => return Ok(Run { elapsed, messages: messages.collect() }),
            Err(DispatchError::Fault(fault)) => fault,
            Err(other) => return Err(Error::CpuDispatch(Box::new(other))),
        };
        let located = Diagnostic::error(fault.to_string()).at(fault.line.as_ref().map(|at| self.0.shader.locate(at)));
        let diagnostic = match fault.kind {
            FaultKind::Timeout(..) => located.with_kind("timeout"),
            FaultKind::OutOfBounds(..) => located
                .with_kind("out-of-bounds")
                .with_help("with --robust, such reads give zero and writes are dropped"),
        };
        Err(Error::Fault(Box::new(Fault { diagnostic, messages: messages.collect() })))
    }
}

fn on_vulkan(binding: &Binding) -> Result<lanecraft_gpu::Binding> {
    let views = binding.views.iter().map(View::on_vulkan).collect::<Result<_>>()?;
    Ok(lanecraft_gpu::Binding { set: binding.set, binding: binding.binding, views })
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (device, entry) = (self.device().name(), &self.interface().entry);
        f.debug_struct("Pipeline").field("device", &device).field("entry", entry).finish_non_exhaustive()
    }
}
