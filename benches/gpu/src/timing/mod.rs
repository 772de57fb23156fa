//! Times on a real GPU, each beside its baseline.

mod algorithms;
mod bare;
mod chart;
mod clock;
mod cub;
mod fft;
mod host;
mod kernels;
mod matrix;
mod threads;
mod vendor;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use ruddle::Device;

use self::chart::Bar;
use self::clock::Clock;
use crate::shapes;

/// The options of `cargo xtask bench`.
#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The folder of C++ kernels, named as gfx942.co or sm_90.cubin is; without it, Rust is timed alone
    #[arg(long, value_name = "DIR")]
    baselines: Option<PathBuf>,
    /// Run only these parts [default: all]
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    only: Vec<Part>,
    /// Time the FFT of these shapes, such as 17,1080x1920, and no part that --only does not name
    #[arg(long, value_delimiter = ',', value_name = "A,B", value_parser = shapes::parse)]
    shapes: Vec<Box<[usize]>>,
    /// Time the FFT's inverse real transforms, in place of its forward ones
    #[arg(long)]
    inverse: bool,
    /// The vendor's FFT [default: libcufft or libhipfft, if the loader finds it]
    #[arg(long, value_name = "FILE")]
    fft_library: Option<PathBuf>,
    /// CUB's algorithms behind a C interface, as docs/performance.md describes; without it, ours are timed alone
    #[arg(long, value_name = "FILE")]
    cub_library: Option<PathBuf>,
    /// Also draw the ratios, as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Run and check small cases, and time nothing. This works on an emulator too
    #[arg(long)]
    rehearse: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// The eight kernels, and one that is tuned against a copy
    Kernels,
    /// Launches and graph replays against the bare driver
    Host,
    /// Transforms of length 256
    Fft,
    /// Transforms of other lengths
    Lengths,
    /// The matrix product and attention
    Matrix,
    /// Reduction, scan, selection, histogram and sorts
    Algorithms,
}

/// Prints the tables.
pub fn run(options: &Options) -> Result<()> {
    let device = Device::open_default()?;
    let (properties, clock) = (device.properties(), Clock { is_running: !options.rehearse });
    if properties.emulated && clock.is_running {
        bail!(
            "{device} is emulated, and its time says nothing about a GPU's. `cargo xtask parity` counts \
             instructions with no GPU, and `--rehearse` runs these benchmarks without timing them"
        );
    }
    let card = format!("{} ({})", properties.name, properties.architecture);
    let what = if clock.is_running { "Times" } else { "A rehearsal, with no times," };
    println!("{what} on {card}, through `{}`.", device.runtime());

    let wants =
        |part| options.only.is_empty() && options.shapes.is_empty() || options.only.contains(&part);
    let mut bars: Vec<Bar> = Vec::new();
    if wants(Part::Kernels) {
        bars.extend(kernels::run(device, clock, options.baselines.as_deref())?);
    }
    if wants(Part::Host) {
        host::run(device, clock)?;
        threads::run(device, clock)?;
    }
    if wants(Part::Fft) || wants(Part::Lengths) || !options.shapes.is_empty() {
        let bench =
            fft::Bench::new(device, clock, options.fft_library.as_deref(), options.inverse)?;
        let headline = if wants(Part::Fft) { bench.headline()? } else { Vec::new() };
        if wants(Part::Lengths) {
            let lengths = bench.lengths()?;
            if !headline.is_empty() {
                fft::summarise("both tables", headline.iter().chain(&lengths));
            }
        }
        if !options.shapes.is_empty() {
            bench.named(&options.shapes)?;
        }
        bars.extend(headline);
    }
    if wants(Part::Matrix) {
        matrix::run(device, clock)?;
    }
    if wants(Part::Algorithms) {
        algorithms::run(device, clock, options.cub_library.as_deref())?;
    }
    if let Some(path) = &options.chart {
        ensure!(
            !bars.is_empty(),
            "nothing was timed for the chart, so {} is left as it is",
            path.display()
        );
        fs::write(path, chart::draw(&card, &bars)).with_context(|| path.display().to_string())?;
    }
    Ok(())
}
