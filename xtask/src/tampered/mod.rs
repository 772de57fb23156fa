//! Measuring the emulator's tests, on a copy of the workspace whose emulator has been tampered with.
//!
//! The copy notes each instruction that it executes, and has faults that a variable switches on. So it
//! is built once for all measurements, and the real emulator has no trace of them.

pub mod faults;
pub mod reach;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::workspace::{self, root};

const SOURCES: &str = "host/emulator/src";
const LOWERS: &str = "self.in_any_mode(name, instruction.form)";

fn folder() -> PathBuf {
    root().join("target/tampered")
}

/// `text` with the one place that has `old` changed.
fn replaced(text: &str, old: &str, new: &str) -> Result<String> {
    let count = text.matches(old).count();
    ensure!(
        count == 1,
        "`{old}` should be in it once, and not {count} times; mend xtask/src/tampered"
    );
    Ok(text.replace(old, new))
}

/// `file` is relative to the emulator's sources.
fn tampered(file: &str, mut text: String) -> Result<String> {
    for (number, fault) in faults::FAULTS.iter().enumerate().filter(|(_, it)| it.file == file) {
        let faults::Fault { right, wrong, .. } = fault;
        let either =
            format!("(if crate::probe::is_planted({number}) {{ {wrong} }} else {{ {right} }})");
        text = replaced(&text, right, &either)?;
    }
    Ok(match file {
        "lib.rs" => {
            replaced(&text, "#![doc(hidden)]", "#![allow(warnings)]")? + include_str!("probe.rs.in")
        }
        "lower/mod.rs" => {
            let noting = "let note = crate::probe::noter(self.processor, instruction); self.compute(move |_| note())";
            replaced(&text, LOWERS, &format!("{{ {noting}; {LOWERS} }}"))?
        }
        _ => text,
    })
}

/// Brings the copy up to date, and gives the path of its test program.
fn build() -> Result<PathBuf> {
    let mut git = Command::new("git");
    git.args(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).current_dir(root());
    let listing = git.stderr(Stdio::inherit()).output().context("git")?;
    ensure!(listing.status.success(), "git cannot list the workspace's files");
    let names = String::from_utf8(listing.stdout)?;
    for name in names.split_terminator('\0').filter(|name| root().join(name).is_file()) {
        let (mut bytes, copy) = (fs::read(root().join(name))?, folder().join(name));
        if let Some(file) = name.strip_prefix(&format!("{SOURCES}/")) {
            bytes = tampered(file, String::from_utf8(bytes)?).context(name.to_owned())?.into();
        }
        // cargo goes by the times of files.
        if fs::read(&copy).ok().as_ref() != Some(&bytes) {
            fs::create_dir_all(copy.parent().expect("it is in the folder"))?;
            fs::write(copy, bytes)?;
        }
    }
    let arguments = [
        "test",
        "--no-run",
        "--package=ruddle-emu",
        "--test=machine_code",
        "--target-dir=target",
        "--config=profile.dev.package.ruddle-emu.opt-level=1",
    ];
    let artifacts = workspace::build(&folder(), &arguments).context("the copy does not build")?;
    let program = artifacts.into_iter().filter(|it| it.profile.test).find_map(|it| it.executable);
    Ok(program.context("the copy has no test program")?.into())
}

/// The tests of what instructions do, without those of the modes that watch a launch.
fn tests(program: &Path) -> Command {
    let mut tests = Command::new(program);
    tests.args(["--skip=weak::", "--skip=checking::", "--skip=counters::", "--skip=estimate::"]);
    tests
}

/// What the tests print. They must pass.
fn passing(tests: &mut Command) -> Result<String> {
    let output = tests.stderr(Stdio::inherit()).output()?;
    let printed = String::from_utf8(output.stdout)?;
    let failures = printed.split_once("failures:").map_or("", |(_, failures)| failures);
    ensure!(output.status.success(), "the tests fail with no fault planted:{failures}");
    Ok(printed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_emulator_still_has_each_place_that_is_changed() {
        for file in faults::FAULTS.iter().map(|fault| fault.file).chain(["lib.rs", "lower/mod.rs"])
        {
            let text = fs::read_to_string(root().join(SOURCES).join(file)).unwrap();
            assert_ne!(tampered(file, text.clone()).context(file).unwrap(), text);
        }
    }
}
