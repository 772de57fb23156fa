//! The kernels behind `ruddle-fft`. Use that crate; this one has no stable interface.

#![no_std]

mod butterfly;
mod real;
mod reorder;
mod transform;

pub use real::Real;
pub use reorder::*;
pub use transform::*;

ruddle_device::embed_kernels!();
