//! Finding a libamdhip64 to test with, or installing one.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

const DEFAULT_VERSION: &str = "6.3.3";
/// HIP 7 imports functions that the HSA library lacks.
const NAME: &str = "libamdhip64.so.6";
const FOLDERS: [&str; 4] = ["/opt/rocm/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"];

/// The machine's own, unless a `version` is asked for. Otherwise conda-forge's, under `target`.
pub fn find_or_install(version: Option<&str>, target: &Path) -> Result<PathBuf> {
    if let (None, Some(found)) = (version, find()) {
        return found.canonicalize().with_context(|| found.display().to_string());
    }
    let version = version.unwrap_or(DEFAULT_VERSION);
    let is_number = |part: &str| part.parse::<u8>().is_ok();
    ensure!(
        version.split('.').all(is_number),
        "{version:?} is no version, such as {DEFAULT_VERSION}"
    );
    let prefix = target.join(format!("hip-{version}"));
    let library = prefix.join("lib").join(NAME);
    if !library.exists() {
        eprintln!("Installing HIP {version} in {}", prefix.display());
        let mut install = Command::new("micromamba");
        install.args([
            "create",
            "--yes",
            "--quiet",
            "--override-channels",
            "--channel=conda-forge",
        ]);
        let status =
            install.arg("--prefix").arg(prefix).arg(format!("hip-runtime-amd={version}")).status();
        let status = status
            .context("micromamba, which installs HIP, cannot be run; see mamba.readthedocs.io")?;
        ensure!(
            status.success() && library.exists(),
            "conda-forge's HIP {version} was not installed"
        );
    }
    Ok(library)
}

fn find() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let chosen = variable("ROCM_PATH").map(|root| Path::new(&root).join("lib"));
    let searched = variable("LD_LIBRARY_PATH");
    let folders = chosen.into_iter().chain(searched.iter().flat_map(env::split_paths));
    let mut files = folders.chain(FOLDERS.map(PathBuf::from)).map(|folder| folder.join(NAME));
    variable("RUDDLE_HIP_LIBRARY").map(PathBuf::from).or_else(|| files.find(|file| file.exists()))
}
