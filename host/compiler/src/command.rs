//! Running other programs.

use std::process::Command;

use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// Runs `command` to its end and returns what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    ruddle_toolchain::printed(command).map_err(|cause| failure(command, cause))
}

/// The same, for a command that prints JSON.
pub fn json<T: DeserializeOwned>(command: &mut Command) -> Result<T> {
    let text = output(command)?;
    serde_json::from_str(&text).map_err(|cause| failure(command, cause))
}

pub fn failure(command: &Command, cause: impl ToString) -> Error {
    Error::Command {
        program: command.get_program().display().to_string(),
        cause: cause.to_string(),
    }
}

/// What each use of `option` is given, as `--name value`, `--name=value`, `-C value` or `-Cvalue`.
pub fn values<'a>(arguments: &'a [String], option: &'a str) -> impl Iterator<Item = &'a str> {
    arguments.iter().enumerate().filter_map(move |(at, word)| match word.strip_prefix(option)? {
        "" => arguments.get(at + 1).map(String::as_str),
        joined if option.starts_with("--") => joined.strip_prefix('='),
        joined => Some(joined),
    })
}
