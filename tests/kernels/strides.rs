//! Kernels whose accesses are simple enough to count by hand.

use ruddle_device::{Disjoint, barrier, dynamic_shared, kernel, thread_rank};

/// Copies every `stride`th item.
#[kernel]
pub fn gather_strided(from: &[u32], mut to: Disjoint<u32>, stride: usize) {
    for (i, out) in to.grid_stride() {
        *out = from[i * stride];
    }
}

/// Each thread writes item `stride` times its rank of shared memory, and reads it back.
#[kernel]
pub fn share_strided(mut out: Disjoint<u32>, stride: usize) {
    let (tile, own) = (dynamic_shared::<u32>(), thread_rank() as usize * stride);
    tile.set(own, 5);
    barrier();
    for (_, out) in out.grid_stride() {
        *out = tile.get(own);
    }
}
