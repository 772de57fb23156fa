//! Allocations, and the checking of addresses against them.

mod allocation;
mod reach;
mod slab;
mod table;
mod view;
pub mod whole;
mod written;

pub use allocation::{Allocation, Owner};
pub use reach::{Bytes, LDS_APERTURE, Reach, SCRATCH_APERTURE, resolved};
pub use table::Memory;
pub use view::View;
