//! A HIP release that nobody has seen is found and opened. A stand-in plays the library.

use std::env;
use std::os::unix::fs::symlink;
use std::process::Command;

use ruddle::Runtime;

/// A process opens HIP once, so the test runs itself for each release.
#[test]
fn an_unseen_patch_release_opens() {
    if env::var_os("STAND_IN_VERSION").is_some() {
        let device = Runtime::open("hip").unwrap().devices()[0];
        return println!(
            "opened {}, {}",
            device.properties().processor(),
            device.properties().multi_device_graphs
        );
    }
    let root = tempfile::tempdir().unwrap();
    let library = root.path().join("stand_in.so");
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=cdylib", "tests/hip_release/stand_in.rs", "-o"]);
    assert!(rustc.arg(&library).status().unwrap().success());

    // ROCm installs the file under its whole version, and a link under the major one.
    for (major, minor, patch) in [(6, 4, 99_999), (7, 42, 54_321)] {
        let lib = root.path().join(format!("{major}/lib"));
        std::fs::create_dir_all(&lib).unwrap();
        let name = format!("libamdhip64.so.{major}");
        let file = lib.join(format!("{name}.{minor}.{patch}"));
        std::fs::copy(&library, &file).unwrap();
        symlink(file, lib.join(name)).unwrap();
        let mut child = Command::new(env::current_exe().unwrap());
        child.arg("--nocapture").env_remove("RUDDLE_HIP_LIBRARY").env("ROCM_PATH", lib.join(".."));
        child.env("STAND_IN_VERSION", (major * 10_000_000 + minor * 100_000 + patch).to_string());
        let output = child.output().unwrap();
        // Graphs may span devices from 7.2 on.
        let wanted = format!("opened gfx908, {}", major == 7);
        assert!(String::from_utf8_lossy(&output.stdout).contains(&wanted), "{output:?}");
    }
}
