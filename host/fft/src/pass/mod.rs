//! Planning one pass along one axis: its method, its tile, its stages and its use of shared memory. Nothing here
//! needs a device.

mod banks;
mod cost;
mod draft;
mod factors;
mod halves;
mod limits;
mod method;
mod orders;
mod stages;
mod tables;
mod task;
mod tiling;
mod twiddles;

pub use factors::{long_convolution, split};
pub use limits::{LINE_BYTES, Limits};
pub use method::{Method, widen};
pub use tables::Planned;
pub use task::{Dim, Kind, Task, merged};
pub use tiling::{sequences, tiles};
pub use twiddles::Table;
