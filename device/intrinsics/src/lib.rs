//! What a Ruddle kernel can call.
//!
//! A kernel crate compiles twice. On the GPU, the functions here are instructions. On the host,
//! [`kernel`] leaves a typed launcher in place of each kernel, and what needs a thread panics if called.

#![no_std]
// The GPU's toolchain is Ruddle's own, and can tell a constant from a kernel in `Arch::gfx`.
#![cfg_attr(
    any(target_arch = "amdgpu", target_arch = "nvptx64"),
    feature(core_intrinsics, const_eval_select),
    allow(internal_features)
)]

mod arch;
#[doc(hidden)]
pub mod generic;
#[doc(hidden)]
pub mod global;
mod grid;
mod ir;
mod marker;
pub mod matrix;
mod numbers;
pub mod nvidia;
mod operation;
mod panic;
#[doc(hidden)]
pub mod parameter;
#[doc(hidden)]
pub mod print;
mod racy;
mod shared;
mod span;
mod threads;
mod tickets;
mod unroll;
mod views;

pub use arch::{Arch, Feature, arch};
pub use bytemuck::{Pod, Zeroable};
pub use core::sync::atomic::Ordering;
pub use grid::Grid;
pub use numbers::*;
pub use operation::Operation;
pub use shared::{Shared, dynamic_shared};
pub use threads::*;
pub use tickets::Tickets;
pub use unroll::unrolled;
pub use views::{
    ColumnMajor, Disjoint, Disjoint2D, Order, PerBlock, RowMajor, Scatter, View2D, grid_stride,
};

/// What only AMD processors have. A kernel that reaches one of these on a target that lacks it fails
/// to build, so choose a path with [`arch`].
pub mod amd {
    pub use crate::numbers::amd::*;
    pub use crate::threads::amd::*;
}

/// Marks a function as a GPU kernel.
///
/// On the host, `fn name(a: A, …)` becomes `fn name(&Stream, Launch, a: impl Argument<A>, …)`, and
/// the type `NameKernel` identifies the kernel to `Device::kernel`. An `unsafe fn` has an `unsafe`
/// launcher.
///
/// | Option | Meaning |
/// |---|---|
/// | `max_block = 256` | The most threads in a block; 1024 by default. Fewer leave each more registers |
/// | `block = 256`, `block = (16, 16)` | The only block that it runs in, which makes [`block_dim`] a constant. `Launch::over` uses it |
/// | `block = \|arch\| 4 * arch.wave_size()` | The same, for each target. A second parameter is NVIDIA's compute capability, or 0. Where it gives 0, the kernel is left out |
/// | `no_scratch` | The build fails, and names a line, if the kernel uses scratch memory |
/// | `min_waves = 4` | Uses few enough registers that this many waves fit on each SIMD |
/// | `stack = 65536` | Bytes of stack for each thread, for recursion |
/// | `instances(<i32>, <f32>)` | The forms of a generic kernel to compile: `name_i32`, `name_f32`. Without it, any crate names its own with `instance!` |
/// | `tune(TILE = [64, 128], (A, B) = [(1, 2), (4, 8)])` | Compiles every combination for these const parameters, and defines `NameConfiguration` on the host |
/// | `cooperative` | The first parameter is a [`Grid`], and every launch is cooperative |
///
/// The numbers are constant expressions, and may use the kernel's generic parameters.
///
/// | Parameter | The launcher takes | A C host passes |
/// |---|---|---|
/// | A number, `bool`, array, [`Pod`] struct or other `bytemuck::NoUninit` | The same | The same; nothing if it has no size |
/// | `&T`, for such a type | `&value` | The value |
/// | `&[T]`, `&[Atomic<T>]` | `&buffer` or a slice of one | A pointer and a `size_t` length |
/// | [`View2D<T>`], `View2D<Atomic<T>>` | `buffer.matrix_of(columns)?` | A pointer, and `size_t` rows and columns |
/// | [`Disjoint<T>`], [`PerBlock<T>`], [`Scatter<T>`] | `&mut buffer` or a mutable slice of one | A pointer and a `size_t` length |
/// | [`Disjoint2D<T>`] | `buffer.rows_of(columns)?` | A pointer, and `size_t` rows and columns |
/// | `*const T`, `*mut T`, in an `unsafe fn` | A buffer, a slice or a pointer | A pointer |
/// | [`Grid`] | Nothing | A pointer to 8 zeroed bytes of device memory |
/// | [`Tickets`], as the first parameter | `&buffer` or a slice of one, whose first `u64` is zero | The same pointer |
pub use ruddle_macros::kernel;

/// Compiles a generic kernel, of this crate or another, into this crate's bundle. Its launcher then takes those types, in
/// any crate that depends on this one.
///
/// | Line | Meaning |
/// |---|---|
/// | `instance!(library::MapKernel<f32, Relu>);` | The kernel `map`, by its type |
/// | `instance!(library::Sort<Point>);` | All kernels of a [`kernel_set!`] |
/// | `instance!(MapKernel<f32, Scale> where pub Scale { by: f32 } = \|x: f32\| -> f32 { x * by });` | Also defines each [`operation!`] after `where` |
/// | `instance!(pub Mine = library::FillKernel<u8>);` | Also names the instance's *home* |
///
/// The kernel must list no `instances`. Its launcher has one more generic parameter, the home, which rustc infers unless
/// two lines have the same instance.
pub use ruddle_macros::instance;

/// Gives the generic kernels that one function of a library launches a single name, which users pass to [`instance!`].
///
/// `kernel_set! { pub Sort<T> = [crate::CountKernel<T>, crate::PassKernel<T>]; }` defines a trait, so that the function
/// asks for `Stream: Sort<T, Home>`. The kernels' paths must be public, and the set belongs in the crate's root, where
/// the error for a missing instance says that it is.
pub use ruddle_macros::kernel_set;

/// Defines an [`Operation`] from a closure whose types are written out. Its captures are `Pod`, and become the fields
/// of a packed struct.
///
/// ```
/// use ruddle_device::{Operation, operation};
///
/// operation! {
///     pub Relu = |x: f32| -> f32 { x.max(0.0) };
///     pub Axpy { a: f32 } = |x: f32, y: f32| -> f32 { a * x + y };
/// }
/// assert_eq!(Axpy { a: 2.0 }.call((3.0, Relu.call((-1.0,)))), 6.0);
/// ```
pub use ruddle_macros::operation;

/// Puts a `static` in device memory, where the host reaches it with `Stream::read_global` and
/// `Stream::write_global`: HIP's `__device__` and `__constant__`.
///
/// Its type is a [`Pod`], which kernels only read, an [`Atomic`], or an array of atomics. Each device
/// has its own copy, which keeps its value from one launch to the next.
pub use ruddle_macros::global;

/// Prints a line from a kernel, with the format strings of `std`. The values are numbers, bools,
/// characters and strings, and arrays and slices of those.
///
/// The host prints the lines when it next waits for the device. Each is whole, and those of one
/// thread keep their order. A module holds 4 MiB of them between waits; it drops the rest, and a last
/// line says how many. On the host, this is `std`'s `println!`.
pub use ruddle_macros::println;

#[doc(hidden)]
pub use {grid::Rendezvous as __Rendezvous, marker::shared as __shared};

#[doc(hidden)]
pub use ruddle_macros::{bundle as __bundle, instances as __instances};

/// Builds the crate's kernels, and defines `KERNELS` as their bundle. Write it once, in the root of a
/// crate whose build script calls `ruddle_build::embed()`.
#[macro_export]
macro_rules! embed_kernels {
    () => {
        /// This crate's kernels, compiled for every target.
        #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
        pub static KERNELS: ::ruddle::Embedded = {
            #[cfg(not(any(doc, doctest)))]
            let (bundle, layouts): (&[u8], _) = $crate::__bundle!();
            // rustdoc makes no code of this crate.
            #[cfg(any(doc, doctest))]
            let (bundle, layouts): (&[u8], _) = (&[], ::core::result::Result::Ok(""));
            // SAFETY: Ruddle built the bundle, and this compiler gave the layouts.
            unsafe { ::ruddle::Embedded::new(bundle, layouts) }
        };
        // An import would be ambiguous beside a glob import of another crate's `KERNELS`.
        #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
        #[allow(dead_code)]
        const __DEFINED_BY_EMBED_KERNELS: &::ruddle::Embedded = &KERNELS;
    };
}
