//! The kernels that the scenario set and the benchmarks run.

#![no_std]

mod clock;
mod fence;
mod grid;
mod product;
mod square;

pub use clock::*;
pub use fence::*;
pub use grid::*;
pub use product::*;
pub use square::*;

ruddle_device::embed_kernels!();
