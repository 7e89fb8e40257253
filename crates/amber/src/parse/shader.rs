//! `SHADER` and `VIRTUAL_FILE`.

use super::{GRAPHICS, Named, Parser, RAY_TRACING};
use crate::{Code, Error, ErrorKind, Language, Shader, Stage};

impl Parser<'_> {
    pub(super) fn shader(&mut self, line: u32) -> Result<(), Error> {
        let stage = self.stage()?;
        let name = self.new_name(Named::Shader)?;
        let language = match self.words.peek() {
            Some("HLSL") => Err(self.error(ErrorKind::Unsupported("HLSL"))),
            Some("OPENCL-C") => Err(self.error(ErrorKind::Unsupported("OpenCL C"))),
            _ => self.words.keyword(),
        }?;
        let target_env = self.words.eat("TARGET_ENV").then(|| self.words.path()).transpose()?;
        let code = if self.words.eat("FILE") {
            Code::File(self.words.path()?)
        } else {
            self.rule(language != Language::Binary, "a SPIRV-BIN shader comes from a FILE")?;
            if self.words.eat("VIRTUAL_FILE") {
                Code::VirtualFile(self.known_virtual_file()?)
            } else {
                Code::Inline(self.words.text("SHADER")?)
            }
        };
        self.script.shaders.push(Shader { line, name, stage, language, target_env, code });
        Ok(())
    }

    pub(super) fn stage(&mut self) -> Result<Stage, Error> {
        match self.words.peek().unwrap_or_default() {
            "vertex"
            | "fragment"
            | "geometry"
            | "tessellation_control"
            | "tessellation_evaluation"
            | "mesh"
            | "task" => Err(self.error(GRAPHICS)),
            "ray_generation" | "any_hit" | "closest_hit" | "miss" | "intersection" | "callable" => {
                Err(self.error(RAY_TRACING))
            }
            _ => self.words.keyword(),
        }
    }

    pub(super) fn virtual_file(&mut self) -> Result<(), Error> {
        let name = self.virtual_path()?;
        if self.script.virtual_files.contains_key(&name) {
            return Err(self.error(ErrorKind::Duplicate { what: "virtual file", name }));
        }
        let text = self.words.text("VIRTUAL_FILE")?;
        self.script.virtual_files.insert(name, text);
        Ok(())
    }

    fn known_virtual_file(&mut self) -> Result<String, Error> {
        let name = self.virtual_path()?;
        if !self.script.virtual_files.contains_key(&name) {
            return Err(self.error(ErrorKind::Undeclared { what: "virtual file", name }));
        }
        Ok(name)
    }

    /// `.\a\b` and `a/b` name one file.
    fn virtual_path(&mut self) -> Result<String, Error> {
        Ok(self.words.path()?.replace('\\', "/").trim_start_matches("./").to_owned())
    }
}
