//! Tiles, scatters, tuning and control over the code, on each device.

mod control;
mod outputs;
mod tiles;
mod tuning;

use libtest_mimic::Arguments;
use ruddle_harness::{every_emulator, run_with};

fn main() {
    run_with(
        Arguments::from_args(),
        &every_emulator(),
        &[
            ("tiles", &tiles::cases),
            ("control", &control::cases),
            ("outputs", &outputs::cases),
            ("tuning", &tuning::cases),
        ],
    )
}
