//! The kernels behind `ruddle-fft`, and [`BlockFft`], a transform for kernels of your own.
//!
//! Only [`BlockFft`], [`Complex`] and the name of [`Real`] are a stable interface.

#![no_std]

mod block;
mod butterfly;
mod ends;
mod halves;
mod hints;
mod instances;
mod moves;
mod pointwise;
mod prime;
#[doc(hidden)]
pub mod program;
mod real;
mod reorder;
mod repeat;
#[doc(hidden)]
pub mod role;
mod roots;
mod stage;
mod ticket;
mod tile;
mod transform;

pub use block::BlockFft;
pub use num_complex::Complex;
use program::{NARROW, WIDE};
pub use real::Real;
use ruddle_device::{Wide, instance};
#[doc(hidden)]
pub use {
    butterfly::{RADICES, is_radix},
    halves::PAIRS,
    instances::*,
    moves::MOVED,
    pointwise::*,
    prime::{SUMS, sharers},
    reorder::*,
    roots::root,
    transform::*,
};

// Unlike a kernel's own list of instances, these stay out of the bundle of a crate that uses `BlockFft`.
instance!(TransformKernel<f32, NARROW>);
instance!(TransformKernel<f32, WIDE>);
instance!(TransformKernel<f64, NARROW>);
instance!(PointwiseKernel<f32>);
instance!(PointwiseKernel<f64>);
instance!(ReorderKernel<u32>);
instance!(ReorderKernel<u64>);
instance!(ReorderKernel<Wide<[u64; 2]>>);

ruddle_device::embed_kernels!();
