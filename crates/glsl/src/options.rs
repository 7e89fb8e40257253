//! How to compile.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use lanecraft_report::Source;

use crate::Error;

/// How to compile a shader.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Macros, by name. A name may have parameters, as in `SQUARE(x)`.
    pub defines: BTreeMap<String, String>,
    /// Where `#include` looks, after the folder of the including file.
    pub include_dirs: Vec<PathBuf>,
    /// Files that `#include` finds by these paths before it looks on disk.
    pub virtual_files: BTreeMap<String, Source>,
    /// The entry point. In GLSL it is any `void` function without parameters, and `main` by default.
    pub entry: Option<String>,
    /// `vulkan1.3` by default, but assembly that has a `; Version:` header keeps that version.
    pub target_env: Option<TargetEnv>,
    /// Supply no `#version` and no extension that the source leaves out.
    pub strict: bool,
}

impl Options {
    /// Adds a macro.
    #[must_use]
    pub fn define(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.defines.insert(name.into(), value.into());
        self
    }
}

/// A version of Vulkan and one of SPIR-V, parsed from `vulkan1.N`, `vulkan1.1spv1.4` or `spv1.N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TargetEnv {
    name: &'static str,
    pub(crate) vulkan_minor: u8,
    pub(crate) spirv_minor: u8,
}

/// Each SPIR-V version goes with the first Vulkan that takes it.
const ENVIRONMENTS: [TargetEnv; 13] = [
    TargetEnv::new("vulkan1.0", 0, 0),
    TargetEnv::new("vulkan1.1", 1, 3),
    TargetEnv::new("vulkan1.1spv1.4", 1, 4),
    TargetEnv::new("vulkan1.2", 2, 5),
    TargetEnv::VULKAN_1_3,
    TargetEnv::new("vulkan1.4", 4, 6),
    TargetEnv::new("spv1.0", 0, 0),
    TargetEnv::new("spv1.1", 1, 1),
    TargetEnv::new("spv1.2", 1, 2),
    TargetEnv::new("spv1.3", 1, 3),
    TargetEnv::new("spv1.4", 1, 4),
    TargetEnv::new("spv1.5", 2, 5),
    TargetEnv::new("spv1.6", 3, 6),
];

impl TargetEnv {
    const VULKAN_1_3: Self = Self::new("vulkan1.3", 3, 6);

    const fn new(name: &'static str, vulkan_minor: u8, spirv_minor: u8) -> Self {
        Self { name, vulkan_minor, spirv_minor }
    }

    /// The major and minor version of SPIR-V.
    pub fn spirv_version(self) -> (u8, u8) {
        (1, self.spirv_minor)
    }
}

impl Default for TargetEnv {
    fn default() -> Self {
        Self::VULKAN_1_3
    }
}

impl FromStr for TargetEnv {
    type Err = Error;

    /// Also takes glslang's spelling, `spirv1.N`.
    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.replace("spirv", "spv");
        ENVIRONMENTS.into_iter().find(|env| env.name == name).ok_or_else(|| Error::TargetEnv(text.to_owned()))
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
