//! Loading code from bundles and files, and launching it by name.

use ruddle::{Code, Device, Launch, Module, Result, Value};
use ruddle_harness::{Family, code_for, is_amd, refused, says};
use ruddle_object::{Bundle, TargetId};
use ruddle_probes::KERNELS;

use crate::cases;

pub fn cases(family: &mut Family) {
    cases!(family:
        a_kernel_runs_from_a_bundle_or_a_file_and_outlives_its_module,
        arguments_are_checked_against_the_metadata,
        a_fixed_block_comes_from_the_metadata,
        bad_files_are_told_apart,
    );
    cases!(family unless needs_two: a_kernel_belongs_to_its_device);
}

fn a_kernel_runs_from_a_bundle_or_a_file_and_outlives_its_module(device: Device) -> Result {
    let (stream, folder) = (device.stream()?, tempfile::tempdir().unwrap());
    let path = folder.path().join("my kernels.co");
    std::fs::write(&path, code_for(device, &KERNELS)).unwrap();
    // Files are not always read to an aligned address.
    let shifted = [&[0], KERNELS.bytes()].concat();
    for module in [Module::load(device, &shifted[1..])?, Module::open(device, &path)?] {
        let kernel = module.kernel("square_i32")?;
        drop(module);
        let (input, mut output) = (stream.upload(&[2, -3])?, stream.zeros::<i32>(2)?);
        let values = [
            Value::input(&input),
            Value::of(&2usize),
            Value::output(&mut output),
            Value::of(&2usize),
        ];
        // SAFETY: these are the two slices of `square`.
        unsafe { kernel.launch(&stream, Launch::over(2), &values)? };
        drop(kernel);
        assert_eq!(stream.download(&output)?, [4, 9]);
    }
    Ok(())
}

fn arguments_are_checked_against_the_metadata(device: Device) -> Result {
    let (stream, kernel) =
        (device.stream()?, Module::load(device, KERNELS.bytes())?.kernel("read_clock")?);
    for values in [&[Value::of(&0u64)][..], &[Value::of(&0u64), Value::of(&0u32)]] {
        // SAFETY: the launch is refused, and has no slots anyway.
        let launched = unsafe { kernel.launch(&stream, Launch::over(1), values) };
        says(&refused(launched, Code::InvalidValue), &["read_clock", "[8, 8]"]);
    }
    Ok(())
}

fn a_fixed_block_comes_from_the_metadata(device: Device) -> Result {
    let kernel = Module::load(device, ruddle_samples::KERNELS.bytes())?.kernel("sgemm")?;
    // SAFETY: the launch is refused.
    let launched = unsafe { kernel.launch(&device.stream()?, Launch::new(1, 256), &[]) };
    says(&refused(launched, Code::InvalidConfiguration), &["sgemm", "[16, 16, 1]"]);
    Ok(())
}

fn bad_files_are_told_apart(device: Device) -> Result {
    says(&refused(Module::open(device, "no/such.co"), Code::FileNotFound), &["no/such.co"]);
    refused(Module::load(device, b"#include <hip/hip_runtime.h>"), Code::InvalidImage);
    refused(Module::load(device, b""), Code::InvalidImage);
    refused(Module::load(device, &KERNELS.bytes()[..5000]), Code::InvalidImage);

    let bundle = Bundle::parse(KERNELS.bytes()).unwrap();
    let own = TargetId::new(&device.properties().architecture);
    if let Some((target, foreign)) = bundle.objects().find(|(target, _)| !target.runs_on(&own)) {
        let error = refused(Module::load(device, foreign), Code::NoBinaryForGpu);
        says(&error, &[target.processor(), own.processor(), "RUDDLE_ARCH"]);
    }
    if is_amd(device) {
        let code = code_for(device, &KERNELS);
        refused(Module::load(device, &code[..code.len() / 2]), Code::InvalidImage);
    }
    let module = Module::load(device, KERNELS.bytes())?;
    says(&refused(module.kernel("cube"), Code::NotFound), &["`cube`", "square_i32"]);
    refused(module.kernel("square_i32\0"), Code::NotFound);
    Ok(())
}

fn a_kernel_belongs_to_its_device(device: Device) -> Result {
    let kernel = Module::load(device, KERNELS.bytes())?.kernel("read_clock")?;
    let (other, none) = (device.runtime().device(1)?.stream()?, [8usize, 0]);
    // SAFETY: the arguments are a slice of no slots.
    let launched =
        unsafe { kernel.launch(&other, Launch::over(1), &none.each_ref().map(Value::of)) };
    refused(launched, Code::InvalidDevice);
    Ok(())
}
