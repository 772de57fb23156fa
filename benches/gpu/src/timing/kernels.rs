//! The eight kernels against their twins, and a tuned one against a copy.

use std::path::Path;

use anyhow::Result;
use ruddle::Device;

use super::chart::Bar;
use super::clock::{Clock, ratio};
use crate::table::{cell, head};
use crate::twins::SQUARE4;
use crate::{Side, Size, TWINS, Trial, mean};

pub fn run(device: Device, clock: Clock, baselines: Option<&Path>) -> Result<Vec<Bar>> {
    let (size, mut bars) = (if clock.is_running { Size::Timed } else { Size::Odd }, Vec::new());
    head("Kernels", "Kernel | Rust, ms | C++, ms | Rust ÷ C++");
    for twin in &TWINS {
        let theirs = baselines.map(|folder| twin.load(device, folder)).transpose()?;
        let sides: Vec<_> =
            [Side::Rust].into_iter().chain(theirs.as_ref().map(Side::Cpp)).collect();
        let mut trial = Trial::new(twin, device, size)?;
        sides.iter().try_for_each(|&side| trial.check(side))?;
        let times = clock.compare(sides.len(), |side, times| {
            (0..times).try_for_each(|_| trial.launch(sides[side]))?;
            Ok(trial.stream.synchronize()?)
        })?;
        let (rust, cpp) = (times[0], times.get(1).copied().flatten());
        println!(
            "| {} | {} | {} | {} |",
            twin.name,
            cell(rust, 3),
            cell(cpp, 3),
            cell(ratio(rust, cpp), 3)
        );
        bars.extend(ratio(cpp, rust).map(|speed| Bar {
            group: "Rust against C++",
            name: twin.name.into(),
            speed,
        }));
    }
    if !bars.is_empty() {
        println!("\nGeometric mean: {:.3}", 1.0 / mean(bars.iter().map(|bar| bar.speed)));
    }

    let mut trial = Trial::new(&SQUARE4, device, size)?;
    trial.check(Side::Rust)?;
    let times = clock.compare(2, |side, times| {
        (0..times).try_for_each(|_| match side {
            0 => trial.launch(Side::Rust),
            _ => trial.stream.copy(&trial.inputs[0], &mut trial.output),
        })?;
        Ok(trial.stream.synchronize()?)
    })?;
    let rate = |time: Option<f64>| cell(time.map(|it| 8e-9 * trial.output.len() as f64 / it), 3);
    head("Bandwidth, read plus written", "square4, TB/s | Copy, TB/s | Share");
    println!(
        "| {} | {} | {} |",
        rate(times[0]),
        rate(times[1]),
        cell(ratio(times[1], times[0]), 3)
    );
    Ok(bars)
}
