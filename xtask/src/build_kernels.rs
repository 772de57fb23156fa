//! `cargo xtask build-kernels`.

use std::io::{self, Write};
use std::{panic, thread};

use anyhow::Result;
use ruddle_build::{Builder, Crate, Target, Toolchain, Workspace};

use crate::resources;

#[derive(clap::Args)]
pub struct Options {
    /// AMD processors, or `ptx` [default: $RUDDLE_ARCH, or else the common ones, this machine's and ptx]
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    arch: Vec<Target>,
    /// Build only this crate [default: all but those of the tests and the benchmarks]
    #[arg(long, short)]
    package: Option<String>,
}

pub fn run(options: Options) -> Result<()> {
    let targets = if options.arch.is_empty() { Target::defaults()? } else { options.arch };
    let workspace = Workspace::around(".".as_ref())?;
    // These have thousands of kernels, which `cargo test` builds.
    let is_for_tests = |it: &Crate| {
        let path = it.manifest.strip_prefix(&workspace.root).unwrap_or(&it.manifest);
        let is_in = |folder| path.iter().any(|it| it == folder);
        it.name == "ruddle-tests" || is_in("tests") || is_in("benches")
    };
    let crates = match &options.package {
        Some(name) => vec![workspace.member(name)?],
        None => workspace.crates.iter().filter(|it| !is_for_tests(it)).collect(),
    };
    let toolchain = Toolchain::install()?;
    let warning = if toolchain.is_tested() { "" } else { ", which is untested" };
    eprintln!("Building kernels with {}{warning}", toolchain.version());
    let builder = Builder::new(&workspace.directory, toolchain);
    // The crates take turns at rustc, which keeps one core busy, and are linked meanwhile.
    let all = thread::scope(|scope| {
        let builds =
            Vec::from_iter(crates.iter().map(|it| scope.spawn(|| builder.build(it, &targets))));
        Vec::from_iter(
            builds
                .into_iter()
                .map(|it| it.join().unwrap_or_else(|cause| panic::resume_unwind(cause))),
        )
    });
    for built in all {
        let built = built?;
        let path = built.bundle_path.strip_prefix(&workspace.root).unwrap_or(&built.bundle_path);
        let report = format!("\n{}\n{}", path.display(), resources::table(&built.bundle)?);
        // A reader such as `head` may have left, which is no reason to stop building.
        let _ = io::stdout().write_all(report.as_bytes());
    }
    Ok(())
}
