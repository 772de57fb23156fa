//! Carrying a scan from block to block within one launch, which is called decoupled look-back.
//!
//! Tiles form groups of 32. A tile combines the totals of the earlier tiles of its group in a fixed tree, and the groups
//! combine from left to right. So the grouping never depends on which block was first, and floats round alike on every run.
//!
//! Each word of a value is stored with a mark in one atomic, so no fence is needed.

use core::marker::PhantomData;

use ruddle_device::Ordering::Relaxed;
use ruddle_device::wave::{all, ballot, broadcast, lane};
use ruddle_device::{Atomic, Pod, Scope, Tickets, pause, unrolled};

use crate::stage::{after, join};
use crate::table::Tuning;
use crate::wave;

const GROUP: u32 = 32;
/// The earlier groups that a tile looks at.
const REACH: u32 = 16;
const MOST_WORDS: usize = 16;
const WRITTEN: u64 = 1 << 32;

/// What the tiles of a launch tell each other. A block's tile is the number that its [`Tickets`] gave it.
#[derive(Clone, Copy)]
#[doc(alias = "ScanTileState", alias = "lookback_scan_state")]
pub struct Chain<'a, T> {
    tickets: Tickets,
    slots: &'a [Atomic<u64>],
    value: PhantomData<T>,
}

impl<'a, T: Pod> Chain<'a, T> {
    const WORDS: usize = size_of::<T>().div_ceil(4);

    /// The slots that so many tiles need.
    pub const fn slots(tiles: usize) -> usize {
        tiles.div_ceil(GROUP as usize) * (GROUP as usize + 2) * Self::WORDS
    }

    /// The `slots` are zero when the launch begins.
    #[inline(always)]
    pub fn new(tickets: Tickets, slots: &'a [Atomic<u64>]) -> Self {
        Self { tickets, slots, value: PhantomData }
    }

    /// Makes a tile's `total` known, and waits for that of all earlier tiles. One full wave calls it for each tile.
    #[inline(always)]
    pub fn before(self, tile: u32, total: T, operation: impl Fn(T, T) -> T) -> Option<T> {
        let (group, place) = (tile / GROUP, tile % GROUP);
        let is_last = place == GROUP - 1;
        assert!(
            Self::slots(tile as usize + 1) <= self.slots.len(),
            "a chain has too few slots for its tiles"
        );
        Self::publish(self.of_tile(tile), total);
        let neighbour = self.of_tile(group * GROUP + lane().min(place));
        let near = self.wait_for(|| {
            let (value, is_there) = Self::read(neighbour, lane() < place);
            all(is_there || lane() >= place).then_some(value)
        });
        let own = if lane() == place { total } else { near };
        let through = wave::scan_within(GROUP, own, place + 1, &operation);
        let (within, whole) =
            (broadcast(through, place.wrapping_sub(1)), broadcast(through, place));
        if is_last {
            Self::publish(self.of_group(group).0, whole);
        }
        let earlier = if group > 0 { Some(self.before_group(group, &operation)) } else { None };
        if is_last {
            Self::publish(self.of_group(group).1, after(earlier, whole, &operation));
        }
        join(earlier, (place > 0).then_some(within), &operation)
    }

    /// Each lane looks one group further back. The nearest that knows all before it starts the fold.
    #[inline(always)]
    fn before_group(self, group: u32, operation: impl Fn(T, T) -> T) -> T {
        let (own, running) = self.of_group((group - 1).saturating_sub(lane()));
        let (own, running, mut nearest) = self.wait_for(|| {
            let (own, has_own) = Self::read(own, lane() < REACH);
            let (running, has_running) = Self::read(running, lane() < REACH);
            let (known, missing) = (ballot(has_running), ballot(!has_own));
            let nearest = known.trailing_zeros();
            (known != 0 && missing.trailing_zeros() >= nearest).then_some((own, running, nearest))
        });
        let mut sum = broadcast(running, nearest);
        while nearest > 0 {
            nearest -= 1;
            sum = operation(sum, broadcast(own, nearest));
        }
        sum
    }

    /// Hundreds of blocks look at the same few cache lines, and would slow the writes that they wait for.
    #[inline(always)]
    fn wait_for<R>(self, ready: impl Fn() -> Option<R>) -> R {
        self.tickets.wait_for(|| {
            let found = ready();
            if found.is_none() {
                (1..Tuning::OWN.chain_pauses).for_each(|_| pause());
            }
            found
        })
    }

    #[inline(always)]
    fn of_tile(self, tile: u32) -> &'a [Atomic<u64>] {
        &self.slots[tile as usize * Self::WORDS..][..Self::WORDS]
    }

    /// The slots of a group's own total, and of that up to and including it. They count from the end.
    #[inline(always)]
    fn of_group(self, group: u32) -> (&'a [Atomic<u64>], &'a [Atomic<u64>]) {
        let first = self.slots.len().wrapping_sub((group as usize + 1) * 2 * Self::WORDS);
        self.slots[first..][..2 * Self::WORDS].split_at(Self::WORDS)
    }

    #[inline(always)]
    fn publish(slot: &[Atomic<u64>], value: T) {
        let mut words = [0u32; MOST_WORDS];
        bytemuck::bytes_of_mut(&mut words)[..size_of::<T>()]
            .copy_from_slice(bytemuck::bytes_of(&value));
        if lane() == 0 {
            for index in unrolled(0..Self::WORDS) {
                slot[index].store(WRITTEN | u64::from(words[index]), Relaxed, Scope::Device);
            }
        }
    }

    /// A value, and whether all of it has come. A lane that does not look has none.
    #[inline(always)]
    fn read(slot: &[Atomic<u64>], looks: bool) -> (T, bool) {
        if !looks {
            return (T::zeroed(), false);
        }
        let (mut words, mut is_there) = ([0u32; MOST_WORDS], true);
        for index in unrolled(0..Self::WORDS) {
            let word = slot[index].load(Relaxed, Scope::Device);
            (words[index], is_there) = (word as u32, is_there & (word >= WRITTEN));
        }
        (bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&words)[..size_of::<T>()]), is_there)
    }
}
