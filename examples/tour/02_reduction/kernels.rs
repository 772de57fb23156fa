//! Reduction, twice: by hand in shared memory, and with the library's.

use ruddle_device::{
    PerBlock, barrier, block, global_rank, global_size, kernel, shared, thread_rank,
};

const BLOCK: usize = 256;

/// This thread's part of the sum.
fn own_sum(items: &[u64]) -> u64 {
    items.iter().skip(global_rank()).step_by(global_size()).sum()
}

/// Gives each block's part of the sum of `items`, from a tree in shared memory.
#[kernel(block = BLOCK)]
pub fn sum_by_tree(items: &[u64], mut sums: PerBlock<u64>) {
    let (tree, own) = (shared!([u64; BLOCK]), thread_rank() as usize);
    tree.set(own, own_sum(items));
    for level in (0..BLOCK.ilog2()).rev() {
        barrier();
        if own < 1 << level {
            tree.set(own, tree.get(own) + tree.get(own + (1 << level)));
        }
    }
    // Only the block's first thread writes, and the last sum was its own.
    sums.set(tree.get(0));
}

/// The same. `block::sum` adds within each wave in registers, and takes a block of any size.
#[kernel]
pub fn sum_by_waves(items: &[u64], mut sums: PerBlock<u64>) {
    sums.set(block::sum(own_sum(items)));
}
