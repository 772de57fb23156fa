//! `ruddle new` alone, for a first project. The whole command takes minutes to install, because it holds the emulator.

use std::process::ExitCode;

use clap::Parser;

/// Start a project with one GPU kernel, and install what building it needs.
#[derive(Parser)]
#[command(name = "ruddle-new", version)]
struct Command {
    #[command(flatten)]
    options: ruddle_new::Options,
}

fn main() -> ExitCode {
    let done = ruddle_new::run(Command::parse().options, env!("CARGO_PKG_NAME"));
    done.inspect_err(|error| eprintln!("error: {error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
