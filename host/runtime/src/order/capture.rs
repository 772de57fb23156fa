//! Open captures, and HIP's rules for what may happen while there are any.

use std::thread::{self, ThreadId};

use super::live::Recorded;
use super::recording::Frontier;
use super::timeline::{Mark, Timeline};
use super::{Job, Kind, Node, Recording, State, Use};
use crate::capture::thread_mode;
use crate::error::refuse;
use crate::raw::{Failure, RawResult};
use crate::work::Work;
use crate::{CaptureMode, CaptureStatus, Code};

/// The origin's slot in a capture's timeline.
const ORIGIN: usize = 0;

/// A stream's place in a capture.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Member {
    pub id: u64,
    pub slot: usize,
}

/// Where an event was recorded.
pub enum Point {
    Live(Mark<Recorded>),
    /// In the capture of this id.
    Captured(u64, Mark<Frontier>),
}

/// It holds resources, so it is dropped outside the lock.
pub struct Capture {
    mode: CaptureMode,
    thread: ThreadId,
    /// The first error that invalidated it.
    invalidated: Option<String>,
    pub(super) timeline: Timeline<Frontier>,
    nodes: Vec<Node>,
    pub(super) recording: Recording,
}

impl Capture {
    fn check_active(&self) -> RawResult {
        match &self.invalidated {
            Some(cause) => {
                refuse!(StreamCaptureInvalidated, "the capture was invalidated: {cause}")
            }
            None => Ok(()),
        }
    }

    /// The work that it has stored, if that makes a graph.
    pub fn finish(self) -> RawResult<(Vec<Node>, Recording)> {
        self.check_active()?;
        let (timeline, forks) = (&self.timeline, 1..self.timeline.slots.len());
        let joined = &timeline.slots[ORIGIN].clock;
        let unjoined = forks.filter(|&slot| joined.get(slot) < timeline.tick(slot)).count();
        if unjoined > 0 {
            refuse!(
                StreamCaptureUnjoined,
                "the capture's first stream has not waited for the work of {unjoined} of its forks"
            );
        }
        Ok((self.nodes, self.recording))
    }
}

impl State {
    pub fn begin_capture(&mut self, slot: usize, mode: CaptureMode) -> RawResult {
        if self.roles[slot].kind == Kind::Null {
            refuse!(StreamCaptureUnsupported, "the null stream cannot be captured");
        }
        if self.roles[slot].member.is_some() {
            refuse!(IllegalState, "the stream is capturing already");
        }
        self.captures_begun += 1;
        let (id, thread, mut timeline) =
            (self.captures_begun, thread::current().id(), Timeline::default());
        timeline.open(self.live.slots[slot].device, Frontier::default());
        let (invalidated, nodes, recording) = Default::default();
        self.captures.insert(id, Capture { mode, thread, invalidated, timeline, nodes, recording });
        self.roles[slot].member = Some(Member { id, slot: ORIGIN });
        Ok(())
    }

    pub fn end_capture(&mut self, slot: usize) -> RawResult<Capture> {
        let Some(member) = self.roles[slot].member else {
            refuse!(IllegalState, "the stream is not capturing");
        };
        if member.slot != ORIGIN {
            refuse!(StreamCaptureUnmatched, "a capture ends on the stream that began it");
        }
        let Capture { mode, thread, .. } = self.captures[&member.id];
        if mode != CaptureMode::Relaxed && thread != thread::current().id() {
            refuse!(
                StreamCaptureWrongThread,
                "a {mode:?} capture ends on the thread that began it"
            );
        }
        Ok(self.take_capture(slot).expect("the stream is an origin"))
    }

    /// Removes the capture that began on `slot`, and frees all of its streams.
    pub fn take_capture(&mut self, slot: usize) -> Option<Capture> {
        let id = self.roles[slot].member.filter(|member| member.slot == ORIGIN)?.id;
        self.roles.iter_mut().for_each(|role| _ = role.member.take_if(|member| member.id == id));
        self.captures.remove(&id)
    }

    pub fn capture_status(&self, slot: usize) -> RawResult<CaptureStatus> {
        let status = |slot: usize| match self.roles[slot].member {
            None => CaptureStatus::None,
            Some(Member { id, .. }) if self.captures[&id].invalidated.is_none() => {
                CaptureStatus::Active(id)
            }
            Some(_) => CaptureStatus::Invalidated,
        };
        let mut beside = self.blocking_slots(self.live.slots[slot].device);
        if self.roles[slot].kind == Kind::Null && beside.any(|it| status(it).id().is_some()) {
            refuse!(StreamCaptureImplicit, "the null stream is tied to a stream that is capturing");
        }
        Ok(status(slot))
    }

    pub(super) fn active(&mut self, id: u64) -> RawResult<&mut Capture> {
        let Some(capture) = self.captures.get_mut(&id) else {
            refuse!(CapturedEvent, "the event belongs to a capture that has ended");
        };
        capture.check_active().map(|()| capture)
    }

    #[inline(never)]
    pub(super) fn record_job<'a>(
        &mut self,
        member: Member,
        job: Job<'_, impl Iterator<Item = Use<'a>> + Clone>,
        work: &[Work],
    ) -> RawResult {
        let Capture { recording, timeline, nodes, .. } = self.active(member.id)?;
        job.uses.clone().for_each(|it| recording.add(it));
        recording.add_peers(job.peers);
        timeline.begin_job(member.slot, job.uses)?;
        let device = timeline.slots[member.slot].device.index;
        for work in work {
            let after = timeline.stream_mut(member.slot).advance(member.slot, nodes.len());
            nodes.push(Node { work: work.to_owned(), device, after });
        }
        Ok(())
    }

    /// Makes a stream wait for an event. This is how captures fork and join.
    pub fn follow_event(&mut self, slot: usize, point: &Point) -> RawResult {
        const ISOLATED: &str = "captured work cannot follow an event from outside its capture";
        match (point, self.roles[slot].member) {
            (Point::Live(mark), None) => {
                let recorder = self.roles[mark.slot];
                if recorder.member.is_some() && mark.clock.get(mark.slot) >= recorder.born {
                    refuse!(StreamCaptureIsolation, "the event's stream has since begun capturing");
                }
                self.live.follow_mark(slot, mark)
            }
            (Point::Live(_), Some(own)) => {
                self.invalidate([own.id], Code::StreamCaptureIsolation, || ISOLATED.into())
            }
            (&Point::Captured(id, ref mark), None) => self.fork(slot, mark, id),
            (&Point::Captured(id, ref mark), Some(own)) if id == own.id => {
                self.active(id)?.timeline.follow_mark(own.slot, mark)
            }
            (&Point::Captured(id, _), Some(own)) => {
                self.active(id)?;
                self.invalidate([id, own.id], Code::StreamCaptureMerge, || {
                    "the stream and the event belong to two captures".into()
                })
            }
        }
    }

    fn fork(&mut self, slot: usize, mark: &Mark<Frontier>, id: u64) -> RawResult {
        let (device, kind) = (self.live.slots[slot].device, self.roles[slot].kind);
        let timeline = &mut self.active(id)?.timeline;
        if kind == Kind::Null {
            let message = || "the null stream cannot join a capture".into();
            return self.invalidate([id], Code::StreamCaptureImplicit, message);
        }
        let fork = timeline.open(device, Frontier::default());
        timeline.follow_mark(fork, mark)?;
        self.roles[slot].member = Some(Member { id, slot: fork });
        Ok(())
    }

    /// If there are any `ids`, invalidates those captures and fails.
    pub(super) fn invalidate(
        &mut self,
        ids: impl IntoIterator<Item = u64>,
        code: Code,
        message: impl Fn() -> String,
    ) -> RawResult {
        ids.into_iter()
            .map(|id| self.invalidate_one(id, code, message()))
            .last()
            .map_or(Ok(()), Err)
    }

    /// Invalidates a capture, unless it has ended.
    fn invalidate_one(&mut self, id: u64, code: Code, message: String) -> Failure {
        if let Some(capture) = self.captures.get_mut(&id) {
            capture.invalidated.get_or_insert_with(|| message.clone());
        }
        Failure::new(code, message)
    }

    pub(super) fn refuse_if_capturing(&mut self, slot: usize, what: &str) -> RawResult {
        let id = self.roles[slot].member.map(|member| member.id);
        self.invalidate(id, Code::StreamCaptureUnsupported, || format!("{what} cannot be captured"))
    }

    pub fn refuse_during_any_capture(&mut self, code: Code, what: &str) -> RawResult {
        let ids: Vec<_> = self.captures.keys().copied().collect();
        self.invalidate(ids, code, || {
            format!("{what} is not allowed while any stream is capturing")
        })
    }

    /// HIP's rule for calls that a replay would silently leave out.
    pub fn refuse_if_unsafe(&mut self, what: &str) -> RawResult {
        let forbids = |capture: &Capture| match (thread_mode(), capture.mode) {
            (CaptureMode::Relaxed, _) | (_, CaptureMode::Relaxed) => false,
            (CaptureMode::Global, CaptureMode::Global) => true,
            _ => capture.thread == thread::current().id(),
        };
        let ids: Vec<_> = self.captures.iter().filter(|it| forbids(it.1)).map(|it| *it.0).collect();
        self.invalidate(ids, Code::StreamCaptureUnsupported, || {
            format!("{what} is not allowed during a capture; do it before, or capture as `Relaxed`")
        })
    }

    /// An event's mark, if the host may look at it.
    pub fn observe_event<'a>(
        &mut self,
        point: &'a Point,
        what: &str,
    ) -> RawResult<&'a Mark<Recorded>> {
        match point {
            Point::Live(mark) => self.refuse_if_unsafe(what).map(|()| mark),
            Point::Captured(id, _) => {
                let message = format!(
                    "{what} is not allowed: it marks a place in a graph, and never happens"
                );
                Err(self.invalidate_one(*id, Code::CapturedEvent, message))
            }
        }
    }
}
