//! The code that runs one dispatch.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use lanecraft_ir::with_deep_stack;

use super::tailor::Tailored;
use crate::dispatch::Schedule;
use crate::executable::Executable;
use crate::{CompileError, Options, jit, pool};

pub(crate) struct Variant {
    pub whole: Executable,
    /// Away from the dispatch's edges, guards hold, clamps do nothing and stencils stay in bounds.
    pub interior: Option<(Executable, [Range<u32>; 3])>,
    /// The numbers of workgroups, if the code has other ones than the shader.
    pub regrouped: Option<[u32; 3]>,
    /// What a workgroup took in the last dispatch.
    pub group_nanos: AtomicU64,
}

impl From<Executable> for Variant {
    fn from(whole: Executable) -> Self {
        Self { whole, interior: None, regrouped: None, group_nanos: u64::MAX.into() }
    }
}

impl Variant {
    pub(super) fn compile(
        Tailored { whole, interior, regrouped }: Tailored,
        options: &Options,
    ) -> Result<Self, CompileError> {
        let Some((interior, ids)) = interior else {
            return Ok(Self { regrouped, ..Executable::compiled(whole, options)?.into() });
        };
        let jobs = [(whole, jit::for_cold_code(options)), (interior, options.clone())];
        let (next, compiled) = (AtomicUsize::new(0), [OnceLock::new(), OnceLock::new()]);
        pool::run(&|| {
            while let Some(((program, options), place)) = jobs.iter().zip(&compiled).nth(next.fetch_add(1, Relaxed)) {
                place.get_or_init(|| with_deep_stack(|| Executable::compiled(program.clone(), options)));
            }
        });
        let lost = || Err(CompileError::Internal("a compile was lost".into()));
        let [whole, interior] = compiled.map(|place| place.into_inner().unwrap_or_else(lost));
        Ok(Self { interior: Some((interior?, ids)), regrouped, ..whole?.into() })
    }

    /// The first of these workgroups that have the same code, and whether that is the interior's.
    pub fn stretch(&self, groups: Range<u64>, schedule: &Schedule) -> (Range<u64>, bool) {
        let Some((_, inner)) = &self.interior else { return (groups, false) };
        let [x, y, z] = schedule.workgroup(groups.start);
        let row_end = x + (schedule.groups[0] - (groups.start % u64::from(schedule.groups[0])) as u32);
        let (end, inside) = match inner[1].contains(&y) && inner[2].contains(&z) {
            true if x < inner[0].start => (inner[0].start, false),
            true if x < inner[0].end => (inner[0].end, true),
            _ => (row_end, false),
        };
        (groups.start..groups.end.min(groups.start + u64::from(end - x)), inside)
    }
}
