//! A copy of all that a graph writes.

use std::sync::Arc;

use crate::error::refuse;
use crate::memory::{Allocation, Place};
use crate::order::{Access, InCapture, Job, Resource, Use};
use crate::raw::{self, RawResult, Transfer};
use crate::work::Work;
use crate::{Graph, Stream};

pub struct Snapshot {
    /// Its allocation, and those that it is a copy of.
    resources: Vec<Arc<Resource>>,
    /// From the buffers to the copy.
    transfers: Vec<Transfer>,
}

impl Snapshot {
    /// Queues the copying.
    pub fn take(stream: &Stream, graph: &Graph) -> RawResult<Self> {
        let device = stream.device();
        let written = graph.recording.uses().filter(|it| it.access != Access::Read);
        let mut resources = Vec::from_iter(written.map(|it| it.resource.clone()));
        let is_in_device = |it: &Arc<Resource>| {
            it.owned::<raw::Memory>().is_some_and(|it| it.is_in(device))
                || it.owned::<raw::Loan>().is_some_and(|it| it.is_in(device))
        };
        if !resources.iter().all(is_in_device) {
            refuse!(InvalidValue, "work that is tuned may write only to the memory of {device}");
        }
        let mut ranges = Vec::from_iter(graph.nodes.iter().flat_map(|node| node.work.written()));
        ranges.retain(|it| !it.is_empty());
        ranges.sort_by_key(|it| (it.start, it.end));
        ranges.dedup();
        let bytes = ranges.iter().map(|it| it.len() as u64).sum();
        let copy = Allocation::new(device, Place::DEVICE, bytes)?;
        let transfers = ranges.into_iter().scan(copy.address, |next, range| {
            let to = std::mem::replace(next, *next + range.len());
            Some(Transfer { to, from: range.start, bytes: range.len() })
        });
        let transfers = transfers.collect();
        resources.push(copy.resource.clone());
        let snapshot = Self { resources, transfers };
        snapshot.queue(stream, |transfer| transfer).map(|()| snapshot)
    }

    /// Queues putting it back.
    pub fn restore(&self, stream: &Stream) -> RawResult {
        self.queue(stream, |it| Transfer { to: it.from, from: it.to, ..it })
    }

    fn queue(&self, stream: &Stream, turn: fn(Transfer) -> Transfer) -> RawResult {
        let copy = |&transfer| Work::Copy { transfer: turn(transfer), detour: None };
        let uses = self.resources.iter().map(|resource| Use::whole(resource, Access::Write));
        let job = Job { what: "tuning", uses, peers: &[], in_capture: InCapture::Refuse };
        // SAFETY: the job uses the copy and every allocation that the graph writes, and those hold the ranges.
        unsafe { stream.submit(job, &Vec::from_iter(self.transfers.iter().map(copy))) }
    }
}
