//! How many launches the host queues in a second, from threads that have a stream each.

use std::sync::Barrier;
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};
use ruddle::{Device, Launch};
use ruddle_samples::square;

use super::clock::Clock;
use crate::table::{cell, head};

const THREADS: [usize; 2] = [1, 8];
/// Launches of each thread in a sample: too few to fill the driver's queue.
const CALLS: usize = 500;
const SAMPLES: usize = 51;

pub fn run(device: Device, clock: Clock) -> Result<()> {
    let input = &device.stream()?.upload(&[3.0f32])?;
    let mut own = Vec::new();
    for _ in 0..THREADS[1] {
        let stream = device.non_blocking_stream()?;
        own.push((stream.zeros(1)?, stream));
    }
    let times = clock.medians(THREADS.len(), SAMPLES, |side| {
        let ready = &Barrier::new(THREADS[side]);
        let spans = thread::scope(|scope| {
            let threads = own[..THREADS[side]].iter_mut().map(|(output, stream)| {
                scope.spawn(move || {
                    // A thread's first call sets up the driver's state for it.
                    let first = square(stream, Launch::over(1), input, &mut *output);
                    ready.wait();
                    let start = Instant::now();
                    first
                        .and((0..CALLS).try_for_each(|_| {
                            square(stream, Launch::over(1), input, &mut *output)
                        }))?;
                    Ok((start, Instant::now()))
                })
            });
            let ended =
                Vec::from_iter(threads).into_iter().map(|it| it.join().expect("no thread panics"));
            ended.collect::<ruddle::Result<Vec<_>>>()
        })?;
        device.synchronize()?;
        let (start, end) = spans
            .into_iter()
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .expect("there are threads");
        Ok(end - start)
    })?;
    head("Launches from threads with a stream each", "Threads | Thousands in a second");
    for (threads, time) in THREADS.into_iter().zip(times) {
        println!("| {threads} | {} |", cell(time.map(|ms| (threads * CALLS) as f64 / ms), 0));
    }
    for (output, stream) in &own {
        ensure!(stream.download(output)? == [9.0], "a square is wrong");
    }
    Ok(())
}
