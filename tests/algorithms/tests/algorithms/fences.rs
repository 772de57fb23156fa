//! Each of the library's fences is needed: built without it, the reduction fails under checking.

use std::fs;
use std::path::Path;

use ruddle::emulation::Cause;
use ruddle::{Detail, Device, Emulation, Launch, Module, Result, Runtime, Value};
use ruddle_algorithms::{Tuning, table};
use ruddle_build::{Builder, Crate, Toolchain};
use ruddle_harness::Family;

const FENCES: [&str; 2] = ["fence(Release, Scope::Device);", "fence(Acquire, Scope::Device);"];
const INSTANCE: &str = "ruddle_device::instance!(kernels::MapReduceKernel<u32, operations::Identity, operations::Sum>);";

pub fn cases(family: &mut Family) {
    // It builds the kernel three times, so one processor has to do.
    let is_chosen = family.device.properties().processor() == "gfx942";
    let name = "removing_either_is_found";
    match family.needs_emulation().or((!is_chosen).then_some("it runs only on emu:gfx942")) {
        None => family.large_case(name, removing_either_is_found),
        obstacle => family.case_unless(obstacle, name, removing_either_is_found),
    }
}

fn copy(from: &Path, to: &Path, removed: &str) -> usize {
    if from.is_dir() {
        fs::create_dir_all(to).unwrap();
        let names = fs::read_dir(from).unwrap().map(|it| it.unwrap().file_name());
        return names.map(|name| copy(&from.join(&name), &to.join(&name), removed)).sum();
    }
    let text = fs::read_to_string(from).unwrap();
    fs::write(to, text.replace(removed, "")).unwrap();
    text.matches(" fence(").count()
}

/// A bundle of the library's source without the line `removed`.
fn build(removed: &str) -> Vec<u8> {
    let (root, scratch) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."),
        Path::new(env!("CARGO_TARGET_TMPDIR")),
    );
    let folder = scratch.join("unfenced");
    assert_eq!(
        copy(&root.join("device/algorithms/src"), &folder.join("src"), removed),
        FENCES.len()
    );
    let library = fs::read_to_string(folder.join("src/lib.rs")).unwrap();
    fs::write(folder.join("src/lib.rs"), format!("#![allow(unused)]\n{library}{INSTANCE}"))
        .unwrap();
    let manifest = format!(
        "[package]\nname = 'unfenced'\nedition = '2024'\n[workspace]\n[dependencies]\nbytemuck = '1'\nruddle-device.path = {:?}",
        root.join("device/intrinsics")
    );
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    let builder = Builder::new(scratch.with_file_name("kernels"), Toolchain::find().unwrap());
    builder
        .build(&Crate::new("unfenced", folder.join("Cargo.toml")), &["gfx942".parse().unwrap()])
        .unwrap()
        .bundle
}

fn sum_of_ones(bundle: &[u8]) -> Result {
    const BLOCKS: usize = 16;
    let mut emulation = Emulation::default();
    emulation.check = true;
    let device = Runtime::open_with("emu:gfx942", emulation)?.device(0)?;
    let (stream, len) = (device.stream()?, BLOCKS * Tuning::AMD.tile::<u32>());
    let kernel = Module::load(device, bundle)?.kernel("map_reduce_u32_Identity_Sum")?;
    let (mut tickets, input) = (stream.zeros::<u64>(1)?, stream.upload(&vec![1u32; len])?);
    let (mut partials, mut result) = (stream.zeros::<u32>(BLOCKS)?, stream.zeros::<u32>(1)?);
    let values = [
        Value::output(&mut tickets),
        Value::output(&mut partials),
        Value::of(&BLOCKS),
        Value::input(&input),
        Value::of(&len),
        Value::of(&1usize),
        Value::of(&0u32),
        Value::of(&false),
        Value::output(&mut result),
        Value::of(&1usize),
    ];
    // SAFETY: these are its arguments, and the emulator stops it at a race.
    unsafe { kernel.launch(&stream, Launch::over(BLOCKS * table::BLOCK), &values)? };
    assert_eq!(stream.download(&result)?, [len as u32]);
    Ok(())
}

fn removing_either_is_found(_: Device) -> Result {
    sum_of_ones(&build("no line has this"))?;
    for fence in FENCES {
        let error = sum_of_ones(&build(fence)).expect_err(fence);
        let is_race = matches!(error.detail(), Some(Detail::Fault { fault, .. }) if matches!(fault.cause, Cause::Race { .. }));
        assert!(is_race, "{error}");
    }
    Ok(())
}
