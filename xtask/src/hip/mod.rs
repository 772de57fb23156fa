//! `cargo xtask build-hsa` and `test-hip`: AMD's HIP runtime, on the emulator.

mod library;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Artifact, MetadataCommand};

use crate::workspace::{build, root};

const HSA: &str = "libhsa-runtime64.so.1";
/// The test programs that run on any device, and the one that needs HIP.
const SUITES: [&str; 5] = ["hip", "runtime", "scenarios", "entries", "examples"];

#[derive(clap::Args)]
pub struct Options {
    /// Install this version from conda-forge, even if the machine has HIP
    #[arg(long, value_name = "X.Y.Z")]
    version: Option<String>,
    /// The emulated processors, each of which gets a run with two devices
    #[arg(long, value_delimiter = ',', default_value = "gfx1100,gfx942")]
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

pub fn build_hsa() -> Result<()> {
    println!("{}", install_hsa(&build(&root(), &["build", "--package=ruddle-hsa"])?)?.display());
    Ok(())
}

pub fn test(options: Options) -> Result<()> {
    let hip = library::find_or_install(options.version.as_deref(), &target_directory()?)?;
    // The library's own test makes cargo build it, from the same emulator as the other tests have.
    let tests = options.suite.iter().flat_map(|suite| ["--test", suite]);
    let artifacts = build(
        &root(),
        &Vec::from_iter(["test", "--no-run", "--test=library"].into_iter().chain(tests)),
    )?;
    let hsa = install_hsa(&artifacts)?;
    // `LD_PRELOAD` cannot hold a path that has a space.
    let searched = env::var_os("LD_LIBRARY_PATH");
    let searched =
        [hsa.with_file_name("")].into_iter().chain(searched.iter().flat_map(env::split_paths));
    let variables = [
        ("LD_LIBRARY_PATH", env::join_paths(searched)?),
        ("LD_PRELOAD", HSA.into()),
        ("RUDDLE_DEVICE", "hip".into()),
        ("RUDDLE_HIP_LIBRARY", hip.clone().into()),
        ("RUDDLE_EXPECT_MAPPED", env::join_paths([&hip, &hsa])?),
    ];

    let mut failed = Vec::new();
    for arch in &options.arch {
        for suite in &options.suite {
            let is_it =
                |artifact: &&Artifact| artifact.target.name == *suite && artifact.target.is_test();
            let program = artifacts.iter().find(is_it).and_then(|it| it.executable.as_ref());
            eprintln!("\n`{suite}` through {}, on two emulated {arch}", hip.display());
            let mut command =
                Command::new(program.with_context(|| format!("no test is called {suite}"))?);
            command.envs(variables.clone()).env("RUDDLE_HSA_DEVICES", format!("{arch},{arch}"));
            let status = command.args(&options.arguments).current_dir(root()).status()?;
            failed.extend((!status.success()).then(|| format!("`{suite}` on {arch} ({status})")));
        }
    }
    ensure!(failed.is_empty(), "these failed: {}", failed.join(", "));
    Ok(())
}
