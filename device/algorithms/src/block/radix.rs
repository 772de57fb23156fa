//! Ordering a block's keys by their digits.

use ruddle_device::Ordering::Relaxed;
use ruddle_device::wave::{id, lane, size, sync};
use ruddle_device::{Scope, Shared, block_dim, shared, shared_barrier, thread_rank, unrolled};

use super::exclusive_scan;
use crate::key::{Bits, Key};
use crate::table::{BLOCK, WAVES};
use crate::wave;

/// The values of a digit, which is a byte.
pub const DIGITS: usize = 256;

/// The places of a block's items, once they are sorted stably by a digit. The block has 256 threads.
///
/// A thread gives its digits twice: to [`new`](Self::new), and then one by one to [`next`](Self::next). Items count as
/// ordered by wave, then by their turn in the thread, and then by lane.
#[derive(Clone, Copy)]
#[doc(alias = "BlockRadixRank", alias = "block_radix_rank")]
pub struct Ranking {
    /// For each digit, the place of this wave's next item that has it.
    places: Shared<u32>,
    /// Where the items start whose digit is this thread's rank.
    pub start: u32,
    /// How many those are.
    pub count: u32,
}

impl Ranking {
    /// Counts the digits. Each thread calls `counted` with its [`count`](Self::count), as early as that is known.
    #[inline(always)]
    #[track_caller]
    pub fn new(digits: impl Iterator<Item = u8>, counted: impl FnOnce(u32)) -> Self {
        assert!(block_dim().volume() == DIGITS as u64, "ranking needs a block of 256 threads");
        let (all, waves) = (shared!([u32; WAVES * DIGITS]), BLOCK / size() as usize);
        let (places, digit) =
            (all.part(id() as usize % waves * DIGITS, DIGITS), thread_rank() as usize);
        sync();
        for round in unrolled(0..DIGITS as u32 / size()) {
            places.set((round * size() + lane() % size()) as usize, 0);
        }
        sync();
        for digit in digits {
            places.atomic(digit.into()).fetch_add(1, Relaxed, Scope::Block);
        }
        shared_barrier();
        let (mut earlier, mut count) = ([0; WAVES], 0u32);
        for wave in unrolled(0..waves) {
            earlier[wave] = count;
            count = count.wrapping_add(all.get(wave * DIGITS + digit));
        }
        counted(count);
        let start = exclusive_scan(count, BLOCK as u32, u32::wrapping_add, |_| None).unwrap_or(0);
        for wave in unrolled(0..waves) {
            all.set(wave * DIGITS + digit, start.wrapping_add(earlier[wave]));
        }
        shared_barrier();
        Self { places, start, count }
    }

    /// The place of this thread's next item. The lanes of a wave call it together.
    #[inline(always)]
    pub fn next(self, digit: u8) -> u32 {
        let ((before, peers), first) = (wave::rank(digit), self.places.get(digit.into()));
        sync();
        if before == 0 {
            self.places.set(digit.into(), first.wrapping_add(peers));
        }
        sync();
        first.wrapping_add(before)
    }
}

/// Sorts `256 × ITEMS` keys in shared memory, in a block of 256 threads. Put a barrier before it; it ends with one.
#[inline(always)]
#[track_caller]
#[doc(alias = "BlockRadixSort", alias = "block_radix_sort")]
pub fn sort<K: Key, const ITEMS: usize>(keys: Shared<K>) {
    assert!(keys.len() == BLOCK * ITEMS, "a block sorts 256 times `ITEMS` keys");
    let first = id() as usize * size() as usize * ITEMS + lane() as usize;
    for shift in (0..size_of::<K>() as u32).map(|byte| 8 * byte) {
        let digit = |key: K| K::FLIP.apply(bytemuck::cast(key)).digit(shift);
        let mut held = [K::zeroed(); ITEMS];
        unrolled(0..ITEMS).for_each(|it| held[it] = keys.get(first + it * size() as usize));
        let ranking = Ranking::new(unrolled(0..ITEMS).map(|it| digit(held[it])), |_| ());
        for item in unrolled(0..ITEMS) {
            keys.set(ranking.next(digit(held[item])) as usize, held[item]);
        }
        shared_barrier();
    }
}
