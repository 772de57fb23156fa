//! Squares, the work that graphs replay.

use ruddle_device::{Disjoint, kernel};

/// A number that can be squared, on the device and on the host alike.
pub trait Square: Copy {
    /// The number times itself. Integers wrap.
    fn squared(self) -> Self;
}

impl Square for i32 {
    fn squared(self) -> Self {
        self.wrapping_mul(self)
    }
}

impl Square for f32 {
    fn squared(self) -> Self {
        self * self
    }
}

/// Sets each item of `output` to the square of that item of `input`.
#[kernel(instances(<i32>, <f32>))]
pub fn square<T: Square>(input: &[T], mut output: Disjoint<T>) {
    for (i, out) in output.grid_stride() {
        *out = input[i].squared();
    }
}

/// Squares each item of `values`.
#[kernel(instances(<i32>, <f32>))]
pub fn square_in_place<T: Square>(mut values: Disjoint<T>) {
    for (_, value) in values.grid_stride() {
        *value = value.squared();
    }
}
