//! `cargo xtask build-hsa`, `compile-hip`, `run-hip` and `test-hip`: AMD's HIP runtime, on the emulator.

pub mod compile;
mod debian;
mod library;

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Artifact, MetadataCommand};
use ruddle_object::Processor;

use self::library::Hip;
use crate::workspace::{build, root};

const HSA: &str = "libhsa-runtime64.so.1";
/// The test programs that run on any device, and the one that needs HIP.
const SUITES: [&str; 7] =
    ["hip", "runtime", "transforms", "scenarios", "entries", "examples", "algorithms"];

#[derive(clap::Args)]
struct Version {
    /// Fetch Debian's HIP 7, or this HIP 6 from conda-forge, even if the machine has HIP
    #[arg(long, value_name = "7|6.Y.Z")]
    version: Option<String>,
}

#[derive(clap::Args)]
pub struct RunOptions {
    #[command(flatten)]
    hip: Version,
    /// The program, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    hip: Version,
    /// The emulated processors, each of which gets a run with two devices
    #[arg(long, value_delimiter = ',', value_parser = Vec::from_iter(Processor::emulated().map(Processor::name)), default_value = "gfx1100,gfx942")]
    arch: Vec<String>,
    /// The test programs to run
    #[arg(long, value_delimiter = ',', value_parser = SUITES, default_values = SUITES)]
    suite: Vec<String>,
    /// What to pass to each, such as a part of some cases' names
    #[arg(last = true)]
    arguments: Vec<OsString>,
}

fn target_directory() -> Result<PathBuf> {
    Ok(MetadataCommand::new().no_deps().exec()?.target_directory.into())
}

/// Gives the library among `artifacts` its proper name, in a folder of its own.
fn install_hsa(artifacts: &[Artifact]) -> Result<PathBuf> {
    let mut files = artifacts.iter().flat_map(|artifact| &artifact.filenames);
    let built =
        files.find(|file| file.ends_with("libruddle_hsa.so")).context("it was not built")?;
    let folder = target_directory()?.join("hsa");
    fs::create_dir_all(&folder)?;
    // Writing over it would crash the programs that have it mapped.
    let (new, path) = (folder.join(format!(".{}", std::process::id())), folder.join(HSA));
    fs::copy(built, &new).and_then(|_| fs::rename(new, &path))?;
    Ok(path)
}

fn built_hsa() -> Result<PathBuf> {
    install_hsa(&build(&root(), &["build", "--package=ruddle-hsa"])?)
}

pub fn build_hsa() -> Result<()> {
    println!("{}", built_hsa()?.display());
    Ok(())
}

impl Version {
    fn find_or_fetch(&self) -> Result<Hip> {
        library::find_or_fetch(self.version.as_deref(), &target_directory()?)
    }
}

/// The command that runs `program` with `hip` on `hsa`. It also looks for libraries in `folder`.
fn emulated(
    program: impl AsRef<OsStr>,
    hip: &Hip,
    hsa: &Path,
    folder: Option<&Path>,
) -> Result<Command> {
    let mut command = Command::new(hip.runner.as_ref().map_or(program.as_ref(), AsRef::as_ref));
    if let Some(runner) = &hip.runner {
        command.arg(program).env("RUDDLE_HIP_RUNNER", runner);
    }
    // `LD_PRELOAD` cannot hold a path that has a space.
    let searched = env::var_os("LD_LIBRARY_PATH");
    let ours = hsa.parent().into_iter().chain(folder).map(PathBuf::from);
    let searched = ours.chain(searched.iter().flat_map(env::split_paths));
    command.env("LD_LIBRARY_PATH", env::join_paths(searched)?).env("LD_PRELOAD", HSA);
    command.env("RUDDLE_DEVICE", "hip").env("RUDDLE_HIP_LIBRARY", &hip.library);
    Ok(command)
}

pub fn run(options: RunOptions) -> Result<()> {
    let (program, arguments) = options.command.split_first().context("no program is named")?;
    let (hip, hsa) = (options.hip.find_or_fetch()?, built_hsa()?);
    // A program that is linked with HIP asks for it by name, which a runner sees to itself.
    let folder = hip.library.parent().filter(|_| hip.runner.is_none());
    let error = emulated(program, &hip, &hsa, folder)?.args(arguments).exec();
    Err(error).with_context(|| format!("{} cannot be run", program.display()))
}

pub fn test(options: Options) -> Result<()> {
    let hip = options.hip.find_or_fetch()?;
    // The library's own test makes cargo build it, from the same emulator as the other tests have.
    let tests = options.suite.iter().flat_map(|suite| ["--test", suite]);
    let artifacts = build(
        &root(),
        &Vec::from_iter(["test", "--no-run", "--test=library"].into_iter().chain(tests)),
    )?;
    let hsa = install_hsa(&artifacts)?;

    let mut failed = Vec::new();
    for arch in &options.arch {
        for suite in &options.suite {
            let is_it =
                |artifact: &&Artifact| artifact.target.name == *suite && artifact.target.is_test();
            let program = artifacts.iter().find(is_it).and_then(|it| it.executable.as_ref());
            eprintln!("\n`{suite}` through {}, on two emulated {arch}", hip.library.display());
            let program = program.with_context(|| format!("no test is called {suite}"))?;
            let mut command = emulated(program, &hip, &hsa, None)?;
            command.env("RUDDLE_EXPECT_MAPPED", env::join_paths([&hip.library, &hsa])?);
            command.env("RUDDLE_HSA_DEVICES", format!("{arch},{arch}"));
            let status = command.args(&options.arguments).current_dir(root()).status()?;
            failed.extend((!status.success()).then(|| format!("`{suite}` on {arch} ({status})")));
        }
    }
    ensure!(failed.is_empty(), "these failed: {}", failed.join(", "));
    Ok(())
}
