//! `cargo xtask difftest`. It is a program of its own, so that the other commands need no emulator.

use std::process::Command;

use anyhow::{Result, ensure};

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Options {
    #[arg(allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(options: Options) -> Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--package", "ruddle-difftest", "--"]).args(options.arguments);
    ensure!(cargo.status()?.success(), "the differential test did not pass");
    Ok(())
}
