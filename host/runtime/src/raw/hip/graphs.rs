//! Keeping clear of the faults in HIP's captures and graphs. `tests/hip/shortcomings.rs` shows each.

use std::ptr::{self, null_mut};

use super::api::{ADD_CAPTURE_DEPENDENCIES, CAPTURE_STATUS_ACTIVE, Opaque};
use super::{Hip, hip};
use crate::raw::{Answer, Backend, Handle};

/// Before this version a graph takes every kernel to be of the device that launches it.
pub const MULTI_DEVICE_GRAPHS: (i32, i32) = (7, 2);
/// The first version in which a stream is known to wait for all the branches of a captured graph.
const SOUND_BRANCHES: (i32, i32) = (6, 3);

impl Hip {
    /// The nodes that a stream's next one follows, if it is capturing.
    pub(super) fn frontier(&self, stream: Handle) -> Answer<Option<Vec<Opaque>>> {
        let (mut status, mut nodes, mut count) = (0, ptr::null(), 0);
        hip!(self on stream.device, hipStreamGetCaptureInfo_v2(
            stream.pointer(), &mut status, &mut 0, &mut null_mut(), &mut nodes, &mut count
        ))?;
        // SAFETY: HIP has that many there, until the stream's next call.
        let node = |index| unsafe { *nodes.add(index) };
        Ok((status == CAPTURE_STATUS_ACTIVE).then(|| (0..count).map(node).collect()))
    }

    /// Makes a stream follow `nodes` too, and returns true, if it is capturing.
    ///
    /// Waiting for an event would do that. But HIP makes a stream the child of each one that it waits
    /// for, and at the end walks all children, so forks that wait for each other overflow the stack.
    pub(super) fn join(&self, stream: Handle, nodes: &[Opaque]) -> Answer<bool> {
        let Some(own) = self.frontier(stream)? else { return Ok(false) };
        // HIP 6.0 would list a node twice, and then refuse the next.
        let mut new: Vec<_> = nodes.iter().copied().filter(|node| !own.contains(node)).collect();
        hip!(self on stream.device, hipStreamUpdateCaptureDependencies(
            stream.pointer(), new.as_mut_ptr(), new.len(), ADD_CAPTURE_DEPENDENCIES
        ))
        .map(|()| true)
    }

    /// Where a stream would not wait for every branch, makes the graph one chain.
    pub(super) fn mend_branches(&self, graph: Handle) -> Answer {
        // SAFETY: the caller has a live graph.
        let ((mut nodes, mut edges), it) = (unsafe { self.graph_size(graph) }?, graph.pointer());
        if nodes < 2 || self.version()? >= SOUND_BRANCHES {
            return Ok(());
        }
        let [mut order, mut from, mut to] = [nodes, edges, edges].map(|len| vec![null_mut(); len]);
        // Each node comes after those that it follows.
        hip!(self, hipGraphGetNodes(it, order.as_mut_ptr(), &mut nodes))?;
        if edges > 0 {
            hip!(self, hipGraphGetEdges(it, from.as_mut_ptr(), to.as_mut_ptr(), &mut edges))?;
            hip!(self, hipGraphRemoveDependencies(it, from.as_ptr(), to.as_ptr(), edges))?;
        }
        hip!(self, hipGraphAddDependencies(it, order.as_ptr(), order[1..].as_ptr(), nodes - 1))
    }
}
