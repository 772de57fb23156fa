//! Counting the cases that pass on each device, for `cargo xtask runs`.

use std::env;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use ruddle::Device;

use crate::this_program;

/// The file that gets a line for each whole run of a test program on a device.
const VARIABLE: &str = "RUDDLE_RUNS";

#[derive(Default)]
pub struct Tally {
    begun: AtomicUsize,
    passed: AtomicUsize,
}

impl Tally {
    pub fn count<E>(&self, case: impl FnOnce() -> Result<(), E>) -> Result<(), E> {
        self.begun.fetch_add(1, Relaxed);
        case().inspect(|()| _ = self.passed.fetch_add(1, Relaxed))
    }

    /// Adds its line, if the variable is set. `cases` includes those that were skipped.
    pub fn record(&self, device: Device, cases: usize) {
        let Some(path) = env::var_os(VARIABLE) else { return };
        let program = this_program();
        let program = Path::new(&program).file_name().unwrap_or_default().to_string_lossy();
        let suite = program.rsplit_once('-').map_or(&*program, |(name, _hash)| name);
        let (runtime, name) = (device.runtime(), &device.properties().name);
        let library =
            env::var_os("RUDDLE_HIP_LIBRARY").and_then(|it| Path::new(&it).canonicalize().ok());
        let backend = match library.as_ref().and_then(|it| it.file_name()) {
            Some(file) if runtime.to_string() == "hip" => file.to_string_lossy().into(),
            _ => runtime.to_string(),
        };
        let [begun, passed] = [&self.begun, &self.passed].map(|it| it.load(Relaxed));
        let line = format!(
            "{name}\t{backend}\t{suite}\t{passed}\t{}\t{}\n",
            begun - passed,
            cases - begun
        );
        let file = OpenOptions::new().create(true).append(true).open(path);
        file.and_then(|mut it| it.write_all(line.as_bytes())).expect(VARIABLE);
    }
}
