//! Valid modules that are known to crash a driver.

use std::collections::BTreeSet;

use lanecraft_spirv::Module;
use spirv::{GlslStd450Op, Op};

use crate::words::{instructions, spells};
use crate::{DeviceInfo, Error};

/// Refuses a module that would take the process down.
pub(crate) fn check(info: &DeviceInfo, module: &Module) -> Result<(), Error> {
    // Debian 12's lavapipe, which crashes within LLVM. That of Mesa 26 does not.
    if info.driver.starts_with("llvmpipe Mesa 22.") && has_ldexp_of_other_width(module) {
        return Err(info.lacks("ldexp with an exponent that is not 32 bits wide, which crashes this version of Mesa"));
    }
    Ok(())
}

fn has_ldexp_of_other_width(module: &Module) -> bool {
    let glsl = instructions(module).find_map(|instruction| match instruction {
        (Some(Op::ExtInstImport), &[id, ref name @ ..]) => spells(name, "GLSL.std.450").then_some(id),
        _ => None,
    });
    // Integer types and values that are not 32 bits wide. Each is defined before its use as an exponent.
    let (mut types, mut values) = (BTreeSet::new(), BTreeSet::new());
    for instruction in instructions(module) {
        match instruction {
            (Some(Op::TypeInt), &[id, width, _]) if width != 32 => types.insert(id),
            (Some(Op::TypeVector), &[id, component, _]) if types.contains(&component) => types.insert(id),
            (Some(Op::ExtInst), &[_, _, set, function, _, exponent])
                if Some(set) == glsl && function == GlslStd450Op::Ldexp as u32 && values.contains(&exponent) =>
            {
                return true;
            }
            (_, &[result_type, id, ..]) if types.contains(&result_type) => values.insert(id),
            _ => false,
        };
    }
    false
}
