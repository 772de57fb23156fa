//! The kernels in which no item's result depends on another's.

use core::cmp::Ordering;

use ruddle_device::{
    Disjoint, Operation, Pod, Scatter, block_rank, grid_stride, kernel, thread_rank, unrolled,
};

use crate::random::{Distribution, Philox};
use crate::table::{BLOCK, MAP_ITEMS};

/// Sets this block's part of `output`. All of a thread's loads come before its stores, so that they overlap.
#[inline(always)]
fn set_each<A: Copy, U: Pod>(
    output: Scatter<U>,
    load: impl Fn(usize) -> A,
    change: impl Fn(A) -> U,
) {
    let first = block_rank() * BLOCK * MAP_ITEMS + thread_rank() as usize;
    if first >= output.len() {
        return;
    }
    let (place, mut held) = (|item: usize| first + item * BLOCK, [load(first); MAP_ITEMS]);
    for item in unrolled(1..MAP_ITEMS) {
        held[item] = load(if place(item) < output.len() { place(item) } else { first });
    }
    for item in unrolled(0..MAP_ITEMS) {
        if place(item) < output.len() {
            output.set(place(item), change(held[item]));
        }
    }
}

/// Sets each item of `output` to `f` of that of `input`.
#[kernel(block = BLOCK)]
pub fn map<T: Pod, F: Operation<(T,), Output: Pod>>(input: &[T], f: F, output: Scatter<F::Output>) {
    let input = &input[..output.len()];
    set_each(output, |index| input[index], |item| f.call((item,)));
}

/// Replaces each item by `f` of it.
#[kernel(block = BLOCK)]
pub fn map_in_place<T: Pod, F: Operation<(T,), Output = T>>(items: Scatter<T>, f: F) {
    set_each(items, |index| items.get(index), |item| f.call((item,)));
}

/// Sets each item of `output` to `f` of those of `left` and `right`.
#[kernel(block = BLOCK)]
pub fn zip<A: Pod, B: Pod, F: Operation<(A, B), Output: Pod>>(
    left: &[A],
    right: &[B],
    f: F,
    output: Scatter<F::Output>,
) {
    let (left, right) = (&left[..output.len()], &right[..output.len()]);
    set_each(output, |index| (left[index], right[index]), |pair| f.call(pair));
}

/// Finds for each needle how many of the `sorted` items come before it, with or without its equals. If it `must_match`, a
/// needle that is absent gets the complement of that.
#[kernel(block = BLOCK)]
pub fn search<T: Pod, C: Operation<(T, T), Output = Ordering>>(
    sorted: &[T],
    needles: &[T],
    compare: C,
    passes_equals: bool,
    must_match: bool,
    mut places: Disjoint<u64>,
) {
    for (index, place) in places.grid_stride() {
        let order = |item: &T| compare.call((*item, needles[index]));
        let found = sorted.partition_point(|item| match order(item) {
            Ordering::Equal => passes_equals,
            other => other.is_lt(),
        });
        let is_absent = must_match && !sorted.get(found).is_some_and(|item| order(item).is_eq());
        *place = if is_absent { !found } else { found } as u64;
    }
}

/// Fills `output` from the draws that begin at the generator's position.
#[kernel(block = BLOCK)]
pub fn generate<D: Distribution>(generator: Philox, distribution: D, output: Scatter<D::Item>) {
    for number in grid_stride(output.len().div_ceil(D::COUNT)) {
        let draw = generator.draw(number as u64);
        for index in unrolled(0..D::COUNT) {
            let (place, item) = (number * D::COUNT + index, distribution.sample(draw, index));
            if place < output.len() {
                output.set(place, item);
            }
        }
    }
}
