//! Built-in inputs, derived from the few that the IR has.

use lanecraft_ir::{Builder, Builtin, Op, Space, Term, Type};
use spirv::{BuiltIn, Decoration};

use super::{Importer, Place, Terms, conversion};
use crate::{Error, Id, Result};

impl<'a> Importer<'a> {
    /// A private variable that holds the built-in from the start.
    pub(super) fn input(&mut self, id: Id, ty: Id) -> Result<Place> {
        let builtin = self.module.decoration(id, None, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
        let builtin = builtin.ok_or_else(|| Error::unsupported("an input that is not a built-in"))?;
        let words =
            derive(self.builder, builtin).ok_or_else(|| Error::unsupported(format!("the built-in {builtin:?}")))?;
        let (component, count) = (self.types.component(ty)?, self.types.scalar_count(ty)? as usize);
        let terms = match (words.len(), component) {
            // The ARB extension's masks are 64-bit integers.
            (4, Type::I64) => conversion::repack(&words, component)?.into_iter().take(count).collect(),
            _ => words.into_iter().map(|word| word.convert(Op::UResize, component)).collect::<Vec<_>>(),
        };
        let place = self.allocate(self.module.name(id), ty, Space::Private)?;
        self.write(&place, &terms)?;
        Ok(place)
    }
}

fn derive(builder: &Builder, builtin: BuiltIn) -> Option<Terms<'_>> {
    let size = builder.program().declarations.workgroup_size.map(i64::from);
    let read = |builtin| builder.builtin(builtin);
    let local =
        |axis: u8| read(Builtin::LocalIndex) / size[..axis.into()].iter().product::<i64>() % size[usize::from(axis)];
    let between =
        |low, high| lanes_below(high).into_iter().zip(lanes_below(low)).map(|(high, low)| high & !low).collect();
    let (lane, lanes) = (|| read(Builtin::Lane), || read(Builtin::SubgroupSize));
    Some(match builtin {
        BuiltIn::LocalInvocationIndex => vec![read(Builtin::LocalIndex)],
        BuiltIn::LocalInvocationId => (0..3).map(local).collect(),
        BuiltIn::WorkgroupId => (0..3).map(|axis| read(Builtin::WorkgroupId(axis))).collect(),
        BuiltIn::NumWorkgroups => (0..3).map(|axis| read(Builtin::WorkgroupCount(axis))).collect(),
        BuiltIn::WorkgroupSize => size.iter().map(|&count| builder.int(count as u32)).collect(),
        BuiltIn::GlobalInvocationId => {
            (0..3).map(|axis| read(Builtin::WorkgroupId(axis)) * size[usize::from(axis)] + local(axis)).collect()
        }
        BuiltIn::SubgroupLocalInvocationId => vec![lane()],
        BuiltIn::SubgroupSize => vec![lanes()],
        BuiltIn::SubgroupId => vec![read(Builtin::SubgroupId)],
        BuiltIn::NumSubgroups => vec![read(Builtin::SubgroupCount)],
        BuiltIn::SubgroupEqMask => between(lane(), lane() + 1),
        BuiltIn::SubgroupGeMask => between(lane(), lanes()),
        BuiltIn::SubgroupGtMask => between(lane() + 1, lanes()),
        BuiltIn::SubgroupLeMask => lanes_below(lane() + 1),
        BuiltIn::SubgroupLtMask => lanes_below(lane()),
        BuiltIn::DeviceIndex => vec![builder.int(0)],
        _ => return None,
    })
}

/// The four words of a ballot of the first `count` lanes.
pub(super) fn lanes_below(count: Term<'_>) -> Terms<'_> {
    [0, 32, 64, 96].into_iter().map(|first: i64| (count.binary(Op::UMax, first) - first).low_bits()).collect()
}
