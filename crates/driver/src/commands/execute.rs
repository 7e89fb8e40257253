//! Runs commands, one after another. Each dispatch has all the threads.

use std::sync::Arc;

use ash::vk;
use lanecraft_cpu::Outcome;

use super::{Command, Dispatch};
use crate::Settings;
use crate::error::{Error, Result, tell};
use crate::memory::Addresses;
use crate::pipeline::Code;
use crate::queue::{Goal, Scheduler};
use crate::tools::{self, Checks, capture::Capture};

/// What a queue keeps from one submission to the next.
pub struct Executor {
    settings: &'static Settings,
    addresses: Arc<Addresses>,
    checks: Option<Checks>,
}

impl Executor {
    pub fn new(settings: &'static Settings, addresses: Arc<Addresses>) -> Self {
        Self { settings, addresses, checks: settings.check.then(|| Checks::new(settings)) }
    }

    /// Takes all earlier commands as finished, with their writes visible.
    pub fn synchronize(&mut self) {
        self.checks.iter_mut().for_each(Checks::synchronize);
    }

    pub fn run(&mut self, commands: &[Command], scheduler: &Scheduler) -> Result<()> {
        commands.iter().try_for_each(|command| self.run_one(command, scheduler))
    }

    fn run_one(&mut self, command: &Command, scheduler: &Scheduler) -> Result<()> {
        self.checks.iter_mut().for_each(|checks| checks.before(command));
        match command {
            Command::Dispatch(dispatch) => self.dispatch(dispatch)?,
            Command::Copy(sides) => sides[1].iter().zip(sides[0].iter()).for_each(|(to, from)| to.copy_from(&from)),
            Command::Fill(target, word) => target.fill(*word),
            Command::Update(target, bytes) => target.write(bytes),
            Command::Blit(blit) => blit.run()?,
            Command::Clear(target, texel) => target.repeat(texel),
            Command::Barrier(_) => {}
            Command::SetEvent(event) => scheduler.signal(&Goal::set(event.clone())),
            Command::ResetEvent(event) => event.reset(),
            Command::WaitEvent(event) => scheduler.stall_until(&Goal::set(event.clone()))?,
            Command::Timestamp(query) => query.write_timestamp(scheduler),
            Command::ResetQueries(queries) => queries.reset(),
            Command::CopyQueries { queries, target, stride, flags } => {
                queries.copy(scheduler, target, *stride, *flags)?
            }
            Command::Execute(commands) => self.run(commands, scheduler)?,
        }
        Ok(())
    }

    fn dispatch(&mut self, dispatch: &Dispatch) -> Result<()> {
        let (pipeline, resources) = (&dispatch.pipeline, dispatch.resources(&self.addresses)?);
        let number = tools::next_dispatch_number();
        let code = pipeline.code(&resources.images)?;
        let capture = Capture::begin(self.settings, number, pipeline, &resources);
        let (Outcome { messages, result }, faulty) = match (&*code, &mut self.checks) {
            (Code::Checked(checker), Some(checks)) => checks.dispatch(checker, number, pipeline, &resources),
            (Code::Plain(kernel), _) => (resources.lend(|lent| kernel.dispatch(lent)), false),
            (Code::Checked(_), None) => unreachable!("one setting decides both"),
        };
        capture.into_iter().for_each(|capture| capture.finish(faulty));
        messages.iter().for_each(|message| tell(format!("{}: {}", message.invocation, message.text.trim_end())));
        result.map_err(|cause| Error::new(vk::Result::ERROR_DEVICE_LOST, format!("dispatch {number}: {cause}")))
    }
}
