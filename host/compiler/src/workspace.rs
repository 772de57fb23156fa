//! Finding the kernel crates of a workspace.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::{Crate, Error, Result, command};

/// A cargo workspace, or a package that is in none.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Workspace {
    /// The folder of its manifest.
    pub root: PathBuf,
    /// Where its build scripts keep kernels, and so the directory for a [`Builder`](crate::Builder).
    pub directory: PathBuf,
    /// The members whose build script uses this crate, with their default features.
    pub crates: Vec<Crate>,
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
    target_directory: PathBuf,
    workspace_root: PathBuf,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
    dependencies: Vec<Dependency>,
    features: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    kind: Option<String>,
}

impl Workspace {
    /// The workspace that cargo finds from `folder`.
    pub fn around(folder: &Path) -> Result<Self> {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.args(["metadata", "--no-deps", "--format-version", "1"]).current_dir(folder);
        let Metadata { packages, target_directory, workspace_root } = command::json(&mut cargo)?;
        let crates = packages.into_iter().filter_map(kernel_crate).collect();
        Ok(Self { root: workspace_root, directory: target_directory.join("kernels"), crates })
    }

    /// The kernel crate called `name`.
    pub fn member(&self, name: &str) -> Result<&Crate> {
        self.crates.iter().find(|krate| krate.name == name).ok_or_else(|| {
            let known = self.crates.iter().map(|krate| krate.name.clone()).collect();
            Error::UnknownCrate { name: name.into(), known }
        })
    }
}

fn kernel_crate(package: Package) -> Option<Crate> {
    let is_ours = |it: &&Dependency| it.name == env!("CARGO_PKG_NAME");
    package.dependencies.iter().filter(is_ours).find(|it| it.kind.as_deref() == Some("build"))?;
    let mut krate = Crate::new(package.name, package.manifest_path);
    krate.features.extend(package.features.contains_key("default").then(|| "default".into()));
    Some(krate)
}
