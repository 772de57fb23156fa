//! How the blocks of fused passes share out the tiles, and wait for each other.
//!
//! Blocks may start in any order, so each draws a ticket, which names its tile. A tile waits only for
//! tiles with earlier tickets. Their blocks have started, so the wait ends however few are resident.

use ruddle_device::Ordering::{Acquire, Relaxed, Release};
use ruddle_device::{
    Atomic, Scope, Shared, Tickets, barrier, block_idx, dynamic_shared, shared, thread_idx, wave,
};

use crate::instances::{IS_AMD, NVIDIA_STATIC_BYTES};
use crate::program::Program;

/// A block's work.
#[derive(Clone, Copy)]
pub struct Ticket {
    pub is_second: bool,
    /// Which of the first pass's units it is in, if the passes are fused.
    unit: u32,
    /// Among all of its pass's.
    pub tile: u32,
}

/// Where NVIDIA's block keeps its unit meanwhile. A register for that would be spilled.
#[inline(always)]
fn kept() -> Shared<u32> {
    shared!([u32; NVIDIA_STATIC_BYTES / size_of::<u32>()])
}

impl Ticket {
    /// The block's ticket, once its input is ready. In the first and last rounds, some blocks have no work.
    ///
    /// The first of the `counters` has the tickets that have been drawn, and the others have the finished tiles of
    /// each unit's first pass.
    #[inline(always)]
    pub fn draw(tickets: Tickets, counters: &[Atomic<u64>], program: &Program) -> Option<Self> {
        if program.lag == 0 {
            return Some(Self { is_second: false, unit: 0, tile: block_idx().x });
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
        if !IS_AMD && thread_idx().x == 0 {
            kept().set(0, unit);
        }
        Some(Self { is_second, unit, tile })
    }

    /// Lets the second pass have what the block wrote.
    #[inline(always)]
    pub fn finish(self, counters: &[Atomic<u64>], program: &Program) {
        if program.lag != 0 && !self.is_second {
            barrier();
            if thread_idx().x == 0 {
                let unit = if IS_AMD { self.unit } else { kept().get(0) };
                counters[1 + unit as usize].fetch_add(1, Release, Scope::Device);
            }
        }
    }
}
