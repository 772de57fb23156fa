//! Everyday Rust that must cost what the same loop costs in C++.

use ruddle_device::{Disjoint, View2D, global_rank, kernel};

/// Iterators over local arrays, nested and zipped. The arrays must end up in registers.
#[kernel]
pub fn outer_products(input: &[[f32; 4]], mut output: Disjoint<f32>) {
    let mut sums = [[0.0f32; 4]; 4];
    for vector in input {
        for (row, left) in sums.iter_mut().zip(vector) {
            for (j, sum) in row.iter_mut().enumerate() {
                *sum += left * vector[j];
            }
        }
    }
    let weighted = sums.iter().flatten().enumerate().map(|(at, sum)| at as f32 * sum);
    if let Some(item) = output.get_mut(global_rank()) {
        *item = weighted.sum();
    }
}

/// Adapters over a local array, with a window that moves.
#[kernel]
pub fn moving_maxima(input: &[[u32; 8]], mut output: Disjoint<u32>) {
    let mut items = input[global_rank()];
    for pair in items.chunks_exact_mut(2) {
        pair.swap(0, 1);
    }
    let maxima = items.windows(3).rev().map(|it| it.iter().copied().max().unwrap());
    output[global_rank()] = maxima.fold(0, |all, next| all * 3 + next);
}

/// An `Option` of a reference, which must become a branch and never a pointer that is tested.
#[kernel]
pub fn neighbours(input: &[f32], side: u32, mut output: Disjoint<f32>) {
    let (at, matrix) = (global_rank(), View2D::new(input, side, side));
    let mut sum = 0.0;
    for step in 0..3 {
        if let Some(item) = input.get(at + step) {
            sum += item;
        }
        if let Some(item) = matrix.get((step as u32, at as u32)) {
            sum += item;
        }
    }
    output[at] = sum;
}
