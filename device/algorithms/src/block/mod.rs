//! The algorithms of a block. Each has barriers, so all of its threads make each call together.
//!
//! The block is made of full waves, and has at most 256 threads. Where a call takes `threads`, only so many have values,
//! which is at least one, and `operation` never sees the others'.

mod merge;
mod radix;
mod scan;

pub use merge::sort_by;
pub(crate) use merge::{merge, split};
pub use radix::{DIGITS, Ranking, sort};
pub(crate) use scan::own_wave;
pub use scan::{exclusive_scan, inclusive_scan, reduce, select};
pub(crate) use scan::{reduce_waves, scan_waves};
