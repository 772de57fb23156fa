//! `ruddle doctor`.

use crate::folder::{Folder, has};

#[test]
fn each_wrong_setting_is_named_with_its_remedy() {
    for (variable, check, remedy) in [
        ("RUDDLE_TOOLCHAIN", "toolchain and rust-src", "1.95.0 work"),
        ("RUDDLE_ARCH", "targets", "unset RUDDLE_ARCH"),
        ("RUDDLE_DEVICE", "default device", "emu:gfx942"),
    ] {
        let output = Folder::new().command("doctor").env(variable, "no-such").output().unwrap();
        assert!(!output.status.success());
        has(&String::from_utf8(output.stderr).unwrap(), &[check]);
        has(&String::from_utf8(output.stdout).unwrap(), &[remedy, "Remedy: "]);
    }
}

#[test]
fn it_finds_the_toolchain_that_built_these_tests() {
    let output = Folder::new().command("doctor --json").output().unwrap();
    let rows: Vec<serde_json::Value> = serde_json::from_slice(&output.stdout).unwrap();
    let status = |check: &str| &rows.iter().find(|row| row["check"] == check).unwrap()["status"];
    assert_eq!(["toolchain", "rust-src", "LLVM", "default device"].map(status), ["ok"; 4]);
    assert!(["HIP", "CUDA", "/dev/kfd"].map(status).iter().all(|it| it.is_string()));
}
