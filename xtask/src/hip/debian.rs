//! Unpacking Debian's HIP 7 in a folder, with all that it depends on.
//!
//! That includes a newer C library than the machine may have, so programs are started with the
//! folder's own loader. apt works on lists and a cache of ours, installs nothing and needs no root.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

const PACKAGE: &str = "libamdhip64-7";
/// What a HIP program that may use rocPRIM is compiled with. These need no other package, and run nothing.
const HEADERS: [&str; 3] = ["libamdhip64-dev", "librocprim-dev", "rocm-device-libs-22"];
/// AMD's HSA library goes in a folder within, which is searched last, so that ours can come first.
const HSA_PACKAGE: &str = "libhsa-runtime64";
const HSA_FOLDER: &str = "rocr";
/// The second is preferred only where the first does not have HIP 7 and all that it needs.
const SUITES: [&str; 2] = ["unstable", "experimental"];
const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";
const MIRROR_VARIABLE: &str = "RUDDLE_DEBIAN_MIRROR";
const OTHERWISE: &str = "install ROCm 7, or pass --version 6.3.3";

/// Where the libraries are in the folder.
pub const LIBRARIES: &str = "usr/lib/x86_64-linux-gnu";
/// A script in the folder, which starts the program that it is given.
pub const RUNNER: &str = "run";

/// The machine's hooks would refresh and clean the machine's own caches.
const CONFIGURATION: &str =
    "#clear APT::Update;\n#clear DPkg;\n#clear Acquire::IndexTargets::deb::DEP-11;\n";

/// The loader takes its path as an argument, so that the program's children keep the machine's C library.
fn runner() -> String {
    format!(
        r#"#!/bin/sh
tree=$(dirname "$0")
searched=$tree/{LIBRARIES}:${{LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}}$tree/{HSA_FOLDER}/{LIBRARIES}
program=$(command -v "$1") && [ -f "$program" ] || {{ echo "$1: no such program" >&2; exit 127; }}
[ "$(head -c 2 "$program")" != '#!' ] || {{ echo "$1 is a script; name its interpreter first" >&2; exit 126; }}
shift
exec "$tree/{LIBRARIES}/ld-linux-x86-64.so.2" --library-path "$searched" "$program" "$@"
"#
    )
}

/// What a tree holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Runtime,
    Headers,
}

/// Makes `tree`, unless it exists. It gets that name only once it is whole.
pub fn unpack(tree: &Path, part: Part) -> Result<()> {
    fs::create_dir_all(tree.parent().context("the folder has no parent")?)?;
    let lock = File::create(tree.with_extension("lock"))?;
    lock.lock()?;
    if tree.exists() {
        return Ok(());
    }
    let mirror = mirror()?;
    ensure!(
        Path::new(KEYRING).exists(),
        "Debian's HIP 7 is verified with {KEYRING}; install debian-archive-keyring"
    );
    eprintln!("Unpacking HIP 7 from {mirror} in {}", tree.display());
    let apt = Apt::new(tree.with_extension("partial"), &mirror)?;
    let unpacked = apt.folder.join("tree");
    for package in apt.download(part)? {
        let name = package.file_name().unwrap_or_default().to_string_lossy();
        let folder = unpacked.join(if name.starts_with(HSA_PACKAGE) { HSA_FOLDER } else { "" });
        fs::create_dir_all(&folder)?;
        output(Command::new("dpkg-deb").arg("--extract").arg(&package).arg(folder))?;
    }
    if part == Part::Runtime {
        fs::write(unpacked.join(RUNNER), runner())?;
        fs::set_permissions(unpacked.join(RUNNER), PermissionsExt::from_mode(0o755))?;
    }
    fs::rename(unpacked, tree)?;
    Ok(fs::remove_dir_all(apt.folder)?)
}

fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let ended = command.output().with_context(|| {
        format!("{name}, which fetches Debian's HIP 7, cannot be run; {OTHERWISE}")
    })?;
    let [stdout, stderr] = [&ended.stdout, &ended.stderr].map(|it| String::from_utf8_lossy(it));
    ensure!(ended.status.success(), "{name} failed:\n{stdout}{}", stderr.trim_end());
    Ok(stdout.into())
}

fn mirror() -> Result<String> {
    if let Some(chosen) = std::env::var(MIRROR_VARIABLE).ok().filter(|it| !it.is_empty()) {
        return Ok(chosen);
    }
    let mut apt = Command::new("apt-get");
    apt.args(["indextargets", "--no-release-info", "--format=$(COMPONENT) $(REPO_URI)"]);
    debians_among(&output(&mut apt)?).map(String::from).with_context(|| {
        format!("none of apt's sources is a Debian mirror; set {MIRROR_VARIABLE}, {OTHERWISE}")
    })
}

/// `sources` has a component and an address on each line. Cloud images keep a list of mirrors in a file.
fn debians_among(sources: &str) -> Option<&str> {
    let addresses = sources.lines().filter_map(|line| line.strip_prefix("main "));
    let mut addresses = addresses.map(|address| address.trim_end_matches('/'));
    addresses.find(|address| address.ends_with("/debian") || address.ends_with("/debian.list"))
}

/// apt, as on a machine that has no packages yet.
struct Apt {
    folder: PathBuf,
}

impl Apt {
    fn new(folder: PathBuf, mirror: &str) -> Result<Self> {
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        for part in ["lists/partial", "cache/archives/partial", "empty"] {
            fs::create_dir_all(folder.join(part))?;
        }
        let source =
            |suite| format!("deb [arch=amd64 signed-by={KEYRING}] {mirror} {suite} main\n");
        fs::write(folder.join("sources.list"), SUITES.map(source).concat())?;
        fs::write(folder.join("apt.conf"), CONFIGURATION)?;
        fs::write(folder.join("nothing"), "")?;
        Ok(Self { folder })
    }

    fn run(&self, arguments: &[&str]) -> Result<String> {
        let mut apt = Command::new("apt-get");
        // `download` writes to the current folder.
        apt.current_dir(self.folder.join("cache/archives"));
        apt.arg("--config-file").arg(self.folder.join("apt.conf"));
        for (option, place) in [
            ("Dir::Etc::SourceList=", "sources.list"),
            ("Dir::Etc::SourceParts=", "empty"),
            ("Dir::Etc::Preferences=", "nothing"),
            ("Dir::Etc::PreferencesParts=", "empty"),
            ("Dir::State::Status=", "nothing"),
            ("Dir::State::Lists=", "lists"),
            ("Dir::State::Extended_States=", "states"),
            ("Dir::Cache=", "cache"),
            ("Dir::Cache::Archives=", "cache/archives"),
        ] {
            let mut setting = OsString::from(option);
            setting.push(self.folder.join(place));
            apt.arg("--option").arg(setting);
        }
        for setting in [
            "APT::Default-Release=",
            "APT::Get::AllowUnauthenticated=false",
            "Acquire::AllowInsecureRepositories=false",
            "Acquire::Languages=none",
            "Debug::NoLocking=true",
        ] {
            apt.args(["--option", setting]);
        }
        output(apt.arg("--quiet").args(arguments))
    }

    /// The files of HIP's package and of those that it depends on, or else of the headers.
    fn download(&self, part: Part) -> Result<Vec<PathBuf>> {
        self.run(&["update", "--error-on=any"])?;
        let install = |suite, how| {
            self.run(&["install", how, "--yes", "--no-install-recommends", "-t", suite, PACKAGE])
        };
        let [first, second] = SUITES;
        let suite = if install(first, "--simulate").is_ok() { first } else { second };
        match part {
            Part::Runtime => install(suite, "--download-only")
                .with_context(|| format!("Debian's {PACKAGE} was not fetched; {OTHERWISE}"))?,
            Part::Headers => self.run(&[&["download", "-t", suite], &HEADERS[..]].concat())?,
        };
        let files = fs::read_dir(self.folder.join("cache/archives"))?;
        let mut files = files.map(|file| Ok(file?.path())).collect::<Result<Vec<_>>>()?;
        files.retain(|file| file.extension().is_some_and(|it| it == "deb"));
        Ok(files)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mirror_is_neither_the_security_archive_nor_a_vendors() {
        let others = "main http://a.example/debian-security/\n\
                      stable https://b.example/linux/debian/\n\
                      main https://c.example/rocm/apt/7.0/\n";
        assert_eq!(debians_among(others), None);
        for mirror in ["http://d.example/pub/debian", "mirror+file:/etc/apt/mirrors/debian.list"] {
            assert_eq!(debians_among(&format!("{others}main {mirror}/\n")), Some(mirror));
        }
    }
}
