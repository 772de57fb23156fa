//! Synchronisation of a whole cooperative launch.
//!
//! HIP keeps its own counter behind a hidden argument whose layout changes between releases, so the
//! launcher passes one of ours, zeroed.

use crate::Ordering::{Acquire, Relaxed, Release};
use crate::parameter::description::{Access, Kind};
use crate::parameter::{Parameter, Words};
use crate::{Atomic, Scope, barrier, fence, grid_dim, marker, pause, thread_rank, wave};

/// A thread has panicked, so its block may never arrive.
pub const PANICKED: u32 = 1;
/// A block is done with its [`Grid`], so it will not arrive again.
const LEFT: u32 = 2;

/// What a [`Grid`] or a [`Tickets`](crate::Tickets) points to.
#[repr(C)]
pub struct Rendezvous {
    /// Arrivals at every sync so far, or the tickets that are taken, wrapping.
    pub arrivals: Atomic<u32>,
    /// Reasons to stop waiting.
    pub absences: Atomic<u32>,
}

/// All threads of a cooperative launch: the first parameter of a `#[kernel(cooperative)]`.
pub struct Grid {
    rendezvous: *const Rendezvous,
    /// What `arrivals` was when the last sync completed.
    passed: u32,
}

impl Grid {
    /// Waits for every thread of the grid, and makes their earlier writes visible: HIP's
    /// `this_grid().sync()`.
    ///
    /// The first thread of each block stands for it. If that one has returned, this panics where
    /// HIP would wait for ever. Other threads that have returned are not waited for.
    #[inline(always)]
    #[track_caller]
    pub fn sync(&mut self) {
        let (size, before) = (grid_dim(), self.passed);
        let blocks = size.x * size.y * size.z;
        self.passed = before.wrapping_add(blocks);
        let Rendezvous { arrivals, absences } = self.rendezvous();
        let all_came = || arrivals.load(Relaxed, Scope::Device).wrapping_sub(before) >= blocks;
        barrier();
        if thread_rank() == 0 {
            arrivals.fetch_add(1, Release, Scope::Device);
            while !all_came() && absences.load(Relaxed, Scope::Device) == 0 {
                pause();
            }
            fence(Acquire, Scope::Device);
        }
        barrier();
        let is_complete = all_came();
        // The first thread may have panicked. Its wave reports that before any other complains.
        while !is_complete && wave::id() != 0 && absences.load(Relaxed, Scope::Device) == 0 {
            pause();
        }
        // Going on without a missing block would race with it.
        if absences.load(Relaxed, Scope::Device) & PANICKED != 0 {
            marker::exit();
        }
        assert!(is_complete, "a block returned before this grid sync");
    }

    #[inline(always)]
    fn rendezvous(&self) -> &Rendezvous {
        // SAFETY: the host passes memory that it keeps for the launch, and that only atomics touch.
        unsafe { &*self.rendezvous }
    }
}

impl Drop for Grid {
    #[inline(always)]
    fn drop(&mut self) {
        if thread_rank() == 0 {
            // Releasing, so that a block which sees this also sees the arrivals that this one saw.
            self.rendezvous().absences.fetch_or(LEFT, Release, Scope::Device);
        }
    }
}

// SAFETY: it uses the rendezvous, as atomics.
unsafe impl Parameter<'_> for Grid {
    const KIND: Kind = Kind::Grid;
    const ACCESS: Access = Access::Atomic;
    type Item = [u8; size_of::<Rendezvous>()];

    #[inline(always)]
    unsafe fn assemble(words: Words) -> Self {
        Self { rendezvous: words.pointer.cast(), passed: 0 }
    }
}
