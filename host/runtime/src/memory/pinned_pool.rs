//! Small pieces of pinned memory for the runtime's own use.
//!
//! Drivers may wait for a whole device when they free memory, so none of this is ever freed.

use std::ptr::with_exposed_provenance_mut as pointer;

use parking_lot::Mutex;

use crate::Device;
use crate::raw::{self, RawResult, Space};

/// Pieces of pinned memory, all of one size.
#[derive(Default)]
pub struct PinnedPool(Mutex<Pieces>);

#[derive(Default)]
struct Pieces {
    /// The address and the number of each.
    free: Vec<(usize, usize)>,
    made: usize,
}

/// A piece of a [`PinnedPool`], which it goes back to as it is.
pub struct PinnedPiece {
    pool: &'static PinnedPool,
    pub address: usize,
    pub number: usize,
}

impl PinnedPool {
    /// A new piece is zeroed, and then given to `prepare` with its number.
    pub fn take(
        &'static self,
        device: Device,
        bytes: usize,
        prepare: impl Fn(usize, usize) -> RawResult,
    ) -> RawResult<PinnedPiece> {
        const FIRST_PIECES: usize = 64;
        let Pieces { free, made } = &mut *self.0.lock();
        if free.is_empty() {
            let count = FIRST_PIECES.max(*made);
            let memory = raw::Memory::new(device, Space::Pinned, count * bytes)?;
            let pieces = (0..count).map(|at| (memory.address() + at * bytes, *made + at));
            // SAFETY: the memory is new.
            unsafe { pointer::<u8>(memory.address()).write_bytes(0, count * bytes) };
            pieces.clone().try_for_each(|(address, number)| prepare(address, number))?;
            free.extend(pieces.rev());
            *made += count;
            std::mem::forget(memory);
        }
        let (address, number) = free.pop().expect("it was just filled");
        Ok(PinnedPiece { pool: self, address, number })
    }
}

impl Drop for PinnedPiece {
    fn drop(&mut self) {
        self.pool.0.lock().free.push((self.address, self.number));
    }
}
