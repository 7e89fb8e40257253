//! The compiler, through its public functions.
#![allow(clippy::unwrap_used, clippy::panic)]

mod errors;
mod includes;
mod supplying;
#[cfg(feature = "spirv-tools")]
mod tools;

use lanecraft_cache::Cache;
use lanecraft_glsl::{Compiled, Error, Options, compile};
use lanecraft_report::{Diagnostic, Source};

/// Three lines.
const HEAD: &str = "#version 450\nlayout(local_size_x = 1) in;\nlayout(binding = 0) buffer B { uint x; };\n";

fn build(text: &str, options: &Options) -> Result<Compiled, Error> {
    compile(&Source::new("test.comp", text), options, &Cache::off())
}

/// The only error.
fn error_of(result: Result<Compiled, Error>) -> Diagnostic {
    let Err(Error::Source(mut all)) = result else { panic!("expected a source error, not {result:?}") };
    all.retain(|diagnostic| diagnostic.severity == lanecraft_report::Severity::Error);
    assert_eq!(all.len(), 1, "{all:#?}");
    all.remove(0)
}

/// The operands of each instruction with this opcode.
fn operands(words: &[u32], opcode: u32) -> Vec<&[u32]> {
    let (mut rest, mut found) = (&words[5..], vec![]);
    while let Some(&first) = rest.first() {
        let (instruction, after) = rest.split_at((first >> 16) as usize);
        found.extend((first & 0xffff == opcode).then_some(&instruction[1..]));
        rest = after;
    }
    found
}

fn has_constant(compiled: &Compiled, value: u32) -> bool {
    operands(&compiled.words, 43).iter().any(|constant| constant[2] == value)
}

/// Each `OpLine` as `FILE:LINE`.
fn lines(compiled: &Compiled) -> Vec<String> {
    let strings = operands(&compiled.words, 7);
    let file = |id| {
        let bytes = bytemuck::cast_slice(&strings.iter().find(|string| string[0] == id).unwrap()[1..]);
        String::from_utf8_lossy(bytes).trim_end_matches('\0').to_owned()
    };
    operands(&compiled.words, 8).iter().map(|line| format!("{}:{}", file(line[0]), line[1])).collect()
}
