//! Asking the host's compiler how it lays out the structs and enums that a crate's kernels take.
//!
//! Stable Rust gives a type's name, size and alignment, but not its fields, and `cfg` can change those alone.
//! So if the bundle has such an item, the compiler is run once more with the same arguments, for an object
//! with debug information.

use std::error::Error;
use std::os::unix::process::parent_id;
use std::process::Command;
use std::{fs, process};

use ruddle_contract::description::PROBE_VARIABLE;
use ruddle_contract::request::FOLDER;
use ruddle_contract::signature::Signatures;

use super::Host;
use crate::command::values;
use crate::layouts;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The options that say what is written, and where. None of them changes a type.
const REPLACED: [&str; 6] =
    ["--emit", "--out-dir", "--error-format", "--json", "--cap-lints", "-o"];
/// Of each of these, the last one given counts.
const CODEGEN: [&str; 7] = [
    "-Copt-level=0",
    "-Cdebuginfo=2",
    "-Csplit-debuginfo=off",
    "-Ccodegen-units=1",
    "-Clto=off",
    "-Clinker-plugin-lto=no",
    "-Cstrip=none",
];

impl Host {
    /// The signatures in `bundle` that have composite items, with the host's fields.
    ///
    /// A failure stops no build: its likely cause is a mistake in the crate, which the compiler is about to
    /// report. Otherwise the runtime gives it, when it refuses a kernel whose items it cannot check.
    pub fn layouts(&self, bundle: &[u8]) -> std::result::Result<String, String> {
        let layouts = || -> Result<String> {
            let mut kinds = values(&self.arguments, "--emit").flat_map(|kinds| kinds.split(','));
            let mut signatures = composite(bundle)?;
            // No program comes of a check.
            if !kinds.any(|kind| kind == "link") || signatures.items_mut().next().is_none() {
                return Ok(String::new());
            }
            layouts::fill(&mut signatures, &self.probe()?)?;
            Ok(signatures.to_string())
        };
        layouts().map_err(|cause| cause.to_string().replace('\0', ""))
    }

    fn probe(&self) -> Result<Vec<u8>> {
        let mut rustc = Command::new(fs::read_link(format!("/proc/{}/exe", parent_id()))?);
        let mut arguments = self.arguments.iter().peekable();
        while let Some(argument) = arguments.next() {
            let name = argument.split('=').next().unwrap_or_default();
            let is_incremental =
                |next: &&String| argument == "-C" && next.starts_with("incremental=");
            if REPLACED.contains(&argument.as_str()) {
                arguments.next();
            } else if !REPLACED.contains(&name) && arguments.next_if(is_incremental).is_none() {
                rustc.arg(argument);
            }
        }
        // Left alone, that setting would follow the level of optimisation.
        rustc.args(CODEGEN).arg(format!("-Cdebug-assertions={}", self.has_assertions()));
        // A library and its tests are compiled at once.
        let path = self.out.join(FOLDER).join(format!("probe-{}.o", process::id()));
        rustc.args(["--cap-lints=allow", "--error-format=short", "--emit=obj", "-o"]).arg(&path);
        // Cargo's job server does not reach us.
        crate::command::output(rustc.env(PROBE_VARIABLE, "1").env_remove("CARGO_MAKEFLAGS"))?;
        let object = fs::read(&path)?;
        fs::remove_file(path)?;
        Ok(object)
    }
}

fn composite(bundle: &[u8]) -> Result<Signatures> {
    let mut all = ruddle_object::all_signatures(bundle)?;
    all.kernels.retain(|it| it.parameters.iter().any(|it| it.item.is_composite()));
    all.globals.retain(|it| it.item.is_composite());
    Ok(all)
}
