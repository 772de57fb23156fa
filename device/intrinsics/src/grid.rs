//! Synchronisation of a whole cooperative launch.
//!
//! HIP keeps its own counter behind a hidden argument whose layout changes between releases, so the
//! launcher passes one of ours, zeroed.

use crate::Ordering::{Acquire, Relaxed, Release};
use crate::{Atomic, Parameter, Scope, barrier, fence, grid_dim, marker, pause, thread_rank};

/// What a [`Grid`] points to.
#[repr(C)]
pub struct Rendezvous {
    /// Arrivals at every sync so far, wrapping.
    arrivals: Atomic<u32>,
    /// Set by a thread that panics, because its block may never arrive.
    pub abandoned: Atomic<u32>,
}

/// All threads of a cooperative launch: the first parameter of a `#[kernel(cooperative)]`.
pub struct Grid {
    rendezvous: &'static Rendezvous,
    /// What `arrivals` was when the last sync completed.
    passed: u32,
}

impl Grid {
    /// Waits for every thread of the grid, and makes their earlier writes visible: HIP's
    /// `this_grid().sync()`.
    ///
    /// All threads must reach the same call.
    #[inline(always)]
    pub fn sync(&mut self) {
        let Rendezvous { arrivals, abandoned } = self.rendezvous;
        let (size, before) = (grid_dim(), self.passed);
        let blocks = size.x * size.y * size.z;
        self.passed = before.wrapping_add(blocks);
        barrier();
        if thread_rank() == 0 {
            arrivals.fetch_add(1, Release, Scope::Device);
            while arrivals.load(Relaxed, Scope::Device).wrapping_sub(before) < blocks
                && abandoned.load(Relaxed, Scope::Device) == 0
            {
                pause();
            }
            fence(Acquire, Scope::Device);
        }
        barrier();
        // Going on without the missing block would race with it.
        if abandoned.load(Relaxed, Scope::Device) != 0 {
            marker::exit();
        }
    }
}

impl Parameter for Grid {
    type Head = *const Rendezvous;
    type Tail = ();

    #[inline(always)]
    unsafe fn assemble(rendezvous: *const Rendezvous, (): ()) -> Self {
        // SAFETY: the host passes memory that it keeps for the launch, and that only atomics touch.
        Self { rendezvous: unsafe { &*rendezvous }, passed: 0 }
    }
}
