//! Kernels that show their arguments, their positions and their shared memory.

use ruddle_device::{Disjoint, barrier, dynamic_shared, kernel, shared};
use ruddle_device::{block_dim, block_idx, global_rank, grid_dim, thread_idx, thread_rank};

/// Writes its arguments to `out`, each widened or as its bits. Their order leaves gaps to align.
#[kernel]
pub fn echo(
    a: u8,
    b: u64,
    c: i16,
    d: f32,
    mut out: Disjoint<[u64; 8]>,
    e: i8,
    f: f64,
    g: u16,
    h: i32,
) {
    for (_, out) in out.grid_stride() {
        let (d, f) = (d.to_bits().into(), f.to_bits());
        *out = [a.into(), b, c as u64, d, e as u64, f, g.into(), h as u64];
    }
}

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
