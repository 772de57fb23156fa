//! Captured work, and replaying it.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::error::refuse;
use crate::order::{Access, InCapture, Job, Recording, Resource};
use crate::raw::{self, Answer};
use crate::{Device, Result, Stream};

/// The work of a capture. It keeps the buffers and modules that it uses alive.
pub struct Graph {
    graph: Mutex<raw::Graph>,
    device: Device,
    recording: Recording,
    nodes: usize,
    edges: usize,
}

impl Graph {
    pub(crate) fn new(
        device: Device,
        mut graph: raw::Graph,
        mut recording: Recording,
    ) -> Answer<Self> {
        let (nodes, edges) = graph.size()?;
        recording.peers.sort_unstable();
        recording.peers.dedup();
        Ok(Self { graph: Mutex::new(graph), device, recording, nodes, edges })
    }

    /// Its copies, fills and launches.
    pub fn nodes(&self) -> usize {
        self.nodes
    }

    /// The dependencies between them.
    pub fn edges(&self) -> usize {
        self.edges
    }

    /// The nodes in its longest chain of dependencies, on the `emu` backend.
    #[doc(hidden)]
    pub fn depth(&self) -> Option<usize> {
        self.graph.lock().depth()
    }

    /// Readies it for launching. The result does not need the graph.
    pub fn instantiate(&self) -> Result<GraphExec> {
        let executable = Arc::new(self.graph.lock().instantiate()?);
        let resource = Resource::new(self.device.runtime, executable.clone());
        let mut recording = self.recording.clone();
        recording.add(&resource, Access::Write);
        Ok(GraphExec { executable, device: self.device, recording })
    }
}

/// A [`Graph`] that is ready to launch.
///
/// To give a replay new input, capture a copy from a [`HostBuffer`](crate::HostBuffer), and write
/// to that between launches.
pub struct GraphExec {
    executable: Arc<raw::Executable>,
    device: Device,
    /// With the executable itself, whose replays must not overlap.
    recording: Recording,
}

impl GraphExec {
    /// Queues one replay on a stream of the device where the capture began.
    pub fn launch(&self, stream: &Stream) -> Result {
        if stream.device() != self.device {
            stream.device().runtime.owns("a graph", self.device.runtime)?;
            refuse!(
                InvalidHandle,
                "a graph of {} cannot start on {}",
                self.device,
                stream.device()
            );
        }
        let (uses, peers) = (self.recording.uses(), &self.recording.peers);
        let job = Job { what: "a graph launch", uses, peers, in_capture: InCapture::Refuse };
        // SAFETY: the job uses the executable, and all that its nodes touch.
        Ok(stream.submit(job, |stream| unsafe { stream.replay(&self.executable) })?)
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "graph of {} nodes and {} edges on {}", self.nodes, self.edges, self.device)
    }
}

impl fmt::Debug for GraphExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "executable graph on {}", self.device)
    }
}
