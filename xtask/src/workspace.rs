//! The workspace that the xtask is part of, and building things in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Artifact, Message};

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("")
}

/// Writes the file `name` that the xtask's `command` generates. With `check`, it only fails if that is stale.
pub fn generate(name: &str, text: &str, command: &str, check: bool) -> Result<()> {
    let path = root().join(name);
    if !check {
        return fs::write(path, text).with_context(|| name.to_owned());
    }
    let stored = fs::read_to_string(path).with_context(|| name.to_owned())?;
    ensure!(stored == text, "{name} is stale; run `cargo xtask {command}`");
    Ok(())
}

/// What a command of cargo builds in `folder`.
pub fn build(folder: &Path, arguments: &[&str]) -> Result<Vec<Artifact>> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(arguments).args(["--quiet", "--message-format=json-render-diagnostics"]);
    let built = cargo.current_dir(folder).stderr(Stdio::inherit()).output()?;
    ensure!(built.status.success(), "`cargo {}` failed", arguments.join(" "));
    let artifact = |message| match message {
        Ok(Message::CompilerArtifact(artifact)) => Some(artifact),
        _ => None,
    };
    Ok(Message::parse_stream(&*built.stdout).filter_map(artifact).collect())
}
