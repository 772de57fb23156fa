//! The nested cargo, which builds a crate and its dependencies for one vendor's GPUs.

mod caller;
mod graph;
mod inputs;
mod project;
mod root;

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::{self, IsTerminal};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use ruddle_contract::request::NESTED_VARIABLE;
use ruddle_toolchain::cargo_home;
use serde::Deserialize;

pub use self::caller::Caller;
pub use self::graph::{Edge, Graph, PackageId, Unit};
pub use self::inputs::{Inputs, Listing, script_output};
pub use self::project::Project;
pub use self::root::{Request, Root, Settings};
use crate::error::At;
use crate::target::Vendor;
use crate::{Result, Target, Toolchain, cache, command, library};

/// A profile must descend from one of the user's, and so gets the settings that cargo's configuration
/// has for single packages. These flags come after any such.
const PROFILE_FLAGS: &[&str] = &["-Copt-level=3", "-Ccodegen-units=1"];

/// What cargo tells a crate or a build script that it does not tell all. If we run within one, these
/// describe another build than the GPU's. The descriptors of a job server do not reach us.
const CLEARED: [&str; 5] =
    ["OUT_DIR", "CARGO_PRIMARY_PACKAGE", "CARGO_BIN_NAME", "CARGO_MAKEFLAGS", "MAKEFLAGS"];

/// To cargo, no package is in the root's workspace. It would hash their absolute paths into their symbols,
/// which decide the order of the code, and so this drops that hash where we have given another. It also
/// compiles the project's packages in the project's root, as the host's cargo does. And it sets
/// `ruddle_nested` for this crate and for cargo's choice of its dependencies, which no flag of cargo's reaches.
/// rustc makes machine code of `compiler_builtins` that nothing reads, so this has it skip the optional passes.
const RUSTC_WRAPPER: &str = r#"#!/usr/bin/env bash
[[ " $* " == *" -Cmetadata=ruddle-"* ]] && set -- "${@/#metadata=*/metadata=}"
[[ " $* " =~ " --print=cfg "|" --crate-name ruddle_build " ]] && set -- "$@" --cfg=ruddle_nested
[[ " $* " == *" --crate-name compiler_builtins "* ]] && set -- "$@" -Cllvm-args=-opt-bisect-{limit,verbose}=0
for flag; do
    [[ $flag =~ ^--remap-path-prefix=(.*)=$ ]] && cd "${BASH_REMATCH[1]}"
done
exec "$@"
"#;

/// We want the bitcode beside the library, whose name has a hash that cargo tells nobody. So the
/// library that this makes holds its own path.
const LINKER: &str = r#"#!/usr/bin/env bash
while [[ $# -gt 0 && $1 != -o ]]; do shift; done
printf %s "${2#"${0%/*}"/}" >"$2"
"#;

/// The nested cargo, while it has its directory to itself.
pub struct Cargo<'a> {
    pub vendor: Vendor,
    caller: &'a Caller,
    toolchain: &'a Toolchain,
    work: &'a Path,
    library: PathBuf,
    flags: Vec<String>,
    /// Added to the caller's.
    pub environment: Vec<(String, String)>,
    _turn: File,
}

/// How a build went.
pub struct Outcome {
    pub is_success: bool,
    /// What cargo and rustc said.
    pub log: String,
    pub messages: Vec<Message>,
}

/// A unit that was built or was fresh.
#[derive(Deserialize)]
pub struct Message {
    pub package_id: PackageId,
    /// What a compiler made.
    #[serde(default)]
    pub filenames: Vec<PathBuf>,
    /// Where a build script ran.
    pub out_dir: Option<PathBuf>,
}

impl Outcome {
    /// A crate that lacks `std` has thousands more, which say nothing new.
    pub fn first_error(&self) -> &str {
        let errors = &self.log[self.log.find("error").unwrap_or(0)..];
        errors.split_inclusive("\n\n").next().unwrap_or_default()
    }
}

impl<'a> Cargo<'a> {
    /// Waits for its turn in `work`. `flags` are for every crate that runs on the GPU.
    pub fn new(
        vendor: Vendor,
        caller: &'a Caller,
        toolchain: &'a Toolchain,
        work: &'a Path,
        flags: &[&str],
    ) -> Result<Self> {
        let (library, _turn) = (library::workspace(toolchain.source())?, cache::lock(work)?);
        // Cargo cleans no directory that lacks this, and writes it only into those that it makes itself.
        cache::replace(
            &work.join("CACHEDIR.TAG"),
            b"Signature: 8a477f597d28d172789f06886806bc55\n",
        )?;
        for (name, text) in [("rustc-wrapper", RUSTC_WRAPPER), ("linker", LINKER)] {
            let path = work.join(name);
            cache::replace(&path, text.as_bytes())?;
            fs::set_permissions(&path, Permissions::from_mode(0o755)).at(&path)?;
        }
        let mut flags = Vec::from_iter(flags.iter().chain(PROFILE_FLAGS).map(|&it| it.to_owned()));
        flags.push(format!("-Ctarget-cpu={}", Target::placeholder(vendor).processor()));
        // Panic locations end up in the code, which must not depend on where things are installed.
        flags.push(format!("--remap-path-prefix={}=cargo", cargo_home().display()));
        flags.push(format!("--remap-path-prefix={}=library", library.display()));
        Ok(Self { vendor, caller, toolchain, work, library, flags, environment: Vec::new(), _turn })
    }

    /// Brings the lock file of the workspace around `manifest` up to date, as any build there would.
    pub fn resolve(&self, manifest: &Path) -> Result<()> {
        let mut cargo = self.command("tree", manifest);
        command::output(cargo.args(["--depth=0", "--edges=normal"])).map(drop)
    }

    /// What a build of `package` consists of.
    pub fn graph(&self, root: &Root, package: &str) -> Result<Graph> {
        let mut cargo = self.rustc(root, package, "rlib");
        command::json(cargo.args(["--unit-graph", "-Zunstable-options"]))
    }

    /// Removes every build of `package`, for both vendors.
    pub fn clean(&self, root: &Root, package: &PackageId) -> Result<()> {
        let mut cargo = self.command("clean", &root.manifest());
        cargo.args([Vendor::Amd, Vendor::Nvidia].iter().flat_map(|it| ["--target", it.triple()]));
        cargo.args(["--package", package.name(), "--profile", root::PROFILE]);
        command::output(cargo.arg("--target-dir").arg(self.work)).map(drop)
    }

    /// Whether a dependency compiles.
    pub fn compiles(&self, root: &Root, package: &PackageId) -> Result<Outcome> {
        let mut cargo = self.building("build", root, package.as_str());
        self.run(cargo.arg("--lib"), &[])
    }

    /// Builds `package` and all that it depends on into one module.
    pub fn build(&self, root: &Root, package: &PackageId) -> Result<Outcome> {
        let mut linker = OsString::from("-Clinker=");
        linker.push(self.work.join("linker"));
        // `linker-plugin-lto` spares rustc seconds of making machine code that nothing would read. By the last
        // flag, `instance!` knows the crate whose bundle this is.
        let flags = [linker, "-Clinker-plugin-lto".into(), "--emit=llvm-bc".into()];
        self.run(&mut self.rustc(root, package.as_str(), "cdylib"), &flags)
    }

    /// The bitcode of a successful [`build`](Self::build).
    pub fn module(&self, outcome: &Outcome) -> Result<PathBuf> {
        let library = outcome.messages.last().and_then(|it| it.filenames.first());
        let library = library.expect("cargo names what it built");
        Ok(self.work.join(fs::read_to_string(library).at(library)?).with_extension("bc"))
    }

    /// The folders whose files are not the user's.
    pub fn own_folders(&self) -> [&Path; 3] {
        [self.toolchain.source(), &self.library, self.work]
    }

    fn run(&self, cargo: &mut Command, flags: &[OsString]) -> Result<Outcome> {
        cargo.arg("--message-format=json-render-diagnostics");
        if !flags.is_empty() {
            cargo.arg("--").args(flags);
        }
        let output = cargo.output().map_err(|cause| command::failure(cargo, cause))?;
        // Macros may print here too.
        let lines = output.stdout.split(|&byte| byte == b'\n');
        Ok(Outcome {
            is_success: output.status.success(),
            log: String::from_utf8_lossy(&output.stderr).into_owned(),
            messages: lines.filter_map(|line| serde_json::from_slice(line).ok()).collect(),
        })
    }

    fn rustc(&self, root: &Root, package: &str, kind: &str) -> Command {
        let mut cargo = self.building("rustc", root, package);
        cargo.args(["--lib", "--crate-type", kind]);
        cargo
    }

    fn building(&self, subcommand: &str, root: &Root, package: &str) -> Command {
        let mut cargo = self.command(subcommand, &root.manifest());
        cargo.args(["--package", package, "--profile", root::PROFILE]);
        cargo.args(["-Zbuild-std=core", "-Zbuild-std-features="]);
        if self.vendor == Vendor::Amd {
            // The link step makes the emulator's source lines of these.
            cargo
                .args(["--config", &format!("profile.{}.debug='line-tables-only'", root::PROFILE)]);
        }
        cargo.arg("--target-dir").arg(self.work);
        cargo
    }

    fn command(&self, subcommand: &str, manifest: &Path) -> Command {
        let mut cargo = self.caller.cargo(self.toolchain, subcommand);
        cargo.args(["--target", self.vendor.triple(), "--manifest-path"]).arg(manifest);
        if !io::stderr().is_terminal() {
            cargo.arg("--color=never");
        } else if self.caller.variable("CARGO_TERM_COLOR").is_none() {
            cargo.arg("--color=always");
        }
        for name in CLEARED {
            cargo.env_remove(name);
        }
        cargo.envs(self.environment.iter().cloned());
        cargo.env("CARGO_BUILD_BUILD_DIR", self.work).env("CARGO_INCREMENTAL", "0");
        cargo.env("CARGO_ENCODED_RUSTFLAGS", self.flags.join("\x1f"));
        cargo.env("RUSTC_WRAPPER", self.work.join("rustc-wrapper"));
        cargo.env_remove("RUSTC_WORKSPACE_WRAPPER").env(NESTED_VARIABLE, "1");
        cargo.env("__CARGO_TESTS_ONLY_SRC_ROOT", &self.library);
        // Otherwise all builds of a `cdylib` have one name, and each replaces the last.
        cargo.env("__CARGO_DEFAULT_LIB_METADATA", "ruddle");
        cargo
    }
}
