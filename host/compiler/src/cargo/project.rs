//! The workspace whose lock file, patches and profiles govern a build.

use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::{Caller, PackageId};
use crate::error::At;
use crate::{Result, Toolchain, cache, command};

/// `cargo package` leaves the first, and `cargo vendor` the second.
const MARKS: [&str; 2] = ["Cargo.toml.orig", ".cargo-checksum.json"];

pub struct Project {
    pub root: PathBuf,
    /// The root's `Cargo.toml`.
    pub manifest: Value,
    /// The folders of its members. A package from a registry is not even its own member.
    pub members: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Metadata {
    workspace_root: PathBuf,
    workspace_members: Vec<PackageId>,
}

impl Project {
    /// The workspace of the package or virtual `manifest`.
    pub fn around(manifest: &Path, caller: &Caller, toolchain: &Toolchain) -> Result<Self> {
        let (mut root, mut members) = (manifest.with_file_name(""), Vec::new());
        // Cargo would take such a package for a stray one of the workspace that it was vendored into.
        if !MARKS.iter().any(|mark| root.join(mark).exists()) {
            let mut cargo = caller.cargo(toolchain, "metadata");
            cargo.args(["--no-deps", "--format-version=1", "--manifest-path"]).arg(manifest);
            let found: Metadata = command::json(&mut cargo)?;
            root = found.workspace_root;
            members.extend(found.workspace_members.iter().filter_map(PackageId::folder));
        }
        Ok(Self { manifest: Self::read(&root.join("Cargo.toml"))?, root, members })
    }

    /// A TOML file, or null if there is none.
    pub fn read(path: &Path) -> Result<Value> {
        let parse = |text: String| toml::from_str(&text).map_err(io::Error::other).at(path);
        cache::read(path)?.map_or(Ok(Value::Null), parse)
    }

    pub fn lock_file(&self) -> PathBuf {
        self.root.join("Cargo.lock")
    }

    /// The sources that the lock file has for a package. A path has none.
    pub fn sources(&self, name: &str, version: &str) -> Result<Vec<Option<String>>> {
        let lock = Self::read(&self.lock_file())?;
        let packages = lock["package"].as_array().into_iter().flatten();
        let matching = packages.filter(|it| it["name"] == name && it["version"] == version);
        Ok(matching.map(|it| it["source"].as_str().map(Into::into)).collect())
    }

    /// Its `[patch]` or `[replace]` table, with paths that hold from anywhere.
    pub fn overrides(&self, table: &str) -> Value {
        fn anchor(value: &mut Value, root: &Path) {
            for (key, value) in value.as_object_mut().into_iter().flatten() {
                match value {
                    Value::String(path) if key == "path" => {
                        *path = root.join(&path).to_string_lossy().into();
                    }
                    _ => anchor(value, root),
                }
            }
        }
        let mut table = self.manifest[table].clone();
        anchor(&mut table, &self.root);
        table
    }
}
