//! `lanecraft completions`.

use lanecraft::Result;

use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn main(args: &Args, mut command: clap::Command) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "lanecraft", &mut script);
    terminal::to_stdout(|out| out.write_all(&script))
}
