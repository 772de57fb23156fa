//! The kernels that the scenario set runs.

#![no_std]

mod clock;
mod fence;
mod grid;
mod square;

pub use clock::*;
pub use fence::*;
pub use grid::*;
pub use square::*;

ruddle_device::embed_kernels!();
