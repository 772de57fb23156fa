//! Starting a program that loads the same HIP as this one.

use std::env;
use std::ffi::{OsStr, OsString};
use std::process::Command;

use ruddle::Device;

/// `cargo xtask test-hip` names here what starts such programs, if HIP needs a loader of its own.
const VARIABLE: &str = "RUDDLE_HIP_RUNNER";

/// The command that runs the program at `path`.
pub fn program(path: impl AsRef<OsStr>) -> Command {
    let Some(runner) = env::var_os(VARIABLE) else { return Command::new(path) };
    let mut command = Command::new(runner);
    command.arg(path);
    command
}

/// The path of this program. Under another loader, [`env::current_exe`] would name the loader.
pub fn this_program() -> OsString {
    env::args_os().next().expect("a test is started by its path")
}

/// Runs an example on `device`. It must succeed and name that, as each does once its checks have passed.
#[track_caller]
pub fn run_example(command: &mut Command, device: Device) {
    let output = command.env("RUDDLE_DEVICE", device.runtime().to_string()).output();
    let output = output.expect("Cargo.toml lists the example");
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(
        output.status.success() && stdout.contains(&format!(" on {device}")),
        "{stdout}{stderr}"
    );
}
