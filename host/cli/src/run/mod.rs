//! `ruddle run`.

mod argument;
mod array;
mod binding;
mod estimate;
mod items;
mod outputs;
mod parameters;
mod statistics;

use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ruddle::{Device, Dim3, Emulation, Launch, Module, Runtime, Stream};
use ruddle_profile::Sources;

use self::argument::Argument;
use self::binding::Bound;
use crate::profile;
use crate::progress::during;
use crate::table::{Format, Values};

pub const ARGUMENTS: &str = "\
Each ARG is one of the kernel's arguments, in its order:
  u32:7                A number: u8, u16, u32, u64, i8, i16, i32, i64, f32 or f64
  in:A.npy             A buffer that holds an array, row by row
  out:B.npy:f32:1024   A buffer of zeros that is saved afterwards; it may have a shape, such as 32x64
  inout:A.npy:B.npy    A buffer that holds A, and is saved as B
  value:A.npy          The bytes of an array, for a struct that is passed by value

A slice of a Rust kernel is a buffer and then a u64 length. If you leave out all the lengths, each
is the number of the kernel's items in its array. Numbers and arrays must be of the kernel's types,
which `ruddle inspect` shows.

Example:
  ruddle run kernels.bundle square --grid 4 --block 256 in:x.npy out:y.npy:f32:1024";

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// A code object or a bundle, from Ruddle or from clang
    file: PathBuf,
    /// The kernel's name, or the end of its path if several have that name
    kernel: String,
    /// hip, cuda, or an emulator such as emu:gfx942 [default: $RUDDLE_DEVICE, or else the first that is here]
    #[arg(long, value_name = "D")]
    device: Option<String>,
    /// Blocks in the grid
    #[arg(long, value_name = "X[,Y,Z]", value_parser = size)]
    grid: Dim3,
    /// Threads in a block
    #[arg(long, value_name = "X[,Y,Z]", value_parser = size)]
    block: Dim3,
    /// Bytes of dynamic shared memory
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    shared: u32,
    /// Keep every block resident, as a foreign kernel that syncs its grid needs
    #[arg(long)]
    cooperative: bool,
    /// Look for data races and reads of unwritten memory, on an emulator
    #[arg(long, conflicts_with = "weak")]
    check: bool,
    /// Delay accesses and keep stale cache lines, on an emulator
    #[arg(long, value_name = "SEED")]
    weak: Option<u64>,
    /// Count instructions and accesses, on an emulator
    #[arg(long)]
    stats: bool,
    /// Count for each line of source, on an emulator, and write a page and JSON into this folder
    #[arg(long, value_name = "DIR", num_args = 0..=1, require_equals = true, default_missing_value = "ruddle-profile")]
    profile: Option<PathBuf>,
    /// Estimate the kernel's time on the card, on an emulator
    #[arg(long, conflicts_with = "weak")]
    estimate: bool,
    /// Estimate it from a sample of the blocks, and save no array
    #[arg(long, conflicts_with_all = ["weak", "check", "stats", "cooperative"])]
    sample: bool,
    /// Fail if the kernel runs for longer than this many seconds
    #[arg(long, value_name = "S", value_parser = seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    format: Format,
    /// The kernel's arguments; see below
    #[arg(value_name = "ARG")]
    arguments: Vec<Argument>,
}

fn size(text: &str) -> Result<Dim3> {
    let numbers = text.split(',').map(|number| number.trim().parse::<u32>());
    let numbers: Vec<_> = numbers.collect::<Result<_, _>>()?;
    ensure!(numbers.len() <= 3 && !numbers.contains(&0), "it is one to three numbers above 0");
    let [x, y, z] = [0, 1, 2].map(|axis| numbers.get(axis).copied().unwrap_or(1));
    Ok(Dim3 { x, y, z })
}

fn seconds(text: &str) -> Result<Duration> {
    let time = Duration::try_from_secs_f64(text.parse()?).ok();
    time.filter(|time| !time.is_zero()).context("it is a number of seconds above 0")
}

pub fn run(options: &Options) -> Result<()> {
    let Options { file, kernel: name, grid, block, arguments, .. } = options;
    let device = open(options)?;
    let module = Module::open(device, file)?;
    let kernel = module.kernel(name).with_context(|| file.display().to_string())?;
    if !options.sample {
        outputs::check(arguments)?;
    }
    let writer = options.profile.as_deref().map(profile::Writer::new).transpose()?;

    let stream = device.stream()?;
    let signature = module.signature(name)?;
    let mut bound = match signature {
        Some(signature) => parameters::bind(arguments, signature, &stream)?,
        None => binding::bind(arguments, module.metadata(name), &stream)?,
    };
    let launch = Launch::new(*grid, *block).shared_bytes(options.shared);
    let cooperative = options.cooperative || signature.is_some_and(|it| it.is_cooperative());
    ensure!(
        !(cooperative && options.sample),
        "kernel `{name}` syncs its grid, so a sample of its blocks would wait for ever; use --estimate alone"
    );
    let launch = if cooperative { launch.cooperative() } else { launch };
    let values: Vec<_> = bound.iter_mut().map(Bound::value).collect();
    // SAFETY: the arguments fit the metadata. What the kernel does with them is for the user to vouch
    // for: an emulator checks every access, and a GPU can harm only this process.
    unsafe { kernel.launch(&stream, launch, &values) }?;
    let message = format!("Running {kernel} on {device}");
    let limit = options.timeout.filter(|_| device.runtime().emulation().time_limit.is_none());
    during(message, || wait(&stream, limit, name))?;

    match options.sample {
        true => eprintln!("Only a sample of the blocks ran, so no array is saved."),
        false => outputs::save(&bound, &stream)?,
    }
    let mut tables = Vec::new();
    if options.estimate || options.sample {
        tables.extend(stream.take_estimates()?.iter().map(estimate::table));
    }
    if options.stats {
        tables.extend(stream.take_counters()?.iter().map(statistics::table));
    }
    report(options, &tables, writer)
}

/// Prints the tables and then the profile. As JSON, they are one value.
fn report(options: &Options, tables: &[Values], writer: Option<profile::Writer>) -> Result<()> {
    let (format, rows) = (options.format, Vec::from_iter(tables.iter().flat_map(Values::rows)));
    if !format.json {
        tables.iter().try_for_each(|it| format.print(&[it.heading, "value"], &it.rows()))?;
    } else if writer.is_none() && !rows.is_empty() {
        format.print(&[], &rows)?;
    }
    writer.map_or(Ok(()), |it| {
        it.write(&ruddle_profile::take(), Sources::around([options.file.as_path()]), format, rows)
    })
}

fn open(options: &Options) -> Result<Device> {
    let mut emulation = Emulation::from_env()?;
    emulation.check |= options.check;
    emulation.weak = options.weak.or(emulation.weak);
    emulation.counters = options.stats;
    emulation.estimate |= options.estimate || options.sample;
    emulation.sample = options.sample;
    emulation.profile |= options.profile.is_some();
    let Options { check, weak, stats, estimate, sample, profile, .. } = options;
    let is_asked = *check || weak.is_some() || *stats || *estimate || *sample || profile.is_some();
    let mut runtime = Runtime::choose(options.device.as_deref(), is_asked.then_some(emulation))?;
    let name = runtime.to_string();
    if options.timeout.is_some() && name.starts_with("emu:") {
        emulation.time_limit = options.timeout;
        runtime = Runtime::open_with(&name, emulation)?;
    }
    Ok(runtime.device(0)?)
}

/// A GPU's kernel cannot be stopped, and dropping its buffers would wait for it. So past the `limit`
/// the process ends.
fn wait(stream: &Stream, limit: Option<Duration>, kernel: &str) -> Result<()> {
    let (running, ended) = mpsc::channel::<()>();
    if let Some(limit) = limit {
        let kernel = kernel.to_owned();
        thread::spawn(move || {
            if ended.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout) {
                eprintln!(
                    "error: kernel `{kernel}` has not ended within the time limit of {limit:?}"
                );
                // SAFETY: it has no preconditions. `exit` would run the driver's handlers, which wait.
                unsafe { libc::_exit(1) };
            }
        });
    }
    let waited = stream.synchronize();
    drop(running);
    Ok(waited?)
}
