//! The program by itself. The tests of `ruddle new` build and run what it makes.

use std::fs;
use std::process::Command;

#[test]
fn it_makes_a_project_of_this_checkout_and_only_once() {
    let folder = tempfile::tempdir().unwrap();
    let run = || {
        Command::new(env!("CARGO_BIN_EXE_ruddle-new"))
            .arg("demo")
            .current_dir(&folder)
            .output()
            .unwrap()
    };
    assert!(run().status.success());
    let manifest = fs::read_to_string(folder.path().join("demo/Cargo.toml")).unwrap();
    assert!(
        manifest.contains("/host/runtime\" }") && manifest.contains("opt-level = 3"),
        "{manifest}"
    );
    let again = run();
    assert_eq!(
        (again.status.code(), &*again.stderr),
        (Some(1), &b"error: demo exists already\n"[..])
    );
}
