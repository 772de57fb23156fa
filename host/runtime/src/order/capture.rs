//! Open captures, and HIP's rules for what may happen while there are any.

use std::sync::Arc;
use std::thread::{self, ThreadId};

use super::timeline::Timeline;
use super::{Access, Job, Kind, Mark, Resource, State, Use};
use crate::capture::thread_mode;
use crate::error::refuse;
use crate::raw::{self, Answer, Failure};
use crate::{CaptureMode, CaptureStatus, Code};

/// The origin's lane in a capture's timeline.
const ORIGIN: usize = 0;

/// A stream's place in a capture.
#[derive(Clone, Copy)]
pub struct Member {
    pub id: u64,
    pub lane: usize,
}

/// What a graph needs each time that it runs.
#[derive(Clone, Default)]
pub struct Recording {
    /// In the order of their keys.
    uses: Vec<(Arc<Resource>, Access)>,
    pub peers: Vec<(usize, usize)>,
}

impl Recording {
    pub fn add(&mut self, resource: &Arc<Resource>, access: Access) {
        match self.uses.binary_search_by_key(&resource.key, |(held, _)| held.key) {
            Ok(at) if self.uses[at].1 == access => {}
            Ok(at) => self.uses[at].1 = Access::Write,
            Err(at) => self.uses.insert(at, (resource.clone(), access)),
        }
    }

    pub fn uses(&self) -> impl Iterator<Item = Use<'_>> + Clone {
        self.uses.iter().map(|(resource, access)| (resource, *access))
    }
}

pub struct Capture {
    mode: CaptureMode,
    thread: ThreadId,
    /// The first error that invalidated it.
    spoiled: Option<String>,
    pub(super) timeline: Timeline,
    recording: Recording,
}

impl Capture {
    fn check_active(&self) -> Answer {
        match &self.spoiled {
            Some(cause) => refuse!(StreamCaptureInvalidated, "the capture was spoiled: {cause}"),
            None => Ok(()),
        }
    }

    /// Ends the driver's capture, whatever the outcome. Call it outside the lock.
    pub fn finish(mut self) -> Answer<(raw::Graph, Recording)> {
        let (timeline, forks) = (&self.timeline, 1..self.timeline.lanes.len());
        let joined = &timeline.lanes[ORIGIN].clock;
        let unjoined = forks.clone().filter(|&lane| joined.get(lane) < timeline.tick(lane)).count();
        // HIP 6 leaves a capture open if it has a loose end.
        let tied = forks
            .into_iter()
            .try_for_each(|lane| self.timeline.follow(ORIGIN, lane, self.timeline.tick(lane)));
        let graph = self.timeline.stream(ORIGIN).end_capture();
        self.check_active()?;
        if unjoined > 0 {
            refuse!(
                StreamCaptureUnjoined,
                "the capture's first stream has not waited for the work of {unjoined} of its forks"
            );
        }
        Ok((tied.and(graph)?, self.recording))
    }
}

impl State {
    pub fn begin_capture(&mut self, lane: usize, mode: CaptureMode) -> Answer {
        if self.roles[lane].kind == Kind::Null {
            refuse!(StreamCaptureUnsupported, "the null stream cannot be captured");
        }
        if self.roles[lane].member.is_some() {
            refuse!(IllegalState, "the stream is capturing already");
        }
        let device = self.live.lanes[lane].device;
        let (stream, mut id, mut timeline) = (raw::Stream::new(device)?, 0, Timeline::default());
        stream.begin_capture()?;
        stream.capture_info(Some(&mut 0), Some(&mut id))?;
        timeline.open(device, stream);
        let (thread, recording) = (thread::current().id(), Recording::default());
        self.captures.insert(id, Capture { mode, thread, spoiled: None, timeline, recording });
        self.roles[lane].member = Some(Member { id, lane: ORIGIN });
        Ok(())
    }

    pub fn end_capture(&mut self, lane: usize) -> Answer<Capture> {
        let Some(member) = self.roles[lane].member else {
            refuse!(IllegalState, "the stream is not capturing");
        };
        if member.lane != ORIGIN {
            refuse!(StreamCaptureUnmatched, "a capture ends on the stream that began it");
        }
        let Capture { mode, thread, .. } = self.captures[&member.id];
        if mode != CaptureMode::Relaxed && thread != thread::current().id() {
            refuse!(
                StreamCaptureWrongThread,
                "a {mode:?} capture ends on the thread that began it"
            );
        }
        Ok(self.take_capture(lane).expect("the stream is an origin"))
    }

    /// Removes the capture that began on `lane`, and frees all of its streams.
    pub fn take_capture(&mut self, lane: usize) -> Option<Capture> {
        let id = self.roles[lane].member.filter(|member| member.lane == ORIGIN)?.id;
        self.roles.iter_mut().for_each(|role| _ = role.member.take_if(|member| member.id == id));
        self.captures.remove(&id)
    }

    pub fn capture_status(&self, lane: usize) -> Answer<CaptureStatus> {
        let status = |lane: usize| match self.roles[lane].member {
            None => CaptureStatus::None,
            Some(Member { id, .. }) if self.captures[&id].spoiled.is_none() => {
                CaptureStatus::Active(id)
            }
            Some(_) => CaptureStatus::Invalidated,
        };
        let mut beside = self.blocking_lanes(self.live.lanes[lane].device);
        if self.roles[lane].kind == Kind::Null && beside.any(|it| status(it).id().is_some()) {
            refuse!(StreamCaptureImplicit, "the null stream is tied to a stream that is capturing");
        }
        Ok(status(lane))
    }

    pub fn is_capturing(&self, lane: usize) -> bool {
        self.roles[lane].member.is_some()
    }

    pub(super) fn active(&mut self, id: u64) -> Answer<&mut Capture> {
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
        enqueue: impl FnOnce(&raw::Stream) -> Answer,
    ) -> Answer {
        let Capture { recording, timeline, spoiled, .. } = self.active(member.id)?;
        job.uses.clone().for_each(|(resource, access)| recording.add(resource, access));
        recording.peers.extend(job.peers);
        let queued = timeline.run(member.lane, job.uses, enqueue);
        queued.inspect_err(|cause| *spoiled = Some(cause.to_string()))
    }

    /// Makes a stream wait for a mark of `capture`, or of none. This is how captures fork and join.
    pub fn follow_event(&mut self, lane: usize, mark: &Mark, capture: Option<u64>) -> Answer {
        const ISOLATED: &str = "captured work cannot follow an event from outside its capture";
        match (capture, self.roles[lane].member) {
            (None, None) => {
                let recorder = self.roles[mark.lane];
                if recorder.member.is_some() && mark.clock.get(mark.lane) >= recorder.born {
                    refuse!(StreamCaptureIsolation, "the event's stream has since begun capturing");
                }
                self.live.follow_mark(lane, mark)
            }
            (None, Some(own)) => {
                self.spoil([own.id], Code::StreamCaptureIsolation, || ISOLATED.into())
            }
            (Some(id), None) => self.fork(lane, mark, id),
            (Some(id), Some(own)) if id == own.id => {
                self.active(id)?.timeline.follow_mark(own.lane, mark)
            }
            (Some(id), Some(own)) => {
                self.active(id)?;
                self.spoil([id, own.id], Code::StreamCaptureMerge, || {
                    "the stream and the event belong to two captures".into()
                })
            }
        }
    }

    fn fork(&mut self, lane: usize, mark: &Mark, id: u64) -> Answer {
        let (device, origin) =
            (self.live.lanes[lane].device, self.active(id)?.timeline.lanes[ORIGIN].device);
        if self.roles[lane].kind == Kind::Null {
            let message = || "the null stream cannot join a capture".into();
            return self.spoil([id], Code::StreamCaptureImplicit, message);
        }
        if device != origin && !device.properties().multi_device_graphs {
            let message =
                || format!("a capture on {origin} can fork to {device} only from HIP 7.2");
            return self.spoil([id], Code::NotSupported, message);
        }
        let timeline = &mut self.active(id)?.timeline;
        let fork = timeline.open(device, raw::Stream::new(device)?);
        timeline.follow_mark(fork, mark)?;
        self.roles[lane].member = Some(Member { id, lane: fork });
        Ok(())
    }

    /// If there are any `ids`, invalidates those captures and fails.
    pub(super) fn spoil(
        &mut self,
        ids: impl IntoIterator<Item = u64>,
        code: Code,
        message: impl Fn() -> String,
    ) -> Answer {
        let mut answer = Ok(());
        for id in ids {
            if let Some(capture) = self.captures.get_mut(&id) {
                capture.spoiled.get_or_insert_with(&message);
            }
            answer = Err(Failure::new(code, message()));
        }
        answer
    }

    pub(super) fn refuse_if_capturing(&mut self, lane: usize, what: &str) -> Answer {
        let id = self.roles[lane].member.map(|member| member.id);
        self.spoil(id, Code::StreamCaptureUnsupported, || format!("{what} cannot be captured"))
    }

    pub fn refuse_during_any_capture(&mut self, code: Code, what: &str) -> Answer {
        let ids: Vec<_> = self.captures.keys().copied().collect();
        self.spoil(ids, code, || format!("{what} is not allowed while any stream is capturing"))
    }

    /// HIP's rule for calls that a replay would silently leave out.
    pub fn refuse_if_unsafe(&mut self, what: &str) -> Answer {
        let forbids = |capture: &Capture| match (thread_mode(), capture.mode) {
            (CaptureMode::Relaxed, _) | (_, CaptureMode::Relaxed) => false,
            (CaptureMode::Global, CaptureMode::Global) => true,
            _ => capture.thread == thread::current().id(),
        };
        let ids: Vec<_> = self.captures.iter().filter(|it| forbids(it.1)).map(|it| *it.0).collect();
        self.spoil(ids, Code::StreamCaptureUnsupported, || {
            format!("{what} is not allowed during a capture; do it before, or capture as `Relaxed`")
        })
    }

    /// Checks that the host may look at an event of `capture`, or of none.
    pub fn observe_event(&mut self, capture: Option<u64>, what: &str) -> Answer {
        self.spoil(capture, Code::CapturedEvent, || {
            format!("{what} is not allowed: it marks a place in a graph, and never happens")
        })?;
        self.refuse_if_unsafe(what)
    }
}
