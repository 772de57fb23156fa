//! Gives the library the name and the symbol version by which libamdhip64 asks for AMD's.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    // The loader wants the version to exist, and then takes symbols that have none. Only lld, which
    // is Rust's default, accepts this beside rustc's own script.
    let script = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join("versions");
    fs::write(&script, "ROCR_1 { };")?;
    let script = format!("--version-script={}", script.display());
    // Its threads run until the process ends, so it is never unloaded.
    for argument in ["-soname=libhsa-runtime64.so.1", &script, "-znodelete"] {
        println!("cargo::rustc-link-arg-cdylib=-Xlinker\ncargo::rustc-link-arg-cdylib={argument}");
    }
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
