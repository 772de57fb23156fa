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
    body: String,
    /// The arguments that it uses and the body, formatted.
    #[serde(skip)]
    pub closure: String,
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

pub fn pages(root: &Path, work: &Path) -> Result<Vec<Page>> {
    let mut pages: Vec<Page> = serde_json::from_slice(&output(program(root).arg("list"))?)?;
    let mut entries: Vec<_> = pages.iter_mut().flat_map(|page| &mut page.entries).collect();

    // `stringify!` loses the layout, so rustfmt lays each closure out as a function's body.
    const START: &str = "fn probe() {\n";
    let source = entries.iter().map(|entry| {
        let used = entry.arguments.iter().filter(|(name, _)| !name.starts_with('_'));
        let arguments: Vec<_> = used.map(|(name, ty)| format!("{name}: {ty}")).collect();
        format!("{START}|{}| {}\n}}\n", arguments.join(", "), entry.body)
    });
    let file = work.join("closures.rs");
    fs::write(&file, source.collect::<String>())?;
    output(Command::new("rustfmt").current_dir(root).args(["--config-path", "."]).arg(&file))?;
    for (entry, function) in entries.iter_mut().zip(fs::read_to_string(&file)?.split(START).skip(1))
    {
        let lines: Vec<_> = function.lines().filter_map(|line| line.strip_prefix("    ")).collect();
        entry.closure = lines.join("\n");
    }
    Ok(pages)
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
