//! Looks into a shader: its constants, and what the CPU's compiler makes of it.

use lanecraft_cpu::Quoter;
use lanecraft_cpu::{CompileError, Engine, Remark, Stage};
use lanecraft_ir::image::States;
use lanecraft_report::{Diagnostic, Severity};

use crate::value::{Shape, Typed};
use crate::{Error, PipelineOptions, Result, Shader, SpecConstant, Specialization};

/// A specialization constant and the value that it takes.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Constant {
    /// Its `constant_id`.
    pub id: u32,
    /// Its name; empty if it has none.
    pub name: String,
    /// Its type in GLSL.
    #[serde(rename = "type")]
    pub type_name: String,
    /// A number, a boolean, or the string `NaN`, `inf` or `-inf`.
    pub value: serde_json::Value,
}

/// How the JIT runs a shader.
#[derive(Clone, Debug)]
pub struct Explanation {
    /// The invocations that one vector holds; `None` if the JIT cannot run the shader here.
    pub gang_width: Option<u32>,
    /// The lines that are slow, each with its reason; or else a warning of why the JIT cannot run it.
    pub remarks: Vec<Diagnostic>,
}

impl Shader {
    /// Every specialization constant, with its value in `given` or else its default.
    pub fn constant_values(&self, given: &Specialization) -> Vec<Constant> {
        let describe = |&SpecConstant { id, ref name, scalar, default }| {
            let bytes = &given.get(&id).unwrap_or(&default).to_le_bytes();
            // Through text, so that a float keeps the digits of its own width.
            let text = serde_json::to_string(&Typed { shape: &Shape::Number(scalar), bytes });
            let value = text.and_then(|text| serde_json::from_str(&text)).unwrap_or_default();
            Constant { id, name: name.clone(), type_name: scalar.to_string(), value }
        };
        self.module().spec_constants().iter().map(describe).collect()
    }

    /// The text of one stage of compiling for this machine's CPU.
    pub fn emit(&self, stage: Stage, options: &PipelineOptions) -> Result<String> {
        Ok(lanecraft_cpu::emit(
            &self.import(&options.constants, &States::new())?,
            &options.for_host(Engine::Jit),
            stage,
        )?)
    }

    /// Says how the JIT runs the shader, and which lines hold it back.
    pub fn explain(&self, options: &PipelineOptions) -> Result<Explanation> {
        let explain = |program| Ok(lanecraft_cpu::explain(&program, &options.for_host(Engine::Jit))?);
        match self.import(&options.constants, &States::new()).and_then(explain) {
            Ok(found) => {
                let remark = |it: Remark| Diagnostic::note(it.message).at(it.line.map(|at| self.locate(&at)));
                Ok(Explanation {
                    gang_width: Some(found.gang_width),
                    remarks: found.remarks.into_iter().map(remark).collect(),
                })
            }
            // Another device may still run it.
            Err(error) if rules_out_the_jit(&error) => {
                let warning = |it| Diagnostic { severity: Severity::Warning, ..it };
                Ok(Explanation { gang_width: None, remarks: error.diagnostics().into_iter().map(warning).collect() })
            }
            Err(error) => Err(error),
        }
    }
}

fn rules_out_the_jit(error: &Error) -> bool {
    match error {
        Error::Module { .. } => error.is_unsupported(),
        Error::CpuCompile(cause) => matches!(cause, CompileError::Unavailable(_) | CompileError::Memory { .. }),
        _ => false,
    }
}
