//! Histogram: atomics in shared memory, and then in a buffer.

use ruddle_device::Ordering::Relaxed;
use ruddle_device::{
    Atomic, Scope, barrier, global_rank, global_size, kernel, shared, thread_rank,
};

/// One for each value of a byte.
pub const BINS: usize = 256;

/// Adds to each bin the number of `bytes` that have its value.
#[kernel(block = BINS)]
pub fn count(bytes: &[u8], bins: &[Atomic<u32>]) {
    let counts = shared!([u32; BINS]);
    counts.fill(0);
    for &byte in bytes.iter().skip(global_rank()).step_by(global_size()) {
        counts.atomic(byte.into()).fetch_add(1, Relaxed, Scope::Block);
    }
    barrier();
    let bin = thread_rank() as usize;
    bins[bin].fetch_add(counts.get(bin), Relaxed, Scope::Device);
}
