//! Forward transforms against a copy, in the emulator's estimates of time.

use anyhow::{Context, Result, ensure};
use bytemuck::Zeroable;
use ruddle::emulation::Counters;
use ruddle::{Emulation, Launch, Runtime, Stream};
use ruddle_fft::{Complex, Element, Problem};
use ruddle_samples::{Float4, square4};

use super::estimates::time_of;
use crate::mean;
use crate::shapes::{HEADLINE, LENGTHS, name};
use crate::table::head;

/// A batch has about so many points, if it is of more than one transform.
const POINTS: usize = 1 << 22;

/// Prints a row for each shape, and fails if a transform uses scratch memory.
pub fn run(processor: &str) -> Result<()> {
    let mut emulation = Emulation::default();
    (emulation.estimate, emulation.counters) = (true, true);
    let stream = Runtime::open_with(&format!("emu:{processor}"), emulation)?.device(0)?.stream()?;
    // A buffer from the pool might still be in the caches.
    stream.device().set_pool_limit(0);
    // This loads the code, and fills the caches with lines that must be written back, as each case does for the next.
    estimate::<f64, Complex<f64>>(&stream, &[256])?;

    head(
        &format!(
            "The FFT on {processor}: estimated time over a copy's, and bank conflicts for each access"
        ),
        "Shape | Complex `f32` | Complex `f64` | Real `f32` | Real `f64`",
    );
    let mut shapes = Vec::from_iter(HEADLINE.iter().chain(&LENGTHS).map(|it| it.0));
    shapes.dedup();
    let (mut ratios, mut accuracy) = (Vec::new(), String::new());
    for lengths in shapes {
        let cases = [
            estimate::<f32, Complex<f32>>(&stream, lengths)?,
            estimate::<f64, Complex<f64>>(&stream, lengths)?,
            estimate::<f32, f32>(&stream, lengths)?,
            estimate::<f64, f64>(&stream, lengths)?,
        ];
        let cells = cases.each_ref().map(|it| format!("{:.2}, {:.1}", it.ratio, it.conflicts));
        println!("| {} | {} |", name(lengths), cells.join(" | "));
        ratios.extend(cases.iter().map(|it| it.ratio));
        [Case { accuracy, .. }, ..] = cases;
    }
    println!("\nGeometric mean of the times: {:.2}\n\n{accuracy}", mean(ratios));
    Ok(())
}

struct Case {
    ratio: f64,
    conflicts: f64,
    accuracy: String,
}

/// The copy is a kernel that moves as many bytes as the transform's input and output have. Neither finds its data in a cache.
fn estimate<T: Element<Real = T>, I: Element<Real = T>>(
    stream: &Stream,
    lengths: &[usize],
) -> Result<Case>
where
    Complex<T>: Element<Real = T>,
{
    let batch = (POINTS / lengths.iter().product::<usize>()).max(1);
    let mut plan = Problem::new(stream.device(), lengths).batch(batch).forward::<I>()?;
    let input = stream.upload(&vec![I::zeroed(); plan.inputs().map(|it| it.1).sum()])?;
    let mut output =
        stream.upload(&vec![Complex::zeroed(); plan.outputs().map(|it| it.1).sum()])?;
    let bytes = (input.len() * size_of::<I>() + output.len() * size_of::<Complex<T>>()) / 2;
    let zeros = vec![Float4::zeroed(); bytes / size_of::<Float4>()];
    let (from, mut to) = (stream.upload(&zeros)?, stream.upload(&zeros)?);

    let copy = time_of(stream, || square4(stream, Launch::over(from.len()), &from, &mut to))?;
    let _of_the_copy = stream.take_counters()?;
    let ratio =
        time_of(stream, || plan.execute(stream, [&input], [&mut output]))?.div_duration_f64(copy);

    let launches = stream.take_counters()?;
    let sum = |count: fn(&Counters) -> u64| launches.iter().map(count).sum::<u64>();
    ensure!(sum(|it| it.scratch.accesses) == 0, "{plan:?} uses scratch memory");
    let conflicts = sum(|it| it.bank_conflicts) as f64 / sum(|it| it.shared.accesses) as f64;
    let accuracy = stream.take_estimates()?.first().context("it launched nothing")?.accuracy();
    Ok(Case { ratio, conflicts, accuracy })
}
