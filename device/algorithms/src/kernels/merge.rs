//! The stable sort by a comparison. Blocks sort tiles, and then merge sorted stretches in pairs.

use core::cmp::Ordering;

use ruddle_device::{
    Operation, Pod, Scatter, Shared, block_rank, kernel, shared, shared_barrier, thread_rank,
};

use super::part;
use crate::block;
use crate::table::{BLOCK, merge_tile};

#[inline(always)]
fn each_place(len: usize, work: impl Fn(usize)) {
    (thread_rank() as usize..len).step_by(BLOCK).for_each(work);
}

#[inline(always)]
fn tiles<T: Pod>(len: usize) -> [Shared<T>; 2] {
    let both = shared!([T; 2 * merge_tile(size_of::<T>())]);
    [both.part(0, len), both.part(both.len() / 2, len)]
}

/// Sorts each tile.
#[kernel(block = BLOCK)]
pub fn sort_tiles<T: Pod, C: Operation<(T, T), Output = Ordering>>(
    input: &[T],
    compare: C,
    output: Scatter<T>,
) {
    let first = block_rank() * merge_tile(size_of::<T>());
    let input = part(input, first, merge_tile(size_of::<T>()));
    let [items, spare] = tiles(input.len());
    each_place(input.len(), |place| items.set(place, input[place]));
    shared_barrier();
    let sorted = block::sort_by(items, spare, |a, b| compare.call((a, b)));
    each_place(input.len(), |place| output.set(first + place, sorted.get(place)));
}

/// Merges each two stretches of `2^level` tiles. A block makes one tile of the result.
#[kernel(block = BLOCK)]
pub fn merge_tiles<T: Pod, C: Operation<(T, T), Output = Ordering>>(
    input: &[T],
    compare: C,
    level: u32,
    output: Scatter<T>,
) {
    let (tile, compare) = (merge_tile(size_of::<T>()), |a, b| compare.call((a, b)));
    let (first, width) = (block_rank() * tile, tile << level);
    let start = (block_rank() >> (level + 1)) * 2 * width;
    let (left, right) = (part(input, start, width), part(input, start + width, width));
    let (skipped, len, rank) =
        (first - start, tile.min(input.len() - first), thread_rank() as usize);

    // Where this tile begins and ends on the left.
    let ends = shared!([usize; 2]);
    if rank < ends.len() {
        let is_less = |at: usize, other: usize| compare(right[at], left[other]).is_lt();
        ends.set(rank, block::split((left.len(), right.len()), skipped + rank * len, is_less));
    }
    shared_barrier();
    let (low, high) = (ends.get(0), ends.get(1));
    assert!(low <= high && high - low <= len, "the comparison is no total order");
    let (left, right, [items, merged]) = (&left[low..high], &right[skipped - low..], tiles(len));
    each_place(len, |at| {
        items.set(at, if at < left.len() { left[at] } else { right[at - left.len()] })
    });
    shared_barrier();
    let run = tile.div_ceil(BLOCK);
    if rank * run < len {
        block::merge((items, left.len()), rank * run..len.min((rank + 1) * run), merged, compare);
    }
    shared_barrier();
    each_place(len, |place| output.set(first + place, merged.get(place)));
}
