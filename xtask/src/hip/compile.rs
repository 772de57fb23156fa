//! Compiling a C++ program for Debian's HIP 7, with no ROCm installed.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ruddle_object::Processor;

use super::{debian, library, target_directory};

const CLANG: &str = "clang++-22";

#[derive(clap::Args)]
pub struct Options {
    /// The program's one file, which may include rocPRIM
    source: PathBuf,
    /// The processors to compile for
    #[arg(long, value_delimiter = ',', value_parser = Vec::from_iter(Processor::emulated().map(Processor::name)), default_value = "gfx1100")]
    arch: Vec<String>,
    /// The program to write, which `run-hip --version 7` runs
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

fn joined(option: &str, path: &Path) -> OsString {
    [option.as_ref(), path.as_os_str()].join("".as_ref())
}

pub fn run(options: Options) -> Result<()> {
    let source =
        options.source.canonicalize().with_context(|| options.source.display().to_string())?;
    let target = target_directory()?;
    let (hip, tree) = (library::find_or_fetch(Some("7"), &target)?, target.join("hip-7-headers"));
    debian::unpack(&tree, debian::Part::Headers)?;
    let usr = tree.join("usr");
    let mut clang = Command::new(CLANG);
    clang.args(["-std=c++17", "-O3", "--hip-version=7.2.0", "-no-hip-rt", "-fuse-ld=lld"]);
    clang.args(options.arch.iter().map(|arch| format!("--offload-arch={arch}")));
    clang.arg(joined("--rocm-path=", &usr)).arg("-isystem").arg(usr.join("include"));
    clang.arg(joined(
        "--rocm-device-lib-path=",
        &usr.join("lib/llvm-22/lib/clang/22/amdgcn/bitcode"),
    ));
    // HIP needs a newer C library than the linker may find.
    clang.args(["-Wl,--allow-shlib-undefined", "-x", "hip"]).arg(&source).args(["-x", "none"]);
    let status = clang.arg(hip.library).arg("-o").arg(&options.out).status();
    let status = status.with_context(|| {
        format!("{CLANG} cannot be run; install clang-22, clang-tools-22 and lld-22")
    })?;
    ensure!(status.success(), "{} was not compiled", source.display());
    Ok(())
}
