//! `ruddle run --estimate` and `--sample`, RUDDLE_ESTIMATE, and the events that a program reads under it.

use std::fs;
use std::time::Duration;

use ruddle::{Device, Emulation, Launch, Result, Runtime, Tuner};
use serde_json::{Value, json};

use crate::folder::{Folder, has, outcome};

const LEN: usize = 1 << 14;
const SQUARE: &str =
    "run first square --device emu:mi300a --grid 64 --block 256 in:x.npy out:y.npy:f32:16384";

fn folder() -> Folder {
    let folder = Folder::with_bundles();
    folder.save("x.npy", ("<f4", "False", "16384,"), bytemuck::cast_slice(&[3f32; LEN]));
    folder
}

fn value(table: &[Value], name: &str) -> Value {
    table.iter().find(|it| it["estimate"] == name).unwrap()["value"].clone()
}

#[test]
fn a_sample_saves_nothing_and_the_whole_saves_its_results() {
    let folder = folder();
    let sample = folder.json(&format!("{SQUARE} --sample"));
    assert!(!folder.path("y.npy").exists());
    let whole = folder.json(&format!("{SQUARE} --estimate"));
    assert_eq!(folder.load("y.npy").1, bytemuck::cast_slice::<_, u8>(&[9f32; LEN]));
    // One of six dies has every sixth block.
    assert_eq!([&sample, &whole].map(|it| value(it, "blocks that ran")), [11, 64]);
    has(value(&whole, "accuracy").as_str().unwrap(), &["not measurements", "median error"]);
    folder.refuses(&format!("{SQUARE} --sample --cooperative"), &["--cooperative"]);
    folder.refuses(
        &format!("{} --estimate", SQUARE.replace("emu:mi300a", "cuda")),
        &["only an emulator"],
    );
}

#[test]
fn the_profile_charges_the_wait_for_a_load_and_calls_that_an_estimate() {
    let folder = folder();
    let printed = folder.ruddle(&format!("{SQUARE} --estimate --profile")).unwrap();
    has(&printed, &["bound by", "est. cycles  stalled", "not measurements"]);
    let page = String::from_utf8(folder.read("ruddle-profile/profile.html")).unwrap();
    has(&page, &["Est. cycles", "not measurements"]);
    let profile: Value =
        serde_json::from_slice(&folder.read("ruddle-profile/profile.json")).unwrap();
    let instructions = profile["kernels"][0]["instructions"].as_array().unwrap();
    let wait =
        instructions.iter().find(|it| it["text"].as_str().unwrap().starts_with("s_waitcnt vmcnt"));
    // Each of 256 waves waits for the memory, which takes longer than the caches' few hundred cycles.
    assert!(
        wait.unwrap()["counts"]["estimated_stall_cycles"].as_u64().unwrap() > 256 * 500,
        "{wait:?}"
    );
}

#[test]
fn the_variable_prints_each_kernels_estimate_at_the_end() {
    let folder = folder();
    let output = folder.command(SQUARE).env("RUDDLE_ESTIMATE", "1").output().unwrap();
    has(
        &String::from_utf8_lossy(&output.stderr),
        &["`square` takes an estimated", "in 1 launch, bound by", "median error"],
    );
    has(
        &outcome(folder.command(SQUARE).env("RUDDLE_ESTIMATE", "on")).unwrap_err(),
        &["RUDDLE_ESTIMATE is \"on\""],
    );
}

/// A runtime of its own for each `count`, since the streams of a device share its clock.
fn devices(count: usize) -> Vec<Device> {
    let mut emulation = Emulation::default();
    emulation.estimate = true;
    Runtime::open_with(&format!("emu:mi300ax{count}"), emulation).unwrap().devices()
}

#[test]
fn events_give_the_estimates_of_the_work_between_them() -> Result {
    let [first, second] = [0, 1].map(|index| devices(2)[index].stream().unwrap());
    let properties = first.device().properties();
    assert_eq!((properties.multiprocessors, properties.processor()), (228, "gfx942"));
    has(&properties.name, &["mi300a", "estimated"]);
    let (input, mut output) = (first.zeros(LEN)?, first.zeros(LEN)?);
    // The first launch loads the module.
    first_kernel::square(&first, Launch::new(1, 64), &input, &mut output)?;
    first.take_estimates()?;

    let [start, none] = [first.record()?, first.record()?];
    let event = none.duration_since(&start)?;
    let before = second.record()?;
    for _ in 0..3 {
        first_kernel::square(&first, Launch::new(1, 64), &input, &mut output)?;
    }
    let end = first.record()?;
    second.wait(&end)?;
    let after = second.record()?;
    let all: Duration = first.take_estimates()?.iter().map(|it| it.time).sum();
    let between = end.duration_since(&none)?;
    assert!(
        between.abs_diff(all + event) < Duration::from_nanos(50),
        "{between:?}, {all:?}, {event:?}"
    );
    assert!(after.duration_since(&before)? >= all, "the other device waited for all of it");
    Ok(())
}

#[test]
fn tuning_ranks_by_estimate() -> Result {
    let (stream, folder) = (devices(1)[0].stream()?, Folder::new());
    let (input, mut output) = (stream.zeros(LEN)?, stream.zeros(LEN)?);
    // The emulator itself is quickest with one block, which has the least to start.
    let best = Tuner::in_folder(folder.path("")).tune(
        &stream,
        "square",
        "16384",
        &[1, 64, 1 << 12],
        |blocks| first_kernel::square(&stream, Launch::new(blocks, 256), &input, &mut output),
    )?;
    assert_eq!(best, 64);
    Ok(())
}

#[test]
fn several_tables_and_a_profile_are_one_json_value() {
    let (folder, line) = (folder(), format!("{SQUARE} --estimate --stats"));
    let profile: Value =
        serde_json::from_str(&folder.ruddle(&format!("{line} --profile --json")).unwrap()).unwrap();
    assert_eq!(profile["kernels"][0]["name"], "square");
    for rows in [&folder.json(&line), profile["rows"].as_array().unwrap()] {
        assert_eq!(value(rows, "blocks that ran"), 64);
        assert_eq!(rows.iter().find(|it| it["counter"] == "waves").unwrap()["value"], 256);
    }
}

#[test]
fn a_samples_profile_says_so_and_is_not_added_to_a_whole_one() {
    let (folder, caveat) = (folder(), "these counts are of those alone");
    for (option, is_sample) in [("--sample", true), ("--estimate", false)] {
        let printed = folder.ruddle(&format!("{SQUARE} {option} --profile")).unwrap();
        let page = String::from_utf8(folder.read("ruddle-profile/profile.html")).unwrap();
        assert_eq!([printed, page].map(|it| it.contains(caveat)), [is_sample; 2]);
        let mut recorded = folder.command(&format!("{SQUARE} {option}"));
        outcome(recorded.env("RUDDLE_PROFILE", "counts")).unwrap();
    }
    let files = fs::read_dir(folder.path("counts")).unwrap().map(|it| it.unwrap().path());
    let records = files.filter(|it| it.extension().is_some_and(|it| it == "counts"));
    let printed = outcome(folder.command("profile --json").args(records)).unwrap();
    let profile: Value = serde_json::from_str(&printed).unwrap();
    let kernels = profile["kernels"].as_array().unwrap().iter();
    let figures =
        |it: &Value| json!([it["sample"], it["launches"], it["counts"]["global_bytes_written"]]);
    assert_eq!(
        Vec::from_iter(kernels.map(figures)),
        [json!([false, 1, 4 * LEN]), json!([true, 1, 4 * 256 * 11])]
    );
}
