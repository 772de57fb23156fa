//! What a crate's `build.rs` calls.
//!
//! Cargo tells a build script too little to build kernels that agree with the host's code. So the
//! script only leaves its settings and a link to itself in `OUT_DIR`, for `embed_kernels!` to run.

use std::panic::Location;
use std::path::{Path, PathBuf};
use std::{env, fs, process};

use serde::{Deserialize, Serialize};

use crate::cargo::NESTED_VARIABLE;
use crate::error::At;
use crate::{Result, Toolchain};
use ruddle_toolchain::TOOLCHAIN_VARIABLE;

/// Our own folder in `OUT_DIR`. The macro knows it too, and the name of the program.
pub const FOLDER: &str = ".ruddle";
const PROGRAM: &str = "build";
const RECORD: &str = "record.json";

/// Lets `ruddle_device::embed_kernels!` build the calling crate's library for the GPU. Call it from
/// `main` in `build.rs`.
///
/// It installs no toolchain. On failure it prints the cause and ends the build script.
#[track_caller]
pub fn embed() {
    Embed::new().run();
}

/// [`embed`], with settings.
///
/// ```no_run
/// ruddle_build::Embed::new().release().run();
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[must_use = "nothing is embedded until `run` is called"]
pub struct Embed {
    pub(crate) is_release: bool,
    pub(crate) host_only: Vec<String>,
}

/// What only a build script is told.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub settings: Embed,
    /// `debug` or `release`, whichever the profile descends from.
    pub profile: String,
    pub rustflags: Vec<String>,
    pub jobs: String,
}

impl Embed {
    /// The settings of [`embed`], under which kernels follow the host's code in everything.
    pub fn new() -> Self {
        Self::default()
    }

    /// Builds kernels without debug assertions and overflow checks in every profile, as
    /// `ruddle build` does. `cfg!(debug_assertions)` may then differ between host and GPU.
    pub fn release(self) -> Self {
        Self { is_release: true, ..self }
    }

    /// Keeps a feature that the program turns on, given as `package/feature`, from the kernels.
    pub fn host_only(mut self, feature: &str) -> Self {
        self.host_only.push(feature.into());
        self
    }

    /// Does what [`embed`] does.
    #[track_caller]
    pub fn run(self) {
        // Any such line ends cargo's habit of running a script again when any of its package's files
        // changes. A script that does more than call us may rely on that.
        let (package, file) =
            (PathBuf::from(variable("CARGO_MANIFEST_DIR")), Location::caller().file());
        let source = package.ancestors().find_map(|root| fs::read_to_string(root.join(file)).ok());
        if source.is_some_and(|source| only_embeds(&source)) {
            println!("cargo::rerun-if-env-changed={TOOLCHAIN_VARIABLE}");
        }
        let on_gpu = matches!(variable("CARGO_CFG_TARGET_ARCH").as_str(), "amdgpu" | "nvptx64");
        if on_gpu || env::var_os(NESTED_VARIABLE).is_some() {
            return;
        }
        if let Err(error) = self.prepare() {
            eprintln!("error: {error}");
            process::exit(1);
        }
    }

    fn prepare(self) -> Result<()> {
        // docs.rs has no toolchain for kernels, and there the macro asks for none.
        let toolchain = env::var_os("DOCS_RS").is_none().then(Toolchain::find).transpose()?;
        if let Some(toolchain) = toolchain.filter(|it| !it.is_tested()) {
            let version = toolchain.version();
            println!("cargo::warning=kernels are built by {version}, which is untested");
        }
        let folder = PathBuf::from(variable("OUT_DIR")).join(FOLDER);
        if folder.exists() {
            fs::remove_dir_all(&folder).at(&folder)?;
        }
        fs::create_dir(&folder).at(&folder)?;
        let flags = variable("CARGO_ENCODED_RUSTFLAGS");
        let record = Record {
            settings: self,
            profile: variable("PROFILE"),
            rustflags: flags.split_terminator('\x1f').map(Into::into).collect(),
            jobs: variable("NUM_JOBS"),
        };
        let (path, program) = (folder.join(RECORD), folder.join(PROGRAM));
        fs::write(&path, serde_json::to_vec(&record).expect("it has only strings")).at(&path)?;
        // Unlike a path, a hard link survives a move of the target directory.
        let this = env::current_exe().at(&program)?;
        fs::hard_link(&this, &program).or_else(|_| fs::copy(&this, &program).map(drop)).at(&program)
    }
}

impl Record {
    /// The one that a script left in `out`, its `OUT_DIR`.
    pub fn read(out: &Path) -> Result<Self> {
        let path = out.join(FOLDER).join(RECORD);
        fs::read(&path).and_then(|text| Ok(serde_json::from_slice(&text)?)).at(&path)
    }
}

/// Whether a script's source is one statement, which begins with our name.
fn only_embeds(source: &str) -> bool {
    let lines = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let code = String::from_iter(lines.flat_map(str::split_whitespace));
    let statement = code.strip_prefix("fnmain(){ruddle_build::");
    statement.and_then(|it| it.split_once(';')).is_some_and(|(_, rest)| rest == "}")
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name} for a build script"))
}
