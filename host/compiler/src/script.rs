//! Building from a crate's `build.rs`.

use std::path::{Path, PathBuf};
use std::{env, fs, process};

use crate::bitcode::NESTED_VARIABLE;
use crate::error::At;
use crate::target::ARCH_VARIABLE;
use crate::toolchain::TOOLCHAIN_VARIABLE;
use crate::{Builder, Crate, Result, Target, Toolchain};

/// Builds the calling crate's library for the GPU, for `ruddle_device::embed_kernels!` to include.
/// Call it from `main` in `build.rs`.
///
/// It installs no toolchain. On failure it prints the cause and ends the build script.
pub fn embed() {
    if let Err(error) = try_embed() {
        eprintln!("error: {error}");
        process::exit(1);
    }
}

fn try_embed() -> Result<()> {
    let on_gpu = matches!(variable("CARGO_CFG_TARGET_ARCH").as_str(), "amdgpu" | "nvptx64");
    if on_gpu || env::var_os(NESTED_VARIABLE).is_some() {
        println!("cargo::rerun-if-env-changed={NESTED_VARIABLE}");
        return Ok(());
    }
    let mut krate = Crate::new(variable("CARGO_PKG_NAME"), variable("CARGO_MANIFEST_PATH"));
    krate.features = variable("CARGO_CFG_FEATURE").split_terminator(',').map(Into::into).collect();
    let out = PathBuf::from(variable("OUT_DIR"));
    let cache = target_directory(&out).join("kernels");

    let toolchain = Toolchain::find()?;
    if !toolchain.is_tested() {
        println!("cargo::warning=kernels are built by {}, which is untested", toolchain.version());
    }
    let built = Builder::new(cache, toolchain).build(&krate, &Target::defaults()?)?;
    // The cache's own copy changes with the targets of whichever build came last.
    let bundle = out.join("kernels.bundle");
    fs::write(&bundle, built.bundle).at(&bundle)?;

    println!("cargo::rustc-env=RUDDLE_BUNDLE={}", bundle.display());
    println!("cargo::rerun-if-env-changed={ARCH_VARIABLE}");
    println!("cargo::rerun-if-env-changed={TOOLCHAIN_VARIABLE}");
    for source in built.sources {
        println!("cargo::rerun-if-changed={}", source.display());
    }
    Ok(())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name} for a build script"))
}

/// Cargo does not tell a build script, but `OUT_DIR` is `<target>/<profile>/build/…`. Sharing the
/// directory lets every kernel crate and the xtask share one build of `core`.
fn target_directory(out: &Path) -> &Path {
    let build = out.ancestors().find(|folder| folder.ends_with("build"));
    build.and_then(|build| build.ancestors().nth(2)).unwrap_or(out)
}
