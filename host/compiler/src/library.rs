//! The workspace from which cargo builds `core`.
//!
//! That of rust-src holds all of `std`, whose dependencies cargo would look up in a registry. A project
//! that vendors its own has none of them. So this one has links to the same folders, and asks for no more
//! than `alloc`, which needs only those.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io, process};

use crate::Result;
use crate::cache::hash;
use crate::error::At;
use ruddle_toolchain::store;

const FILES: [(&str, &str); 3] = [
    (
        "Cargo.toml",
        "package = { name = 'sysroot', edition = '2024' }
        lib.path = 'lib.rs'
        workspace.resolver = '1'
        dependencies.alloc = { path = 'alloc', features = ['compiler-builtins-mem'] }",
    ),
    ("Cargo.lock", "version = 4"),
    ("lib.rs", ""),
];

/// The workspace for the rust-src in `source`, which is made the first time. Inside a project, cargo
/// would name its files by relative paths, and those would end up in the code.
pub fn workspace(source: &Path) -> Result<PathBuf> {
    let root = store().join(format!("library-{:x}", hash((source, FILES))));
    if !root.exists() {
        // Other builds may be making it too, and must never see a part of it.
        let thread = hash(std::thread::current().id());
        let new = root.with_extension(format!("{}-{thread:x}", process::id()));
        fill(&new, source).at(&new)?;
        fs::rename(&new, &root).or_else(|_| fs::remove_dir_all(&new)).at(&root)?;
    }
    Ok(root)
}

fn fill(root: &Path, source: &Path) -> io::Result<()> {
    fs::create_dir_all(root)?;
    for entry in fs::read_dir(source)? {
        let entry = entry?;
        if entry.path().is_dir() {
            symlink(entry.path(), root.join(entry.file_name()))?;
        }
    }
    FILES.into_iter().try_for_each(|(name, text)| fs::write(root.join(name), text))
}
