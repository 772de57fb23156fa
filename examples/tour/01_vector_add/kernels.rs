//! Vector add: slices in, a `Disjoint` out.

use ruddle_device::{Disjoint, kernel};

/// Sets each item of `sum` to the sum of those of `a` and `b`.
#[kernel]
pub fn add(a: &[f32], b: &[f32], mut sum: Disjoint<f32>) {
    // This yields the calling thread's items, so any launch covers the buffer.
    for (i, sum) in sum.grid_stride() {
        *sum = a[i] + b[i];
    }
}
