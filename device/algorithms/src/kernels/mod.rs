//! The kernels of the whole device. `ruddle-algorithms` sizes their launches, and zeroes what they ask to be zero.

mod count;
mod items;
mod merge;
mod radix;
mod reduce;
mod scan;
mod segments;
mod select;

pub use count::*;
pub use items::*;
pub use merge::*;
pub use radix::*;
pub use reduce::*;
pub use scan::*;
pub use segments::*;
pub use select::*;

/// Up to `most` of `items` from `first`, which may be past their end.
#[inline(always)]
fn part<T>(items: &[T], first: usize, most: usize) -> &[T] {
    let rest = &items[first.min(items.len())..];
    &rest[..rest.len().min(most)]
}
