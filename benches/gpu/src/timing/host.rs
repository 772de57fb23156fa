//! What a launch and a graph replay cost the host, against the bare driver's calls.

use std::ptr::null_mut;
use std::time::Instant;

use anyhow::{Result, ensure};
use ruddle::{CaptureMode, Device, Launch};
use ruddle_harness::{allocations, code_for};
use ruddle_samples::{BLOCK, KERNELS, square};

use super::bare::{Driver, check, made};
use super::clock::{Clock, ratio};
use crate::table::{cell, head};

/// Calls in a sample: too few to fill the driver's queue, so that the GPU's pace does not count.
const CALLS: u32 = 100;
const SAMPLES: usize = 1001;
const RELAXED_CAPTURE: u32 = 2;

pub fn run(device: Device, clock: Clock) -> Result<()> {
    let Some((driver, bare)) = Driver::of(device)? else {
        println!("\nThe `emu` backend has no driver to compare launches with.");
        return Ok(());
    };
    let stream = device.stream()?;
    let (input, mut ours, theirs) =
        (stream.upload(&[3.0f32])?, stream.zeros(1)?, stream.zeros::<f32>(1)?);
    stream.synchronize()?;
    let kernel = driver.kernel(code_for(device, &KERNELS), c"square")?;
    let words = [input.slice(..).as_ptr().addr(), 1, theirs.slice(..).as_ptr().addr(), 1];
    let bare_launch = || {
        let mut values = words.each_ref().map(|word| std::ptr::from_ref(word).cast_mut().cast());
        // SAFETY: these are the kernel's arguments, and the buffers outlive each wait below.
        check("a launch", unsafe {
            (driver.launch)(kernel, 1, 1, 1, BLOCK, 1, 1, 0, bare, values.as_mut_ptr(), null_mut())
        })
    };
    // SAFETY: the stream is live, and the results go to live locals.
    let bare_graph = unsafe {
        check("a capture", (driver.begin_capture)(bare, RELAXED_CAPTURE))?;
        bare_launch()?;
        let graph = made("a capture", |out| (driver.end_capture)(bare, out))?;
        made("instantiating", |out| (driver.instantiate)(out, graph, 0))?
    };
    let mut launch = || square(&stream, Launch::over(1), &input, &mut ours);
    let graph = stream.capture(CaptureMode::Global, &mut launch)?.instantiate()?;

    let mut allocated = [0; 4];
    let times = clock.medians(4, SAMPLES, |side| {
        let (before, start) = (allocations(), Instant::now());
        (0..CALLS).try_for_each(|_| match side {
            0 => Ok(launch()?),
            1 => bare_launch(),
            2 => Ok(graph.launch(&stream)?),
            // SAFETY: the graph's one launch is the one above.
            _ => check("a replay", unsafe { (driver.replay)(bare_graph, bare) }),
        })?;
        let time = start.elapsed();
        allocated[side] = allocations() - before;
        stream.synchronize()?;
        driver.wait(bare).map(|()| time)
    })?;
    ensure!(
        [stream.download(&ours)?, stream.download(&theirs)?] == [[9.0]; 2],
        "a square is wrong"
    );

    head(
        "The host's time to queue a call",
        "Call | Ruddle, µs | Bare driver, µs | Ratio | Allocations in 100",
    );
    for (name, side) in [("Typed launch", 0), ("Graph replay", 2)] {
        let [ours, bare] =
            [side, side + 1].map(|it| times[it].map(|ms| ms * 1e3 / f64::from(CALLS)));
        let allocated = cell(ours.map(|_| allocated[side] as f64), 0);
        println!(
            "| {name} | {} | {} | {} | {allocated} |",
            cell(ours, 2),
            cell(bare, 2),
            cell(ratio(ours, bare), 3)
        );
    }
    Ok(())
}
