//! `cargo xtask difftest`: Rust functions, natively and as kernels on the emulator.
//!
//! Programs are built many to a crate, and each crate by a process of its own, because LLVM ends
//! the process when it meets code that it cannot compile.

mod batch;
mod operations;
mod program;
mod types;

use std::env;
use std::fs::{self, File};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use ruddle::Runtime;
use ruddle_build::{Error, Target};

use crate::batch::Batch;
use crate::program::{Program, Set, quick_groups};

/// How many programs share a crate.
const BATCH: u64 = 50;
/// The status of a batch's process when no program is to blame, so that splitting it cannot help.
const HOPELESS: u8 = 3;

/// Runs Rust functions natively and as kernels, and compares their bits.
#[derive(Parser)]
#[command(bin_name = "cargo xtask difftest")]
struct Options {
    /// Make random programs from this, in place of the quick set of every operation on every type
    #[arg(long)]
    seed: Option<u64>,
    /// How many programs to run [default: 100, or all of the quick set]
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// The number of the first
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// The emulated processors
    #[arg(long, value_delimiter = ',', default_value = "gfx1100,gfx942,gfx1201,gfx90a")]
    arch: Vec<Target>,
    /// Run them as one batch, in this process
    #[arg(long, hide = true)]
    batch: bool,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let done = if options.batch { options.run_batch() } else { options.run() };
    let Err(error) = done else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    let of_a_kernel =
        error.is::<ruddle::Error>() || matches!(error.downcast_ref(), Some(Error::Link { .. }));
    if options.batch && !of_a_kernel { HOPELESS.into() } else { ExitCode::FAILURE }
}

/// A folder in cargo's target directory, in which this program is `<profile>/<name>`.
fn in_target(name: &str) -> Result<PathBuf> {
    let program = env::current_exe()?;
    Ok(program.parent().and_then(Path::parent).context("no target directory")?.join(name))
}

impl Options {
    fn set(&self) -> Set {
        self.seed.map_or(Set::Quick, Set::Random)
    }

    fn indices(&self) -> Result<Range<u64>> {
        let (size, usual) = match self.set() {
            Set::Quick => [quick_groups().count() as u64; 2].into(),
            Set::Random(_) => (u64::MAX, 100),
        };
        let end = self.count.map_or(Some(self.first.saturating_add(usual).min(size)), |count| {
            self.first.checked_add(count)
        });
        let end = end.filter(|&end| self.first < end && end <= size);
        Ok(self.first..end.with_context(|| format!("the last program is number {}", size - 1))?)
    }

    fn run(&self) -> Result<()> {
        let end = self.indices()?.end;
        for target in &self.arch {
            Runtime::open(&format!("emu:{target}"))?;
        }
        let folder = in_target("difftest")?;
        fs::create_dir_all(folder.join("failed"))?;
        let turn = File::create(folder.join(".lock"))?;
        turn.lock()?;

        let mut failed = Vec::new();
        for first in (self.first..end).step_by(BATCH as usize) {
            let batch = first..end.min(first.saturating_add(BATCH));
            for index in batch.clone() {
                if self.kept(index)?.exists() {
                    fs::remove_file(self.kept(index)?)?;
                }
            }
            self.run_apart(batch.clone())?;
            for index in batch.clone() {
                failed.extend(self.kept(index)?.exists().then_some(index));
            }
            println!(
                "{} of {} programs ran, and {} failed",
                batch.end - self.first,
                end - self.first,
                failed.len()
            );
        }
        ensure!(
            failed.is_empty(),
            "programs {failed:?} failed, and are in {}; to run one alone, give `--first {} --count 1`",
            folder.join("failed").display(),
            failed[0]
        );
        Ok(())
    }

    /// Runs a batch in another process. If that fails, it looks for the cause in each half.
    fn run_apart(&self, Range { start, end }: Range<u64>) -> Result<()> {
        let mut command = Command::new(env::current_exe()?);
        command.arg("--batch").args(self.seed.map(|seed| format!("--seed={seed}")));
        command.args([format!("--first={start}"), format!("--count={}", end - start)]);
        let status = command.args(self.arch.iter().map(|it| format!("--arch={it}"))).status()?;
        if status.success() {
            Ok(())
        } else if status.code() == Some(HOPELESS.into()) {
            bail!("programs {start} to {} could not be tried", end - 1)
        } else if end - start == 1 {
            let program = self.set().program(start);
            self.report(&program, &format!("it does not build or run ({status})"))
        } else {
            let middle = start.midpoint(end);
            self.run_apart(start..middle)?;
            self.run_apart(middle..end)?;
            let kept = (start..end).map(|index| self.kept(index)).collect::<Result<Vec<_>>>()?;
            let is_found = kept.iter().any(|path| path.exists());
            ensure!(is_found, "programs {start} to {} fail only together ({status})", end - 1);
            Ok(())
        }
    }

    fn run_batch(&self) -> Result<()> {
        let programs: Vec<_> = self.indices()?.map(|index| self.set().program(index)).collect();
        let batch = Batch::write(&programs, in_target("difftest/crate")?)?;
        let expected = batch.run_natively()?;
        let bundle = batch.build(&in_target("kernels")?, &self.arch)?;
        for &target in &self.arch {
            for (program, how) in batch.differences(target, &bundle, &expected)? {
                self.report(program, &format!("on {target}, {how}"))?;
            }
        }
        Ok(())
    }

    /// Where the source of a program is kept if it fails.
    fn kept(&self, index: u64) -> Result<PathBuf> {
        in_target(&format!("difftest/failed/{}-{index}.rs", self.set()))
    }

    fn report(&self, program: &Program, how: &str) -> Result<()> {
        println!("program {}: {how}", program.index);
        let path = self.kept(program.index)?;
        let earlier = fs::read_to_string(&path).unwrap_or_else(|_| program.source.clone());
        Ok(fs::write(path, format!("{earlier}// {how}\n"))?)
    }
}
