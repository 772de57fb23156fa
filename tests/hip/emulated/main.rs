//! What needs AMD's HIP runtime on emulated devices. `cargo xtask test-hip` runs it.

mod calls;
mod child;
mod differences;
mod direct;
mod faults;
mod foreign;
mod generic;
mod judge;
#[allow(dead_code)]
#[path = "../../../host/emulator/tests/machine_code/llvm.rs"]
mod llvm;
mod memory;
mod raw;
mod safe;
mod sharing;
mod shortcomings;

fn main() {
    if std::env::var_os("RUDDLE_EXPECT_MAPPED").is_none() {
        return eprintln!(
            "hip: skipped, because only `cargo xtask test-hip` gives it AMD's runtime"
        );
    }
    child::serve(&[
        ("judge", judge::judge_directly),
        ("fault", faults::commit),
        ("generic", generic::square),
        ("shortcoming", shortcomings::show),
    ]);
    ruddle_harness::run(
        libtest_mimic::Arguments::from_args(),
        &[
            ("judge", &judge::cases),
            ("faults", &faults::cases),
            ("foreign", &foreign::cases),
            ("generic", &generic::cases),
            ("memory", &memory::cases),
            ("sharing", &sharing::cases),
            ("shortcomings", &shortcomings::cases),
        ],
    )
}
