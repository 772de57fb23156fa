//! What a build script leaves for `embed_kernels!`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use ruddle_contract::request::{FOLDER, PROGRAM};
use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::script::variable;
use crate::{Embed, Result, Toolchain};

const RECORD: &str = "record.json";

/// What only a build script is told.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub settings: Embed,
    /// `debug` or `release`, whichever the profile descends from.
    pub profile: String,
    pub rustflags: Vec<String>,
    pub jobs: String,
}

impl Record {
    /// Leaves one, and a link to the running script, in its `OUT_DIR`.
    pub fn write(settings: Embed) -> Result<()> {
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
        let record = Self {
            settings,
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

    /// The one that a script left in `out`, its `OUT_DIR`.
    pub fn read(out: &Path) -> Result<Self> {
        let path = out.join(FOLDER).join(RECORD);
        fs::read(&path).and_then(|text| Ok(serde_json::from_slice(&text)?)).at(&path)
    }
}
