//! A temporary folder to run commands in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Folder(TempDir);

/// What a command printed: its stdout, or its stderr if it failed.
pub fn outcome(command: &mut Command) -> Result<String, String> {
    let output = command.env("CARGO_TERM_COLOR", "never").output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[track_caller]
pub fn has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
}

pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::with_prefix("with a space ").unwrap())
    }

    /// With the bundles `first`, `samples` and `tests`.
    pub fn with_bundles() -> Self {
        let folder = Self::new();
        folder.write("first", first_kernel::KERNELS.bytes());
        folder.write("samples", ruddle_samples::KERNELS.bytes());
        folder.write("tests", ruddle_tests::KERNELS.bytes());
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).with_file_name("")).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Writes an array as NumPy's description of the format has it.
    pub fn save(&self, name: &str, (descr, fortran, shape): (&str, &str, &str), items: &[u8]) {
        let header =
            format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': ({shape}), }}");
        self.write(
            name,
            [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), items].concat(),
        );
    }

    /// The header and the items of an array.
    pub fn load(&self, name: &str) -> (String, Vec<u8>) {
        let mut header = self.read(name);
        let items = header.split_off(10 + usize::from(u16::from_le_bytes([header[8], header[9]])));
        (String::from_utf8(header.split_off(10)).unwrap(), items)
    }

    /// The command, with the words of `line` as its arguments.
    pub fn command(&self, line: &str) -> Command {
        let mut ruddle = Command::new(env!("CARGO_BIN_EXE_ruddle"));
        ruddle.current_dir(&self.0).env("RUDDLE_DEVICE", "emu:gfx1100").args(line.split(' '));
        ruddle
    }

    pub fn ruddle(&self, line: &str) -> Result<String, String> {
        outcome(&mut self.command(line))
    }

    pub fn json(&self, line: &str) -> Vec<Value> {
        serde_json::from_str(&self.ruddle(&format!("{line} --json")).unwrap()).unwrap()
    }

    #[track_caller]
    pub fn refuses(&self, line: &str, parts: &[&str]) {
        has(&self.ruddle(line).expect_err(line), parts);
    }
}
