//! Scan: running sums within each block, and then the sums of the blocks before it.

use ruddle_device::{Disjoint, PerBlock, barrier, block, block_rank, global_rank, kernel};
use ruddle_device::{shared, thread_rank};

/// Items that a block scans.
pub const BLOCK: usize = 256;

/// Replaces each item by the sum of its block's items up to it, and gives each block's total.
#[kernel(block = BLOCK)]
pub fn scan_blocks(mut items: Disjoint<u32>, mut totals: PerBlock<u32>) {
    let (sums, own) = (shared!([u32; BLOCK]), thread_rank() as usize);
    // A thread past the end has no item, but must stay for the barriers.
    let item = items.get_mut(global_rank());
    let mut sum = item.as_deref().copied().unwrap_or(0);
    sums.set(own, sum);
    for level in 0..BLOCK.ilog2() {
        barrier();
        sum += own.checked_sub(1 << level).map_or(0, |earlier| sums.get(earlier));
        barrier();
        sums.set(own, sum);
    }
    barrier();
    totals.set(sums.get(BLOCK - 1));
    if let Some(item) = item {
        *item = sum;
    }
}

/// Replaces each total by the sum of those before it. One block does it all, with the library's scan.
#[kernel]
pub fn scan_totals(mut totals: Disjoint<u32>) {
    let total = &mut totals[global_rank()];
    *total = block::exclusive_sum(*total);
}

/// Adds each block's offset to its items.
#[kernel(block = BLOCK)]
pub fn add_offsets(offsets: &[u32], mut items: Disjoint<u32>) {
    if let Some(item) = items.get_mut(global_rank()) {
        *item += offsets[block_rank()];
    }
}
