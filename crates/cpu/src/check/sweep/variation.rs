//! The ways in which a correct shader may be run.

use lanecraft_ir::{Builtin, Kind, Program};

use crate::CheckOptions;
use crate::interpreter::Arrangement;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::check) enum Variation {
    /// In order, at this subgroup size.
    Size(u32),
    /// Workgroups, subgroups and lanes from the last to the first.
    Reversed,
    /// Workgroups in no plain order.
    Shuffled,
    /// Invocations dealt to lanes in no plain order.
    Remapped,
    /// Only three quarters of each subgroup's lanes filled.
    Sparse,
}

impl Variation {
    /// The runs after the first. Without atomics a race-free shader cannot tell the order, so that is not varied.
    pub fn all(program: &Program, options: &CheckOptions, groups: u64) -> Vec<Self> {
        let asks = |builtin| {
            matches!(builtin, Builtin::Lane | Builtin::SubgroupId | Builtin::SubgroupSize | Builtin::SubgroupCount)
        };
        let subgroups = program.declarations.lockstep
            || program.body.any(&|it| matches!(it.kind, Kind::Builtin(builtin) if asks(builtin)));
        let atomics = program.body.any(&|statement| matches!(statement.kind, Kind::Atomic(..)));
        let (first, several) = (options.first_size(), program.declarations.invocations() > 1);
        let orders = [(Self::Reversed, atomics), (Self::Shuffled, atomics && groups > 2)];
        let sizes = options.subgroup_sizes.iter().map(|&size| (Self::Size(size), subgroups && size != first));
        let mappings = [
            (Self::Remapped, subgroups && several),
            (Self::Sparse, subgroups && several && first > 1 && options.partial_subgroups),
        ];
        orders
            .into_iter()
            .chain(sizes)
            .chain(mappings)
            .filter_map(|(variation, wanted)| wanted.then_some(variation))
            .collect()
    }

    pub fn changes_order(self) -> bool {
        matches!(self, Self::Reversed | Self::Shuffled)
    }

    /// `usual` is the first run's subgroup size.
    pub fn arrangement(self, program: &Program, usual: u32) -> Arrangement {
        let invocations = program.declarations.invocations();
        match self {
            Self::Size(size) => Arrangement::in_order(program, size),
            Self::Reversed | Self::Shuffled => {
                Arrangement { reversed: self == Self::Reversed, ..Arrangement::in_order(program, usual) }
            }
            Self::Remapped => Arrangement::new(
                program,
                usual,
                usual,
                &scattered(invocations.into()).map(|local| local as u32).collect::<Vec<_>>(),
            ),
            Self::Sparse => Arrangement::new(program, usual, usual * 3 / 4, &(0..invocations).collect::<Vec<_>>()),
        }
    }

    pub fn workgroups(self, count: u64) -> Box<dyn Iterator<Item = u64>> {
        match self {
            Self::Reversed => Box::new((0..count).rev()),
            Self::Shuffled => Box::new(scattered(count)),
            _ => Box::new(0..count),
        }
    }

    /// Words that complete "the result differs ...".
    pub fn describe(self) -> String {
        match self {
            Self::Size(size) => format!("at subgroup size {size}"),
            Self::Reversed => "when workgroups and subgroups run in reverse".into(),
            Self::Shuffled => "when workgroups run in another order".into(),
            Self::Remapped => "when invocations are dealt to lanes in another order".into(),
            Self::Sparse => "when subgroups are only partly filled".into(),
        }
    }
}

/// Each number below `count` once, from the middle on in long strides.
fn scattered(count: u64) -> impl Iterator<Item = u64> {
    let coprime = |&stride: &u64| {
        std::iter::successors(Some((count, stride)), |&(a, b)| (b != 0).then(|| (b, a % b))).last() == Some((1, 0))
    };
    let stride = (count / 8 * 3 + 2..).find(coprime).unwrap_or(1);
    (0..count)
        .map(move |turn| ((u128::from(turn) * u128::from(stride) + u128::from(count / 2)) % u128::from(count)) as u64)
}
