//! Why kernels could not be built.

use std::io;
use std::path::{Path, PathBuf};

/// Why kernels could not be built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A target's name is not one that kernels can be built for.
    #[error("unknown architecture `{0}`; the known ones are {known}, ptx", known = Vec::from_iter(ruddle_object::Processor::ALL.iter().map(|it| it.name())).join(", "))]
    UnknownTarget(String),
    /// A workspace has no kernel crate of some name.
    #[error("`{name}` is not one of the kernel crates: {}", known.join(", "))]
    UnknownCrate {
        /// The name.
        name: String,
        /// Those that it has.
        known: Vec<String>,
    },
    /// A feature was given as `dependency/feature`, and the GPU's build has no such dependency.
    #[error(
        "kernels have no dependency `{0}`; if it is optional, turn on the feature that enables it"
    )]
    UnknownDependency(String),
    /// No usable toolchain was found. The text gives the remedy.
    #[error("{0}")]
    Toolchain(String),
    /// rustc rejected the crate, and has printed why.
    #[error("could not compile `{name}` for {triple}")]
    Compile {
        /// The crate.
        name: String,
        /// rustc's target.
        triple: &'static str,
    },
    /// The program turns on a feature that changes a dependency, and that the GPU cannot have.
    #[error(
        "the program turns on the feature `{feature}` of `{package}`, which does not compile for \
         {triple}. It may change what that crate computes, so kernels cannot go without it. Turn it \
         off, or, if kernels use nothing that it changes, say so in their build.rs: \
         `ruddle_build::Embed::new().host_only(\"{package}/{feature}\").run()`"
    )]
    Feature {
        /// The dependency.
        package: String,
        /// Its feature.
        feature: String,
        /// rustc's target.
        triple: &'static str,
    },
    /// Kernels cannot be made to follow the host's build. The text says in what.
    #[error("{0}")]
    Host(String),
    /// The crate compiled, but cannot become code for one target.
    #[error("could not link `{name}` for {target}: {cause}")]
    Link {
        /// The crate.
        name: String,
        /// The target.
        target: crate::Target,
        /// What stands in the way, such as an undefined symbol.
        cause: String,
    },
    /// A program could not be started, or failed.
    #[error("`{program}` failed: {cause}")]
    Command {
        /// The program.
        program: String,
        /// What it printed, or why it did not start.
        cause: String,
    },
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// The system's error.
        cause: io::Error,
    },
}

impl From<ruddle_toolchain::Error> for Error {
    fn from(cause: ruddle_toolchain::Error) -> Self {
        Self::Toolchain(cause.to_string())
    }
}

/// Names the file in an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> crate::Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> crate::Result<T> {
        self.map_err(|cause| Error::File { path: path.to_owned(), cause })
    }
}
