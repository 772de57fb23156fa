//! How the blocks of fused passes share out the tiles, and wait for each other.
//!
//! Blocks may start in any order, so each draws a ticket, which names its tile. A tile waits only for
//! tiles with earlier tickets. Their blocks have started, so the wait ends however few are resident.

use ruddle_device::Ordering::{Acquire, Relaxed, Release};
use ruddle_device::{Atomic, Scope, Tickets, barrier, block_idx, dynamic_shared, thread_idx, wave};

use crate::program::Program;

/// A block's work.
#[derive(Clone, Copy)]
pub struct Ticket {
    pub is_second: bool,
    /// The counter that it adds to when it has finished, or 0.
    counter: u32,
    /// Among all of its pass's.
    pub tile: u32,
}

impl Ticket {
    /// The block's ticket, once its input is ready. In the first and last rounds, some blocks have no work.
    ///
    /// The first of the `counters` has the tickets that have been drawn, and the others have the finished tiles of
    /// each unit's first pass.
    #[inline(always)]
    pub fn draw(tickets: Tickets, counters: &[Atomic<u64>], program: &Program) -> Option<Self> {
        if program.lag == 0 {
            return Some(Self { is_second: false, counter: 0, tile: block_idx().x });
        }
        // `Tickets::take` has shared memory of its own, with which only one tile of 32 KiB would fit in AMD's 64.
        let drawn = dynamic_shared::<u32>();
        if thread_idx().x == 0 {
            drawn.set(0, counters[0].fetch_add(1, Relaxed, Scope::Device) as u32);
        }
        barrier();
        // The broadcast shows the compiler that all lanes agree.
        let (round, tile) = program.round.split(wave::broadcast_first(drawn.get(0)));
        let [first, second] = [program.passes[0].unit_tiles, program.passes[1].unit_tiles];
        let is_second = tile >= first;
        let unit = if is_second { round.wrapping_sub(program.lag) } else { round };
        let finished = counters.get(1 + unit as usize)?;
        if is_second && thread_idx().x == 0 {
            tickets
                .wait_for(|| (finished.load(Acquire, Scope::Device) >= first.into()).then_some(()));
        }
        barrier();
        let tile = if is_second { unit * second + tile - first } else { unit * first + tile };
        Some(Self { is_second, counter: if is_second { 0 } else { 1 + unit }, tile })
    }

    /// Lets the second pass have what the block wrote.
    #[inline(always)]
    pub fn finish(self, counters: &[Atomic<u64>]) {
        if self.counter != 0 {
            barrier();
            if thread_idx().x == 0 {
                counters[self.counter as usize].fetch_add(1, Release, Scope::Device);
            }
        }
    }
}
