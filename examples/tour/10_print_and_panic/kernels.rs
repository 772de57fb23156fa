//! Printing and panics.

use ruddle_device::{Disjoint, Float, kernel, println};

/// Replaces each item by its square root, and says so.
#[kernel]
pub fn take_roots(mut items: Disjoint<f32>) {
    for (i, item) in items.grid_stride() {
        assert!(*item >= 0.0, "a negative number has no root");
        let root = Float::sqrt(*item);
        println!("item {i}: the root of {item:>4} is {root:.3}");
        *item = root;
    }
}
