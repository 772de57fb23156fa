//! Times the emulator beside plain single-threaded Rust loops: `cargo bench --bench emulator`.
//!
//! The two sides of each ratio take turns, and each figure is a median. Every result is checked.

mod measure;
mod work;

use std::num::NonZero;
use std::path::PathBuf;

use clap::Parser;
use ruddle::{Device, Emulation, Launch, Result, Runtime};

use self::measure::{Timer, peak_growth};
use self::work::{Sgemm, Square, Work};

const SQUARES: usize = 1 << 24;
const SIDE: usize = 512;
const LAUNCHES: u32 = 1000;

#[derive(Parser)]
struct Options {
    /// Run only the rows that contain this
    filter: Option<String>,
    /// The emulators to time
    #[arg(long, value_delimiter = ',', default_value = "emu:gfx1100,emu:gfx942")]
    devices: Vec<String>,
    /// How often to time each side
    #[arg(long, default_value = "15")]
    rounds: NonZero<usize>,
    /// Also time `square` and `sgemm` from the `<processor>.co` files that clang made in this folder
    #[arg(long, value_name = "DIR")]
    baselines: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

type Row<'a> = (&'a str, &'a dyn Fn() -> Result<String>);

fn main() -> Result {
    let options = Options::parse();
    options.devices.iter().try_for_each(|name| report(name, &options))
}

fn open(name: &str, change: fn(&mut Emulation)) -> Result<Device> {
    let mut emulation = Emulation::default();
    change(&mut emulation);
    Ok(Runtime::open_with(name, emulation)?.devices()[0])
}

fn report(name: &str, options: &Options) -> Result {
    let (fast, timer) = (open(name, |_| ())?, Timer { rounds: options.rounds.get() });
    let [one, two] = [
        open(name, |it| it.threads = NonZero::new(1))?,
        open(name, |it| it.threads = NonZero::new(2))?,
    ];
    let checking = open(name, |it| it.check = true)?;
    let square = |device| Square::new(device, SQUARES);
    let sgemm = |device| Sgemm::new(device, SIDE);
    let foreign = |work: &mut dyn Work| match &options.baselines {
        Some(folder) => work.load(folder).and_then(|()| timer.against_loop(work)),
        None => Ok("skipped: needs --baselines DIR".into()),
    };
    let rows: &[Row] = &[
        ("square, grid-stride / loop", &|| timer.against_loop(&mut square(fast)?.striding())),
        ("square, a thread for each item / loop", &|| timer.against_loop(&mut square(fast)?)),
        ("sgemm / loop", &|| timer.against_loop(&mut sgemm(fast)?)),
        ("clang's square, a thread for each item / loop", &|| foreign(&mut square(fast)?)),
        ("clang's sgemm / loop", &|| foreign(&mut sgemm(fast)?)),
        ("sgemm, one thread / two", &|| {
            timer.gain([sgemm(one)?, sgemm(one)?, sgemm(one)?], sgemm(two)?)
        }),
        ("square, ten times the items / square", &|| {
            timer.against(&mut Square::new(fast, 10 * SQUARES)?, &mut square(fast)?)
        }),
        ("sgemm, 9.84 times the work / side of 448", &|| {
            timer.against(&mut Sgemm::new(fast, 960)?, &mut Sgemm::new(fast, 448)?)
        }),
        ("square, checking / fast", &|| timer.against(&mut square(checking)?, &mut square(fast)?)),
        ("square, grid-stride, checking / fast", &|| {
            timer.against(&mut square(checking)?.striding(), &mut square(fast)?.striding())
        }),
        ("sgemm, checking / fast", &|| timer.against(&mut sgemm(checking)?, &mut sgemm(fast)?)),
        ("empty launch, waited for", &|| empty_launch(fast, &timer, true)),
        ("empty launch, queued", &|| empty_launch(fast, &timer, false)),
        ("square, memory beyond the buffers", &|| peak_growth(&mut square(fast)?)),
        ("sgemm, memory beyond the buffers", &|| peak_growth(&mut sgemm(fast)?)),
    ];
    println!("{name}");
    for (title, measure) in rows {
        if options.filter.as_ref().is_none_or(|filter| title.contains(filter)) {
            println!("  {title:48}{}", measure()?);
        }
    }
    Ok(())
}

fn empty_launch(device: Device, timer: &Timer, waits: bool) -> Result<String> {
    let stream = device.stream()?;
    let [time] = timer.medians([&mut || {
        for _ in 0..LAUNCHES {
            ruddle_samples::empty(&stream, Launch::new(1, 64))?;
            if waits {
                stream.synchronize()?;
            }
        }
        stream.synchronize()
    }])?;
    Ok(format!("{:.1?}", time / LAUNCHES))
}
