//! The workspace that the xtask is part of, and building things in it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use cargo_metadata::{Artifact, Message};

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("")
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
