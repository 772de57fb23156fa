//! Intrinsics with which threads find their place, wait, and exchange values.

pub(crate) mod amd;
mod atomic;
mod clock;
mod index;
mod sync;

pub use atomic::{Atomic, AtomicValue};
pub use clock::{clock, wall_clock};
pub use index::{Dim3, block_dim, block_idx, grid_dim, thread_idx};
pub use index::{block_rank, global_rank, global_size, thread_rank};
pub use sync::{Scope, barrier, fence, pause};
