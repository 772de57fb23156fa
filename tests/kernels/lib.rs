//! The kernels that only tests need.

#![no_std]

mod arguments;
mod arithmetic;
mod atomics;
mod failing;
mod globals;
mod language;
mod litmus;
mod printing;
mod shapes;
mod views;
mod waiting;

pub use arguments::*;
pub use arithmetic::*;
pub use atomics::*;
pub use failing::*;
pub use globals::*;
pub use language::*;
pub use litmus::*;
pub use printing::*;
pub use shapes::*;
pub use views::*;
pub use waiting::*;

ruddle_device::embed_kernels!();
