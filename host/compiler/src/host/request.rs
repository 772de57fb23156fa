//! Answering `embed_kernels!`, which runs a crate's build script as its compiler of kernels.
//!
//! A macro cannot link this crate: it would load a second LLVM into rustc. The script has it linked
//! already, but its `main` is the user's, and must not run outside cargo. So we answer before `main`.
//! `ruddle_contract::request` has the format.

use std::io::{self, Write};
use std::path::Path;
use std::{env, process};

use ruddle_contract::request::REQUEST_VARIABLE;
use ruddle_toolchain::TOOLCHAIN_VARIABLE;

use super::Host;
use crate::error::At;
use crate::target::ARCH_VARIABLE;
use crate::{Builder, Result, Target, Toolchain};

// SAFETY: the loader calls each entry of this section as a C function, after it has set up the C
// library, which is all that `std` needs.
#[unsafe(link_section = ".init_array")]
#[used]
static BEFORE_MAIN: extern "C" fn() = before_main;

extern "C" fn before_main() {
    if env::var_os(REQUEST_VARIABLE).is_none() {
        return;
    }
    // SAFETY: there is no other thread yet.
    unsafe { env::remove_var(REQUEST_VARIABLE) };
    if let Err(error) = answer() {
        eprintln!("error: {error}");
        process::exit(1);
    }
    process::exit(0);
}

fn answer() -> Result<()> {
    let request = io::read_to_string(io::stdin()).at(Path::new("stdin"))?;
    let host = Host::new(request.split('\0').map(Into::into).collect())?;
    // Sharing the directory lets every kernel crate, profile and tool share one build of `core`.
    let builder = Builder::new(host.profile_folder().with_file_name("kernels"), Toolchain::find()?);
    let built = builder.build_for(Some(&host), &host.krate, &Target::defaults()?)?;
    let layouts = host.layouts(&built.bundle);

    let files = built.sources.iter().filter_map(|path| path.to_str());
    let variables = built.variables.iter().map(String::as_str).filter(|name| !name.is_empty());
    let names = files.chain([""]).chain(variables).chain([ARCH_VARIABLE, TOOLCHAIN_VARIABLE, ""]);
    let outcomes = [layouts.as_ref().ok(), layouts.as_ref().err()];
    let outcomes = outcomes.map(|it| it.map(String::as_str).filter(|text| !text.is_empty()));
    let names = names.chain(outcomes.into_iter().flat_map(|it| it.into_iter().chain([""])));
    let mut answer = Vec::from_iter(names.flat_map(|name| name.bytes().chain([0])));
    answer.extend(built.bundle);
    let mut stdout = io::stdout();
    stdout.write_all(&answer).and_then(|()| stdout.flush()).at(Path::new("stdout"))
}
