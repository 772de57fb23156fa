//! Memory: typed buffers, parts of them, and the host's access to them.

mod allocation;
mod buffer;
mod host;
mod pageable;
mod pinned_pool;
mod pool;
mod rows;
mod slice;

pub use allocation::{Allocation, Place};
pub use buffer::{Buffer, OnDevice};
pub use host::{HostBuffer, HostMut, HostRef, OnHost};
pub use pageable::Pageable;
pub use pinned_pool::{PinnedPiece, PinnedPool};
pub use pool::Pool;
pub use rows::{Matrix, Rows};
pub use slice::{Slice, SliceMut};
