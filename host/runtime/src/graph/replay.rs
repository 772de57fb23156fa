//! A schedule on a backend's streams and events.
//!
//! A driver's graph serves only to queue many launches in one call. Unless the backend takes whole
//! graphs, it is a chain on one device, where the stream's order is the only one to keep. Forks, joins
//! and moves between devices are events, as they would be outside a graph.

use std::sync::Arc;

use parking_lot::Mutex;
use ruddle_contract::panic::Destination;

use super::forwarding::Forwarding;
use super::schedule::{ORIGIN, Schedule};
use super::staging::Staged;
use crate::Device;
use crate::order::{Node, Replaying};
use crate::raw::{self, RawResult};
use crate::work::Work;

/// HIP recurses once for each node as it instantiates a chain, on a stack that may be small.
const LONGEST_DRIVER_CHAIN: usize = 128;

/// All that is needed to queue a graph's work, besides its nodes.
pub struct Replay {
    /// Whether no other thread may launch while it is being queued.
    pub is_alone: bool,
    steps: Vec<Step>,
    /// If the driver has the whole graph, what it captured, with the memory that it stages work in.
    _within_graph: Vec<Action>,
    /// The schedule's streams after the origin. HIP looks at an event's stream when it destroys the
    /// event, so these are dropped after the steps.
    sides: Vec<raw::Stream>,
    /// For the same reason, the stream of the last launch.
    origin: Mutex<Option<Arc<raw::Stream>>>,
    other_devices: Vec<usize>,
    forwarding: Option<Forwarding>,
}

/// One of the schedule's chains.
struct Step {
    stream: usize,
    waits: Vec<usize>,
    actions: Vec<Action>,
    /// It is recorded at the end, if another step waits for this one.
    event: Option<raw::Event>,
}

enum Action {
    Node(usize),
    Staged(Staged),
    Graph(raw::Executable),
}

impl Replay {
    /// A node that `varies` is read each time that it is queued, and so may change.
    pub fn new(origin: Device, nodes: &[Node], varies: &[bool]) -> RawResult<Self> {
        let support = origin.runtime.backend.graph_support();
        let edges = nodes.iter().map(|node| (node.device, &node.after[..]));
        let schedule = Schedule::new(origin.index, edges, support.streams);
        let is_on_one_device = schedule.streams.iter().all(|&device| device == origin.index);
        let forwarding = Forwarding::new(origin, nodes)?;
        if !support.takes_whole_graphs
            || !is_on_one_device
            || nodes.is_empty()
            || varies.contains(&true)
        {
            let destination = &Forwarding::destination(forwarding.as_ref());
            return Self::lower(origin, schedule, forwarding, |device, chain| {
                actions(device, (nodes, varies), chain, destination)
            });
        }
        let one_by_one = Self::lower(origin, schedule, forwarding, |device, chain| {
            chain.iter().map(|&node| alone(device, nodes, node)).collect()
        })?;
        // SAFETY: the stream is capturing, so nothing runs.
        let whole =
            driver_graph(origin, |stream| unsafe { one_by_one.enqueue_steps(nodes, stream) })?;
        let only = Step { stream: ORIGIN, waits: vec![], actions: vec![whole], event: None };
        let actions = one_by_one.steps.into_iter().flat_map(|step| step.actions).collect();
        Ok(Self { steps: vec![only], _within_graph: actions, sides: vec![], ..one_by_one })
    }

    fn lower(
        origin: Device,
        Schedule { streams, chains }: Schedule,
        forwarding: Option<Forwarding>,
        actions: impl Fn(Device, &[usize]) -> RawResult<Vec<Action>>,
    ) -> RawResult<Self> {
        let device = |index| Device { index, ..origin };
        let sides = streams[1..].iter().map(|&index| raw::Stream::new(device(index)));
        let sides = sides.collect::<RawResult<_>>()?;
        let mut steps = Vec::new();
        for chain in chains {
            let device = device(streams[chain.stream]);
            let event = chain.is_awaited.then(|| raw::Event::new(device, false)).transpose()?;
            let actions = actions(device, &chain.nodes)?;
            steps.push(Step { stream: chain.stream, waits: chain.waits, actions, event });
        }
        let mut other_devices =
            Vec::from_iter(streams.into_iter().filter(|&it| it != origin.index));
        other_devices.sort_unstable();
        other_devices.dedup();
        let has_graph =
            steps.iter().flat_map(|it| &it.actions).any(|it| matches!(it, Action::Graph(_)));
        let is_alone = has_graph && origin.runtime.backend.graph_support().replays_alone;
        let origin = Mutex::default();
        Ok(Self {
            is_alone,
            steps,
            _within_graph: vec![],
            sides,
            origin,
            other_devices,
            forwarding,
        })
    }

    /// Those that have a part of its work, besides the origin's.
    pub fn other_devices(&self) -> &[usize] {
        &self.other_devices
    }

    /// Keeps the stream on which it is about to record events, and gives up the one before.
    #[inline]
    pub fn remember(&self, origin: &Arc<raw::Stream>) -> Option<Arc<raw::Stream>> {
        if self.sides.is_empty() { None } else { self.origin.lock().replace(origin.clone()) }
    }

    /// Sends its kernels' panics to the stream that it is about to be queued on.
    #[inline]
    pub fn aim(&self, replaying: &Replaying) -> RawResult {
        self.forwarding.iter().try_for_each(|forwarding| forwarding.aim(replaying))
    }

    /// Queues all of the work, so that its stream is idle only when it has run.
    ///
    /// # Safety
    ///
    /// Until then, it and what its nodes touch stay valid and free of conflicting use.
    #[inline]
    pub unsafe fn enqueue(&self, nodes: &[Node], origin: &raw::Stream) -> RawResult {
        self.sides.iter().for_each(|side| side.report_to(origin));
        // SAFETY: the caller vouches for it.
        unsafe { self.enqueue_steps(nodes, origin) }.inspect_err(|_| {
            // The join was not queued, so nothing else would wait for what was.
            self.sides.iter().for_each(|side| _ = side.synchronize());
        })
    }

    /// # Safety
    ///
    /// That of [`enqueue`](Self::enqueue), unless `origin` is capturing.
    #[inline]
    unsafe fn enqueue_steps(&self, nodes: &[Node], origin: &raw::Stream) -> RawResult {
        let destination = &Forwarding::destination(self.forwarding.as_ref());
        for step in &self.steps {
            let stream = if step.stream == ORIGIN { origin } else { &self.sides[step.stream - 1] };
            for event in step.waits.iter().flat_map(|&other| &self.steps[other].event) {
                stream.wait(event)?;
            }
            for action in &step.actions {
                // SAFETY: the caller vouches for the nodes, and a driver's graph holds only nodes.
                unsafe {
                    match *action {
                        Action::Graph(ref executable) => stream.replay(executable)?,
                        Action::Node(node) => nodes[node].work.enqueue(stream, destination)?,
                        Action::Staged(Staged { ref parts, .. }) => {
                            parts.iter().try_for_each(|part| part.enqueue(stream, destination))?
                        }
                    }
                }
            }
            step.event.iter().try_for_each(|event| stream.record(event))?;
        }
        Ok(())
    }
}

/// How to queue a chain. Only runs of launches become graphs: HIP 7.0 loses the value of a captured fill,
/// and HIP may prepare a captured copy on another device than its stream's.
fn actions(
    device: Device,
    (nodes, varies): (&[Node], &[bool]),
    chain: &[usize],
    destination: &Destination,
) -> RawResult<Vec<Action>> {
    let action = |run: &[usize]| match *run {
        [node] => alone(device, nodes, node),
        _ => driver_graph(device, |stream| {
            // SAFETY: the stream is capturing, so nothing runs.
            run.iter()
                .try_for_each(|&node| unsafe { nodes[node].work.enqueue(stream, destination) })
        }),
    };
    let is_fixed_launch =
        |node: &usize| matches!(nodes[*node].work, Work::Launch { .. }) && !varies[*node];
    let runs = chain.chunk_by(|a, b| is_fixed_launch(a) && is_fixed_launch(b));
    runs.flat_map(|run| run.chunks(LONGEST_DRIVER_CHAIN)).map(action).collect()
}

fn alone(device: Device, nodes: &[Node], node: usize) -> RawResult<Action> {
    Ok(Staged::new(device, &nodes[node].work)?.map_or(Action::Node(node), Action::Staged))
}

/// Has the driver capture what `enqueue` queues, on a stream that nothing else knows of.
fn driver_graph(
    device: Device,
    enqueue: impl FnOnce(&raw::Stream) -> RawResult,
) -> RawResult<Action> {
    let stream = raw::Stream::new(device)?;
    // No other thread may build a graph or launch meanwhile. HIP 7.2 numbers nodes with no lock, and HIP
    // 6.1 mixes up the arguments of a kernel that is instantiated and launched at once.
    let alone = device.runtime.state.lock();
    alone.quiesce();
    stream.begin_capture()?;
    let queued = enqueue(&stream);
    let graph = stream.end_capture();
    queued.and(graph)?.instantiate().map(Action::Graph)
}
