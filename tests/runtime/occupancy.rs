//! How many blocks fit, and which size of block to take.

use std::num::NonZero;
use std::time::Duration;

use ruddle::{Code, Device, Launch, Module, Result, Value};
use ruddle_harness::{Family, refused, reopen, says};
use ruddle_probes::{KERNELS, ReadClockKernel};
use ruddle_samples::{BLOCK, SgemmKernel};
use ruddle_tests::{IncrementKernel, increment};

pub fn cases(family: &mut Family) {
    crate::cases!(family:
        it_is_zero_for_what_cannot_launch,
        the_suggested_block_keeps_the_most_threads_resident,
        the_suggested_block_is_one_that_the_kernel_takes,
    );
    crate::cases!(family unless needs_emulation: a_grid_past_the_chip_never_meets);
}

fn it_is_zero_for_what_cannot_launch(device: Device) -> Result {
    let (kernel, shared) = (device.kernel::<IncrementKernel>()?, device.properties().shared_bytes);
    assert_eq!((kernel.max_block(), kernel.shared_bytes()), (128, 0));
    assert!(kernel.occupancy(128, shared)? > 0);
    assert_eq!([kernel.occupancy(129, 0)?, kernel.occupancy(128, shared + 1)?], [0, 0]);
    refused(kernel.occupancy(0, 0), Code::InvalidValue);
    Ok(())
}

fn the_suggested_block_keeps_the_most_threads_resident(device: Device) -> Result {
    let (kernel, properties) = (device.kernel::<ReadClockKernel>()?, device.properties());
    for shared in [0, 5000, properties.shared_bytes] {
        let threads = |block| kernel.occupancy(block, shared).map(|blocks| blocks * block);
        let most = threads(kernel.suggested_block(shared)?)?;
        assert!((1..=properties.max_threads_per_multiprocessor).contains(&most), "{most}");
        for block in 1..=properties.max_block {
            assert!(threads(block)? <= most, "blocks of {block} do better, with {shared} bytes");
        }
    }
    // With all the shared memory to each block, the largest is best on any device.
    assert_eq!(kernel.suggested_block(properties.shared_bytes)?, 1024);
    Ok(())
}

fn the_suggested_block_is_one_that_the_kernel_takes(device: Device) -> Result {
    let (kernel, shared) = (device.kernel::<IncrementKernel>()?, device.properties().shared_bytes);
    assert_eq!([kernel.suggested_block(0)?, kernel.suggested_block(shared)?], [128; 2]);
    let fixed = device.kernel::<SgemmKernel>()?;
    assert_eq!((fixed.suggested_block(0)?, fixed.occupancy(BLOCK / 2, 0)?), (BLOCK, 0));
    assert_eq!((fixed.block().map(|it| it.volume()), kernel.block()), (Some(BLOCK.into()), None));
    let error = refused(kernel.suggested_block(shared + 1), Code::InvalidValue);
    says(&error, &[&format!("shared memory of {} bytes exceeds {shared}", shared + 1)]);

    let stream = device.stream()?;
    let mut items = stream.zeros(1)?;
    let launch = Launch::new(1, kernel.suggested_block(shared)?).shared_bytes(shared);
    increment(&stream, launch, &mut items)?;
    assert_eq!(stream.download(&items)?, [1]);
    Ok(())
}

/// On gfx942 this is the grid that HIP's occupancy allows. If it got through its sync here, the scenarios
/// at the largest grid would show nothing.
fn a_grid_past_the_chip_never_meets(device: Device) -> Result {
    const SHARED: u32 = 4097;
    let device = reopen(device, |it| {
        (it.time_limit, it.threads) = (Some(Duration::from_secs(1)), NonZero::new(1));
    })?;
    let (stream, kernel) =
        (device.stream()?, Module::load(device, KERNELS.bytes())?.kernel("rotate")?);
    let blocks = (kernel.occupancy(1, SHARED)? + 1) * device.properties().multiprocessors;
    let (mut rendezvous, mut items) =
        (stream.zeros::<u32>(64)?, stream.zeros::<u32>(blocks as usize)?);
    let values =
        [Value::output(&mut rendezvous), Value::output(&mut items), Value::of(&1), Value::of(&1)];
    // SAFETY: these are the kernel's arguments, with a slot for each thread.
    unsafe { kernel.launch(&stream, Launch::new(blocks, 1).shared_bytes(SHARED), &values)? };
    refused(stream.synchronize(), Code::LaunchTimeOut);
    Ok(())
}
