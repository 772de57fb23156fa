//! Reductions. Each wave takes a stretch of the input, and the block that ends last combines the blocks' results.

use core::cmp::Ordering;

use ruddle_device::Ordering::{Acquire, Release};
use ruddle_device::{
    Operation, Pod, Scatter, Scope, Tickets, barrier, block_idx, fence, grid_dim, kernel,
    thread_rank, unrolled, wave as lanes,
};

use super::part;
use crate::operations::Indexed;
use crate::stage::{Stage, after};
use crate::table::{BLOCK, MOST_PARTIALS};
use crate::{block, wave};

/// The result, for the first thread of one block. Each wave has so many `stages`, and each block has an item.
#[inline(always)]
fn reduce<T: Pod, S: Pod>(
    (tickets, partials): (Tickets, Scatter<S>),
    (input, stages): (&[T], usize),
    lift: impl Fn(usize, T) -> S,
    operation: impl Fn(S, S) -> S,
) -> Option<S> {
    let (stretch, waves) = (stages * Stage::<T>::capacity(), BLOCK / lanes::size() as usize);
    let (own_block, blocks) = (block_idx().x as usize, grid_dim().x as usize);
    let start = own_block * waves * stretch;
    let mut next = start + block::own_wave() * stretch;
    let (mut rest, mut sum) = (part(input, next, stretch), None);
    while !rest.is_empty() {
        let stage = Stage::load(rest);
        let own = stage.reduce(|place, item| lift(next + place, item), &operation);
        let total = wave::reduce(own.unwrap_or(S::zeroed()), stage.lanes(), &operation);
        sum = Some(after(sum, total, &operation));
        next += Stage::<T>::capacity();
        rest = rest.get(Stage::<T>::capacity()..).unwrap_or_default();
    }
    // Only the last block can have a wave with no item.
    let mut busy = waves as u32;
    if own_block + 1 == blocks {
        unrolled(1..waves)
            .for_each(|wave| busy -= u32::from(start + wave * stretch >= input.len()));
    }
    let total = block::reduce_waves(sum.unwrap_or(S::zeroed()), busy, &operation);
    let is_first = thread_rank() == 0;
    if blocks == 1 {
        return is_first.then_some(total);
    }

    if is_first {
        partials.set(own_block, total);
        fence(Release, Scope::Device);
    }
    if tickets.take() as usize != blocks - 1 {
        return None;
    }
    fence(Acquire, Scope::Device);
    barrier();
    const EACH: usize = MOST_PARTIALS / BLOCK;
    let (first, mut held) = (thread_rank() as usize * EACH, [S::zeroed(); EACH]);
    unrolled(0..EACH).for_each(|it| held[it] = partials.get((first + it).min(blocks - 1)));
    let mut sum = held[0];
    for index in unrolled(1..EACH) {
        if first + index < blocks {
            sum = operation(sum, held[index]);
        }
    }
    let total = block::reduce(sum, blocks.div_ceil(EACH) as u32, &operation);
    is_first.then_some(total)
}

/// Combines `f` of each item, after `init` if it `has_init`.
#[kernel(block = BLOCK)]
pub fn map_reduce<T: Pod, F: Operation<(T,), Output: Pod>, O>(
    tickets: Tickets,
    partials: Scatter<F::Output>,
    input: &[T],
    stages: usize,
    f: F,
    operation: O,
    init: F::Output,
    has_init: bool,
    result: Scatter<F::Output>,
) where
    O: Operation<(F::Output, F::Output), Output = F::Output>,
{
    let combine = |a, b| operation.call((a, b));
    if input.is_empty() {
        if thread_rank() == 0 {
            result.set(0, init);
        }
    } else if let Some(total) =
        reduce((tickets, partials), (input, stages), |_, item| f.call((item,)), combine)
    {
        result.set(0, after(has_init.then_some(init), total, combine));
    }
}

/// Finds the first of the least items.
#[kernel(block = BLOCK)]
pub fn argmin<T: Pod, C: Operation<(T, T), Output = Ordering>>(
    tickets: Tickets,
    partials: Scatter<Indexed<T>>,
    input: &[T],
    stages: usize,
    compare: C,
    result: Scatter<Indexed<T>>,
) {
    let lift = |index, value| Indexed { index: index as u64, value };
    let lesser =
        |a: Indexed<T>, b: Indexed<T>| if compare.call((b.value, a.value)).is_lt() { b } else { a };
    if let Some(least) = reduce((tickets, partials), (input, stages), lift, lesser) {
        result.set(0, least);
    }
}
