//! Our product, attention, scan and sort against Triton's and rocPRIM's, in the emulator's estimates of time.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ruddle::emulation::Estimate;
use ruddle::{Buffer, Emulation, Launch, Module, Runtime, Stream};
use ruddle_algorithms::kernels::ScanKernel;
use ruddle_algorithms::{Direction, Sum, inclusive_scan, sort_into};
use ruddle_matrix::{Attention, F16, Layout, Product, Sizes, Stored};

use super::algorithms;
use super::matrix::{Baseline, HEAD, SIZE};
use crate::table::head;

const HEADS: u32 = 16;

fn open(processor: &str, is_sampled: bool) -> Result<Stream> {
    let mut emulation = Emulation::default();
    (emulation.estimate, emulation.sample) = (true, is_sampled);
    Ok(Runtime::open_with(&format!("emu:{processor}"), emulation)?.device(0)?.stream()?)
}

/// Fails if any of these, a case with our time and the best of theirs, has us behind.
fn judge(cases: &[(&str, Duration, Duration)]) -> Result<()> {
    println!();
    for (case, ours, theirs) in cases {
        println!("Our {case} over the best of theirs: {:.3}", ours.div_duration_f64(*theirs));
    }
    let behind = Vec::from_iter(cases.iter().filter(|it| it.1 > it.2).map(|it| it.0));
    ensure!(behind.is_empty(), "by estimate, Ruddle is behind in: {}", behind.join(", "));
    Ok(())
}

/// A product of 4096³, and attention of 16 heads of 128 with 4096 tokens, each from a sample of its blocks.
pub fn matrix(folder: &Path, processor: &str) -> Result<()> {
    let (index, stream, mut cases) = (Baseline::index(folder)?, open(processor, true)?, Vec::new());
    let (device, mut rng) = (stream.device(), fastrand::Rng::with_seed(6));
    let head_of_items =
        Vec::from_iter((0..SIZE * HEAD).map(|_| F16::from_f32(4.0 * rng.f32() - 2.0)));
    for (kernel, count, len) in [("product", 2, SIZE * SIZE), ("attention", 3, HEADS * SIZE * HEAD)]
    {
        head(
            &format!("{kernel} on {processor}"),
            "Kernel | Estimated µs | Estimated TFLOP/s | Bound by",
        );
        let mut draw = || {
            let mut items = head_of_items.clone();
            rng.shuffle(&mut items);
            stream.upload(&items.repeat(len as usize / items.len()))
        };
        let inputs: Vec<Buffer<F16>> = (0..count).map(|_| draw()).collect::<ruddle::Result<_>>()?;
        let mut output = stream.zeros(len as usize)?;
        // Each item of the output takes one product with 4096 terms for each input but the first.
        let operations = 2.0 * f64::from(count - 1) * f64::from(len) * f64::from(SIZE);
        let row = |name: String| -> Result<Estimate> {
            let estimate = stream.take_estimates()?.remove(0);
            let (seconds, bound) = (estimate.time.as_secs_f64(), estimate.bound);
            println!(
                "| {name} | {:.0} | {:.0} | {bound} |",
                seconds * 1e6,
                operations / seconds / 1e12
            );
            Ok(estimate)
        };
        let configuration = if kernel == "product" {
            let square = Layout::new(SIZE, SIZE);
            let product = Product::<F16>::new(device, square, Stored::Transposed(square), square)?;
            product.run(&stream, &inputs[0], &inputs[1], &mut output)?;
            product.configuration()
        } else {
            let sizes = Sizes {
                sequences: 1,
                heads: HEADS,
                key_heads: HEADS,
                queries: SIZE,
                keys: SIZE,
                head: HEAD,
            };
            let attention = Attention::<F16>::new(device, sizes)?;
            attention.run(&stream, &inputs[0], &inputs[1], &inputs[2], &mut output)?;
            attention.configuration()
        };
        let (ours, mut theirs) = (row(format!("Ours, {configuration:?}"))?, Vec::new());
        for baseline in index.iter().filter(|it| it.target == processor && it.kernel == kernel) {
            let code =
                fs::read(folder.join(&baseline.file)).with_context(|| baseline.file.clone())?;
            let across = if kernel == "product" { SIZE / baseline.columns } else { HEADS };
            let launch = Launch::new((SIZE / baseline.rows, across), baseline.block);
            baseline.launch(
                &stream,
                &Module::load(device, &code)?,
                launch,
                &inputs,
                &mut output,
            )?;
            theirs.push(row(baseline.file.clone())?.time);
        }
        println!("\n{}", ours.accuracy());
        let best = theirs
            .into_iter()
            .min()
            .with_context(|| format!("Triton has no {kernel} for {processor}"))?;
        cases.push((kernel, ours.time, best));
    }
    judge(&cases)
}

/// The time of `work`, without that of the event that ends it.
pub fn time_of(stream: &Stream, work: impl FnOnce() -> ruddle::Result) -> Result<Duration> {
    let (idle, start) = (stream.record()?, stream.record()?);
    work()?;
    Ok(stream.record()?.duration_since(&start)? - start.duration_since(&idle)?)
}

/// Each side's kernels and fills, from cold caches.
pub fn algorithms(baselines: &Path, processor: &str) -> Result<()> {
    let (folder, mut cases, mut accuracy) = (tempfile::tempdir()?, Vec::new(), String::new());
    let program = algorithms::compile(baselines, processor, folder.path())?;
    head(
        &format!("{} items on {processor}", algorithms::LEN),
        "Case | Ours, estimated µs | rocPRIM's | Ours is bound by",
    );
    let (stream, mut random) = (open(processor, false)?, fastrand::Rng::with_seed(1));
    let items = Vec::from_iter((0..algorithms::LEN).map(|_| random.u32(..)));
    // Loading the module copies on a stream of its own, which moves the same clock and could fall between the events.
    stream.device().instance::<ScanKernel<u32, Sum>, _>()?;
    // They all stay, so that no case finds another's lines in the caches.
    let pair = || anyhow::Ok((stream.upload(&items)?, stream.zeros::<u32>(items.len())?));
    for (case, (input, output)) in ["scan", "sort"].into_iter().zip(&mut [pair()?, pair()?]) {
        stream.synchronize()?;
        let ours = time_of(&stream, || match case {
            "scan" => inclusive_scan(&stream, &*input, Sum, output),
            _ => sort_into(&stream, &*input, Direction::Ascending, output),
        })?;
        let longest = stream
            .take_estimates()?
            .into_iter()
            .max_by_key(|it| it.time)
            .context("it launched nothing")?;
        let lines = algorithms::run_theirs(processor, case, &program, true)?;
        let time = |line: &str| line.rsplit('\t').next()?.parse().ok().map(Duration::from_nanos);
        let theirs: Option<Duration> =
            lines.lines().filter(|it| !it.contains("rocclr_copy")).map(time).sum();
        let theirs = theirs.context("a line of counts has no estimate")?;
        let [own, other] = [ours, theirs].map(|it| it.as_secs_f64() * 1e6);
        println!("| {case} | {own:.1} | {other:.1} | {} |", longest.bound);
        cases.push((case, ours, theirs));
        accuracy = longest.accuracy();
    }
    println!("\n{accuracy}");
    judge(&cases)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_longer_time_is_behind() {
        let [one, two] = [1, 2].map(Duration::from_micros);
        assert!(judge(&[("scan", one, one), ("sort", one, two)]).is_ok());
        let error = judge(&[("scan", one, one), ("sort", two, one)]).unwrap_err();
        assert!(error.to_string().ends_with("behind in: sort"), "{error}");
    }
}
