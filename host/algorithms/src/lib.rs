//! Reductions, scans, selections, sorts and random numbers on a GPU: what CUB and rocPRIM offer.
//!
//! Each function queues its work on a stream, takes its temporary memory from the device's pool, and can be captured in a
//! graph. A result of one item comes as a `Buffer` of one, so nothing waits until that is downloaded.
//!
//! The kernels are generic. A cargo feature such as `f32` compiles the usual ones for that type. For any other type or
//! operation, the compiler's error gives the line of `ruddle_device::instance!` to add to a kernel crate. Leave each
//! function's last generic parameter, `Home`, to the compiler.
//!
//! Kernels of your own can use the levels that these are built on: [`wave`], [`Stage`], [`block`] and [`Chain`].

#![no_std]

#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
extern crate std;

#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
mod host;
mod sets;
mod shipped;

#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
pub use host::*;
pub use ruddle_algorithms_kernels::chain::Chain;
pub use ruddle_algorithms_kernels::key::{Bits, Key};
pub use ruddle_algorithms_kernels::operations::{
    Ascending, ByValue, Descending, Equal, Even, Extreme, Identity, Indexed, Max, Min, Number, Sum,
};
pub use ruddle_algorithms_kernels::random::{Distribution, Normal, Philox, Uniform, Words, philox};
pub use ruddle_algorithms_kernels::stage::Stage;
pub use ruddle_algorithms_kernels::table::Tuning;
pub use ruddle_algorithms_kernels::{block, wave};
#[doc(hidden)]
pub use ruddle_algorithms_kernels::{kernels, table};
pub use sets::*;

ruddle_device::embed_kernels!();
