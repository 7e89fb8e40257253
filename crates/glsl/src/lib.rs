//! Compiles GLSL and SPIR-V assembly to SPIR-V. All of lanecraft's C++ is behind this crate.
//!
//! ```
//! use lanecraft_glsl::{Options, compile};
//! use lanecraft_report::Source;
//!
//! let source = Source::new("empty.comp", "layout(local_size_x = WIDTH) in; void main() {}");
//! let options = Options::default().define("WIDTH", "64");
//! let compiled = compile(&source, &options, &lanecraft_cache::Cache::off())?;
//! assert_eq!(compiled.words[0], 0x0723_0203);
//! assert!(compiled.notes[0].message.contains("#version 450"));
//! # Ok::<(), lanecraft_glsl::Error>(())
//! ```

mod assembly;
mod cached;
mod compile;
mod error;
mod glslang;
mod include;
mod isolated;
mod log;
mod options;
mod prelude;
#[cfg_attr(not(feature = "spirv-tools"), path = "tools/absent.rs")]
mod tools;

pub use assembly::instruction_lines;
pub use compile::{Compiled, compile};
pub use error::Error;
pub use options::{Options, TargetEnv};
pub use tools::{assemble, disassemble, optimize, validate};
