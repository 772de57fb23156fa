//! The scenario set: five ROCm tests, with every kernel in Rust. docs/testing.md describes them.

mod capture;
mod cooperative;
mod fence;
mod fft;
mod graph;

fn main() {
    ruddle_harness::run(
        libtest_mimic::Arguments::from_args(),
        &[
            ("graph", &graph::cases),
            ("capture", &capture::cases),
            ("cooperative", &cooperative::cases),
            ("fence", &fence::cases),
            ("fft", &fft::cases),
        ],
    )
}
