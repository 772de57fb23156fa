//! Compiles a kernel crate to AMD code objects and PTX, and packs them into a bundle.
//!
//! rustc emits unoptimised bitcode once for each vendor. The link step then finishes the job for
//! each target with the libLLVM and rust-lld that the Rust toolchain ships, so neither ROCm nor
//! clang is needed.
//!
//! A kernel crate calls [`embed`] from its `build.rs`, or [`Embed`] to choose settings. Tools use
//! [`Builder`].
//!
//! | Variable | Meaning |
//! |---|---|
//! | `RUDDLE_ARCH` | The targets, such as `gfx942,gfx1100,ptx`, in place of [`Target::defaults`] |
//! | `RUDDLE_TOOLCHAIN` | The rustup toolchain that builds kernels |

mod bitcode;
mod builder;
mod cache;
mod cargo;
mod command;
mod error;
mod host;
mod layouts;
mod library;
mod link;
mod llvm;
mod scratch;
mod script;
mod target;
mod workspace;

pub use builder::{Builder, Built, Crate};
pub use error::Error;
#[doc(hidden)]
pub use link::Remedy;
#[doc(hidden)]
pub use llvm::{Disassembler, IrTool};
pub use ruddle_toolchain::Toolchain;
pub use script::{Embed, embed};
pub use target::Target;
pub use workspace::Workspace;

type Result<T> = std::result::Result<T, Error>;
