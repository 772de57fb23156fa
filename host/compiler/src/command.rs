//! Running other programs.

use std::process::Command;

use crate::{Error, Result};

/// Runs `command` to its end and returns what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|cause| failure(command, cause))?;
    if !output.status.success() {
        return Err(failure(command, String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

pub fn failure(command: &Command, cause: impl ToString) -> Error {
    Error::Command {
        program: command.get_program().display().to_string(),
        cause: cause.to_string(),
    }
}
