//! Saving results, so that a run that fails changes no file.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ruddle::Stream;
use tempfile::NamedTempFile;

use super::argument::Argument;
use super::binding::Bound;

/// The file that `path` leads to, and a new one beside it that can take its place.
fn stage(path: &Path) -> Result<(PathBuf, NamedTempFile)> {
    let (whole, old) = (path::absolute(path)?, fs::metadata(path).ok());
    ensure!(old.as_ref().is_none_or(fs::Metadata::is_file), "it is not an ordinary file");
    let name = whole.file_name().context("it is no file's name")?;
    let place = match old {
        Some(_) => whole.canonicalize()?,
        None => whole.with_file_name("").canonicalize()?.join(name),
    };
    let permissions = old.map_or(Permissions::from_mode(0o666), |old| old.permissions());
    let new =
        tempfile::Builder::new().permissions(permissions).tempfile_in(place.with_file_name(""))?;
    Ok((place, new))
}

fn cannot_write(path: &Path) -> String {
    format!("{} cannot be written", path.display())
}

/// Fails, before any work is done, if the results could not be saved.
pub fn check(arguments: &[Argument]) -> Result<()> {
    let mut places = Vec::new();
    for path in arguments.iter().filter_map(Argument::destination) {
        let (place, _) = stage(path).with_context(|| cannot_write(path))?;
        ensure!(!places.contains(&place), "two arguments would be saved to {}", path.display());
        places.push(place);
    }
    Ok(())
}

/// Writes every result in full before any takes its file's place.
pub fn save(arguments: &[Bound], stream: &Stream) -> Result<()> {
    let mut staged = Vec::new();
    for argument in arguments {
        if let Bound::Array { given, layout, buffer } = argument
            && let Some(path) = given.destination()
        {
            let (place, new) = stage(path).with_context(|| cannot_write(path))?;
            layout.write(&new, &stream.download(buffer)?).with_context(|| cannot_write(path))?;
            staged.push((place, new));
        }
    }
    staged.into_iter().try_for_each(|(place, new)| {
        new.persist(&place).map(drop).with_context(|| cannot_write(&place))
    })
}
