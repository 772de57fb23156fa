//! Finding a libamdhip64 to test with, or fetching one.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::debian;

const HIP_7: &str = "libamdhip64.so.7";
const HIP_6: &str = "libamdhip64.so.6";
const FOLDERS: [&str; 4] = ["/opt/rocm/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"];

pub struct Hip {
    pub library: PathBuf,
    /// What starts the programs that load it, if the machine's loader cannot.
    pub runner: Option<PathBuf>,
}

/// The machine's own, unless a `version` is asked for. Otherwise one under `target`.
pub fn find_or_fetch(version: Option<&str>, target: &Path) -> Result<Hip> {
    match (version, find()) {
        (None, Some(found)) => {
            let library = found.canonicalize().with_context(|| found.display().to_string())?;
            Ok(Hip { library, runner: None })
        }
        (None | Some("7"), _) => {
            let tree = target.join("hip-7");
            debian::unpack(&tree, debian::Part::Runtime)?;
            let library = tree.join(debian::LIBRARIES).join(HIP_7).canonicalize();
            let library = library.with_context(|| {
                format!("{} has no {HIP_7}; remove it, to fetch it again", tree.display())
            })?;
            Ok(Hip { library, runner: Some(tree.join(debian::RUNNER)) })
        }
        (Some(version), _) => Ok(Hip { library: from_conda_forge(version, target)?, runner: None }),
    }
}

fn from_conda_forge(version: &str, target: &Path) -> Result<PathBuf> {
    let is_number = |part: &str| part.parse::<u8>().is_ok();
    ensure!(
        version.split('.').all(is_number) && version.split('.').next() == Some("6"),
        "the version is {version:?}, and must be 7, or one of HIP 6 such as 6.3.3"
    );
    let prefix = target.join(format!("hip-{version}"));
    let library = prefix.join("lib").join(HIP_6);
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
    let folders = folders.chain(FOLDERS.map(PathBuf::from));
    let mut files = folders.flat_map(|folder| [HIP_7, HIP_6].map(|name| folder.join(name)));
    variable("RUDDLE_HIP_LIBRARY").map(PathBuf::from).or_else(|| files.find(|file| file.exists()))
}
