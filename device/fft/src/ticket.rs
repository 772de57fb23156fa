//! How the blocks of fused passes share out the tiles, and wait for each other.
//!
//! Blocks may start in any order, so each draws a ticket, which names its tile. A tile waits only for
//! tiles with earlier tickets. Their blocks have started, so the wait ends however few are resident.

use ruddle_device::Ordering::{Acquire, Relaxed, Release};
use ruddle_device::{Atomic, Scope, barrier, block_idx, pause, shared, thread_idx, wave};

use crate::program::Program;

/// A block's work.
#[derive(Clone, Copy)]
pub struct Ticket {
    pub is_second: bool,
    /// In the first and last rounds, some tickets have one that does not exist.
    pub unit: u32,
    pub tile: u32,
}

/// The tickets that have been drawn, and then the finished tiles of each unit's first pass.
#[derive(Clone, Copy)]
pub struct Counters(pub *mut u32);

impl Ticket {
    #[inline(always)]
    fn numbered(program: &Program, number: u32) -> Self {
        let ((round, tile), first) = (program.round.split(number), program.passes[0].unit_tiles);
        match tile < first {
            true => Self { is_second: false, unit: round, tile },
            false => {
                Self { is_second: true, unit: round.wrapping_sub(program.lag), tile: tile - first }
            }
        }
    }
}

impl Counters {
    /// # Safety
    ///
    /// There is such a counter.
    #[inline(always)]
    unsafe fn at<'a>(self, index: u32) -> &'a Atomic<u32> {
        // SAFETY: the caller vouches for it, and only atomics reach it.
        unsafe { Atomic::from_ptr(self.0.add(index as usize)) }
    }

    /// The block's ticket, once its input is ready, or nothing if it has no work.
    ///
    /// # Safety
    ///
    /// The whole block calls it. With fused passes, there are `1 + units` counters, which were zero.
    #[inline(always)]
    pub unsafe fn draw(self, program: &Program) -> Option<Ticket> {
        if program.units == 0 {
            return Some(Ticket { is_second: false, unit: 0, tile: block_idx().x });
        }
        let drawn = shared!([u32; 1]);
        if thread_idx().x == 0 {
            // SAFETY: the caller vouches for the counters.
            let number = unsafe { self.at(0) }.fetch_add(1, Relaxed, Scope::Device);
            drawn.set(0, number);
            let Ticket { is_second, unit, .. } = Ticket::numbered(program, number);
            if is_second && unit < program.units {
                // SAFETY: likewise.
                let finished = unsafe { self.at(1 + unit) };
                while finished.load(Acquire, Scope::Device) < program.passes[0].unit_tiles {
                    pause();
                }
            }
        }
        barrier();
        // The broadcast shows the compiler that all lanes agree.
        let ticket = Ticket::numbered(program, wave::broadcast_first(drawn.get(0)));
        (ticket.unit < program.units).then_some(ticket)
    }

    /// Lets the second pass have what the block wrote.
    ///
    /// # Safety
    ///
    /// As for [`draw`](Self::draw), which gave the ticket.
    #[inline(always)]
    pub unsafe fn finish(self, program: &Program, ticket: Ticket) {
        if program.units > 0 && !ticket.is_second {
            barrier();
            if thread_idx().x == 0 {
                // SAFETY: the caller vouches for the counters.
                unsafe { self.at(1 + ticket.unit) }.fetch_add(1, Release, Scope::Device);
            }
        }
    }
}
