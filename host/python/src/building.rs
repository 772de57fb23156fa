//! Building a kernel crate.

use std::path::PathBuf;

use pyo3::prelude::*;
use ruddle_build::{Builder, Target, Toolchain, Workspace};

use crate::errors::BuildError;

/// The bundle of the crate in `folder`, which is absolute. It loads LLVM, so it is called in a process of its own.
#[pyfunction]
pub fn build(folder: PathBuf, arch: Vec<String>, features: Vec<String>) -> PyResult<Vec<u8>> {
    let build = || -> Result<_, Box<dyn std::error::Error>> {
        let targets = arch.iter().map(|it| it.parse()).collect::<Result<Vec<Target>, _>>()?;
        let targets = if targets.is_empty() { Target::defaults()? } else { targets };
        let Workspace { directory, crates, .. } = Workspace::around(&folder)?;
        let Some(mut krate) = crates.into_iter().find(|it| it.manifest.parent() == Some(&folder))
        else {
            let why =
                "is no kernel crate, which is one with `ruddle-build` among its build-dependencies";
            return Err(format!("{} {why}", folder.display()).into());
        };
        krate.features.extend(features);
        Ok(Builder::new(directory, Toolchain::install()?).build(&krate, &targets)?.bundle)
    };
    build().map_err(|cause| BuildError::new_err(cause.to_string()))
}
