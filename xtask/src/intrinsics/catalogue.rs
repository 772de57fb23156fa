//! What the catalogue's program says.
//!
//! The xtask cannot depend on the catalogue, whose build script needs the toolchain that the xtask
//! installs.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Page {
    pub file: String,
    pub title: String,
    pub introduction: String,
    pub entries: Vec<Entry>,
}

#[derive(Deserialize)]
pub struct Entry {
    pub kernel: String,
    pub rust: Vec<String>,
    pub hip: String,
    pub remark: String,
    pub arguments: Vec<(String, String)>,
    pub body: String,
    pub portable: bool,
    /// The error that it may have, and the unit.
    pub bound: Option<(f64, String)>,
    pub inputs: u64,
}

/// What one device made of the entries, by kernel.
#[derive(Deserialize)]
pub struct Record {
    pub device: String,
    /// The largest error of each.
    pub passed: BTreeMap<String, f64>,
    pub failed: BTreeMap<String, String>,
}

pub fn pages(root: &Path) -> Result<Vec<Page>> {
    Ok(serde_json::from_slice(&output(program(root).arg("list"))?)?)
}

impl Record {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
        read().with_context(|| path.display().to_string())
    }

    /// Measures the inexact entries on the emulator.
    pub fn emulated(root: &Path, work: &Path, processor: &str) -> Result<Self> {
        let (mut command, file) = (program(root), work.join(processor).with_extension("json"));
        command.env("RUDDLE_DEVICE", format!("emu:{processor}"));
        output(command.args(["record", "--inexact"]).arg(&file))?;
        Self::read(&file)
    }
}

fn program(root: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root).args(["run", "--quiet", "--package", "ruddle-catalogue", "--"]);
    cargo
}

/// What a command prints. Its errors go to the user as it wrote them.
pub fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output =
        command.stderr(Stdio::inherit()).output().with_context(|| format!("{command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(output.stdout)
}
