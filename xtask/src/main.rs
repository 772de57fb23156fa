//! Repository chores: `cargo xtask <command>`.

mod build_kernels;
mod difftest;
mod intrinsics;
mod opcodes;
mod resources;
mod tampered;

use std::process::ExitCode;

use clap::Parser;

/// Ruddle's repository chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Compile every kernel crate into target/kernels, and print what each kernel uses.
    BuildKernels(build_kernels::Options),
    /// Run Rust functions natively and on the emulator, and compare their bits.
    Difftest(difftest::Options),
    /// Plant twenty faults in a copy of the emulator, one at a time, and see its tests catch them.
    Faults,
    /// Regenerate the reference in docs/intrinsics from the catalogue.
    Intrinsics(intrinsics::Options),
    /// Regenerate the emulator's opcode tables from LLVM's disassembler.
    Opcodes(opcodes::Options),
    /// Regenerate the list of the emulator's instructions that no test executes.
    Reach(tampered::reach::Options),
}

fn main() -> ExitCode {
    let done = match Command::parse() {
        Command::BuildKernels(options) => build_kernels::run(options),
        Command::Difftest(options) => difftest::run(options),
        Command::Faults => tampered::faults::run(),
        Command::Intrinsics(options) => intrinsics::run(options),
        Command::Opcodes(options) => opcodes::run(options),
        Command::Reach(options) => tampered::reach::run(options),
    };
    match done {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
