//! `cargo xtask build-kernels`.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use cargo_metadata::{DependencyKind, MetadataCommand, Package};
use ruddle_build::{Builder, Crate, Target, Toolchain};

use crate::resources;

#[derive(clap::Args)]
pub struct Options {
    /// AMD processors, or `ptx` [default: $RUDDLE_ARCH, or else the common ones, this machine's and ptx]
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    arch: Vec<Target>,
    /// Build only this crate
    #[arg(long, short)]
    package: Option<String>,
}

pub fn run(options: Options) -> Result<()> {
    let targets = if options.arch.is_empty() { Target::defaults()? } else { options.arch };
    let workspace = MetadataCommand::new().no_deps().exec()?;
    let mut crates: Vec<_> = workspace.packages.iter().filter_map(kernel_crate).collect();
    if let Some(name) = &options.package {
        let known: Vec<_> = crates.iter().map(|krate| krate.name.clone()).collect();
        crates.retain(|krate| krate.name == *name);
        ensure!(
            !crates.is_empty(),
            "`{name}` is not one of the kernel crates: {}",
            known.join(", ")
        );
    }

    let directory = workspace.target_directory.join("kernels").into_std_path_buf();
    let toolchain = Toolchain::install(&directory)?;
    let warning = if toolchain.is_tested() { "" } else { ", which is untested" };
    eprintln!("Building kernels with {}{warning}", toolchain.version());
    let builder = Builder::new(directory, toolchain);
    for krate in crates {
        let built = builder.build(&krate, &targets)?;
        let path =
            built.bundle_path.strip_prefix(&workspace.workspace_root).unwrap_or(&built.bundle_path);
        // The catalogue's probes would fill thousands of rows.
        let table = if krate.name == "ruddle-catalogue" && options.package.is_none() {
            "  A probe for each intrinsic; `-p ruddle-catalogue` lists them\n".into()
        } else {
            resources::table(&built.bundle)?
        };
        let report = format!("\n{}\n{table}", path.display());
        // A reader such as `head` may have left, which is no reason to stop building.
        let _ = io::stdout().write_all(report.as_bytes());
    }
    Ok(())
}

/// A kernel crate is one whose build script uses `ruddle-build`.
fn kernel_crate(package: &Package) -> Option<Crate> {
    let mut dependencies = package.dependencies.iter();
    dependencies.find(|used| used.name == "ruddle-build" && used.kind == DependencyKind::Build)?;
    let mut krate = Crate::new(package.name.as_str(), &package.manifest_path);
    krate.features.extend(package.features.contains_key("default").then(|| "default".into()));
    Some(krate)
}
