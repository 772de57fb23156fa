//! rustc's half of the work: a crate and all it depends on, as one unoptimised LLVM module.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;
use std::{env, fs};

use crate::error::At;
use crate::stamp::{Stamp, hash};
use crate::target::Vendor;
use crate::toolchain::cargo_home;
use crate::{Crate, Error, Result, Toolchain, command, library, packaged};

/// Set for the nested cargo, so that the crate's build script does not start another.
pub const NESTED_VARIABLE: &str = "RUDDLE_DEVICE_BUILD";

const RUSTC_FLAGS: &[&str] = &[
    // LLVM must not run before the link step has marked functions `convergent`.
    "-Cno-prepopulate-passes",
    // This pass copies a barrier into both arms of a branch.
    "-Zmir-enable-passes=-JumpThreading",
];

/// A profile of our own, so that the user's release profile cannot change a kernel.
const PROFILE: &str = "ruddle";
const PROFILE_SETTINGS: &[&str] = &[
    "inherits='release'",
    "opt-level=3",
    "lto=true",
    "panic='abort'",
    "codegen-units=1",
    "debug=false",
    "incremental=false",
];

/// Of cargo's and rustc's variables, the nested cargo inherits only those that begin like these.
/// The rest describe the host's build.
const INHERITED: &[&str] = &[
    "CARGO_HOME",
    "CARGO_HTTP_",
    "CARGO_NET_",
    "CARGO_REGISTRIES_",
    "CARGO_REGISTRY_",
    "CARGO_TERM_",
    "CARGO_MAKEFLAGS",
    "CARGO_BUILD_JOBS",
    "RUSTUP_HOME",
];

/// Compiles `krate` to `product`, unless that is fresh. `work` is the nested cargo's directory.
pub fn compile(
    krate: &Crate,
    vendor: Vendor,
    toolchain: &Toolchain,
    work: &Path,
    product: &Path,
) -> Result<Stamp> {
    let settings = hash((
        toolchain.version(),
        &krate.manifest,
        &krate.features,
        include_str!("bitcode.rs"),
        include_str!("library.rs"),
        include_str!("packaged.rs"),
    ));
    if let Some(stamp) = Stamp::fresh(product, settings) {
        return Ok(stamp);
    }
    Stamp::remove(product)?;
    let (start, triple) = (SystemTime::now(), vendor.triple());
    let mut emit = OsString::from("--emit=llvm-bc=");
    emit.push(product);
    let library = library::workspace(&toolchain.source)?;
    let mut cargo = cargo(toolchain, vendor, &library);
    let wrapper = packaged::wrap(krate, work)?;
    let root = wrapper.as_ref().unwrap_or(krate);
    // Cargo looks upwards for its configuration. A registry's crates lie outside the user's project.
    let is_downloaded = wrapper.is_some() && krate.manifest.starts_with(cargo_home());
    cargo.current_dir(if is_downloaded { root } else { krate }.manifest.with_file_name(""));
    cargo.args(["rustc", "--quiet", "--lib", "--crate-type", "cdylib", "--target", triple]);
    cargo.args(["-Zbuild-std=core", "-Zbuild-std-features="]);
    cargo.args([
        "--profile",
        PROFILE,
        "--no-default-features",
        "--features",
        &root.features.join(","),
    ]);
    for setting in PROFILE_SETTINGS {
        cargo.args(["--config", &format!("profile.{PROFILE}.{setting}")]);
    }
    cargo.args(["--message-format", "json-render-diagnostics"]);
    cargo.arg("--manifest-path").arg(&root.manifest);
    cargo.env("CARGO_TARGET_DIR", work).env("CARGO_BUILD_BUILD_DIR", work);
    // With `true` as the linker there is no library, so cargo always runs this last rustc.
    // `linker-plugin-lto` spares it seconds of making machine code that nothing would read.
    cargo.args(["--", "-Clinker=true", "-Clinker-plugin-lto"]).arg(emit);
    let output = cargo.stderr(Stdio::inherit()).output();
    let output = output.map_err(|cause| command::failure(&cargo, cause))?;
    let name = last_artifact(&output.stdout).filter(|_| output.status.success());
    let name = name.ok_or_else(|| Error::Compile { name: krate.name.clone(), triple })?;
    let listing = work.join(triple).join(PROFILE).join(name).with_extension("d");
    let listing = fs::read_to_string(&listing).at(&listing)?;
    Stamp::write(product, settings, sources(&listing, &[&toolchain.source, &library, work]), start)
}

fn cargo(toolchain: &Toolchain, vendor: Vendor, library: &Path) -> Command {
    let mut cargo = Command::new(toolchain.program("cargo"));
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        let ours = ["CARGO", "RUST", "CLIPPY"].iter().any(|start| text.starts_with(start));
        if ours && !INHERITED.iter().any(|start| text.starts_with(start)) {
            cargo.env_remove(&name);
        }
    }
    let mut flags: Vec<_> = RUSTC_FLAGS.iter().map(|&flag| flag.to_owned()).collect();
    flags.push(format!("-Ctarget-cpu={}", vendor.placeholder()));
    if vendor == Vendor::Amd {
        // The link step makes the emulator's source lines of these.
        flags.push("-Cdebuginfo=line-tables-only".into());
    }
    // Panic locations end up in the code, which must not depend on where things are installed.
    flags.push(format!("--remap-path-prefix={}=cargo", cargo_home().display()));
    flags.push(format!("--remap-path-prefix={}=library", library.display()));
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    cargo.env("RUSTC", toolchain.program("rustc")).env("LD_LIBRARY_PATH", toolchain.libraries());
    cargo.env("RUSTC_BOOTSTRAP", "1").env("__CARGO_TESTS_ONLY_SRC_ROOT", library);
    cargo.env(NESTED_VARIABLE, "1");
    cargo
}

/// The name of the last thing that cargo's messages say it built.
fn last_artifact(messages: &[u8]) -> Option<String> {
    let messages = serde_json::Deserializer::from_slice(messages).into_iter::<serde_json::Value>();
    let artifacts = messages
        .map_while(|message| message.ok())
        .filter(|message| message["reason"] == "compiler-artifact");
    Some(artifacts.last()?["target"]["name"].as_str()?.to_owned())
}

/// The user's files in cargo's dependency listing, with the manifests and lock files above them.
fn sources(listing: &str, ours: &[&Path]) -> Vec<PathBuf> {
    let listed = prerequisites(listing).into_iter();
    let mut files: BTreeSet<_> =
        listed.filter(|path| !ours.iter().any(|folder| path.starts_with(folder))).collect();
    let folders: BTreeSet<_> = files.iter().flat_map(|path| path.ancestors().skip(1)).collect();
    let manifests = folders
        .iter()
        .flat_map(|folder| ["Cargo.toml", "Cargo.lock"].map(|name| folder.join(name)));
    let manifests: Vec<_> = manifests.filter(|path| path.exists()).collect();
    files.extend(manifests);
    files.into_iter().collect()
}

/// The files after the colon of a Makefile rule, in which a backslash escapes a space.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let rule = rule.lines().next().unwrap_or_default().replace("\\ ", "\0");
    rule.split(' ').skip(1).map(|path| path.replace('\0', " ").into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn listed_paths_may_hold_spaces() {
        let listed = prerequisites("/my\\ work/out.elf: /my\\ work/lib.rs /b.rs\n");
        assert_eq!(listed, ["/my work/lib.rs", "/b.rs"].map(PathBuf::from));
    }
}
