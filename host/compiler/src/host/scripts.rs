//! Giving the GPU's build what a build script gave the host's.
//!
//! A script runs once for each target, at different times. It may read the clock, its profile, or
//! something that it never declared to cargo, and `cargo clean -p` runs it again for the host alone.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use ruddle_contract::request::FOLDER;

use crate::cargo::{Graph, Listing, Message, script_output};
use crate::error::At;
use crate::{Result, cache};

/// A script with none of these in its source cannot know what it builds for, or with which compiler.
const TARGET_WORDS: [&str; 7] = [
    "\"TARGET\"",
    "CARGO_CFG_TARGET",
    "CARGO_CFG_UNIX",
    "CARGO_CFG_PANIC",
    "CARGO_CFG_\"",
    "CARGO_CFG_{",
    "\"RUSTC\"",
];

/// What a script's run left.
#[derive(PartialEq)]
struct Output {
    /// What it told cargo about the crate, with a zero byte for `OUT_DIR`.
    directives: Vec<String>,
    files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Output {
    fn read(out: &Path) -> Result<Self> {
        let text = cache::read(&script_output(out))?.unwrap_or_default();
        let directives = text.lines().filter(|line| is_directive(line));
        let directives = directives.map(|it| it.replace(&*out.to_string_lossy(), "\0")).collect();
        let mut files = BTreeMap::new();
        for path in cache::files(out) {
            let name = path.strip_prefix(out).unwrap_or(&path);
            if !name.starts_with(FOLDER) {
                files.insert(name.into(), fs::read(&path).at(&path)?);
            }
        }
        Ok(Self { directives, files })
    }

    /// Cargo then compiles the crate again, and leaves the script alone.
    fn write(&self, out: &Path) -> Result<()> {
        fs::remove_dir_all(out).and_then(|()| fs::create_dir(out)).at(out)?;
        for (name, contents) in &self.files {
            let path = out.join(name);
            fs::create_dir_all(path.with_file_name(""))
                .and_then(|()| fs::write(&path, contents))
                .at(&path)?;
        }
        let path = script_output(out);
        let old = cache::read(&path)?.unwrap_or_default();
        let kept = old.lines().filter(|line| !is_directive(line)).map(String::from);
        let new = self.directives.iter().map(|it| it.replace('\0', &out.to_string_lossy()));
        fs::write(&path, String::from_iter(kept.chain(new).map(|line| line + "\n"))).at(&path)
    }
}

fn is_directive(line: &str) -> bool {
    let key = line.strip_prefix("cargo:").map(|it| it.trim_start_matches(':'));
    key.is_some_and(|key| !key.starts_with("rerun-if-") && !key.starts_with("warning="))
}

/// Brings the unit `run` of the GPU's build in line with the host's run in `host_out`. Returns whether
/// that changed anything.
pub fn align(graph: &Graph, run: usize, host_out: &Path, messages: &[Message]) -> Result<bool> {
    let unit = &graph.units[run];
    let outs = messages.iter().filter(|it| it.package_id == unit.pkg_id);
    // A package may be built both for the GPU and for a build script.
    let is_this = |out: &&PathBuf| {
        let triple = out.ancestors().nth(4).and_then(|it| it.file_name()?.to_str());
        graph.units[graph.root()].platform.as_deref().eq(&triple) == unit.is_for_gpu()
    };
    let Some(out) = outs.filter_map(|it| it.out_dir.as_ref()).find(is_this) else {
        return Ok(false);
    };
    let (host, gpu) = (Output::read(host_out)?, Output::read(out)?);
    if host == gpu {
        return Ok(false);
    }
    if !knows_target(graph, run, messages)? {
        return host.write(out).map(|()| true);
    }
    // It may differ on purpose, so it only runs again when the host's has. Probes of the compiler, which
    // many published crates make, leave files that always differ.
    let (path, host_path) = (script_output(out), script_output(host_out));
    let may_matter = unit.pkg_id.is_editable() || host.directives != gpu.directives;
    let is_stale = may_matter && cache::modified(&path) < cache::modified(&host_path);
    if is_stale {
        fs::remove_file(&path).at(&path)?;
    }
    Ok(is_stale)
}

/// Whether the source of the script, or of a crate that it uses, asks for the target or the compiler.
fn knows_target(graph: &Graph, run: usize, messages: &[Message]) -> Result<bool> {
    let common = graph.common();
    let package = &graph.units[run].pkg_id;
    for index in graph.below([run], |_| true).difference(&common) {
        let unit = &graph.units[*index];
        // The scripts of those crates run for the host in both builds.
        if !unit.is_library() && !unit.is_for_gpu() && unit.pkg_id != *package {
            continue;
        }
        let is_script = |it: &&PathBuf| it.extension().is_none();
        let products = messages.iter().filter(|it| it.package_id == unit.pkg_id);
        let products = products.filter_map(|it| it.filenames.first());
        // The kernel crate's own library is no part of its script.
        for product in products.filter(|it| is_script(it) != unit.is_library()) {
            for file in Listing::of(product)?.files {
                let text = cache::read(&file)?.unwrap_or_default();
                if TARGET_WORDS.iter().any(|word| text.contains(word)) {
                    return Ok(true);
                }
            }
        }
    }
    Ok(false)
}
