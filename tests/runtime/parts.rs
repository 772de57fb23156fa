//! Parts of one buffer on several streams.

use std::thread;

use ruddle::{CaptureMode, Device, Launch, Result};
use ruddle_harness::{Family, same};
use ruddle_tests::increment;

use crate::cases;
use crate::gate::{Gate, let_others_run};

pub fn cases(family: &mut Family) {
    cases!(family:
        disjoint_parts_run_at_once,
        a_part_waits_for_one_that_it_overlaps,
        graphs_of_disjoint_parts_run_at_once,
        threads_take_a_chunk_each,
    );
}

fn disjoint_parts_run_at_once(device: Device) -> Result {
    let (held, free, mut items) = (device.stream()?, device.stream()?, device.pinned(5)?);
    let gate = Gate::close(&held)?;
    let (left, mut right) = items.split_at_mut(3);
    increment(&held, Launch::over(3), left)?;
    increment(&free, Launch::over(2), &mut right)?;
    increment(&free, Launch::over(2), right)?;
    free.synchronize()?;
    assert!(!held.is_idle()?);
    gate.open();
    assert_eq!(*items.read()?, [1, 1, 1, 2, 2]);
    Ok(())
}

fn a_part_waits_for_one_that_it_overlaps(device: Device) -> Result {
    let (early, late) = (device.stream()?, device.stream()?);
    let mut items = early.upload(&[0; 5])?;
    let gate = Gate::close(&early)?;
    early.fill(items.slice_mut(..3), 10)?;
    increment(&late, Launch::over(3), items.slice_mut(2..))?;
    let_others_run();
    assert!(!late.is_idle()?);
    gate.open();
    assert_eq!(early.download(&items)?, [10, 10, 11, 1, 1]);
    Ok(())
}

fn graphs_of_disjoint_parts_run_at_once(device: Device) -> Result {
    let (held, free, mut items) = (device.stream()?, device.stream()?, device.pinned(4)?);
    let mut executables = Vec::new();
    for chunk in items.chunks_mut(2) {
        let work = || increment(&held, Launch::over(2), chunk);
        executables.push(held.capture(CaptureMode::Relaxed, work)?.instantiate()?);
    }
    let gate = Gate::close(&held)?;
    executables[0].launch(&held)?;
    executables[1].launch(&free)?;
    free.synchronize()?;
    // This one does conflict.
    executables[0].launch(&free)?;
    let_others_run();
    assert!(!held.is_idle()? && !free.is_idle()?);
    gate.open();
    assert_eq!(*items.read()?, [2, 2, 1, 1]);
    Ok(())
}

/// Each stream has more parts than are kept apart.
fn threads_take_a_chunk_each(device: Device) -> Result {
    let stream = device.stream()?;
    let mut items = stream.zeros(1000)?;
    let streams = [(); 4].map(|()| device.stream());
    thread::scope(|scope| {
        let threads =
            Vec::from_iter(items.chunks_mut(300).zip(&streams).map(|(mut chunk, own)| {
                let own = own.as_ref().unwrap();
                scope.spawn(move || {
                    chunk.chunks_mut(3).try_for_each(|it| increment(own, Launch::over(3), it))
                })
            }));
        threads.into_iter().try_for_each(|it| it.join().unwrap())
    })?;
    same(&stream.download(&items)?, [1; 1000]);
    Ok(())
}
