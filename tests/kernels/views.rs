//! Kernels that use each output view, rightly and wrongly.

use ruddle_device::Ordering::Relaxed;
use ruddle_device::{Atomic, Disjoint, Disjoint2D, PerBlock, RowMajor, Scope, View2D};
use ruddle_device::{block_rank, global_rank, kernel, thread_rank};

/// Adds its rank, plus one, to each item of `items`, and to those of `runs` a run at a time.
#[kernel]
pub fn mark_in_threes(mut items: Disjoint<u32, 3>, mut runs: Disjoint<u32, 3>) {
    let mark = global_rank() as u32 + 1;
    items.grid_stride().for_each(|(_, item)| *item += mark);
    runs.runs().flat_map(|(_, run)| run).for_each(|item| *item += mark);
}

/// Counts the visits to each item, and records its place and that of its thread's first patch.
#[kernel(instances(<1, 1>, <2, 3>))]
pub fn mark_matrix<const R: usize, const C: usize>(mut out: Disjoint2D<[usize; 5], R, C>) {
    let (top, left) = out.position();
    for ((row, column), item) in out.grid_stride() {
        *item = [item[0] + 1, row, column, top, left];
    }
}

/// Each thread offers its own rank as its block's item.
#[kernel]
pub fn mark_blocks(mut out: PerBlock<[usize; 2]>) {
    out.set([block_rank(), thread_rank() as usize]);
}

/// Carries each index of `from` over to `to`, whose runs have another length.
#[kernel]
pub fn carry_index(mut from: Disjoint<u32>, mut to: Disjoint<u32, 2>) {
    for (index, item) in from.grid_stride() {
        to[index] = *item;
    }
}

/// Counts a visit to the item at `(row, column)` from the thread of rank `thread`.
#[kernel]
pub fn visit(mut out: Disjoint2D<u32>, thread: usize, row: usize, column: usize) {
    if global_rank() == thread {
        out[(row, column)] += 1;
    }
}

/// Adds the last column of `from` to the first of `to`.
#[kernel]
pub fn add_last_column(from: View2D<u32, RowMajor>, to: View2D<'_, Atomic<u32>>) {
    for row in 0..from.rows() {
        to[(row, 0)].fetch_add(from[(row, from.columns() - 1)], Relaxed, Scope::Device);
    }
}
