//! Sorting and merging by a comparison, in which each thread makes a run of the result.

use core::cmp::Ordering;
use core::ops::Range;

use ruddle_device::{Pod, Shared, block_dim, shared_barrier, thread_rank};

/// Of the first `count` items of a stable merge, how many come from the left. `is_less(right, left)` compares by places.
#[inline(always)]
pub fn split(
    (left, right): (usize, usize),
    count: usize,
    is_less: impl Fn(usize, usize) -> bool,
) -> usize {
    let (mut low, mut high) = (count.saturating_sub(right), count.min(left));
    while low < high {
        let middle = low + (high - low) / 2;
        if is_less(count - 1 - middle, middle) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    low
}

/// Writes the `places` of the merge of `from`'s two sorted parts, which meet at `middle`.
#[inline(always)]
pub fn merge<T: Pod>(
    (from, middle): (Shared<T>, usize),
    places: Range<usize>,
    to: Shared<T>,
    compare: impl Fn(T, T) -> Ordering,
) {
    let is_less = |right, left| compare(from.get(middle + right), from.get(left)).is_lt();
    let taken = |count| split((middle, from.len() - middle), count, is_less);
    let (mut left, end) = (taken(places.start), taken(places.end));
    // Otherwise two threads would take one item, and another would be lost.
    assert!(left <= end && end - left <= places.len(), "the comparison is no total order");
    let (mut right, last) = (places.start - left, places.end - end);
    for place in places {
        let takes_right = left == end || right < last && is_less(right, left);
        to.set(place, from.get(if takes_right { middle + right } else { left }));
        (left, right) = (left + usize::from(!takes_right), right + usize::from(takes_right));
    }
}

/// Sorts `items` stably, by way of a `spare` array that is at least as long, and returns the one that has the result.
/// Put a barrier before it; it ends with one.
///
/// If `compare` is no total order, it panics or leaves the items in some order.
#[inline(always)]
#[doc(alias = "BlockMergeSort", alias = "block_sort")]
pub fn sort_by<T: Pod>(
    mut items: Shared<T>,
    spare: Shared<T>,
    compare: impl Fn(T, T) -> Ordering,
) -> Shared<T> {
    let (len, mut spare) = (items.len(), spare.part(0, items.len()));
    let run = len.div_ceil(block_dim().volume() as usize).max(1);
    let first = (thread_rank() as usize * run).min(len);
    let end = (first + run).min(len);
    for next in first..end {
        let (item, mut place) = (items.get(next), next);
        while place > first && compare(item, items.get(place - 1)).is_lt() {
            items.set(place, items.get(place - 1));
            place -= 1;
        }
        items.set(place, item);
    }
    shared_barrier();
    let mut threads = 1;
    while threads * run < len {
        if first < end {
            let start = (thread_rank() as usize & !(2 * threads - 1)) * run;
            let (pair, middle) = ((2 * threads * run).min(len - start), threads * run);
            let from = (items.part(start, pair), middle.min(pair));
            merge(from, first - start..end - start, spare.part(start, pair), &compare);
        }
        shared_barrier();
        (items, spare, threads) = (spare, items, 2 * threads);
    }
    items
}
