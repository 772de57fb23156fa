//! The eight kernels on every backend: ours, and those from C++ as foreign code.
//!
//! `cargo test --test baselines -- --baselines DIR` gives the folder of the latter.

use std::path::PathBuf;

use clap::Parser;
use ruddle_bench::{Side, Size, TWINS, Trial};
use ruddle_harness::Family;

#[derive(Parser)]
struct Options {
    /// The folder of compiled baselines
    #[arg(long, value_name = "DIR")]
    baselines: Option<PathBuf>,
    #[command(flatten)]
    tests: libtest_mimic::Arguments,
}

fn main() {
    let Options { baselines, tests } = Options::parse();
    let ours = |family: &mut Family| {
        for twin in &TWINS {
            family.case(twin.name, move |device| {
                Trial::new(twin, device, Size::Odd)?.check(Side::Rust).unwrap();
                Ok(())
            });
        }
    };
    let theirs = |family: &mut Family| {
        for twin in &TWINS {
            let folder = baselines.clone().unwrap_or_default();
            let obstacle = baselines.is_none().then_some("needs --baselines DIR");
            family.case_unless(obstacle, twin.name, move |device| {
                let kernel = twin.load(device, &folder)?;
                Trial::new(twin, device, Size::Odd)?.check(Side::Cpp(&kernel)).unwrap();
                Ok(())
            });
        }
    };
    ruddle_harness::run(tests, &[("samples", &ours), ("baselines", &theirs)])
}
