//! Reductions and scans, by way of each wave's total.

use ruddle_device::wave::{broadcast, id, lane, size, sync};
use ruddle_device::{Pod, shared, shared_barrier};

use crate::stage::{after, join};
use crate::table::{BLOCK, WAVES};
use crate::wave;

/// This wave's lanes among the first `threads`, and the waves that have any.
#[inline(always)]
fn share(threads: u32) -> (u32, u32) {
    (threads.saturating_sub(own_wave() as u32 * size()).min(size()), threads.div_ceil(size()))
}

#[inline(always)]
fn most_waves() -> u32 {
    BLOCK as u32 / size()
}

/// This wave's number, in a form whose bound LLVM can see. The check costs nothing in a kernel with a fixed `block`.
#[inline(always)]
pub(crate) fn own_wave() -> usize {
    assert!(
        ruddle_device::wave::count() <= most_waves(),
        "the algorithms need a block of at most 256 threads"
    );
    (id() % most_waves()) as usize
}

/// Combines the threads' values, and gives the result to all.
#[inline(always)]
#[doc(alias = "BlockReduce", alias = "block_reduce")]
pub fn reduce<T: Pod>(value: T, threads: u32, operation: impl Fn(T, T) -> T) -> T {
    let (lanes, waves) = share(threads);
    reduce_waves(wave::reduce(value, lanes, &operation), waves, &operation)
}

/// The same, for a value of each of the first `waves`.
#[inline(always)]
pub fn reduce_waves<T: Pod>(total: T, waves: u32, operation: impl Fn(T, T) -> T) -> T {
    let totals = shared!([T; WAVES]);
    if lane() == 0 {
        totals.set(own_wave(), total);
    }
    shared_barrier();
    let total = totals.get(lane().min(waves - 1) as usize % WAVES);
    shared_barrier();
    broadcast(wave::scan_within(most_waves(), total, waves, operation), waves - 1)
}

/// Combines the values of the threads up to and including this one.
#[inline(always)]
#[doc(alias = "BlockScan", alias = "block_scan")]
pub fn inclusive_scan<T: Pod>(value: T, threads: u32, operation: impl Fn(T, T) -> T) -> T {
    after(exclusive_scan(value, threads, &operation, |_| None), value, &operation)
}

/// Combines what `before` gives with the values of the threads before this one. Those with no value get none.
///
/// The first wave calls `before` with the block's total, which lets a [`Chain`](crate::chain::Chain) carry a scan from
/// block to block.
#[inline(always)]
pub fn exclusive_scan<T: Pod>(
    value: T,
    threads: u32,
    operation: impl Fn(T, T) -> T,
    before: impl FnOnce(T) -> Option<T>,
) -> Option<T> {
    let (lanes, waves) = share(threads);
    let through = wave::inclusive_scan(value, lanes, &operation);
    let (total, within) =
        (broadcast(through, lanes.wrapping_sub(1)), wave::previous(through, lanes));
    let earlier = scan_waves(total, waves, &operation, before);
    join(earlier.filter(|_| lane() < lanes), within, &operation)
}

/// The same, for a value of each of the first `waves`.
#[inline(always)]
pub fn scan_waves<T: Pod>(
    total: T,
    waves: u32,
    operation: impl Fn(T, T) -> T,
    before: impl FnOnce(T) -> Option<T>,
) -> Option<T> {
    // Each wave's total, and then what precedes that wave.
    let (totals, own, mut first) = (shared!([T; WAVES]), own_wave(), None);
    sync();
    if lane() == 0 {
        totals.set(own, total);
    }
    shared_barrier();
    if own == 0 {
        let total = totals.get(lane().min(waves - 1) as usize % WAVES);
        let through = wave::scan_within(most_waves(), total, waves, &operation);
        first = before(broadcast(through, waves - 1));
        sync();
        if lane() + 1 < waves {
            totals.set((lane() + 1) as usize % WAVES, after(first, through, &operation));
        }
    }
    shared_barrier();
    if own == 0 { first } else { Some(totals.get(own)) }
}

/// How many threads before this one keep their item, and how many do in all.
#[inline(always)]
pub fn select(keeps: bool) -> (u32, u32) {
    let ((within, count), waves) = (wave::select(keeps), ruddle_device::wave::count());
    let before = scan_waves(count, waves, u32::wrapping_add, |_| None).unwrap_or(0);
    (before + within, reduce_waves(count, waves, u32::wrapping_add))
}
