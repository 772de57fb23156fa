//! Two devices: the kernel that each runs on its half.

use ruddle_device::{Disjoint, kernel};

/// Sets each item to the steps that Collatz's rule takes from `first` plus its index down to one.
#[kernel]
pub fn count_steps(first: u64, mut counts: Disjoint<u32>) {
    for (i, count) in counts.grid_stride() {
        *count = steps(first + i as u64);
    }
}

/// An ordinary function, which the host can call too.
pub fn steps(start: u64) -> u32 {
    let next = |&n: &u64| (n > 1).then(|| if n.is_multiple_of(2) { n / 2 } else { 3 * n + 1 });
    core::iter::successors(Some(start), next).count() as u32 - 1
}
