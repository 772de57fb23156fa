//! What `cargo xtask parity` and `cargo xtask bench` run.

use std::process::ExitCode;

use clap::Parser;
use ruddle_bench::{parity, timing};

/// Measures Ruddle against C++ kernels, the bare driver and the vendor's FFT.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Count what the Rust kernels and clang's use and execute on AMD processors. It needs no GPU.
    Parity(parity::Options),
    /// Time kernels, launches and the FFT on this machine's GPU.
    Bench(timing::Options),
}

fn main() -> ExitCode {
    let done = match Command::parse() {
        Command::Parity(options) => parity::run(&options),
        Command::Bench(options) => timing::run(&options),
    };
    match done {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
