//! Decides which code a dispatch runs, and compiles it when it is first needed.
//!
//! Code for one dispatch's [`Facts`] is faster than general code, and quicker to compile. Most pipelines only ever see
//! one set of facts or a few, so the first get code of their own. Other facts get the general code, until they have
//! spent about as long in it as a compile takes, so that compiling never costs more than running has. The disk cache
//! carries that history from one process to the next, or each run with a new size would compile again.

mod facts;
mod tailor;
mod variant;

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use facts::{Facts, Questions};
use lanecraft_cache::{Cache, Key};
use lanecraft_ir::{Program, with_deep_stack};
use rustc_hash::FxHashMap;
use tailor::{Tailored, tailor};
pub(crate) use variant::Variant;

use crate::executable::Executable;
use crate::memory::Tables;
use crate::{CompileError, Dispatch, Options, Specializing};

/// The most sets of facts that have code of their own, and the most whose time is counted.
const MAX_VARIANTS: usize = 32;
const MAX_COUNTED: usize = 256;
/// About what a compile takes, and for each of the program's values up to some number: specializing prunes a large one.
const COMPILE_TIME: Duration = Duration::from_millis(10);
const COMPILE_TIME_PER_VALUE: Duration = Duration::from_micros(50);
const MOST_VALUES: usize = 1000;
/// The larger a program, the more variants can be compiled in the time that its general code would take.
const VALUES_PER_FREE_VARIANT: usize = 100;
const MAX_FREE_VARIANTS: usize = 8;

/// The threads that need a variant wait for the one that compiles it.
type Slot = Arc<OnceLock<Result<Arc<Variant>, CompileError>>>;

pub(crate) struct Variants {
    questions: Questions,
    options: Options,
    general: Slot,
    history: Mutex<History>,
    key: Key,
}

#[derive(Default)]
struct History {
    /// The oldest first.
    own: Vec<(Facts, Slot)>,
    spent: FxHashMap<Facts, Duration>,
}

/// A dispatch's code, and its facts if that is the general code.
pub(crate) struct Choice {
    pub variant: Arc<Variant>,
    unserved: Option<Facts>,
}

impl Variants {
    pub fn new(general: &Executable, options: &Options) -> Self {
        let text = format!("{} {:?} {}", options.subgroup_size, options.bounds, general.program);
        let key = Key::new("facts", &[text.as_bytes()]);
        let saved = Cache::from_env().get(&key).unwrap_or_default();
        let facts = |line: &str| line.split(' ').map(str::parse).collect::<Result<Facts, _>>().ok();
        let own = String::from_utf8_lossy(&saved).lines().filter_map(facts).map(|it| (it, Slot::default())).collect();
        let history = Mutex::new(History { own, ..History::default() });
        Self { questions: Questions::new(general), options: options.clone(), general: Slot::default(), history, key }
    }

    fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn choose(
        &self,
        program: &Program,
        dispatch: &Dispatch<'_>,
        tables: &Tables<'_>,
    ) -> Result<Choice, CompileError> {
        let facts = self.questions.ask(dispatch, tables).filter(|_| self.options.specializing != Specializing::Never);
        let own = facts.as_ref().and_then(|facts| self.own_slot(facts, program.value_count()).zip(Some(facts)));
        let variant = own.as_ref().map_or(&self.general, |(slot, _)| slot).get_or_init(|| {
            let compile = || match own {
                Some((_, facts)) => {
                    Variant::compile(tailor(program, &self.questions, facts, &self.options), &self.options)
                }
                None => Executable::compiled(program.clone(), &self.options).map(Variant::from),
            };
            with_deep_stack(compile).map(Arc::new)
        });
        let (variant, served) = (variant.clone()?, own.is_some());
        Ok(Choice { variant, unserved: facts.filter(|_| !served) })
    }

    fn own_slot(&self, facts: &Facts, values: usize) -> Option<Slot> {
        let price = COMPILE_TIME + COMPILE_TIME_PER_VALUE * values.min(MOST_VALUES) as u32;
        let free = (values / VALUES_PER_FREE_VARIANT).clamp(1, MAX_FREE_VARIANTS);
        let mut history = self.history();
        if let Some((_, slot)) = history.own.iter().find(|(known, _)| known == facts) {
            return Some(slot.clone());
        }
        let earned = history.own.len() < free || history.spent.get(facts).is_some_and(|&spent| spent >= price);
        if !earned && self.options.specializing == Specializing::WhenWorthIt {
            return None;
        }
        history.spent.remove(facts);
        let slot = Slot::default();
        history.own.push((facts.clone(), slot.clone()));
        if history.own.len() > MAX_VARIANTS {
            history.own.remove(0);
        }
        let line = |(facts, _): &(Facts, Slot)| facts.iter().map(u32::to_string).collect::<Vec<_>>().join(" ") + "\n";
        Cache::from_env().put(&self.key, history.own.iter().map(line).collect::<String>().as_bytes());
        Some(slot)
    }

    /// Counts the time that a dispatch took.
    pub fn charge(&self, choice: Choice, time: Duration) {
        let Some(facts) = choice.unserved else { return };
        let spent = &mut self.history().spent;
        if spent.len() >= MAX_COUNTED {
            let mean = spent.values().sum::<Duration>() / MAX_COUNTED as u32;
            spent.retain(|_, spent| *spent > mean);
        }
        *spent.entry(facts).or_default() += time;
    }

    /// The program that most of a dispatch's workgroups would run, if it had code of its own.
    pub fn specialized(&self, program: &Program, dispatch: &Dispatch<'_>, tables: &Tables<'_>) -> Option<Program> {
        let Tailored { whole, interior, .. } =
            tailor(program, &self.questions, &self.questions.ask(dispatch, tables)?, &self.options);
        Some(interior.map_or(whole, |(interior, _)| interior))
    }
}
