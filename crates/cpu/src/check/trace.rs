//! Follows one invocation through the source.

use lanecraft_ir::{Kind, Program, SourceLine, Space, Statement, Value, with_deep_stack};

use super::finding::show;
use crate::dispatch::{Schedule, with_timeout};
use crate::executable::Executable;
use crate::interpreter::{Interpreter, Landing, Observer, Step};
use crate::memory::Tables;
use crate::worker::Worker;
use crate::{CompileError, Dispatch, DispatchError, Engine, Options};

/// One line that an invocation ran.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TracedLine {
    /// The line; none if the module has no lines.
    pub line: Option<SourceLine>,
    /// What it read from shared memory and buffers, what it wrote, and how its conditions came out.
    pub values: Vec<String>,
}

/// An endless loop must not fill the memory.
const MAX_LINES: usize = 1_000_000;

/// A shader as it was written, ready to follow an invocation through.
#[derive(Debug)]
pub struct Tracer(Executable);

impl Tracer {
    /// Prepares a verified program.
    pub fn new(program: &Program, options: &Options) -> Result<Self, CompileError> {
        let (program, lanes) =
            with_deep_stack(|| Options { engine: Engine::Reference, ..options.clone() }.lower(program))?;
        with_deep_stack(|| Executable::interpreted(program, lanes, options)).map(Self)
    }

    /// Runs the dispatch on one thread, up to the end of the workgroup that holds the invocation with this global
    /// id, and returns the first million lines that the invocation ran. Accesses out of bounds are shown, not faults.
    pub fn trace(&self, dispatch: &Dispatch<'_>, global: [u32; 3]) -> Result<Vec<TracedLine>, DispatchError> {
        let (kernel, size) = (&self.0, self.0.program.declarations.workgroup_size);
        let (tables, schedule) = (Tables::new(kernel, dispatch)?, Schedule::new(dispatch)?);
        let flatten = |place: [u32; 3], extent: [u32; 3]| {
            (0..3).rev().fold(0, |index, axis| index * u64::from(extent[axis]) + u64::from(place[axis]))
        };
        let workgroup = [0, 1, 2].map(|axis| global[axis] / size[axis]);
        if (0..3).any(|axis| workgroup[axis] >= dispatch.groups[axis]) {
            return Err(DispatchError::Invocation(global));
        }
        let (group, local) = (
            flatten(workgroup, dispatch.groups),
            flatten([0, 1, 2].map(|axis| global[axis] % size[axis]), size) as u32,
        );
        let mut interpreter = Interpreter::new(&kernel.arrangement, Follower { group, local, lines: Vec::new() });
        // After a timeout, the lines so far are what is wanted.
        let _ = with_timeout(dispatch.timeout, &schedule, || {
            Worker::new(kernel, &tables, &schedule).run(0..group + 1, &mut interpreter)
        });
        Ok(interpreter.observer.lines)
    }
}

struct Follower {
    group: u64,
    local: u32,
    lines: Vec<TracedLine>,
}

impl Follower {
    /// Notes that the invocation is at this statement, if it is, and returns its lane.
    fn reach(&mut self, step: &Step<'_, '_>) -> Option<usize> {
        let lane =
            step.active.into_iter().find(|&lane| step.worker.group == self.group && step.locals[lane] == self.local)?;
        let line = step.program.source_line(step.statement.location);
        if self.lines.len() >= MAX_LINES || (line.is_none() && !step.program.declarations.lines.is_empty()) {
            return None;
        } else if self.lines.last().is_none_or(|last| last.line.as_ref() != line) {
            self.lines.push(TracedLine { line: line.cloned(), values: Vec::new() });
        }
        Some(lane)
    }

    fn note(&mut self, text: String) {
        self.lines.last_mut().into_iter().for_each(|line| line.values.push(text.replace('`', "")));
    }
}

fn spell(step: &Step<'_, '_>, values: &[Value], lane: usize) -> String {
    let texts: Vec<_> =
        values.iter().map(|&value| show(step.program.ty(value), step.registers.get(value, lane))).collect();
    if let [only] = &texts[..] { only.clone() } else { format!("({})", texts.join(", ")) }
}

impl<'p> Observer<'p> for Follower {
    fn computed(&mut self, step: &Step<'_, 'p>) {
        self.reach(step);
    }

    fn accessed(&mut self, step: &Step<'_, 'p>, landing: &Landing) {
        let Statement { kind, operands, results, .. } = step.statement;
        let space = step.statement.address().and_then(|address| step.program.space(address));
        // Variables with no name, or glslang's name for an argument, are the compilers' own.
        let hidden = || {
            step.name(0).starts_with("``")
                || step.name(0) == "`param`"
                || operands.iter().all(|&operand| step.program.is_undefined(operand))
        };
        if space == Some(&Space::Private) && !matches!(kind, Kind::Load(..)) && hidden() {
            return;
        }
        let Some(lane) = self.reach(step) else { return };
        let name = step.name(lane);
        match kind {
            _ if !landing.hit.contains(lane) => self.note(format!("{name} is out of bounds")),
            Kind::Load(..) if space == Some(&Space::Private) => {}
            Kind::Load(..) => self.note(format!("{name} is {}", spell(step, results, lane))),
            _ if results.is_empty() => self.note(format!("{name} = {}", spell(step, operands, lane))),
            _ => self.note(format!("{name} was {}", spell(step, results, lane))),
        }
    }

    fn branching(&mut self, step: &Step<'_, 'p>) {
        if let Some(lane) = self.reach(step) {
            let leaves =
                step.statement.regions().next().is_some_and(|then| then.statements.is_empty() && then.exit.is_some());
            match (leaves, step.registers.get(step.statement.operands[0], lane) != 0) {
                (true, taken) => self.note(if taken { "leaves" } else { "stays" }.into()),
                (false, truth) => self.note(truth.to_string()),
            }
        }
    }

    fn fenced(&mut self, step: &Step<'_, 'p>, _: u64) {
        self.reach(step);
    }
}
