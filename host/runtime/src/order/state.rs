//! A runtime's streams, and the one way by which work gets onto them.

use std::collections::BTreeMap;
use std::sync::Arc;

use ruddle_contract::panic::Destination;
use rustc_hash::FxHashSet;

use super::capture::{Capture, Member};
use super::failures::Failures;
use super::live::Live;
use super::wait::Waiter;
use super::{Mark, Point, Recorded, Use, VectorClock, Wait};
use crate::error::refuse;
use crate::kernel::Record;
use crate::raw::{self, Failure, RawResult};
use crate::work::Work;
use crate::{Code, Device};

/// How a stream is ordered against its device's null stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Null,
    Blocking,
    NonBlocking,
}

/// What a live slot is to its user.
#[derive(Clone, Copy)]
pub(super) struct Role {
    pub kind: Kind,
    /// The slot's tick when this stream took it.
    pub born: u64,
    pub member: Option<Member>,
    pub record: Record,
}

/// A replay that has its place on a stream.
pub struct Replaying<'a> {
    pub stream: &'a raw::Stream,
    pub record: Record,
    pub slot: usize,
    pub job: u64,
    /// What the host has seen finish.
    pub done: &'a VectorClock,
}

/// What becomes of a job on a capturing stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InCapture {
    Record,
    Refuse,
    Run,
}

/// What one call's work needs.
#[derive(Clone)]
pub struct Job<'a, U> {
    /// Its name in an error, such as "a copy".
    pub what: &'a str,
    pub uses: U,
    /// The pairs of device and peer between which it needs access.
    pub peers: &'a [(usize, usize)],
    pub in_capture: InCapture,
}

#[derive(Default)]
pub struct State {
    pub(super) live: Live,
    pub(super) roles: Vec<Role>,
    pub(super) captures: BTreeMap<u64, Capture>,
    pub(super) captures_begun: u64,
    /// For each device, the last job of each slot that replayed a graph with a part there.
    visitors: BTreeMap<usize, VectorClock>,
    /// Each device's null stream, once it is made.
    nulls: BTreeMap<usize, usize>,
    pub peers: FxHashSet<(usize, usize)>,
    pub failures: Failures,
}

impl State {
    pub fn open(
        &mut self,
        device: Device,
        kind: Kind,
        stream: Arc<raw::Stream>,
        record: Record,
    ) -> usize {
        let slot = self.live.open_among(device, stream, |it| !self.failures.involves(it));
        let role = Role { kind, born: self.live.tick(slot), member: None, record };
        self.roles.resize(self.live.slots.len(), role);
        self.roles[slot] = role;
        if kind == Kind::Null {
            self.nulls.insert(device.index, slot);
        }
        slot
    }

    /// Frees a slot whose work is done. The caller drops the stream, outside the lock, and says its failure.
    pub fn close(&mut self, slot: usize) -> (Option<Arc<raw::Stream>>, Vec<Failure>) {
        self.roles[slot].member = None;
        self.live.retire(slot, self.failures.is_any_pending());
        (self.live.slots[slot].stream.take(), self.failures.unsaid(|it| it == slot))
    }

    /// The end of each stream's work, unless the host has seen that finish. A borrowed stream is left out, because its
    /// owner may have destroyed it.
    pub fn mark_unfinished(&self) -> Vec<(Device, RawResult<Mark<Recorded>>)> {
        let unfinished = (0..self.roles.len()).filter(|&it| {
            self.live.tick(it) > self.live.done.get(it) && !self.live.stream(it).is_borrowed()
        });
        unfinished.map(|slot| (self.live.slots[slot].device, self.live.mark(slot, false))).collect()
    }

    /// Every failure that is not yet returned or said, of work that has finished or not.
    pub fn last_failures(&mut self) -> Vec<Failure> {
        let mut all = VectorClock::default();
        (0..self.roles.len()).for_each(|slot| all.raise(slot, self.live.tick(slot)));
        self.failures.collect(&self.live, &self.roles, &all);
        self.failures.unsaid(|_| true)
    }

    /// Puts the stream behind all that conflicts with a job, and says where its kernels report a panic. The caller takes
    /// the stream's lock before it lets go of the runtime's, and queues `work`. If the stream's capture stores that instead, there is
    /// no answer.
    #[inline(always)]
    pub fn order<'a>(
        &mut self,
        slot: usize,
        job: Job<'_, impl Iterator<Item = Use<'a>> + Clone>,
        work: &[Work],
    ) -> RawResult<Option<Destination>> {
        if let Some(member) = self.admit(slot, &job)? {
            return self.record_job(member, job, work).map(|()| None);
        }
        self.follow_implicitly(slot)?;
        self.live.begin_job(slot, job.uses)?;
        Ok(Some(self.roles[slot].record.destination(self.live.tick(slot))))
    }

    /// The number of the slot's latest job.
    pub fn tick(&self, slot: usize) -> u64 {
        self.live.tick(slot)
    }

    /// Whether the host has seen the slot finish job `tick`, and all that it follows on other slots.
    pub fn has_finished(&self, slot: usize, tick: u64) -> bool {
        let mut ticks = self.live.slots[slot].clock.ticks();
        ticks.all(|(other, last)| {
            self.live.done.get(other) >= if other == slot { tick } else { last }
        })
    }

    /// Waits until no other thread is queueing work. None can begin to while the runtime's lock is held.
    pub fn quiesce(&self) {
        self.live.slots.iter().flat_map(|slot| &slot.stream).for_each(|it| drop(it.lock()));
    }

    /// As [`order`](Self::order), for a replay, parts of which run on `other_devices`.
    #[inline(always)]
    pub fn order_replay<'a>(
        &mut self,
        slot: usize,
        job: Job<'_, impl Iterator<Item = Use<'a>> + Clone>,
        other_devices: &[usize],
    ) -> RawResult<Replaying<'_>> {
        self.order(slot, job, &[])?;
        for &device in other_devices {
            self.visitors.entry(device).or_default().raise(slot, self.live.tick(slot));
        }
        let (stream, record) = (self.live.stream(slot), self.roles[slot].record);
        Ok(Replaying { stream, record, slot, job: self.live.tick(slot), done: &self.live.done })
    }

    /// The owner of a borrowed stream may have replayed captured kernels, whose panics a wait must look for.
    pub fn count_owners_work(&mut self, slot: usize) {
        if self.live.stream(slot).is_borrowed() {
            self.live.count_job(slot);
        }
    }

    /// Checks a job, and says where it is to be stored, if it is not to run.
    #[inline(always)]
    fn admit<'a>(
        &mut self,
        slot: usize,
        job: &Job<'_, impl Iterator<Item = Use<'a>> + Clone>,
    ) -> RawResult<Option<Member>> {
        let (what, runtime) = (job.what, self.live.slots[slot].device.runtime);
        let member = self.roles[slot].member.filter(|_| job.in_capture != InCapture::Run);
        for Use { resource, access, .. } in job.uses.clone() {
            runtime.owns("a handle", resource.runtime)?;
            if member.is_none() {
                resource.admit(what, access)?;
            }
        }
        if let Some((device, peer)) = job.peers.iter().find(|pair| !self.peers.contains(pair)) {
            refuse!(
                PeerAccessNotEnabled,
                "{what} on device {device} uses memory of device {peer}; enable peer access first"
            );
        }
        if member.is_some() && job.in_capture == InCapture::Refuse {
            self.refuse_if_capturing(slot, what)?;
        }
        Ok(member)
    }

    /// Marks the end of a stream's work so far.
    pub fn mark(&mut self, slot: usize) -> RawResult<Point> {
        if let Some(Member { id, slot }) = self.roles[slot].member {
            return Ok(Point::Captured(id, self.active(id)?.timeline.mark(slot, false)?));
        }
        self.follow_implicitly(slot)?;
        self.live.mark(slot, true).map(Point::Live)
    }

    /// Backend streams know no null stream, so its ordering is added here.
    #[inline(always)]
    fn follow_implicitly(&mut self, slot: usize) -> RawResult {
        match self.roles[slot].kind {
            Kind::NonBlocking => Ok(()),
            Kind::Blocking => match self.nulls.get(&self.live.slots[slot].device.index) {
                Some(&null) => self.live.follow(slot, null, self.live.tick(null)),
                None => Ok(()),
            },
            Kind::Null => self.follow_blocking(slot),
        }
    }

    fn follow_blocking(&mut self, null: usize) -> RawResult {
        let mut others = self.blocking_beside(null)?.into_iter();
        others.try_for_each(|other| self.live.follow(null, other, self.live.tick(other)))
    }

    /// The streams that a null stream waits for, unless one of them is capturing.
    fn blocking_beside(&mut self, null: usize) -> RawResult<Vec<usize>> {
        let slots: Vec<_> = self.blocking_slots(self.live.slots[null].device).collect();
        let members = slots.iter().filter_map(|&slot| self.roles[slot].member);
        let ids: Vec<_> = members.map(|member| member.id).collect();
        self.invalidate(ids, Code::StreamCaptureImplicit, || {
            "the null stream would wait for a blocking stream that is capturing".into()
        })?;
        Ok(slots)
    }

    pub(super) fn blocking_slots(&self, device: Device) -> impl Iterator<Item = usize> {
        self.slots_of(device).filter(|&slot| self.roles[slot].kind == Kind::Blocking)
    }

    pub(super) fn slots_of(&self, device: Device) -> impl Iterator<Item = usize> {
        let slots = self.live.slots.iter().enumerate();
        slots.filter(move |(_, slot)| slot.device == device && slot.stream.is_some()).map(|it| it.0)
    }

    /// A wait for the device's streams, and for replays on others that have a part on it.
    pub fn wait_for_device(&mut self, device: Device) -> Wait {
        Vec::from_iter(self.slots_of(device)).into_iter().for_each(|it| self.count_owners_work(it));
        let visits = self.visitors.get(&device.index).into_iter().flat_map(VectorClock::ticks);
        let visitors = visits.filter(|&(slot, tick)| tick > self.live.done.get(slot));
        let slots = self.slots_of(device).chain(visitors.map(|visit| visit.0));
        Wait { waiter: Waiter::Device(device), ..self.live.wait_for_slots(slots) }
    }

    /// A wait that no rule of capture applies to.
    pub fn wait_for_slot(&self, slot: usize) -> Wait {
        Wait { waiter: Waiter::Slot(slot), ..self.live.wait_for_slots([slot]) }
    }

    /// A wait that the user asked for.
    pub fn wait_for_stream(&mut self, slot: usize, what: &str) -> RawResult<Wait> {
        self.refuse_if_capturing(slot, what)?;
        if self.roles[slot].kind == Kind::Null {
            let others = self.blocking_beside(slot)?;
            return Ok(self.live.wait_for_slots(others.into_iter().chain([slot])));
        }
        self.refuse_if_unsafe(what)?;
        self.count_owners_work(slot);
        Ok(self.wait_for_slot(slot))
    }
}
