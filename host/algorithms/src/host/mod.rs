//! The functions that launch the kernels.

mod histogram;
mod items;
mod launch;
mod reduce;
mod scan;
mod select;
mod sort;

pub use histogram::*;
pub use items::*;
pub use reduce::*;
pub use scan::*;
pub use select::*;
pub use sort::*;
