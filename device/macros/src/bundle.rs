//! The bundle behind `embed_kernels!`.
//!
//! Only the host's compiler knows which builds of its dependencies a crate really gets, and cargo runs
//! it again whenever one of them changes. So kernels are built from here, by the program that
//! `ruddle_build::embed` left in `OUT_DIR`. `host/request.rs` in that crate is the other end.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use proc_macro2::{Literal, Span, TokenStream};
use quote::quote;
use ruddle_contract::request::{FOLDER, NESTED_VARIABLE, PROGRAM, REQUEST_VARIABLE};

use crate::{description, rustc};

/// An expression for the bundle's bytes and the host's layouts.
pub fn expand() -> syn::Result<TokenStream> {
    build().map_err(|cause| syn::Error::new(Span::call_site(), cause))
}

/// The program that builds the kernels of the package in hand, if it has any.
pub fn program() -> Option<PathBuf> {
    let program = PathBuf::from(env::var_os("OUT_DIR")?).join(FOLDER).join(PROGRAM);
    program.exists().then_some(program)
}

/// Whether the crate in hand is being compiled for the bundle of one that depends on it.
pub fn is_for_a_dependent() -> syn::Result<bool> {
    let arguments =
        rustc::arguments().map_err(|cause| syn::Error::new(Span::call_site(), cause))?;
    let is_root = arguments.iter().flatten().any(|it| it == "--emit=llvm-bc");
    Ok(env::var_os(NESTED_VARIABLE).is_some() && !is_root)
}

fn build() -> io::Result<TokenStream> {
    let is_wanted = env::var_os(NESTED_VARIABLE).is_none() && !description::is_probed();
    let Some(arguments) = rustc::arguments()?.filter(|_| is_wanted) else {
        return Ok(quote!((&[], ::core::result::Result::Ok(""))));
    };
    // docs.rs checks a crate's dependencies, and has no toolchain for kernels. No program comes of a check.
    let links = arguments.iter().any(|it| it.starts_with("--emit=") && it.contains("link"));
    if env::var_os("DOCS_RS").is_some() && !links {
        return Ok(quote!((&[], ::core::result::Result::Ok(""))));
    }
    let program = program().ok_or_else(|| {
        io::Error::other("this crate needs a build.rs that calls `ruddle_build::embed()`")
    })?;
    let mut command = Command::new(program);
    command.env(REQUEST_VARIABLE, "1").stdin(Stdio::piped());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    child.stdin.take().expect("it is piped").write_all(arguments.join("\0").as_bytes())?;
    let output = child.wait_with_output()?;
    if !output.status.success() {
        let log = String::from_utf8_lossy(&output.stderr);
        // Their compiler says why it gives up, but not why it is killed.
        let how = if output.status.code() == Some(1) {
            String::new()
        } else {
            format!(" ({})", output.status)
        };
        return Err(io::Error::other(format!(
            "the kernels were not built{how}\n\n{}",
            log.trim_end()
        )));
    }

    let mut fields = output.stdout.split(|&byte| byte == 0);
    let mut length = 0;
    let [files, variables, layouts, failure] = [(); 4].map(|()| {
        let list = fields.by_ref().inspect(|it| length += it.len() + 1);
        Vec::from_iter(list.take_while(|it| !it.is_empty()).map(String::from_utf8_lossy))
    });
    // A file that was written while the compiler ran would make cargo run it again, every time.
    let bundle = Literal::byte_string(&output.stdout[length..]);
    let layouts = match (layouts.concat(), failure.first()) {
        (layouts, None) => quote!(::core::result::Result::Ok(#layouts)),
        (_, Some(cause)) => quote!(::core::result::Result::Err(#cause)),
    };
    // Naming what only the GPU's code reads is how cargo learns to watch it.
    Ok(quote!({
        #(const _: &[u8] = ::core::include_bytes!(#files);)*
        #(const _: ::core::option::Option<&str> = ::core::option_env!(#variables);)*
        (#bundle, #layouts)
    }))
}
