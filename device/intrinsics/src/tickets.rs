//! An order among the blocks of an ordinary launch.

use crate::Ordering::Relaxed;
use crate::grid::{PANICKED, Rendezvous};
use crate::parameter::description::{Access, Kind};
use crate::parameter::{Parameter, Words};
use crate::{Scope, barrier, marker, pause, shared, thread_rank, wave};

/// A wait looks for a panic once in so many rounds, because all blocks would look at one address.
const PATIENCE: u32 = 32;

/// Numbers blocks in the order in which they really begin, so that one can wait for another: a kernel's first parameter.
///
/// No GPU promises to start blocks in the order of [`block_rank`](crate::block_rank), so a block that waits for a lower
/// rank may wait for ever. One that has a lower ticket has begun. The launcher takes a slice of one `u64`, which must
/// be zero when the launch begins.
#[derive(Clone, Copy)]
pub struct Tickets(*const Rendezvous);

impl Tickets {
    /// The launch's next number, from zero. The whole block takes it together, and it contains two [`barrier`]s.
    #[inline(always)]
    pub fn take(self) -> u32 {
        let ticket = shared!([u32; 1]);
        barrier();
        if thread_rank() == 0 {
            ticket.set(0, self.rendezvous().arrivals.fetch_add(1, Relaxed, Scope::Device));
        }
        barrier();
        wave::broadcast_first(ticket.get(0))
    }

    /// Calls `ready` until it gives a value. If a thread of the launch has panicked meanwhile, the value may never come,
    /// so this one ends as that one did.
    #[inline(always)]
    pub fn wait_for<T>(self, mut ready: impl FnMut() -> Option<T>) -> T {
        let mut rounds = 0u32;
        loop {
            if let Some(value) = ready() {
                return value;
            }
            rounds = rounds.wrapping_add(1);
            if rounds.is_multiple_of(PATIENCE)
                && self.rendezvous().absences.load(Relaxed, Scope::Device) & PANICKED != 0
            {
                marker::exit();
            }
            pause();
        }
    }

    #[inline(always)]
    fn rendezvous(&self) -> &Rendezvous {
        // SAFETY: the host passes eight aligned bytes, which only atomics touch during the launch.
        unsafe { &*self.0 }
    }
}

// SAFETY: it uses its item as atomics.
unsafe impl Parameter<'_> for Tickets {
    const KIND: Kind = Kind::Tickets;
    const ACCESS: Access = Access::Atomic;
    type Item = u64;

    #[inline(always)]
    unsafe fn assemble(words: Words) -> Self {
        Self(words.pointer.cast())
    }
}
