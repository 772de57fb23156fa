//! Where a new project gets Ruddle from.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

const CRATES_IO: [&str; 2] =
    ["registry+https://github.com/rust-lang/crates.io-index", "sparse+https://index.crates.io/"];

#[derive(Debug, PartialEq)]
pub enum Origin {
    Checkout(PathBuf),
    Git {
        url: String,
        commit: Option<String>,
    },
    /// crates.io or what replaces it, or else the registry of this index.
    Registry(Option<String>),
}

impl Origin {
    pub fn checkout(path: &Path) -> Result<Self> {
        let root = path.canonicalize().with_context(|| path.display().to_string())?;
        let has_crates = root.join("host/runtime/Cargo.toml").exists();
        ensure!(has_crates, "{} is not a checkout of Ruddle", path.display());
        Ok(Self::Checkout(root))
    }

    /// Where this command came from. `cargo install` records that beside its `bin`.
    pub fn own(package: &str) -> Self {
        let recorded = || {
            let record = env::current_exe().ok()?.parent()?.with_file_name(".crates2.json");
            let record: Value = serde_json::from_slice(&fs::read(record).ok()?).ok()?;
            let start = format!("{package} {} (", env!("CARGO_PKG_VERSION"));
            let mut ids = record["installs"].as_object()?.keys();
            Self::from_source(ids.find_map(|id| id.strip_prefix(&start)?.strip_suffix(')'))?)
        };
        recorded().unwrap_or_else(|| Self::around(env!("CARGO_MANIFEST_DIR").as_ref()))
    }

    /// Reads cargo's name for a source.
    fn from_source(source: &str) -> Option<Self> {
        Some(match source.split_once('+')? {
            _ if CRATES_IO.contains(&source) => Self::Registry(None),
            ("git", rest) => {
                let (url, commit) = rest.rsplit_once('#')?;
                Self::Git { url: url.split('?').next()?.into(), commit: Some(commit.into()) }
            }
            ("path", url) => {
                let folder = percent_decode_str(url.strip_prefix("file://")?).decode_utf8().ok()?;
                Self::around(Path::new(&*folder))
            }
            ("registry", index) => Self::Registry(Some(index.into())),
            _ => Self::Registry(Some(source.into())),
        })
    }

    /// For this crate's own `folder`, which has no siblings if it was packaged.
    fn around(folder: &Path) -> Self {
        Self::checkout(&folder.join("../..")).unwrap_or(Self::Registry(None))
    }

    /// The dependency on the crate that a checkout has in `folder`. JSON's strings are TOML's too.
    pub fn dependency(&self, folder: &str) -> String {
        let version = json!(env!("CARGO_PKG_VERSION"));
        match self {
            Self::Checkout(root) => {
                format!("{{ path = {} }}", json!(root.join(folder).to_string_lossy()))
            }
            Self::Git { url, commit: None } => format!("{{ git = {} }}", json!(url)),
            Self::Git { url, commit } => {
                format!("{{ git = {}, rev = {} }}", json!(url), json!(commit))
            }
            Self::Registry(None) => version.to_string(),
            Self::Registry(index) => {
                format!("{{ version = {version}, registry-index = {} }}", json!(index))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dependency(source: &str) -> String {
        Origin::from_source(source).unwrap().dependency("host/runtime")
    }

    #[test]
    fn each_kind_of_source_gives_its_dependency() {
        let version = format!("{:?}", env!("CARGO_PKG_VERSION"));
        assert_eq!(
            dependency("git+file:///a%20b?branch=x#1f"),
            r#"{ git = "file:///a%20b", rev = "1f" }"#
        );
        assert_eq!(dependency(CRATES_IO[0]), version);
        assert_eq!(dependency("path+file:///gone/vendor/ruddle-cli"), version);
        assert!(
            dependency("sparse+https://example.org/")
                .ends_with(r#"= "sparse+https://example.org/" }"#)
        );
        let own = dependency(concat!("path+file://", env!("CARGO_MANIFEST_DIR")));
        assert!(own.starts_with("{ path = ") && own.ends_with("/host/runtime\" }"), "{own}");
    }

    #[test]
    fn a_url_stays_text() {
        let origin = Origin::Git { url: "a\" }\n[b".into(), commit: None };
        assert_eq!(origin.dependency(""), r#"{ git = "a\" }\n[b" }"#);
    }
}
