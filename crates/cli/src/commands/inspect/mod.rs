//! `lanecraft inspect`.

mod description;
mod text;

use lanecraft::{Result, Stage};

use crate::options::{Format, ShaderArgs};
use crate::terminal;
use description::Description;

#[derive(clap::Args)]
pub struct Args {
    /// Print one stage of compiling instead
    #[arg(long, value_enum, value_name = "STAGE")]
    emit: Option<Emit>,
    #[command(flatten)]
    pub shader: ShaderArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    /// SPIR-V assembly
    Spirv,
    /// lanecraft's IR, lowered
    Ir,
    /// LLVM IR
    Llvm,
    /// This machine's assembly
    Asm,
}

pub fn main(args: &Args) -> Result<()> {
    let (shader, options) = args.shader.load()?;
    if let Some(emit) = args.emit {
        let text = match emit {
            Emit::Spirv => shader.disassemble(),
            Emit::Ir => shader.emit(Stage::Ir, &options),
            Emit::Llvm => shader.emit(Stage::Llvm, &options),
            Emit::Asm => shader.emit(Stage::Assembly, &options),
        }?;
        return match args.shader.format {
            Format::Text => terminal::lines(text.lines()),
            Format::Json => terminal::json(&serde_json::json!({ "text": text })),
        };
    }
    let interface = shader.interface(&options.constants)?;
    let description =
        Description::new(&interface, shader.constant_values(&options.constants), shader.explain(&options)?);
    match args.shader.format {
        Format::Text => {
            terminal::lines(text::lines(&description))?;
            terminal::paragraphs(description.remarks.iter().map(|remark| format!("\n{remark}")))
        }
        Format::Json => terminal::json(&description),
    }
}
