//! `cargo xtask build-kernels`.

use std::io::{self, Write};

use anyhow::Result;
use ruddle_build::{Builder, Target, Toolchain, Workspace};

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
    let workspace = Workspace::around(".".as_ref())?;
    let crates = match &options.package {
        Some(name) => std::slice::from_ref(workspace.member(name)?),
        None => &workspace.crates,
    };
    let toolchain = Toolchain::install()?;
    let warning = if toolchain.is_tested() { "" } else { ", which is untested" };
    eprintln!("Building kernels with {}{warning}", toolchain.version());
    let builder = Builder::new(&workspace.directory, toolchain);
    for krate in crates {
        let built = builder.build(krate, &targets)?;
        let path = built.bundle_path.strip_prefix(&workspace.root).unwrap_or(&built.bundle_path);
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
