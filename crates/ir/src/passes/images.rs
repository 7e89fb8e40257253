//! Drops what an image's accesses carry only for the checker.

use super::replace::replace;
use crate::{Kind, Program, Purpose, Values};

/// Complaints of texels out of bounds stay if they are `faults`.
pub(super) fn strip(program: Program, faults: bool) -> Program {
    replace(program, &mut |builder, statement| {
        if let Kind::Print(format) = statement.kind {
            let purpose = builder.program().declarations.formats[format].purpose;
            return (purpose == Purpose::WrongFormat || (purpose == Purpose::OutOfBounds && !faults)).then(Values::new);
        }
        builder.program().texel(statement.address()?)?;
        let mut stripped = statement.clone();
        if let Kind::Load(address, _) | Kind::Store(address, _) | Kind::Atomic(_, address, _) = &mut stripped.kind {
            address.indices.truncate(2);
        }
        builder.append(stripped);
        Some(statement.results.clone())
    })
}
