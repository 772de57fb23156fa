//! A kernel's fault prints the emulator's report and raises a queue error, on which HIP 6 aborts.

use std::os::unix::process::ExitStatusExt;

use libc::SIGABRT;
use ruddle::{Device, Launch, Result};
use ruddle_harness::Family;
use ruddle_tests::{copy_shifted, mirror_twice, wait_before_barrier};

use crate::child;

pub fn cases(family: &mut Family) {
    type Row = (&'static str, &'static [(&'static str, &'static str)], &'static str, &'static str);
    let rows: [Row; 5] = [
        ("one_item_too_far", &[], "offset 400 of the allocation of 400 bytes", "code: 0x2b"),
        ("as_the_program_ends", &[], "which is out of bounds", "code: 0x2b"),
        ("a_peer_without_access", &[], "to which this device has no peer access", "code: 0x2b"),
        ("a_missing_barrier", &[("RUDDLE_CHECK", "1")], "in a data race with", "code: 0x1016"),
        ("a_deadlock", &[("RUDDLE_TIME_LIMIT", "2")], "within the time limit", "code: 0x1016"),
    ];
    for (name, variables, report, queue_error) in rows {
        family.case(name, move |_| {
            let ended = child::run("fault", name, variables);
            let places =
                ["ruddle: on device 0, kernel `", "tests/kernels/planted.rs:", report, queue_error]
                    .map(|part| {
                        ended
                            .stderr
                            .find(part)
                            .unwrap_or_else(|| panic!("no {part:?} in {ended:?}"))
                    });
            assert!(places.is_sorted() && ended.status.signal() == Some(SIGABRT), "{ended:?}");
            Ok(())
        });
    }
}

pub fn commit(device: Device, name: &str) -> Result {
    let stream = device.stream()?;
    let (own, mut out) = (stream.zeros::<u32>(100)?, stream.zeros(100)?);
    let peers = device.runtime().device(1)?.stream()?.zeros::<u32>(100)?;
    match name {
        "a_missing_barrier" => mirror_twice(&stream, Launch::new(1, 128), &mut out, 1)?,
        "a_deadlock" => wait_before_barrier(&stream, Launch::new(1, 128), &own)?,
        _ => {
            let (from, shift) =
                if name == "a_peer_without_access" { (&peers, 0) } else { (&own, 1) };
            // SAFETY: the device is emulated.
            unsafe {
                copy_shifted(
                    &stream,
                    Launch::new(1, 100),
                    from.slice(..).as_ptr(),
                    &mut out,
                    shift,
                )?
            }
        }
    }
    if name == "as_the_program_ends" {
        std::process::exit(0);
    }
    stream.synchronize()
}
