//! What a Ruddle kernel can call.
//!
//! A kernel crate compiles twice. On the GPU, the functions here are instructions. On the host,
//! [`kernel`] leaves a typed launcher in place of each kernel, and these functions panic if called.

#![no_std]

mod arch;
mod disjoint;
mod grid;
mod ir;
mod marker;
mod numbers;
#[doc(hidden)]
pub mod panic;
mod parameter;
mod racy;
mod shared;
mod threads;

pub use arch::{Arch, arch};
pub use bytemuck::{Pod, Zeroable};
pub use core::sync::atomic::Ordering;
pub use disjoint::Disjoint;
pub use grid::Grid;
#[allow(unused_imports)]
pub use numbers::*;
pub use parameter::Parameter;
pub use shared::{Shared, dynamic_shared};
pub use threads::*;

/// What only AMD processors have. A kernel that reaches one of these on a target that lacks it fails
/// to build, so choose a path with [`arch`].
#[allow(unused_imports)]
pub mod amd {
    pub use crate::numbers::amd::*;
    pub use crate::threads::amd::*;
}

/// Marks a function as a GPU kernel.
///
/// On the host, `fn name(a: A, …)` becomes `fn name(&Stream, Launch, a: impl Argument<A>, …)`, and
/// the type `NameKernel` identifies the kernel to `Device::kernel`. An `unsafe fn` has an `unsafe`
/// launcher. [`Parameter`] lists what a kernel can take.
///
/// | Option | Meaning |
/// |---|---|
/// | `max_block = 256` | The most threads in a block; 1024 by default. Fewer leave each more registers |
/// | `instances(<i32>, <f32>)` | The forms of a generic kernel to compile: `name_i32`, `name_f32` |
/// | `cooperative` | The first parameter is a [`Grid`], and every launch is cooperative |
pub use ruddle_macros::kernel;

#[doc(hidden)]
pub use marker::shared as __shared;

/// Defines `KERNELS`, the bundle that the crate's build script made. Write it once, in the crate's
/// root.
#[macro_export]
macro_rules! embed_kernels {
    () => {
        /// This crate's kernels, compiled for every target.
        #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
        pub static KERNELS: ::ruddle::Embedded = ::ruddle::Embedded::new(include_bytes!(env!(
            "RUDDLE_BUNDLE",
            "this crate needs a build.rs that calls `ruddle_build::embed()`"
        )));
    };
}
