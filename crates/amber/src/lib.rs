//! The syntax of AmberScript, the test format of Google's Amber and of the Vulkan conformance suite.
//!
//! [`parse`] reads the compute side of the language, images and samplers included, and checks that every name is
//! declared before its use. It stops at the first sign of graphics, ray tracing, HLSL or OpenCL C with
//! [`ErrorKind::Unsupported`]. [`print()`] writes a [`Script`] back. Neither touches a file.
//!
//! ```
//! let script = lanecraft_amber::parse("#!amber\nBUFFER b DATA_TYPE uint32 SIZE 4 FILL 7\nEXPECT b IDX 12 EQ 7")?;
//! assert_eq!(script.commands[0].line, 3);
//! assert!(lanecraft_amber::print(&script)?.ends_with("EXPECT b IDX 12 EQ 7\n"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod keywords;
mod lexer;
mod parse;
mod print;
mod script;
mod types;

pub use error::{Error, ErrorKind, Unprintable};
pub use keywords::*;
pub use parse::{parse, parse_hex, parse_numbers};
pub use print::print;
pub use script::*;
pub use types::{Component, DataType, Element, Format, Number};
