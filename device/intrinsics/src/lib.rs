//! What a Ruddle kernel can call.
//!
//! A kernel crate compiles twice. On the GPU, the functions here are instructions. On the host,
//! [`kernel`] leaves a typed launcher in place of each kernel, and these functions panic if called.

#![no_std]

mod atomic;
mod clock;
mod disjoint;
mod grid;
mod index;
mod marker;
#[doc(hidden)]
pub mod panic;
mod parameter;
mod shared;
mod sync;

pub use atomic::{Atomic, Integer};
pub use clock::{clock, wall_clock};
pub use core::sync::atomic::Ordering;
pub use disjoint::Disjoint;
pub use grid::Grid;
pub use index::{Dim3, block_dim, block_idx, grid_dim, thread_idx};
pub use index::{block_rank, global_rank, global_size, thread_rank};
pub use parameter::Parameter;
pub use shared::{Shared, dynamic_shared};
pub use sync::{Scope, barrier, fence, pause};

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
