//! The kernels that only tests need.

#![no_std]

mod arithmetic;
mod atomics;
mod failing;
mod shapes;
mod waiting;

pub use arithmetic::*;
pub use atomics::*;
pub use failing::*;
pub use shapes::*;
pub use waiting::*;

ruddle_device::embed_kernels!();
