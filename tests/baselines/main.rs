//! Eight kernels that clang and nvcc compiled from C++, as foreign code for every backend.
//!
//! The objects are not part of the project: `cargo test --test baselines -- --baselines DIR` takes a
//! folder of `<processor>.co` or `<processor>.cubin` files. `checks` gives each kernel's signature.

mod checks;

use std::path::PathBuf;

use clap::Parser;
use ruddle::Module;
use ruddle_harness::{Family, is_amd};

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
    let cases = |family: &mut Family| {
        let extension = if is_amd(family.device) { "co" } else { "cubin" };
        let file = format!("{}.{extension}", family.device.properties().processor());
        for (name, check) in checks::ALL {
            let path = baselines.clone().unwrap_or_default().join(&file);
            let obstacle = baselines.is_none().then_some("needs --baselines DIR");
            family.case_unless(obstacle, name, move |device| {
                let kernel = Module::open(device, path)?.kernel(name)?;
                check(&mut checks::Bench::new(kernel)?)
            });
        }
    };
    ruddle_harness::run(tests, &[("baselines", &cases)])
}
