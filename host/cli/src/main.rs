//! The `ruddle` command.

mod build;
mod doctor;
mod inspect;
mod profile;
mod progress;
mod run;
mod table;

use std::io;
use std::process::ExitCode;

use clap::Parser;

/// Start, build, inspect and run GPU kernels that are written in Rust.
#[derive(Parser)]
#[command(name = "ruddle", version)]
enum Command {
    /// Start a project with one kernel, and install what building it needs
    New(ruddle_new::Options),
    /// Build a kernel crate to code objects and a bundle, for any host
    Build(build::Options),
    /// Show the kernels of a code object or bundle, and what they use
    Inspect(inspect::Options),
    /// Run one kernel of a code object or bundle on NumPy arrays
    #[command(after_help = run::ARGUMENTS)]
    Run(run::Options),
    /// Make a page of the counts by line that programs left under RUDDLE_PROFILE
    Profile(profile::Options),
    /// Check the toolchain, the drivers and the devices, and say how to mend them
    Doctor(table::Format),
}

fn main() -> ExitCode {
    let done = match Command::parse() {
        Command::New(options) => ruddle_new::run(options, env!("CARGO_PKG_NAME")),
        Command::Build(options) => build::run(options),
        Command::Inspect(options) => inspect::run(&options),
        Command::Run(options) => run::run(&options),
        Command::Profile(options) => profile::run(options),
        Command::Doctor(format) => doctor::run(format),
    };
    let Err(error) = done else { return ExitCode::SUCCESS };
    // A reader such as `head` has left, and wants no complaint.
    if error.downcast_ref::<io::Error>().is_none_or(|it| it.kind() != io::ErrorKind::BrokenPipe) {
        eprintln!("error: {error:#}");
    }
    ExitCode::FAILURE
}
