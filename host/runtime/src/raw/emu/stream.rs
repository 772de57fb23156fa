//! Emulated streams, events and capture.

use std::collections::{BTreeSet, BinaryHeap};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use ruddle_emu::{Memory, Options};

use super::queue::{Queue, Signal, Task, Work};
use crate::error::refuse;
use crate::raw::Answer;

pub struct Node {
    work: Work,
    after: BTreeSet<usize>,
}

pub struct Graph(Vec<Node>);

impl Graph {
    pub fn size(&self) -> (usize, usize) {
        (self.0.len(), self.0.iter().map(|node| node.after.len()).sum())
    }

    pub fn depth(&self) -> usize {
        let mut depths = Vec::<usize>::new();
        for node in &self.0 {
            depths.push(1 + node.after.iter().map(|&before| depths[before]).max().unwrap_or(0));
        }
        depths.into_iter().max().unwrap_or(0)
    }

    /// Of the nodes that are ready, the one captured last goes first. In the order of capture, a
    /// graph that lacks an edge would still give the right result.
    pub fn schedule(&self) -> Work {
        let nodes = &self.0;
        let mut waiting: Vec<_> = nodes.iter().map(|node| node.after.len()).collect();
        let mut followers = vec![Vec::new(); nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            node.after.iter().for_each(|&before| followers[before].push(index));
        }
        let mut ready: BinaryHeap<_> = (0..nodes.len()).filter(|&at| waiting[at] == 0).collect();
        let mut order = Vec::new();
        while let Some(index) = ready.pop() {
            order.push(nodes[index].work.clone());
            for &follower in &followers[index] {
                waiting[follower] -= 1;
                ready.extend((waiting[follower] == 0).then_some(follower));
            }
        }
        Work::Sequence(order.into())
    }
}

pub struct Capture {
    id: u64,
    /// Taken when the capture ends.
    nodes: Mutex<Option<Vec<Node>>>,
}

/// A place in a capture: the nodes that the next one follows.
#[derive(Clone)]
pub struct Frontier {
    capture: Arc<Capture>,
    after: BTreeSet<usize>,
}

/// Where an event was last recorded.
#[derive(Clone, Default)]
pub enum Event {
    #[default]
    Never,
    Queued(Signal),
    Captured(Frontier),
}

pub struct Stream {
    pub queue: Queue,
    frontier: Option<Frontier>,
}

impl Stream {
    pub fn new(options: Options, memory: Arc<Memory>) -> Self {
        Self { queue: Queue::new(options, memory), frontier: None }
    }

    /// Its place in an open capture.
    fn frontier(&mut self) -> Option<&mut Frontier> {
        self.frontier.take_if(|frontier| frontier.capture.nodes.lock().is_none());
        self.frontier.as_mut()
    }

    pub fn capture_id(&mut self) -> Option<u64> {
        self.frontier().map(|frontier| frontier.capture.id)
    }

    pub fn run(&mut self, work: Work) -> Answer {
        let Some(Frontier { capture, after }) = self.frontier() else {
            return self.queue.push(Task::Run(work));
        };
        let Some(nodes) = &mut *capture.nodes.lock() else {
            refuse!(StreamCaptureInvalidated, "the capture has ended");
        };
        nodes.push(Node { work, after: std::mem::replace(after, [nodes.len()].into()) });
        Ok(())
    }

    pub fn record(&mut self) -> Answer<Event> {
        match self.frontier() {
            Some(frontier) => Ok(Event::Captured(frontier.clone())),
            None => self.queue.signal().map(Event::Queued),
        }
    }

    pub fn wait(&mut self, event: Event) -> Answer {
        match (event, self.frontier()) {
            (Event::Never, _) => {}
            (Event::Queued(signal), None) => self.queue.push(Task::Wait(signal))?,
            (Event::Queued(_), Some(_)) => refuse!(StreamCaptureIsolation, "an uncaptured event"),
            (Event::Captured(fork), None) => self.frontier = Some(fork),
            (Event::Captured(other), Some(own)) if other.capture.id == own.capture.id => {
                own.after.extend(other.after);
            }
            (Event::Captured(_), Some(_)) => refuse!(StreamCaptureMerge, "another capture's event"),
        }
        Ok(())
    }

    pub fn begin_capture(&mut self) -> Answer {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        if self.frontier().is_some() {
            refuse!(IllegalState, "the stream is capturing");
        }
        let capture = Capture { id: NEXT_ID.fetch_add(1, Relaxed), nodes: Some(Vec::new()).into() };
        self.frontier = Some(Frontier { capture: Arc::new(capture), after: BTreeSet::new() });
        Ok(())
    }

    pub fn end_capture(&mut self) -> Answer<Graph> {
        match self.frontier.take().and_then(|frontier| frontier.capture.nodes.lock().take()) {
            Some(nodes) => Ok(Graph(nodes)),
            None => refuse!(IllegalState, "the stream is not capturing"),
        }
    }
}
