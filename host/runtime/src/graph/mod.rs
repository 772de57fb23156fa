//! Captured work, and replaying it.
//!
//! A [`Graph`] is the runtime's own list of work, with edges. `schedule` cuts it into chains that each
//! stay on one device, and `replay` queues those on backend streams with events between them.

mod forwarding;
mod replay;
mod schedule;
mod staging;

use std::fmt;
use std::sync::Arc;

use self::replay::Replay;
use crate::error::refuse;
use crate::memory::Pageable;
use crate::order::{Access, InCapture, Job, Node, Recording, Resource, Use};
use crate::raw::RawResult;
use crate::{Device, Result, Stream};

/// The work of a capture. It keeps the buffers and modules that it uses alive.
pub struct Graph {
    /// Each comes after those that it follows.
    pub(crate) nodes: Arc<[Node]>,
    device: Device,
    pub(crate) recording: Recording,
}

impl Graph {
    pub(crate) fn new(device: Device, nodes: Vec<Node>, recording: Recording) -> Self {
        Self { nodes: nodes.into(), device, recording }
    }

    /// Its copies, fills and launches.
    pub fn nodes(&self) -> usize {
        self.nodes.len()
    }

    /// The dependencies between them.
    pub fn edges(&self) -> usize {
        self.nodes.iter().map(|node| node.after.len()).sum()
    }

    /// The nodes in its longest chain of dependencies.
    #[doc(hidden)]
    pub fn depth(&self) -> usize {
        let mut depths = Vec::<usize>::new();
        for node in self.nodes.iter() {
            depths.push(1 + node.after.iter().map(|&before| depths[before]).max().unwrap_or(0));
        }
        depths.into_iter().max().unwrap_or(0)
    }

    /// Readies it for launching. The result does not need the graph.
    pub fn instantiate(&self) -> Result<GraphExec> {
        Ok(GraphExec::new(self, vec![false; self.nodes.len()])?)
    }

    fn pin(&self) -> RawResult {
        let mut pageable = self.recording.uses().filter_map(|it| it.resource.owned::<Pageable>());
        pageable.try_for_each(|memory| memory.pin(self.device))
    }

    /// What a replay uses. That includes its own streams and events, which two replays must not use at once.
    fn recording_with(&self, replay: &Arc<Resource>) -> Recording {
        let mut recording = self.recording.clone();
        recording.add(Use::whole(replay, Access::Write));
        recording
    }
}

/// A [`Graph`] that is ready to launch.
///
/// To give a replay new input, capture a copy from a [`HostBuffer`](crate::HostBuffer), and write
/// to that between launches. To give it other scalars or buffers, [`update`](Self::update) it.
pub struct GraphExec {
    nodes: Arc<[Node]>,
    /// For each node, whether an update has changed it. Such a one is in no driver's graph.
    varies: Vec<bool>,
    replay: Arc<Replay>,
    /// It keeps the replay until its last launch has run.
    resource: Arc<Resource>,
    device: Device,
    recording: Recording,
}

impl GraphExec {
    fn new(graph: &Graph, varies: Vec<bool>) -> RawResult<Self> {
        let Graph { device, ref nodes, .. } = *graph;
        graph.pin()?;
        let replay = Arc::new(Replay::new(device, nodes, &varies)?);
        let resource = Resource::new(device.runtime, replay.clone());
        let recording = graph.recording_with(&resource);
        Ok(Self { nodes: nodes.clone(), varies, replay, resource, device, recording })
    }

    /// Makes later replays do the work of `graph`: HIP's `hipGraphExecUpdate`. Those that are queued do not change.
    ///
    /// Capture the same calls again, with other scalars, buffers or grids. The first update that changes a node waits for the
    /// queued replays and instantiates again, and from then on that node is queued by itself. So a later update of the same
    /// nodes calls no driver, unless the old work held a buffer that has been dropped: freeing that waits. A graph of other kernels or edges is instantiated again each time.
    #[doc(alias = "hipGraphExecUpdate", alias = "hipGraphExecKernelNodeSetParams")]
    pub fn update(&mut self, graph: &Graph) -> Result {
        let pairs = || self.nodes.iter().zip(graph.nodes.iter());
        let has_shape = (graph.device, graph.nodes.len()) == (self.device, self.nodes.len())
            && pairs().all(|(old, new)| {
                (old.device, &old.after) == (new.device, &new.after)
                    && (old.work.is_like(&new.work) || old.work == new.work)
            });
        let varies = match has_shape {
            true => pairs()
                .zip(&self.varies)
                .map(|((old, new), &had)| had || old.work != new.work)
                .collect(),
            false => vec![false; graph.nodes.len()],
        };
        if has_shape && varies == self.varies {
            graph.pin()?;
            (self.nodes, self.recording) =
                (graph.nodes.clone(), graph.recording_with(&self.resource));
        } else {
            *self = Self::new(graph, varies)?;
        }
        Ok(())
    }

    /// Queues one replay on a stream of the device where the capture began.
    ///
    /// All of it, on every device, follows the stream's earlier work and precedes its later work.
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
        Ok(self.queue(stream)?)
    }

    fn queue(&self, stream: &Stream) -> RawResult {
        let (uses, peers) = (self.recording.uses(), &self.recording.peers);
        let job = Job { what: "a graph launch", uses, peers, in_capture: InCapture::Refuse };
        let (backend, mut state) = (&stream.0.backend, stream.state());
        if self.replay.is_alone {
            state.quiesce();
        }
        let replaying = state.order_replay(stream.0.slot, job, self.replay.other_devices())?;
        let (earlier_origin, locked) = (self.replay.remember(backend), backend.lock());
        let aimed = self.replay.aim(&replaying);
        let state = self.replay.is_alone.then_some(state);
        // SAFETY: the job uses the replay, and all that its nodes touch.
        let queued = aimed.and_then(|()| unsafe { self.replay.enqueue(&self.nodes, backend) });
        drop((locked, state));
        drop(earlier_origin);
        queued
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "graph of {} nodes and {} edges on {}", self.nodes(), self.edges(), self.device)
    }
}

impl fmt::Debug for GraphExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "executable graph on {}", self.device)
    }
}
