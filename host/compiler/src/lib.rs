//! Compiles a kernel crate to AMD code objects and PTX, and packs them into a bundle.
//!
//! rustc emits unoptimised bitcode once for each vendor. The link step then finishes the job for
//! each target with the libLLVM and rust-lld that the Rust toolchain ships, so neither ROCm nor
//! clang is needed.
//!
//! A kernel crate calls [`embed`] from its `build.rs`, or [`Embed`] to choose settings. Tools use
//! [`Builder`], which a kernel crate's script cannot.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `RUDDLE_ARCH` | The targets, such as `gfx942,gfx1100,ptx`, in place of [`Target::defaults`] |
//! | `RUDDLE_TOOLCHAIN` | The rustup toolchain that builds kernels |

// The nested cargo builds a kernel crate's script again, and there this crate has nothing to do. So
// `ruddle_nested` leaves out the compiler and its dependencies, which take half a minute to build.
#![cfg_attr(ruddle_nested, allow(dead_code))]

#[cfg(not(ruddle_nested))]
mod bitcode;
#[cfg(not(ruddle_nested))]
mod builder;
#[cfg(not(ruddle_nested))]
mod cache;
#[cfg(not(ruddle_nested))]
mod cargo;
#[cfg(not(ruddle_nested))]
mod command;
#[cfg(not(ruddle_nested))]
mod error;
#[cfg(not(ruddle_nested))]
mod host;
#[cfg(not(ruddle_nested))]
mod layouts;
#[cfg(not(ruddle_nested))]
mod library;
#[cfg(not(ruddle_nested))]
mod link;
#[cfg(not(ruddle_nested))]
mod llvm;
mod script;
#[cfg(not(ruddle_nested))]
mod target;
#[cfg(not(ruddle_nested))]
mod workspace;

#[cfg(not(ruddle_nested))]
pub use builder::{Builder, Built, Crate};
#[cfg(not(ruddle_nested))]
pub use error::Error;
#[doc(hidden)]
#[cfg(not(ruddle_nested))]
pub use link::Remedy;
#[doc(hidden)]
#[cfg(not(ruddle_nested))]
pub use llvm::{Disassembler, IrTool};
pub use ruddle_toolchain::Toolchain;
pub use script::{Embed, embed};
#[cfg(not(ruddle_nested))]
pub use target::Target;
#[cfg(not(ruddle_nested))]
pub use workspace::Workspace;

#[cfg(not(ruddle_nested))]
type Result<T> = std::result::Result<T, Error>;
