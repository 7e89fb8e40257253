//! What the checker has to say.

use std::fmt;
use std::str::FromStr;

use lanecraft_ir::{Line, Location, Program, SourceLine};
use rustc_hash::FxHashMap;

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident $name:literal;)*) => {
        /// The class of a finding.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum FindingKind {
            $($(#[$doc])* $kind,)*
        }

        impl FindingKind {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$kind,)*];

            /// Its name, such as `data-race`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }
        }
    };
}

kinds! {
    /// Unordered accesses to one byte.
    DataRace "data-race";
    /// An index outside its array, a byte outside its buffer, or a texel outside its image.
    OutOfBounds "out-of-bounds";
    /// An image whose format is not the one that the shader declares.
    FormatMismatch "format-mismatch";
    /// A used value that was never written.
    Uninitialized "uninitialized";
    /// A barrier that part of the workgroup does not reach.
    DivergentBarrier "divergent-barrier";
    /// A used value from an inactive or absent lane.
    InactiveLane "inactive-lane";
    /// A used result that Vulkan leaves undefined.
    UndefinedOperation "undefined-operation";
    /// A NaN or an infinity, made from finite values, that reached a buffer.
    NonFinite "non-finite";
    /// A loop that cannot end.
    NoProgress "no-progress";
    /// A result or a fault that depends on how invocations form subgroups.
    SubgroupDependent "subgroup-dependent";
    /// A result that depends on the order in which invocations run.
    OrderDependent "order-dependent";
    /// More of some resource than Vulkan guarantees.
    Limit "limit";
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for FindingKind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let names = || Self::ALL.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(", ");
        Self::ALL.iter().copied().find(|kind| kind.name() == text).ok_or_else(|| format!("the kinds are {}", names()))
    }
}

/// One fault, however often it happened.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Its class.
    pub kind: FindingKind,
    /// Whether it is a fault, and not only worth knowing.
    pub is_error: bool,
    /// What happened the first time.
    pub message: String,
    /// The statements involved, the cause first.
    pub sites: Vec<Site>,
    /// What to do about it.
    pub help: Vec<&'static str>,
    /// How often it happened.
    pub count: u64,
    /// The subgroup sizes that it takes to see it.
    pub subgroup_sizes: Vec<u32>,
}

/// A statement, and its part in a finding.
#[derive(Clone, Debug)]
pub struct Site {
    /// Its line, if the module has lines.
    pub line: Option<SourceLine>,
    /// The offset, in words, of its SPIR-V instruction.
    pub word: u32,
    /// Its part.
    pub label: String,
}

impl Finding {
    pub(super) fn error(kind: FindingKind, message: String, help: &'static str) -> Self {
        Self {
            kind,
            is_error: true,
            message,
            sites: Vec::new(),
            help: vec![help],
            count: 1,
            subgroup_sizes: Vec::new(),
        }
    }

    pub(super) fn note(kind: FindingKind, message: String, help: &'static str) -> Self {
        Self { is_error: false, ..Self::error(kind, message, help) }
    }

    pub(super) fn at(mut self, program: &Program, location: Location, label: impl Into<String>) -> Self {
        self.sites.push(Site::new(program, location, label.into()));
        self
    }
}

impl Site {
    pub(super) fn new(program: &Program, location: Location, label: String) -> Self {
        Self { line: program.source_line(location).cloned(), word: location.word, label }
    }

    pub(super) fn is_beside(&self, other: &Self) -> bool {
        self.line == other.line && (self.line.is_some() || self.word == other.word)
    }
}

/// A line, or else an instruction. The copies of an inlined function share theirs.
pub(super) type Spot = Result<Line, u32>;

pub(super) fn spot(location: Location) -> Spot {
    location.line.ok_or(location.word)
}

/// An observer's findings, each under a key that makes two occurrences the same.
pub(super) struct Findings<K> {
    places: FxHashMap<K, usize>,
    pub list: Vec<Finding>,
}

impl<K> Default for Findings<K> {
    fn default() -> Self {
        Self { places: FxHashMap::default(), list: Vec::new() }
    }
}

impl<K: Eq + std::hash::Hash> Findings<K> {
    /// Counts an occurrence. Only the first is described.
    pub fn add(&mut self, key: K, describe: impl FnOnce() -> Finding) {
        let place = *self.places.entry(key).or_insert(self.list.len());
        match self.list.get_mut(place) {
            Some(finding) => finding.count += 1,
            None => self.list.push(describe()),
        }
    }
}

/// A scalar as a person would write it. The IR does not know an integer's sign, so one near the top is negative.
pub(super) fn show(ty: lanecraft_ir::Type, bits: u64) -> String {
    use lanecraft_ir::Type;
    match ty {
        Type::Bool => (bits != 0).to_string(),
        Type::F64 => format!("{:?}", ty.decode(bits)),
        Type::F16 | Type::F32 => format!("{:?}", ty.decode(bits) as f32),
        _ if ty.bits() >= 32 && (-(1 << 24)..0).contains(&ty.signed(bits)) => ty.signed(bits).to_string(),
        _ => bits.to_string(),
    }
}
