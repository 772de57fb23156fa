//! The kernels of docs/start.md, among what a new project has. `tests/manual.rs` holds the two to each other.

use ruddle_device::{Disjoint, kernel};

/// What a new project applies to each item.
pub fn formula(x: f32) -> f32 {
    x * x + 1.0
}

use ruddle_device::{barrier, global_rank, shared, thread_rank};

/// Reverses each run of 256 items.
#[kernel(block = 256)]
pub fn mirror(input: &[f32], mut output: Disjoint<f32>) {
    let (tile, own) = (shared!([f32; 256]), thread_rank() as usize);
    tile.set(own, input[global_rank()]);
    barrier();
    output[global_rank()] = tile.get(255 - own);
}

use ruddle_device::Wide;

/// As `apply`, four items at a time.
#[kernel(max_block = 256)]
pub fn apply_wide(input: &[Wide<[f32; 4]>], mut output: Disjoint<Wide<[f32; 4]>>) {
    let input = &input[..output.len()];
    for (i, out) in output.grid_stride() {
        *out = Wide(input[i].0.map(formula));
    }
}
