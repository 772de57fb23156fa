//! Device globals.

use ruddle::{CaptureMode, Code, Device, Launch, Result};
use ruddle_harness::{Family, refused};
use ruddle_tests::*;

use crate::cases;

pub fn cases(family: &mut Family) {
    cases!(family:
        kernels_and_host_see_each_others_writes,
        a_global_that_no_kernel_uses_is_kept,
        a_global_is_not_copied_in_a_capture,
    );
    cases!(family unless needs_two: each_device_has_its_own);
}

fn kernels_and_host_see_each_others_writes(device: Device) -> Result {
    let (stream, other) = (device.stream()?, device.non_blocking_stream()?);
    let mut items = stream.upload(&[3.0; 101])?;
    apply_line(&stream, Launch::over(101), &mut items)?;
    // Another stream's access waits for the launch.
    other.write_global(&LINE, [-1.0, 0.5])?;
    apply_line(&stream, Launch::over(101), &mut items)?;
    assert_eq!((other.read_global(&SEEN)?, other.read_global(&PARITIES)?), (202, [112, 120]));
    assert_eq!(stream.download(&items)?, [-6.5; 101]);
    stream.write_global(&SEEN, 1 << 40)?;
    apply_line(&stream, Launch::over(101), &mut items)?;
    assert_eq!(stream.read_global(&SEEN)?, (1 << 40) + 101);
    Ok(())
}

fn a_global_that_no_kernel_uses_is_kept(device: Device) -> Result {
    assert_eq!(device.stream()?.read_global(&UNUSED)?, 5);
    Ok(())
}

fn a_global_is_not_copied_in_a_capture(device: Device) -> Result {
    let stream = device.stream()?;
    let captured = stream.capture(CaptureMode::Relaxed, || stream.write_global(&UNUSED, 6));
    refused(captured, Code::StreamCaptureUnsupported);
    a_global_that_no_kernel_uses_is_kept(device)
}

fn each_device_has_its_own(device: Device) -> Result {
    let second = device.runtime().device(1)?.stream()?;
    second.write_global(&UNUSED, 9)?;
    assert_eq!(second.read_global(&UNUSED)?, 9);
    a_global_that_no_kernel_uses_is_kept(device)
}
