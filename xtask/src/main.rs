//! Repository chores: `cargo xtask <command>`.

mod build_kernels;
mod delegated;
mod hip;
mod intrinsics;
mod opcodes;
mod report;
mod resources;
mod runs;
mod tampered;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

/// Ruddle's repository chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Time kernels, launches and the FFT on this machine's GPU, each beside its baseline.
    Bench(delegated::Options),
    /// Build the HSA library under which any HIP program runs on the emulator, and print its path.
    BuildHsa,
    /// Compile the kernel crates, other than those of the tests and the benchmarks, and print what each kernel uses.
    BuildKernels(build_kernels::Options),
    /// Compile a HIP program for `run-hip`, with clang and Debian's headers.
    CompileHip(hip::compile::Options),
    /// Run random control flow with wave operations and barriers, and compare it with a model.
    Convergence(delegated::Options),
    /// Run Rust functions natively and on the emulator, and compare their bits.
    Difftest(delegated::Options),
    /// Plant twenty faults in a copy of the emulator, one at a time, and see its tests catch them.
    Faults,
    /// Regenerate the reference in docs/intrinsics from the catalogue.
    Intrinsics(intrinsics::Options),
    /// Regenerate the emulator's opcode tables from LLVM's disassembler.
    Opcodes(opcodes::Options),
    /// Count what Rust kernels and clang's use and execute on AMD processors. It needs no GPU.
    Parity(delegated::Options),
    /// Regenerate the list of the emulator's instructions that no test executes.
    Reach(tampered::reach::Options),
    /// Run the scenarios and the benchmarks on this machine's AMD GPU, and write a report.
    Report(report::Options),
    /// Run a program with AMD's HIP runtime, on emulated devices.
    RunHip(hip::RunOptions),
    /// Add test programs' results to the record, and regenerate docs/runs.md.
    Runs(runs::Options),
    /// Run the tests through AMD's HIP runtime, on emulated devices.
    TestHip(hip::Options),
}

fn main() -> ExitCode {
    let done = match Command::parse() {
        Command::BuildHsa => hip::build_hsa(),
        Command::CompileHip(options) => hip::compile::run(options),
        Command::RunHip(options) => hip::run(options),
        Command::TestHip(options) => hip::test(options),
        Command::BuildKernels(options) => build_kernels::run(options),
        Command::Convergence(options) => delegated::convergence(options),
        Command::Difftest(options) => delegated::difftest(options),
        Command::Parity(options) => delegated::parity(options),
        Command::Bench(options) => delegated::bench(options),
        Command::Faults => tampered::faults::run(),
        Command::Intrinsics(options) => intrinsics::run(options),
        Command::Opcodes(options) => opcodes::run(options),
        Command::Report(options) => report::run(options),
        Command::Runs(options) => runs::run(options),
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
