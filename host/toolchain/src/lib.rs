//! The Rust toolchain that builds kernels: choosing it, and installing what it lacks.
//!
//! Use it through `ruddle-build`. It is a crate of its own, with no dependency, so that `ruddle-new` installs quickly.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt, fs};

/// The variable that names a toolchain of rustup's.
pub const TOOLCHAIN_VARIABLE: &str = "RUDDLE_TOOLCHAIN";
/// The version whose IR the link step is written in.
const LLVM_MAJOR: u32 = 22;

/// Why there is no toolchain. The text gives the remedy.
#[derive(Debug)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

type Result<T, E = Error> = std::result::Result<T, E>;

/// The toolchains that are tested, best first. One is recognised by its commit, because it may be
/// installed under any name.
const PINNED: [Pin; 2] = [
    Pin { name: "nightly-2026-05-20", commit: "e50aa6fba" },
    Pin { name: "1.95.0", commit: "59807616e" },
];
const SOURCE: &str = "lib/rustlib/src/rust/library";

struct Pin {
    name: &'static str,
    commit: &'static str,
}

/// A Rust toolchain, with the source of `core`.
#[derive(Clone, Debug)]
pub struct Toolchain {
    sysroot: PathBuf,
    /// The first line of `rustc -vV`.
    version: String,
    host: String,
    source: PathBuf,
}

impl Toolchain {
    /// The toolchain that `RUDDLE_TOOLCHAIN` names, or else the best tested one that is ready.
    /// Nothing is installed.
    pub fn find() -> Result<Self> {
        let all = candidates()?;
        let Some(ready) = all.iter().find(|it| it.has_source()) else {
            return Err(Error(match all.first() {
                Some(it) => format!(
                    "kernels need the rust-src of {}; run `rustup component add rust-src \
                     --toolchain {}`",
                    it.version,
                    it.name().display()
                ),
                None => format!("no toolchain that builds kernels is installed; {}", advice()),
            }));
        };
        Ok(ready.clone())
    }

    /// As [`find`](Self::find), but first installs what is missing, and says so on stderr.
    pub fn install() -> Result<Self> {
        let mut found = candidates()?;
        for pin in PINNED.iter().filter(|_| named().is_none()) {
            let is_pin = |toolchain: &Self| toolchain.version.contains(pin.commit);
            if !found.iter().any(is_pin) && install_toolchain(pin)? {
                found = candidates()?;
            }
            if found.iter().any(is_pin) {
                break;
            }
        }
        for toolchain in &found {
            if toolchain.has_source() || toolchain.install_source() {
                break;
            }
        }
        Self::find()
    }

    /// What `rustc --version` prints.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The folder of the source of `core`.
    pub fn source(&self) -> &Path {
        &self.source
    }

    /// Whether this is one of the toolchains that Ruddle is tested with.
    pub fn is_tested(&self) -> bool {
        PINNED.iter().any(|pin| self.version.contains(pin.commit))
    }

    fn at(sysroot: PathBuf) -> Result<Self> {
        let details = output(Command::new(sysroot.join("bin/rustc")).arg("-vV"))?;
        let field = |name| details.lines().find_map(|line| line.strip_prefix(name)).unwrap_or("");
        let llvm = field("LLVM version: ").split('.').next().and_then(|it| it.parse().ok());
        if llvm.is_none_or(|major: u32| major < LLVM_MAJOR) {
            return Err(Error(format!(
                "rustc {} has no LLVM {LLVM_MAJOR} or later; {}",
                field("rustc "),
                advice()
            )));
        }
        let mut toolchain = Self {
            version: format!("rustc {}", field("rustc ")),
            host: field("host: ").to_owned(),
            source: sysroot.join(SOURCE),
            sysroot,
        };
        if !toolchain.has_source() {
            toolchain.source = toolchain.fetched().join(SOURCE);
        }
        Ok(toolchain)
    }

    /// What rustup calls it.
    fn name(&self) -> &OsStr {
        self.sysroot.file_name().unwrap_or_default()
    }

    fn has_source(&self) -> bool {
        self.source.join("core/src/lib.rs").exists()
    }

    /// A name for directories that belong to this compiler alone.
    #[doc(hidden)]
    pub fn id(&self) -> String {
        let words = self.version.split([' ', '(', ')']).filter(|word| !word.is_empty());
        words.skip(1).take(2).collect::<Vec<_>>().join("-")
    }

    /// Where rust-src goes when it comes from conda-forge.
    fn fetched(&self) -> PathBuf {
        store().join("rust-src").join(self.id())
    }

    fn install_source(&self) -> bool {
        eprintln!("ruddle: installing rust-src for {}", self.version);
        let mut rustup = Command::new("rustup");
        rustup.args(["component", "add", "rust-src", "--toolchain"]).arg(self.name());
        let release = self.version.split(' ').nth(1).unwrap_or_default();
        let mut conda = Command::new("micromamba");
        conda.args(["create", "--yes", "--channel", "conda-forge", "--no-deps", "--prefix"]);
        conda.arg(self.fetched()).arg(format!("rust-src={release}"));
        let mut from_conda = || {
            eprintln!("ruddle: trying conda-forge's rust-src instead");
            attempt(&mut conda)
        };
        attempt(&mut rustup) || (!release.contains("nightly") && from_conda())
    }

    /// The path of one of its programs.
    #[doc(hidden)]
    pub fn program(&self, name: &str) -> PathBuf {
        self.sysroot.join("bin").join(name)
    }

    /// rust-lld, which finds this toolchain's libLLVM even when ROCm's is on the library path.
    #[doc(hidden)]
    pub fn linker(&self) -> Command {
        let mut linker =
            Command::new(self.sysroot.join("lib/rustlib").join(&self.host).join("bin/rust-lld"));
        linker.env("LD_LIBRARY_PATH", self.libraries());
        linker
    }

    /// The folder of its libLLVM.
    #[doc(hidden)]
    pub fn libraries(&self) -> PathBuf {
        self.sysroot.join("lib")
    }
}

/// The toolchains that work, and how to get one.
fn advice() -> String {
    let [nightly, stable] = PINNED.map(|pin| pin.name);
    format!(
        "Rust {nightly} and {stable} work, and `rustup toolchain install {stable} --component \
         rust-src` installs one"
    )
}

/// Cargo's own folder.
pub fn cargo_home() -> PathBuf {
    let usual = || env::home_dir().unwrap_or_default().join(".cargo");
    env::var_os("CARGO_HOME").filter(|it| !it.is_empty()).map_or_else(usual, PathBuf::from)
}

/// Where what is installed for a toolchain is kept, for all of the user's projects.
pub fn store() -> PathBuf {
    cargo_home().join("ruddle")
}

fn named() -> Option<String> {
    env::var(TOOLCHAIN_VARIABLE).ok().filter(|name| !name.is_empty())
}

/// The installed toolchains that may be used, best first.
fn candidates() -> Result<Vec<Toolchain>> {
    let sysroot = ["--print", "sysroot"];
    if let Some(name) = named() {
        let found =
            output(Command::new("rustup").args(["run", "--", &name, "rustc"]).args(sysroot));
        let found = found.map_err(|cause| {
            Error(format!("{TOOLCHAIN_VARIABLE}={name}: {cause}; {}", advice()))
        })?;
        return Ok(vec![Toolchain::at(found.into())?]);
    }
    // Each line is a name, perhaps a remark in brackets, and an absolute path.
    let sysroots = output(Command::new("rustup").args(["toolchain", "list", "--verbose"]))
        .or_else(|_| output(Command::new("rustc").args(sysroot)))
        .unwrap_or_default();
    let paths = sysroots.lines().filter_map(|line| Some(&line[line.find('/')?..]));
    let all: Vec<_> = paths.filter_map(|path| Toolchain::at(path.into()).ok()).collect();
    let matching =
        |pin: &'static Pin| all.iter().filter(|found| found.version.contains(pin.commit));
    Ok(PINNED.iter().flat_map(matching).cloned().collect())
}

/// Tries once, so that a machine that cannot have the nightly does not ask for it at
/// every build.
fn install_toolchain(pin: &Pin) -> Result<bool> {
    let store = store();
    let refused = store.join(format!("no-{}", pin.name));
    let remedy = format!("to try Rust {} again, delete {}", pin.name, refused.display());
    if refused.exists() {
        eprintln!("ruddle: an earlier installation failed; {remedy}");
        return Ok(false);
    }
    eprintln!("ruddle: installing Rust {}", pin.name);
    let mut rustup = Command::new("rustup");
    rustup.args(["toolchain", "install", pin.name, "--no-self-update", "--profile", "minimal"]);
    let installed = attempt(rustup.args(["--component", "rust-src"]));
    if !installed {
        let note = "Delete this file to try the installation again.\n";
        let written = fs::create_dir_all(&store).and_then(|()| fs::write(&refused, note));
        written.map_err(|cause| Error(format!("{}: {cause}", refused.display())))?;
        eprintln!("ruddle: {remedy}");
    }
    Ok(installed)
}

/// Runs an installer whose failure is not the end, and tells the cause.
fn attempt(command: &mut Command) -> bool {
    // With this set, rustup buries the cause under a trace of its own stack.
    command.env_remove("RUST_BACKTRACE");
    output(command).inspect_err(|error| eprintln!("ruddle: {error}")).is_ok()
}

fn output(command: &mut Command) -> Result<String> {
    printed(command)
        .map_err(|cause| Error(format!("`{}` failed: {cause}", command.get_program().display())))
}

/// Runs `command` to its end and returns what it printed: to stdout, or to stderr if it failed.
pub fn printed(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|cause| cause.to_string())?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}
