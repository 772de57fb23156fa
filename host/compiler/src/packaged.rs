//! Building a kernel crate that came from a registry, or was vendored.
//!
//! Cargo cannot be run on such a crate: it would write a lock file into it, and want its
//! dev-dependencies. So it becomes the one dependency of an empty crate.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::error::At;
use crate::{Crate, Result};

/// `cargo package` leaves the first, and `cargo vendor` the second.
const MARKS: [&str; 2] = ["Cargo.toml.orig", ".cargo-checksum.json"];

/// The crate to build in place of `krate`, written under `work`, if `krate` is a packaged one.
pub fn wrap(krate: &Crate, work: &Path) -> Result<Option<Crate>> {
    let source = krate.manifest.with_file_name("");
    if !MARKS.iter().any(|mark| source.join(mark).exists()) {
        return Ok(None);
    }
    let name = format!("{}-wrapper", krate.name);
    // A string or a list of them is written alike in JSON and in TOML.
    let manifest = format!(
        "package = {{ name = {}, edition = '2024' }}\n\
         lib.path = 'lib.rs'\n\
         [workspace]\n\
         [dependencies.kernels]\n\
         package = {}\npath = {}\nfeatures = {}\ndefault-features = false\n",
        json!(name),
        json!(krate.name),
        json!(source.to_string_lossy()),
        json!(krate.features)
    );
    let folder = work.join(&name);
    fs::create_dir_all(&folder).at(&folder)?;
    for (file, text) in
        [("Cargo.toml", &*manifest), ("lib.rs", "#![no_std]\nextern crate kernels;\n")]
    {
        let path = folder.join(file);
        fs::write(&path, text).at(&path)?;
    }
    Ok(Some(Crate::new(name, folder.join("Cargo.toml"))))
}
