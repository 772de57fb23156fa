//! Sending the panics of a replay to the stream that launched it.
//!
//! A driver's graph has fixed arguments. So its launches name a `Destination` in pinned memory, which the
//! host changes between replays.

use std::ptr::with_exposed_provenance_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use ruddle_contract::panic::Destination;

use crate::Device;
use crate::memory::PinnedPiece;
use crate::order::{Node, Replaying};
use crate::raw::RawResult;
use crate::work::Work;

pub struct Forwarding {
    piece: PinnedPiece,
    /// Those of the device where replays start.
    claims: usize,
    /// The last replay's slot, job and record. They change only under the runtime's lock.
    slot: AtomicUsize,
    job: AtomicU64,
    record: AtomicU64,
}

impl Forwarding {
    /// Nothing, if no node can panic.
    pub fn new(origin: Device, nodes: &[Node]) -> RawResult<Option<Self>> {
        let reports = |node: &Node| matches!(&node.work, Work::Launch { function, .. } if function.takes_destination);
        if !nodes.iter().any(reports) {
            return Ok(None);
        }
        let piece =
            origin.runtime.destinations.take(origin, size_of::<Destination>(), |_, _| Ok(()))?;
        let (slot, job, record) = Default::default();
        Ok(Some(Self { piece, claims: origin.claims()?, slot, job, record }))
    }

    /// What the graph's launches are given.
    pub fn destination(forwarding: Option<&Self>) -> Destination {
        Destination { record: forwarding.map_or(0, |it| it.piece.address as u64), job: 0 }
    }

    /// Runs before a replay is queued, on a stream that follows the last replay.
    #[inline]
    pub fn aim(&self, replay: &Replaying) -> RawResult {
        let (destination, to) = (replay.record.destination(replay.job), self.piece.address);
        if replay.done.get(self.slot.load(Relaxed)) >= self.job.load(Relaxed) {
            // SAFETY: the piece is this graph's, and none of its work is queued.
            unsafe { with_exposed_provenance_mut::<Destination>(to).write_volatile(destination) };
        } else if self.record.load(Relaxed) != destination.record {
            // The job stays that of an earlier replay, which only widens the blame within the stream.
            for transfer in replay.record.copies_to(to, self.claims) {
                // SAFETY: the relay is the stream's, and the piece outlives the replay that follows.
                unsafe { replay.stream.copy(transfer) }?;
            }
        }
        self.slot.store(replay.slot, Relaxed);
        self.job.store(replay.job, Relaxed);
        self.record.store(destination.record, Relaxed);
        Ok(())
    }
}
