//! A first kernel.

#![no_std]

use ruddle_device::{Disjoint, kernel};

/// Sets each item of `output` to the square of that item of `input`.
#[kernel(max_block = 256)]
pub fn square(input: &[f32], mut output: Disjoint<f32>) {
    for (i, out) in output.grid_stride() {
        *out = input[i] * input[i];
    }
}

ruddle_device::embed_kernels!();
