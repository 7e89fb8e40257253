//! Describes an access that missed its memory.

use lanecraft_ir::{Kind, Program, Statement};

pub(crate) enum Miss {
    Index { index: i32, bound: Option<u32> },
    Descriptor { index: i32, count: usize },
    Bytes { offset: i64, length: u64, limit: u64, index: Option<Element> },
    Pointer(u64),
    Misaligned { offset: u64 },
}

/// An element of a runtime array.
pub(crate) struct Element {
    pub index: i32,
    pub stride: u32,
}

impl Miss {
    pub fn describe(&self, program: &Program, statement: &Statement) -> String {
        let action = match statement.kind {
            Kind::Store(..) => "write to",
            Kind::Atomic(..) => "atomic on",
            _ => "read of",
        };
        let variables = &program.declarations.variables;
        let name = statement.address().and_then(|address| Some(variables[address.variable()?].name_at(address.offset)));
        let memory = match name {
            None => "memory behind a pointer".into(),
            Some("") => "an unnamed variable".into(),
            Some(name) => format!("`{}`", name.escape_debug()),
        };
        let cause = match *self {
            Self::Index { index, bound: Some(bound) } => format!("the index is {index}, but the length is {bound}"),
            Self::Index { index, bound: None } => format!("the index is {index}"),
            Self::Descriptor { index, count } => {
                format!("the descriptor index is {index}, but {count} buffers are bound")
            }
            Self::Bytes { offset, limit, index: Some(Element { index, stride }), .. } => {
                format!(
                    "the index is {index} (byte {offset}, with elements of {stride} bytes), but the buffer has {limit} bytes"
                )
            }
            Self::Bytes { offset, length, limit, index: None } => {
                format!("{length} bytes at offset {offset}, but it has {limit} bytes")
            }
            Self::Pointer(0) => "the pointer is null".into(),
            Self::Pointer(address) => format!("no buffer lies at the address {address:#x}"),
            Self::Misaligned { offset } => format!("the offset {offset} is not aligned for an atomic"),
        };
        format!("out of bounds {action} {memory}: {cause}")
    }
}
