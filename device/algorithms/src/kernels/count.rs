//! Counting items by their bins, first in shared memory. A block has fewer than 2³² items.

use ruddle_device::Ordering::Relaxed;
use ruddle_device::{
    Atomic, Operation, Pod, Scope, grid_stride, kernel, shared, shared_barrier, thread_rank,
    unrolled, wave,
};

use crate::block::{self, DIGITS};
use crate::key::{Bits, Flip};
use crate::stage::{Chunk, item_of};
use crate::table::{BLOCK, HISTOGRAM_BLOCK, HISTOGRAM_COUNTERS};

/// Shares the items out among the grid's threads, in no order, two chunks at a time.
#[inline(always)]
fn for_each<T: Pod>(items: &[T], visit: impl Fn(T)) {
    let (mut head, mut tail) = (items, &items[..0]);
    if const { 16 % size_of::<T>() == 0 } {
        let (before, chunks, _) = bytemuck::pod_align_to::<T, Chunk>(items);
        let (packed, half) = (16 / size_of::<T>(), chunks.len() / 2);
        (head, tail) = (before, &items[before.len() + 2 * half * packed..]);
        let (low, high) = (&chunks[..half], &chunks[half..][..half]);
        for index in grid_stride(half) {
            let mut held = [low[index], high[index]];
            for item in unrolled(0..2 * packed) {
                visit(*item_of(&mut held[item / packed], item % packed));
            }
        }
    }
    for index in grid_stride(head.len() + tail.len()) {
        visit(if index < head.len() { head[index] } else { tail[index - head.len()] });
    }
}

/// Adds each item to the count of its `bin`, if there is one.
#[kernel(block = HISTOGRAM_BLOCK)]
pub fn histogram<T: Pod, B: Operation<(T,), Output = usize>>(
    input: &[T],
    bin: B,
    counts: &[Atomic<u64>],
) {
    if counts.len() > HISTOGRAM_COUNTERS {
        for index in grid_stride(input.len()) {
            if let Some(count) = counts.get(bin.call((input[index],))) {
                count.fetch_add(1, Relaxed, Scope::Device);
            }
        }
        return;
    }
    // A bin has up to 32 copies side by side, so that lanes meet in no bank, whatever their items are.
    let (counters, bins) = (shared!([u32; HISTOGRAM_COUNTERS]), counts.len() as u32);
    let copies = (HISTOGRAM_COUNTERS as u32 / bins.next_power_of_two()).min(32);
    let counter = |bin: u32, copy: u32| {
        (bin.wrapping_mul(copies).wrapping_add(copy & (copies - 1))) as usize % HISTOGRAM_COUNTERS
    };
    counters.cast::<Chunk>().fill(Chunk::default());
    for_each(input, |item| {
        let bin = bin.call((item,));
        if bin < bins as usize {
            counters.atomic(counter(bin as u32, wave::lane())).fetch_add(1, Relaxed, Scope::Block);
        }
    });
    shared_barrier();
    for bin in (thread_rank()..bins).step_by(HISTOGRAM_BLOCK) {
        let count = (0..copies)
            .map(|copy| counters.get(counter(bin, copy + bin)))
            .fold(0, u32::wrapping_add);
        if count > 0 {
            counts[bin as usize].fetch_add(count.into(), Relaxed, Scope::Device);
        }
    }
}

/// For each byte of the keys and each digit, adds the keys whose digit there is less to `starts`.
#[kernel(block = BLOCK)]
pub fn count_digits<B: Bits>(keys: &[B], flip: [B; 2], starts: &[Atomic<u64>]) {
    let (counters, digit) = (shared!([u32; DIGITS * size_of::<B>()]), thread_rank() as usize);
    counters.fill(0);
    for_each(keys, |key| {
        let bits = Flip(flip).apply(key);
        for byte in unrolled(0..size_of::<B>()) {
            let digit = usize::from(bits.digit(8 * byte as u32));
            counters.atomic(byte * DIGITS + digit).fetch_add(1, Relaxed, Scope::Block);
        }
    });
    shared_barrier();
    // The sum of the blocks' scans is the scan of their sum.
    for place in (0..size_of::<B>()).map(|byte| byte * DIGITS + digit) {
        let start =
            block::exclusive_scan(counters.get(place), BLOCK as u32, u32::wrapping_add, |_| None);
        starts[place].fetch_add(start.unwrap_or(0).into(), Relaxed, Scope::Device);
    }
}
