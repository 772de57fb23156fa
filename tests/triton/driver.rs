//! Installs Triton, builds the `ruddle` command, and has pytest run the tests in this folder.

use std::path::Path;
use std::process::{Command, ExitStatus};
use std::{env, fs};

/// Each release, and the processors that it is tested on. 3.8 is the last to support gfx1030.
const RELEASES: [(&str, &[&str]); 2] = [
    ("3.9.0", &["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1151", "gfx1201"]),
    ("3.8.0", &["gfx1030"]),
];
/// Processors, with commas between them.
const PROCESSORS: &str = "RUDDLE_TRITON_PROCESSORS";
/// An expression for pytest's `-k`, such as `softmax or (attention and checked)`.
const TESTS: &str = "RUDDLE_TRITON_TESTS";
/// How pytest ends when no test matches.
const NO_TESTS: i32 = 5;

fn status(command: &mut Command) -> ExitStatus {
    let status = command.current_dir(env!("CARGO_MANIFEST_DIR")).status();
    status.unwrap_or_else(|cause| panic!("{command:?} cannot be run: {cause}"))
}

fn run(command: &mut Command) {
    assert!(status(command).success(), "{command:?} failed");
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|it| !it.is_empty())
}

/// Makes a virtual environment. That keeps a copy of the requirements, once it has them all.
fn install(environment: &Path, release: &str) {
    let (installed, wanted) = (environment.join("installed"), include_str!("requirements.txt"));
    if fs::read_to_string(&installed).is_ok_and(|it| it == wanted) {
        return;
    }
    run(Command::new("python3").args(["-m", "venv", "--clear"]).arg(environment));
    run(Command::new(environment.join("bin/python"))
        .args(["-m", "pip", "install", "--quiet", "--no-compile", "-r", "requirements.txt"])
        .arg(format!("triton=={release}")));
    fs::write(installed, wanted).unwrap();
}

#[test]
#[ignore = "it installs Triton; run `cargo test -p ruddle-triton -- --ignored`"]
fn tritons_kernels_run_on_the_emulator() {
    let (all, chosen) = (RELEASES.map(|it| it.1).concat(), variable(PROCESSORS));
    let chosen = chosen.as_ref().map_or(all.clone(), |it| it.split(',').map(str::trim).collect());
    assert!(chosen.iter().all(|it| all.contains(it)), "{PROCESSORS} may name only {all:?}");
    let tests = variable(TESTS).map_or(String::new(), |it| format!(" and ({it})"));

    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().expect("it is in the target");
    let cargo = variable("CARGO").unwrap_or(env!("CARGO").into());
    run(Command::new(cargo).args(["build", "-p", "ruddle-cli", "--target-dir"]).arg(target));

    let (folder, mut outcomes) = (target.join("triton"), Vec::new());
    for (release, processors) in RELEASES {
        let processors =
            Vec::from_iter(processors.iter().copied().filter(|it| chosen.contains(it)));
        if processors.is_empty() {
            continue;
        }
        install(&folder.join(release), release);
        outcomes.push(status(
            Command::new(folder.join(release).join("bin/python"))
                .args(["-m", "pytest", "-k", &format!("({}){tests}", processors.join(" or "))])
                .env("RUDDLE_COMMAND", target.join("debug/ruddle"))
                .env("TRITON_CACHE_DIR", folder.join("cache/kernels"))
                .env("PYTHONPYCACHEPREFIX", folder.join("cache/python")),
        ));
    }
    outcomes.retain(|it| it.code() != Some(NO_TESTS));
    assert!(!outcomes.is_empty(), "{TESTS} matches no test on {chosen:?}");
    assert!(outcomes.iter().all(ExitStatus::success), "pytest has listed the failures above");
}
