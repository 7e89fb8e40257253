//! The IR.
#![allow(missing_docs)]
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceLine { pub file: std::sync::Arc<str>, pub line: u32 }
#[derive(Clone, Debug)]
pub struct Program;
impl std::fmt::Display for Program { fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { Ok(()) } }
