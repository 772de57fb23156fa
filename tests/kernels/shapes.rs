//! Kernels that show their positions and their shared memory.

use ruddle_device::{Disjoint, barrier, dynamic_shared, kernel, shared};
use ruddle_device::{block_dim, block_idx, global_rank, grid_dim, thread_idx, thread_rank};

/// Writes each thread's position, its block's, and the sizes of both.
#[kernel]
pub fn positions(mut out: Disjoint<[[u32; 3]; 4]>) {
    for (_, out) in out.grid_stride() {
        *out = [thread_idx(), block_idx(), block_dim(), grid_dim()].map(|it| [it.x, it.y, it.z]);
    }
}

/// Adds one to each item.
#[kernel(max_block = 128)]
pub fn increment(mut items: Disjoint<u32>) {
    for (_, item) in items.grid_stride() {
        *item += 1;
    }
}

/// Swaps neighbours: a guarded load, a barrier, and a store under the same guard.
///
/// # Safety
///
/// `items` has `len` items, which is even, and the launch is in one dimension and covers them.
#[kernel(max_block = 512)]
pub unsafe fn guarded_swap(items: *mut u32, len: usize) {
    let (tile, own, index) = (shared!([u32; 512]), thread_rank() as usize, global_rank());
    // SAFETY: each thread uses its own item.
    unsafe {
        if index < len {
            tile.set(own, items.add(index).read());
        }
        barrier();
        if index < len {
            items.add(index).write(tile.get(own ^ 1));
        }
    }
}

/// Swaps neighbours' ranks, with odd and even threads at different barriers.
#[kernel(max_block = 64)]
pub fn swap_apart(mut out: Disjoint<u32>) {
    let (ranks, own) = (shared!([u32; 64]), thread_rank() as usize);
    let other = if own.is_multiple_of(2) {
        ranks.set(own, own as u32);
        barrier();
        ranks.get(own + 1) - 100
    } else {
        ranks.set(own, own as u32 + 100);
        barrier();
        ranks.get(own - 1)
    };
    out.grid_stride().for_each(|(_, out)| *out = other);
}

/// Passes each thread's rank through two static arrays and the dynamic one, which must lie apart.
#[kernel(max_block = 64)]
pub fn three_arrays(mut out: Disjoint<[u64; 4]>) {
    let (bytes, words, dynamic) = (shared!([u8; 67]), shared!([u32; 64]), dynamic_shared::<u64>());
    let (own, mirror) = (thread_rank() as usize, (block_dim().x - 1 - thread_rank()) as usize);
    bytes.set(own, own as u8);
    words.set(own, own as u32 + 100);
    dynamic.set(own, own as u64 + 200);
    barrier();
    for (_, out) in out.grid_stride() {
        let (byte, word) = (bytes.get(mirror).into(), words.get(mirror).into());
        *out = [byte, word, dynamic.get(mirror), dynamic.len() as u64];
    }
}

/// Writes the size of its block, which it knows without asking.
#[kernel(block = (SIDE, 2 * SIDE), min_waves = 4, instances(<4>))]
pub fn fixed_block<const SIDE: u32>(mut out: Disjoint<[u32; 3]>) {
    let tile = shared!([u32; 32]);
    tile.set(thread_rank() as usize, thread_idx().y);
    barrier();
    if let Some(out) = out.get_mut(global_rank()) {
        *out = [block_dim().x, block_dim().y, tile.get(31 - thread_rank() as usize)];
    }
}

/// Threads from `stay` up return at once. The others pass their ranks round through two barriers.
#[kernel(max_block = 256)]
pub fn return_before_barrier(mut out: Disjoint<u32>, stay: u32) {
    let (tile, own) = (shared!([u32; 256]), thread_rank());
    if own >= stay {
        return;
    }
    tile.set(own as usize, own);
    barrier();
    let next = tile.get(((own + 1) % stay) as usize);
    barrier();
    out[global_rank()] = next;
}

/// Reads an item that nothing wrote, and one that all threads race to write. Each must be one value,
/// so indexing by it either passes the bounds check and is in bounds, or does not.
#[kernel(max_block = 128)]
pub fn read_racing(table: &[u32], mut out: Disjoint<[u32; 2]>) {
    let tile = shared!([u32; 2]);
    tile.set(1, thread_rank());
    let look_up = |index| table.get(tile.get(index) as usize).copied().unwrap_or(0);
    out[global_rank()] = [look_up(0), look_up(1)];
}
