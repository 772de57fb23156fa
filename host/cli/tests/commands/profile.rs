//! `ruddle run --profile`, RUDDLE_PROFILE and `ruddle profile`.

use std::fs;

use serde_json::Value;

use crate::folder::{Folder, has, outcome};

const SOURCE: &str = "examples/first-kernel/src/lib.rs";
const SQUARE: &str =
    "run first square --device emu:gfx942 --grid 2 --block 64 in:x.npy out:y.npy:f32:96";

/// The first kernel's source has markup and a terminal's escape on each line here, and is as Windows saves it.
fn folder() -> Folder {
    let folder = Folder::with_bundles();
    folder.save("x.npy", ("<f4", "False", "96,"), &[0; 4 * 96]);
    let lines = (1..20).map(|number| format!("  line {number} </td><script>\u{1b}[2J\r\n"));
    folder.write(SOURCE, format!("\u{feff}{}", String::from_iter(lines)));
    folder
}

fn kernel(folder: &Folder, file: &str) -> Value {
    serde_json::from_slice::<Value>(&folder.read(file)).unwrap()["kernels"][0].take()
}

#[test]
fn a_line_has_its_own_accesses_and_the_lines_add_up() {
    let folder = folder();
    let statistics = folder.json(&format!("{SQUARE} --stats"));
    let printed = folder.ruddle(&format!("{SQUARE} --profile")).unwrap();
    let kernel = kernel(&folder, "ruddle-profile/profile.json");
    let sum = |part: &str, counter: &str| -> u64 {
        kernel[part]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|it| it["counts"][counter].as_u64())
            .sum()
    };
    let all = &statistics.iter().find(|it| it["counter"] == "instructions").unwrap()["value"];
    assert_eq!(
        [sum("lines", "instructions"), sum("instructions", "instructions")].map(Some),
        [all.as_u64(); 2]
    );

    let own = include_str!("../../../../examples/first-kernel/src/lib.rs");
    let number = 1 + own.lines().position(|it| it.contains("input[i] * input[i]")).unwrap();
    let line = kernel["lines"].as_array().unwrap().iter().find(|it| it["line"] == number).unwrap();
    // One wave is full and the other half so, and their 384 bytes are three cache lines each way.
    let wanted = [
        ("global_accesses", 4),
        ("global_bytes_read", 384),
        ("global_bytes_written", 384),
        ("cache_lines", 6),
    ];
    wanted
        .iter()
        .for_each(|&(counter, count)| assert_eq!(line["counts"][counter], count, "{counter}"));
    assert_eq!(line["source"], format!("line {number} </td><script>\u{1b}[2J"));
    let store = kernel["instructions"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["counts"]["global_bytes_written"] == 384);
    has(store.unwrap()["text"].as_str().unwrap(), &["global_store_dword v"]);
    assert_eq!(
        (&store.unwrap()["counts"]["active_lanes"], &store.unwrap()["counts"]["lanes"]),
        (&96.into(), &128.into())
    );

    has(
        &printed,
        &[
            "Kernel `square` for gfx942",
            &format!("{SOURCE}:{number}  line {number} </td><script> [2J"),
        ],
    );
    let page = String::from_utf8(folder.read("ruddle-profile/profile.html")).unwrap();
    has(&page, &[&format!("  line {number} &lt;/td&gt;&lt;script&gt;"), "global_store_dword v"]);
    assert_eq!(page.matches("<script>").count(), 1);
}

#[test]
fn the_variable_leaves_a_record_and_records_add_up() {
    let folder = folder();
    for _ in 0..2 {
        let output = folder.command(SQUARE).env("RUDDLE_PROFILE", "a b").output().unwrap();
        has(
            &String::from_utf8_lossy(&output.stderr),
            &["in 1 launch.", SOURCE, "ruddle profile \""],
        );
    }
    let files = fs::read_dir(folder.path("a b")).unwrap().map(|it| it.unwrap().path());
    let records = Vec::from_iter(files.filter(|it| it.extension().unwrap() == "counts"));
    has(&outcome(folder.command("profile").args(&records)).unwrap(), &["in 2 launches."]);
    let kernel = kernel(&folder, "a b/profile.json");
    assert_eq!(
        (&kernel["launches"], &kernel["counts"]["global_bytes_read"]),
        (&2.into(), &768.into())
    );
}

#[test]
fn a_mistake_is_named_before_the_kernel_runs() {
    let folder = folder();
    folder.refuses("profile x.npy", &["x.npy", "record of counts"]);
    folder.refuses(&format!("{SQUARE} --profile=x.npy/below"), &["x.npy/below"]);
    folder.refuses(
        &format!("{} --profile", SQUARE.replace("emu:gfx942", "cuda")),
        &["only an emulator"],
    );
    let refused = outcome(folder.command(SQUARE).env("RUDDLE_PROFILE", "x.npy")).unwrap_err();
    has(&refused, &["RUDDLE_PROFILE is \"x.npy\""]);
    assert!(!folder.path("y.npy").exists());
}
