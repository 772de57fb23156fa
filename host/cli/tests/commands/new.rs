//! `ruddle new` and `ruddle build`, with this checkout.

use std::fs;

use ruddle_object::Bundle;

use crate::folder::{Folder, checkout, has, outcome};

#[test]
fn a_new_project_builds_to_files_that_run() {
    let folder = Folder::new();
    folder.ruddle("new my-demo").unwrap();
    fs::copy(checkout().join("Cargo.lock"), folder.path("my-demo/Cargo.lock")).unwrap();
    let mut build = folder.command("build my-demo --arch gfx1100 --out out");
    // That has a build of `core` already.
    let target = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("");
    has(&outcome(build.env("CARGO_TARGET_DIR", target)).unwrap(), &["out/gfx1100.co"]);
    let bundle = folder.read("out/kernels.bundle");
    let objects = Vec::from_iter(Bundle::parse(&bundle).unwrap().objects().map(|it| it.1));
    assert_eq!(objects, [folder.read("out/gfx1100.co")]);
    folder.save("x.npy", ("<f4", "False", "1,"), &3f32.to_le_bytes());
    folder.ruddle("run out/gfx1100.co apply --grid 1 --block 1 in:x.npy out:y.npy:f32:1").unwrap();
    assert_eq!(folder.load("y.npy").1, 10f32.to_le_bytes());
}

#[test]
fn builds_at_the_same_time_each_write_their_own_files() {
    let folder = &Folder::new();
    folder.ruddle("new crowded").unwrap();
    fs::copy(checkout().join("Cargo.lock"), folder.path("crowded/Cargo.lock")).unwrap();
    let target = &std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("");
    let build = |arch| {
        let mut build = folder.command(&format!("build crowded --arch {arch} --out {arch}"));
        outcome(build.env("CARGO_TARGET_DIR", target)).unwrap();
        let bundle = folder.read(&format!("{arch}/kernels.bundle"));
        let bundle = Bundle::parse(&bundle).unwrap();
        let [(id, code)] = &Vec::from_iter(bundle.objects())[..] else { panic!("{arch}") };
        assert_eq!((id.processor(), *code), (arch, &*folder.read(&format!("{arch}/{arch}.co"))));
    };
    std::thread::scope(|scope| {
        for arch in ["gfx942", "gfx1100", "gfx1201"] {
            scope.spawn(move || (0..2).for_each(|_| build(arch)));
        }
    });
}

#[test]
fn what_cannot_work_is_refused_before_anything_is_made() {
    let folder = Folder::new();
    folder.write("taken/notes", "mine");
    folder.refuses("new taken", &["taken exists already"]);
    folder.refuses("new ruddle", &["--name"]);
    folder.refuses("new 1st", &["1st"]);
    folder.refuses("new demo --path taken", &["not a checkout of Ruddle"]);
    let complaint = outcome(folder.command("new demo").env("RUDDLE_TOOLCHAIN", "no-such"));
    has(&complaint.unwrap_err(), &["nightly-2026-05-20 and 1.95.0 work"]);
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[test]
fn a_folder_without_kernels_is_told_what_it_lacks() {
    let folder = Folder::new();
    folder.refuses("build", &["could not find `Cargo.toml`"]);
    folder.write("Cargo.toml", "package = { name = 'plain', edition = '2024' }");
    folder.write("src/lib.rs", "");
    folder.refuses("build", &["no kernel crate", "ruddle-build"]);
}

#[test]
fn a_failed_installation_names_its_marker_in_the_usual_cargo_home() {
    let folder = Folder::new();
    let marker = folder.path("home/.cargo/ruddle/no-1.95.0");
    for is_first in [true, false] {
        // With no rustup on the path, nothing is downloaded.
        let mut new = folder.command("new demo");
        new.env("PATH", folder.path("empty")).env_remove("RUDDLE_TOOLCHAIN");
        let complaint = outcome(new.env("HOME", folder.path("home")).env("CARGO_HOME", ""));
        let complaint = complaint.unwrap_err();
        has(&complaint, &[&format!("delete {}", marker.display())]);
        assert_eq!(complaint.contains("installing Rust"), is_first, "{complaint}");
        assert!(marker.exists());
    }
}
